//! `coro.noop`: the coroutine whose resume and destroy functions do nothing.

use crate::ir::{Builder, Call, Convention, Inst, Module, Opcode, Value, llvm_versions};

/// Removes the calls that resume or destroy the coroutine. Its other uses get the module's one
/// `frame`, which is made on first need.
pub(super) fn lower<'ir>(noop: Call<'ir>, frame: &mut Option<Value<'ir>>) {
    for call in calls_through(noop.inst()) {
        let target = call.target();
        remove(call);
        erase_if_dead(target, noop.inst());
    }
    if noop.is_used() {
        let module = noop.function().module();
        noop.replace_all_uses_with(*frame.get_or_insert_with(|| make_frame(module)));
    }
    noop.erase();
}

/// Whether an instruction computes an address from its first operand, or loads from it.
fn is_access_step(inst: Inst<'_>) -> bool {
    use Opcode::{AddrSpaceCast, BitCast, GetElementPtr, Load};
    matches!(inst.opcode(), AddrSpaceCast | BitCast | GetElementPtr | Load)
}

/// The calls, with no used result, to a function that is loaded from the frame.
fn calls_through(frame: Inst<'_>) -> Vec<Call<'_>> {
    let mut calls = Vec::new();
    // Each step has one first operand, so the walk is over a tree.
    let mut pending = vec![frame];
    while let Some(pointer) = pending.pop() {
        for edge in pointer.uses() {
            let Some(user) = edge.user.as_inst() else { continue };
            if edge.index == 0 && is_access_step(user) {
                pending.push(user);
            }
            let is_callee = edge.index + 1 == user.operand_count();
            calls.extend(user.as_call().filter(|call| is_callee && !call.is_used()));
        }
    }
    calls
}

fn remove(call: Call<'_>) {
    if let Some((normal, unwind)) = call.invoke_targets() {
        unwind.forget_edge(call.block());
        Builder::before(call.inst()).jump(normal);
    }
    call.erase();
}

/// Erases the steps from `frame` to `value` that nothing needs any more.
fn erase_if_dead<'ir>(mut value: Value<'ir>, frame: Inst<'ir>) {
    let is_dead = |inst: &Inst<'ir>| *inst != frame && !inst.is_used() && !inst.has_side_effects();
    while let Some(step) = value.as_inst().filter(is_dead) {
        value = step.operand(0);
        step.erase();
    }
}

fn make_frame(module: Module<'_>) -> Value<'_> {
    let nothing = module.add_empty_function("__NoopCoro_ResumeDestroy", module.pointer_type(0));
    nothing.use_convention(resume_convention());
    let slots = [nothing.value(); 2];
    let frame = module.add_private_struct("NoopCoro.Frame.Const", "NoopCoro.Frame", &slots);
    frame.exempt_from_sanitizers();
    *frame
}

/// The convention that `coro-early` calls resume functions with. A mismatch would be undefined.
fn resume_convention() -> Convention {
    let [_, (running, _)] = llvm_versions();
    if running <= 22 { Convention::Fast } else { Convention::C }
}
