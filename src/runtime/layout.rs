//! Checks that the running Julia has the layouts that [`crate::abi::julia`] took from the headers
//! of another Julia of its series.
//!
//! Each field is compared with what Julia itself says of it. Only `reentrant_timing` has no such
//! witness, and it lies between two fields that do.

use std::ffi::{CStr, c_char, c_int};

use crate::abi::julia::*;

type Object = *const u8;

unsafe extern "C" {
    static jl_task_type: Object;
    static jl_code_instance_type: Object;
    static jl_datatype_type: Object;
    static jl_expr_type: Object;
    static jl_linenumbernode_type: Object;
    safe fn jl_ver_string() -> *const c_char;
    fn jl_get_current_task() -> *mut u8;
    fn jl_get_pgcstack() -> *mut u8;
    fn jl_get_ptls_states() -> *mut u8;
    fn jl_threadid() -> i16;
    fn jl_get_tls_world_age() -> usize;
    fn jl_enter_handler(task: *mut u8, handler: *mut u8);
    fn jl_gc_get_finalizers_inhibited(thread: *const u8) -> c_int;
    fn jl_gc_safe_enter() -> i8;
    fn jl_gc_safe_leave(state: i8);
    fn jl_gc_is_in_finalizer() -> i8;
    fn jl_is_in_pure_context() -> i8;
    fn jl_symbol(name: *const c_char) -> Object;
    fn jl_field_index(datatype: Object, name: Object, must_exist: c_int) -> c_int;
    fn jl_get_field_offset(datatype: Object, number: c_int) -> usize;
}

/// The name of the first field that is not where it should be.
type Verdict = Result<(), &'static str>;

/// Says what differs, if anything does.
///
/// # Safety
/// The caller must be on a Julia thread. So that no field passes by being zero, it should be in a
/// `try`, and hold a lock of Base's and one of the runtime's.
pub unsafe fn check() -> Result<(), String> {
    // SAFETY: Julia returns a static, terminated string.
    let running = unsafe { CStr::from_ptr(jl_ver_string()) }.to_string_lossy();
    if !running.starts_with(&format!("{SERIES}.")) {
        return Err(format!("it was built for Julia {SERIES}, but this is Julia {running}"));
    }
    // SAFETY: a Julia thread has a task and a thread state. The flags are written to last.
    let verdict = unsafe {
        reported_fields()
            .and_then(|()| saved_fields())
            .and_then(|()| declared_fields())
            .and_then(|()| type_layouts())
            .and_then(|()| flags())
    };
    verdict.map_err(|field| format!("this Julia does not keep {field} where its build expects"))
}

fn first_failure<const N: usize>(probes: [(&'static str, bool); N]) -> Verdict {
    probes.into_iter().find(|&(_, holds)| !holds).map_or(Ok(()), |(name, _)| Err(name))
}

/// Fields that a function of Julia's returns.
///
/// # Safety
/// As for [`check`].
unsafe fn reported_fields() -> Verdict {
    const SMALLEST_PAGE: usize = 4096;
    // SAFETY: in one series of Julia the structs have much the same size, so each read stays in the
    // struct or in the heap just after it. Values are only compared, never followed.
    unsafe {
        let (task, thread) = (jl_get_current_task(), jl_get_ptls_states());
        // The first or second word of a page.
        let safepoint = field::<usize>(thread, PTLS_SAFEPOINT);
        first_failure([
            ("jl_task_t.gcstack", task.wrapping_add(TASK_GCSTACK) == jl_get_pgcstack()),
            ("jl_task_t.ptls", field::<*mut u8>(task, TASK_PTLS) == thread),
            ("jl_task_t.tid", field::<i16>(task, TASK_TID) == jl_threadid()),
            ("jl_task_t.world_age", field::<usize>(task, TASK_WORLD_AGE) == jl_get_tls_world_age()),
            ("jl_tls_states_t.tid", field::<i16>(thread, PTLS_TID) == jl_threadid()),
            ("jl_tls_states_t.safepoint", safepoint != 0 && safepoint % SMALLEST_PAGE <= 8),
            ("jl_tls_states_t.current_task", field::<*mut u8>(thread, PTLS_CURRENT_TASK) == task),
            (
                "jl_tls_states_t.finalizers_inhibited",
                field::<c_int>(thread, PTLS_FINALIZERS_INHIBITED)
                    == jl_gc_get_finalizers_inhibited(thread),
            ),
        ])
    }
}

/// Fields that Julia copies when a `try` begins.
///
/// # Safety
/// As for [`check`].
unsafe fn saved_fields() -> Verdict {
    let mut room = [0_u64; 256];
    let saved = room.as_mut_ptr().cast::<u8>();
    // SAFETY: as above. Julia only fills in the handler, for which there is room several times over.
    unsafe {
        let (task, thread) = (jl_get_current_task(), jl_get_ptls_states());
        jl_enter_handler(task, saved);
        let agree = |base, own, copy| field::<usize>(base, own) == field::<usize>(saved, copy);
        first_failure([
            ("the end of jl_jmp_buf", agree(task, TASK_GCSTACK, HANDLER_GCSTACK)),
            ("jl_task_t.eh", agree(task, TASK_EH, HANDLER_PREV)),
            ("jl_tls_states_t.locks", agree(thread, PTLS_LOCKS_LEN, HANDLER_LOCKS_LEN)),
            (
                "jl_tls_states_t.defer_signal",
                field::<c_int>(thread, PTLS_DEFER_SIGNAL) == field(saved, HANDLER_DEFER_SIGNAL),
            ),
        ])
    }
}

/// Fields that Julia code can see too.
///
/// # Safety
/// As for [`check`].
unsafe fn declared_fields() -> Verdict {
    // SAFETY: these types exist as long as Julia does, and only a field that exists is asked for.
    unsafe {
        let is_at = |datatype, name: &CStr, offset| {
            let index = jl_field_index(datatype, jl_symbol(name.as_ptr()), 0);
            index >= 0 && jl_get_field_offset(datatype, index + 1) == offset
        };
        let code = jl_code_instance_type;
        first_failure([
            ("Task.scope", is_at(jl_task_type, c"scope", TASK_SCOPE)),
            ("CodeInstance.def", is_at(code, c"def", CODE_DEF)),
            ("CodeInstance.min_world", is_at(code, c"min_world", CODE_MIN_WORLD)),
            ("CodeInstance.max_world", is_at(code, c"max_world", CODE_MAX_WORLD)),
            ("CodeInstance.rettype_const", is_at(code, c"rettype_const", CODE_RETTYPE_CONST)),
            ("CodeInstance.invoke", is_at(code, c"invoke", CODE_INVOKE)),
            ("DataType.name", is_at(jl_datatype_type, c"name", TYPE_NAME)),
            ("DataType.layout", is_at(jl_datatype_type, c"layout", TYPE_LAYOUT)),
        ])
    }
}

/// Where a type's layout counts its references, by two types whose fields are public.
///
/// # Safety
/// As for [`check`], and [`declared_fields`] must have passed.
unsafe fn type_layouts() -> Verdict {
    // SAFETY: both types are concrete, so each has a layout, which is longer than these offsets.
    let found = unsafe {
        [jl_expr_type, jl_linenumbernode_type].map(|datatype| {
            let layout = field::<Object>(datatype, TYPE_LAYOUT);
            (field::<u32>(layout, LAYOUT_POINTERS), field::<i32>(layout, LAYOUT_FIRST_POINTER))
        })
    };
    first_failure([("the references of jl_datatype_layout_t", found == [(2, 0), (1, 1)])])
}

/// Fields that are zero until something sets them.
///
/// # Safety
/// As for [`check`], and [`reported_fields`] must have passed.
unsafe fn flags() -> Verdict {
    const GC_SAFE: i8 = 2;
    // SAFETY: nothing touches Julia's heap while the collector may run.
    let (thread, state_meanwhile) = unsafe {
        let (thread, before) = (jl_get_ptls_states(), jl_gc_safe_enter());
        let state = field::<i8>(thread, PTLS_GC_STATE);
        jl_gc_safe_leave(before);
        (thread, state)
    };
    first_failure([("jl_tls_states_t.gc_state", state_meanwhile == GC_SAFE)])?;
    // SAFETY: both lie between `gc_state` and `finalizers_inhibited`, where only this thread looks,
    // and each is put back at once.
    let governs = |offset: usize, ask: unsafe extern "C" fn() -> i8| unsafe {
        let flag = thread.add(offset).cast::<i16>();
        let before = flag.read_volatile();
        flag.write_volatile(1);
        let answer = ask();
        flag.write_volatile(before);
        answer != 0
    };
    first_failure([
        ("jl_tls_states_t.in_pure_callback", governs(PTLS_IN_PURE_CALLBACK, jl_is_in_pure_context)),
        ("jl_tls_states_t.in_finalizer", governs(PTLS_IN_FINALIZER, jl_gc_is_in_finalizer)),
    ])
}

/// # Safety
/// The bytes must be readable.
unsafe fn field<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}
