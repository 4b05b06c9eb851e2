//! The small sequences that the lowering is made of.
//!
//! Every access to the slot or the buffer is volatile, since a signal handler sees them, and is
//! tagged, since a reset cannot tear it.

use std::mem::offset_of;

use super::layout::{Home, Layout};
use super::tag;
use crate::abi::{SLOT_STRIDE, Site, Slot, Verdict, symbol};
use crate::ir::AtomicOrdering::{NotAtomic, Release};
use crate::ir::julia::Intrinsic;
use crate::ir::{
    Attribute, Builder, Call, Convention, Function, Inst, IntPredicate, Module, Place, Type, Value,
};

pub struct Emitter<'ir> {
    pub layout: Layout,
    pub module: Module<'ir>,
    pub pgcstack: Value<'ir>,
}

/// The address of the running thread's slot and the task's scope.
#[derive(Clone, Copy)]
pub struct Binding<'ir> {
    pub slot: Value<'ir>,
    pub scope: Value<'ir>,
}

impl<'ir> Emitter<'ir> {
    /// Makes sure that the task is known from the function's first instruction on.
    pub fn new(function: Function<'ir>, layout: Layout) -> Self {
        Self { layout, module: function.module(), pgcstack: function.pgcstack_from_the_start().0 }
    }

    pub fn pointer(&self) -> Type<'ir> {
        self.module.pointer_type(0)
    }

    pub fn task_field(&self, at: &Builder<'ir>, offset: usize) -> Value<'ir> {
        at.offset(self.pgcstack, offset as i64 - self.layout.gcstack as i64)
    }

    pub fn load_task_field(&self, at: &Builder<'ir>, offset: usize) -> Value<'ir> {
        at.load(self.pointer(), self.task_field(at, offset)).value()
    }

    pub fn ptls(&self, at: &Builder<'ir>) -> Value<'ir> {
        self.load_task_field(at, self.layout.ptls)
    }

    /// The address of the slot, which starts with the published region.
    pub fn slot(&self, at: &Builder<'ir>) -> Value<'ir> {
        const _: () = assert!(offset_of!(Slot, region) == 0);
        if let Home::TaskField(offset) = self.layout.home {
            return self.task_field(at, offset);
        }
        let tid = at.load(self.module.int_type(16), self.task_field(at, self.layout.tid));
        let size = self.module.size_type();
        let offset =
            at.mul(at.resize_unsigned(tid.value(), size), size.const_int(SLOT_STRIDE as i64));
        at.offset_by(self.module.declare_global(symbol::SLOTS, self.module.int_type(8)), offset)
    }

    pub fn binding(&self, at: &Builder<'ir>) -> Binding<'ir> {
        Binding { slot: self.slot(at), scope: self.load_task_field(at, self.layout.scope) }
    }

    /// Reads a word of the slot or of the buffer. An atomic load would not fold into a comparison.
    pub fn read(
        &self,
        at: &Builder<'ir>,
        ty: Type<'ir>,
        base: Value<'ir>,
        offset: usize,
    ) -> Value<'ir> {
        let load = at.volatile_load(ty, at.offset(base, offset as i64), NotAtomic);
        load.set_flag_metadata(tag::RESET_SAFE);
        load.value()
    }

    /// Writes a field of the buffer.
    pub fn write(&self, at: &Builder<'ir>, value: Value<'ir>, base: Value<'ir>, offset: usize) {
        let store = at.volatile_store(value, at.offset(base, offset as i64), NotAtomic);
        store.set_flag_metadata(tag::RESET_SAFE);
    }

    /// Nothing moves across the store, as a signal handler sees it.
    pub fn publish(&self, at: &Builder<'ir>, slot: Value<'ir>, word: Value<'ir>) {
        let store = at.volatile_store(word, slot, Release);
        store.set_flag_metadata(tag::RESET_SAFE);
        store.set_flag_metadata(tag::SLOT);
        at.signal_fence();
    }

    pub fn clear(&self, at: &Builder<'ir>, slot: Value<'ir>) {
        self.publish(at, slot, self.pointer().zero());
    }

    pub fn safepoint(&self, at: &Builder<'ir>) {
        let page = at.load(self.pointer(), at.offset(self.ptls(at), self.layout.safepoint as i64));
        self.root_live_values(at, page.value());
    }

    /// What LateLowerGC takes for a safepoint. It becomes one load from `readable`.
    pub fn root_live_values(&self, at: &Builder<'ir>, readable: Value<'ir>) {
        let signature = self.module.void_type().function(&[self.pointer()], false);
        at.signal_fence();
        at.call(self.module.declare_function(Intrinsic::Safepoint.name(), signature), &[readable]);
        at.signal_fence();
    }

    /// Calls one of the runtime's functions, none of which is called often.
    pub fn call_runtime(
        &self,
        at: &Builder<'ir>,
        name: &str,
        arguments: &[Value<'ir>],
    ) -> Call<'ir> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let callee = self
            .module
            .declare_function(name, self.module.void_type().function(&parameters, false));
        callee.add_attribute(Place::Function, Attribute::Builtin("cold"));
        at.call(callee, arguments)
    }

    /// A block before `position` that runs unless `key` is known not to be cancelled.
    pub fn unless_checked(
        &self,
        position: Inst<'ir>,
        slot: Value<'ir>,
        key: Value<'ir>,
    ) -> Builder<'ir> {
        let at = Builder::before(position);
        let checked = self.read(&at, self.pointer(), slot, offset_of!(Slot, checked));
        Builder::before(
            position.rarely_before(at.compare(IntPredicate::NE, checked, key), "unchecked"),
        )
    }

    pub fn poll(&self, position: Inst<'ir>, slot: Value<'ir>, key: Value<'ir>, site: Site) {
        let slow = self.unless_checked(position, slot, key);
        let site = self.module.int_type(32).const_int(site as i64);
        let call = self.call_runtime(&slow, symbol::ATTEND, &[self.ptls(&slow), key, site]);
        let target = self.module.target_triple();
        if self.layout.home == Home::ThreadSlot
            && target.starts_with("x86_64")
            && target.contains("linux")
        {
            let callee = call.callee().expect("a direct call");
            callee.use_convention(Convention::PreserveMost);
            call.use_convention(Convention::PreserveMost);
            // The dynamic linker's resolver does not keep `r10`.
            callee.add_attribute(Place::Function, Attribute::Builtin("nonlazybind"));
        }
    }

    /// All that is live is rooted first, and the zone makes no reference of its own.
    pub fn open_zone(&self, position: Inst<'ir>, binding: Binding<'ir>, site: Site) {
        let at = Builder::before(position);
        self.root_live_values(&at, binding.slot);
        let stack_save = self.module.overloaded_intrinsic("llvm.stacksave", self.pointer());
        let stack_pointer = at.call(stack_save, &[]);
        stack_pointer.set_flag_metadata(tag::RESET_SAFE);
        self.publish(&at, binding.slot, at.offset(stack_pointer.value(), site as i64));
        self.poll(position, binding.slot, binding.scope, site);
    }

    /// Publishes `region` again, and resets to it if its source is cancelled. No collection happens.
    pub fn reopen(&self, at: &Builder<'ir>, region: Value<'ir>) {
        let call = self.call_runtime(at, symbol::REOPEN, &[self.ptls(at), region]);
        call.callee().expect("a direct call").declare_argument_memory_only();
        at.signal_fence();
    }

    /// Clears the region for the duration of a call.
    pub fn leave_gap(&self, call: Inst<'ir>) {
        let at = Builder::before(call);
        let slot = self.slot(&at);
        let published = self.read(&at, self.pointer(), slot, 0);
        self.clear(&at, slot);
        let next = call.next().expect("a call is no terminator");
        let at = Builder::before(next);
        let was_open = at.compare(IntPredicate::NE, published, self.pointer().zero());
        let reopening = Builder::before(next.rarely_before(was_open, "reopen")).located_at(call);
        reopening.signal_fence();
        self.reopen(&reopening, published);
    }

    /// Whether the entry at `index` of the verdicts is `verdict`.
    pub fn has_verdict(&self, at: &Builder<'ir>, index: usize, verdict: Verdict) -> Value<'ir> {
        let byte = self.module.int_type(8);
        let entry = at.offset(self.module.declare_global(symbol::VERDICTS, byte), index as i64);
        at.compare(IntPredicate::EQ, at.load(byte, entry).value(), byte.const_int(verdict as i64))
    }

    /// Clears the region before a call whose callee has turned out to be unsafe.
    pub fn guard(&self, call: Inst<'ir>, index: usize) {
        let is_unsafe = self.has_verdict(&Builder::before(call), index, Verdict::Unsafe);
        let at = Builder::before(call.rarely_before(is_unsafe, "unsafe_callee"));
        self.clear(&at, self.slot(&at));
    }
}
