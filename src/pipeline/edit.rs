//! Applies the enabled passes' steps to a pipeline that Julia has built.
//!
//! A pipeline is a tree: an *adaptor* in a list of module passes holds a list of function passes,
//! and so on down to loops. A step may bring a pass that works on a larger unit than its anchor
//! does, such as a function pass after a loop pass. The anchor's list is then *cut*: the rest of it
//! moves into a second adaptor, and the pass goes between the two.

use super::driver::Driver;
use super::registry::{Entry, Position, Step};
use crate::ir::{OwnedPassList, PassList, RunnablePass};
use crate::passes::Destination;

/// Puts the enabled passes into `pipeline`.
pub fn edit_pipeline(pipeline: &mut PassList<'_>, destination: Destination) -> Result<(), String> {
    apply(pipeline, &Driver::new(destination))?;
    #[cfg(feature = "julia")]
    super::observe::attach(pipeline);
    Ok(())
}

/// What Julia built `pipeline` for. It runs its JIT while it writes an image too, but only an
/// image's pipeline clones functions for several processors.
pub fn destination_of(pipeline: &PassList<'_>) -> Destination {
    let clones = (0..pipeline.len()).any(|index| pipeline.name(index) == b"MultiVersioningPass");
    if clones { Destination::Image } else { Destination::Jit }
}

pub(super) fn apply(pipeline: &mut PassList<'_>, driver: &Driver) -> Result<(), String> {
    let steps =
        driver.registry.enabled().flat_map(|entry| entry.steps.iter().map(move |s| (entry, s)));
    let cuts = Editor { steps: steps.collect(), driver }.edit(pipeline)?;
    assert!(cuts.is_empty(), "every pass fits into a list of module passes");
    Ok(())
}

/// A pass that did not fit into a list, and the passes that followed it there.
struct Cut {
    pass: Box<dyn RunnablePass>,
    rest: OwnedPassList,
}

/// One of the things that take an anchor's place.
#[derive(Clone, Copy)]
enum Item<'a> {
    Anchor,
    Step(&'a Step),
}

struct Editor<'a> {
    steps: Vec<(&'a Entry, &'a Step)>,
    driver: &'a Driver,
}

impl<'a> Editor<'a> {
    /// Works from the last pass to the first, so that indices stay valid. So do the cuts.
    fn edit(&self, list: &mut PassList<'_>) -> Result<Vec<Cut>, String> {
        let mut cuts = Vec::new();
        for index in (0..list.len()).rev() {
            match list.nested(index).map(|mut inner| self.edit(&mut inner)) {
                Some(inner_cuts) => {
                    for cut in inner_cuts? {
                        reopen_adaptor(list, index, cut.rest);
                        insert(list, index + 1, cut.pass, &mut cuts);
                    }
                }
                None => self.edit_at(list, index, &mut cuts)?,
            }
        }
        Ok(cuts)
    }

    fn edit_at(
        &self,
        list: &mut PassList<'_>,
        index: usize,
        cuts: &mut Vec<Cut>,
    ) -> Result<(), String> {
        let name = list.name(index);
        if !self.steps.iter().any(|(_, step)| step.anchor.as_bytes() == name) {
            return Ok(());
        }
        let mut items = Vec::new();
        self.expand(name, Item::Anchor, &mut items);
        let mut anchor = Some(list.take(index..index + 1));
        for item in items.into_iter().rev() {
            match item {
                Item::Anchor => list.insert(index, anchor.take().expect("it is listed once")),
                Item::Step(step) => self.place(step, list, index, cuts).map_err(|error| {
                    format!("cannot place '{}' at {}: {error}", step.passes, step.anchor)
                })?,
            }
        }
        Ok(())
    }

    /// Lists what runs in place of the pass `name`, which is `itself`.
    fn expand(&self, name: &[u8], itself: Item<'a>, items: &mut Vec<Item<'a>>) {
        let at = |position| {
            let here =
                move |step: &Step| step.position == position && step.anchor.as_bytes() == name;
            self.steps.iter().copied().filter(move |(_, step)| here(step))
        };
        let add = |step: &'a Step, items: &mut Vec<Item<'a>>| match self
            .driver
            .registry
            .find(step.passes.split('<').next().unwrap_or_default())
        {
            Some(entry) => self.expand(entry.name.as_bytes(), Item::Step(step), items),
            None => items.push(Item::Step(step)),
        };
        // Our own steps stay next to their anchor: what they prove must still hold when it runs.
        let (extensions, ours): (Vec<_>, Vec<_>) =
            at(Position::Before).partition(|(entry, _)| entry.is_extension);
        extensions.into_iter().chain(ours).for_each(|(_, step)| add(step, items));
        match at(Position::Replace).next_back() {
            Some((latest, _)) => at(Position::Replace)
                .filter(|(entry, _)| std::ptr::eq(*entry, latest))
                .for_each(|(_, step)| add(step, items)),
            None => items.push(itself),
        }
        at(Position::After).for_each(|(_, step)| add(step, items));
    }

    fn place(
        &self,
        step: &Step,
        list: &mut PassList<'_>,
        index: usize,
        cuts: &mut Vec<Cut>,
    ) -> Result<(), String> {
        // A single pass of ours needs no PassBuilder, which is slow to set up.
        if let Some(pass) = self.driver.create(&step.passes) {
            insert(list, index, pass, cuts);
            return Ok(());
        }
        let mut passes = OwnedPassList::new(list.level());
        self.driver.conclude(passes.list().parse(&step.passes, self.driver))?;
        list.insert(index, passes);
        Ok(())
    }
}

fn insert(list: &mut PassList<'_>, index: usize, pass: Box<dyn RunnablePass>, cuts: &mut Vec<Cut>) {
    if pass.level() < list.level() {
        return cuts.push(Cut { pass, rest: list.take(index..list.len()) });
    }
    let mut passes = OwnedPassList::new(list.level());
    passes.list().push(pass);
    list.insert(index, passes);
}

/// Follows the adaptor at `index` with another like it, which runs `rest`.
fn reopen_adaptor(list: &mut PassList<'_>, index: usize, mut rest: OwnedPassList) {
    if !rest.list().is_empty() {
        let mut adaptor = OwnedPassList::new(list.level());
        adaptor.list().push_adaptor(rest, list.uses_memory_ssa(index));
        list.insert(index + 1, adaptor);
    }
}
