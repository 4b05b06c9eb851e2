//! The C ABI: every exported symbol, and no logic.

mod pipeline;
mod reply;
mod source;
