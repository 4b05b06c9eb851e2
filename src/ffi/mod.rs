//! The C ABI: every exported symbol, and no logic.

mod api;
pub mod extension;
mod plugin;

// What only Julia calls.
#[cfg(feature = "julia")]
mod grace;
#[cfg(feature = "julia")]
mod interrupt;
#[cfg(feature = "julia")]
mod library;
#[cfg(feature = "julia")]
mod observe;
#[cfg(feature = "julia")]
mod pipeline;
#[cfg(feature = "julia")]
mod points;
#[cfg(feature = "julia")]
mod remote;
#[cfg(feature = "julia")]
mod reply;
#[cfg(feature = "julia")]
mod reuse;
#[cfg(feature = "julia")]
mod source;
#[cfg(feature = "julia")]
mod statepoints;
#[cfg(feature = "julia")]
mod stopping;
#[cfg(feature = "julia")]
mod transform;
