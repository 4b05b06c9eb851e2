//! The values that are read out of a statepoint's token.

use super::{Malformed, RELOCATE, RESULT, Statepoint, argument, call_to, constant};
use crate::ir::{Call, Inst, Opcode, Value};

/// A well-formed `gc.relocate`: where a derived pointer is after a statepoint.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Relocate<'ir> {
    call: Call<'ir>,
    statepoint: Statepoint<'ir>,
    indices: [u32; 2],
    pointers: [Value<'ir>; 2],
}

impl<'ir> Relocate<'ir> {
    pub fn new(inst: Inst<'ir>) -> Result<Self, Malformed> {
        let call = call_to(inst, RELOCATE)?;
        let token = token_of(call)?;
        let is_pad = token.opcode() == Opcode::LandingPad;
        let statepoint = statepoint_at(if is_pad { invoke_of(token)? } else { token })?;
        let read = |at, field| {
            let index = constant(call, at, field)?;
            statepoint.indexed(index, field).map(|pointer| (index as u32, pointer))
        };
        let (base, derived) = (read(1, "base index")?, read(2, "derived index")?);
        Ok(Self { call, statepoint, indices: [base.0, derived.0], pointers: [base.1, derived.1] })
    }

    pub fn call(&self) -> Call<'ir> {
        self.call
    }

    pub fn statepoint(&self) -> &Statepoint<'ir> {
        &self.statepoint
    }

    /// Whether the statepoint is an invoke. The relocate may be on either of its paths.
    pub fn is_tied_to_invoke(&self) -> bool {
        self.statepoint.call().opcode() == Opcode::Invoke
    }

    pub fn is_on_unwind_path(&self) -> bool {
        self.call.operand(0) != self.statepoint.call().value()
    }

    /// As written: an index into the `"gc-live"` bundle, or else into all the arguments.
    pub fn base_index(&self) -> u32 {
        self.indices[0]
    }

    /// Counted as [`Relocate::base_index`] is.
    pub fn derived_index(&self) -> u32 {
        self.indices[1]
    }

    /// The object that the derived pointer belongs to, before the statepoint.
    pub fn base(&self) -> Value<'ir> {
        self.pointers[0]
    }

    /// The pointer that is relocated, before the statepoint.
    pub fn derived(&self) -> Value<'ir> {
        self.pointers[1]
    }
}

/// A well-formed `gc.result`: what the wrapped call returned.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct GcResult<'ir> {
    call: Call<'ir>,
    statepoint: Statepoint<'ir>,
}

impl<'ir> GcResult<'ir> {
    pub fn new(inst: Inst<'ir>) -> Result<Self, Malformed> {
        let call = call_to(inst, RESULT)?;
        Ok(Self::of(statepoint_at(token_of(call)?)?, call))
    }

    pub(super) fn of(statepoint: Statepoint<'ir>, call: Call<'ir>) -> Self {
        Self { call, statepoint }
    }

    pub fn call(&self) -> Call<'ir> {
        self.call
    }

    pub fn statepoint(&self) -> &Statepoint<'ir> {
        &self.statepoint
    }

    pub fn is_tied_to_invoke(&self) -> bool {
        self.statepoint.call().opcode() == Opcode::Invoke
    }
}

fn token_of(projection: Call<'_>) -> Result<Inst<'_>, Malformed> {
    argument(projection, 0, "token")?.as_inst().ok_or(Malformed::ForeignToken)
}

fn statepoint_at(inst: Inst<'_>) -> Result<Statepoint<'_>, Malformed> {
    if Statepoint::is(inst) { Statepoint::new(inst) } else { Err(Malformed::ForeignToken) }
}

/// The one invoke that unwinds to a landing pad.
fn invoke_of(pad: Inst<'_>) -> Result<Inst<'_>, Malformed> {
    let mut entries = pad.block().value().users();
    let only = entries.next().filter(|_| entries.next().is_none());
    only.filter(|inst| inst.opcode() == Opcode::Invoke).ok_or(Malformed::SharedLandingPad)
}
