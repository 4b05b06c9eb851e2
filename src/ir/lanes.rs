//! Vectors of pointers, and pointers as numbers.

use llvm_sys::LLVMTypeKind::LLVMScalableVectorTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMIntPtrTypeForASInContext};

use super::builder::UNNAMED;
use super::{Builder, Inst, Module, Opcode, Type, Value};

unsafe extern "C" {
    fn rls_shuffle_set_mask(shuffle: LLVMValueRef, mask: *const i32, count: usize);
}

impl<'ir> Type<'ir> {
    pub fn is_scalable_vector(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMScalableVectorTypeKind
    }

    pub fn undef(self) -> Value<'ir> {
        Value::wrap(llvm!(LLVMGetUndef(self.0)))
    }

    /// The vector of `element` that has as many lanes as this vector.
    fn with_lanes_of(self, element: Self) -> Self {
        assert!(self.is_vector());
        let lanes = llvm!(LLVMGetVectorSize(self.0));
        Self::wrap(match self.is_scalable_vector() {
            true => llvm!(LLVMScalableVectorType(element.0, lanes)),
            false => llvm!(LLVMVectorType(element.0, lanes)),
        })
    }
}

impl<'ir> Module<'ir> {
    /// The integer type as wide as a pointer of this type.
    pub fn address_type(self, pointer: Type<'ir>) -> Type<'ir> {
        let space = pointer.address_space().expect("a pointer type");
        let layout = llvm!(LLVMGetModuleDataLayout(self.0));
        Type::wrap(llvm!(LLVMIntPtrTypeForASInContext(self.context(), layout, space)))
    }
}

impl Inst<'_> {
    /// For each lane of a shufflevector, the lane of its operands that it is, unless it is poison.
    fn shuffle_mask(self) -> impl Iterator<Item = Option<u32>> {
        assert!(self.opcode() == Opcode::ShuffleVector);
        (0..llvm!(LLVMGetNumMaskElements(self.as_raw())))
            .map(move |lane| u32::try_from(llvm!(LLVMGetMaskValue(self.as_raw(), lane))).ok())
    }

    /// Whether a shufflevector takes any lane from its operand 0 or 1.
    pub fn shuffles_from(self, operand: u32) -> bool {
        let width = llvm!(LLVMGetVectorSize(self.operand(0).ty().0));
        self.shuffle_mask().flatten().any(|source| source / width == operand)
    }

    /// Makes each lane that the mask of a shufflevector leaves poison a copy of another.
    pub fn define_shuffled_lanes(self) {
        let copied = self.shuffle_mask().flatten().next().unwrap_or(0);
        let mask: Vec<_> = self.shuffle_mask().map(|lane| lane.unwrap_or(copied) as i32).collect();
        llvm!(rls_shuffle_set_mask(self.as_raw(), mask.as_ptr(), mask.len()));
    }
}

impl<'ir> Builder<'ir> {
    /// Sign-extends or truncates an integer.
    pub fn resize_signed(&self, value: Value<'ir>, ty: Type<'ir>) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBuildIntCast2(self.raw, value.0, ty.0, 1, UNNAMED)))
    }

    /// A `vector` with `scalar` in each lane. No lane is undefined on the way there.
    pub fn broadcast(&self, scalar: Value<'ir>, vector: Type<'ir>) -> Value<'ir> {
        assert!(vector.is_vector() && vector.scalar() == scalar.ty());
        let index = self.module().int_type(32);
        let (nulls, mask) = (vector.zero().0, vector.with_lanes_of(index).zero().0);
        let one = llvm!(LLVMBuildInsertElement(self.raw, nulls, scalar.0, index.zero().0, UNNAMED));
        Value::wrap(llvm!(LLVMBuildShuffleVector(self.raw, one, nulls, mask, UNNAMED)))
    }
}
