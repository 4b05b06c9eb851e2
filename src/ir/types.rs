//! Types, and the constants made from them.

use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::Value;

/// An LLVM type. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type<'ir>(pub(super) LLVMTypeRef, PhantomData<&'ir ()>);

impl<'ir> Type<'ir> {
    pub(super) fn wrap(raw: LLVMTypeRef) -> Self {
        assert!(!raw.is_null());
        Self(raw, PhantomData)
    }

    pub(super) fn kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    pub fn is_token(self) -> bool {
        self.kind() == LLVMTokenTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), LLVMVectorTypeKind | LLVMScalableVectorTypeKind)
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMFunctionTypeKind
    }

    /// The width of an integer type.
    pub fn int_width(self) -> Option<u32> {
        (self.kind() == LLVMIntegerTypeKind).then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| llvm!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// The element type of a vector, or else the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { Self::wrap(llvm!(LLVMGetElementType(self.0))) } else { self }
    }

    /// The types directly inside: a struct's fields, the element of an array or a vector, or a
    /// function's return type and then its parameters.
    pub fn contained(self) -> Vec<Self> {
        let mut raw = vec![std::ptr::null_mut(); llvm!(LLVMGetNumContainedTypes(self.0)) as usize];
        llvm!(LLVMGetSubtypes(self.0, raw.as_mut_ptr()));
        raw.into_iter().map(Self::wrap).collect()
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self], variadic: bool) -> Self {
        let mut raw: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
        let count = raw.len() as u32;
        Self::wrap(llvm!(LLVMFunctionType(self.0, raw.as_mut_ptr(), count, variadic.into())))
    }

    pub fn array(self, length: u64) -> Self {
        Self::wrap(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// An integer constant, sign-extended or truncated to this type.
    pub fn const_int(self, value: i64) -> Value<'ir> {
        let width = self.int_width().expect("an integer type");
        let bits = if width < 64 { value as u64 & ((1 << width) - 1) } else { value as u64 };
        Value::wrap(llvm!(LLVMConstInt(self.0, bits, (width >= 64).into())))
    }

    /// Zero, the null pointer or `token none`.
    pub fn zero(self) -> Value<'ir> {
        assert!(!self.is_void() && !self.is_function());
        Value::wrap(llvm!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Value<'ir> {
        Value::wrap(llvm!(LLVMGetPoison(self.0)))
    }
}

impl std::fmt::Display for Type<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&super::text::take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}
