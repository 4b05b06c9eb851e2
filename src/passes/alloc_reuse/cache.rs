//! Emits the caches.
//!
//! A cache is a few words on the stack: an address, which the collector does not see, and a *stamp*.
//! The stamp is the [clock](Frame::clock) at the allocation, or zero. The cache is full only while
//! its stamp equals the clock, so one tick empties all of a frame's caches.
//!
//! Every access is volatile. That keeps the words right across a longjmp, keeps an address from
//! becoming a reference any earlier than here, and leaves no value live around the loop.

use super::Site;
use super::plan::{Plan, Release};
use super::safepoint::poll;
use crate::abi::symbol;
use crate::analysis::escape::CACHED_OBJECT;
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{
    AtomicOrdering, Attribute, Builder, Call, Function, Global, Inst, IntPredicate, Opcode, Place,
    Type, Value,
};

/// The stack slots of one site.
struct Cache<'ir> {
    object: Value<'ir>,
    stamp: Value<'ir>,
    /// A slot for the size and for the type if they can vary, with the operand's index.
    shape: Vec<(Value<'ir>, u32)>,
}

/// What the caches of a function share.
struct Frame<'ir> {
    function: Function<'ir>,
    word: Type<'ir>,
    /// Where the slots get their first values.
    start: Inst<'ir>,
    /// The address of the runtime's count of collections.
    collections: Value<'ir>,
    /// Twice the number of exceptions that the frame has caught, if it has handlers.
    catches: Option<Value<'ir>>,
}

/// The plans of each block's sites must be in order. Unless `has_runtime`, the code also runs in a
/// process that lacks our library, and then reuses nothing.
pub(super) fn install<'ir>(
    function: Function<'ir>,
    plans: &[Plan<'ir>],
    handlers: &[Call<'ir>],
    has_runtime: bool,
) {
    let frame = Frame::new(function, handlers, has_runtime);
    let caches: Vec<Cache> = plans.iter().map(|plan| frame.declare(plan.site)).collect();
    for (plan, cache) in plans.iter().zip(&caches) {
        plan.releases.iter().for_each(|release| frame.empty(cache, release));
    }
    // Last first, since to split a block takes as long as its tail is.
    for (plan, cache) in plans.iter().zip(&caches).rev() {
        frame.take_or_allocate(plan.site, cache);
    }
}

impl<'ir> Frame<'ir> {
    fn new(function: Function<'ir>, handlers: &[Call<'ir>], has_runtime: bool) -> Self {
        let word = function.module().size_type();
        let start = function.entry().insts().find(|inst| inst.opcode() != Opcode::Alloca);
        let start = start.expect("a block has a terminator");
        let collections = function.module().declare_global(symbol::COLLECTIONS, word);
        let mut frame = Self { function, word, start, collections, catches: None };
        if !has_runtime {
            Global::behind(collections).expect("it is a variable").make_import_weak();
            let (at, uncounted) = (Builder::before(start), slot(function, "uncounted"));
            write(&at, word.const_int(1), uncounted);
            frame.collections = at.select(is_zero(&at, collections), uncounted, collections);
        }
        frame.catches = (!handlers.is_empty()).then(|| frame.zeroed_slot("catches"));
        for (enter, catches) in handlers.iter().zip(frame.catches.into_iter().cycle()) {
            let at = Builder::after(enter.inst());
            let is_first_return = is_zero(&at, at.struct_field(enter.value(), 0));
            let tick = at.select(is_first_return, word.zero(), word.const_int(2));
            write(&at, at.add(read(&at, word, catches).value(), tick), catches);
        }
        frame
    }

    fn zeroed_slot(&self, name: &str) -> Value<'ir> {
        let slot = slot(self.function, name);
        write(&Builder::before(self.start), self.word.zero(), slot);
        slot
    }

    fn declare(&self, site: Site<'ir>) -> Cache<'ir> {
        let varying = Site::SHAPE.into_iter().filter(|&at| !site.call.operand(at).is_constant());
        Cache {
            object: slot(self.function, "cache"),
            stamp: self.zeroed_slot("stamp"),
            shape: varying.map(|index| (self.zeroed_slot("shape"), index)).collect(),
        }
    }

    /// A number that grows with each collection and each `catch`. It is never zero, and it is odd
    /// as long as nothing counts the collections.
    fn clock(&self, at: &Builder<'ir>) -> Value<'ir> {
        let collections = read(at, self.word, self.collections).value();
        self.catches.map_or(collections, |catches| {
            at.add(collections, read(at, self.word, catches).value())
        })
    }

    fn empty(&self, cache: &Cache<'ir>, release: &Release<'ir>) {
        let inst = release.inst();
        let at = Builder::before(match inst.as_phi() {
            Some(_) => inst.block().first_insertion_point().expect("Julia has no funclets"),
            None => inst,
        });
        // The condition chooses the value. If it chose the address, later loads would wait for it.
        let stamp = is_kept(&at, release).map_or(self.word.zero(), |is_kept| {
            at.select(is_kept, read(&at, self.word, cache.stamp).value(), self.word.zero())
        });
        write(&at, stamp, cache.stamp);
    }

    /// Puts the allocation on a side branch, which fills the cache.
    fn take_or_allocate(&self, site: Site<'ir>, cache: &Cache<'ir>) {
        let call = site.call;
        // Its fences also keep the previous object's last reads before this one's first writes.
        poll(site);
        let at = Builder::before(call.inst());
        // Before the clock: a thread may be suspended for a collection until it loads a reference.
        let cached = read(&at, call.ty(), cache.object);
        cached.set_flag_metadata(CACHED_OBJECT);
        let shape: Vec<_> = cache
            .shape
            .iter()
            .map(|&(slot, at_index)| (slot, raw(&at, call.operand(at_index))))
            .collect();
        let has_changed = |(slot, now): (Value<'ir>, Value<'ir>)| {
            at.compare(IntPredicate::NE, read(&at, now.ty(), slot).value(), now)
        };
        let is_stale = has_changed((cache.stamp, self.clock(&at)));
        let misses = shape.iter().fold(is_stale, |any, &part| at.or(any, has_changed(part)));

        let leave_miss = call.rarely_before(misses, "allocate");
        let object =
            Builder::before(call.inst()).phi(call.ty(), &[(cached.value(), cached.block())]);
        object.block().value().set_name("allocated");
        call.replace_all_uses_with(object.value());
        call.move_before(leave_miss);
        object.add_incoming(call.value(), call.block());
        call.add_attribute(Place::Function, Attribute::Builtin("cold"));

        let at = Builder::before(leave_miss);
        write(&at, raw(&at, call.value()), cache.object);
        write(&at, at.and(self.clock(&at), self.word.const_int(!1)), cache.stamp);
        shape.into_iter().for_each(|(slot, now)| write(&at, now, slot));
    }
}

/// The condition on which a release leaves the cache full, if there is one.
fn is_kept<'ir>(at: &Builder<'ir>, release: &Release<'ir>) -> Option<Value<'ir>> {
    let module = at.module();
    match (release, release.inst().as_phi()) {
        (Release::Unless(flag, _), _) => {
            let address = module.pointer_to_address(flag.as_ptr().addr());
            Some(is_zero(at, is_zero(at, read(at, module.int_type(8), address).value())))
        }
        (&Release::Choosing(_, index), Some(phi)) => {
            let (bit, taken) = (module.int_type(1), phi.incoming_block(index));
            let edges: Vec<_> = phi
                .incoming()
                .map(|(_, from)| (bit.const_int((from != taken).into()), from))
                .collect();
            Some(Builder::before(phi.inst()).phi(bit, &edges).value())
        }
        (&Release::Choosing(select, index), None) if !select.operand(0).ty().is_vector() => {
            // The select may have been harmless with a poison condition, but a store is not.
            let condition = at.frozen(select.operand(0)).value();
            Some(if index == 1 { is_zero(at, condition) } else { condition })
        }
        _ => None,
    }
}

fn is_zero<'ir>(at: &Builder<'ir>, value: Value<'ir>) -> Value<'ir> {
    at.compare(IntPredicate::EQ, value, value.ty().zero())
}

/// A word on the stack. It has the type of a number, or LateLowerGC would make it a root.
fn slot<'ir>(function: Function<'ir>, name: &str) -> Value<'ir> {
    let first = function.entry().first_insertion_point().expect("an entry block has one");
    Builder::before(first).alloca(function.module().size_type(), 8, name).value()
}

/// The address of a reference, which keeps nothing alive. Any other value is left as it is.
fn raw<'ir>(at: &Builder<'ir>, value: Value<'ir>) -> Value<'ir> {
    if !value.ty().has_gc_pointer() {
        return value;
    }
    let module = at.module();
    let derived = module.pointer_type(address_space::DERIVED);
    let signature = module.pointer_type(0).function(&[derived], false);
    let address_of = module.declare_function(Intrinsic::PointerFromObjref.name(), signature);
    at.call_as(signature, address_of.value(), &[at.cast_pointer(value, derived)]).value()
}

/// A reset ends in a `catch` or leaves the frame, so it cannot tear a cache.
const RESET_SAFE: &str = "julia.reset_safe";

fn read<'ir>(at: &Builder<'ir>, ty: Type<'ir>, slot: Value<'ir>) -> Inst<'ir> {
    let load = at.volatile_load(ty, slot, AtomicOrdering::NotAtomic);
    load.set_flag_metadata(RESET_SAFE);
    load
}

fn write<'ir>(at: &Builder<'ir>, value: Value<'ir>, slot: Value<'ir>) {
    at.volatile_store(value, slot, AtomicOrdering::NotAtomic).set_flag_metadata(RESET_SAFE);
}
