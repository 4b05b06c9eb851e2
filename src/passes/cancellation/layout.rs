//! Where the emitted code finds a task's fields and its region.

use crate::passes::{Destination, Refusal, Setup};

/// Where the published region is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In our runtime's slot for the thread.
    ThreadSlot,
    /// In the task, at this offset.
    TaskField(usize),
}

/// The parameters of the lowering.
#[derive(Clone, Copy)]
pub struct Layout {
    pub home: Home,
    pub gcstack: usize,
    pub ptls: usize,
    pub eh: usize,
    pub scope: usize,
    pub tid: usize,
    pub safepoint: usize,
    pub jmp_buf: usize,
    /// Whether marked allocations and barriers will reach the reset-safe entry points.
    pub spans_allocation: bool,
}

#[cfg(feature = "julia")]
pub use crate::abi::julia as stock;

/// Julia 1.12 on x86-64 Linux, for a build that has no Julia to ask.
#[cfg(not(feature = "julia"))]
pub mod stock {
    pub const TASK_SCOPE: usize = 40;
    pub const TASK_TID: usize = 144;
    pub const TASK_GCSTACK: usize = 152;
    pub const TASK_PTLS: usize = 168;
    pub const TASK_EH: usize = 184;
    pub const PTLS_SAFEPOINT: usize = 16;
    pub const JMP_BUF_SIZE: usize = 200;
}

impl Layout {
    pub const STOCK: Self = Self {
        home: Home::ThreadSlot,
        gcstack: stock::TASK_GCSTACK,
        ptls: stock::TASK_PTLS,
        eh: stock::TASK_EH,
        scope: stock::TASK_SCOPE,
        tid: stock::TASK_TID,
        safepoint: stock::PTLS_SAFEPOINT,
        jmp_buf: stock::JMP_BUF_SIZE,
        spans_allocation: true,
    };

    pub fn parse(setup: Setup<'_>) -> Result<Self, Refusal> {
        let spans_allocation = setup.destination == Destination::Standalone
            || (setup.is_enabled)("rust-final-lower-gc");
        let mut layout = Self { spans_allocation, ..Self::STOCK };
        for word in setup.words() {
            let (name, number) = word.split_once('=').unwrap_or((word, ""));
            let bytes = || {
                let bytes = number.parse::<u16>().map(usize::from);
                bytes.map_err(|_| format!("'{name}' takes a number below 65536, not '{number}'"))
            };
            match name {
                "task-field" => layout.home = Home::TaskField(bytes()?),
                "gcstack" => layout.gcstack = bytes()?,
                "ptls" => layout.ptls = bytes()?,
                "eh" => layout.eh = bytes()?,
                "scope" => layout.scope = bytes()?,
                "tid" => layout.tid = bytes()?,
                "safepoint" => layout.safepoint = bytes()?,
                "jmp-buf" => layout.jmp_buf = bytes()?,
                _ if word == "close-on-allocation" => layout.spans_allocation = false,
                _ => {
                    return Err(format!(
                        "unknown parameter '{word}': the choices are task-field=N, gcstack=N, \
                         ptls=N, eh=N, scope=N, tid=N, safepoint=N, jmp-buf=N and close-on-allocation"
                    ));
                }
            }
        }
        Ok(layout)
    }
}
