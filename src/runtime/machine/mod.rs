//! Access to an interrupted thread's registers. Each platform's is in a file of its own.

#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "linux_x86_64.rs")]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "unsupported.rs")]
mod platform;

pub(super) use platform::{Context, is_supported};
