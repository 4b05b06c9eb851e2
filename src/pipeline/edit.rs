//! Applies the enabled passes' steps to a pipeline that Julia has built.

use super::driver::Driver;
use super::registry::{Position, Step};
use crate::ir::{Level, OwnedPassList, PassList};
use crate::passes::Destination;

/// Puts the enabled passes into `pipeline`.
pub fn edit_pipeline(pipeline: &mut PassList<'_>, destination: Destination) -> Result<(), String> {
    let driver = Driver::new(destination);
    let steps: Vec<&Step> = driver.registry.active_steps().collect();
    edit(pipeline, &steps, &driver)
}

/// Works from the last pass to the first, so that nothing inserted is taken for an anchor.
fn edit(list: &mut PassList<'_>, steps: &[&Step], driver: &Driver) -> Result<(), String> {
    for index in (0..list.len()).rev() {
        if let Some(mut inner) = list.nested(index) {
            edit(&mut inner, steps, driver)?;
            continue;
        }
        let name = list.name(index);
        let here: Vec<&Step> =
            steps.iter().copied().filter(|step| step.anchor.as_bytes() == name).collect();
        for (position, range) in [
            (Position::After, index + 1..index + 1),
            (Position::Replace, index..index + 1),
            (Position::Before, index..index),
        ] {
            let mut matching =
                here.iter().copied().filter(|step| step.position == position).peekable();
            if matching.peek().is_some() {
                list.splice(range, build(matching, list.level(), driver)?);
            }
        }
    }
    Ok(())
}

fn build<'a>(
    steps: impl Iterator<Item = &'a Step>,
    level: Level,
    driver: &Driver,
) -> Result<OwnedPassList, String> {
    let mut passes = OwnedPassList::new(level);
    for step in steps {
        // A single pass of ours needs no PassBuilder, which is slow to set up.
        let result = match driver.create(&step.passes).filter(|pass| pass.level() >= level) {
            Some(pass) => {
                passes.list().push(pass);
                Ok(())
            }
            None => passes.list().parse(&step.passes, driver),
        };
        driver.conclude(result).map_err(|error| {
            format!("cannot place '{}' at {}: {error}", step.passes, step.anchor)
        })?;
    }
    Ok(passes)
}
