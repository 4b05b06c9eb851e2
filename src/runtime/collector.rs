//! Keeps a collection from waiting for a thread that polls, or that is inside a region.
//!
//! Julia stops the world by making its safepoint pages unreadable, and its first callback comes only
//! when every thread has stopped. So we watch its calls to `mprotect`, and ask each thread to come
//! to a safepoint. A SIGINT that Julia delivers at a safepoint arrives the same way.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};
use std::thread::sleep;
use std::time::Duration;

use super::julia::State;
use super::threads::{self, Reason, Thread};
use super::{abandon, halt, holding, signals, watchdog};

unsafe extern "C" {
    /// Julia also calls these for a collection that is called off: see [`halt::is_stop_feigned`].
    #[link_name = "ijl_gc_set_cb_pre_gc"]
    pub(super) safe fn set_pre_gc_callback(callback: extern "C" fn(full: c_int), enable: c_int);
}

static IS_WORLD_STOPPED: AtomicBool = AtomicBool::new(false);

/// For the signal handler. A thread that seems to run Julia code meanwhile is on its way back from a
/// wait, and must be left to reach the safepoint that follows.
pub(super) fn is_world_stopped() -> bool {
    fence(SeqCst);
    IS_WORLD_STOPPED.load(SeqCst)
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
    let page = holding::page_of(address.addr());
    if page == Some(holding::COLLECTION_PAGE) {
        IS_WORLD_STOPPED.store(false, SeqCst);
    }
    // SAFETY: this is the call that Julia meant to make.
    let result = unsafe { holding::protect(address, length, protection) };
    if result == 0 && protection == libc::PROT_NONE && page.is_some() {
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
    IS_WORLD_STOPPED.store(holding::is_collection_seen(), SeqCst);
    for thread in threads::all() {
        // A signal may just have sent it elsewhere. Either the handler sees the flag, or this sees that.
        while thread.state().is_some_and(State::is_gc_unsafe) && !halt::is_stop_feigned() {
            sleep(Duration::from_micros(20));
        }
        thread.take(Reason::Safepoint);
        if !halt::is_stop_feigned() {
            thread.forget_keys();
        }
    }
}
