//! Where dynamic dispatch meets code that was compiled without checks.
//!
//! A *stand-in* is a `CodeInstance` at the front of a method instance's cache, whose entry point is
//! here and whose constant is the code that it stands for. Outside any token it just calls that code.
//! Under one, julia/transform/stand_ins.jl retires the code, and the call is dispatched again.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use once_cell::sync::OnceCell;

use super::julia::{Object, State};
use super::situation::{self, Situation};
use crate::abi::julia::*;

/// Takes a stand-in that a call has met, and whether the call needs checks under any token or none.
/// Returns whether it has withdrawn the stand-in.
pub type Withdraw = unsafe extern "C" fn(Code, bool) -> bool;

pub static WITHDRAW: OnceCell<Withdraw> = OnceCell::new();

/// Whether all code needs checks, since a test set may come under a limit at any statement.
pub static IS_ALWAYS_NEEDED: AtomicBool = AtomicBool::new(false);

/// A `jl_code_instance_t` that is alive for as long as this value is used.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Code(NonNull<u8>);

type Entry = unsafe extern "C" fn(Object, *mut Object, u32, Code) -> Object;

unsafe extern "C" {
    fn ijl_invoke(function: Object, arguments: *mut Object, count: u32, instance: Object)
    -> Object;
}

impl Code {
    fn word(&self, offset: usize) -> &AtomicUsize {
        // SAFETY: the object is alive, and deps/layout.c has checked that the field is a word.
        unsafe { AtomicUsize::from_ptr(self.0.add(offset).cast().as_ptr()) }
    }

    fn is_valid_in(self, world: usize) -> bool {
        (self.word(CODE_MIN_WORLD).load(Acquire)..=self.word(CODE_MAX_WORLD).load(Acquire))
            .contains(&world)
    }
}

/// The entry point of a stand-in. `enters_scope` says that its code may come under a token by itself.
///
/// # Safety
/// The arguments are those that Julia passes to the entry point of `stand_in`.
#[inline]
pub unsafe fn call(
    function: Object,
    arguments: *mut Object,
    count: u32,
    stand_in: Code,
    enters_scope: bool,
) -> Object {
    // SAFETY: a stand-in keeps its code alive, a non-null entry point has the type `Entry`, and the
    // caller has rooted the arguments.
    unsafe {
        let state = State::current();
        let world = state.task().world();
        let constant = stand_in.word(CODE_RETTYPE_CONST).load(Acquire);
        let code = Code(NonNull::new_unchecked(constant as *mut u8));
        let entry: Option<Entry> = std::mem::transmute(code.word(CODE_INVOKE).load(Acquire));
        if !code.is_valid_in(world) {
            let last = code.word(CODE_MAX_WORLD).load(Acquire);
            stand_in.word(CODE_MAX_WORLD).fetch_min(last, Release);
        } else if let Some(entry) = entry {
            if !is_withdrawn(state, stand_in, enters_scope) {
                return entry(function, arguments, count, code);
            }
        } else {
            // The code has only been inferred. It gets a new stand-in when it is compiled.
            stand_in.word(CODE_MAX_WORLD).store(0, Release);
        }
        ijl_invoke(function, arguments, count, stand_in.word(CODE_DEF).load(Acquire) as Object)
    }
}

unsafe fn is_withdrawn(state: State, stand_in: Code, enters_scope: bool) -> bool {
    let is_needed = (enters_scope || IS_ALWAYS_NEEDED.load(Acquire))
        && !situation::is_in_callback(state)
        && !Situation::of(state).is_in_compiler;
    (is_needed || situation::may_be_under_token(state))
        && WITHDRAW.get().is_some_and(|withdraw| {
            // SAFETY: a call is a safepoint.
            unsafe { situation::in_callback(|| withdraw(stand_in, is_needed)) }
        })
}
