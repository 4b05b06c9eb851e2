//! The short sequences by which emitted code reaches its thread's tape, and the runtime.

use std::mem::offset_of;

use super::roots::Root;
use crate::abi::{SLOT_STRIDE, TapeHead, symbol};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{
    AtomicOrdering, Builder, Call, Function, Global, Inst, IntPredicate, Module, Type, Value,
};
use crate::passes::cancellation::{TASK_GCSTACK, TASK_TID, tag};

pub struct Tapes<'ir> {
    pub module: Module<'ir>,
    pub word: Type<'ir>,
    /// The task is known from here on.
    pub start: Inst<'ir>,
    pgcstack: Value<'ir>,
    /// Code in an image may run in a process that lacks our library. Its tape is then always off.
    is_in_image: bool,
}

impl<'ir> Tapes<'ir> {
    pub fn new(function: Function<'ir>, is_in_image: bool) -> Self {
        let (module, (pgcstack, start)) = (function.module(), function.pgcstack_from_the_start());
        Self { module, word: module.size_type(), start, pgcstack, is_in_image }
    }

    pub fn task(&self, at: &Builder<'ir>) -> Value<'ir> {
        at.offset(self.pgcstack, -(TASK_GCSTACK as i64))
    }

    /// The tape of the thread that runs the task now.
    pub fn current(&self, at: &Builder<'ir>) -> Value<'ir> {
        let place = at.offset(self.pgcstack, TASK_TID as i64 - TASK_GCSTACK as i64);
        let tid = at.resize_unsigned(at.load(self.module.int_type(16), place).value(), self.word);
        self.import(at, symbol::TAPES, at.mul(tid, self.word.const_int(SLOT_STRIDE as i64)))
    }

    /// The address of some bytes of the library's, or else of zeros.
    fn import(&self, at: &Builder<'ir>, name: &str, offset: Value<'ir>) -> Value<'ir> {
        let base = self.module.declare_global(name, self.module.int_type(8));
        if !self.is_in_image {
            return at.offset_by(base, offset);
        }
        Global::behind(base).expect("it is a variable").make_import_weak();
        let zeros = self.word.array((size_of::<TapeHead>() / 8) as u64).zero();
        let absent = self.module.private_variable("rl_absent", zeros);
        at.select(is_zero(at, base), absent, at.offset_by(base, offset))
    }

    /// Volatile, since a collection or a signal may change the word.
    pub fn read(&self, at: &Builder<'ir>, place: Value<'ir>) -> Value<'ir> {
        let load = at.volatile_load(self.word, place, AtomicOrdering::NotAtomic);
        load.set_flag_metadata(tag::RESET_SAFE);
        load.value()
    }

    /// No write of ours is one that a reset could tear.
    pub fn write(&self, at: &Builder<'ir>, value: Value<'ir>, place: Value<'ir>) {
        let store = at.volatile_store(value, place, AtomicOrdering::NotAtomic);
        store.set_flag_metadata(tag::RESET_SAFE);
    }

    pub fn is_on(&self, at: &Builder<'ir>) -> Value<'ir> {
        const _: () = assert!(offset_of!(TapeHead, generation) == 0);
        at.compare(IntPredicate::NE, self.read(at, self.current(at)), self.word.zero())
    }

    pub fn is_open(&self, at: &Builder<'ir>, gate: Value<'ir>) -> Value<'ir> {
        let collections = self.read(at, self.import(at, symbol::COLLECTIONS, self.word.zero()));
        at.compare(IntPredicate::UGE, collections, self.read(at, gate))
    }

    pub fn cursor(&self, at: &Builder<'ir>, tape: Value<'ir>) -> Value<'ir> {
        self.read(at, at.offset(tape, offset_of!(TapeHead, cursor) as i64))
    }

    pub fn flush(&self, at: &Builder<'ir>) {
        self.write(at, self.word.zero(), self.current(at));
    }

    /// A task may have left `tape` for another thread's, and it is still the one to flush.
    pub fn flush_unless(&self, at: &Builder<'ir>, is_fine: Value<'ir>, tape: Value<'ir>) {
        let scratch = at.offset(tape, offset_of!(TapeHead, scratch) as i64);
        self.write(at, self.word.zero(), at.select(is_fine, scratch, tape));
    }

    pub fn call(&self, at: &Builder<'ir>, name: &str, arguments: &[Value<'ir>]) -> Call<'ir> {
        let result = match name {
            symbol::TAKE_OBJECT | symbol::TAKE_MEMORY => {
                self.module.pointer_type(address_space::TRACKED)
            }
            symbol::FIND_COPY => self.word,
            _ => self.module.void_type(),
        };
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let signature = result.function(&parameters, false);
        let callee = self.module.declare_function(name, signature);
        if self.is_in_image {
            callee.make_import_weak();
        }
        at.call_as(signature, callee.value(), arguments)
    }

    /// Fills `buffer` with plain words, which the collector does not see.
    pub fn list(&self, at: &Builder<'ir>, roots: &[Root<'ir>], buffer: Value<'ir>) {
        for (root, index) in roots.iter().zip(0..) {
            let address = match *root {
                Root::Word(slot, offset) => self.read(at, at.offset(slot, offset as i64)),
                Root::Member(value, ref path) => self.address_of(at, at.member(value, path)),
                Root::Owner(ref owner) => self.address_of(at, owner.emit()),
            };
            self.write(at, address, at.offset(buffer, 8 * index));
        }
    }

    fn address_of(&self, at: &Builder<'ir>, object: Value<'ir>) -> Value<'ir> {
        let derived = self.module.pointer_type(address_space::DERIVED);
        let signature = self.module.pointer_type(0).function(&[derived], false);
        let expose = self.module.declare_function(Intrinsic::PointerFromObjref.name(), signature);
        at.call_as(signature, expose.value(), &[at.cast_pointer(object, derived)]).value()
    }

    /// A call that may be made, and abandoned, inside a region.
    pub fn call_in_region(&self, at: &Builder<'ir>, name: &str, with: &[Value<'ir>]) -> Call<'ir> {
        let call = self.call(at, name, with);
        call.set_flag_metadata(tag::RESET_SAFE);
        call
    }
}

pub fn is_zero<'ir>(at: &Builder<'ir>, value: Value<'ir>) -> Value<'ir> {
    at.compare(IntPredicate::EQ, value, value.ty().zero())
}
