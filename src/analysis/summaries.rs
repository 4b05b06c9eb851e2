//! What is known about the functions that the JIT has compiled, for the modules that call them.
//!
//! The JIT puts each function in a module of its own, under a name that is unique in the process.
//! A call to a declaration of that name binds straight to that code. A redefined method gets a new
//! name, and a call that binds late goes through a stub with another, so a summary never goes
//! stale. Modules arrive in no fixed order: a callee may have no summary yet. Code from an earlier
//! batch is called through an alias, which [`crate::ir::Function::defining_name`] sees through.
//!
//! Only modules bound for the JIT may use this store. An image outlives the process.

use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::abi::Verdict;

/// The facts about one function. The default claims nothing.
#[derive(Clone, Default, Debug)]
pub struct Summary {
    /// How it behaves inside a caller's region, once it has been checked.
    pub verdict: Option<Verdict>,
    /// Once it follows the rules of `rust-alloc-reuse`.
    pub conduct: Option<Conduct>,
}

/// What a function does to its thread's tape.
#[derive(Clone, Debug)]
pub struct Conduct {
    /// No call to it returns with the tape still on.
    pub always_flushes: bool,
    /// It may put objects on the tape.
    pub allocates: bool,
    /// It follows the rules only if these callees turn out to.
    pub unsettled: Arc<[Arc<str>]>,
    /// Its floating-point results may depend on the processor that it was compiled for.
    pub rounding_varies: bool,
    /// If it needs no edit but for calls to native methods, the addresses of their records.
    pub only_lends_to: Option<Arc<[usize]>>,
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
