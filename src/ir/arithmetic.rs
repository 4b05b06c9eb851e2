//! Reading integer and address arithmetic, and what computing a value ahead of its place takes.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMOpcode, LLVMTypeKind};

use super::analyses::Opaque;
use super::builder::UNNAMED;
use super::{Analyses, Block, Builder, Function, Inst, IntPredicate, Module, Opcode, Type, Value};

unsafe extern "C" {
    fn rls_gep_constant_offset(gep: LLVMValueRef, bytes: *mut i64) -> bool;
    fn rls_gep_stride(gep: LLVMValueRef) -> u64;
    fn rls_load_size(load: LLVMValueRef) -> u64;
    fn rls_pointer_readable_bytes(
        pointer: LLVMValueRef,
        module: LLVMModuleRef,
        may_be_null: *mut bool,
    ) -> u64;
    fn rls_inst_is_same_operation(inst: LLVMValueRef, other: LLVMValueRef) -> bool;
    fn rls_inst_is_disjoint_or(inst: LLVMValueRef) -> bool;
    fn rls_inst_may_reassociate(inst: LLVMValueRef) -> bool;
    fn rls_inst_may_contract(inst: LLVMValueRef) -> bool;
    fn rls_inst_drop_poison_flags(inst: LLVMValueRef);
    fn rls_function_split_allocas(analyses: Opaque, function: LLVMValueRef);
}

/// How a value is computed from others, as far as index arithmetic and conditions go.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'ir> {
    /// Also an `or` of disjoint bits.
    Sum(Value<'ir>, Value<'ir>),
    Difference(Value<'ir>, Value<'ir>),
    Product(Value<'ir>, Value<'ir>),
    /// A left shift by a constant, as the factor that it multiplies by.
    Scaled(Value<'ir>, i64),
    /// Every bit flipped.
    Not(Value<'ir>),
    /// Of two `i1`s, also when it is written as a `select`.
    Both(Value<'ir>, Value<'ir>),
    Either(Value<'ir>, Value<'ir>),
    Compare(IntPredicate, Value<'ir>, Value<'ir>),
    Select(Value<'ir>, Value<'ir>, Value<'ir>),
    /// Signed.
    Larger(Value<'ir>, Value<'ir>),
    Smaller(Value<'ir>, Value<'ir>),
    /// A pointer as an integer.
    Address(Value<'ir>),
    /// A pointer and a constant number of bytes.
    Offset(Value<'ir>, i64),
    /// A pointer, an index and the bytes of one element.
    Element(Value<'ir>, Value<'ir>, i64),
    Other,
}

impl<'ir> Value<'ir> {
    pub fn operation(self) -> Operation<'ir> {
        let Some(inst) = self.as_inst().filter(|_| !self.ty().is_vector()) else {
            return Operation::Other;
        };
        let (part, is_flag) = (|index| inst.operand(index), self.ty().int_width() == Some(1));
        let is_ones = |index| part(index).as_int() == Some(-1);
        match inst.opcode() {
            Opcode::And if is_flag => Operation::Both(part(0), part(1)),
            Opcode::Or if is_flag => Operation::Either(part(0), part(1)),
            Opcode::Select if is_flag && part(2).is_zero() => Operation::Both(part(0), part(1)),
            Opcode::Select if is_flag && is_ones(1) => Operation::Either(part(0), part(2)),
            Opcode::Select => Operation::Select(part(0), part(1), part(2)),
            Opcode::Add => Operation::Sum(part(0), part(1)),
            Opcode::Or if llvm!(rls_inst_is_disjoint_or(self.0)) => {
                Operation::Sum(part(0), part(1))
            }
            Opcode::Sub => Operation::Difference(part(0), part(1)),
            Opcode::Mul => Operation::Product(part(0), part(1)),
            Opcode::Shift if llvm!(LLVMGetInstructionOpcode(self.0)) == LLVMOpcode::LLVMShl => {
                let bits = part(1).as_uint().filter(|&bits| bits < 63);
                bits.map_or(Operation::Other, |bits| Operation::Scaled(part(0), 1 << bits))
            }
            Opcode::Xor if is_ones(1) => Operation::Not(part(0)),
            Opcode::ICmp => {
                let predicate = IntPredicate::from(llvm!(LLVMGetICmpPredicate(self.0)));
                Operation::Compare(predicate, part(0), part(1))
            }
            Opcode::PtrToInt => Operation::Address(part(0)),
            Opcode::GetElementPtr => inst.address_operation(),
            Opcode::Call => match inst.as_call().and_then(|call| call.callee()) {
                Some(f) if f.name_starts_with("llvm.smax.") => Operation::Larger(part(0), part(1)),
                Some(f) if f.name_starts_with("llvm.smin.") => Operation::Smaller(part(0), part(1)),
                _ => Operation::Other,
            },
            _ => Operation::Other,
        }
    }

    /// The address, if this pointer is a constant number.
    pub fn as_address(self) -> Option<u64> {
        let is_cast = !llvm!(LLVMIsAConstantExpr(self.0)).is_null()
            && llvm!(LLVMGetConstOpcode(self.0)) == LLVMOpcode::LLVMIntToPtr;
        is_cast.then(|| self.operand(0).as_uint()).flatten()
    }

    /// The bytes behind this pointer that its own attributes or metadata promise to be readable, and
    /// whether it may be null instead.
    pub fn readable_bytes(self, module: Module<'ir>) -> (u64, bool) {
        assert!(self.ty().is_pointer());
        let mut may_be_null = true;
        let bytes = llvm!(rls_pointer_readable_bytes(self.0, module.0, &mut may_be_null));
        (bytes, may_be_null || bytes == 0)
    }
}

impl<'ir> Inst<'ir> {
    fn address_operation(self) -> Operation<'ir> {
        let mut bytes = 0;
        if llvm!(rls_gep_constant_offset(self.placed(), &mut bytes)) {
            return Operation::Offset(self.operand(0), bytes);
        }
        match i64::try_from(llvm!(rls_gep_stride(self.placed()))) {
            Ok(stride @ 1..) if self.operand_count() == 2 => {
                Operation::Element(self.operand(0), self.operand(1), stride)
            }
            _ => Operation::Other,
        }
    }

    /// The bytes that a load reads, if that is a constant.
    pub fn loaded_bytes(self) -> Option<u64> {
        assert!(self.opcode() == Opcode::Load);
        Some(llvm!(rls_load_size(self.placed()))).filter(|&bytes| bytes > 0)
    }

    /// Whether the two would compute the same from the same operands.
    pub fn is_same_operation(self, other: Self) -> bool {
        llvm!(rls_inst_is_same_operation(self.as_raw(), other.as_raw()))
    }

    /// Whether it is floating-point arithmetic that LLVM may regroup.
    pub fn may_reassociate(self) -> bool {
        llvm!(rls_inst_may_reassociate(self.as_raw()))
    }

    /// Whether it is a floating-point product that LLVM may fuse with a sum.
    pub fn is_fusible_product(self) -> bool {
        self.opcode() == Opcode::FloatArithmetic
            && llvm!(LLVMGetInstructionOpcode(self.as_raw())) == LLVMOpcode::LLVMFMul
            && llvm!(rls_inst_may_contract(self.as_raw()))
    }

    /// Whether it is a quotient or a remainder, of integers or of floats.
    pub fn is_division(self) -> bool {
        let opcode = llvm!(LLVMGetInstructionOpcode(self.as_raw()));
        self.opcode() == Opcode::IntDivision
            || matches!(opcode, LLVMOpcode::LLVMFDiv | LLVMOpcode::LLVMFRem)
    }

    /// Drops `nsw`, `inbounds` and the other flags that make a result poison.
    pub fn drop_poison_flags(self) {
        llvm!(rls_inst_drop_poison_flags(self.as_raw()));
    }

    /// Whether its `!tbaa` names one of these classes.
    pub fn is_in_alias_class(self, classes: &[&str]) -> bool {
        let name = |tag: Vec<super::NodeOperand<'ir>>| tag.first()?.operands()?.first().copied();
        let name = self.attached_node("tbaa").and_then(name);
        name.is_some_and(|name| classes.iter().any(|class| name.is_text(class)))
    }

    /// Whether its `!alias.scope` lists the scope of this name.
    pub fn is_in_alias_scope(self, name: &str) -> bool {
        self.lists_scope("alias.scope", name)
    }

    /// Whether it promises to touch nothing in the scope of this name.
    pub fn avoids_alias_scope(self, name: &str) -> bool {
        self.lists_scope("noalias", name)
    }

    fn lists_scope(self, kind: &str, name: &str) -> bool {
        let scopes = self.attached_node(kind).into_iter().flatten();
        scopes.filter_map(|scope| scope.operands()?.first().copied()).any(|own| own.is_text(name))
    }
}

impl Type<'_> {
    /// The width of `half`, `float` or `double`.
    pub fn float_width(self) -> Option<u32> {
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMTypeKind::LLVMHalfTypeKind => Some(16),
            LLVMTypeKind::LLVMFloatTypeKind => Some(32),
            LLVMTypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Whether this is an integer, a pointer or one of those floats.
    pub fn is_plain_scalar(self) -> bool {
        self.is_pointer() || self.int_width().or(self.float_width()).is_some()
    }
}

impl Block<'_> {
    /// Lays this block out in front of another of its function.
    pub fn move_before(self, other: Self) {
        assert!(self != other && self.function() == other.function());
        llvm!(LLVMMoveBasicBlockBefore(self.0, other.0));
    }
}

impl<'ir> Builder<'ir> {
    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'ir>]) -> Value<'ir> {
        self.call(self.module().overloaded_intrinsic(name, arguments[0].ty()), arguments).value()
    }

    pub fn not(&self, value: Value<'ir>) -> Value<'ir> {
        Value::wrap(llvm!(LLVMBuildNot(self.raw, value.0, UNNAMED)))
    }

    pub fn divide_unsigned(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        assert!(left.ty() == right.ty());
        Value::wrap(llvm!(LLVMBuildUDiv(self.raw, left.0, right.0, UNNAMED)))
    }

    pub fn shift_right(&self, value: Value<'ir>, bits: Value<'ir>) -> Value<'ir> {
        assert!(value.ty() == bits.ty());
        Value::wrap(llvm!(LLVMBuildLShr(self.raw, value.0, bits.0, UNNAMED)))
    }
}

impl<'ir> Analyses<'ir> {
    /// Runs SROA, from a function pass. Every handle to an instruction of the body is dead afterwards.
    pub fn split_allocas(&mut self, function: Function<'ir>) {
        assert!(function.has_body());
        llvm!(rls_function_split_allocas(self.0, function.as_raw()));
    }
}
