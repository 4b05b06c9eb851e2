//! `rust-note-casts`: marks the functions in which an object may be given a type with no test.
//!
//! Only an `llvmcall` can do that, by returning a reference or by promising that a test passes. Once it
//! is inlined nothing shows it, so this stage runs first.

use crate::ir::{Analyses, Attribute, Call, Change, Function, Inst, Opcode, Place};
use crate::passes::{FunctionPass, Outcome};

const NOTE: Attribute = Attribute::Quoted("rustlowering.casts");
pub const ASSUME: &str = "llvm.assume";

pub struct NoteCasts;

impl FunctionPass for NoteCasts {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        if !function.calls().filter_map(Call::callee).any(is_a_cast) {
            return Ok(Change::Nothing);
        }
        function.add_attribute(Place::Function, NOTE);
        Ok(Change::Instructions)
    }
}

fn is_a_cast(callee: Function<'_>) -> bool {
    let casts = |inst: Inst<'_>| match inst.as_call().and_then(Call::callee) {
        Some(inner) => inner.is_named(ASSUME) || inner.has_body(),
        None if inst.opcode() == Opcode::Ret => inst.operands().any(|it| it.ty().has_gc_pointer()),
        None => inst.opcode() == Opcode::Unreachable,
    };
    callee.is_named(ASSUME)
        || (callee.has_attribute(Place::Function, Attribute::Builtin("alwaysinline"))
            && callee.insts().any(casts))
}

pub fn may_cast(function: Function<'_>) -> bool {
    function.has_attribute(Place::Function, NOTE)
}
