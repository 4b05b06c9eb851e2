//! Values and their uses.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::text::{Text, take_message};
use super::{Function, Inst, Type};

unsafe extern "C" {
    fn rls_use_operand_index(edge: LLVMUseRef) -> u32;
    fn rls_value_is_used_by_metadata(value: LLVMValueRef) -> bool;
}

/// Anything that can be an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'ir>(pub(super) LLVMValueRef, PhantomData<&'ir ()>);

/// One operand slot of a user.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Use<'ir> {
    pub user: Value<'ir>,
    pub index: u32,
}

impl<'ir> Value<'ir> {
    pub(super) fn wrap(raw: LLVMValueRef) -> Self {
        Self::maybe(raw).expect("LLVM has no such value: was the instruction erased?")
    }

    pub(super) fn maybe(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The handle that LLVM's C API takes.
    pub fn as_raw(self) -> LLVMValueRef {
        self.0
    }

    pub fn ty(self) -> Type<'ir> {
        Type::wrap(llvm!(LLVMTypeOf(self.0)))
    }

    /// A copy of the name, which is empty if the value has none.
    pub fn name(self) -> String {
        self.with_name(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// Looks at the name without copying it. `look` must not rename the value.
    pub(super) fn with_name<T>(self, look: impl FnOnce(&[u8]) -> T) -> T {
        look(llvm!(Text::returned_by(|size| LLVMGetValueName2(self.0, size)).bytes()))
    }

    pub fn is_named(self, name: &str) -> bool {
        self.with_name(|own| own == name.as_bytes())
    }

    pub fn name_starts_with(self, prefix: &str) -> bool {
        self.with_name(|own| own.starts_with(prefix.as_bytes()))
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn as_inst(self) -> Option<Inst<'ir>> {
        Self::maybe(llvm!(LLVMIsAInstruction(self.0))).map(Inst)
    }

    pub fn as_function(self) -> Option<Function<'ir>> {
        Self::maybe(llvm!(LLVMIsAFunction(self.0))).map(Function)
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.0)).is_null()
    }

    /// True for globals and functions too.
    pub fn is_constant(self) -> bool {
        !llvm!(LLVMIsAConstant(self.0)).is_null()
    }

    pub fn is_global_variable(self) -> bool {
        !llvm!(LLVMIsAGlobalVariable(self.0)).is_null()
    }

    pub fn is_inline_asm(self) -> bool {
        !llvm!(LLVMIsAInlineAsm(self.0)).is_null()
    }

    /// True for a constant zero or null.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// An integer constant of at most 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// An integer constant of at most 64 bits, zero-extended.
    pub fn as_uint(self) -> Option<u64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    fn is_small_int(self) -> bool {
        !llvm!(LLVMIsAConstantInt(self.0)).is_null()
            && self.ty().int_width().is_some_and(|width| width <= 64)
    }

    /// The number of operands of an instruction or a constant; zero for any other value.
    pub fn operand_count(self) -> u32 {
        if llvm!(LLVMIsAUser(self.0)).is_null() {
            0
        } else {
            llvm!(LLVMGetNumOperands(self.0)) as u32
        }
    }

    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count(), "operand {index} of {self}");
        Self::wrap(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    /// Whether debug info refers to the value, which does not count as a use.
    pub fn is_in_debug_info(self) -> bool {
        llvm!(rls_value_is_used_by_metadata(self.0))
    }

    /// A snapshot of the uses, which stays valid while they are edited.
    pub fn uses(self) -> Vec<Use<'ir>> {
        let mut uses = Vec::new();
        let mut edge = llvm!(LLVMGetFirstUse(self.0));
        while !edge.is_null() {
            let user = Self::wrap(llvm!(LLVMGetUser(edge)));
            uses.push(Use { user, index: llvm!(rls_use_operand_index(edge)) });
            edge = llvm!(LLVMGetNextUse(edge));
        }
        uses
    }

    /// The instructions that use this value, once for each use.
    pub fn users(self) -> impl Iterator<Item = Inst<'ir>> {
        self.uses().into_iter().filter_map(|edge| edge.user.as_inst())
    }

    pub fn replace_all_uses_with(self, other: Self) {
        assert!(self != other && self.ty() == other.ty(), "replacing {self} with {other}");
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(take_message(llvm!(LLVMPrintValueToString(self.0))).trim())
    }
}

impl std::fmt::Debug for Value<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}

/// Declares a view that is a more special kind of another.
macro_rules! subclass {
    ($(#[$doc:meta])* $name:ident: $parent:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name<'ir>(pub(super) $parent<'ir>);

        impl<'ir> std::ops::Deref for $name<'ir> {
            type Target = $parent<'ir>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}
pub(super) use subclass;
