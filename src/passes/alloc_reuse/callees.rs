//! Which callees follow the tape's rules.
//!
//! In an image, those whose bodies are in the module do. In the JIT, a callee is often optimised
//! after its caller, and may never come through this pass. So a function's *gate* stays shut until
//! all that it can reach has come through. By the time that it runs, they all have been compiled.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::{Gate, Native};
use crate::analysis::summaries::{self, Conduct};
use crate::ir::{Attribute, Call, Function, Place, name_of_linked};

/// The JIT's names for compiled methods. Stubs and the functions of images have others.
const JIT_PREFIX: &str = "julia_";

/// The same for those that take their arguments as an array of boxes.
const BOXED_PREFIX: &str = "japi1_";

#[derive(Clone, Copy)]
pub struct Callees {
    pub in_jit: bool,
}

pub enum Callee {
    /// It follows the rules if the functions in `unsettled` do.
    Taped { allocates: bool, unsettled: Option<Arc<str>> },
    /// The runtime may find that it follows them, or make a copy that does.
    Native(&'static Native),
    /// It may keep what it is given.
    Other,
}

/// Wrappers for dynamic dispatch and for C only ever have callers that expect nothing of them.
pub fn is_wrapper(function: Function<'_>) -> bool {
    function.name_starts_with("jfptr_") || function.name_starts_with("jlcapi_")
}

fn may_exchange_references(function: Function<'_>) -> bool {
    let is_task =
        |index| function.has_attribute(Place::Parameter(index), Attribute::Builtin("swiftself"));
    let mut parameters = function.parameters().zip(0..);
    function.signature().contained()[0].has_gc_pointer()
        || parameters.any(|(parameter, index)| parameter.ty().has_pointer() && !is_task(index))
}

impl Callees {
    /// Whether callers may take this definition to follow the rules.
    pub fn is_relied_on(self, function: Function<'_>) -> bool {
        let is_known = if self.in_jit {
            function.name_starts_with(JIT_PREFIX) || function.name_starts_with(BOXED_PREFIX)
        } else {
            !is_wrapper(function)
                && !function.may_be_interposed()
                && !function.has_attribute(Place::Function, Attribute::Builtin("optnone"))
        };
        is_known && may_exchange_references(function)
    }

    pub fn of(self, call: Call<'_>) -> Callee {
        let is_boxed = call.julia_intrinsic().is_some();
        let callee = match is_boxed {
            true => call.operand(0).as_function(),
            false => call.callee().filter(|callee| callee.signature() == call.signature()),
        };
        let Some(callee) = callee.filter(|&callee| may_exchange_references(callee)) else {
            return Callee::Other;
        };
        if !self.in_jit {
            return match callee.has_body() && self.is_relied_on(callee) {
                true => Callee::Taped { allocates: true, unsettled: None },
                false => Callee::Other,
            };
        }
        let name = callee.defining_name();
        match summaries::of(&name).conduct {
            Some(conduct) if !conduct.always_flushes => Callee::Taped {
                allocates: conduct.allocates,
                unsettled: (!conduct.unsettled.is_empty()).then(|| name.into()),
            },
            _ if is_boxed => boxed_site(callee).map_or(Callee::Other, Callee::Native),
            Some(_) => Callee::Other,
            None if callee.name_starts_with(JIT_PREFIX) => {
                Callee::Taped { allocates: true, unsettled: Some(name.into()) }
            }
            None => native(callee).map_or(Callee::Other, Callee::Native),
        }
    }

    pub fn publish(self, function: Function<'_>, conduct: Conduct) {
        if !self.in_jit {
            return;
        }
        function.label_for_later_modules();
        let name = function.name();
        // Held while recording, so that no search misses the summary and then waits for it.
        let mut waiting = WAITING.lock();
        summaries::record(&name, |summary| summary.conduct = Some(conduct));
        for (search, gate) in waiting.remove(name.as_str()).unwrap_or_default() {
            search.resume(gate, &mut waiting);
        }
    }
}

/// A gate for code that the JIT links, which opens once all these are known to follow the rules.
pub fn gate_behind(unsettled: &[Arc<str>]) -> &'static Gate {
    let gate = Box::leak(Box::new(Gate(AtomicUsize::new(Gate::SHUT))));
    Search::from(unsettled).resume(gate, &mut WAITING.lock());
    gate
}

/// The conduct of the linked function at `entry`, if it follows the rules, and gains by it.
fn conduct_at(entry: usize) -> Option<Conduct> {
    summaries::of(&name_of_linked(entry)?).conduct.filter(|conduct| {
        !conduct.always_flushes && Search::from(&conduct.unsettled).first_unknown().is_none()
    })
}

/// The entry point that scopes may call in place of `original`, given a `copy` of its method that
/// the JIT has linked. An image may be for another processor, and a result must not change midway.
pub fn stand_in(original: usize, copy: usize) -> Option<usize> {
    let conduct = conduct_at(copy)?;
    let own = NATIVES.lock().get(&original).map(|&record| std::ptr::from_ref(record).addr());
    let are_its_own = |records: Arc<[usize]>| records.iter().all(|&record| Some(record) == own);
    if conduct.only_lends_to.is_some_and(are_its_own) {
        // The copy has shown that the method only borrows what it is given.
        Some(original)
    } else {
        (original == copy || !conduct.rounding_varies).then_some(copy)
    }
}

/// The searches that are under way, by the function that each waits for.
type Waiting = FxHashMap<Arc<str>, Vec<(Search, &'static Gate)>>;

static WAITING: Lazy<Mutex<Waiting>> = Lazy::new(Mutex::default);

/// A walk over all that some functions can reach. A cycle follows the rules if its members do.
struct Search {
    seen: FxHashSet<Arc<str>>,
    pending: Vec<Arc<str>>,
}

impl Search {
    fn from(names: &[Arc<str>]) -> Self {
        Self { seen: names.iter().cloned().collect(), pending: names.to_vec() }
    }

    fn first_unknown(&mut self) -> Option<Arc<str>> {
        while let Some(name) = self.pending.last() {
            let Some(conduct) = summaries::of(name).conduct else { return Some(name.clone()) };
            self.pending.pop();
            let unseen = conduct.unsettled.iter().filter(|&next| self.seen.insert(next.clone()));
            self.pending.extend(unseen.cloned());
        }
        None
    }

    fn resume(mut self, gate: &'static Gate, waiting: &mut Waiting) {
        if let Some(unknown) = self.first_unknown() {
            return waiting.entry(unknown).or_default().push((self, gate));
        }
        gate.0.store(Gate::OPEN, Relaxed);
        // No later search need walk these again.
        for name in self.seen {
            summaries::record(&name, |summary| {
                summary.conduct.iter_mut().for_each(|conduct| conduct.unsettled = Arc::default());
            });
        }
    }
}

/// The record that all callers of a linked function share, by its entry point.
static NATIVES: Lazy<Mutex<FxHashMap<usize, &'static Native>>> = Lazy::new(Mutex::default);

fn native(callee: Function<'_>) -> Option<&'static Native> {
    let (method, entry) = callee.linked_method()?;
    Some(NATIVES.lock().entry(entry).or_insert_with(|| record_for(&method)))
}

/// Each call has a record of its own, for the types that it passes.
fn boxed_site(callee: Function<'_>) -> Option<&'static Native> {
    let name = callee.name();
    let compiled = name.strip_prefix(BOXED_PREFIX).and_then(|rest| rest.rsplit_once('_'));
    let method = compiled.map(|(method, _)| method.to_owned());
    Some(record_for(&method.or_else(|| Some(callee.linked_method()?.0))?))
}

fn record_for(method: &str) -> &'static Native {
    let (copy, calls, allocated, special) = Default::default();
    let name = CString::new(method).unwrap_or_default();
    Box::leak(Box::new(Native { copy, calls, allocated, special, name }))
}
