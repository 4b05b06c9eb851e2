//! Whether an exception would unwind foreign code, which may hold locks or memory of its own.
//!
//! Julia counts nothing when C calls back into it, so this asks the unwinder for the return addresses,
//! and the dynamic linker for the library of each. It needs no debug information.

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

type Visitor = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visitor, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

/// Whose code an address is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// Compiled Julia code, from the JIT or in an image.
    Julia,
    /// Julia's runtime or ours, through which exceptions pass.
    Runtime,
    Foreign,
}

impl Owner {
    pub fn of(address: usize) -> Self {
        // Julia never frees machine code, and a library that has been closed is on no stack.
        static KNOWN: Lazy<Mutex<FxHashMap<usize, Owner>>> = Lazy::new(Mutex::default);
        let known = KNOWN.lock().get(&address).copied();
        known.unwrap_or_else(|| {
            let owner = Self::look_up(address);
            KNOWN.lock().insert(address, owner);
            owner
        })
    }

    fn look_up(address: usize) -> Self {
        let Some(library) = library_of(address) else { return Self::Julia };
        // SAFETY: the linker gives a terminated name, and the handle is closed after its one use.
        let (path, is_image) = unsafe {
            let handle = libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let is_image = !handle.is_null() && {
                let table = libc::dlsym(handle, c"jl_image_pointers".as_ptr());
                libc::dlclose(handle);
                library_of(table.addr()).is_some_and(|of| of.dli_fbase == library.dli_fbase)
            };
            (CStr::from_ptr(library.dli_fname).to_bytes(), is_image)
        };
        let is_ours = library_of(here as fn() -> usize as usize)
            .is_some_and(|ours| ours.dli_fbase == library.dli_fbase);
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        match (is_image, is_ours || name.starts_with(b"libjulia")) {
            (true, _) => Self::Julia,
            (false, true) => Self::Runtime,
            (false, false) => Self::Foreign,
        }
    }
}

fn library_of(address: usize) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::zeroed();
    // SAFETY: dladdr takes any address, and fills in the struct if it succeeds.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0).then(|| info.assume_init())
    }
}

/// An address on the stack just below the caller's frame.
#[inline(never)]
pub fn here() -> usize {
    let local = 0u8;
    std::hint::black_box(&raw const local).addr()
}

struct Walk {
    limit: usize,
    addresses: Vec<usize>,
}

/// Whether Julia code has called foreign code that has called the caller, inside the frame at `limit`.
/// What only started the thread does not count.
pub fn is_called_by_foreign_code(limit: usize) -> bool {
    unsafe extern "C" fn visit(context: *mut c_void, walk: *mut c_void) -> c_int {
        const STOP: c_int = 5;
        // SAFETY: the unwinder passes its own context, and `walk` is the local below.
        let (walk, address, frame) =
            unsafe { (&mut *walk.cast::<Walk>(), _Unwind_GetIP(context), _Unwind_GetCFA(context)) };
        if address != 0 && walk.addresses.last() != Some(&address) {
            walk.addresses.push(address);
        }
        if frame > walk.limit { STOP } else { 0 }
    }
    let mut walk = Walk { limit, addresses: Vec::new() };
    // SAFETY: `visit` has the callback's signature, and `walk` outlives the call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut walk).cast()) };
    let mut owners = walk.addresses.into_iter().map(Owner::of);
    owners.any(|owner| owner == Owner::Foreign) && owners.any(|owner| owner == Owner::Julia)
}
