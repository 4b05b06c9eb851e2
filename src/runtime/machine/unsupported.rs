//! Where signals are not delivered. No handler is installed, so no context exists.

use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;

pub const SMALLEST_SIGNAL_FRAME: usize = 0;

pub fn is_supported() -> bool {
    false
}

pub enum Context {}

impl Context {
    /// # Safety
    /// As on the platforms that have contexts.
    pub unsafe fn from_raw<'a>(_: *mut c_void) -> &'a mut Self {
        unreachable!("no handler is installed on this platform")
    }

    pub fn pc(&self) -> usize {
        match *self {}
    }

    pub fn sp(&self) -> usize {
        match *self {}
    }

    pub fn is_on_alternate_stack(&self) -> bool {
        match *self {}
    }

    pub fn is_blocked_in_system_call(&self) -> bool {
        match *self {}
    }

    pub fn blocked_signals(&self) -> u64 {
        match *self {}
    }

    /// # Safety
    /// As on the platforms that have contexts.
    pub unsafe fn masks_saved_below(&self, _: usize) -> std::iter::Empty<u64> {
        match *self {}
    }

    pub fn abandon_for(&mut self, _: unsafe extern "C" fn(usize) -> !, _: usize) {
        match *self {}
    }

    pub fn abandon_without_trace(&mut self, _: unsafe extern "C" fn() -> !) {
        match *self {}
    }

    pub fn inject_call(&mut self, _: &[AtomicUsize; 4], _: unsafe extern "C" fn(usize), _: usize) {
        match *self {}
    }
}
