//! The runtime side of cancellation. It knows nothing of LLVM.

pub mod deadline;
pub mod interrupt;
pub mod layout;
pub mod source;
pub mod task;
