//! Modules, borrowed and owned.

use std::ffi::CStr;
use std::marker::PhantomData;

use inkwell::context::Context;
use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMIntPtrTypeInContext};

use super::text::{Sink, Text, checked, take_message, terminated};
use super::{Function, Type, Value};

unsafe extern "C" {
    fn rls_module_parse(module: LLVMModuleRef, text: Text, error: *mut Sink) -> bool;
    fn rls_module_report_error(module: LLVMModuleRef, message: Text);
    fn rls_module_upgrade_debug_info(module: LLVMModuleRef);
}

/// A module that someone else owns.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Module<'ir>(pub(super) LLVMModuleRef, PhantomData<&'ir ()>);

impl<'ir> Module<'ir> {
    pub(super) fn wrap(raw: LLVMModuleRef) -> Self {
        assert!(!raw.is_null());
        Self(raw, PhantomData)
    }

    /// The handle that LLVM's C API takes.
    pub fn as_raw(self) -> LLVMModuleRef {
        self.0
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    pub fn name(self) -> String {
        llvm!(Text::returned_by(|size| LLVMGetModuleIdentifier(self.0, size)).lossy()).into_owned()
    }

    pub fn target_triple(self) -> String {
        llvm!(CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    pub fn has_flag(self, key: &str) -> bool {
        !llvm!(LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len())).is_null()
    }

    /// Definitions and declarations.
    pub fn functions(self) -> impl Iterator<Item = Function<'ir>> {
        let first = Value::maybe(llvm!(LLVMGetFirstFunction(self.0)));
        std::iter::successors(first, |function| {
            Value::maybe(llvm!(LLVMGetNextFunction(function.0)))
        })
        .map(Function)
    }

    pub fn function(self, name: &str) -> Option<Function<'ir>> {
        Value::maybe(llvm!(LLVMGetNamedFunction(self.0, terminated(name).as_ptr()))).map(Function)
    }

    /// The function of this name, declared with `signature` if the module has none yet.
    pub fn declare_function(self, name: &str, signature: Type<'ir>) -> Function<'ir> {
        assert!(signature.is_function());
        self.function(name).unwrap_or_else(|| {
            let name = terminated(name);
            Function(Value::wrap(llvm!(LLVMAddFunction(self.0, name.as_ptr(), signature.0))))
        })
    }

    /// The global variable of this name, declared as external if the module has none yet.
    pub fn declare_global(self, name: &str, contents: Type<'ir>) -> Value<'ir> {
        let name = terminated(name);
        Value::maybe(llvm!(LLVMGetNamedGlobal(self.0, name.as_ptr())))
            .unwrap_or_else(|| Value::wrap(llvm!(LLVMAddGlobal(self.0, contents.0, name.as_ptr()))))
    }

    /// The JIT has LLVM ignore the names that are given to values. This makes it keep them.
    pub fn keep_value_names(self) {
        llvm!(LLVMContextSetDiscardValueNames(self.context(), 0));
    }

    pub fn void_type(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn token_type(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMTokenTypeInContext(self.context())))
    }

    pub fn int_type(self, bits: u32) -> Type<'ir> {
        Type::wrap(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    /// The integer type as wide as a pointer.
    pub fn size_type(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMIntPtrTypeInContext(self.context(), LLVMGetModuleDataLayout(self.0))))
    }

    pub fn pointer_type(self, address_space: u32) -> Type<'ir> {
        Type::wrap(llvm!(LLVMPointerTypeInContext(self.context(), address_space)))
    }

    /// Reports an error to the program that owns the module. `opt` prints it and exits.
    pub fn report_error(self, message: &str) {
        llvm!(rls_module_report_error(self.0, Text::of(message)));
    }

    /// Runs LLVM's verifier.
    pub fn verify(self) -> Result<(), String> {
        let mut message = std::ptr::null_mut();
        let broken = llvm!(LLVMVerifyModule(self.0, LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if broken == 0 { Ok(()) } else { Err(message.trim_end().to_owned()) }
    }
}

impl std::fmt::Display for Module<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&take_message(llvm!(LLVMPrintModuleToString(self.0))))
    }
}

/// A module of our own, outside any JIT.
pub struct OwnedModule<'context>(pub(super) inkwell::module::Module<'context>);

impl<'context> OwnedModule<'context> {
    /// Parses IR text without verifying it. An error starts with `name:line:column`.
    pub fn parse_unverified(
        context: &'context Context,
        name: &str,
        text: &[u8],
    ) -> Result<Self, String> {
        let module = Self(context.create_module(name));
        checked(|error| llvm!(rls_module_parse(module.view().0, Text::of(text), error)))?;
        Ok(module)
    }

    /// Parses IR text and verifies it. An error names the place.
    pub fn parse(context: &'context Context, name: &str, text: &[u8]) -> Result<Self, String> {
        Self::parse_unverified(context, name, text)?.verified(name)
    }

    pub(super) fn verified(self, name: &str) -> Result<Self, String> {
        let module = self.view();
        llvm!(rls_module_upgrade_debug_info(module.0));
        module.verify().map_err(|fault| {
            let broken = module.functions().find(|f| f.has_body() && f.verify().is_err());
            let place = broken.map(|f| format!(" in function @{}", f.name())).unwrap_or_default();
            format!("{name}: invalid IR{place}: {fault}")
        })?;
        Ok(self)
    }

    pub fn view(&self) -> Module<'_> {
        Module::wrap(self.0.as_mut_ptr())
    }
}

impl Drop for OwnedModule<'_> {
    fn drop(&mut self) {
        // SAFETY: views borrow from `self`, so none of them is left.
        unsafe { super::inst::free_erased(self.view().context()) }
    }
}
