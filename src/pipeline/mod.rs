//! The pass registry, and the two ways in which passes get to run: the JIT hook and `opt`.

mod builtin;
mod driver;
mod edit;
#[cfg(feature = "julia")]
pub mod hook;
mod opt;
pub mod registry;

#[cfg(feature = "julia")]
pub(crate) use driver::panic_message;
pub use driver::set_verify_each;
pub use edit::edit_pipeline;
pub use opt::{optimize, run_pipeline};
