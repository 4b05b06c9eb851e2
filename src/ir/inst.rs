//! Instructions.

use std::cell::RefCell;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::prelude::*;

use super::text::Text;
use super::value::subclass;
use super::{Block, Call, Function, Type, Value};

unsafe extern "C" {
    // As a number: a newer LLVM has opcodes that llvm-sys's enum lacks.
    #[link_name = "LLVMGetInstructionOpcode"]
    fn opcode_number(inst: LLVMValueRef) -> u32;
    fn rls_inst_may_read(inst: LLVMValueRef) -> bool;
    fn rls_inst_may_write(inst: LLVMValueRef) -> bool;
    fn rls_inst_has_side_effects(inst: LLVMValueRef) -> bool;
    fn rls_inst_is_speculatable(inst: LLVMValueRef) -> bool;
    fn rls_inst_is_volatile(inst: LLVMValueRef) -> bool;
    fn rls_inst_is_atomic(inst: LLVMValueRef) -> bool;
    fn rls_inst_comes_before(inst: LLVMValueRef, other: LLVMValueRef) -> bool;
    fn rls_inst_move_before(inst: LLVMValueRef, position: LLVMValueRef);
    fn rls_inst_detach(inst: LLVMValueRef);
    fn rls_block_split_before(inst: LLVMValueRef, name: Text) -> LLVMBasicBlockRef;
    fn rls_phi_set_incoming_block(phi: LLVMValueRef, index: u32, block: LLVMBasicBlockRef);
}

macro_rules! opcodes {
    ($($name:ident = $($raw:ident)|+,)*) => {
        /// What an instruction does. Opcodes that no pass tells apart share a variant.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Opcode {
            $($name,)*
            /// An opcode of a newer LLVM.
            Unknown,
        }

        impl Opcode {
            fn from_number(number: u32) -> Self {
                $($(if number == llvm_sys::LLVMOpcode::$raw as u32 { return Self::$name; })+)*
                Self::Unknown
            }
        }
    };
}

opcodes! {
    Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, IndirectBr = LLVMIndirectBr,
    Invoke = LLVMInvoke, CallBr = LLVMCallBr, Unreachable = LLVMUnreachable, Resume = LLVMResume,
    LandingPad = LLVMLandingPad,
    Funclet = LLVMCleanupRet | LLVMCatchRet | LLVMCatchPad | LLVMCleanupPad | LLVMCatchSwitch,
    Add = LLVMAdd, Sub = LLVMSub, Mul = LLVMMul, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
    Shift = LLVMShl | LLVMLShr | LLVMAShr,
    IntDivision = LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem,
    FloatArithmetic = LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem,
    Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, GetElementPtr = LLVMGetElementPtr,
    Fence = LLVMFence, CmpXchg = LLVMAtomicCmpXchg, AtomicRmw = LLVMAtomicRMW,
    NumericCast = LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP
        | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt,
    PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr, BitCast = LLVMBitCast,
    AddrSpaceCast = LLVMAddrSpaceCast, ICmp = LLVMICmp, FCmp = LLVMFCmp, Phi = LLVMPHI,
    Call = LLVMCall, Select = LLVMSelect, VaArg = LLVMVAArg, Freeze = LLVMFreeze,
    ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement,
    ShuffleVector = LLVMShuffleVector, ExtractValue = LLVMExtractValue,
    InsertValue = LLVMInsertValue,
}

subclass! {
    /// An instruction.
    Inst: Value
}

subclass! {
    /// A phi node.
    Phi: Inst
}

thread_local! {
    static ERASED: RefCell<Vec<LLVMValueRef>> = const { RefCell::new(Vec::new()) };
}

/// Frees the instructions of `context` that this thread has erased.
///
/// # Safety
/// No handle to one of them may be used afterwards.
pub(super) unsafe fn free_erased(context: LLVMContextRef) {
    ERASED.with_borrow_mut(|erased| {
        erased.retain(|&inst| {
            let elsewhere = llvm!(LLVMGetTypeContext(LLVMTypeOf(inst))) != context;
            if !elsewhere {
                llvm!(LLVMDeleteInstruction(inst));
            }
            elsewhere
        })
    });
}

impl<'ir> Inst<'ir> {
    pub(super) fn maybe(raw: LLVMValueRef) -> Option<Self> {
        Value::maybe(raw).map(Self)
    }

    pub fn value(self) -> Value<'ir> {
        self.0
    }

    pub fn opcode(self) -> Opcode {
        Opcode::from_number(llvm!(opcode_number(self.as_raw())))
    }

    /// A call, an invoke or a callbr.
    pub fn as_call(self) -> Option<Call<'ir>> {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke | Opcode::CallBr)
            .then_some(Call(self))
    }

    pub fn as_phi(self) -> Option<Phi<'ir>> {
        (self.opcode() == Opcode::Phi).then_some(Phi(self))
    }

    pub fn is_terminator(self) -> bool {
        !llvm!(LLVMIsATerminatorInst(self.as_raw())).is_null()
    }

    pub fn is_erased(self) -> bool {
        llvm!(LLVMGetInstructionParent(self.as_raw())).is_null()
    }

    pub fn block(self) -> Block<'ir> {
        Block::maybe(llvm!(LLVMGetInstructionParent(self.as_raw()))).expect("an erased instruction")
    }

    /// The raw handle of an instruction that is still in a block.
    pub(super) fn placed(self) -> LLVMValueRef {
        assert!(!self.is_erased(), "an erased instruction");
        self.as_raw()
    }

    pub fn function(self) -> Function<'ir> {
        self.block().function()
    }

    pub fn next(self) -> Option<Self> {
        Self::maybe(llvm!(LLVMGetNextInstruction(self.placed())))
    }

    pub fn previous(self) -> Option<Self> {
        Self::maybe(llvm!(LLVMGetPreviousInstruction(self.placed())))
    }

    /// Compares the places of two instructions of one block.
    pub fn comes_before(self, other: Self) -> bool {
        assert!(self.block() == other.block());
        llvm!(rls_inst_comes_before(self.as_raw(), other.as_raw()))
    }

    pub fn may_read_memory(self) -> bool {
        llvm!(rls_inst_may_read(self.placed()))
    }

    pub fn may_write_memory(self) -> bool {
        llvm!(rls_inst_may_write(self.placed()))
    }

    /// It may write memory, throw or not return.
    pub fn has_side_effects(self) -> bool {
        llvm!(rls_inst_has_side_effects(self.placed()))
    }

    /// Executing it where it was not executed before is harmless.
    pub fn is_speculatable(self) -> bool {
        llvm!(rls_inst_is_speculatable(self.placed()))
    }

    pub fn is_volatile(self) -> bool {
        llvm!(rls_inst_is_volatile(self.placed()))
    }

    pub fn is_atomic(self) -> bool {
        llvm!(rls_inst_is_atomic(self.placed()))
    }

    /// The address that a load, a store, a cmpxchg or an atomicrmw accesses.
    pub fn accessed_pointer(self) -> Option<Value<'ir>> {
        match self.opcode() {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => Some(self.operand(0)),
            Opcode::Store => Some(self.operand(1)),
            _ => None,
        }
    }

    /// The type that an alloca makes room for.
    pub fn allocated_type(self) -> Option<Type<'ir>> {
        (self.opcode() == Opcode::Alloca)
            .then(|| Type::wrap(llvm!(LLVMGetAllocatedType(self.as_raw()))))
    }

    pub fn set_operand(self, index: u32, value: Value<'ir>) {
        assert!(index < self.operand_count());
        llvm!(LLVMSetOperand(self.as_raw(), index, value.0));
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        llvm!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
    }

    pub fn has_metadata(self, name: &str) -> bool {
        llvm!(LLVMHasMetadata(self.as_raw())) != 0
            && !llvm!(LLVMGetMetadata(self.as_raw(), self.metadata_kind(name))).is_null()
    }

    /// Attaches the empty node `!{}` under `name`.
    pub fn set_flag_metadata(self, name: &str) {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let node = llvm!(LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0));
        let node = llvm!(LLVMMetadataAsValue(context, node));
        llvm!(LLVMSetMetadata(self.as_raw(), self.metadata_kind(name), node));
    }

    pub fn remove_metadata(self, name: &str) {
        llvm!(LLVMSetMetadata(self.as_raw(), self.metadata_kind(name), std::ptr::null_mut()));
    }

    pub fn copy_debug_location_from(self, other: Self) {
        llvm!(LLVMInstructionSetDebugLoc(
            self.as_raw(),
            LLVMInstructionGetDebugLoc(other.as_raw())
        ));
    }

    /// Takes the location of the call that `other` was inlined through, `levels` calls out.
    pub fn copy_call_site_from(self, other: Self, levels: usize) {
        let mut location = llvm!(LLVMInstructionGetDebugLoc(other.as_raw()));
        for _ in 0..levels {
            assert!(!location.is_null());
            location = llvm!(llvm_sys::debuginfo::LLVMDILocationGetInlinedAt(location));
        }
        llvm!(LLVMInstructionSetDebugLoc(self.as_raw(), location));
    }

    pub fn move_before(self, position: Self) {
        assert!(self != position);
        llvm!(rls_inst_move_before(self.placed(), position.placed()));
    }

    /// Removes the instruction. Any remaining use gets poison.
    pub fn erase(self) {
        llvm!(rls_inst_detach(self.placed()));
        ERASED.with_borrow_mut(|erased| erased.push(self.as_raw()));
    }

    /// Gives the instruction's uses to `value` and removes it.
    pub fn replace_with(self, value: Value<'ir>) {
        self.replace_all_uses_with(value);
        self.erase();
    }

    /// Moves this instruction and all that follow into a new block, which the old block then
    /// branches to. Returns the new block.
    pub fn split_block_before(self, name: &str) -> Block<'ir> {
        assert!(self.opcode() != Opcode::Phi);
        Block::wrap(llvm!(rls_block_split_before(self.placed(), Text::of(name))))
    }
}

impl<'ir> Phi<'ir> {
    pub fn inst(self) -> Inst<'ir> {
        self.0
    }

    /// The incoming values, each with its predecessor, in operand order.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'ir>, Block<'ir>)> {
        (0..self.operand_count())
            .map(move |index| (self.operand(index), self.incoming_block(index)))
    }

    pub fn incoming_block(self, index: u32) -> Block<'ir> {
        assert!(index < self.operand_count());
        Block::wrap(llvm!(LLVMGetIncomingBlock(self.as_raw(), index)))
    }

    pub fn set_incoming_block(self, index: u32, block: Block<'ir>) {
        assert!(index < self.operand_count());
        llvm!(rls_phi_set_incoming_block(self.as_raw(), index, block.0));
    }

    pub fn add_incoming(self, mut value: Value<'ir>, mut block: Block<'ir>) {
        llvm!(LLVMAddIncoming(self.as_raw(), &mut value.0, &mut block.0, 1));
    }
}
