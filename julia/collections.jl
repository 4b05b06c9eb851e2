# Until collections are counted, code from rust-alloc-reuse reuses no object (src/runtime/collections.rs).
count_collections()::Nothing = @ccall LIBRARY.rl_jl_count_collections()::Cvoid
