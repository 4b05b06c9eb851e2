//! Taking structs and arrays apart, and putting them together.

use llvm_sys::LLVMTypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind};
use llvm_sys::core::*;

use super::builder::UNNAMED;
use super::{Builder, Inst, Opcode, Type, Value};

impl Type<'_> {
    /// The number of members of a struct or an array.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            LLVMStructTypeKind => Some(llvm!(LLVMCountStructElementTypes(self.0)).into()),
            LLVMArrayTypeKind => Some(llvm!(LLVMGetArrayLength2(self.0))),
            _ => None,
        }
    }

    /// The type of one member of a struct or an array.
    pub fn member(self, index: u32) -> Self {
        assert!(self.member_count().is_some_and(|count| u64::from(index) < count));
        Self::wrap(match self.kind() {
            LLVMStructTypeKind => llvm!(LLVMStructGetTypeAtIndex(self.0, index)),
            _ => llvm!(LLVMGetElementType(self.0)),
        })
    }
}

impl Value<'_> {
    /// Whether this is a constant struct, array or vector whose operands are its members.
    pub fn is_constant_list(self) -> bool {
        [LLVMIsAConstantStruct, LLVMIsAConstantArray, LLVMIsAConstantVector]
            .iter()
            .any(|is_a| !llvm!(is_a(self.0)).is_null())
    }
}

impl Inst<'_> {
    /// The indices of an extractvalue or an insertvalue, outermost first.
    pub fn member_path(self) -> Vec<u32> {
        assert!(matches!(self.opcode(), Opcode::ExtractValue | Opcode::InsertValue));
        let count = llvm!(LLVMGetNumIndices(self.as_raw())) as usize;
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.as_raw()), count)).to_vec()
    }
}

impl<'ir> Builder<'ir> {
    /// The member of a struct or an array that `path` leads to.
    pub fn member(&self, aggregate: Value<'ir>, path: &[u32]) -> Value<'ir> {
        path.iter().fold(aggregate, |outer, &index| {
            assert!(outer.ty().member_count().is_some_and(|count| u64::from(index) < count));
            Value::wrap(llvm!(LLVMBuildExtractValue(self.raw, outer.0, index, UNNAMED)))
        })
    }

    /// `outer`, with `new` as the member or the lane that `path` leads to.
    pub fn with_member(&self, outer: Value<'ir>, path: &[u32], new: Value<'ir>) -> Value<'ir> {
        let Some((&index, rest)) = path.split_first() else { return new };
        if outer.ty().is_vector() {
            assert!(rest.is_empty() && outer.ty().scalar() == new.ty());
            let lane = self.module().int_type(32).const_int(index.into()).0;
            return Value::wrap(llvm!(LLVMBuildInsertElement(
                self.raw, outer.0, new.0, lane, UNNAMED
            )));
        }
        let new = match rest {
            [] => new,
            _ => self.with_member(self.member(outer, &[index]), rest, new),
        };
        assert!(outer.ty().member(index) == new.ty());
        Value::wrap(llvm!(LLVMBuildInsertValue(self.raw, outer.0, new.0, index, UNNAMED)))
    }
}
