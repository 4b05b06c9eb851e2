//! What a pass needs that takes the polls out of a nest of loops, and polls between strips of it.

use super::loops::{is_own_block, leaves_no_trace};
use super::markers::{Added, Kind};
use super::tag;
use crate::ir::{Inst, Loop};

/// Whether this is a marker that may go if a loop around it polls often enough.
pub fn is_movable(inst: Inst<'_>) -> bool {
    Added::of(inst).is_some_and(|it| matches!(it.kind, Kind::Entry | Kind::Loop | Kind::Cover))
}

/// The loop's own poll, if to poll on its one back edge instead would be the same.
pub fn at_back_edge<'ir>(the_loop: Loop<'_, 'ir>) -> Option<Inst<'ir>> {
    let [mut block] = the_loop.latches()[..] else { return None };
    while is_own_block(the_loop, block) {
        for inst in std::iter::successors(Some(block.terminator()), |inst| inst.previous()) {
            if Added::of(inst).is_some_and(|marker| marker.kind == Kind::Loop) {
                return Some(inst);
            } else if !leaves_no_trace(inst) {
                return None;
            }
        }
        let [only] = block.predecessors().collect::<Vec<_>>()[..] else { return None };
        block = only;
    }
    None
}

/// Inserts the poll between two strips, which stands for the marker `model`.
pub fn insert_between_strips<'ir>(model: Inst<'ir>, position: Inst<'ir>) {
    let model = Added::of(model).expect("it is a marker");
    model.copy_before(position, Kind::Pinned).inst.set_flag_metadata(tag::STRIP);
}

/// Says that a loop seldom runs for long, so that it may as well poll in each iteration.
pub fn keep_inside(the_loop: Loop<'_, '_>) {
    the_loop.set_flag(tag::BRIEF);
}
