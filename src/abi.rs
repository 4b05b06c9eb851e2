//! The layouts and symbol names that emitted code and the runtime agree on.

/// Offsets into Julia's structs, read from its installed headers at build time.
#[cfg(feature = "julia")]
pub mod julia {
    include!(concat!(env!("OUT_DIR"), "/julia_layout.rs"));
}

/// The symbols that emitted code calls.
pub mod symbol {
    pub const SMALL_ALLOC: &str = "rl_gc_small_alloc_reset_safe";
    pub const BIG_ALLOC: &str = "rl_gc_big_alloc_reset_safe";
    pub const ALLOC_TYPED: &str = "rl_gc_alloc_typed_reset_safe";
    pub const QUEUE_ROOT: &str = "rl_gc_queue_root_reset_safe";
}
