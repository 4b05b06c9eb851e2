//! Moving code while LLVM's analyses stay right, the queries that decide it, and remarks.

use std::ffi::{CStr, c_char, c_void};

use inkwell::AtomicOrdering;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::builder::UNNAMED;
use super::julia::Intrinsic;
use super::text::Text;
use super::{Analyses, Block, Builder, Call, Function, Inst, Loop, Module, Opcode, Type, Value};

type Visit = unsafe extern "C" fn(*mut c_void, LLVMValueRef, Text);

unsafe extern "C" {
    fn rls_analyses_moved(analyses: Opaque, inst: LLVMValueRef, first: bool);
    fn rls_analyses_inserted(analyses: Opaque, inst: LLVMValueRef, first: bool);
    fn rls_analyses_erasing(analyses: Opaque, inst: LLVMValueRef);
    fn rls_analyses_may_overlap(analyses: Opaque, store: LLVMValueRef, load: LLVMValueRef) -> bool;
    fn rls_analyses_may_modify(analyses: Opaque, inst: LLVMValueRef, load: LLVMValueRef) -> bool;
    fn rls_loop_each_direct_call(the_loop: Opaque, state: *mut c_void, visit: Visit);
    fn rls_inst_forget_conditions(inst: LLVMValueRef);
    fn rls_call_bundle_of_operand(call: LLVMValueRef, index: u32) -> Text;
    fn rls_function_is_interposable(function: LLVMValueRef) -> bool;
    fn rls_promote_allocas(function: LLVMValueRef, list: *const LLVMValueRef, count: usize)
    -> bool;
    fn rls_remarks_wanted(inst: LLVMValueRef, pass: *const c_char) -> bool;
    fn rls_remark(inst: LLVMValueRef, pass: *const c_char, kind: Remark, name: Text, text: Text);
}

/// In a loop pass, these edits keep MemorySSA and ScalarEvolution up to date.
impl<'ir> Analyses<'ir> {
    /// Moves `inst` to just before the terminator of `block`.
    pub fn move_to_end(&self, inst: Inst<'ir>, block: Block<'ir>) {
        inst.move_before(block.terminator());
        llvm!(rls_analyses_moved(self.0, inst.placed(), false));
    }

    /// Records a new instruction that stands first after the phis or last before the terminator.
    pub fn inserted(&self, inst: Inst<'ir>) {
        let first = inst.block().first_insertion_point() == Some(inst);
        assert!(first || inst.next().is_some_and(Inst::is_terminator));
        llvm!(rls_analyses_inserted(self.0, inst.placed(), first));
    }

    pub fn erase(&self, inst: Inst<'ir>) {
        llvm!(rls_analyses_erasing(self.0, inst.placed()));
        inst.erase();
    }

    /// Whether a store may write what a load reads. Atomic ordering plays no part.
    pub fn may_overlap(&self, store: Inst<'ir>, load: Inst<'ir>) -> bool {
        assert!(store.opcode() == Opcode::Store && load.opcode() == Opcode::Load);
        llvm!(rls_analyses_may_overlap(self.0, store.placed(), load.placed()))
    }

    /// Whether `load` may give another value after `inst` than before it.
    pub fn may_modify(&self, inst: Inst<'ir>, load: Inst<'ir>) -> bool {
        assert!(load.opcode() == Opcode::Load);
        llvm!(rls_analyses_may_modify(self.0, inst.placed(), load.placed()))
    }
}

impl<'ir> Loop<'_, 'ir> {
    /// The calls in the loop and its inner loops to Julia's intrinsics, but for `julia.gc_loaded`.
    pub fn julia_calls(self) -> Vec<(Intrinsic, Call<'ir>)> {
        unsafe extern "C" fn visit(found: *mut c_void, call: LLVMValueRef, callee: Text) {
            // SAFETY: `found` is the vector below, and nothing is renamed during the walk.
            let (found, callee) =
                unsafe { (&mut *found.cast::<Vec<(Intrinsic, Call<'_>)>>(), callee.bytes()) };
            if let Some(intrinsic) = Intrinsic::named(callee).filter(|&i| i != Intrinsic::GcLoaded)
            {
                found.push((intrinsic, Call(Inst(Value::wrap(call)))));
            }
        }
        let mut found = Vec::new();
        llvm!(rls_loop_each_direct_call(self.0, (&raw mut found).cast(), visit));
        found
    }
}

/// Which of `-pass-remarks`, `-pass-remarks-missed` and `-pass-remarks-analysis` shows a remark.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remark {
    Passed,
    Missed,
    Analysis,
}

impl Inst<'_> {
    /// Drops the metadata and attributes that may hold only under the conditions of its old place.
    pub fn forget_conditions(self) {
        llvm!(rls_inst_forget_conditions(self.placed()));
    }

    /// The ordering of a load or a store.
    pub fn access_ordering(self) -> Option<AtomicOrdering> {
        matches!(self.opcode(), Opcode::Load | Opcode::Store)
            .then(|| llvm!(LLVMGetOrdering(self.as_raw())).into())
    }

    /// Emits an optimisation remark at this instruction. `text` runs only if someone listens.
    pub fn remark(
        self,
        pass: &'static CStr,
        kind: Remark,
        name: &str,
        text: impl FnOnce() -> String,
    ) {
        if self.wants_remarks(pass) {
            let (inst, name, text) = (self.placed(), Text::of(name), text());
            super::watch::remarking_on(self, || {
                llvm!(rls_remark(inst, pass.as_ptr(), kind, name, Text::of(&text)));
            });
        }
    }

    pub fn wants_remarks(self, pass: &'static CStr) -> bool {
        llvm!(rls_remarks_wanted(self.placed(), pass.as_ptr()))
    }
}

impl Call<'_> {
    /// Whether operand `index` belongs to the operand bundle `tag`.
    pub fn is_in_bundle(self, index: u32, tag: &str) -> bool {
        assert!(index < self.operand_count());
        llvm!(rls_call_bundle_of_operand(self.as_raw(), index).bytes()) == tag.as_bytes()
    }
}

impl Value<'_> {
    /// True for `undef` and `poison`.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }
}

impl Type<'_> {
    /// Whether this is, or holds, a pointer of any address space.
    pub fn has_pointer(self) -> bool {
        self.is_pointer() || self.contained().into_iter().any(Self::has_pointer)
    }
}

impl Function<'_> {
    /// Whether the linker may put another body in place of this one.
    pub fn may_be_interposed(self) -> bool {
        llvm!(rls_function_is_interposable(self.as_raw()))
    }
}

impl<'ir> Module<'ir> {
    /// A constant pointer to an address of this process.
    pub fn pointer_to_address(self, address: usize) -> Value<'ir> {
        let number = self.size_type().const_int(address as i64);
        Value::wrap(llvm!(LLVMConstIntToPtr(number.0, self.pointer_type(0).0)))
    }
}

impl<'ir> Builder<'ir> {
    /// Field `index` of a struct value.
    pub fn struct_field(&self, aggregate: Value<'ir>, index: u32) -> Value<'ir> {
        assert!(!aggregate.ty().is_vector() && (index as usize) < aggregate.ty().contained().len());
        Value::wrap(llvm!(LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED)))
    }
}

/// Local variables that a pass reads and writes freely and then turns into SSA values.
///
/// LLVM frees their loads and stores at that point, so none is ever handed out.
#[derive(Default)]
pub struct Variables<'ir>(Vec<Inst<'ir>>);

/// One of [`Variables`].
#[derive(Clone, Copy)]
pub struct Variable(usize);

impl<'ir> Variables<'ir> {
    /// A variable that holds `initial`, a constant, when `function` starts.
    pub fn declare(&mut self, function: Function<'ir>, initial: Value<'ir>) -> Variable {
        let start = function.entry().first_insertion_point().expect("an entry block has one");
        let builder = Builder::before(start);
        let slot = builder.alloca(initial.ty(), 8, "");
        builder.store(initial, slot.value());
        self.0.push(slot);
        Variable(self.0.len() - 1)
    }

    /// The value is a copy of the load, which outlives it.
    pub fn read(&self, builder: &Builder<'ir>, variable: Variable) -> Value<'ir> {
        let slot = self.0[variable.0];
        let load = builder.load(slot.allocated_type().expect("an alloca"), slot.value());
        let copy = llvm!(LLVMBuildSelect(
            builder.raw,
            builder.module().int_type(1).const_int(1).0,
            load.as_raw(),
            load.as_raw(),
            UNNAMED
        ));
        Value::wrap(copy)
    }

    pub fn write(&self, builder: &Builder<'ir>, variable: Variable, value: Value<'ir>) {
        builder.store(value, self.0[variable.0].value());
    }

    /// Replaces the variables by SSA values.
    pub fn promote(self) {
        let Some(function) = self.0.first().map(|slot| slot.function()) else { return };
        let loads = self.0.iter().flat_map(|slot| slot.users());
        let copies: rustc_hash::FxHashSet<Inst> = loads.flat_map(|load| load.users()).collect();
        let slots: Vec<LLVMValueRef> = self.0.iter().map(|slot| slot.placed()).collect();
        assert!(llvm!(rls_promote_allocas(function.as_raw(), slots.as_ptr(), slots.len())));
        copies.into_iter().for_each(|copy| copy.replace_with(copy.operand(1)));
    }
}

/// Whether the collector is Julia's own generational one, whose barrier only remembers the parent.
/// Outside Julia it is taken to be.
pub fn collector_is_generational() -> bool {
    static STOCK: once_cell::sync::Lazy<bool> = once_cell::sync::Lazy::new(|| {
        // SAFETY: dlsym reads only the terminated name, and a null pointer becomes `None`. Julia's
        // function has this signature and returns a constant string.
        unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, c"jl_gc_active_impl".as_ptr());
            let name: Option<extern "C" fn() -> *const c_char> = std::mem::transmute(address);
            name.is_none_or(|name| CStr::from_ptr(name()).to_string_lossy().contains("stock"))
        }
    });
    *STOCK
}
