//! Gives a back edge the source location of its loop.
//!
//! Julia's code generator puts back each branch to a block with phis when it fills those in, and the
//! branch then gets whichever location was last in use, from anywhere in the function. The branches
//! that leave a loop keep theirs. The loop is written in the function that all of them are inside.

use rustc_hash::FxHashSet;

use super::autocancel::is_users;
use crate::analysis::cfg::Cfg;
use crate::ir::{Inst, Opcode, SourceFrame};

/// Relocates the branch from `latch` to `header`. When in doubt it picks a function that was inlined
/// into the loop, never one that the loop was inlined into.
pub fn restore_location(cfg: &Cfg<'_>, header: usize, latch: usize) {
    let blocks = cfg.blocks();
    if blocks[header].insts().next().is_none_or(|first| first.opcode() != Opcode::Phi) {
        return;
    }
    let body = loop_body(cfg, header, latch);
    let leaves = |&number: &usize| cfg.successors(number).iter().any(|to| !body.contains(to));
    let members = || (header..blocks.len()).filter(|number| body.contains(number));
    let exits = located(members().filter(leaves).map(|number| blocks[number].terminator()));
    let exits: Vec<_> = exits.collect();

    let shallowest = exits.iter().rev().min_by_key(|(_, frames)| frames.len());
    let source = if let Some((exit, frames)) = shallowest {
        let shared = exits.iter().map(|(_, other)| shared_frames(frames, other)).min();
        Some((*exit, frames.len() - shared.unwrap_or(1).max(1)))
    } else {
        // A loop that nothing leaves is not half-way through an update that will ever be finished.
        let work = members().flat_map(|number| blocks[number].insts());
        let work = work.filter(|inst| inst.opcode() != Opcode::Phi && inst.next().is_some());
        located(work)
            .next()
            .map(|(inst, frames)| (inst, frames.iter().position(is_users).unwrap_or(0)))
    };
    if let Some((inst, inlined)) = source {
        blocks[latch].terminator().copy_call_site_from(inst, inlined);
    }
}

/// The blocks from which `latch` is reached without passing `header`, and those two.
fn loop_body(cfg: &Cfg<'_>, header: usize, latch: usize) -> FxHashSet<usize> {
    let mut body = FxHashSet::from_iter([header]);
    let mut pending = vec![latch];
    while let Some(number) = pending.pop() {
        if number > header && body.insert(number) {
            pending.extend(cfg.predecessors(number));
        }
    }
    body
}

fn located<'ir>(
    insts: impl Iterator<Item = Inst<'ir>>,
) -> impl Iterator<Item = (Inst<'ir>, Vec<SourceFrame>)> {
    insts.map(|inst| (inst, inst.source_frames())).filter(|(_, frames)| !frames.is_empty())
}

/// How many functions, from the outermost, two locations are both inside.
fn shared_frames(one: &[SourceFrame], other: &[SourceFrame]) -> usize {
    let mut shared = 0;
    for (one, other) in one.iter().rev().zip(other.iter().rev()) {
        if (&one.function, &one.file) != (&other.function, &other.file) {
            break;
        }
        shared += 1;
        if one.line != other.line {
            break;
        }
    }
    shared
}
