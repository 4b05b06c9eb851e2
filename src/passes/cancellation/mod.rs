//! Cancellation: the passes that let running code be stopped.
//!
//! A *point* is where the user asked for cancellation to be noticed. It *publishes* a *region*: a
//! stack buffer with a `setjmp`. Until the region is *cleared*, a signal may *reset* the thread to
//! the point, which throws. It is cleared before anything that a reset could tear.
//!
//! `@cancellable` and autocancel add *markers*, which become one of two things. A *poll* compares
//! two words and rarely calls the runtime. A *zone* is a loop with no side effect, no call and no
//! new reference: a signal may call the runtime from any of its instructions, so it needs no poll.
//!
//! | stage | runs | does |
//! |---|---|---|
//! | [`Autocancel`] | first | turns autocancel's checks into markers |
//! | [`ConvertMarkers`] | after `llvmcall`s are inlined | turns the macros' markers into calls |
//! | [`PlaceMarkers`] | before loop optimisation | moves markers to where they hinder it least |
//! | [`StripMine`] | before the vectoriser | takes polls out of inner loops, and chooses zones |
//! | [`ResetSafety`] | after it | tags what a region may span, and judges each function |
//! | [`Cancellation`] | before LateLowerGC | lowers all of it |
//!
//! Only the last is needed for correctness. It takes these parameters, separated by `;`:
//!
//! - `task-field=N`: keep the region in the task at offset `N`, as upstream Julia does, and not in
//!   our per-thread slot. The host's runtime then delivers requests.
//! - `gcstack=N`, `ptls=N`, `eh=N`, `scope=N`, `tid=N`: offsets in `jl_task_t`. `safepoint=N`: the
//!   offset in the thread state. `jmp-buf=N`: `sizeof(jl_jmp_buf)`.
//! - `close-on-allocation`: clear the region before allocations and barriers, in place of marking
//!   them for `rust-final-lower-gc`.

mod autocancel;
mod bindings;
mod budget;
mod checker;
mod effects;
mod emit;
mod flow;
mod headers;
mod layout;
mod loops;
mod lower;
mod markers;
mod parking;
mod placement;
mod points;
pub mod polls;
pub mod report;
mod reset_safety;
mod stores;
mod strip_mine;
mod strips;
mod verdicts;

pub use autocancel::Autocancel;
pub use checker::CheckRegions;
pub(super) use emit::Emitter;
pub(super) use layout::Layout;
pub(super) use layout::stock::{TASK_GCSTACK, TASK_TID};
pub use lower::Cancellation;
pub use markers::ConvertMarkers;
pub use placement::PlaceMarkers;
pub use reset_safety::ResetSafety;
pub use strip_mine::StripMine;

/// The attributes and metadata through which the stages talk to each other.
pub(super) mod tag {
    /// On a function: it has markers, and may get safepoints and throws that it does not show yet.
    pub const MARKED: &str = "rustlowering.cancellation";
    /// On a function: the user asserts that its stores may be abandoned.
    pub const ASSERTED: &str = "rustlowering.asserted";
    /// On a function: it may run in a caller's region, and its own stores are safe there.
    pub const IPO_RESET_SAFE: &str = "julia.ipo_reset_safe";
    /// On a function: it may run in a caller's region, and only what is tagged is safe there.
    pub const INHERITS: &str = "rustlowering.inherits";
    /// On an instruction: a region may span it.
    pub const RESET_SAFE: &str = "julia.reset_safe";
    /// On an allocation or a barrier: it may run while a region is published.
    pub const RESET_REGION: &str = "julia.reset_region";
    /// On a tagged call: the callee's verdict is `Parkable`.
    pub const PARKABLE: &str = "rustlowering.parkable";
    /// On a tagged call: the callee's verdict will be at this index of `VERDICTS`.
    pub const PENDING: &str = "rustlowering.pending";
    /// On a store that the lowering emits: it publishes or clears.
    pub const SLOT: &str = "rustlowering.slot";
    /// On the marker in a generator's element, which holds no item that could be lost.
    pub const ELEMENT: &str = "rustlowering.element";
    /// On the poll between the strips of a loop.
    pub const STRIP: &str = "rustlowering.strip";
    /// On a loop: it seldom runs for long, so it is not worth cutting into strips.
    pub const BRIEF: &std::ffi::CStr = c"rustlowering.brief";
    /// On a loop: it runs no more iterations than a strip has.
    pub const BOUNDED: &std::ffi::CStr = c"rustlowering.bounded";
}
