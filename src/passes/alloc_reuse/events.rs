//! What each instruction means to the tape.

use std::sync::Arc;

use super::callees::{Callee, Callees};
use super::roots::{Holders, is_tracked};
use crate::abi::Native;
use crate::analysis::cfg::Cfg;
use crate::analysis::escape::ALLOCATE_MEMORY;
use crate::analysis::escape::references::{HIDES_STORES, follows_typed_stores, is_inline_memory};
use crate::analysis::handlers::may_return_twice;
use crate::analysis::loop_facts::QUEUE_ROOT;
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Call, Function, Inst, Opcode, Place, Value};

#[derive(Clone)]
pub enum Event<'ir> {
    Allocates,
    /// A call to a function that follows the rules, if `unsettled` turns out to.
    Calls {
        allocates: bool,
        unsettled: Option<Arc<str>>,
    },
    /// A call to code that follows them once it has been copied.
    CallsNative {
        native: &'static Native,
        is_given_references: bool,
    },
    /// A call that is given no reference, but may run any code.
    CallsOut,
    /// It makes this object reachable from outside the frame.
    Publishes(Value<'ir>),
    /// A setjmp.
    Catches,
    /// It breaks the rules.
    Flushes(Cause),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Call,
    Store,
    Address,
}

/// The events of a function, apart from those on the way to a throw.
pub struct Events<'ir> {
    /// By the block's number.
    pub in_block: Vec<Vec<(Inst<'ir>, Event<'ir>)>>,
    pub is_throwing: Vec<bool>,
    pub holders: Holders<'ir>,
    /// Whether the function has something that these events cannot describe.
    pub is_opaque: bool,
    /// Whether it has arithmetic that LLVM fuses or regroups as suits the processor.
    pub rounding_varies: bool,
}

/// The functions of Julia's runtime and of C that keep no reference and run no Julia code, except
/// for finalizers after a collection.
const HARMLESS: [&str; 16] = [
    "ijl_alloc_string",
    "ijl_enter_handler",
    "ijl_excstack_state",
    "ijl_isa",
    "ijl_pop_handler_noexcept",
    "ijl_subtype",
    "jl_egal__unboxed",
    "jl_get_binding_value_seqcst",
    "memchr",
    "memcmp",
    "memcpy",
    "memmove",
    "memrchr",
    "memset",
    "strlen",
    QUEUE_ROOT,
];

/// A longer call is left to flush.
const MOST_BOXED_ARGUMENTS: u32 = 32;

/// The bytes of a `Memory` in front of its elements.
const MEMORY_HEADER: i64 = 16;

impl<'ir> Events<'ir> {
    pub fn of(function: Function<'ir>, cfg: &Cfg<'ir>, callees: Callees) -> Self {
        let holders = Holders::of(function);
        let is_opaque = holders.is_exposed || function.has_attribute(Place::Function, HIDES_STORES);
        let mut reader = Reader { holders: &holders, callees, newest: None, is_opaque };
        let is_throwing = cfg.throwing();
        let in_block = (cfg.blocks().iter().zip(&is_throwing))
            .map(|(block, &throws)| {
                reader.newest = None;
                let insts = block.insts().take_while(|_| !throws);
                insts.filter_map(|inst| Some((inst, reader.event(inst)?))).collect()
            })
            .collect();
        let is_opaque = reader.is_opaque;
        let rounding_varies = callees.in_jit
            && cfg.blocks().iter().flat_map(|block| block.insts()).any(suits_the_processor);
        Self { in_block, is_throwing, holders, is_opaque, rounding_varies }
    }
}

struct Reader<'a, 'ir> {
    holders: &'a Holders<'ir>,
    callees: Callees,
    /// The object that was allocated last, if there has been no event since.
    newest: Option<Value<'ir>>,
    is_opaque: bool,
}

impl<'ir> Reader<'_, 'ir> {
    fn event(&mut self, inst: Inst<'ir>) -> Option<Event<'ir>> {
        let event = match inst.opcode() {
            Opcode::Store => self.write(inst.operand(0), inst.operand(1)),
            Opcode::AtomicRmw | Opcode::CmpXchg => {
                self.write(inst.operand(inst.operand_count() - 1), inst.operand(0))
            }
            Opcode::PtrToInt | Opcode::AddrSpaceCast => {
                let from = inst.operand(0);
                let is_to_elements = from.ty().address_space() == Some(address_space::LOADED);
                let exposes = !inst.ty().has_gc_pointer() && !is_to_elements;
                (exposes && from.ty().has_gc_pointer()).then(|| address_of(from, inst))?
            }
            Opcode::Call => self.call(inst.as_call().expect("it has a call's opcode")),
            Opcode::Invoke | Opcode::CallBr => {
                self.is_opaque = true;
                None
            }
            _ => None,
        }?;
        self.newest = matches!(event, Event::Allocates).then_some(inst.value());
        Some(event)
    }

    fn write(&self, value: Value<'ir>, address: Value<'ir>) -> Option<Event<'ir>> {
        if !value.ty().has_gc_pointer() || value.is_constant() {
            return None;
        }
        let base = address.underlying_pointer();
        let is_field = Some(base) == self.newest
            && base.as_inst().and_then(Inst::as_call).and_then(Call::julia_intrinsic).is_some()
            && !is_inline_memory(base);
        if is_field || self.holders.contains(base) {
            None
        } else if value.ty().is_pointer() && is_tracked(value) {
            Some(Event::Publishes(value))
        } else {
            Some(Event::Flushes(Cause::Store))
        }
    }

    fn call(&mut self, call: Call<'ir>) -> Option<Event<'ir>> {
        if call.is_musttail() {
            self.is_opaque = true;
        }
        if may_return_twice(call) {
            let first = call.ty().contained().first().copied().unwrap_or(call.ty());
            self.is_opaque |= first.int_width().is_none();
            return Some(Event::Catches);
        }
        match call.julia_intrinsic() {
            Some(Intrinsic::AllocObject) => return Some(allocation(call)),
            Some(Intrinsic::WriteBarrier) => {
                return (!follows_typed_stores(call)).then_some(Event::Flushes(Cause::Store));
            }
            Some(Intrinsic::PointerFromObjref) => return address_of(call.operand(0), call.inst()),
            Some(
                Intrinsic::GetPgcstack
                | Intrinsic::GcLoaded
                | Intrinsic::GcrootFlush
                | Intrinsic::PreserveBegin
                | Intrinsic::PreserveEnd
                | Intrinsic::Safepoint
                | Intrinsic::Typeof
                | Intrinsic::CancellationPoint,
            ) => return None,
            Some(Intrinsic::Call) if call.argument_count() <= MOST_BOXED_ARGUMENTS => {
                return Some(match self.callees.of(call) {
                    Callee::Taped { allocates, unsettled } => Event::Calls { allocates, unsettled },
                    Callee::Native(native) => {
                        Event::CallsNative { native, is_given_references: true }
                    }
                    Callee::Other => Event::Flushes(Cause::Call),
                });
            }
            Some(_) => return Some(Event::Flushes(Cause::Call)),
            None => {}
        }
        let references = || call.arguments().filter(|&value| self.holders.may_pass(value));
        let name = call.callee().map(|callee| callee.name()).unwrap_or_default();
        if name == ALLOCATE_MEMORY {
            return Some(allocation(call));
        } else if name.starts_with("llvm.") {
            // A copy into the heap has a barrier, but a masked store of a vector may have lost its own.
            let is_vector = |value: Value| value.ty().is_vector() && value.ty().has_gc_pointer();
            let scatters = call.may_write_memory() && call.arguments().any(is_vector);
            return scatters.then_some(Event::Flushes(Cause::Store));
        } else if name.starts_with("rustlowering.") {
            // A check flushes if it runs other code. The runtime knows a token by its address.
            return references().find(|&token| is_tracked(token)).map(Event::Publishes);
        } else if HARMLESS.contains(&name.as_str()) || name.starts_with("ijl_box_") {
            return None;
        }
        let is_given_references = references().next().is_some();
        Some(match self.callees.of(call) {
            Callee::Taped { allocates, unsettled } => Event::Calls { allocates, unsettled },
            Callee::Native(native) if is_given_references || call.ty().has_gc_pointer() => {
                Event::CallsNative { native, is_given_references }
            }
            _ if is_given_references => Event::Flushes(Cause::Call),
            _ => Event::CallsOut,
        })
    }
}

/// Base calls `fma` only where the processor has one, and otherwise takes another way.
fn suits_the_processor(inst: Inst<'_>) -> bool {
    match inst.opcode() {
        Opcode::FloatArithmetic => inst.may_reassociate() || inst.is_fusible_product(),
        Opcode::Call => {
            let callee = inst.as_call().and_then(Call::callee);
            let is = |name| callee.is_some_and(|callee| callee.name_starts_with(name));
            inst.may_reassociate() || is("llvm.fma.") || is("llvm.fmuladd.")
        }
        _ => false,
    }
}

/// An operand bundle would be a promise about the new object that is not known here.
fn allocation(call: Call<'_>) -> Event<'_> {
    let is_plain = call.argument_count() == 3
        && call.operand_count() == 4
        && call.operand(1).ty() == call.function().module().size_type()
        && is_tracked(call.value());
    if is_plain { Event::Allocates } else { Event::Flushes(Cause::Call) }
}

/// The event of an instruction that turns `pointer` into an `address`.
fn address_of<'ir>(pointer: Value<'ir>, address: Inst<'ir>) -> Option<Event<'ir>> {
    let object = pointer.underlying_pointer();
    let intrinsic = object.as_inst().and_then(Inst::as_call).and_then(Call::julia_intrinsic);
    if object.is_constant() || intrinsic == Some(Intrinsic::Typeof) {
        return None;
    }
    let compares = |user: Inst| user.opcode() == Opcode::ICmp;
    let is_harmless = |user: Inst<'ir>| match user.opcode() {
        Opcode::PtrToInt => user.users().all(compares),
        Opcode::GetElementPtr => {
            let offset = user.constant_offset_from(address.value());
            offset.is_some_and(|bytes| bytes >= MEMORY_HEADER) && is_inline_memory(object)
        }
        _ => compares(user),
    };
    (!address.users().all(is_harmless)).then_some(Event::Flushes(Cause::Address))
}
