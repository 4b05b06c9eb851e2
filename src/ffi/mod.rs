//! The C ABI: every exported symbol, and no logic.

mod library;
mod pipeline;
mod reply;
mod source;
