//! `rust-check-regions`: proves of lowered IR that nothing unsafe is reachable with a region open.
//!
//! This is the oracle for the lowering, so it shares none of its code. It explores each block once
//! for each thing that the slot can hold on arrival, and allows only what it knows to be harmless.
//! It takes `julia.reset_safe` at its word. With verification on, it runs after each lowering.

use rustc_hash::FxHashSet;

use super::tag;
use crate::abi::symbol;
use crate::ir::julia::Intrinsic;
use crate::ir::{Analyses, Attribute, Call, Change, Function, Inst, Opcode, Place, Value};
use crate::passes::{FunctionPass, Outcome};

pub struct CheckRegions;

impl FunctionPass for CheckRegions {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        check(function).map(|()| Change::Nothing)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Held {
    Nothing,
    CallersRegion,
    OwnRegion,
    Zone,
}

pub fn check(function: Function<'_>) -> Result<(), String> {
    let has = |name| function.has_attribute(Place::Function, Attribute::Quoted(name));
    let is_sanitized =
        function.has_attribute(Place::Function, Attribute::Builtin("sanitize_thread"));
    let inherits = (has(tag::INHERITS) || has(tag::IPO_RESET_SAFE)) && !is_sanitized;
    let publishes = function.insts().any(|inst| published_by(inst) == Some(Held::OwnRegion));
    let trusts_stores = has(tag::IPO_RESET_SAFE) && !publishes;
    let start = (function.entry(), if inherits { Held::CallersRegion } else { Held::Nothing });
    let mut seen = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    while let Some((block, mut held)) = pending.pop() {
        for inst in block.insts() {
            if let Some(now) = published_by(inst) {
                held = now;
            } else if inst.as_call().is_some_and(|call| call.calls(symbol::REOPEN)) {
                held = if publishes { Held::OwnRegion } else { Held::CallersRegion };
            } else if held != Held::Nothing && !is_allowed(inst, held, trusts_stores) {
                let what = if held == Held::Zone { "a zone" } else { "a region" };
                return Err(format!("{what} may be open at '{}'", inst.value()));
            }
        }
        pending
            .extend(block.successors().map(|next| (next, held)).filter(|&next| seen.insert(next)));
    }
    Ok(())
}

fn published_by(inst: Inst<'_>) -> Option<Held> {
    let word = (inst.opcode() == Opcode::Store && inst.has_metadata(tag::SLOT))
        .then(|| inst.operand(0))?;
    Some(match word.underlying_pointer().as_inst().map(Inst::opcode) {
        _ if word.is_zero() => Held::Nothing,
        Some(Opcode::Alloca) => Held::OwnRegion,
        _ => Held::Zone,
    })
}

fn is_allowed(inst: Inst<'_>, held: Held, trusts_stores: bool) -> bool {
    let is_tagged = inst.has_metadata(tag::RESET_SAFE);
    if let Some(call) = inst.as_call() {
        return !call.is_musttail() && is_allowed_call(call, held, is_tagged);
    }
    match inst.opcode() {
        Opcode::Ret => held == Held::CallersRegion,
        Opcode::Resume => false,
        Opcode::Fence => true,
        Opcode::Load if held == Held::Zone && inst.ty().has_gc_pointer() => false,
        Opcode::Load => !inst.is_volatile() || is_tagged || trusts_stores,
        Opcode::Store if writes_local(inst, 1) && !inst.operand(0).ty().has_gc_pointer() => true,
        Opcode::Store if held == Held::Zone && inst.operand(0).ty().has_gc_pointer() => false,
        _ => !inst.may_write_memory() || is_tagged || trusts_stores,
    }
}

fn writes_local(write: Inst<'_>, pointer: u32) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = vec![write.operand(pointer)];
    while let Some(base) = pending.pop().map(Value::underlying_pointer) {
        match base.as_inst().map(Inst::opcode) {
            _ if !seen.insert(base) => {}
            Some(Opcode::Alloca) => {}
            Some(Opcode::Phi) => pending.extend(base.operands()),
            Some(Opcode::Select) => pending.extend(base.operands().skip(1)),
            None if base.is_zero() || base.is_undefined() => {}
            _ => return false,
        }
    }
    !write.is_volatile()
}

fn is_allowed_call(call: Call<'_>, held: Held, is_tagged: bool) -> bool {
    let name = call.target().name();
    let is_any_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if call.callee().is_some_and(Function::is_intrinsic) {
        let is_hint =
            is_any_of(&["llvm.assume", "llvm.lifetime", "llvm.invariant", "llvm.prefetch"])
                || is_any_of(&["llvm.experimental.noalias", "llvm.sideeffect", "llvm.pseudoprobe"]);
        let masked = ["llvm.masked.store", "llvm.masked.scatter", "llvm.masked.compressstore"];
        let is_local_copy = (is_any_of(&["llvm.mem"]) && writes_local(call.inst(), 0))
            || (is_any_of(&masked) && writes_local(call.inst(), 1));
        return !call.may_write_memory() || is_hint || is_local_copy || is_tagged;
    }
    match call.julia_intrinsic() {
        Some(Intrinsic::AllocObject | Intrinsic::WriteBarrier) => {
            held != Held::Zone && call.has_metadata(tag::RESET_REGION)
        }
        Some(Intrinsic::Safepoint) => held != Held::Zone,
        Some(Intrinsic::GetPgcstack | Intrinsic::GcLoaded | Intrinsic::GcrootFlush) => true,
        Some(Intrinsic::PointerFromObjref | Intrinsic::Typeof) => true,
        Some(Intrinsic::PreserveBegin | Intrinsic::PreserveEnd) => true,
        Some(_) => false,
        None if held == Held::Zone => name == symbol::ATTEND,
        None => name == symbol::PARK || (is_tagged && !is_any_of(&["jl_", "ijl_"])),
    }
}
