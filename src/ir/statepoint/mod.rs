//! Views of `gc.statepoint`, and of the `gc.relocate` and `gc.result` calls that project from it.
//!
//! A statepoint's arguments are a header, the arguments of the wrapped call, and two counts:
//!
//! ```text
//! id, patch bytes, callee, n, flags, n call arguments,
//! t, t transition arguments, d, d deopt arguments, GC arguments...
//! ```
//!
//! Today both counts are zero, and the last three lists are in the operand bundles
//! `"gc-transition"`, `"deopt"` and `"gc-live"`. The views read either layout. A view checks every
//! count and index when it is made, so it needs no verified module and its accessors cannot fail.
#![forbid(unsafe_code)]

mod directives;
mod malformed;
mod projection;

use std::ops::Range;

pub use directives::Directives;
pub use malformed::Malformed;
pub use projection::{GcResult, Relocate};

use super::{Attribute, Call, Function, Inst, Opcode, Place, Type, Value};

pub const STATEPOINT: &str = "llvm.experimental.gc.statepoint";
pub const RELOCATE: &str = "llvm.experimental.gc.relocate";
pub const RESULT: &str = "llvm.experimental.gc.result";

pub const TRANSITION_BUNDLE: &str = "gc-transition";
pub const DEOPT_BUNDLE: &str = "deopt";
pub const LIVE_BUNDLE: &str = "gc-live";

/// Whether `call` is to the intrinsic `name`, whatever types it is overloaded on.
pub fn is_call_to(call: Call<'_>, name: &str) -> bool {
    call.callee().is_some_and(|callee| {
        callee.with_name(|own| {
            own.strip_prefix(name.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
        })
    })
}

/// A statepoint's flags.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Flags {
    /// The callee is not aware of the collector.
    pub gc_transition: bool,
    /// The deopt arguments are needed only as the call starts, and not throughout it.
    pub deopt_live_in: bool,
}

impl Flags {
    /// `None` if a bit is set that has no meaning.
    pub fn from_bits(bits: u64) -> Option<Self> {
        (bits < 4).then_some(Self { gc_transition: bits & 1 != 0, deopt_live_in: bits & 2 != 0 })
    }

    pub fn bits(self) -> u32 {
        u32::from(self.gc_transition) | u32::from(self.deopt_live_in) << 1
    }
}

/// A well-formed call or invoke of `gc.statepoint`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Statepoint<'ir> {
    call: Call<'ir>,
    id: u64,
    patch_bytes: u32,
    flags: Flags,
    // Ranges of the call's operands.
    call_arguments: Range<u32>,
    transition: Range<u32>,
    deopt: Range<u32>,
    gc: Range<u32>,
    /// The operand that a relocate's index 0 stands for.
    index_origin: u32,
}

impl<'ir> Statepoint<'ir> {
    /// The position of the callee among the arguments.
    pub const CALLEE: u32 = 2;
    /// The position of the first argument of the wrapped call.
    pub const FIRST_CALL_ARGUMENT: u32 = 5;

    /// Whether `inst` calls `gc.statepoint`, in good form or not.
    pub fn is(inst: Inst<'ir>) -> bool {
        inst.as_call().is_some_and(|call| is_call_to(call, STATEPOINT))
    }

    pub fn new(inst: Inst<'ir>) -> Result<Self, Malformed> {
        let call = call_to(inst, STATEPOINT)?;
        let id = constant(call, 0, "id")?;
        let patch_bytes = count(call, 1, "number of patch bytes")?;
        if !argument(call, Self::CALLEE, "callee")?.ty().is_pointer() {
            return Err(Malformed::CalleeIsNoPointer);
        }
        let bits = constant(call, 4, "flags")?;
        let flags = Flags::from_bits(bits).ok_or(Malformed::UnknownFlags(bits))?;
        let call_arguments = list(call, 3, Self::FIRST_CALL_ARGUMENT, "number of call arguments")?;
        let counted_at = |position, field| list(call, position, position + 1, field);
        let transition = counted_at(call_arguments.end, "number of transition arguments")?;
        let deopt = counted_at(transition.end, "number of deopt arguments")?;
        let gc = deopt.end..call.argument_count();
        let statepoint = Self {
            call,
            id,
            patch_bytes,
            flags,
            call_arguments,
            transition: inline_or_bundle(call, transition, TRANSITION_BUNDLE)?,
            deopt: inline_or_bundle(call, deopt, DEOPT_BUNDLE)?,
            gc: inline_or_bundle(call, gc, LIVE_BUNDLE)?,
            index_origin: call.bundle(LIVE_BUNDLE).map_or(0, |bundle| bundle.start),
        };
        statepoint.check_signature().map(|()| statepoint)
    }

    fn check_signature(&self) -> Result<(), Malformed> {
        let Some(signature) = self.call.element_type(Self::CALLEE) else { return Ok(()) };
        if !signature.is_function() {
            return Err(Malformed::CalleeTypeIsNoFunction);
        }
        let (expected, given) = (signature.contained().len() - 1, self.call_arguments.len());
        if given < expected || given > expected && !signature.takes_varargs() {
            return Err(Malformed::WrongArgumentCount { expected, given });
        }
        Ok(())
    }

    /// The call or invoke of the intrinsic itself.
    pub fn call(&self) -> Call<'ir> {
        self.call
    }

    pub fn caller(&self) -> Function<'ir> {
        self.call.function()
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn patch_bytes(&self) -> u32 {
        self.patch_bytes
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// What the wrapped call calls.
    pub fn target(&self) -> Value<'ir> {
        self.call.operand(Self::CALLEE)
    }

    /// The function that it calls, if the call is direct.
    pub fn callee(&self) -> Option<Function<'ir>> {
        self.target().as_function()
    }

    /// The type that the wrapped call returns. IR from before `elementtype` does not record it for
    /// an indirect call that has no `gc.result`.
    pub fn return_type(&self) -> Option<Type<'ir>> {
        let signature = self.call.element_type(Self::CALLEE);
        match signature.or_else(|| self.callee().map(Function::signature)) {
            Some(signature) => Some(signature.contained()[0]),
            None => self.result().map(|result| result.call().ty()),
        }
    }

    pub fn call_arguments(&self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        operands(self.call, self.call_arguments.clone())
    }

    pub fn call_argument(&self, index: u32) -> Option<Value<'ir>> {
        self.call_argument_position(index).map(|position| self.call.operand(position))
    }

    fn call_argument_position(&self, index: u32) -> Option<u32> {
        self.call_arguments.clone().nth(index as usize)
    }

    pub fn transition_arguments(&self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        operands(self.call, self.transition.clone())
    }

    pub fn deopt_arguments(&self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        operands(self.call, self.deopt.clone())
    }

    /// The pointers that the collector is told of.
    pub fn gc_arguments(&self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        operands(self.call, self.gc.clone())
    }

    /// Whether an argument of the wrapped call has the attribute, here or on the callee.
    pub fn parameter_has(&self, index: u32, attribute: Attribute) -> bool {
        self.call_argument_position(index).is_some_and(|position| {
            self.call.has_attribute(Place::Parameter(position), attribute)
                || self
                    .callee()
                    .is_some_and(|f| f.has_attribute(Place::Parameter(index), attribute))
        })
    }

    /// The attributes of an argument of the wrapped call, here and on the callee, as IR text.
    pub fn parameter_attributes(&self, index: u32) -> Vec<String> {
        let Some(position) = self.call_argument_position(index) else { return Vec::new() };
        let mut texts = self.call.attribute_texts(Place::Parameter(position));
        texts.extend(self.callee().iter().flat_map(|f| f.attribute_texts(Place::Parameter(index))));
        texts.sort();
        texts.dedup();
        texts
    }

    /// Whether the call site or the callee is `nounwind`.
    pub fn does_not_throw(&self) -> bool {
        let nounwind = Attribute::Builtin("nounwind");
        self.call.has_attribute(Place::Function, nounwind)
            || self.callee().is_some_and(|callee| callee.has_attribute(Place::Function, nounwind))
    }

    pub fn result(&self) -> Option<GcResult<'ir>> {
        projections(self.call.inst(), RESULT).next().map(|call| GcResult::of(self.clone(), call))
    }

    /// The relocates on the normal path, and then those on an invoke's unwind path.
    pub fn relocates(&self) -> Result<Vec<Relocate<'ir>>, Malformed> {
        let pad = self
            .call
            .invoke_targets()
            .and_then(|(_, unwind)| unwind.insts().find(|inst| inst.opcode() != Opcode::Phi));
        let pad = pad.filter(|pad| pad.opcode() == Opcode::LandingPad);
        (std::iter::once(self.call.inst()).chain(pad))
            .flat_map(|token| projections(token, RELOCATE))
            .map(|call| Relocate::new(call.inst()))
            .collect()
    }

    /// The GC argument that a relocate's index stands for.
    fn indexed(&self, index: u64, field: &'static str) -> Result<Value<'ir>, Malformed> {
        let position = u32::try_from(index).ok().and_then(|i| i.checked_add(self.index_origin));
        let position = position.filter(|position| self.gc.contains(position));
        position.map(|at| self.call.operand(at)).ok_or(Malformed::NoGcArgument { field, index })
    }
}

/// The calls to an intrinsic that take `token` first. A use list has the newest use at its head.
fn projections<'ir>(token: Inst<'ir>, name: &'static str) -> impl Iterator<Item = Call<'ir>> {
    let uses = token.uses().into_iter().rev().filter(|edge| edge.index == 0);
    uses.filter_map(move |edge| call_to(edge.user.as_inst()?, name).ok())
}

fn call_to<'ir>(inst: Inst<'ir>, name: &'static str) -> Result<Call<'ir>, Malformed> {
    inst.as_call().filter(|&call| is_call_to(call, name)).ok_or(Malformed::NotACallTo(name))
}

fn operands(call: Call<'_>, range: Range<u32>) -> impl ExactSizeIterator<Item = Value<'_>> {
    range.map(move |index| call.operand(index))
}

fn argument<'ir>(call: Call<'ir>, at: u32, field: &'static str) -> Result<Value<'ir>, Malformed> {
    call.argument(at).ok_or(Malformed::Missing(field))
}

fn constant(call: Call<'_>, at: u32, field: &'static str) -> Result<u64, Malformed> {
    argument(call, at, field)?.as_uint().ok_or(Malformed::NotConstant(field))
}

/// A constant that is at least zero and fits in an `i32`.
fn count(call: Call<'_>, at: u32, field: &'static str) -> Result<u32, Malformed> {
    let value = argument(call, at, field)?.as_int().ok_or(Malformed::NotConstant(field))?;
    let in_range = (0..=i32::MAX.into()).contains(&value);
    in_range.then_some(value as u32).ok_or(Malformed::OutOfRange { field, value })
}

/// The list of arguments that starts at `first`, and whose length is the argument at `count_at`.
fn list(
    call: Call<'_>,
    count_at: u32,
    first: u32,
    field: &'static str,
) -> Result<Range<u32>, Malformed> {
    let claimed = count(call, count_at, field)?;
    let left = call.argument_count().saturating_sub(first);
    (claimed <= left).then(|| first..first + claimed).ok_or(Malformed::Overrun {
        field,
        claimed,
        left,
    })
}

fn inline_or_bundle(
    call: Call<'_>,
    inline: Range<u32>,
    tag: &'static str,
) -> Result<Range<u32>, Malformed> {
    let bundles = call.bundles().filter(|bundle| bundle.tag == tag.as_bytes()).count();
    if bundles + usize::from(!inline.is_empty()) > 1 {
        return Err(Malformed::GivenTwice(tag));
    }
    Ok(call.bundle(tag).unwrap_or(inline))
}
