//! The bytes that an instruction reads or writes, where their place and number are constant.

use std::ops::Range;

use llvm_sys::LLVMTypeKind::LLVMScalableVectorTypeKind;
use llvm_sys::core::LLVMGetTypeKind;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMStoreSizeOfType};

use super::{Inst, Module, Opcode, Value};

unsafe extern "C" {
    fn rls_pointer_strip_offsets(
        pointer: LLVMValueRef,
        module: LLVMModuleRef,
        bytes: &mut i64,
    ) -> LLVMValueRef;
}

/// Some bytes at a constant offset from a pointer.
pub struct Span<'ir> {
    pub base: Value<'ir>,
    pub bytes: Range<u64>,
}

impl<'ir> Value<'ir> {
    /// The pointer that this one is a constant number of bytes from, and that number.
    pub fn base_and_offset(self, module: Module<'ir>) -> (Self, i64) {
        assert!(self.ty().is_pointer());
        let mut offset = 0;
        (Self::wrap(llvm!(rls_pointer_strip_offsets(self.0, module.0, &mut offset))), offset)
    }
}

impl<'ir> Inst<'ir> {
    /// The size of an alloca, if it is fixed.
    pub fn allocated_bytes(self) -> Option<u64> {
        let ty = self.allocated_type()?;
        if llvm!(LLVMGetTypeKind(ty.0)) == LLVMScalableVectorTypeKind {
            return None;
        }
        let layout = llvm!(LLVMGetModuleDataLayout(self.function().module().as_raw()));
        self.operand(0).as_uint()?.checked_mul(llvm!(LLVMABISizeOfType(layout, ty.0)))
    }

    /// How many bytes this address lies past `base`, if that is constant.
    pub fn constant_offset_from(self, base: Value<'ir>) -> Option<i64> {
        let (module, mut offset) = (self.function().module().as_raw(), 0);
        let found = self.ty().is_pointer().then(|| {
            Value::wrap(llvm!(rls_pointer_strip_offsets(self.as_raw(), module, &mut offset)))
        });
        (found == Some(base)).then_some(offset)
    }

    /// What a load, a store, an atomic update, a copy or a fill accesses through operand `index`.
    pub fn span(self, index: u32) -> Option<Span<'ir>> {
        let (pointer, module) = (self.operand(index), self.function().module().as_raw());
        let size = match self.as_call() {
            Some(call) => {
                let names = ["llvm.memcpy.", "llvm.memmove.", "llvm.memset."];
                let is_bulk = names.iter().any(|name| call.target().name_starts_with(name));
                call.argument(2).filter(|_| is_bulk && pointer.ty().is_pointer())?.as_uint()?
            }
            None => {
                self.accessed_pointer().filter(|&accessed| accessed == pointer)?;
                let ty = match self.opcode() {
                    Opcode::Load => self.ty(),
                    Opcode::Store => self.operand(0).ty(),
                    _ => self.operand(1).ty(),
                };
                if llvm!(LLVMGetTypeKind(ty.0)) == LLVMScalableVectorTypeKind {
                    return None;
                }
                llvm!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module), ty.0))
            }
        };
        let (base, offset) = pointer.base_and_offset(self.function().module());
        let start = u64::try_from(offset).ok()?;
        Some(Span { base, bytes: start..start.checked_add(size)? })
    }
}
