//! The analyses that LLVM's pass managers cache: dominators and loops.

use std::ffi::c_void;
use std::marker::PhantomData;

use llvm_sys::prelude::*;

use super::{Block, Function, Inst, Value};

pub(super) type Opaque = *mut c_void;

unsafe extern "C" {
    fn rls_analyses_invalidate(analyses: Opaque, function: LLVMValueRef);
    fn rls_analyses_dominators(analyses: Opaque, function: LLVMValueRef) -> Opaque;
    fn rls_analyses_loops(analyses: Opaque, function: LLVMValueRef) -> Opaque;
    fn rls_dominates_block(tree: Opaque, a: LLVMBasicBlockRef, b: LLVMBasicBlockRef) -> bool;
    fn rls_dominates_inst(tree: Opaque, definition: LLVMValueRef, user: LLVMValueRef) -> bool;
    fn rls_immediate_dominator(tree: Opaque, block: LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    fn rls_loops_outermost(info: Opaque, count: *mut usize) -> *const Opaque;
    fn rls_loops_innermost_of(info: Opaque, block: LLVMBasicBlockRef) -> Opaque;
    fn rls_loop_children(the_loop: Opaque, count: *mut usize) -> *const Opaque;
    fn rls_loop_blocks(the_loop: Opaque, count: *mut usize) -> *const LLVMBasicBlockRef;
    fn rls_loop_parent(the_loop: Opaque) -> Opaque;
    fn rls_loop_header(the_loop: Opaque) -> LLVMBasicBlockRef;
    fn rls_loop_preheader(the_loop: Opaque) -> LLVMBasicBlockRef;
    fn rls_loop_contains(the_loop: Opaque, block: LLVMBasicBlockRef) -> bool;
}

/// Copies out an array that the shim returns with its length.
fn copied<Raw: Copy, T>(get: impl FnOnce(*mut usize) -> *const Raw, wrap: fn(Raw) -> T) -> Vec<T> {
    let mut count = 0;
    let first = get(&mut count);
    (0..count).map(|index| wrap(llvm!(*first.add(index)))).collect()
}

/// The analyses of a running pass (the shim's `RlsAnalyses`). Results borrow from it, so none
/// outlives [`Analyses::invalidate`]. They describe the control flow as it was when they were made.
pub struct Analyses<'ir>(pub(super) Opaque, pub(super) PhantomData<&'ir ()>);

impl<'ir> Analyses<'ir> {
    pub fn dominators(&self, function: Function<'ir>) -> Dominators<'_, 'ir> {
        assert!(function.has_body());
        Dominators(llvm!(rls_analyses_dominators(self.0, function.as_raw())), PhantomData)
    }

    pub fn loops(&self, function: Function<'ir>) -> Loops<'_, 'ir> {
        assert!(function.has_body());
        Loops(llvm!(rls_analyses_loops(self.0, function.as_raw())), PhantomData)
    }

    /// Forgets all that is cached about a function. In a loop pass it does nothing.
    pub fn invalidate(&mut self, function: Function<'ir>) {
        llvm!(rls_analyses_invalidate(self.0, function.as_raw()));
    }
}

/// A function's dominator tree.
#[derive(Clone, Copy)]
pub struct Dominators<'a, 'ir>(pub(super) Opaque, PhantomData<(&'a (), &'ir ())>);

impl<'ir> Dominators<'_, 'ir> {
    /// A block dominates itself, and every unreachable block.
    pub fn dominates(self, a: Block<'ir>, b: Block<'ir>) -> bool {
        llvm!(rls_dominates_block(self.0, a.0, b.0))
    }

    /// Whether `value` could be an operand of `user`.
    pub fn is_available_at(self, value: Value<'ir>, user: Inst<'ir>) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| llvm!(rls_dominates_inst(self.0, inst.placed(), user.placed())))
    }

    pub fn immediate_dominator(self, block: Block<'ir>) -> Option<Block<'ir>> {
        Block::maybe(llvm!(rls_immediate_dominator(self.0, block.0)))
    }
}

/// A function's natural loops.
#[derive(Clone, Copy)]
pub struct Loops<'a, 'ir>(pub(super) Opaque, PhantomData<(&'a (), &'ir ())>);

impl<'a, 'ir> Loops<'a, 'ir> {
    pub fn outermost(self) -> Vec<Loop<'a, 'ir>> {
        copied(|count| llvm!(rls_loops_outermost(self.0, count)), Loop::wrap)
    }

    /// Every loop, each before the loops inside it.
    pub fn all(self) -> Vec<Loop<'a, 'ir>> {
        let mut loops = self.outermost();
        let mut visited = 0;
        while let Some(next) = loops.get(visited) {
            loops.extend(next.children());
            visited += 1;
        }
        loops
    }

    pub fn innermost_of(self, block: Block<'ir>) -> Option<Loop<'a, 'ir>> {
        Loop::maybe(llvm!(rls_loops_innermost_of(self.0, block.0)))
    }
}

/// A natural loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Loop<'a, 'ir>(pub(super) Opaque, PhantomData<(&'a (), &'ir ())>);

impl<'ir> Loop<'_, 'ir> {
    pub(super) fn wrap(raw: Opaque) -> Self {
        Self(raw, PhantomData)
    }

    fn maybe(raw: Opaque) -> Option<Self> {
        (!raw.is_null()).then(|| Self::wrap(raw))
    }

    pub fn header(self) -> Block<'ir> {
        Block::wrap(llvm!(rls_loop_header(self.0)))
    }

    /// The only block outside the loop that enters it, if that block leads nowhere else.
    pub fn preheader(self) -> Option<Block<'ir>> {
        Block::maybe(llvm!(rls_loop_preheader(self.0)))
    }

    pub fn parent(self) -> Option<Self> {
        Self::maybe(llvm!(rls_loop_parent(self.0)))
    }

    pub fn children(self) -> Vec<Self> {
        copied(|count| llvm!(rls_loop_children(self.0, count)), Self::wrap)
    }

    pub fn child_count(self) -> usize {
        let mut count = 0;
        llvm!(rls_loop_children(self.0, &mut count));
        count
    }

    /// The header first, then the other blocks, those of inner loops too, in no fixed order.
    pub fn blocks(self) -> Vec<Block<'ir>> {
        copied(|count| llvm!(rls_loop_blocks(self.0, count)), Block::wrap)
    }

    pub fn insts(self) -> impl Iterator<Item = Inst<'ir>> {
        self.blocks().into_iter().flat_map(Block::insts)
    }

    pub fn contains(self, block: Block<'ir>) -> bool {
        llvm!(rls_loop_contains(self.0, block.0))
    }

    /// Whether `value` is defined outside the loop.
    pub fn is_invariant(self, value: Value<'ir>) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(inst.block()))
    }

    /// The blocks that branch back to the header.
    pub fn latches(self) -> Vec<Block<'ir>> {
        distinct(self.header().predecessors().filter(|&block| self.contains(block)))
    }

    /// The blocks outside the loop that it branches to.
    pub fn exit_blocks(self) -> Vec<Block<'ir>> {
        let targets = self.blocks().into_iter().flat_map(Block::successors);
        distinct(targets.filter(|&block| !self.contains(block)))
    }
}

fn distinct<'ir>(blocks: impl Iterator<Item = Block<'ir>>) -> Vec<Block<'ir>> {
    let mut seen = rustc_hash::FxHashSet::default();
    blocks.filter(|&block| seen.insert(block)).collect()
}
