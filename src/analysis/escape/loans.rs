//! No-capture summaries: whether a function only borrows an argument.
//!
//! A function *honours* a [`Loan`] if, whenever it returns normally, it has left no reference to the
//! argument behind. It may throw the argument, as every bounds check does, so a caller must regard
//! all that it has lent as captured once it catches anything.
//!
//! The JIT often optimises a caller before its callee. The answer is then a flag, false at first,
//! that the caller's code reads. It is set when the callee, and all that the callee lends the
//! argument to, have been checked. A cycle of calls honours a loan if none of them captures it.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{Family, Reach};
use super::references::Words;
use crate::analysis::budget::Budget;
use crate::analysis::handlers::may_return_twice;
use crate::analysis::summaries;
use crate::ir::julia::address_space;
use crate::ir::{Block, Call, Function, Opcode};

/// The terms on which an argument is passed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Loan {
    pub parameter: u32,
    /// The terms also cover each pointer that is read from the argument.
    pub deep: bool,
    /// The words of these objects that the callee must not read as plain bits.
    pub held: Words,
    /// The callee may return the argument.
    pub result_is_ignored: bool,
}

/// A loan to the function of this name.
type Request = (Box<str>, Loan);

/// A parameter that its function does not capture itself.
#[derive(Debug)]
pub struct Borrow {
    parameter: u32,
    deep: bool,
    read_as_bits: Words,
    is_returned: bool,
    passed_on: Vec<Request>,
}

/// All of a function's [`Borrow`]s.
pub type Borrows = Arc<[Borrow]>;

/// Whether a callee honours a loan.
#[derive(Clone, Copy)]
pub enum Answer {
    Yes,
    No,
    /// Yes once the flag is set.
    Later(&'static AtomicBool),
}

/// Where the facts about callees come from.
pub enum Lender {
    /// The process-wide summaries, for code that the JIT links.
    Jit,
    /// The bodies in the caller's module, each summarised once.
    Module(FxHashMap<Box<str>, Borrows>),
}

impl Lender {
    /// Makes known what `function` borrows, for its callers. Returns whether that is anything.
    pub fn publish(&self, function: Function<'_>) -> bool {
        if !matches!(self, Self::Jit) || !function.name_starts_with(JIT_PREFIX) {
            return false;
        }
        let (name, borrows) = (function.name(), borrows_of(function, true));
        let borrows_any = !borrows.is_empty();
        summaries::record(&name, |summary| summary.borrows = Some(borrows));
        let mut waiting = WAITING.lock();
        for (request, flag) in waiting.remove(name.as_str()).unwrap_or_default() {
            match decide(&request, published) {
                Ok(honoured) => flag.store(honoured, Relaxed),
                Err(missing) => waiting.entry(missing).or_default().push((request, flag)),
            }
        }
        borrows_any
    }

    pub fn ask(&mut self, call: Call<'_>, loan: Loan) -> Answer {
        let Some(request) = request_of(call, loan, matches!(self, Self::Jit)) else {
            return Answer::No;
        };
        let honoured = match self {
            Self::Module(known) => decide(&request, |name| {
                let callee = call.function().module().function(name)?;
                let checkable = callee.has_body() && !callee.may_be_interposed();
                checkable.then(|| {
                    known.entry(name.into()).or_insert_with(|| borrows_of(callee, false)).clone()
                })
            })
            .unwrap_or(false),
            Self::Jit => {
                // Held while deciding, so that no summary is published unnoticed in between.
                let mut waiting = WAITING.lock();
                match decide(&request, published) {
                    Ok(honoured) => honoured,
                    Err(missing) => {
                        let flag = Box::leak(Box::new(AtomicBool::new(false)));
                        waiting.entry(missing).or_default().push((request, flag));
                        return Answer::Later(flag);
                    }
                }
            }
        };
        if honoured { Answer::Yes } else { Answer::No }
    }
}

/// The JIT's names for compiled methods. Stubs and the functions of images have others.
const JIT_PREFIX: &str = "julia_";

/// The open requests, under the name of a function that each still waits for.
type Waiting = FxHashMap<Box<str>, Vec<(Request, &'static AtomicBool)>>;

static WAITING: Lazy<Mutex<Waiting>> = Lazy::new(Mutex::default);

fn published(name: &str) -> Option<Borrows> {
    if name.starts_with(JIT_PREFIX) { summaries::of(name).borrows } else { Some(Arc::default()) }
}

/// A loan that is passed on more often than this counts as not honoured.
const MAX_FOLLOWED: usize = 256;

/// Follows a loan through the calls that pass it on. The error names a function not yet known.
fn decide(
    request: &Request,
    mut borrows_of: impl FnMut(&str) -> Option<Borrows>,
) -> Result<bool, Box<str>> {
    let mut missing = None;
    let mut seen = FxHashSet::from_iter([request.clone()]);
    let mut pending = vec![request.clone()];
    while let Some((name, loan)) = pending.pop() {
        if seen.len() > MAX_FOLLOWED {
            return Ok(false);
        }
        let Some(borrows) = borrows_of(&name) else {
            missing = Some(name);
            continue;
        };
        let fits = |borrow: &&Borrow| {
            (borrow.parameter, borrow.deep) == (loan.parameter, loan.deep)
                && borrow.read_as_bits & request.1.held == 0
                && (loan.result_is_ignored || !borrow.is_returned)
        };
        let Some(borrow) = borrows.iter().find(fits) else { return Ok(false) };
        pending.extend(borrow.passed_on.iter().filter(|&next| seen.insert(next.clone())).cloned());
    }
    missing.map_or(Ok(true), Err)
}

fn request_of(call: Call<'_>, loan: Loan, in_jit: bool) -> Option<Request> {
    let callee = call.callee().filter(|callee| callee.signature() == call.signature())?;
    let name = if in_jit { callee.defining_name() } else { callee.name() };
    Some((name.into(), loan))
}

fn borrows_of(function: Function<'_>, in_jit: bool) -> Borrows {
    let exits = Exits { function, catches: OnceCell::new(), returning: OnceCell::new() };
    let cuts = FxHashSet::default();
    // Once it is spent, the remaining parameters count as captured.
    let budget = Budget::for_blocks(|| function.blocks());
    let mut borrows = Vec::new();
    for (argument, parameter) in function.parameters().zip(0..) {
        if argument.ty().address_space() != Some(address_space::TRACKED) {
            continue;
        }
        // A deep family includes the shallow one, so it is no use trying after that has failed.
        borrows.extend([false, true].into_iter().map_while(|deep| {
            let family =
                Family::of(argument, Reach { deep, holders: false, cuts: &cuts }, &budget).ok()?;
            let lent = family.loans.iter().filter(|(call, _)| exits.may_return_from(call.block()));
            let passed_on: Vec<Request> =
                lent.map(|&(call, loan)| request_of(call, loan, in_jit)).collect::<Option<_>>()?;
            let is_captured = family.captures.iter().any(|at| exits.may_return_from(at.block()))
                || (!passed_on.is_empty() && exits.catches());
            let reads = family.bit_reads.iter().filter(|(at, _)| exits.may_return_from(at.block()));
            let read_as_bits = reads.fold(0, |all, (_, words)| all | words);
            let is_returned = family.is_returned;
            (!is_captured).then_some(Borrow {
                parameter,
                deep,
                read_as_bits,
                is_returned,
                passed_on,
            })
        }));
    }
    borrows.into()
}

/// How a function can end.
struct Exits<'ir> {
    function: Function<'ir>,
    catches: OnceCell<bool>,
    returning: OnceCell<FxHashSet<Block<'ir>>>,
}

impl<'ir> Exits<'ir> {
    fn catches(&self) -> bool {
        *self.catches.get_or_init(|| {
            let mut calls = self.function.calls();
            calls.any(|call| call.opcode() != Opcode::Call || may_return_twice(call))
        })
    }

    fn may_return_from(&self, block: Block<'ir>) -> bool {
        let returning = self.returning.get_or_init(|| {
            let returns = |block: &Block| block.terminator().opcode() == Opcode::Ret;
            super::blocks_reaching(self.function.blocks().filter(returns))
        });
        returning.contains(&block) || self.catches()
    }
}
