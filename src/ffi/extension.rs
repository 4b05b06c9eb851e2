//! Passes in a crate of your own.
//!
//! Implement [`FunctionPass`](crate::passes::FunctionPass) or one of its siblings in a `cdylib` that
//! depends on this crate with `default-features = false`, and name it in [`extension!`](crate::extension!).
//! `RustLowering.load_passes(path)` then puts it into Julia's JIT. `examples/count-allocations` is one.
//!
//! Such a library holds its own copy of this crate, with a registry that nothing reads. So
//! [`register`] goes through the C interface of the copy that Julia has loaded.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::api::foreign::RustLoweringRun;
use super::api::host::destination_of;
use super::api::passes::{
    RUSTLOWERING_AFTER, RUSTLOWERING_BEFORE, RUSTLOWERING_REPLACE, RustLoweringPlacement,
};
use super::api::{RustLoweringError, VERSION, argument, attempt, terminated};
use crate::ir::{Change, enter_run};
use crate::passes::{Destination, Pass};
use crate::pipeline::panic_message;
pub use crate::pipeline::registry::Position;

/// Defines the function that `RustLowering.load_passes` calls. It takes a
/// `fn() -> Result<(), String>` that calls [`register`](crate::extension::register).
#[macro_export]
macro_rules! extension {
    ($initialise:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn rustlowering_extension_init() -> *const ::std::ffi::c_char {
            $crate::extension::initialise($initialise)
        }
    };
}

#[doc(hidden)]
pub fn initialise(work: fn() -> Result<(), String>) -> *const c_char {
    attempt(work)
}

type Callback = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;
type Registrar =
    unsafe extern "C" fn(&RustLoweringPlacement, Callback, *mut c_void) -> RustLoweringError;

/// What [`run`] needs. It is never freed, since a compilation may run a pass that is unregistered.
struct Registered {
    make: Box<dyn Fn(Destination) -> Pass + Send + Sync>,
    level: crate::ir::Level,
    current_run: extern "C" fn() -> *const RustLoweringRun,
    fail_run: unsafe extern "C" fn(*const c_char, bool),
}

/// Registers a pass and enables it. `anchor` is a pass or a stage marker in Julia's pipeline.
/// `make` gives a fresh pass for each run, always of the same level. A loop pass must leave blocks
/// and edges as they are, but need not update any analysis.
pub fn register(
    name: &str,
    description: &str,
    position: Position,
    anchor: &str,
    make: impl Fn(Destination) -> Pass + Send + Sync + 'static,
) -> Result<(), String> {
    let level = make(Destination::Standalone).level();
    let entry_point = match level {
        crate::ir::Level::Function => c"rustlowering_register_function_pass",
        crate::ir::Level::Loop => c"rustlowering_register_loop_pass",
        _ => c"rustlowering_register_module_pass",
    };
    // SAFETY: `rustlowering_version` never changes, and the others are looked up only in a library
    // of this very release, where they have these types.
    let (registrar, registered) = unsafe {
        let version: extern "C" fn() -> *const c_char = loaded(c"rustlowering_version")?;
        let theirs = CStr::from_ptr(version());
        if theirs != VERSION {
            return Err(format!(
                "it was built for RustLowering {VERSION:?}, but {theirs:?} is loaded"
            ));
        }
        let current_run = loaded(c"rustlowering_current_run")?;
        let fail_run = loaded(c"rustlowering_fail_run")?;
        let registered = Registered { make: Box::new(make), level, current_run, fail_run };
        (loaded::<Registrar>(entry_point)?, registered)
    };
    let [name, description, anchor] = [name, description, anchor].map(terminated);
    let placement = RustLoweringPlacement {
        name: name.as_ptr(),
        position: match position {
            Position::Before => RUSTLOWERING_BEFORE,
            Position::After => RUSTLOWERING_AFTER,
            Position::Replace => RUSTLOWERING_REPLACE,
        },
        anchor: anchor.as_ptr(),
        description: description.as_ptr(),
    };
    let data = Box::into_raw(Box::new(registered)).cast();
    // SAFETY: `run` takes this data, which lives for ever, and an error is null or a C string.
    unsafe { argument(registrar(&placement, run, data), "error") }.map_or(Ok(()), Err)
}

/// A function of the first copy of the library in the process.
///
/// # Safety
/// `F` is the type of a pointer to that function.
unsafe fn loaded<F>(name: &CStr) -> Result<F, String> {
    // SAFETY: dlsym reads only the terminated name.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    if address.is_null() {
        return Err("RustLowering is not loaded".to_owned());
    }
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

unsafe extern "C" fn run(_: *mut c_void, data: *mut c_void) -> c_int {
    // SAFETY: `register` passed this data.
    let registered = unsafe { &*data.cast::<Registered>() };
    // SAFETY: this is called inside a run, so there is one.
    let run = unsafe { *(registered.current_run)() };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut pass = (registered.make)(destination_of(run.destination)?);
        let (unit, analyses) = (run.private_unit, run.private_analyses);
        // SAFETY: they come from a pass of this level in the same release of this crate.
        unsafe {
            enter_run(registered.level, unit, analyses, |unit, analyses| pass.run(unit, analyses))
        }
    }));
    let (reason, ir_is_valid) = match outcome {
        Ok(Ok(change)) => return (change != Change::Nothing).into(),
        Ok(Err(refusal)) => (refusal, true),
        Err(panic) => (panic_message(&*panic).to_owned(), false),
    };
    // SAFETY: the reason is terminated, and is copied.
    unsafe { (registered.fail_run)(terminated(&reason).as_ptr(), ir_is_valid) };
    1
}
