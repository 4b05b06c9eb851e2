//! Functions.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::text::{Sink, checked, terminated};
use super::value::subclass;
use super::{Block, Call, Inst, Module, Type, Value};

unsafe extern "C" {
    fn rls_function_verify(function: LLVMValueRef, error: *mut Sink) -> bool;
}

subclass! {
    /// A function, defined or only declared.
    Function: Value
}

impl<'ir> Function<'ir> {
    pub fn value(self) -> Value<'ir> {
        self.0
    }

    pub fn module(self) -> Module<'ir> {
        Module::wrap(llvm!(LLVMGetGlobalParent(self.as_raw())))
    }

    pub fn signature(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMGlobalGetValueType(self.as_raw())))
    }

    pub fn has_body(self) -> bool {
        !llvm!(LLVMGetFirstBasicBlock(self.as_raw())).is_null()
    }

    /// One of the intrinsics that this LLVM knows.
    pub fn is_intrinsic(self) -> bool {
        llvm!(LLVMGetIntrinsicID(self.as_raw())) != 0
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'ir>> {
        (0..llvm!(LLVMCountParams(self.as_raw())))
            .map(move |index| Value::wrap(llvm!(LLVMGetParam(self.as_raw(), index))))
    }

    /// The entry block of a function that has a body.
    pub fn entry(self) -> Block<'ir> {
        Block::wrap(llvm!(LLVMGetFirstBasicBlock(self.as_raw())))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'ir>> {
        let first = Block::maybe(llvm!(LLVMGetFirstBasicBlock(self.as_raw())));
        std::iter::successors(first, |block| Block::maybe(llvm!(LLVMGetNextBasicBlock(block.0))))
    }

    /// Every instruction in layout order. The one just yielded may be moved or erased.
    pub fn insts(self) -> impl Iterator<Item = Inst<'ir>> {
        self.blocks().flat_map(Block::insts)
    }

    pub fn calls(self) -> impl Iterator<Item = Call<'ir>> {
        self.insts().filter_map(Inst::as_call)
    }

    /// The direct calls to this function, from anywhere in the module.
    pub fn call_sites(self) -> impl Iterator<Item = Call<'ir>> {
        self.uses().into_iter().filter_map(|edge| {
            edge.user.as_inst()?.as_call().filter(|call| edge.index + 1 == call.operand_count())
        })
    }

    /// Adds an empty block at the end.
    pub fn append_block(self, name: &str) -> Block<'ir> {
        let (context, name) = (self.module().context(), terminated(name));
        Block::wrap(llvm!(LLVMAppendBasicBlockInContext(context, self.as_raw(), name.as_ptr())))
    }

    /// Runs LLVM's verifier on a function that has a body.
    pub fn verify(self) -> Result<(), String> {
        assert!(self.has_body());
        checked(|error| llvm!(rls_function_verify(self.as_raw(), error)))
    }
}
