//! Finds the writes that fill in an object after a safepoint.
//!
//! Julia stores a reference with no barrier if it is at least as old as the new object. A reused
//! object is older, and stays in the remembered set only until the next collection. One can come
//! before the object is filled in, for instance while `new` checks the type of a field.

use crate::analysis::escape::references::{has_barrier, may_write};
use crate::analysis::escape::{Access, accesses_to};
use crate::analysis::loop_facts::{latest_matches, may_collect, may_get_polls};
use crate::ir::julia::address_space;
use crate::ir::{Call, Inst, Value};

/// A write of a reference with no barrier, before which `parent` must be remembered again.
pub(super) struct LateWrite<'ir> {
    pub(super) write: Inst<'ir>,
    pub(super) parent: Value<'ir>,
}

/// `None` if the parent of one is not known, because its address is a merge of several fields.
pub(super) fn after(allocation: Call<'_>) -> Option<Vec<LateWrite<'_>>> {
    let unguarded = accesses_to(allocation.value()).into_iter().filter_map(|(write, access)| {
        let address = match access {
            Access::Stores(child) if child.is_constant() || has_barrier(write, child) => None,
            Access::Stores(child) if may_write(write, child) => write.accessed_pointer(),
            Access::CopiesIn => Some(write.operand(0)),
            _ => None,
        };
        Some(LateWrite { write, parent: address?.underlying_pointer() })
    });
    unguarded
        .filter(|late| may_collect_between(allocation.inst(), late.write))
        .map(|late| {
            (late.parent.ty().address_space() == Some(address_space::TRACKED)).then_some(late)
        })
        .collect()
}

fn may_collect_between<'ir>(allocation: Inst<'ir>, write: Inst<'ir>) -> bool {
    let ends = |inst: Inst<'ir>| inst == allocation || inst.as_call().is_some_and(may_collect);
    let mut earlier_in_block = std::iter::successors(write.previous(), |inst| inst.previous());
    latest_matches(write, ends).any(|inst| inst != allocation)
        || (!earlier_in_block.any(|inst| inst == allocation) && may_get_polls(write.function()))
}
