//! Puts a function into the shape that the rewrite expects, without changing what it does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Holders, calls, intrinsics, is_gc_pointer, undefined};
use crate::analysis::cfg::Cfg;
use crate::ir::{Analyses, Block, Builder, Call, Function, Inst, Opcode, Phi, Value};
use crate::passes::Refusal;

/// What one look through a function finds. It also leaves no GC pointer undefined.
#[derive(Default)]
pub(super) struct Survey<'ir> {
    /// In layout order.
    pub safepoints: Vec<Call<'ir>>,
    /// The calls that ask for a base.
    pub queries: Vec<Call<'ir>>,
    /// The instructions for [`expose_base`].
    pub hidden_bases: Vec<Inst<'ir>>,
    pub masked_loads: Vec<Call<'ir>>,
    pub has_single_entry_phis: bool,
    /// Whether a struct or an array holds a GC pointer.
    pub has_aggregates: bool,
}

impl<'ir> Survey<'ir> {
    pub fn of(function: Function<'ir>, analyses: &Analyses<'ir>) -> Result<Self, Refusal> {
        let (mut survey, mut has_funclets) = (Self::default(), false);
        let mut holders = Holders::default();
        let mut types = function.parameters().map(Value::ty);
        survey.has_aggregates = types.any(|ty| holders.includes(ty) && !is_gc_pointer(ty));
        for inst in function.insts() {
            undefined::define(inst, &mut holders);
            survey.has_aggregates |=
                inst.ty().member_count().is_some() && holders.includes(inst.ty());
            match inst.as_call() {
                Some(call) if calls::is_safepoint(call, analyses) => {
                    calls::check(call)?;
                    survey.safepoints.push(call);
                }
                Some(call) if intrinsics::is_base_query(call) => survey.queries.push(call),
                Some(call) if intrinsics::is_masked_load(call) => survey.masked_loads.push(call),
                _ if hides_base(inst) => survey.hidden_bases.push(inst),
                _ => {
                    survey.has_single_entry_phis |= inst.as_phi().is_some_and(has_single_entry);
                    has_funclets |= inst.opcode() == Opcode::Funclet;
                }
            }
        }
        if has_funclets && !survey.safepoints.is_empty() {
            return Err("there are safepoints and funclets; statepoints need landing pads".into());
        }
        Ok(survey)
    }
}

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
pub(super) fn split_invoke_edges<'ir>(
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
    copies.iter().for_each(|copy| copy.copy_debug_location_from(pad));
    if pad.is_used() || (pad.is_in_debug_info() && !pad.ty().is_token()) {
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

fn has_single_entry(phi: Phi<'_>) -> bool {
    (1..phi.operand_count()).all(|index| phi.incoming_block(index) == phi.incoming_block(0))
}

/// Removes the phis of blocks that have one predecessor, which would each be relocated beside
/// their input. In this order no use is moved twice.
pub(super) fn fold_single_entry_phis(function: Function<'_>) {
    for phi in Cfg::of(function).blocks().iter().flat_map(|block| block.phis()) {
        if has_single_entry(phi) {
            phi.replace_with(phi.operand(0));
        }
    }
}

/// Whether an instruction makes a GC pointer from a pointer of another type.
fn hides_base(inst: Inst<'_>) -> bool {
    matches!(inst.opcode(), Opcode::GetElementPtr | Opcode::AddrSpaceCast)
        && inst.operand(0).ty() != inst.ty()
        && is_gc_pointer(inst.ty())
}

/// Gives such an instruction's pointer a definition in which its base has the same type as it has.
pub(super) fn expose_base(inst: Inst<'_>) {
    let input = inst.operand(0);
    if inst.opcode() == Opcode::GetElementPtr {
        // A vector of offsets from one pointer has a vector of bases.
        return inst.set_operand(0, Builder::before(inst).broadcast(input, inst.ty()));
    }
    // A pointer that is cast out of the address space and straight back is the same pointer. The
    // cast stays, as the holder of its source location.
    let outward = input.as_inst().filter(|cast| cast.opcode() == Opcode::AddrSpaceCast);
    if let Some(source) = outward.map(|cast| cast.operand(0)).filter(|s| s.ty() == inst.ty()) {
        inst.replace_all_uses_with(source);
    }
}
