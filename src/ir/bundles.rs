//! Operand bundles, and making one call in the image of another.

use std::ops::Range;

use llvm_sys::LLVMTypeKind::LLVMFunctionTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::builder::UNNAMED;
use super::text::Text;
use super::{Analyses, Block, Builder, Call, Function, Module, Opcode, Place, Type, Value};

unsafe extern "C" {
    fn rls_call_bundle_span(call: LLVMValueRef, index: u32, begin: &mut u32, end: &mut u32)
    -> Text;
    fn rls_call_is_to_c_library(analyses: Opaque, call: LLVMValueRef) -> bool;
}

const ELEMENT_TYPE: &str = "elementtype";

/// An operand bundle of a call.
#[derive(Clone, Debug)]
pub struct Bundle<'ir> {
    pub tag: &'ir [u8],
    /// Where its values are among the call's operands.
    pub operands: Range<u32>,
}

/// The tag and the values of a bundle that is yet to be made.
pub type NewBundle<'ir> = (&'ir [u8], Vec<Value<'ir>>);

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Convention {
    C = 0,
    Fast = 8,
    Cold = 9,
    PreserveMost = 14,
}

impl<'ir> Call<'ir> {
    pub fn bundles(self) -> impl Iterator<Item = Bundle<'ir>> {
        (0..llvm!(LLVMGetNumOperandBundles(self.as_raw()))).map(move |index| {
            let Range { mut start, mut end } = 0..0;
            let tag = llvm!(rls_call_bundle_span(self.as_raw(), index, &mut start, &mut end));
            // The context owns the tags.
            Bundle { tag: llvm!(tag.bytes()), operands: start..end }
        })
    }

    /// Where the values of the first bundle with this tag are among the operands.
    pub fn bundle(self, tag: &str) -> Option<Range<u32>> {
        self.bundles().find(|bundle| bundle.tag == tag.as_bytes()).map(|bundle| bundle.operands)
    }

    /// The bundles, ready to be given to another call.
    pub fn copied_bundles(self) -> Vec<NewBundle<'ir>> {
        let values = |operands: Range<u32>| operands.map(|index| self.operand(index)).collect();
        self.bundles().map(|bundle| (bundle.tag, values(bundle.operands))).collect()
    }

    /// Where an invoke returns to, and where it unwinds to.
    pub fn invoke_targets(self) -> Option<(Block<'ir>, Block<'ir>)> {
        (self.opcode() == Opcode::Invoke).then(|| {
            let normal = Block::wrap(llvm!(LLVMGetNormalDest(self.as_raw())));
            (normal, Block::wrap(llvm!(LLVMGetUnwindDest(self.as_raw()))))
        })
    }

    pub fn use_convention(self, convention: Convention) {
        llvm!(LLVMSetInstructionCallConv(self.as_raw(), convention as u32));
    }

    /// The type in an argument's `elementtype` attribute.
    pub fn element_type(self, argument: u32) -> Option<Type<'ir>> {
        let index = Place::Parameter(argument).index();
        let found = llvm!(LLVMGetCallSiteEnumAttribute(self.as_raw(), index, element_type_kind()));
        (!found.is_null()).then(|| Type::wrap(llvm!(LLVMGetTypeAttributeValue(found))))
    }

    pub fn set_element_type(self, argument: u32, ty: Type<'ir>) {
        assert!(argument < self.argument_count());
        let context = llvm!(LLVMGetTypeContext(ty.0));
        let attribute = llvm!(LLVMCreateTypeAttribute(context, element_type_kind(), ty.0));
        let index = Place::Parameter(argument).index();
        llvm!(LLVMAddCallSiteAttribute(self.as_raw(), index, attribute));
    }
}

fn element_type_kind() -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(ELEMENT_TYPE.as_ptr().cast(), ELEMENT_TYPE.len()))
}

impl Function<'_> {
    pub fn use_convention(self, convention: Convention) {
        llvm!(LLVMSetFunctionCallConv(self.as_raw(), convention as u32));
    }
}

impl Type<'_> {
    /// Whether this is the type of a function with `...` among its parameters.
    pub fn takes_varargs(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0) == LLVMFunctionTypeKind && LLVMIsFunctionVarArg(self.0) != 0)
    }
}

impl<'ir> Module<'ir> {
    /// Declares one of LLVM's intrinsics, for the types that it is overloaded on.
    pub fn overloaded_intrinsic(self, name: &str, overload: Type<'ir>) -> Function<'ir> {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic {name}");
        let mut types = [overload.0];
        Function(Value::wrap(llvm!(LLVMGetIntrinsicDeclaration(self.0, id, types.as_mut_ptr(), 1))))
    }
}

impl<'ir> Analyses<'ir> {
    /// Whether LLVM knows the callee as a function of the target's C library. Not for a loop pass.
    pub fn calls_c_library(&self, call: Call<'ir>) -> bool {
        llvm!(rls_call_is_to_c_library(self.0, call.placed()))
    }
}

impl<'ir> Builder<'ir> {
    /// A call or an invoke with the convention, the tail marker and the successors of `model`,
    /// which the caller goes on to erase. It has no attributes.
    pub fn call_like(
        &self,
        model: Call<'ir>,
        (signature, target): (Type<'ir>, Value<'ir>),
        arguments: &[Value<'ir>],
        bundles: &[NewBundle<'ir>],
    ) -> Call<'ir> {
        assert!(signature.is_function() && model.opcode() != Opcode::CallBr);
        let raw = |values: &[Value<'ir>]| values.iter().map(|value| value.0).collect::<Vec<_>>();
        let mut arguments = raw(arguments);
        let mut bundles: Vec<_> = (bundles.iter())
            .map(|(tag, values)| {
                let (mut values, count) = (raw(values), values.len() as u32);
                let name = tag.as_ptr().cast();
                llvm!(LLVMCreateOperandBundle(name, tag.len(), values.as_mut_ptr(), count))
            })
            .collect();
        let call = match model.invoke_targets() {
            Some((normal, unwind)) => llvm!(LLVMBuildInvokeWithOperandBundles(
                self.raw,
                signature.0,
                target.0,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                normal.0,
                unwind.0,
                bundles.as_mut_ptr(),
                bundles.len() as u32,
                UNNAMED,
            )),
            None => {
                let call = llvm!(LLVMBuildCallWithOperandBundles(
                    self.raw,
                    signature.0,
                    target.0,
                    arguments.as_mut_ptr(),
                    arguments.len() as u32,
                    bundles.as_mut_ptr(),
                    bundles.len() as u32,
                    UNNAMED,
                ));
                llvm!(LLVMSetTailCallKind(call, LLVMGetTailCallKind(model.as_raw())));
                call
            }
        };
        bundles.into_iter().for_each(|bundle| llvm!(LLVMDisposeOperandBundle(bundle)));
        llvm!(LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(model.as_raw())));
        Call(Self::made(call))
    }
}
