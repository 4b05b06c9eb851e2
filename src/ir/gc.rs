//! Julia's allocator pools, and the instructions and attributes that GC lowering emits.

use std::ffi::{c_int, c_void};

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use once_cell::sync::Lazy;

use super::builder::UNNAMED;
use super::text::Text;
use super::{Builder, Call, Function, Inst, Module, Place, Type, Value};

unsafe extern "C" {
    fn rls_value_take_name(value: LLVMValueRef, from: LLVMValueRef);
    fn rls_function_each_call(
        function: LLVMValueRef,
        prefix: Text,
        state: *mut c_void,
        visit: unsafe extern "C" fn(*mut c_void, LLVMValueRef),
    );
    fn rls_module_add_function(
        module: LLVMModuleRef,
        name: Text,
        signature: LLVMTypeRef,
        own: RawPromises,
        result: RawPromises,
    ) -> LLVMValueRef;
    fn rls_call_adopt_attributes(call: LLVMValueRef, result: RawPromises);
}

/// The attributes that describe an allocator.
#[derive(Clone, Copy)]
pub enum Promise {
    NoUnwind,
    WillReturn,
    /// `allockind("alloc")`
    Allocates,
    /// `allocsize(index)`
    SizeIsArgument(u32),
    /// `memory(argmem: read, inaccessiblemem: readwrite)`
    ReadsOnlyArguments,
    /// `memory(argmem: readwrite, inaccessiblemem: readwrite)`
    AccessesOnlyArguments,
    NoAlias,
    NonNull,
    Aligned(u64),
    Dereferenceable(u64),
}

/// The shim's `RlsAttributes::Entry`: LLVM's number for the attribute, and its argument.
#[repr(C)]
struct RawPromise(u32, u64);

/// The shim's `RlsAttributes`.
#[repr(C)]
struct RawPromises(*const RawPromise, usize);

impl Promise {
    fn raw(self) -> RawPromise {
        // LLVM finds a kind by comparing its name with every other.
        macro_rules! known {
            ($name:literal, $value:expr) => {{
                static KIND: Lazy<u32> = Lazy::new(|| super::attributes::builtin_kind($name));
                RawPromise(*KIND, $value)
            }};
        }
        match self {
            Self::NoUnwind => known!("nounwind", 0),
            Self::WillReturn => known!("willreturn", 0),
            Self::Allocates => known!("allockind", 1),
            // The low half would name an argument that counts elements.
            Self::SizeIsArgument(index) => {
                known!("allocsize", u64::from(index) << 32 | 0xffff_ffff)
            }
            Self::ReadsOnlyArguments => known!("memory", 0b11_01),
            Self::AccessesOnlyArguments => known!("memory", 0b11_11),
            Self::NoAlias => known!("noalias", 0),
            Self::NonNull => known!("nonnull", 0),
            Self::Aligned(bytes) => known!("align", bytes),
            Self::Dereferenceable(bytes) => known!("dereferenceable", bytes),
        }
    }
}

fn with_raw<T>(promises: &[Promise], call: impl FnOnce(RawPromises) -> T) -> T {
    let raw: Vec<RawPromise> = promises.iter().map(|promise| promise.raw()).collect();
    call(RawPromises(raw.as_ptr(), raw.len()))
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
        static FOUND: Lazy<Option<Pools>> = Lazy::new(|| {
            // SAFETY: dlsym reads only the terminated name. Julia's function has this signature
            // and only reads constant tables, and a null pointer becomes `None`.
            unsafe {
                let address = libc::dlsym(libc::RTLD_DEFAULT, c"jl_gc_classify_pools".as_ptr());
                std::mem::transmute::<*mut c_void, Option<_>>(address).map(Pools)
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
    /// Declares a function that the module does not have yet, with promises about it and its result.
    pub fn add_function(
        self,
        name: &str,
        signature: Type<'ir>,
        own: &[Promise],
        result: &[Promise],
    ) -> Function<'ir> {
        assert!(signature.is_function());
        Function(Value::wrap(with_raw(own, |own| {
            with_raw(result, |result| {
                llvm!(rls_module_add_function(self.0, Text::of(name), signature.0, own, result))
            })
        })))
    }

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

impl<'ir> Function<'ir> {
    /// A snapshot, in layout order, of the plain calls to functions named `julia.*`.
    pub fn julia_calls(self) -> Vec<Call<'ir>> {
        unsafe extern "C" fn keep(calls: *mut c_void, call: LLVMValueRef) {
            // SAFETY: `calls` is the vector below, which nothing else uses meanwhile.
            unsafe { &mut *calls.cast::<Vec<Call<'_>>>() }.push(Call(Inst(Value::wrap(call))));
        }
        let mut calls = Vec::with_capacity(32);
        let state = (&raw mut calls).cast();
        llvm!(rls_function_each_call(self.as_raw(), Text::of("julia."), state, keep));
        calls
    }
}

impl Call<'_> {
    /// Gives the call site its callee's attributes, if their types agree, and more for its result.
    pub fn adopt_attributes(self, result: &[Promise]) {
        with_raw(result, |result| llvm!(rls_call_adopt_attributes(self.as_raw(), result)));
    }

    /// The alignment that the call site gives its result.
    pub fn result_alignment(self) -> Option<u64> {
        let (index, kind) = (Place::Return.index(), Promise::Aligned(1).raw().0);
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
