//! Replaces a method that knows nothing of the tape by a copy, once scopes have called it often.
//!
//! A method that is native in an image is compiled again from the optimised source that the image
//! keeps beside it. That copy is the same method in every world, but it has been through our passes.
//!
//! Julia compiles some methods once for any number of arguments, as with `a + b + c`, and that code
//! dispatches at run time. Its copy is *special*: it is inferred for the types of one call's arguments.

use std::ffi::c_char;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use once_cell::sync::OnceCell;

use super::objects::{is_valid_in, tag_of};
use super::{POISONS, Tape};
use crate::abi::Native;
use crate::runtime::julia::{Object, Task};
use crate::runtime::situation::{self, Situation};

/// julia/temporaries/Temporaries.jl mirrors this.
#[repr(C)]
pub struct Request {
    entry: usize,
    name: *const c_char,
    arguments: *const Object,
    count: usize,
    world: usize,
    /// Set to the copy's code instance if the copy is special.
    code: Object,
}

/// Returns the entry point of a copy that follows the tape's rules, or zero. It returns on the
/// thread that called it.
pub type Copier = unsafe extern "C" fn(&mut Request) -> usize;

pub(super) static COPIER: OnceCell<Copier> = OnceCell::new();

/// A loop that ends sooner is not worth the compilation.
const CALLS_BEFORE_COPY: usize = 32;

struct Special {
    entry: usize,
    /// Its method's cache roots it, and the types too.
    code: Object,
    types: Box<[usize]>,
}

/// # Safety
/// `task` is running, the caller is at a safepoint, and no region is published. `entry` is the
/// callee's, and the `arguments` are rooted objects.
pub unsafe fn find_copy(
    task: Task,
    native: &Native,
    entry: usize,
    flushes: bool,
    arguments: &[Object],
) -> usize {
    // SAFETY: as for this function. A record is never freed.
    unsafe {
        let types = || arguments.iter().map(|&argument| tag_of(argument));
        if let Some(special) = native.special.load(Acquire).cast::<Special>().as_ref() {
            if !is_valid_in(special.code, task.world()) {
                native.special.store(std::ptr::null_mut(), Relaxed);
                native.calls.store(0, Relaxed);
            } else if types().eq(special.types.iter().copied()) {
                return special.entry;
            }
        }
        if flushes {
            Tape::of(task.tid()).flush();
        }
        if let Some((copy, code)) = make_when_due(task, native, entry, arguments) {
            if code.is_null() {
                native.copy.store(copy, Release);
            } else {
                let special = Box::new(Special { entry: copy, code, types: types().collect() });
                native.special.store(Box::into_raw(special).cast(), Release);
            }
        }
    }
    0
}

unsafe fn make_when_due(
    task: Task,
    native: &Native,
    entry: usize,
    arguments: &[Object],
) -> Option<(usize, Object)> {
    let (state, copier) = (task.state()?, COPIER.get()?);
    // The count stops, so that threads which share it only read it. Code that allocates nothing has
    // nothing to gain, and its tests expect `@allocated` to see no compilation.
    if native.calls.load(Relaxed) > CALLS_BEFORE_COPY
        || native.allocated.load(Relaxed) == state.allocated()
    {
        return None;
    }
    native.allocated.store(state.allocated(), Relaxed);
    let step = if POISONS.load(Relaxed) { CALLS_BEFORE_COPY } else { 1 };
    let count = |calls| (calls <= CALLS_BEFORE_COPY).then_some(calls + step);
    if native.calls.fetch_update(Relaxed, Relaxed, count).ok()? + step <= CALLS_BEFORE_COPY {
        return None;
    }
    let now = Situation::of(state);
    if now.holds_runtime_lock
        || now.is_in_finalizer
        || now.is_in_compiler
        || situation::is_in_callback(state)
    {
        native.calls.store(0, Relaxed);
        return None;
    }
    let mut request = Request {
        entry,
        name: native.name.as_ptr(),
        arguments: arguments.as_ptr(),
        count: arguments.len(),
        world: task.world(),
        code: std::ptr::null_mut(),
    };
    // SAFETY: as for `find_copy`.
    let copy = unsafe { situation::in_callback(|| copier(&mut request)) };
    (copy != 0).then_some((copy, request.code))
}
