//! The runtime side of cancellation. It knows nothing of LLVM.

pub mod allocation;
pub mod attend;
pub mod collections;
mod collector;
pub mod deadline;
pub mod interrupt;
pub mod julia;
pub mod layout;
mod libraries;
mod machine;
pub mod region;
pub mod signals;
pub mod source;
pub mod task;
pub mod threads;
mod watchdog;

pub use machine::is_injected;
