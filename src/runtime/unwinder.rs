//! Keeps a program that is stopped often from leaking through its backtraces.
//!
//! Each throw records a backtrace. libunwind loses 80 bytes whenever it steps out of JIT code at an
//! address that is not in its cache, and that holds 128. So the cache is enlarged, once a process has
//! cancelled enough to notice. libunwind takes no lock for that, so every other unwinder must be still.

use std::ffi::{CString, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::collector::set_pre_gc_callback;
use super::halt;

/// The most that libunwind allows. Only the entries in use are resident, at about 200 bytes each.
const ENTRIES: usize = 1 << 15;

const MANY_REQUESTS: usize = 1000;

static REQUESTS: AtomicUsize = AtomicUsize::new(0);

/// Empty once the cache is large.
static UNWINDER: Mutex<Option<Unwinder>> = Mutex::new(None);

/// The first two are libunwind's. The others are Julia's, for its profiler.
#[repr(C)]
struct Unwinder {
    address_space: &'static usize,
    set_cache_size: unsafe extern "C" fn(space: usize, entries: usize, flags: c_int) -> c_int,
    is_profiling: unsafe extern "C" fn() -> c_int,
    exclude_profiler: unsafe extern "C" fn() -> c_int,
    admit_profiler: unsafe extern "C" fn(),
}

pub(super) fn note_request() {
    REQUESTS.fetch_add(1, Relaxed);
}

/// Call it once, from Julia code. It does nothing for a Julia that has another unwinder.
pub fn install() {
    let prefix = format!("_UL{}", std::env::consts::ARCH);
    let names: [&str; 5] = [
        &format!("{prefix}_local_addr_space"),
        &format!("{prefix}_set_cache_size"),
        "ijl_profile_is_running",
        "jl_lock_profile_wr",
        "jl_unlock_profile_wr",
    ];
    let addresses = names.map(|name| {
        let name = CString::new(name).expect("these names have no zero byte");
        // SAFETY: dlsym reads only the terminated name.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
    });
    if addresses.iter().all(|address| !address.is_null()) {
        // SAFETY: the symbols have the types of the fields, in their order, and are never unloaded.
        let unwinder = unsafe { std::mem::transmute::<[*mut c_void; 5], Unwinder>(addresses) };
        *UNWINDER.lock() = Some(unwinder);
        set_pre_gc_callback(enlarge_cache, 1);
    }
}

extern "C" fn enlarge_cache(_full: c_int) {
    if REQUESTS.load(Relaxed) < MANY_REQUESTS || halt::is_stop_feigned() {
        return;
    }
    // SAFETY: the world is stopped, and a backtrace has no safepoint. That leaves the profiler's
    // thread. It samples tasks only while a profile runs, which only Julia code can start, and whose
    // end waits for the last sample. A peek may start at any time, but samples under the lock.
    UNWINDER.lock().take_if(|unwinder| unsafe {
        let is_alone = (unwinder.is_profiling)() == 0 && (unwinder.exclude_profiler)() != 0;
        if is_alone {
            (unwinder.set_cache_size)(*unwinder.address_space, ENTRIES, 0);
            (unwinder.admit_profiler)();
        }
        is_alone
    });
}
