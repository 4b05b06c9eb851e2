//! Making instructions.

use inkwell::{AtomicOrdering, IntPredicate};
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::text::terminated;
use super::{Block, Call, Function, Inst, Module, Phi, Type, Value};

pub(super) const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

/// Inserts instructions at one place. Operations on constants fold, and so return a [`Value`].
pub struct Builder<'ir> {
    pub(super) raw: LLVMBuilderRef,
    module: Module<'ir>,
}

impl<'ir> Builder<'ir> {
    fn in_module(module: Module<'ir>) -> Self {
        Self { raw: llvm!(LLVMCreateBuilderInContext(module.context())), module }
    }

    /// Inserts before `inst`, with its debug location. `inst` must not be erased meanwhile.
    pub fn before(inst: Inst<'ir>) -> Self {
        let builder = Self::in_module(inst.function().module());
        llvm!(LLVMPositionBuilderBefore(builder.raw, inst.as_raw()));
        builder
    }

    /// Inserts after `inst`, which is not a terminator, with its debug location.
    pub fn after(inst: Inst<'ir>) -> Self {
        Self::before(inst.next().expect("nothing follows a terminator")).located_at(inst)
    }

    /// Appends to a block, with no debug location.
    pub fn at_end(block: Block<'ir>) -> Self {
        let builder = Self::in_module(block.function().module());
        llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.0));
        builder
    }

    /// Gives new instructions the debug location of `inst`.
    pub fn located_at(self, inst: Inst<'ir>) -> Self {
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(inst.as_raw())));
        self
    }

    pub fn module(&self) -> Module<'ir> {
        self.module
    }

    pub fn block(&self) -> Block<'ir> {
        Block::wrap(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    pub(super) fn made(raw: LLVMValueRef) -> Inst<'ir> {
        Value::wrap(raw).as_inst().expect("this operation does not fold")
    }

    /// Inserts a copy of `inst`, with the same operands and metadata.
    pub fn copy_of(&self, inst: Inst<'ir>) -> Inst<'ir> {
        let copy = llvm!(LLVMInstructionClone(inst.placed()));
        llvm!(LLVMInsertIntoBuilder(self.raw, copy));
        Self::made(copy)
    }

    pub fn alloca(&self, ty: Type<'ir>, align: u32, name: &str) -> Inst<'ir> {
        let alloca = llvm!(LLVMBuildAlloca(self.raw, ty.0, terminated(name).as_ptr()));
        llvm!(LLVMSetAlignment(alloca, align));
        Self::made(alloca)
    }

    /// `pointer + bytes`, not marked inbounds.
    pub fn offset_by(&self, pointer: Value<'ir>, mut bytes: Value<'ir>) -> Value<'ir> {
        assert!(pointer.ty().scalar().is_pointer());
        let byte = self.module.int_type(8).0;
        Value::wrap(llvm!(LLVMBuildGEP2(self.raw, byte, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }

    /// [`Builder::offset_by`] a constant.
    pub fn offset(&self, pointer: Value<'ir>, bytes: i64) -> Value<'ir> {
        if bytes == 0 {
            pointer
        } else {
            self.offset_by(pointer, self.module.size_type().const_int(bytes))
        }
    }

    /// A load with the type's natural alignment.
    pub fn load(&self, ty: Type<'ir>, pointer: Value<'ir>) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }

    /// A store with the type's natural alignment.
    pub fn store(&self, value: Value<'ir>, pointer: Value<'ir>) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }

    pub fn volatile_load(
        &self,
        ty: Type<'ir>,
        pointer: Value<'ir>,
        order: AtomicOrdering,
    ) -> Inst<'ir> {
        Self::make_volatile(self.load(ty, pointer), order)
    }

    pub fn volatile_store(
        &self,
        value: Value<'ir>,
        pointer: Value<'ir>,
        order: AtomicOrdering,
    ) -> Inst<'ir> {
        Self::make_volatile(self.store(value, pointer), order)
    }

    fn make_volatile(access: Inst<'ir>, order: AtomicOrdering) -> Inst<'ir> {
        llvm!(LLVMSetVolatile(access.as_raw(), 1));
        llvm!(LLVMSetOrdering(access.as_raw(), order.into()));
        access
    }

    /// Orders memory operations as a signal handler on this thread sees them. It emits no code.
    pub fn signal_fence(&self) -> Inst<'ir> {
        let order = AtomicOrdering::SequentiallyConsistent.into();
        Self::made(llvm!(LLVMBuildFence(self.raw, order, 1, UNNAMED)))
    }

    /// Fills `size` bytes with zero.
    pub fn zero_memory(&self, pointer: Value<'ir>, size: Value<'ir>, align: u32) -> Inst<'ir> {
        let zero = self.module.int_type(8).zero();
        Self::made(llvm!(LLVMBuildMemSet(self.raw, pointer.0, zero.0, size.0, align)))
    }

    pub fn call(&self, callee: Function<'ir>, arguments: &[Value<'ir>]) -> Call<'ir> {
        self.call_as(callee.signature(), callee.value(), arguments)
    }

    /// A call through any pointer, with an explicit function type.
    pub fn call_as(
        &self,
        signature: Type<'ir>,
        target: Value<'ir>,
        arguments: &[Value<'ir>],
    ) -> Call<'ir> {
        assert!(signature.is_function());
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (list, count) = (raw.as_mut_ptr(), raw.len() as u32);
        Call(Self::made(llvm!(LLVMBuildCall2(
            self.raw,
            signature.0,
            target.0,
            list,
            count,
            UNNAMED
        ))))
    }

    fn binary(&self, opcode: LLVMOpcode, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        assert!(left.ty() == right.ty());
        Value::wrap(llvm!(LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn add(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.binary(LLVMOpcode::LLVMAdd, left, right)
    }

    pub fn sub(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.binary(LLVMOpcode::LLVMSub, left, right)
    }

    pub fn mul(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.binary(LLVMOpcode::LLVMMul, left, right)
    }

    pub fn and(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.binary(LLVMOpcode::LLVMAnd, left, right)
    }

    pub fn or(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.binary(LLVMOpcode::LLVMOr, left, right)
    }

    pub fn compare(
        &self,
        predicate: IntPredicate,
        left: Value<'ir>,
        right: Value<'ir>,
    ) -> Value<'ir> {
        assert!(left.ty() == right.ty());
        Value::wrap(llvm!(LLVMBuildICmp(self.raw, predicate.into(), left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value<'ir>, yes: Value<'ir>, no: Value<'ir>) -> Value<'ir> {
        assert!(yes.ty() == no.ty());
        Value::wrap(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    /// Zero-extends or truncates an integer.
    pub fn resize_unsigned(&self, value: Value<'ir>, ty: Type<'ir>) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBuildIntCast2(self.raw, value.0, ty.0, 0, UNNAMED)))
    }

    /// A ptrtoint or an addrspacecast, or nothing if the type is already right.
    pub fn cast_pointer(&self, value: Value<'ir>, ty: Type<'ir>) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBuildPointerCast(self.raw, value.0, ty.0, UNNAMED)))
    }

    pub fn int_to_pointer(&self, value: Value<'ir>, ty: Type<'ir>) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBuildIntToPtr(self.raw, value.0, ty.0, UNNAMED)))
    }

    pub fn phi(&self, ty: Type<'ir>, incoming: &[(Value<'ir>, Block<'ir>)]) -> Phi<'ir> {
        let phi = Phi(Self::made(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED))));
        incoming.iter().for_each(|&(value, block)| phi.add_incoming(value, block));
        phi
    }

    pub fn jump(&self, target: Block<'ir>) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildBr(self.raw, target.0)))
    }

    pub fn branch(&self, condition: Value<'ir>, yes: Block<'ir>, no: Block<'ir>) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    pub fn unreachable(&self) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildUnreachable(self.raw)))
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
