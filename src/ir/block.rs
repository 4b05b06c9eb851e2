//! Basic blocks.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Function, Inst, Phi, Value};

unsafe extern "C" {
    fn rls_block_first_insertion_point(block: LLVMBasicBlockRef) -> LLVMValueRef;
}

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Block<'ir>(pub(super) LLVMBasicBlockRef, PhantomData<&'ir ()>);

impl<'ir> Block<'ir> {
    pub(super) fn wrap(raw: LLVMBasicBlockRef) -> Self {
        Self::maybe(raw).expect("LLVM has no such block")
    }

    pub(super) fn maybe(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The handle that LLVM's C API takes.
    pub fn as_raw(self) -> LLVMBasicBlockRef {
        self.0
    }

    pub fn value(self) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Function<'ir> {
        Function(Value::wrap(llvm!(LLVMGetBasicBlockParent(self.0))))
    }

    /// The instructions in order. The one just yielded may be moved or erased.
    pub fn insts(self) -> impl Iterator<Item = Inst<'ir>> {
        let first = Inst::maybe(llvm!(LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |inst| inst.next())
    }

    pub fn phis(self) -> impl Iterator<Item = Phi<'ir>> {
        self.insts().map_while(Inst::as_phi)
    }

    pub fn terminator(self) -> Inst<'ir> {
        Inst::maybe(llvm!(LLVMGetBasicBlockTerminator(self.0))).expect("an unfinished block")
    }

    /// The first place after the phis and the landing pad. A catchswitch block has none.
    pub fn first_insertion_point(self) -> Option<Inst<'ir>> {
        Inst::maybe(llvm!(rls_block_first_insertion_point(self.0)))
    }

    /// One entry for each outgoing edge. A conditional branch lists its true target first.
    pub fn successors(self) -> impl Iterator<Item = Self> {
        let terminator = self.terminator();
        (0..llvm!(LLVMGetNumSuccessors(terminator.as_raw())))
            .map(move |index| Self::wrap(llvm!(LLVMGetSuccessor(terminator.placed(), index))))
    }

    /// One entry for each incoming edge.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        self.value().users().filter(|user| user.is_terminator()).map(Inst::block)
    }

    /// Points the edge at `index` of [`Block::successors`] elsewhere. Phis are left as they are.
    pub fn set_successor(self, index: usize, target: Self) {
        assert!(index < self.successors().count());
        llvm!(LLVMSetSuccessor(self.terminator().as_raw(), index as u32, target.0));
    }

    /// Makes the phis take from `new` what they took from `old`.
    pub fn replace_phi_predecessor(self, old: Self, new: Self) {
        for phi in self.phis() {
            for index in (0..phi.operand_count()).filter(|&index| phi.incoming_block(index) == old)
            {
                phi.set_incoming_block(index, new);
            }
        }
    }
}
