//! Puts a function into the shape that the rewrite expects, without changing what it does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_gc_pointer;
use crate::analysis::cfg::Cfg;
use crate::ir::{Block, Builder, Call, Function, Inst, Opcode};
use crate::passes::Refusal;

/// Makes each target of an invoke among `safepoints` a block of its own, with no phi, so that
/// relocations have a place to go.
pub(super) fn isolate_invoke_targets(safepoints: &[Call<'_>]) -> Result<(), Refusal> {
    let mut seen = FxHashSet::default();
    let mut shared_returns = Vec::new();
    for (normal, unwind) in safepoints.iter().filter_map(|call| call.invoke_targets()) {
        if seen.insert(unwind) && unwind.predecessors().count() > 1 {
            split_landing_pad(unwind)?;
        }
        if seen.insert(normal) && normal.predecessors().count() > 1 {
            shared_returns.push(normal);
        }
    }
    for block in shared_returns {
        split_invoke_edges(block, 0, |_| ());
    }
    Ok(())
}

/// Puts a new block, which `fill` starts, on each edge to `block` that is an invoke's `successor`.
fn split_invoke_edges<'ir>(
    block: Block<'ir>,
    successor: usize,
    mut fill: impl FnMut(&Builder<'ir>),
) {
    let mut moved = FxHashMap::default();
    for from in block.predecessors().filter(|from| from.terminator().opcode() == Opcode::Invoke) {
        let between = block.new_block_in_front("");
        let builder = Builder::at_end(between).located_at(from.terminator());
        fill(&builder);
        builder.jump(block);
        from.set_successor(successor, between);
        moved.insert(from, between);
    }
    for phi in block.phis() {
        for index in 0..phi.operand_count() {
            if let Some(&between) = moved.get(&phi.incoming_block(index)) {
                phi.set_incoming_block(index, between);
            }
        }
    }
}

fn split_landing_pad(block: Block<'_>) -> Result<(), Refusal> {
    let pad = landing_pad(block);
    if pad.ty().is_token() && pad.is_used() {
        return Err(format!("several invokes share `{}`, whose token is used", pad.value()));
    }
    let mut copies = Vec::new();
    split_invoke_edges(block, 1, |builder| copies.push(builder.copy_of(pad)));
    if pad.is_used() {
        let merged = block.prepend_phi(pad.ty(), copies.len());
        copies.iter().for_each(|copy| merged.add_incoming(copy.value(), copy.block()));
        pad.replace_all_uses_with(merged.value());
    }
    pad.erase();
    Ok(())
}

/// The landing pad of a block that an invoke unwinds to, in a function with no funclets.
pub(super) fn landing_pad(block: Block<'_>) -> Inst<'_> {
    block.insts().find(|inst| inst.opcode() == Opcode::LandingPad).expect("a landing pad")
}

/// Removes the phis of blocks that have one predecessor, which would each be relocated beside
/// their input. In this order no use is moved twice.
pub(super) fn fold_single_entry_phis(function: Function<'_>) {
    let has_single_entry = |block: &Block| {
        block
            .phis()
            .next()
            .is_some_and(|phi| phi.incoming().all(|(_, from)| from == phi.incoming_block(0)))
    };
    if !function.blocks().any(|block| has_single_entry(&block)) {
        return;
    }
    for block in Cfg::of(function).blocks().iter().copied().filter(has_single_entry) {
        block.phis().for_each(|phi| phi.replace_with(phi.operand(0)));
    }
}

/// Gives a pointer's definition a form in which its base has the same type as it has.
pub(super) fn expose_base(inst: Inst<'_>) {
    match inst.opcode() {
        // A vector of offsets from one pointer has a vector of bases.
        Opcode::GetElementPtr if is_gc_pointer(inst.ty()) && inst.operand(0).ty() != inst.ty() => {
            inst.set_operand(0, Builder::before(inst).broadcast(inst.operand(0), inst.ty()));
        }
        // A pointer that is cast out of the address space and straight back is the same pointer.
        Opcode::AddrSpaceCast if is_gc_pointer(inst.ty()) => {
            let outward = inst.operand(0).as_inst().filter(|i| i.opcode() == Opcode::AddrSpaceCast);
            if let Some(source) = outward.map(|i| i.operand(0)).filter(|s| s.ty() == inst.ty()) {
                inst.replace_with(source);
            }
        }
        _ => {}
    }
}
