//! The runtime side of cancellation. It knows nothing of LLVM.

pub mod abandon;
pub mod allocation;
pub mod attend;
pub mod cancel_handlers;
pub mod collections;
mod collector;
pub mod countdown;
pub mod deadline;
pub mod frames;
mod handlers;
pub mod interrupt;
pub mod julia;
pub mod layout;
pub mod ledger;
pub mod libraries;
mod machine;
pub mod region;
pub mod signals;
pub mod situation;
pub mod source;
pub mod stand_in;
pub mod threads;
mod watchdog;
