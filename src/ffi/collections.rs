//! The entry point that julia/collections.jl calls.

#[unsafe(no_mangle)]
extern "C" fn rl_jl_count_collections() {
    crate::runtime::collections::start();
}
