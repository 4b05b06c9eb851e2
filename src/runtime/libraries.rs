//! Where the code is that a signal must never abandon.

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

struct Library {
    path: PathBuf,
    base: usize,
    code: Vec<Range<usize>>,
}

fn is_julia_runtime(library: &Library) -> bool {
    library.path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libjulia-internal"))
}

fn loaded() -> Vec<Library> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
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
        list.push(Library { path: OsStr::from_bytes(name.to_bytes()).into(), base, code });
        0
    }
    let mut list = Vec::<Library>::new();
    // SAFETY: `add` has the callback's signature, and `list` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut list).cast()) };
    list
}
