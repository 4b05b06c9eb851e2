//! The layouts and symbol names that emitted code and the runtime agree on.

/// Offsets into Julia's structs, read from its installed headers at build time.
#[cfg(feature = "julia")]
pub mod julia {
    include!(concat!(env!("OUT_DIR"), "/julia_layout.rs"));
}
