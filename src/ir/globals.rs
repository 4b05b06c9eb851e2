//! Global variables, struct constants, and the properties of a function as a symbol.

use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMTypeKind};

use super::builder::UNNAMED;
use super::text::{Text, terminated};
use super::value::subclass;
use super::{Builder, Function, Module, Type, Value};

unsafe extern "C" {
    fn rls_value_behind_aliases(value: LLVMValueRef) -> LLVMValueRef;
    fn rls_module_add_internal_function(
        module: LLVMModuleRef,
        ty: LLVMTypeRef,
        name: Text,
    ) -> LLVMValueRef;
    fn rls_global_exempt_from_sanitizers(global: LLVMValueRef);
    fn rls_function_describe_as_artificial(function: LLVMValueRef);
}

subclass! {
    /// A global variable.
    Global: Value
}

impl<'ir> Global<'ir> {
    /// The variable that a pointer names, through any casts and aliases.
    pub fn behind(pointer: Value<'ir>) -> Option<Self> {
        let target = Value::wrap(llvm!(rls_value_behind_aliases(pointer.0)));
        target.is_global_variable().then_some(Self(target))
    }

    /// The fields of the initialiser, if there is one and it is a struct.
    pub fn initial_fields(self) -> Option<Vec<Value<'ir>>> {
        let contents = Value::maybe(llvm!(LLVMGetInitializer(self.as_raw())))?;
        if llvm!(LLVMGetTypeKind(contents.ty().0)) != LLVMTypeKind::LLVMStructTypeKind {
            return None;
        }
        (0..llvm!(LLVMCountStructElementTypes(contents.ty().0)))
            .map(|index| Value::maybe(llvm!(LLVMGetAggregateElement(contents.0, index))))
            .collect()
    }

    /// Initialises a struct variable with constants of its fields' types.
    pub fn set_initial_fields(self, fields: &[Value<'ir>]) {
        let ty = Type::wrap(llvm!(LLVMGlobalGetValueType(self.as_raw())));
        assert!(llvm!(LLVMGetTypeKind(ty.0)) == LLVMTypeKind::LLVMStructTypeKind);
        assert!(fields.iter().all(|field| field.is_constant()));
        assert!(fields.iter().map(|field| field.ty()).eq(ty.contained()));
        let mut raw: Vec<_> = fields.iter().map(|field| field.0).collect();
        let contents = llvm!(LLVMConstNamedStruct(ty.0, raw.as_mut_ptr(), raw.len() as u32));
        llvm!(LLVMSetInitializer(self.as_raw(), contents));
    }

    /// Makes the address of a declared variable null in a process where nothing defines it.
    pub fn make_import_weak(self) {
        if llvm!(LLVMIsDeclaration(self.as_raw())) != 0 {
            llvm!(LLVMSetLinkage(self.as_raw(), LLVMLinkage::LLVMExternalWeakLinkage));
        }
    }

    pub fn exempt_from_sanitizers(self) {
        llvm!(rls_global_exempt_from_sanitizers(self.as_raw()));
    }
}

impl<'ir> Module<'ir> {
    /// Adds a private constant, of a new struct type called `type_name`.
    pub fn add_private_struct(
        self,
        name: &str,
        type_name: &str,
        fields: &[Value<'ir>],
    ) -> Global<'ir> {
        let (name, type_name) = (terminated(name), terminated(type_name));
        let ty = llvm!(LLVMStructCreateNamed(self.context(), type_name.as_ptr()));
        let mut types: Vec<_> = fields.iter().map(|field| field.ty().0).collect();
        llvm!(LLVMStructSetBody(ty, types.as_mut_ptr(), types.len() as u32, 0));
        let global = Global(Value::wrap(llvm!(LLVMAddGlobal(self.0, ty, name.as_ptr()))));
        llvm!(LLVMSetLinkage(global.as_raw(), LLVMLinkage::LLVMPrivateLinkage));
        llvm!(LLVMSetGlobalConstant(global.as_raw(), 1));
        global.set_initial_fields(fields);
        global
    }

    /// The private variable of this name, which is added if need be.
    pub fn private_variable(self, name: &str, initial: Value<'ir>) -> Value<'ir> {
        assert!(initial.is_constant());
        let variable = self.declare_global(name, initial.ty());
        llvm!(LLVMSetInitializer(variable.0, initial.0));
        llvm!(LLVMSetLinkage(variable.0, LLVMLinkage::LLVMPrivateLinkage));
        variable
    }

    /// Adds an internal function that takes one `parameter` and returns at once. It has the
    /// module's default attributes, and debug info if the module has any.
    pub fn add_empty_function(self, name: &str, parameter: Type<'ir>) -> Function<'ir> {
        let signature = self.void_type().function(&[parameter], false);
        let raw = llvm!(rls_module_add_internal_function(self.0, signature.0, Text::of(name)));
        llvm!(rls_function_describe_as_artificial(raw));
        let function = Function(Value::wrap(raw));
        let builder = Builder::at_end(function.append_block("entry"));
        llvm!(LLVMBuildRetVoid(builder.raw));
        function
    }
}

impl Function<'_> {
    /// Makes the address of a declared function null in a process where nothing defines it.
    pub fn make_import_weak(self) {
        if !self.has_body() {
            llvm!(LLVMSetLinkage(self.as_raw(), LLVMLinkage::LLVMExternalWeakLinkage));
        }
    }

    /// Whether it is internal or private.
    pub fn is_module_local(self) -> bool {
        let linkage = llvm!(LLVMGetLinkage(self.as_raw()));
        matches!(linkage, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// The name after `gc` in its header.
    pub fn gc_strategy(self) -> Option<String> {
        let name = llvm!(LLVMGetGC(self.as_raw()));
        (!name.is_null()).then(|| llvm!(CStr::from_ptr(name)).to_string_lossy().into_owned())
    }
}

impl<'ir> Builder<'ir> {
    /// The address of one field of an unnamed struct of `fields`, marked inbounds.
    pub fn field_address(&self, fields: &[Type<'ir>], base: Value<'ir>, index: u32) -> Value<'ir> {
        assert!(base.ty().is_pointer() && (index as usize) < fields.len());
        let mut raw: Vec<_> = fields.iter().map(|field| field.0).collect();
        let (context, count) = (self.module().context(), raw.len() as u32);
        let ty = llvm!(LLVMStructTypeInContext(context, raw.as_mut_ptr(), count, 0));
        let mut path = [0, index].map(|step| self.module().int_type(32).const_int(step.into()).0);
        let address =
            llvm!(LLVMBuildInBoundsGEP2(self.raw, ty, base.0, path.as_mut_ptr(), 2, UNNAMED));
        Value::wrap(address)
    }
}
