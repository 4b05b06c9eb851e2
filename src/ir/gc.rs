//! Julia's allocator pools, and the instructions and attributes that GC lowering emits.

use std::ffi::c_int;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::builder::UNNAMED;
use super::{Builder, Call, Function, Inst, Module, Place, Type, Value};

unsafe extern "C" {
    fn rls_value_take_name(value: LLVMValueRef, from: LLVMValueRef);
    fn rls_call_adopt_attributes(call: LLVMValueRef, function: LLVMValueRef);
    fn rls_function_add_attributes(
        function: LLVMValueRef,
        index: u32,
        attributes: *const LLVMAttributeRef,
        count: usize,
    );
}

/// The running Julia's division of small objects into pools by size.
#[derive(Clone, Copy)]
pub struct Pools(extern "C" fn(usize, &mut c_int) -> c_int);

/// One of a thread's pools.
pub struct Pool {
    /// Its offset in the thread's state.
    pub offset: c_int,
    /// The size of its cells, tag included.
    pub cell_size: c_int,
}

impl Pools {
    /// `None` in a process that is not Julia.
    pub fn of_running_julia() -> Option<Self> {
        static FOUND: once_cell::sync::Lazy<Option<Pools>> = once_cell::sync::Lazy::new(|| {
            // SAFETY: dlsym reads only the terminated name. Julia's function has this signature
            // and only reads constant tables, and a null pointer becomes `None`.
            unsafe {
                let address = libc::dlsym(libc::RTLD_DEFAULT, c"jl_gc_classify_pools".as_ptr());
                std::mem::transmute::<*mut libc::c_void, Option<_>>(address).map(Pools)
            }
        });
        *FOUND
    }

    /// The pool for objects with `size` bytes of fields, unless they are too big for any.
    pub fn for_size(self, size: u64) -> Option<Pool> {
        let mut cell_size = 0;
        let offset = (self.0)(usize::try_from(size).ok()?, &mut cell_size);
        (offset >= 0).then_some(Pool { offset, cell_size })
    }
}

/// A type-based alias analysis access tag.
#[derive(Clone, Copy)]
pub struct AliasTag<'ir>(Value<'ir>);

impl<'ir> Module<'ir> {
    /// The tag of a direct child of the root of Julia's alias classes, such as `jtbaa_gcframe`.
    pub fn julia_alias_tag(self, class: &str) -> AliasTag<'ir> {
        let context = self.context();
        let text =
            |text: &str| llvm!(LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len()));
        let node = |parts: &mut [LLVMMetadataRef]| {
            llvm!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()))
        };
        let (julia, offset) =
            (text("jtbaa"), llvm!(LLVMValueAsMetadata(self.int_type(64).zero().0)));
        let parent = node(&mut [julia, node(&mut [julia]), offset]);
        let class = node(&mut [text(class), parent, offset]);
        let tag = node(&mut [class, class, offset]);
        AliasTag(Value::wrap(llvm!(LLVMMetadataAsValue(context, tag))))
    }
}

impl<'ir> Value<'ir> {
    /// Moves the name of `other` to this value.
    pub fn take_name(self, other: Self) {
        assert!(self != other);
        llvm!(rls_value_take_name(self.0, other.0));
    }
}

impl<'ir> Inst<'ir> {
    /// Sets the alignment of a load or a store, and its alias tag if there is one.
    pub fn describe_access(self, align: u32, tag: Option<AliasTag<'ir>>) -> Self {
        /// LLVM fixes the number of `!tbaa`.
        const TBAA: u32 = 1;
        assert!(self.accessed_pointer().is_some() && align.is_power_of_two());
        llvm!(LLVMSetAlignment(self.as_raw(), align));
        if let Some(AliasTag(tag)) = tag {
            llvm!(LLVMSetMetadata(self.as_raw(), TBAA, tag.0));
        }
        self
    }
}

impl Function<'_> {
    /// Adds several of LLVM's attributes, each with its number or zero.
    pub fn add_integer_attributes(self, place: Place, attributes: &[(&str, u64)]) {
        let context = self.module().context();
        let made: Vec<LLVMAttributeRef> = attributes
            .iter()
            .map(|&(name, value)| {
                let kind = super::attributes::builtin_kind(name);
                assert!(kind != 0, "LLVM has no attribute {name}");
                llvm!(LLVMCreateEnumAttribute(context, kind, value))
            })
            .collect();
        llvm!(rls_function_add_attributes(self.as_raw(), place.index(), made.as_ptr(), made.len()));
    }
}

impl<'ir> Call<'ir> {
    /// Replaces the attributes of the call site by those of `function`.
    pub fn adopt_attributes(self, function: Function<'ir>) {
        assert!(self.signature() == function.signature());
        llvm!(rls_call_adopt_attributes(self.as_raw(), function.as_raw()));
    }

    /// The alignment that the call site gives its result.
    pub fn result_alignment(self) -> Option<u64> {
        let (index, kind) = (Place::Return.index(), super::attributes::builtin_kind("align"));
        let found = llvm!(LLVMGetCallSiteEnumAttribute(self.as_raw(), index, kind));
        (!found.is_null()).then(|| llvm!(LLVMGetEnumAttributeValue(found)))
    }
}

impl<'ir> Builder<'ir> {
    /// Room for `count` values of type `ty`.
    pub fn array_alloca(&self, ty: Type<'ir>, count: Value<'ir>, align: u32) -> Inst<'ir> {
        let alloca = llvm!(LLVMBuildArrayAlloca(self.raw, ty.0, count.0, UNNAMED));
        llvm!(LLVMSetAlignment(alloca, align));
        Self::made(alloca)
    }

    /// The address of element `index` of an array of `ty`, marked inbounds.
    pub fn element(&self, ty: Type<'ir>, array: Value<'ir>, mut index: Value<'ir>) -> Value<'ir> {
        assert!(array.ty().is_pointer());
        Value::wrap(llvm!(LLVMBuildInBoundsGEP2(self.raw, ty.0, array.0, &mut index.0, 1, UNNAMED)))
    }

    /// A `freeze`, which never folds.
    pub fn frozen(&self, value: Value<'ir>) -> Inst<'ir> {
        Self::made(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }
}
