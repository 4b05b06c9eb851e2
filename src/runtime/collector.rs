//! Keeps a collection from waiting for a thread that polls, or that is inside a region.
//!
//! Julia stops the world by making its safepoint pages unreadable, and its first callback comes only
//! when every thread has stopped. So we watch its calls to `mprotect`, and ask each thread to come
//! to a safepoint. A SIGINT that Julia delivers at a safepoint arrives the same way.

use std::ffi::{c_int, c_void};

use super::julia::State;
use super::threads::{self, Reason, Thread};
use super::{abandon, halt, holding, signals, watchdog};

unsafe extern "C" {
    /// Julia also calls these for a collection that is called off: see [`halt::is_stop_feigned`].
    #[link_name = "ijl_gc_set_cb_pre_gc"]
    pub(super) safe fn set_pre_gc_callback(callback: extern "C" fn(full: c_int), enable: c_int);
}

/// Call it once. After an error, collections wait for loops as they do in stock Julia.
pub(super) fn install(state: State) -> Result<(), String> {
    set_pre_gc_callback(world_is_stopped, 1);
    let path = super::libraries::julia_runtime_path().ok_or("cannot find libjulia-internal")?;
    let library = plthook::ObjectFile::open_file(&path).map_err(|error| error.to_string())?;
    // SAFETY: the stand-in has the ABI of `mprotect`, and the slot is an aligned word.
    let replacement = unsafe { library.replace("mprotect", protect as *const c_void) };
    replacement.map(|mut kept| kept.discard()).map_err(|error| format!("mprotect: {error}"))?;
    holding::install(state);
    Ok(())
}

unsafe extern "C" fn protect(address: *mut c_void, length: usize, protection: c_int) -> c_int {
    // SAFETY: this is the call that Julia meant to make.
    let result = unsafe { holding::protect(address, length, protection) };
    if result == 0 && protection == libc::PROT_NONE && holding::page_of(address.addr()).is_some() {
        let own = signals::current_thread().map(std::ptr::from_ref);
        let is_other = |thread: &&Thread| Some(std::ptr::from_ref(*thread)) != own;
        threads::request(threads::all().iter().filter(is_other), Reason::Safepoint);
        if abandon::signal_wanted() {
            watchdog::wake();
        }
    }
    result
}

extern "C" fn world_is_stopped(_full: c_int) {
    for thread in threads::all() {
        thread.take(Reason::Safepoint);
        if !halt::is_stop_feigned() {
            thread.forget_keys();
        }
    }
}
