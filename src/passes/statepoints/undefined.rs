//! Chooses null for each undefined GC pointer.
//!
//! A program may carry `undef` or `poison` in a variable, a lane or a member that it never reads.
//! But the collector reads all that is live, in this function or in one that the value is passed to.

use super::{Holders, intrinsics};
use crate::ir::{Builder, Inst, Opcode, Value};

pub(super) fn define<'ir>(inst: Inst<'ir>, holders: &mut Holders<'ir>) {
    use Opcode::{Freeze, InsertElement, InsertValue, Phi, Ret, Select, ShuffleVector, Store};
    let passed_on = match (inst.opcode(), inst.as_call()) {
        (Ret | Store, _) => inst.operand_count().min(1),
        (_, Some(call)) if intrinsics::only_reads_arguments(call) => 0,
        (_, Some(call)) => call.argument_count(),
        (Freeze | InsertElement | InsertValue | Phi | Select | ShuffleVector, _)
            if holders.includes(inst.ty()) =>
        {
            if inst.opcode() == ShuffleVector {
                inst.define_shuffled_lanes();
            }
            inst.operand_count()
        }
        _ => 0,
    };
    for index in 0..passed_on {
        let operand = inst.operand(index);
        if operand.is_constant() && holders.includes(operand.ty()) {
            inst.set_operand(index, defined(operand, &Builder::before(inst), holders));
        }
    }
}

/// It adds no instruction, since operations on constants fold.
fn defined<'ir>(constant: Value<'ir>, at: &Builder<'ir>, holders: &mut Holders<'ir>) -> Value<'ir> {
    if constant.is_undefined() && holders.includes(constant.ty()) {
        return constant.ty().zero();
    }
    let members = (0..).zip(constant.operands()).take_while(|_| constant.is_constant_list());
    members.fold(constant, |whole, (index, old)| match defined(old, at, holders) {
        new if new == old => whole,
        new => at.with_member(whole, &[index], new),
    })
}
