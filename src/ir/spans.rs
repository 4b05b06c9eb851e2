//! The bytes that an instruction reads or writes, where their place and number are constant.

use std::ops::Range;

use llvm_sys::LLVMTypeKind::LLVMScalableVectorTypeKind;
use llvm_sys::core::LLVMGetTypeKind;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMStoreSizeOfType};

use super::{Inst, Opcode, Value};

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

impl<'ir> Inst<'ir> {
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
        let mut offset = 0;
        let base = Value::wrap(llvm!(rls_pointer_strip_offsets(pointer.0, module, &mut offset)));
        let start = u64::try_from(offset).ok()?;
        Some(Span { base, bytes: start..start.checked_add(size)? })
    }
}
