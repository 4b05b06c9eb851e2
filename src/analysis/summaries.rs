//! What is known about the functions that the JIT has compiled, for the modules that call them.
//!
//! The JIT puts each function in a module of its own, under a name that is unique in the process.
//! A call to a declaration of that name binds straight to that code. A redefined method gets a new
//! name, and a call that binds late goes through a stub with another, so a summary never goes
//! stale. Modules arrive in no fixed order: a callee may have no summary yet. Code from an earlier
//! batch is called through an alias, which [`crate::ir::Function::defining_name`] sees through.
//!
//! Only modules bound for the JIT may use this store. An image outlives the process.

use once_cell::sync::Lazy;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::escape::loans::Borrows;
use crate::abi::Verdict;

/// The facts about one function. The default claims nothing.
#[derive(Clone, Default, Debug)]
pub struct Summary {
    /// How it behaves inside a caller's region, once it has been checked.
    pub verdict: Option<Verdict>,
    /// The parameters that it does not capture, once it has been checked.
    pub borrows: Option<Borrows>,
}

static SUMMARIES: Lazy<RwLock<FxHashMap<Box<str>, Summary>>> = Lazy::new(RwLock::default);

/// What is known so far about the function `name`.
pub fn of(name: &str) -> Summary {
    SUMMARIES.read().get(name).cloned().unwrap_or_default()
}

/// Adds to what is known about the function `name`.
pub fn record(name: &str, add: impl FnOnce(&mut Summary)) {
    add(SUMMARIES.write().entry(name.into()).or_default());
}
