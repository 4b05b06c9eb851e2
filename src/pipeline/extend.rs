//! Registers other people's passes.
//!
//! The JIT cannot fail a compilation, so everything that could go wrong in placing a pass is tried
//! here first, on a draft of the registry.

use std::sync::Arc;

use super::driver::Driver;
use super::registry::{Entry, Position, Recipe, Registry};
use super::survey::{Classes, name_of};
use crate::ir::{self, Level, OwnedPassList};
use crate::passes::Destination;

/// The passes without which Julia's code does not link, or does not mean what it should.
const LOWERINGS: [&str; 10] = [
    "AlwaysInlinerPass",
    "CPUFeaturesPass",
    "DemoteFloat16Pass",
    "FinalLowerGCPass",
    "LateLowerGCPass",
    "LowerExcHandlersPass",
    "LowerPTLSPass",
    "MultiVersioningPass",
    "RemoveJuliaAddrspacesPass",
    "RemoveNIPass",
];

/// Adds a pass and enables it. `anchor` is a pass or a stage marker, by its name or its class.
/// In a process without Julia it must be the class.
pub fn register(
    name: &str,
    description: &str,
    recipe: Recipe,
    position: Position,
    anchor: &str,
) -> Result<(), String> {
    Registry::update(|registry| {
        let driver = driver_for(registry);
        check_name(name, &driver)?;
        let class = if ir::has_julia_passes() {
            Classes::survey(&driver)?.resolve(anchor, &driver)?
        } else {
            anchor.to_owned()
        };
        if position == Position::Replace {
            check_replaceable(&class, registry)?;
        }
        if class == name || registry.entries().any(|(entry, _)| is_anchored_at(entry, name)) {
            return Err("that name is already the position of a pass".to_owned());
        }
        // Tried before the pass is added, so that a pipeline string cannot name itself.
        if let Recipe::Pipeline(text) = &recipe {
            super::nested::parse(text, &driver)?;
        }
        let description = description.replace(char::is_control, " ");
        let entry = Entry::from_recipe(name, &description, recipe).step(position, &class, name);
        registry.add(Entry { is_extension: true, ..entry });
        Ok(())
    })
    .map_err(|error| format!("cannot register '{name}': {error}"))
}

/// Removes a registered pass, unless another one needs it.
pub fn unregister(name: &str) -> Result<(), String> {
    Registry::update(|registry| {
        match registry.find(name) {
            None => return Err("no pass has that name".to_owned()),
            Some(entry) if !entry.is_extension => return Err("it is built in".to_owned()),
            Some(_) => registry.remove(name),
        }
        let driver = driver_for(registry);
        let needs_it = |entry: &Entry| {
            is_anchored_at(entry, name)
                || matches!(&entry.recipe, Recipe::Pipeline(text) if super::nested::parse(text, &driver).is_err())
        };
        match registry.entries().find(|(entry, _)| needs_it(entry)) {
            Some((entry, _)) => Err(format!("'{}' refers to it", entry.name)),
            None => Ok(()),
        }
    })
    .map_err(|error| format!("cannot unregister '{name}': {error}"))
}

/// Runs a pass once outside the JIT, on a function with one loop, without registering it.
pub fn rehearse(recipe: Recipe) -> Result<(), String> {
    const IR: &str = "define void @rehearsal(i1 %again) {
        entry:
          br label %loop
        loop:
          br i1 %again, label %loop, label %exit
        exit:
          ret void
        }";
    let mut registry = Registry::default();
    registry.add(Entry::from_recipe("rehearsal", "", recipe));
    let (context, driver) = (ir::Context::create(), driver_for(&registry));
    let mut module = ir::OwnedModule::parse(&context, "rehearsal", IR.as_bytes())?;
    driver.conclude(module.run_pipeline("rehearsal", &driver))
}

fn is_anchored_at(entry: &Entry, anchor: &str) -> bool {
    entry.steps.iter().any(|step| step.anchor == anchor)
}

fn driver_for(draft: &Registry) -> Driver {
    Driver::with(Arc::new(draft.clone()), Destination::Standalone)
}

fn check_name(name: &str, driver: &Driver) -> Result<(), String> {
    let allowed = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    if name.is_empty() || !name.chars().all(allowed) {
        return Err("a name is made of letters, digits, '-', '_' and '.'".to_owned());
    }
    if driver.registry.find(name).is_some() {
        return Err("a pass of that name is already registered".to_owned());
    }
    // Julia takes every name with this prefix for its whole pipeline.
    if name.starts_with("julia") {
        return Err("Julia reserves the names that start with 'julia'".to_owned());
    }
    let is_taken = ["module", "cgscc", "function", "loop", "loop-mssa"].contains(&name)
        || ir::pass_name_of_class(name).is_some()
        || OwnedPassList::new(Level::Module).list().parse(name, driver).is_ok()
        || name_of(&format!("{name}MarkerPass")) == name;
    if is_taken { Err("LLVM or Julia has a pass of that name".to_owned()) } else { Ok(()) }
}

fn check_replaceable(class: &str, registry: &Registry) -> Result<(), String> {
    if LOWERINGS.contains(&class) {
        return Err(format!(
            "{} is a lowering that Julia cannot do without, so it cannot be replaced. \
             Place the pass before or after it",
            name_of(class)
        ));
    }
    if registry.find(class).is_some() {
        return Err(format!(
            "'{class}' is a registered pass, and only LLVM's and Julia's can be replaced. \
             Switch it off instead"
        ));
    }
    Ok(())
}
