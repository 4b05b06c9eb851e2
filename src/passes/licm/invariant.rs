//! Makes values loop-invariant by hoisting the instructions that compute them.

use crate::ir::{Analyses, Block, Inst, Loop, Opcode, Value};

/// Longer computations stay where they are.
const MAX_INSTRUCTIONS: usize = 64;

/// The instructions of the loop that `values` depend on, each after its operands, if all of them
/// can run before the loop. A load can if `is_stable` says that the loop does not change it.
pub fn plan<'ir>(
    the_loop: Loop<'_, 'ir>,
    values: impl Iterator<Item = Value<'ir>>,
    is_stable: impl Fn(Inst<'ir>) -> bool,
) -> Option<Vec<Inst<'ir>>> {
    let inside = |value: Value<'ir>| value.as_inst().filter(|inst| the_loop.contains(inst.block()));
    let mut order = Vec::new();
    let mut pending: Vec<_> = values.filter_map(inside).map(|inst| (inst, false)).collect();
    let mut visits = 0;
    while let Some((inst, operands_are_placed)) = pending.pop() {
        if operands_are_placed {
            order.push(inst);
        } else if !order.contains(&inst) {
            visits += 1;
            let can_move = visits <= MAX_INSTRUCTIONS
                && inst.is_speculatable()
                && (!inst.may_read_memory() || (inst.opcode() == Opcode::Load && is_stable(inst)));
            if !can_move {
                return None;
            }
            pending.push((inst, true));
            pending.extend(inst.operands().filter_map(inside).map(|inst| (inst, false)));
        }
    }
    Some(order)
}

/// Carries out a [`plan`].
pub fn hoist<'ir>(planned: &[Inst<'ir>], preheader: Block<'ir>, analyses: &Analyses<'ir>) {
    for &inst in planned {
        analyses.move_to_end(inst, preheader);
        inst.forget_conditions();
    }
}
