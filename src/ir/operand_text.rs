//! Printing values as they appear in an operand list.

use std::marker::PhantomData;

use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::text::Sink;
use super::{Function, Value};

unsafe extern "C" {
    fn rls_slots_create(module: LLVMModuleRef) -> Opaque;
    fn rls_slots_dispose(slots: Opaque);
    fn rls_slots_print(
        slots: Opaque,
        function: LLVMValueRef,
        value: LLVMValueRef,
        typed: bool,
        text: *mut Sink,
    );
}

/// Numbers the unnamed values of a module once, for printing many operands.
pub struct OperandPrinter<'ir>(Opaque, PhantomData<&'ir ()>);

impl<'ir> OperandPrinter<'ir> {
    pub fn new(module: super::Module<'ir>) -> Self {
        Self(llvm!(rls_slots_create(module.0)), PhantomData)
    }

    /// As in `%3` or `@f`. The value is a constant or belongs to `function`.
    pub fn name(&self, function: Function<'ir>, value: Value<'ir>) -> String {
        self.print(function, value, false)
    }

    /// As in `i64 %3`.
    pub fn typed(&self, function: Function<'ir>, value: Value<'ir>) -> String {
        self.print(function, value, true)
    }

    fn print(&self, function: Function<'ir>, value: Value<'ir>, typed: bool) -> String {
        let mut text = String::new();
        llvm!(rls_slots_print(self.0, function.as_raw(), value.0, typed, (&raw mut text).cast()));
        text
    }
}

impl Drop for OperandPrinter<'_> {
    fn drop(&mut self) {
        llvm!(rls_slots_dispose(self.0));
    }
}
