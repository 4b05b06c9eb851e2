//! Edits of control flow, and LLVM's general clean-ups of it.
//!
//! The two clean-ups are the one exception to the rule that handles stay live: LLVM frees what they
//! remove. A pass calls them before it takes handles into a body, or after it is done with them.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::text::terminated;
use super::{Analyses, Block, Builder, Function, Phi, Type};

unsafe extern "C" {
    fn rls_function_simplify_cfg(analyses: Opaque, function: LLVMValueRef);
    fn rls_function_prune_unreachable(function: LLVMValueRef);
    fn rls_block_prepend_phi(block: LLVMBasicBlockRef, ty: LLVMTypeRef, edges: u32)
    -> LLVMValueRef;
    fn rls_block_forget_edge(block: LLVMBasicBlockRef, from: LLVMBasicBlockRef);
}

impl<'ir> Analyses<'ir> {
    /// Runs SimplifyCFG, from a module pass. Every handle into the body is dead afterwards, and so
    /// is every handle to an erased instruction.
    pub fn simplify_cfg(&mut self, function: Function<'ir>) {
        assert!(function.has_body());
        self.invalidate(function);
        // SAFETY: the caller is done with what it has erased, which is cheapest to free now.
        unsafe { super::inst::free_erased(function.module().context()) };
        llvm!(rls_function_simplify_cfg(self.0, function.as_raw()));
    }

    /// Removes the code that no path reaches, that a constant branch skips or that follows a call
    /// which never returns. Every handle into the body is dead afterwards.
    pub fn prune_unreachable(&mut self, function: Function<'ir>) {
        assert!(function.has_body());
        self.invalidate(function);
        llvm!(rls_function_prune_unreachable(function.as_raw()));
    }
}

impl<'ir> Block<'ir> {
    /// Adds an empty block, which is laid out just before this one.
    pub fn new_block_in_front(self, name: &str) -> Self {
        let (context, name) = (self.function().module().context(), terminated(name));
        Self::wrap(llvm!(LLVMInsertBasicBlockInContext(context, self.0, name.as_ptr())))
    }

    /// Adds a phi at the top, with room for `edges` inputs.
    pub fn prepend_phi(self, ty: Type<'ir>, edges: usize) -> Phi<'ir> {
        Phi(Builder::made(llvm!(rls_block_prepend_phi(self.0, ty.0, edges as u32))))
    }

    /// Drops from the phis the input of one edge, which is about to be removed.
    pub fn forget_edge(self, from: Self) {
        assert!(from.successors().any(|successor| successor == self));
        llvm!(rls_block_forget_edge(self.0, from.0));
    }
}
