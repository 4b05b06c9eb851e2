//! Entry points for looking at statepoints, and at what their passes cost.

use jlrs::data::managed::string::StringRet;

use super::reply::{Bytes, reply};
use crate::pipeline::inspect;

#[unsafe(no_mangle)]
extern "C" fn rl_jl_statepoints(failed: &mut bool, ir: Bytes<'_>) -> StringRet {
    reply(failed, || inspect::list_statepoints(ir.get()))
}

/// `probe` is a `@cfunction`, which leaves the GC-safe state for as long as it runs.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_probe_pipeline(
    failed: &mut bool,
    ir: Bytes<'_>,
    passes: Bytes<'_>,
    probe: extern "C" fn(),
) -> StringRet {
    reply(failed, || {
        inspect::probe_pipeline(ir.get(), &passes.text(), || probe()).map(|()| String::new())
    })
}
