//! Keeps a collection from waiting for a thread that polls, or that is inside a region.
//!
//! Julia stops the world by making its safepoint pages unreadable, and its first callback comes only
//! when every thread has stopped. So we watch its calls to `mprotect`, and ask each thread to come
//! to a safepoint. A SIGINT that Julia delivers at a safepoint arrives the same way.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::julia::State;
use super::threads::{self, Reason, Thread};
use super::{abandon, signals, watchdog};

unsafe extern "C" {
    #[link_name = "ijl_gc_set_cb_pre_gc"]
    pub(super) safe fn set_pre_gc_callback(callback: extern "C" fn(full: c_int), enable: c_int);
}

/// An address in one of Julia's safepoint pages, which are adjacent.
static SAFEPOINT_PAGE: AtomicUsize = AtomicUsize::new(0);
const SAFEPOINT_PAGES: usize = 4;

/// Call it once. After an error, collections wait for loops as they do in stock Julia.
pub(super) fn install(state: State) -> Result<(), String> {
    set_pre_gc_callback(world_is_stopped, 1);
    SAFEPOINT_PAGE.store(state.safepoint_page().addr(), Relaxed);
    let path = super::libraries::julia_runtime_path().ok_or("cannot find libjulia-internal")?;
    let library = plthook::ObjectFile::open_file(&path).map_err(|error| error.to_string())?;
    // SAFETY: the stand-in has the ABI of `mprotect`, and the slot is an aligned word.
    let replacement = unsafe { library.replace("mprotect", protect as *const c_void) };
    replacement.map(|mut kept| kept.discard()).map_err(|error| format!("mprotect: {error}"))
}

unsafe extern "C" fn protect(address: *mut c_void, length: usize, protection: c_int) -> c_int {
    // SAFETY: this is the call that Julia meant to make.
    let result = unsafe { libc::mprotect(address, length, protection) };
    let distance = address.addr().abs_diff(SAFEPOINT_PAGE.load(Relaxed));
    // Julia protects these one at a time, so `length` is the size of a page.
    if result == 0 && protection == libc::PROT_NONE && distance / SAFEPOINT_PAGES < length {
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
        thread.forget_keys();
    }
}
