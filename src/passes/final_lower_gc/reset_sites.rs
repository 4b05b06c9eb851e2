//! Carries the mark of a reset site across LateLowerGC.
//!
//! `rust-cancellation` marks allocations and write barriers with `!julia.reset_region`. LateLowerGC
//! replaces those calls and drops their metadata, but it hands an allocation's size and a barrier's
//! parent on to the calls that it makes. So the mark moves to a *carrier*: a `freeze` of that
//! operand. LateLowerGC looks through a `freeze` when it tracks roots, and places them as it would
//! have done. The carrier follows its site wherever blocks are split, and marks no other site.

use crate::ir::julia::Intrinsic;
use crate::ir::{Analyses, Attribute, Builder, Call, Change, Function, Opcode, Place, Value};
use crate::passes::{FunctionPass, Outcome};

const MARK: &str = "julia.reset_region";

/// Spares the other functions a search for carriers.
const HAS_CARRIERS: Attribute = Attribute::Quoted("rustlowering.reset_sites");

/// `rust-carry-reset-sites`, which runs just before LateLowerGC.
///
/// A malformed site is a fault and not a refusal: compilation must not go on without its mark.
pub struct CarryResetSites;

impl FunctionPass for CarryResetSites {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let mut change = Change::Nothing;
        for call in function.julia_calls() {
            let carry = match call.julia_intrinsic() {
                Some(Intrinsic::AllocObject) => carry_in_size,
                Some(Intrinsic::WriteBarrier) => carry_in_parent,
                _ => continue,
            };
            if call.has_metadata(MARK) {
                carry(call);
                call.remove_metadata(MARK);
                function.add_attribute(Place::Function, HAS_CARRIERS);
                change = Change::Instructions;
            }
        }
        Ok(change)
    }
}

fn carrier_of<'ir>(at: &Builder<'ir>, value: Value<'ir>) -> Value<'ir> {
    let carrier = at.frozen(value);
    carrier.set_flag_metadata(MARK);
    carrier.value()
}

fn carry_in_size(allocation: Call<'_>) {
    let at = Builder::before(allocation.inst());
    let size = allocation.argument(1).expect("an allocation has a size");
    allocation.set_operand(1, carrier_of(&at, size));
}

/// A child that is the parent itself stays so, for LateLowerGC drops a barrier with no other.
fn carry_in_parent(barrier: Call<'_>) {
    let parent = barrier.argument(0).expect("a write barrier has a parent");
    let carrier = carrier_of(&Builder::before(barrier.inst()), parent);
    for index in (0..barrier.argument_count()).filter(|&index| barrier.operand(index) == parent) {
        barrier.set_operand(index, carrier);
    }
}

fn is_carrier(value: Value<'_>) -> bool {
    value.as_inst().is_some_and(|inst| inst.opcode() == Opcode::Freeze && inst.has_metadata(MARK))
}

/// Whether a call that LateLowerGC made has the mark, itself or on `operand`. LateLowerGC casts a
/// size that is not a word.
pub fn is_marked<'ir>(call: Call<'ir>, operand: Value<'ir>) -> bool {
    let is_cast = operand.as_inst().is_some_and(|inst| inst.opcode() == Opcode::NumericCast);
    is_carrier(if is_cast { operand.operand(0) } else { operand }) || call.has_metadata(MARK)
}

pub fn remove_carriers(function: Function<'_>) {
    if !function.has_attribute(Place::Function, HAS_CARRIERS) {
        return;
    }
    for carrier in function.insts().filter(|inst| is_carrier(inst.value())) {
        carrier.replace_with(carrier.operand(0));
    }
    function.remove_attribute(Place::Function, HAS_CARRIERS);
}
