//! Shows what Julia's pipeline is and does.
//!
//! While a *session* is open, each pipeline that Julia builds gets watchers on its passes, and they
//! add to the session's findings. With no session open, a pipeline is not touched.

mod diff;
mod outline;
mod profile;
mod remarks;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;

use super::driver::Driver;
use super::registry::Position;
use super::survey::Classes;
use crate::ir::{Function, Module, PassList, Watcher};
use crate::passes::Destination;

pub use diff::Diff;
pub use outline::outline;
pub use profile::Profile;
pub use remarks::Remarks;

/// Findings, as rows of text.
pub type Table = Vec<Vec<String>>;

/// What a session is for.
pub trait Question: Send + Sync {
    /// A watcher for a pass of this class, if the pass is of interest. Asked in pipeline order.
    fn watcher(self: Arc<Self>, class: &str) -> Option<Box<dyn Watcher>>;
    fn findings(&self) -> Table;
}

/// Which compilations a session sees, on whatever thread they run.
#[derive(Clone)]
pub enum Reach {
    /// The JIT names a module after its method.
    ModulesNamed(Arc<str>),
    Everything,
}

struct Session {
    id: u64,
    reach: Reach,
    question: Arc<dyn Question>,
}

static SESSIONS: RwLock<Vec<Session>> = RwLock::new(Vec::new());

pub fn open(question: impl Question + 'static, reach: Reach) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let id = NEXT.fetch_add(1, Relaxed);
    SESSIONS.write().push(Session { id, reach, question: Arc::new(question) });
    id
}

pub fn close(id: u64) -> Table {
    let closed = SESSIONS.write().extract_if(.., |session| session.id == id).next();
    closed.map(|session| session.question.findings()).unwrap_or_default()
}

pub(super) fn attach(pipeline: &mut PassList<'_>) {
    for session in SESSIONS.read().iter() {
        pipeline.for_each_pass(&mut |list, index| {
            let class = String::from_utf8_lossy(list.name(index));
            let Some(watcher) = session.question.clone().watcher(&class) else { return };
            match session.reach.clone() {
                Reach::ModulesNamed(name) => list.watch(index, Box::new(OnlyIn { name, watcher })),
                Reach::Everything => list.watch(index, watcher),
            }
        });
    }
}

/// Shows a watcher only the modules of one name.
struct OnlyIn {
    name: Arc<str>,
    watcher: Box<dyn Watcher>,
}

impl Watcher for OnlyIn {
    fn before<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>) {
        if module.name() == *self.name {
            self.watcher.before(module, function);
        }
    }

    fn after<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>, changed: bool) {
        if module.name() == *self.name {
            self.watcher.after(module, function, changed);
        }
    }
}

/// The class of the pass that `name` names, which must be one that runs.
fn running_class(name: &str) -> Result<String, String> {
    let driver = Driver::new(Destination::Jit);
    let classes = Classes::survey(&driver)?;
    let class = classes.resolve(name, &driver)?;
    let replacer = driver.registry.enabled().filter(|entry| {
        entry.steps.iter().any(|step| step.position == Position::Replace && step.anchor == class)
    });
    match replacer.last() {
        Some(entry) if !classes.edited.contains(&class) => {
            Err(format!("'{name}' does not run, because '{}' replaces it", entry.name))
        }
        _ => Ok(class),
    }
}

/// Whether a function is the user's code, and not a wrapper that unpacks its arguments.
fn is_of_interest(function: Function<'_>) -> bool {
    function.has_body() && !function.name_starts_with("jfptr_")
}
