//! The machine context on Linux x86-64.

use std::arch::naked_asm;
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libc::{REG_EFL, REG_RAX, REG_RCX, REG_RDI, REG_RIP, REG_RSP, ucontext_t};

/// The bytes below the stack pointer that a leaf function may be using.
const RED_ZONE: usize = 128;
const DIRECTION_FLAG: usize = 1 << 10;
/// The kernel's `ucontext`, which ends with a mask of one word, and its `siginfo`.
const CONTEXT_AND_INFO: usize = offset_of!(ucontext_t, uc_sigmask) + 8 + 128;
/// Those, the red zone, and an XSAVE area with nothing but its header.
pub const SMALLEST_SIGNAL_FRAME: usize = CONTEXT_AND_INFO + RED_ZONE + 576;

pub fn is_supported() -> bool {
    is_x86_feature_detected!("xsave")
}

/// The registers that the thread will have when the signal handler returns.
#[repr(transparent)]
pub struct Context(ucontext_t);

impl Context {
    /// # Safety
    /// `raw` is the third argument of the `SA_SIGINFO` handler that is running.
    pub unsafe fn from_raw<'a>(raw: *mut c_void) -> &'a mut Self {
        // SAFETY: the kernel has put a context there.
        unsafe { &mut *raw.cast() }
    }

    fn get(&self, register: c_int) -> usize {
        self.0.uc_mcontext.gregs[register as usize] as usize
    }

    fn set(&mut self, register: c_int, value: usize) {
        self.0.uc_mcontext.gregs[register as usize] = value as i64;
    }

    pub fn pc(&self) -> usize {
        self.get(REG_RIP)
    }

    pub fn sp(&self) -> usize {
        self.get(REG_RSP)
    }

    pub fn is_on_alternate_stack(&self) -> bool {
        self.sp().wrapping_sub(self.0.uc_stack.ss_sp.addr()) < self.0.uc_stack.ss_size
    }

    /// The `syscall` instruction leaves the address after it in `rcx`. The kernel either fails an
    /// interrupted call, or steps back to make it again.
    pub fn is_blocked_in_system_call(&self) -> bool {
        let has_failed = self.get(REG_RAX) as isize == -libc::EINTR as isize;
        self.get(REG_RCX) == self.pc() + 2 || (self.get(REG_RCX) == self.pc() && has_failed)
    }

    /// Bit `n - 1` is set if signal `n` was blocked.
    pub fn blocked_signals(&self) -> u64 {
        // SAFETY: the kernel's signal set is the first word of the C library's.
        unsafe { (&raw const self.0.uc_sigmask).cast::<u64>().read() }
    }

    /// The mask that was saved in each signal frame between the stack pointer and `limit`. The
    /// kernel lays them all out as it did this one: a context, which points to the XSAVE area a
    /// fixed distance above it, and which has the same flags.
    ///
    /// # Safety
    /// That part of the stack is readable.
    pub unsafe fn masks_saved_below(&self, limit: usize) -> impl Iterator<Item = u64> {
        const ALIGNMENT: usize = 64;
        let own = std::ptr::from_ref(self).addr();
        let distance = self.0.uc_mcontext.fpregs.addr() - own;
        let first = (self.sp() + distance).next_multiple_of(ALIGNMENT) - distance;
        (first..limit - CONTEXT_AND_INFO).step_by(ALIGNMENT).filter_map(move |address| {
            let other = address as *const ucontext_t;
            // SAFETY: these fields are within the kernel's part of the struct, so below `limit`.
            unsafe {
                let area = (&raw const (*other).uc_mcontext.fpregs).read_volatile();
                let flags = (&raw const (*other).uc_flags).read_volatile();
                (area.addr() == address + distance && flags == self.0.uc_flags)
                    .then(|| (&raw const (*other).uc_sigmask).cast::<u64>().read_volatile())
            }
        })
    }

    /// Makes the thread run `function(argument)` in place of the interrupted code.
    pub fn abandon_for(&mut self, function: unsafe extern "C" fn(usize) -> !, argument: usize) {
        self.set(REG_RSP, ((self.sp() - RED_ZONE) & !15) - 8);
        self.set(REG_EFL, self.get(REG_EFL) & !DIRECTION_FLAG);
        self.set(REG_RDI, argument);
        self.set(REG_RIP, function as usize);
    }

    /// The same, for a function that takes a backtrace. That ends before the interrupted code, which
    /// may have no unwind information.
    pub fn abandon_without_trace(&mut self, function: unsafe extern "C" fn() -> !) {
        self.abandon_for(outermost, function as usize);
    }

    /// Makes the thread call `function(argument)` and then go on with every register as it was.
    ///
    /// The handler writes nothing to the thread's stack, which may be full. It leaves a note in
    /// `parcel`, which must stay untouched until `function` is entered.
    pub fn inject_call(
        &mut self,
        parcel: &[AtomicUsize; 4],
        function: unsafe extern "C" fn(usize),
        argument: usize,
    ) {
        let contents = [self.pc(), self.get(REG_RAX), function as usize, argument];
        parcel.iter().zip(contents).for_each(|(word, value)| word.store(value, Relaxed));
        self.set(REG_RAX, parcel.as_ptr().addr());
        self.set(REG_RIP, injected as unsafe extern "C" fn() as usize);
    }
}

/// Calls a function that does not return, from a frame that has no caller.
// SAFETY: it is entered as a function is, and aligns the stack for its call.
#[unsafe(naked)]
unsafe extern "C" fn outermost(function: usize) -> ! {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "push rbp",
        "call rdi",
        "ud2",
        ".cfi_endproc",
    )
}

/// Entered with the parcel in `rax`. The unwind information makes the interrupted instruction its
/// caller, so a backtrace shows where the code was.
///
/// The XSAVE mask selects the x87, SSE, AVX and AVX-512 state, which ends at byte 2688 or before.
// SAFETY: it saves the flags and every register that the C ABI lets the callee change, outside the
// red zone, and restores them and the stack pointer.
#[unsafe(naked)]
unsafe extern "C" fn injected() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_signal_frame",
        ".cfi_undefined rip",
        "lea rsp, [rsp - {red_zone}]",
        "push qword ptr [rax]",
        ".cfi_def_cfa rsp, {red_zone} + 8",
        ".cfi_offset rip, -({red_zone} + 8)",
        "push qword ptr [rax + 8]",
        ".cfi_adjust_cfa_offset 8",
        "pushfq",
        ".cfi_adjust_cfa_offset 8",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset rbp, 0",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        ".irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
        "push \\register",
        ".endr",
        "mov rsi, [rax + 16]",
        "mov rdi, [rax + 24]",
        "cld",
        "sub rsp, 2688",
        "and rsp, -64",
        // XRSTOR faults unless the rest of the header is zero.
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568",
        "mov qword ptr [rsp + \\offset], 0",
        ".endr",
        "mov eax, {mask}",
        "xor edx, edx",
        "xsave64 [rsp]",
        "call rsi",
        "mov eax, {mask}",
        "xor edx, edx",
        "xrstor64 [rsp]",
        "lea rsp, [rbp - 64]",
        ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx",
        "pop \\register",
        ".endr",
        "pop rbp",
        ".cfi_def_cfa rsp, {red_zone} + 24",
        ".cfi_restore rbp",
        "popfq",
        ".cfi_adjust_cfa_offset -8",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "ret {red_zone}",
        ".cfi_endproc",
        red_zone = const RED_ZONE,
        mask = const 0b1110_0111,
    )
}
