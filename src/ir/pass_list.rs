//! Built pipelines: reading them, editing them, and making them from text.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;

use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::pass::RawPass;
use super::text::{Sink, Text, checked, collected};
use super::watch::RawWatcher;
use super::{Analyses, Change, Level, Module, OwnedModule, RunnablePass, Unit, Watcher};

unsafe extern "C" {
    fn rls_passes_create(level: Level) -> RawList;
    fn rls_passes_dispose(list: RawList);
    fn rls_passes_count(list: RawList) -> usize;
    fn rls_passes_name(list: RawList, index: usize) -> Text;
    fn rls_passes_nested(list: RawList, index: usize) -> RawList;
    fn rls_passes_uses_memory_ssa(list: RawList, index: usize) -> bool;
    fn rls_passes_transfer(from: RawList, first: usize, last: usize, into: RawList, index: usize);
    fn rls_passes_watch(list: RawList, index: usize, watcher: RawWatcher);
    fn rls_passes_run(list: RawList, unit: Opaque, analyses: Opaque) -> bool;
    fn rls_builder_teach(builder: Opaque, words: RawVocabulary);
    fn rls_pass_name_of_class(class: Text, host: Option<unsafe extern "C" fn(Opaque)>) -> Text;
    fn rls_print_pass_names(into: *mut Sink);
    #[allow(improper_ctypes)] // The shim never looks behind the pass's state pointer.
    fn rls_passes_push(list: RawList, pass: RawPass);
    fn rls_passes_push_adaptor(list: RawList, inner: RawList, memory_ssa: bool);
    fn rls_passes_parse(list: RawList, text: Text, words: RawVocabulary, error: *mut Sink) -> bool;
    fn rls_run_pipeline(
        module: LLVMModuleRef,
        text: Text,
        words: RawVocabulary,
        error: *mut Sink,
    ) -> bool;
    fn rls_editing_run(edit: for<'a> extern "C" fn(PassList<'a>, Module<'a>)) -> *const c_void;
    fn rls_header_llvm_version() -> u32;
    fn rls_has_target(triple: Text) -> bool;
}

/// The shim's `RlsPassList`.
#[repr(C)]
#[derive(Clone, Copy)]
struct RawList {
    manager: Opaque,
    level: Level,
}

/// Exclusive access to the passes of one pass manager.
#[repr(transparent)]
pub struct PassList<'a>(RawList, PhantomData<&'a mut ()>);

impl PassList<'_> {
    /// # Safety
    /// `manager` is one of LLVM's pass managers of this level, which nothing else uses meanwhile.
    pub unsafe fn from_raw(manager: *mut c_void, level: Level) -> Self {
        Self(RawList { manager, level }, PhantomData)
    }

    pub fn level(&self) -> Level {
        self.0.level
    }

    pub fn len(&self) -> usize {
        llvm!(rls_passes_count(self.0))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The class name of one of LLVM's or Julia's passes, or the name of a Rust pass.
    pub fn name(&self, index: usize) -> &[u8] {
        assert!(index < self.len());
        llvm!(rls_passes_name(self.0, index).bytes())
    }

    /// The passes inside the adaptor at `index`, if that is an adaptor.
    pub fn nested(&mut self, index: usize) -> Option<PassList<'_>> {
        assert!(index < self.len());
        let inner = llvm!(rls_passes_nested(self.0, index));
        (!inner.manager.is_null()).then_some(PassList(inner, PhantomData))
    }

    /// Whether the pass at `index` is a loop adaptor that keeps MemorySSA.
    pub fn uses_memory_ssa(&self, index: usize) -> bool {
        assert!(index < self.len());
        llvm!(rls_passes_uses_memory_ssa(self.0, index))
    }

    /// Takes out the passes in `range`.
    pub fn take(&mut self, range: Range<usize>) -> OwnedPassList {
        assert!(range.start <= range.end && range.end <= self.len());
        let taken = OwnedPassList::new(self.level());
        llvm!(rls_passes_transfer(self.0, range.start, range.end, taken.0, 0));
        taken
    }

    /// Puts in the passes of a list of the same level.
    pub fn insert(&mut self, index: usize, mut passes: OwnedPassList) {
        assert!(index <= self.len() && passes.0.level == self.level());
        llvm!(rls_passes_transfer(passes.0, 0, passes.list().len(), self.0, index));
    }

    /// Calls `visit` with the list and the index of each pass that is not an adaptor, in order.
    pub fn for_each_pass(&mut self, visit: &mut impl FnMut(&mut PassList<'_>, usize)) {
        for index in 0..self.len() {
            match self.nested(index) {
                Some(mut inner) => inner.for_each_pass(visit),
                None => visit(self, index),
            }
        }
    }

    /// Has `watcher` told of each run of the pass at `index`, which is not an adaptor.
    pub fn watch(&mut self, index: usize, watcher: Box<dyn Watcher>) {
        assert!(self.nested(index).is_none());
        llvm!(rls_passes_watch(self.0, index, RawWatcher::new(watcher)));
    }

    /// Runs a module or function list from inside a pass of that level.
    pub fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Change {
        assert!(unit.level() == self.level() && unit.level() != Level::Loop);
        let changed = llvm!(rls_passes_run(self.0, unit.as_raw(), analyses.0));
        if changed { Change::ControlFlow } else { Change::Nothing }
    }

    /// Appends a pass, inside adaptors if it works on smaller units than this list does.
    pub fn push(&mut self, pass: Box<dyn RunnablePass>) {
        let level = pass.level();
        assert!(
            level >= self.level() && level != Level::Cgscc,
            "a {level:?} pass does not fit here"
        );
        if level == self.level() {
            return llvm!(rls_passes_push(self.0, RawPass::new(pass)));
        }
        let below = if self.level() == Level::Function { Level::Loop } else { Level::Function };
        let mut inner = OwnedPassList::new(below);
        inner.list().push(pass);
        self.push_adaptor(inner, false);
    }

    /// Appends an adaptor that runs `inner`, a list of the next smaller unit.
    pub fn push_adaptor(&mut self, inner: OwnedPassList, memory_ssa: bool) {
        let inner_level = inner.0.level;
        assert!(
            inner_level > self.level()
                && (inner_level == Level::Loop) == (self.level() == Level::Function)
        );
        llvm!(rls_passes_push_adaptor(self.0, inner.0, memory_ssa));
    }

    /// Appends the passes of a pipeline string.
    pub fn parse(&mut self, pipeline: &str, words: &dyn Vocabulary) -> Result<(), String> {
        let words = RawVocabulary::of(&words);
        checked(|error| llvm!(rls_passes_parse(self.0, Text::of(pipeline), words, error)))
    }
}

/// A pass manager of our own.
pub struct OwnedPassList(RawList);

impl OwnedPassList {
    pub fn new(level: Level) -> Self {
        Self(llvm!(rls_passes_create(level)))
    }

    pub fn list(&mut self) -> PassList<'_> {
        PassList(self.0, PhantomData)
    }
}

impl Drop for OwnedPassList {
    fn drop(&mut self) {
        llvm!(rls_passes_dispose(self.0));
    }
}

/// The passes that a pipeline string may name beyond LLVM's and Julia's own.
pub trait Vocabulary {
    /// The pass that `text` names, if it is one of this level.
    fn pass(&self, text: &str, level: Level) -> Option<Box<dyn RunnablePass>>;
    /// Whether a pass has failed, so that the remaining ones should be skipped.
    fn has_failed(&self) -> bool;
}

/// The shim's `RlsVocabulary`.
#[repr(C)]
#[derive(Clone, Copy)]
struct RawVocabulary {
    register_host: Option<unsafe extern "C" fn(Opaque)>,
    append: unsafe extern "C" fn(*const c_void, PassList<'_>, Text) -> bool,
    failed: unsafe extern "C" fn(*const c_void) -> bool,
    state: *const c_void,
}

impl RawVocabulary {
    fn of(words: &&dyn Vocabulary) -> Self {
        unsafe extern "C" fn append(
            words: *const c_void,
            mut list: PassList<'_>,
            text: Text,
        ) -> bool {
            // SAFETY: the vocabulary and the text outlive the shim call that parses.
            let (words, text) = unsafe { (*words.cast::<&dyn Vocabulary>(), text.lossy()) };
            words.pass(&text, list.level()).map(|pass| list.push(pass)).is_some()
        }
        unsafe extern "C" fn failed(words: *const c_void) -> bool {
            // SAFETY: the vocabulary outlives the shim call that runs the pipeline.
            unsafe { *words.cast::<&dyn Vocabulary>() }.has_failed()
        }
        Self {
            register_host: register_julia_passes(),
            append,
            failed,
            state: std::ptr::from_ref(words).cast(),
        }
    }
}

/// Julia's function that teaches a PassBuilder its C++ passes, in a process that runs Julia.
fn register_julia_passes() -> Option<unsafe extern "C" fn(Opaque)> {
    let name = c"jl_register_passbuilder_callbacks";
    // SAFETY: the symbol is null or a function that takes a `PassBuilder *`.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}

/// Whether pipeline strings can name Julia's passes, as they can in a process that runs Julia.
pub fn has_julia_passes() -> bool {
    register_julia_passes().is_some()
}

/// Whether the passes of [`OwnedModule::run_pipeline`] get a target machine for this triple.
pub fn has_target(triple: &str) -> bool {
    llvm!(rls_has_target(Text::of(triple)))
}

/// The name in pipeline strings of one of LLVM's or Julia's passes, given its class name.
pub fn pass_name_of_class(class: &str) -> Option<String> {
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _held = ONE_AT_A_TIME.lock();
    let name = llvm!(rls_pass_name_of_class(Text::of(class), register_julia_passes()).lossy());
    (!name.is_empty()).then(|| name.into_owned())
}

/// LLVM's passes, as `opt --print-passes` lists them.
pub fn llvm_pass_listing() -> String {
    collected(|into| llvm!(rls_print_pass_names(into)))
}

/// Lets the pipeline strings that `builder` parses name the passes of `words`.
///
/// # Safety
/// `builder` is an `llvm::PassBuilder` that nothing else uses meanwhile.
pub unsafe fn teach_builder(builder: *mut c_void, words: &'static &'static dyn Vocabulary) {
    let words = RawVocabulary { register_host: None, ..RawVocabulary::of(words) };
    llvm!(rls_builder_teach(builder, words));
}

impl OwnedModule<'_> {
    /// Runs a pipeline string, as `opt -passes=` does.
    pub fn run_pipeline(&mut self, pipeline: &str, words: &dyn Vocabulary) -> Result<(), String> {
        let (module, words) = (self.view().0, RawVocabulary::of(&words));
        checked(|error| llvm!(rls_run_pipeline(module, Text::of(pipeline), words, error)))
    }
}

/// A stand-in for `llvm::PassManager<Module>::run` that shows each pipeline to `edit` first.
pub fn editing_run(edit: for<'a> extern "C" fn(PassList<'a>, Module<'a>)) -> *const c_void {
    llvm!(rls_editing_run(edit))
}

/// The major and minor version of LLVM's headers at build time, and of the running LLVM.
pub fn llvm_versions() -> [(u32, u32); 2] {
    let built = llvm!(rls_header_llvm_version());
    let (major, minor, _) = inkwell::support::get_llvm_version();
    [(built / 100, built % 100), (major, minor)]
}

/// Whether the running LLVM is without the extra members that its assertions need.
pub fn has_release_layouts() -> bool {
    static FOUND: once_cell::sync::Lazy<bool> = once_cell::sync::Lazy::new(|| {
        let marker = c"_ZN4llvm24DisableABIBreakingChecksE";
        // SAFETY: dlsym reads only the terminated name.
        !unsafe { libc::dlsym(libc::RTLD_DEFAULT, marker.as_ptr()) }.is_null()
    });
    *FOUND
}
