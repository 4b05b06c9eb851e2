//! Finds the calls to lower, and refuses malformed ones before anything is changed.

use super::reset_sites;
use crate::ir::julia::{Intrinsic, address_space::TRACKED};
use crate::ir::{Call, Function, Type};
use crate::passes::Refusal;

/// A call to one of the intrinsics that this pass lowers.
#[derive(Clone, Copy)]
pub struct Site<'ir> {
    pub call: Call<'ir>,
    pub operation: Operation,
    pub is_reset_site: bool,
}

#[derive(Clone, Copy)]
pub enum Operation {
    NewFrame { roots: i64 },
    PushFrame { roots: i64 },
    PopFrame,
    FrameSlot,
    Allocate,
    QueueRoot,
    Safepoint,
}

/// The sites of a function, in layout order.
pub fn find(function: Function<'_>) -> Result<Vec<Site<'_>>, Refusal> {
    function.julia_calls().into_iter().filter_map(|call| classify(call).transpose()).collect()
}

fn classify(call: Call<'_>) -> Result<Option<Site<'_>>, Refusal> {
    use Kind::*;
    let Some(intrinsic) = call.julia_intrinsic() else { return Ok(None) };
    let (operation, result, parameters): (_, _, &[Kind]) = match intrinsic {
        Intrinsic::NewGcFrame => (Operation::NewFrame { roots: roots(call, 0)? }, Address, &[I32]),
        Intrinsic::PushGcFrame => {
            (Operation::PushFrame { roots: roots(call, 1)? }, Void, &[Address, I32])
        }
        Intrinsic::PopGcFrame => (Operation::PopFrame, Void, &[Address]),
        Intrinsic::GetGcFrameSlot => (Operation::FrameSlot, Address, &[Address, I32]),
        Intrinsic::AllocBytes => (Operation::Allocate, Object, &[Address, Integer, Word]),
        Intrinsic::QueueRoot => (Operation::QueueRoot, Void, &[Object]),
        Intrinsic::Safepoint => (Operation::Safepoint, Void, &[Address]),
        _ => return Ok(None),
    };
    let well_typed = result.admits(call.ty(), call)
        && call.argument_count() as usize == parameters.len()
        && call.arguments().zip(parameters).all(|(value, kind)| kind.admits(value.ty(), call));
    if !well_typed {
        return Err(format!(
            "{} is called with the wrong types: {}",
            intrinsic.name(),
            call.value()
        ));
    }
    let is_reset_site = match operation {
        Operation::Allocate => reset_sites::is_marked(call, call.operand(1)),
        Operation::QueueRoot => reset_sites::is_marked(call, call.operand(0)),
        _ => false,
    };
    Ok(Some(Site { call, operation, is_reset_site }))
}

/// The size of a frame. With its header, it must fit the `i32` that indexes it.
fn roots(call: Call<'_>, index: u32) -> Result<i64, Refusal> {
    let count = call.argument(index).and_then(|count| count.as_int());
    count.filter(|count| (0..i64::from(i32::MAX) - 1).contains(count)).ok_or_else(|| {
        format!("a GC frame needs a constant, non-negative number of roots: {}", call.value())
    })
}

/// The types in the intrinsics' signatures.
#[derive(Clone, Copy)]
enum Kind {
    Void,
    Address,
    Object,
    I32,
    Integer,
    Word,
}

impl Kind {
    fn admits<'ir>(self, ty: Type<'ir>, call: Call<'ir>) -> bool {
        match self {
            Self::Void => ty.is_void(),
            Self::Address => ty.address_space() == Some(0),
            Self::Object => ty.address_space() == Some(TRACKED),
            Self::I32 => ty.int_width() == Some(32),
            Self::Integer => ty.int_width().is_some(),
            Self::Word => ty == call.function().module().size_type(),
        }
    }
}
