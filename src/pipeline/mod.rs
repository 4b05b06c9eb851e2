//! The pass registry, and the ways in which passes get to run: Julia's pipeline, `opt`, and the
//! pass builders of other programs.

mod builtin;
mod driver;
mod edit;
pub mod extend;
mod hazards;
#[cfg(feature = "julia")]
pub mod hook;
pub mod host;
#[cfg(feature = "julia")]
pub(crate) mod inspect;
mod nested;
#[cfg(feature = "julia")]
pub(crate) mod observe;
mod opt;
pub mod registry;
pub(crate) mod survey;

pub(crate) use driver::panic_message;
pub use driver::set_verify_each;
pub use edit::{destination_of, edit_pipeline};
pub use opt::{optimize, optimize_file, run_pipeline};
