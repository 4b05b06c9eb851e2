//! Keeps the time of the stages linear in the size of a function.
//!
//! A stage looks at an instruction once for each loop around it, so the budget is a depth. Past it,
//! the stages do only what correctness needs, and each marker becomes a poll where it is.

use std::ffi::CStr;

use crate::ir::{Analyses, Function, Loop, Remark};

const MOST_DEPTH: usize = 32;

/// Whether the function's loops nest too deeply. If so, a remark of `pass` says what it `omits`.
pub fn is_exceeded<'ir>(
    function: Function<'ir>,
    analyses: &Analyses<'ir>,
    pass: &'static CStr,
    omits: &str,
) -> bool {
    let mut level = analyses.loops(function).outermost();
    for _ in 0..MOST_DEPTH {
        level = level.into_iter().flat_map(Loop::children).collect();
    }
    let Some(too_deep) = level.first() else { return false };
    too_deep.header().terminator().remark(pass, Remark::Missed, "Budget", || {
        format!("{omits}: loops nest deeper than the budget of {MOST_DEPTH}")
    });
    true
}
