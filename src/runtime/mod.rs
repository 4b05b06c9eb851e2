//! The runtime side of cancellation. It knows nothing of LLVM.

pub mod allocation;
pub mod attend;
mod collector;
pub mod deadline;
mod handlers;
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
