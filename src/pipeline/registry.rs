//! The passes that have a name, where they go in Julia's pipeline, and their statistics.
//!
//! A compiling thread takes one snapshot of the registry for each module, so a module is compiled
//! either wholly before or wholly after any change to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};

use crate::passes::{Pass, Refusal, Setup};

/// Makes a fresh pass object for one pipeline.
pub type Factory = Box<dyn Fn(Setup<'_>) -> Result<Pass, Refusal> + Send + Sync>;

/// How a registered pass is made.
pub enum Recipe {
    Factory(Factory),
    /// A loop pass that keeps no analysis up to date, and so shares no loop pass manager.
    LoneLoop(Factory),
    /// A pipeline string that runs as one pass.
    Pipeline(String),
}

/// Where a step goes, relative to its anchor.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    Before,
    After,
    Replace,
}

/// Something to put into Julia's pipeline.
#[derive(Clone, Debug)]
pub struct Step {
    pub position: Position,
    /// The class name of one of Julia's or LLVM's passes, or the name of a registered pass. The step
    /// goes at each occurrence.
    pub anchor: String,
    /// A registered pass, with parameters or without, or any pipeline string.
    pub passes: String,
}

/// A registered pass.
pub struct Entry {
    pub name: String,
    pub description: String,
    pub recipe: Recipe,
    /// Whether it was registered at run time, and is not one of our own.
    pub is_extension: bool,
    /// Whether code means the same without it, so that `optnone` functions skip it.
    pub is_optimisation: bool,
    /// What enabling it does to Julia's pipeline. Empty for a stage that another entry places.
    pub steps: Vec<Step>,
    pub statistics: Statistics,
}

impl Entry {
    pub fn new(
        name: &str,
        description: &str,
        factory: impl Fn(Setup<'_>) -> Result<Pass, Refusal> + Send + Sync + 'static,
    ) -> Self {
        Self::from_recipe(name, description, Recipe::Factory(Box::new(factory)))
    }

    pub fn from_recipe(name: &str, description: &str, recipe: Recipe) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            recipe,
            is_extension: false,
            is_optimisation: false,
            steps: Vec::new(),
            statistics: Statistics::default(),
        }
    }

    pub fn optimisation(self) -> Self {
        Self { is_optimisation: true, ..self }
    }

    /// Adds a [`Step`].
    pub fn step(mut self, position: Position, anchor: &str, passes: &str) -> Self {
        self.steps.push(Step { position, anchor: anchor.to_owned(), passes: passes.to_owned() });
        self
    }
}

/// Totals over all runs of a pass, in the JIT and in `opt`.
#[derive(Default)]
pub struct Statistics {
    runs: AtomicU64,
    changed: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Statistics {
    pub(super) fn record(&self, changed: bool, time: Duration) {
        self.runs.fetch_add(1, Relaxed);
        self.changed.fetch_add(changed.into(), Relaxed);
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn runs(&self) -> u64 {
        self.runs.load(Relaxed)
    }

    pub fn changed(&self) -> u64 {
        self.changed.load(Relaxed)
    }

    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }
}

/// Every registered pass in order, each with whether it is enabled in the JIT.
#[derive(Clone, Default)]
pub struct Registry(Vec<(Arc<Entry>, bool)>);

static CURRENT: Lazy<RwLock<Arc<Registry>>> = Lazy::new(|| {
    let entries = super::builtin::entries().into_iter();
    RwLock::new(Arc::new(Registry(entries.map(|(entry, on)| (Arc::new(entry), on)).collect())))
});

impl Registry {
    /// The registry as it is now. Later changes do not affect the snapshot.
    pub fn snapshot() -> Arc<Self> {
        CURRENT.read().clone()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Arc<Entry>, bool)> {
        self.0.iter().map(|(entry, enabled)| (entry, *enabled))
    }

    pub fn find(&self, name: &str) -> Option<&Arc<Entry>> {
        self.entries().map(|(entry, _)| entry).find(|entry| entry.name == name)
    }

    /// The enabled passes, in the order of their registration.
    pub fn enabled(&self) -> impl Iterator<Item = &Entry> {
        self.entries().filter(|&(_, enabled)| enabled).map(|(entry, _)| &**entry)
    }

    /// Edits a copy of the registry, which takes its place if `edit` succeeds.
    pub(super) fn update(edit: impl FnOnce(&mut Self) -> Result<(), String>) -> Result<(), String> {
        static ONE_WRITER: Mutex<()> = Mutex::new(());
        let _held = ONE_WRITER.lock();
        let mut draft = Self::clone(&Self::snapshot());
        edit(&mut draft)?;
        *CURRENT.write() = Arc::new(draft);
        Ok(())
    }

    pub(super) fn add(&mut self, entry: Entry) {
        self.0.push((Arc::new(entry), true));
    }

    /// Puts `entry` in the place of the one that has its name.
    pub(super) fn exchange(&mut self, entry: Entry) {
        if let Some(slot) = self.0.iter_mut().find(|(old, _)| old.name == entry.name) {
            slot.0 = Arc::new(entry);
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.0.retain(|(entry, _)| entry.name != name);
    }

    /// Switches a pass on or off for the modules that are compiled from now on.
    pub fn set_enabled(name: &str, enabled: bool) -> Result<(), String> {
        Self::update(|registry| registry.switch(name, enabled))
    }

    fn switch(&mut self, name: &str, enabled: bool) -> Result<(), String> {
        let switchable = |entry: &Entry| !entry.steps.is_empty();
        if let Some(slot) =
            self.0.iter_mut().find(|(entry, _)| entry.name == name && switchable(entry))
        {
            slot.1 = enabled;
            return Ok(());
        }
        let names: Vec<&str> = self
            .entries()
            .filter(|(entry, _)| switchable(entry))
            .map(|(entry, _)| entry.name.as_str())
            .collect();
        Err(format!("no pass named '{name}' can be switched; the choices are {}", names.join(", ")))
    }
}
