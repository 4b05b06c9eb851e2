//! `rust-coro-cleanup`: lowers the coroutine intrinsics that are left once coroutines are split.
//!
//! Intrinsics are known by name, so that the pass also serves versions of LLVM that have more of
//! them than the one it runs in. LLVM has not checked the signature of an intrinsic that it does
//! not know, so every call is checked here before any is changed. Calls are found through the use
//! lists of the declarations, and no function body is scanned for them.

mod noop;

use rustc_hash::FxHashMap;

use super::{ModulePass, Outcome, Refusal};
use crate::ir::{
    Analyses, Attribute, Builder, Call, Change, Function, Global, Module, Opcode, Place, Remark,
    Value,
};

/// What becomes of a call to an intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lowering {
    /// It is its second argument, the frame.
    Frame,
    /// It is true: the frame is allocated, as nothing has elided it.
    True,
    /// It is a null pointer or `token none`.
    Null,
    /// It goes, and has no value.
    Nothing,
    /// It loads the resume or the destroy function from the frame.
    FrameSlot,
    /// It gives one async function the context size of another.
    AsyncSize,
    /// It is the frame of a coroutine that does nothing.
    Noop,
    /// It is poison in a coroutine that nothing calls, and otherwise stays.
    Poison,
    /// The same with undef, for the `coro.end` that returned what `coro.is_in_ramp` does today.
    Undef,
}

/// The intrinsics whose declaration says that a module has work for the pass.
const LOWERED: [(&str, Lowering); 13] = [
    ("llvm.coro.alloc", Lowering::True),
    ("llvm.coro.async.resume", Lowering::Null),
    ("llvm.coro.async.size.replace", Lowering::AsyncSize),
    ("llvm.coro.begin", Lowering::Frame),
    ("llvm.coro.begin.custom.abi", Lowering::Frame),
    ("llvm.coro.dead", Lowering::Nothing),
    ("llvm.coro.free", Lowering::Frame),
    ("llvm.coro.id", Lowering::Null),
    ("llvm.coro.id.async", Lowering::Null),
    ("llvm.coro.id.retcon", Lowering::Null),
    ("llvm.coro.id.retcon.once", Lowering::Null),
    ("llvm.coro.noop", Lowering::Noop),
    ("llvm.coro.subfn.addr", Lowering::FrameSlot),
];

type Work<'ir> = Vec<(Call<'ir>, Lowering)>;

pub struct CoroCleanup;

impl ModulePass for CoroCleanup {
    fn run<'ir>(&mut self, module: Module<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        if LOWERED.iter().all(|(name, _)| module.function(name).is_none()) {
            return Ok(Change::Nothing);
        }
        let work = find_work(module)?;
        let change = if work.is_empty() { Change::Nothing } else { Change::ControlFlow };
        let mut noop_frame = None;
        for (function, calls) in work {
            calls.iter().for_each(|&(call, lowering)| lower(call, lowering));
            // Last, so that each resume and destroy function is by now a load from the frame.
            for (call, _) in calls.into_iter().filter(|&(_, kind)| kind == Lowering::Noop) {
                noop::lower(call, &mut noop_frame);
            }
            simplify(function, analyses);
        }
        Ok(change)
    }
}

/// The lowering takes linear time, but LLVM's SimplifyCFG need not. So that has a budget.
fn simplify<'ir>(function: Function<'ir>, analyses: &mut Analyses<'ir>) {
    const MOST_BLOCKS: usize = 10_000;
    if function.has_attribute(Place::Function, Attribute::Builtin("optnone")) {
        return;
    }
    if function.blocks().nth(MOST_BLOCKS).is_none() {
        return analyses.simplify_cfg(function);
    }
    function.entry().terminator().remark(c"rust-coro-cleanup", Remark::Missed, "Budget", || {
        format!("the control flow is not simplified: it is over the budget of {MOST_BLOCKS} blocks")
    });
}

fn lowering_of(function: Function<'_>) -> Option<Lowering> {
    if !function.name_starts_with("llvm.coro.") {
        return None;
    }
    match function.name().as_str() {
        "llvm.coro.is_in_ramp" => Some(Lowering::Poison),
        "llvm.coro.end" => {
            (!function.signature().contained()[0].is_void()).then_some(Lowering::Undef)
        }
        name if name.starts_with("llvm.coro.suspend.retcon") => Some(Lowering::Poison),
        name => LOWERED.iter().find(|entry| entry.0 == name).map(|entry| entry.1),
    }
}

/// The functions that have calls to lower, in the module's order.
fn find_work(module: Module<'_>) -> Result<Vec<(Function<'_>, Work<'_>)>, Refusal> {
    let (definitions, declarations): (Vec<_>, Vec<_>) =
        module.functions().partition(|function| function.has_body());
    let mut work: FxHashMap<Function, Work> = FxHashMap::default();
    for intrinsic in declarations {
        let Some(lowering) = lowering_of(intrinsic) else { continue };
        let only_if_abandoned = matches!(lowering, Lowering::Poison | Lowering::Undef);
        for call in intrinsic.call_sites().filter(|call| call.opcode() == Opcode::Call) {
            let caller = call.function();
            if !only_if_abandoned || is_abandoned(caller) {
                check(call, lowering)?;
                work.entry(caller).or_default().push((call, lowering));
            }
        }
    }
    let in_order = definitions.iter().filter_map(|function| work.remove_entry(function));
    Ok(in_order.map(|(function, calls)| (function, sizes_in_order(function, calls))).collect())
}

/// A private coroutine is left unsplit only if nothing can call it.
fn is_abandoned(function: Function<'_>) -> bool {
    function.is_module_local()
        && function.has_attribute(Place::Function, Attribute::Builtin("presplitcoroutine"))
}

/// One `async.size.replace` may read what another writes, and use lists have no useful order.
fn sizes_in_order<'ir>(function: Function<'ir>, mut calls: Work<'ir>) -> Work<'ir> {
    let mut sizes = calls.iter().filter(|&&(_, lowering)| lowering == Lowering::AsyncSize);
    if let Some(&(second, _)) = sizes.nth(1) {
        calls.retain(|&(_, lowering)| lowering != Lowering::AsyncSize);
        let sizes = function.calls().filter(|call| call.target() == second.target());
        calls.extend(sizes.map(|call| (call, Lowering::AsyncSize)));
    }
    calls
}

fn check(call: Call<'_>, lowering: Lowering) -> Result<(), Refusal> {
    let ty = call.ty();
    let (is_sound, rule) = match lowering {
        Lowering::Frame => (
            call.argument(1).is_some_and(|frame| frame.ty() == ty),
            "its second argument must have the type of its result",
        ),
        Lowering::True => (ty.int_width() == Some(1), "it must return i1"),
        Lowering::Null => (ty.is_pointer() || ty.is_token(), "it must return a pointer or a token"),
        Lowering::Nothing => (ty.is_void(), "it must return void"),
        Lowering::FrameSlot => (
            call.argument(1).and_then(Value::as_uint).is_some_and(|slot| slot < 2),
            "its index must be the constant 0 (resume) or 1 (destroy)",
        ),
        Lowering::AsyncSize => (
            resized(call).is_some(),
            "both arguments must be globals that hold an offset and a size, of the same type",
        ),
        Lowering::Noop => (ty.address_space() == Some(0), "it must return ptr"),
        Lowering::Poison | Lowering::Undef => (!ty.is_token(), "it must not return a token"),
    };
    is_sound.then_some(()).ok_or_else(|| {
        let (caller, intrinsic) = (call.function().name(), call.target().name());
        format!("in @{caller}, a call to {intrinsic} is malformed: {rule}")
    })
}

fn lower(call: Call<'_>, lowering: Lowering) {
    let value = match lowering {
        Lowering::Noop => return,
        Lowering::AsyncSize => {
            let (target, fields) = resized(call).expect("the call was checked");
            target.set_initial_fields(&fields);
            return call.erase();
        }
        _ if !call.is_used() && lowering != Lowering::FrameSlot => return call.erase(),
        Lowering::Frame => call.operand(1),
        Lowering::True => call.ty().const_int(1),
        Lowering::Null => call.ty().zero(),
        Lowering::FrameSlot => load_slot(call),
        Lowering::Nothing | Lowering::Poison => call.ty().poison(),
        Lowering::Undef => call.ty().undef(),
    };
    // Unreachable code may use its own result.
    if value == call.value() { call.erase() } else { call.replace_with(value) }
}

/// A frame starts with its resume function and its destroy function.
fn load_slot(call: Call<'_>) -> Value<'_> {
    let slot = call.operand(1).as_uint().expect("the call was checked") as u32;
    let builder = Builder::before(call.inst());
    let address = builder.field_address(&[call.ty(); 2], call.operand(0), slot);
    builder.load(call.ty(), address).value()
}

/// The async function pointer that an `async.size.replace` changes, and its new fields.
fn resized(call: Call<'_>) -> Option<(Global<'_>, Vec<Value<'_>>)> {
    let target = Global::behind(call.argument(0)?)?;
    let size = *Global::behind(call.argument(1)?)?.initial_fields()?.get(1)?;
    let mut fields = target.initial_fields()?;
    *fields.get_mut(1).filter(|old| old.ty() == size.ty())? = size;
    Some((target, fields))
}
