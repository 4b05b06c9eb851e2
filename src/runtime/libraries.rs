//! Where the code of each library is, and which of it a signal must never abandon.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub(super) fn julia_runtime_path() -> Option<PathBuf> {
    loaded().into_iter().find(is_julia_runtime).map(|library| library.path)
}

/// The code of Julia's runtime, of the dynamic linker, which binds symbols lazily, and of this
/// library.
pub(super) fn runtime_code() -> Vec<Range<usize>> {
    // SAFETY: getauxval only reads the process's auxiliary vector.
    let linker = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    let own = runtime_code as fn() -> _ as usize;
    let is_runtime = |library: &Library| {
        is_julia_runtime(library)
            || (linker != 0 && library.base == linker)
            || library.code.iter().any(|code| code.contains(&own))
    };
    loaded().into_iter().filter(is_runtime).flat_map(|library| library.code).collect()
}

/// The code of the C library, which has the allocator and the locks, and the kernel's that it calls.
pub(super) fn c_library_code() -> Vec<Range<usize>> {
    let allocator = libc::malloc as unsafe extern "C" fn(_) -> _ as usize;
    let locks = libc::pthread_mutex_lock as unsafe extern "C" fn(_) -> _ as usize;
    // SAFETY: getauxval only reads the process's auxiliary vector.
    let clocks = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
    let is_c = |library: &Library| [allocator, locks, clocks].iter().any(|&at| library.holds(at));
    loaded().into_iter().filter(is_c).flat_map(|library| library.code).collect()
}

/// julia/foreign/abandoning.jl mirrors this.
#[repr(C)]
pub struct Extent {
    code: [usize; 2],
    thread_data: ThreadData,
}

/// A library's thread-local variables: its number for `__tls_get_addr`, or zero, and their size.
#[repr(C)]
#[derive(Clone, Copy)]
struct ThreadData {
    module: usize,
    size: usize,
}

/// The segment of code that holds `address`. Not for the [`c_library_code`] or the [`runtime_code`].
pub fn extent(address: usize) -> Option<Extent> {
    let library = loaded().into_iter().find(|library| library.holds(address))?;
    let code = library.code.iter().find(|code| code.contains(&address))?;
    let is_barred = c_library_code().contains(code) || runtime_code().contains(code);
    (!is_barred)
        .then_some(Extent { code: [code.start, code.end], thread_data: library.thread_data })
}

struct Library {
    path: PathBuf,
    base: usize,
    code: Vec<Range<usize>>,
    thread_data: ThreadData,
}

impl Library {
    fn holds(&self, address: usize) -> bool {
        self.code.iter().any(|code| code.contains(&address))
    }
}

fn is_julia_runtime(library: &Library) -> bool {
    library.path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libjulia-internal"))
}

fn loaded() -> Vec<Library> {
    unsafe extern "C" fn add(
        info: *mut libc::dl_phdr_info,
        length: usize,
        list: *mut c_void,
    ) -> c_int {
        // SAFETY: the linker passes a valid description, and `list` is the vector below.
        let (info, list) = unsafe { (&*info, &mut *list.cast::<Vec<Library>>()) };
        // SAFETY: the description has a terminated name and that many headers.
        let (name, headers) = unsafe {
            let count = info.dlpi_phnum.into();
            (CStr::from_ptr(info.dlpi_name), std::slice::from_raw_parts(info.dlpi_phdr, count))
        };
        let base = info.dlpi_addr as usize;
        let code = headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_X != 0)
            .map(|header| (base + header.p_vaddr as usize, header.p_memsz as usize))
            .map(|(start, size)| start..start + size)
            .collect();
        let segment = headers.iter().find(|header| header.p_type == libc::PT_TLS);
        let size = segment.map_or(0, |header| header.p_memsz as usize);
        let has_module = length > std::mem::offset_of!(libc::dl_phdr_info, dlpi_tls_modid);
        let module = if has_module { info.dlpi_tls_modid } else { 0 };
        let thread_data = ThreadData { module, size };
        let path = OsStr::from_bytes(name.to_bytes()).into();
        list.push(Library { path, base, code, thread_data });
        0
    }
    let mut list = Vec::<Library>::new();
    // SAFETY: `add` has the callback's signature, and `list` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut list).cast()) };
    list
}
