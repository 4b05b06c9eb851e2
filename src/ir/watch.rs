//! Watching passes run, and taking the remarks that they emit.

use std::cell::Cell;

use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::analyses::Opaque;
use super::text::Text;
use super::{Block, Function, Inst, Module, Remark, Value};

unsafe extern "C" {
    fn rls_remarks_begin(
        context: LLVMContextRef,
        take: unsafe extern "C" fn(Opaque, &RawRemark),
        state: Opaque,
    );
    fn rls_remarks_end(context: LLVMContextRef);
    fn rls_location_describe(
        location: LLVMMetadataRef,
        function: &mut Text,
        file: &mut Text,
        line: &mut u32,
    ) -> LLVMMetadataRef;
}

/// Is told of each run of one pass. `function` is `None` if the pass works on more than one.
/// A panic in a method aborts the process.
pub trait Watcher {
    fn before<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>);
    /// `changed` is what the pass says of itself.
    fn after<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>, changed: bool);
}

/// The shim's `RlsWatcher`.
#[repr(C)]
pub(super) struct RawWatcher {
    state: Opaque,
    before: unsafe extern "C" fn(Opaque, Module<'_>, LLVMValueRef),
    after: unsafe extern "C" fn(Opaque, Module<'_>, LLVMValueRef, bool),
    drop: unsafe extern "C" fn(Opaque),
}

impl RawWatcher {
    pub(super) fn new(watcher: Box<dyn Watcher>) -> Self {
        type Held = Box<dyn Watcher>;
        unsafe extern "C" fn before(held: Opaque, module: Module<'_>, function: LLVMValueRef) {
            // SAFETY: the pass manager owns `held` and runs its pass on one thread at a time.
            let watcher = unsafe { &mut *held.cast::<Held>() };
            watcher.before(module, Value::maybe(function).map(Function));
        }
        unsafe extern "C" fn after(
            held: Opaque,
            module: Module<'_>,
            function: LLVMValueRef,
            changed: bool,
        ) {
            // SAFETY: as in `before`.
            let watcher = unsafe { &mut *held.cast::<Held>() };
            watcher.after(module, Value::maybe(function).map(Function), changed);
        }
        unsafe extern "C" fn release(held: Opaque) {
            // SAFETY: the shim calls this once, with the pointer that `new` leaked.
            drop(unsafe { Box::from_raw(held.cast::<Held>()) });
        }
        Self { state: Box::into_raw(Box::new(watcher)).cast(), before, after, drop: release }
    }
}

/// A line of source, in the function that it was written in.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Inst<'_> {
    /// The line that the instruction came from, and then each call that it was inlined through.
    pub fn source_frames(self) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        let mut location = llvm!(LLVMInstructionGetDebugLoc(self.as_raw()));
        while !location.is_null() {
            let (mut function, mut file, mut line) = (Text::of(""), Text::of(""), 0);
            location = llvm!(rls_location_describe(location, &mut function, &mut file, &mut line));
            let (function, file) = llvm!((function.lossy().into(), file.lossy().into()));
            frames.push(SourceFrame { function, file, line });
        }
        frames
    }
}

thread_local!(static SUBJECT: Cell<LLVMValueRef> = const { Cell::new(std::ptr::null_mut()) });

/// Runs `emit`, which emits a remark about `inst`. LLVM's remarks do not keep their instruction.
pub(super) fn remarking_on(inst: Inst<'_>, emit: impl FnOnce()) {
    SUBJECT.set(inst.as_raw());
    emit();
    SUBJECT.set(std::ptr::null_mut());
}

/// The shim's `RlsEmittedRemark`.
#[repr(C)]
struct RawRemark {
    kind: Remark,
    name: Text,
    message: Text,
    file: Text,
    line: u32,
    function: LLVMValueRef,
    block: LLVMBasicBlockRef,
}

/// A remark, as its pass emits it. It knows only the innermost line of inlined code.
pub struct EmittedRemark<'ir> {
    pub kind: Remark,
    pub name: String,
    pub message: String,
    /// Empty if the remark has no location.
    pub file: String,
    pub line: u32,
    pub function: Function<'ir>,
    pub block: Option<Block<'ir>>,
    /// Known for the remarks of passes in this crate.
    pub inst: Option<Inst<'ir>>,
}

type Taker = Box<dyn FnMut(EmittedRemark<'_>)>;

/// While it lives, remarks are switched on in a module's context and go to a callback.
pub struct RemarkCapture(LLVMContextRef, *mut Taker);

impl RemarkCapture {
    /// The capture must be dropped before the pass that is about to run hands the module back, and
    /// before any capture that began earlier.
    #[cfg_attr(not(feature = "julia"), allow(dead_code))]
    pub(crate) fn begin(module: Module<'_>, taker: Taker) -> Self {
        unsafe extern "C" fn take(taker: Opaque, raw: &RawRemark) {
            let text = |text: Text| llvm!(text.lossy()).into_owned();
            let remark = EmittedRemark {
                kind: raw.kind,
                name: text(raw.name),
                message: text(raw.message),
                file: text(raw.file),
                line: raw.line,
                function: Function(Value::wrap(raw.function)),
                block: Block::maybe(raw.block),
                inst: Inst::maybe(SUBJECT.get()),
            };
            // SAFETY: the capture frees the callback only after it has removed the handler.
            (unsafe { &mut *taker.cast::<Taker>() })(remark);
        }
        let taker = Box::into_raw(Box::new(taker));
        llvm!(rls_remarks_begin(module.context(), take, taker.cast()));
        Self(module.context(), taker)
    }
}

impl Drop for RemarkCapture {
    fn drop(&mut self) {
        llvm!(rls_remarks_end(self.0));
        // SAFETY: `begin` leaked this box, and the handler that used it is gone.
        drop(unsafe { Box::from_raw(self.1) });
    }
}
