//! What Julia's pipelines hold, and what their passes are called.
//!
//! A built pass knows only its *class* name, `LateLowerGCPass`. Users know it by its *name* in
//! pipeline strings, `LateLowerGCFrame`. A registered pass has the same text for both.

use std::collections::BTreeSet;

use super::driver::Driver;
use super::edit;
use crate::ir::{self, Level, OwnedPassList};

/// The pipeline that Julia builds at an optimisation level, for its JIT or for an image.
pub(super) fn stock(level: u8, image: bool, driver: &Driver) -> Result<OwnedPassList, String> {
    let text = format!("julia<level={level}{}>", if image { ";dump_native" } else { "" });
    let mut pipeline = OwnedPassList::new(Level::Module);
    pipeline.list().parse(&text, driver)?;
    Ok(pipeline)
}

pub(crate) fn name_of(class: &str) -> String {
    ir::pass_name_of_class(class).unwrap_or_else(|| class.to_owned())
}

/// The classes in any of Julia's pipelines.
pub(super) struct Classes {
    pub stock: BTreeSet<String>,
    /// With the enabled passes put in.
    pub edited: BTreeSet<String>,
}

impl Classes {
    pub(super) fn survey(driver: &Driver) -> Result<Self, String> {
        let mut classes = Self { stock: BTreeSet::new(), edited: BTreeSet::new() };
        let collect = |pipeline: &mut OwnedPassList, into: &mut BTreeSet<String>| {
            pipeline.list().for_each_pass(&mut |list, index| {
                into.insert(String::from_utf8_lossy(list.name(index)).into_owned());
            });
        };
        for level in 0..=3 {
            let mut pipeline = stock(level, true, driver)?;
            collect(&mut pipeline, &mut classes.stock);
            edit::apply(&mut pipeline.list(), driver)?;
            collect(&mut pipeline, &mut classes.edited);
        }
        Ok(classes)
    }

    /// The class that `text` is, or is the name of. The error lists the near matches.
    pub(super) fn resolve(&self, text: &str, driver: &Driver) -> Result<String, String> {
        let all = || self.stock.union(&self.edited);
        if let Some(class) = all().find(|&class| class == text || name_of(class) == text) {
            return Ok(class.clone());
        }
        if driver.registry.find(text).is_some() {
            return Err(format!("'{text}' is not in Julia's pipeline, because it is switched off"));
        }
        let near = near_matches(text, all().map(|class| name_of(class)));
        Err(format!(
            "no pass or stage marker in Julia's pipeline is named '{text}'. {}",
            if near.is_empty() {
                "RustLowering.pipeline() lists them".to_owned()
            } else {
                format!("Near matches: {}", near.join(", "))
            }
        ))
    }
}

fn near_matches(text: &str, names: impl Iterator<Item = String>) -> Vec<String> {
    const MOST: usize = 6;
    const LEAST_LIKENESS: f64 = 0.8;
    let wanted = text.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let overlaps = wanted.len() > 1 && (name.contains(&wanted) || wanted.contains(&name));
        let one_slip = strsim::damerau_levenshtein(&wanted, &name) <= 1;
        strsim::jaro_winkler(&wanted, &name) + if overlaps || one_slip { 1.0 } else { 0.0 }
    };
    let mut scored: Vec<(f64, String)> = names.map(|name| (likeness(&name), name)).collect();
    scored.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MOST).map(|(_, name)| name).collect()
}
