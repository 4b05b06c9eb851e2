//! Call sites.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::value::subclass;
use super::{Attribute, Function, Inst, Place, Type, Value};

unsafe extern "C" {
    fn rls_call_is_musttail(call: LLVMValueRef) -> bool;
}

subclass! {
    /// A call, an invoke or a callbr. Its arguments are its first operands.
    Call: Inst
}

impl<'ir> Call<'ir> {
    pub fn inst(self) -> Inst<'ir> {
        self.0
    }

    /// What is called: a function, inline assembly or a computed pointer.
    pub fn target(self) -> Value<'ir> {
        Value::wrap(llvm!(LLVMGetCalledValue(self.as_raw())))
    }

    /// The function of a direct call.
    pub fn callee(self) -> Option<Function<'ir>> {
        self.target().as_function()
    }

    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.is_named(name))
    }

    /// The function type that the call is made with.
    pub fn signature(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMGetCalledFunctionType(self.as_raw())))
    }

    pub fn argument_count(self) -> u32 {
        llvm!(LLVMGetNumArgOperands(self.as_raw()))
    }

    pub fn argument(self, index: u32) -> Option<Value<'ir>> {
        (index < self.argument_count()).then(|| self.operand(index))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'ir>> {
        (0..self.argument_count()).map(move |index| self.operand(index))
    }

    pub fn is_musttail(self) -> bool {
        llvm!(rls_call_is_musttail(self.as_raw()))
    }

    /// Whether the call site or its callee has the attribute.
    pub fn promises(self, place: Place, attribute: Attribute) -> bool {
        self.has_attribute(place, attribute)
            || self.callee().is_some_and(|callee| callee.has_attribute(place, attribute))
    }

    /// A setjmp, which control can come back to from any later call or fault.
    pub fn returns_twice(self) -> bool {
        self.promises(Place::Function, Attribute::Builtin("returns_twice"))
    }
}
