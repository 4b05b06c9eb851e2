//! Recognises a function that the JIT has already linked.
//!
//! A module calls code from an earlier batch through an alias, `jlsys_name_N`, that says nothing of
//! the name it was compiled under. So a function can be *labelled*: the two words in front of its
//! entry point are a random key and its number in a table of names.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::hash::{BuildHasher, RandomState};

use llvm_sys::core::*;
use llvm_sys::error::{LLVMConsumeError, LLVMErrorRef};
use llvm_sys::prelude::*;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Function;
use super::text::terminated;

unsafe extern "C" {
    fn rls_function_set_prefix(function: LLVMValueRef, data: LLVMValueRef);
}

/// As long as a function's alignment, which it therefore keeps.
type Label = [u64; 2];

static KEY: Lazy<u64> = Lazy::new(|| RandomState::new().hash_one(0));
static NAMES: Mutex<Vec<Box<str>>> = Mutex::new(Vec::new());

/// The entry point behind each alias that has been looked up.
static ALIASES: Lazy<Mutex<FxHashMap<String, Option<usize>>>> = Lazy::new(Mutex::default);

impl Function<'_> {
    /// Labels a definition, if its module is one that the JIT will link.
    pub fn label_for_later_modules(self) {
        assert!(self.has_body());
        if !self.module().has_flag("julia.optlevel") {
            return;
        }
        let mut names = NAMES.lock();
        let label: Label = [*KEY, names.len() as u64];
        names.push(self.name().into());
        let word = self.module().int_type(64);
        let mut words = label.map(|bits| word.const_int(bits as i64).0);
        llvm!(rls_function_set_prefix(
            self.as_raw(),
            LLVMConstArray2(word.0, words.as_mut_ptr(), 2)
        ));
    }

    /// The name under which the code behind this declaration was compiled, if it is the JIT's alias
    /// of a labelled function, and otherwise its own name.
    pub fn defining_name(self) -> String {
        let labelled = self.linked_method().and_then(|(_, entry)| name_of_linked(entry));
        labelled.unwrap_or_else(|| self.name())
    }

    /// The method's name and the entry point, if this is the JIT's alias of linked code.
    pub fn linked_method(self) -> Option<(String, usize)> {
        let alias = self.name();
        let (method, _) = ["jlsys_", "jsys1_"]
            .into_iter()
            .find_map(|prefix| alias.strip_prefix(prefix))
            .filter(|_| !self.has_body())?
            .rsplit_once('_')?;
        // The lock is not held during the look-up, which may wait for another thread.
        let known = ALIASES.lock().get(&alias).copied();
        let entry = known.unwrap_or_else(|| {
            let entry = linked_address(&alias);
            ALIASES.lock().insert(alias.clone(), entry);
            entry
        });
        Some((method.to_owned(), entry?))
    }
}

/// The name under which the linked function at `entry` was compiled, if it is labelled.
pub fn name_of_linked(entry: usize) -> Option<String> {
    Some(NAMES.lock().get(number_in_label(entry)?)?.to_string())
}

/// An alias is an absolute symbol, so to look it up makes the JIT link nothing.
fn linked_address(alias: &str) -> Option<usize> {
    type GetJit = unsafe extern "C" fn() -> *mut c_void;
    type Lookup = unsafe extern "C" fn(*mut c_void, &mut u64, *const c_char, c_int) -> LLVMErrorRef;
    // SAFETY: dlsym reads only the terminated name.
    let find = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    let mut address = 0;
    // SAFETY: these are the signatures of Julia's C interface to its JIT, which any thread may call.
    // Outside Julia the pointers are null, and become `None`.
    unsafe {
        let jit = std::mem::transmute::<*mut c_void, Option<GetJit>>(find(c"JLJITGetJuliaOJIT"))?;
        let lookup = std::mem::transmute::<*mut c_void, Option<Lookup>>(find(c"JLJITLookup"))?;
        let error = lookup(jit(), &mut address, terminated(alias).as_ptr(), 0);
        if !error.is_null() {
            LLVMConsumeError(error);
            return None;
        }
    }
    usize::try_from(address).ok()
}

fn number_in_label(entry: usize) -> Option<usize> {
    const SMALLEST_PAGE: usize = 4096;
    const SIZE: usize = size_of::<Label>();
    let place = std::ptr::with_exposed_provenance_mut::<Label>(entry.checked_sub(SIZE)?);
    let mut label = Label::default();
    if entry % SMALLEST_PAGE >= SIZE {
        // SAFETY: the bytes are on the same page as linked code, which is readable and never unmapped.
        label = unsafe { place.read_unaligned() };
    } else {
        let span = |start: *mut Label| libc::iovec { iov_base: start.cast(), iov_len: SIZE };
        // SAFETY: the kernel fills `label`, or leaves it zero if the page before is not readable.
        unsafe { libc::process_vm_readv(libc::getpid(), &span(&mut label), 1, &span(place), 1, 0) };
    }
    let [key, number] = label;
    (key == *KEY).then_some(number as usize)
}
