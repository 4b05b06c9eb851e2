//! Trip counts and the shapes of loops for function passes, and what emitting a check takes.

use std::ffi::{CStr, c_char};

use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::{Analyses, Block, Builder, Function, Inst, Loop, Opcode, Value};

unsafe extern "C" {
    fn rls_loop_max_trip_count(analyses: Opaque, the_loop: Opaque) -> u32;
    fn rls_loop_expand_exit_count(
        analyses: Opaque,
        the_loop: Opaque,
        exiting: LLVMBasicBlockRef,
        position: LLVMValueRef,
    ) -> LLVMValueRef;
    fn rls_loop_expand_step(
        analyses: Opaque,
        the_loop: Opaque,
        value: LLVMValueRef,
        position: LLVMValueRef,
    ) -> LLVMValueRef;
    fn rls_loop_insert_preheader(analyses: Opaque, the_loop: Opaque) -> LLVMBasicBlockRef;
    fn rls_loop_dedicate_exits(analyses: Opaque, the_loop: Opaque);
    fn rls_loop_form_lcssa(analyses: Opaque, the_loop: Opaque);
    fn rls_loop_set_number(the_loop: Opaque, name: *const c_char, value: u32);
    fn rls_loop_has_flag(the_loop: Opaque, name: *const c_char) -> bool;
    fn rls_blocks_copy(blocks: *mut LLVMBasicBlockRef, count: usize);
    fn rls_function_limit_memory(function: LLVMValueRef, to_arguments: bool);
    fn rls_branch_set_weights(branch: LLVMValueRef, taken: u32, not_taken: u32);
    fn rls_analyses_are_of_a_loop(analyses: Opaque) -> bool;
}

impl<'ir> Analyses<'ir> {
    fn outside_loop_pass(&self) -> Opaque {
        assert!(!llvm!(rls_analyses_are_of_a_loop(self.0)), "not available in a loop pass");
        self.0
    }

    /// A constant bound on how often the loop's header runs each time the loop is entered.
    pub fn max_trip_count(&self, the_loop: Loop<'_, 'ir>) -> Option<u32> {
        Some(llvm!(rls_loop_max_trip_count(self.outside_loop_pass(), the_loop.0)))
            .filter(|&n| n > 0)
    }

    /// Computes, before `position`, how often the back edge is taken until `exiting` leaves the loop.
    pub fn expand_exit_count(
        &self,
        the_loop: Loop<'_, 'ir>,
        exiting: Block<'ir>,
        position: Inst<'ir>,
    ) -> Option<Value<'ir>> {
        assert!(the_loop.contains(exiting));
        let (analyses, position) = (self.outside_loop_pass(), position.placed());
        Value::maybe(llvm!(rls_loop_expand_exit_count(analyses, the_loop.0, exiting.0, position)))
    }

    /// Computes, before `position`, what `inst` grows by in each iteration, if that is always the
    /// same. A pointer grows by bytes.
    pub fn expand_step(
        &self,
        the_loop: Loop<'_, 'ir>,
        inst: Inst<'ir>,
        position: Inst<'ir>,
    ) -> Option<Value<'ir>> {
        let (analyses, position) = (self.outside_loop_pass(), position.placed());
        Value::maybe(llvm!(rls_loop_expand_step(analyses, the_loop.0, inst.placed(), position)))
    }

    /// The loop's preheader, which is made if there is none. Dominators and loops stay valid.
    pub fn ensure_preheader(&self, the_loop: Loop<'_, 'ir>) -> Option<Block<'ir>> {
        the_loop.preheader().or_else(|| {
            Block::maybe(llvm!(rls_loop_insert_preheader(self.outside_loop_pass(), the_loop.0)))
        })
    }

    /// Splits edges until each block that the loop exits to is entered from nowhere else. Dominators
    /// and loops stay valid.
    pub fn dedicate_exits(&self, the_loop: Loop<'_, 'ir>) {
        llvm!(rls_loop_dedicate_exits(self.outside_loop_pass(), the_loop.0));
    }

    /// Makes code outside the loop get its values, other than tokens, only from phis in its exit
    /// blocks. Dominators and loops stay valid.
    pub fn close_over_values(&self, the_loop: Loop<'_, 'ir>) {
        self.dedicate_exits(the_loop);
        llvm!(rls_loop_form_lcssa(self.outside_loop_pass(), the_loop.0));
    }
}

impl Loop<'_, '_> {
    /// Adds a property to its `!llvm.loop`, which LLVM hands on to the loops that it makes of it.
    pub fn set_flag(self, name: &CStr) {
        self.set_number(name, 1);
    }

    /// Adds a property that has a value, or changes that.
    pub fn set_number(self, name: &CStr, value: u32) {
        llvm!(rls_loop_set_number(self.0, name.as_ptr(), value));
    }

    pub fn has_flag(self, name: &CStr) -> bool {
        llvm!(rls_loop_has_flag(self.0, name.as_ptr()))
    }
}

impl Block<'_> {
    /// Appends copies of the blocks to their function. Nothing branches to them yet, and the phis of
    /// the blocks that they branch to do not know of them.
    pub fn copy_all(blocks: &[Self]) -> Vec<Self> {
        let mut raw: Vec<_> = blocks.iter().map(|block| block.0).collect();
        llvm!(rls_blocks_copy(raw.as_mut_ptr(), raw.len()));
        raw.into_iter().map(Self::wrap).collect()
    }
}

impl Function<'_> {
    /// Declares that it may read any memory, but writes none that the module can see.
    pub fn declare_observer(self) {
        llvm!(rls_function_limit_memory(self.as_raw(), false));
    }

    /// Declares that it touches only what its arguments point to. LateLowerGC takes a call to such
    /// a function to be no safepoint.
    pub fn declare_argument_memory_only(self) {
        llvm!(rls_function_limit_memory(self.as_raw(), true));
    }
}

impl<'ir> Inst<'ir> {
    /// Whether this is a branch with a condition, which is then its first operand.
    pub fn is_conditional_branch(self) -> bool {
        self.opcode() == Opcode::Br && self.operand_count() == 3
    }

    /// Says how often a conditional branch goes each way.
    pub fn set_branch_weights(self, taken: u32, not_taken: u32) {
        assert!(self.is_conditional_branch());
        llvm!(rls_branch_set_weights(self.as_raw(), taken, not_taken));
    }

    /// Inserts before this instruction a block that runs only if `condition` holds. Returns that
    /// block's terminator.
    pub fn only_if(self, condition: Value<'ir>, name: &str) -> Self {
        let head = self.block();
        let tail = self.split_block_before("");
        let conditional = self.function().append_block(name);
        head.terminator().erase();
        Builder::at_end(head).located_at(self).branch(condition, conditional, tail);
        Builder::at_end(conditional).located_at(self).jump(tail)
    }

    /// [`Inst::only_if`], for a condition that rarely holds.
    pub fn rarely_before(self, condition: Value<'ir>, name: &str) -> Self {
        let head = self.block();
        let end = self.only_if(condition, name);
        head.terminator().set_branch_weights(1, 1 << 20);
        end
    }
}
