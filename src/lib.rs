//! LLVM passes written in Rust for Julia's JIT, and their runtime.
//!
//! Imports go one way: `ffi` → [`pipeline`] → [`passes`] → [`analysis`] → [`ir`], and `ffi` →
//! `runtime`. The passes and the runtime share only [`abi`].

pub mod abi;
pub mod analysis;
mod ffi;
pub mod ir;
pub mod passes;
pub mod pipeline;
#[cfg(feature = "julia")]
mod runtime;

pub use ffi::extension;
