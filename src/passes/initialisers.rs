//! `rust-keep-initialisers`: no collection finds garbage in the fields of a new object.
//!
//! Julia fills in an object's references straight after it allocates it, before any safepoint. But
//! LLVM does not know that the collector reads them. So it removes such a store if the program never
//! reads the field, or writes it again first, though the object is alive at a safepoint meanwhile.
//!
//! The stage `rust-note-initialisers` runs before any other pass, and notes on each allocation which
//! of its bytes may be given references. After optimisation, the words among them that are no longer
//! written before the next safepoint are zeroed. From there on `rust-final-lower-gc` protects them.

use std::ops::Range;

use super::{FunctionPass, Outcome};
use crate::analysis::loop_facts::may_collect;
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Analyses, Attribute, Builder, Call, Change, Function, Inst, Opcode, Place};

/// Its value is a range of bytes, as `start..end`.
const NOTE: &str = "rustlowering.references";

pub struct NoteInitialisers;

impl FunctionPass for NoteInitialisers {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let mut change = Change::Nothing;
        for allocation in allocations(function) {
            let of_references =
                initialisers(allocation).filter(|(write, _)| match write.as_call() {
                    Some(_) => true,
                    None => write.operand(0).ty().has_gc_pointer(),
                });
            let ranges = of_references.map(|(_, bytes)| bytes);
            if let Some(all) = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
                let note = format!("{}..{}", all.start, all.end);
                allocation.add_quoted_attribute(Place::Function, NOTE, &note);
                change = Change::Instructions;
            }
        }
        Ok(change)
    }
}

pub struct KeepInitialisers;

impl FunctionPass for KeepInitialisers {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let kept = allocations(function).filter(|&allocation| keep_initialisers(allocation));
        Ok(if kept.count() == 0 { Change::Nothing } else { Change::Instructions })
    }
}

/// Zeroes the noted words of one object that are not written in time. Returns whether it had a note.
pub fn keep_initialisers(allocation: Call<'_>) -> bool {
    let Some(noted) = noted_bytes(allocation) else { return false };
    allocation.remove_attribute(Place::Function, Attribute::Quoted(NOTE));
    let at = Builder::after(allocation.inst());
    let size = at.module().size_type();
    let word = size.int_width().expect("an integer type") / 8;
    for gap in gaps(noted, initialisers(allocation).map(|(_, bytes)| bytes).collect()) {
        let start = gap.start.next_multiple_of(word.into());
        let end = gap.end - gap.end % u64::from(word);
        if start < end {
            let derived = at.module().pointer_type(address_space::DERIVED);
            let address = at.offset(at.cast_pointer(allocation.value(), derived), start as i64);
            at.zero_memory(address, size.const_int((end - start) as i64), word);
        }
    }
    true
}

fn allocations(function: Function<'_>) -> impl Iterator<Item = Call<'_>> {
    let calls = function.julia_calls().into_iter();
    calls.filter(|call| call.julia_intrinsic() == Some(Intrinsic::AllocObject))
}

/// The writes into a new object that its block has before the next safepoint, each with its bytes.
fn initialisers(allocation: Call<'_>) -> impl Iterator<Item = (Inst<'_>, Range<u64>)> {
    let following = std::iter::successors(allocation.next(), |inst| inst.next());
    following.take_while(|inst| !inst.as_call().is_some_and(may_collect)).filter_map(move |write| {
        let span = match write.opcode() {
            Opcode::Store => write.span(1),
            Opcode::Call => write.span(0),
            _ => None,
        };
        span.filter(|span| span.base == allocation.value()).map(|span| (write, span.bytes))
    })
}

fn noted_bytes(allocation: Call<'_>) -> Option<Range<u64>> {
    let note = allocation.quoted_attribute(Place::Function, NOTE)?;
    let (start, end) = note.split_once("..")?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

/// The parts of `whole` that lie in none of `covered`. Some may be empty.
fn gaps(whole: Range<u64>, mut covered: Vec<Range<u64>>) -> Vec<Range<u64>> {
    covered.push(whole.end..whole.end);
    covered.sort_by_key(|bytes| bytes.start);
    let mut reached = whole.start;
    let gap_before = |bytes: Range<u64>| {
        let gap = reached..bytes.start.min(whole.end);
        reached = reached.max(bytes.end);
        gap
    };
    covered.into_iter().map(gap_before).collect()
}
