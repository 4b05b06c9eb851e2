//! Attributes and metadata in bulk: copying, listing and dropping them.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::text::Sink;
use super::{Call, Function, Inst, Module, Place, Value};

unsafe extern "C" {
    fn rls_call_has_any_attribute(call: LLVMValueRef) -> bool;
    fn rls_attribute_print(attribute: LLVMAttributeRef, text: *mut Sink);
    fn rls_intrinsic_reset_attributes(function: LLVMValueRef);
}

/// A set of attributes, by name.
pub struct AttributeKinds {
    builtin: Vec<u32>,
    quoted: &'static [&'static str],
}

impl AttributeKinds {
    /// A built-in name that this LLVM lacks matches nothing.
    pub fn named(builtin: &[&str], quoted: &'static [&'static str]) -> Self {
        let kind =
            |name: &&str| llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        Self { builtin: builtin.iter().map(kind).collect(), quoted }
    }

    fn contains(&self, attribute: LLVMAttributeRef) -> bool {
        if llvm!(LLVMIsStringAttribute(attribute)) == 0 {
            return self.builtin.contains(&llvm!(LLVMGetEnumAttributeKind(attribute)));
        }
        let mut size = 0;
        let key = llvm!(LLVMGetStringAttributeKind(attribute, &mut size));
        let key = llvm!(std::slice::from_raw_parts(key.cast::<u8>(), size as usize));
        self.quoted.iter().any(|quoted| quoted.as_bytes() == key)
    }
}

macro_rules! attribute_lists {
    ($holder:ident, $count:ident, $list:ident, $remove:ident) => {
        impl $holder<'_> {
            fn listed_attributes(self, place: Place) -> Vec<LLVMAttributeRef> {
                let count = llvm!($count(self.as_raw(), place.index()));
                let mut attributes = vec![std::ptr::null_mut(); count as usize];
                if count > 0 {
                    llvm!($list(self.as_raw(), place.index(), attributes.as_mut_ptr()));
                }
                attributes
            }

            /// The attributes written here, as IR text.
            pub fn attribute_texts(self, place: Place) -> Vec<String> {
                let print = |attribute| {
                    let mut text = String::new();
                    llvm!(rls_attribute_print(attribute, (&raw mut text).cast()));
                    text
                };
                self.listed_attributes(place).into_iter().map(print).collect()
            }

            /// Removes the built-in attributes of a set.
            pub fn drop_attributes(self, place: Place, kinds: &AttributeKinds) {
                for attribute in self.listed_attributes(place) {
                    if llvm!(LLVMIsStringAttribute(attribute)) == 0 && kinds.contains(attribute) {
                        let kind = llvm!(LLVMGetEnumAttributeKind(attribute));
                        llvm!($remove(self.as_raw(), place.index(), kind));
                    }
                }
            }
        }
    };
}

attribute_lists!(
    Function,
    LLVMGetAttributeCountAtIndex,
    LLVMGetAttributesAtIndex,
    LLVMRemoveEnumAttributeAtIndex
);

attribute_lists!(
    Call,
    LLVMGetCallSiteAttributeCount,
    LLVMGetCallSiteAttributes,
    LLVMRemoveCallSiteEnumAttribute
);

impl<'ir> Call<'ir> {
    /// Whether the call site has an attribute, in any place.
    pub fn has_any_attribute(self) -> bool {
        llvm!(rls_call_has_any_attribute(self.as_raw()))
    }

    /// Adds at `place` the attributes that another call has at a place of its own.
    pub fn inherit_attributes(self, place: Place, source: (Self, Place), except: &AttributeKinds) {
        for attribute in source.0.listed_attributes(source.1) {
            if !except.contains(attribute) {
                llvm!(LLVMAddCallSiteAttribute(self.as_raw(), place.index(), attribute));
            }
        }
    }
}

impl Function<'_> {
    /// Gives an intrinsic the attributes that LLVM defines it with, and no others.
    pub fn reset_intrinsic_attributes(self) {
        assert!(self.is_intrinsic());
        llvm!(rls_intrinsic_reset_attributes(self.as_raw()));
    }
}

/// A set of kinds of metadata.
pub struct MetadataKinds(Vec<u32>);

impl Module<'_> {
    pub fn metadata_kinds(self, names: &[&str]) -> MetadataKinds {
        let kind = |name: &&str| {
            llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
        };
        MetadataKinds(names.iter().map(kind).collect())
    }
}

impl<'ir> Inst<'ir> {
    /// Removes all metadata but the debug location and these kinds.
    pub fn keep_only_metadata(self, kept: &MetadataKinds) {
        /// LLVM fixes the number of `!dbg`. Despite its name, the function below lists that too.
        const DEBUG_LOCATION: u32 = 0;
        if llvm!(LLVMHasMetadata(self.as_raw())) == 0 {
            return;
        }
        let mut count = 0;
        let entries =
            llvm!(LLVMInstructionGetAllMetadataOtherThanDebugLoc(self.as_raw(), &mut count));
        for index in 0..count as u32 {
            let kind = llvm!(LLVMValueMetadataEntriesGetKind(entries, index));
            if kind != DEBUG_LOCATION && !kept.0.contains(&kind) {
                llvm!(LLVMSetMetadata(self.as_raw(), kind, std::ptr::null_mut()));
            }
        }
        llvm!(LLVMDisposeValueMetadataEntries(entries));
    }

    /// The operands of the node attached under `name`.
    pub fn attached_node(self, name: &str) -> Option<Vec<NodeOperand<'ir>>> {
        if llvm!(LLVMHasMetadata(self.as_raw())) == 0 {
            return None;
        }
        let node = Value::maybe(llvm!(LLVMGetMetadata(self.as_raw(), self.metadata_kind(name))));
        NodeOperand(node).operands()
    }

    /// Attaches a node with these operands under `name`.
    pub fn attach_node(self, name: &str, operands: &[NodeOperand<'ir>]) {
        let mut raw: Vec<_> = (operands.iter())
            .map(|operand| operand.0.map(|value| llvm!(LLVMValueAsMetadata(value.0))))
            .map(|operand| operand.unwrap_or(std::ptr::null_mut()))
            .collect();
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let node = llvm!(LLVMMDNodeInContext2(context, raw.as_mut_ptr(), raw.len()));
        let node = llvm!(LLVMMetadataAsValue(context, node));
        llvm!(LLVMSetMetadata(self.as_raw(), self.metadata_kind(name), node));
    }
}

/// An operand of a metadata node: another node, a string, a constant or null.
#[derive(Clone, Copy)]
pub struct NodeOperand<'ir>(Option<Value<'ir>>);

impl NodeOperand<'_> {
    /// The operands, if this is a node.
    pub fn operands(self) -> Option<Vec<Self>> {
        let node = self.0.filter(|value| !llvm!(LLVMIsAMDNode(value.0)).is_null())?;
        let mut raw = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node.0)) as usize];
        llvm!(LLVMGetMDNodeOperands(node.0, raw.as_mut_ptr()));
        Some(raw.into_iter().map(|operand| Self(Value::maybe(operand))).collect())
    }

    pub fn as_uint(self) -> Option<u64> {
        self.0?.as_uint()
    }

    /// Whether this is the string `text`.
    pub fn is_text(self, text: &str) -> bool {
        let Some(value) = self.0 else { return false };
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(value.0, &mut length));
        // SAFETY: unless it is null, LLVM's context owns `length` bytes at `start`.
        !start.is_null()
            && unsafe { std::slice::from_raw_parts(start.cast::<u8>(), length as usize) }
                == text.as_bytes()
    }
}
