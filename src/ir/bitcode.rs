//! Reading and writing bitcode.

use inkwell::context::Context;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::text::{Sink, Text, checked, collected};
use super::{Module, OwnedModule};

unsafe extern "C" {
    fn rls_bitcode_producer(bytes: Text, producer: *mut Sink);
    fn rls_module_read_bitcode(
        context: LLVMContextRef,
        name: Text,
        bytes: Text,
        error: *mut Sink,
    ) -> LLVMModuleRef;
}

impl<'context> OwnedModule<'context> {
    /// Whether `bytes` start as bitcode does, bare or in Apple's wrapper.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
    }

    /// The major version of the LLVM that wrote some bitcode, if it says.
    pub fn bitcode_producer(bytes: &[u8]) -> Option<u32> {
        let producer = collected(|into| llvm!(rls_bitcode_producer(Text::of(bytes), into)));
        producer.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
    }

    /// Reads bitcode and verifies it. An error starts with `name`.
    pub fn read_bitcode(
        context: &'context Context,
        name: &str,
        bytes: &[u8],
    ) -> Result<Self, String> {
        let mut raw = std::ptr::null_mut();
        checked(|error| {
            let (name, bytes) = (Text::of(name), Text::of(bytes));
            raw = llvm!(rls_module_read_bitcode(context.raw(), name, bytes, error));
            !raw.is_null()
        })
        .map_err(|error| format!("{name}: error: the bitcode is truncated or damaged: {error}"))?;
        // SAFETY: the module is new, whole, and lives in `context`.
        Self(unsafe { inkwell::module::Module::new(raw) }).verified(name)
    }
}

impl Module<'_> {
    pub fn to_bitcode(self) -> Vec<u8> {
        let buffer = llvm!(LLVMWriteBitcodeToMemoryBuffer(self.0));
        let (start, size) = llvm!((LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)));
        let bytes = llvm!(std::slice::from_raw_parts(start.cast::<u8>(), size)).to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}
