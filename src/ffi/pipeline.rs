//! Entry points for the pipeline, called by the Julia package.

use std::ffi::{CString, c_void};

use jlrs::data::managed::string::StringRet;

use super::api::foreign::{
    self, RustLoweringFunctionPass, RustLoweringLoopPass, RustLoweringModulePass,
};
use super::reply::{Bytes, reply};
use crate::pipeline::registry::Registry;
use crate::pipeline::{self, hook};

/// Installs the JIT hook in the library at the path `codegen`.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_install_hook(failed: &mut bool, codegen: Bytes<'_>) -> StringRet {
    reply(failed, || {
        let path = CString::new(codegen.get()).map_err(|error| error.to_string())?;
        hook::install(&path).map(|()| String::new())
    })
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_opt(failed: &mut bool, ir: Bytes<'_>, passes: Bytes<'_>) -> StringRet {
    reply(failed, || pipeline::optimize(ir.get(), &passes.text()))
}

/// `passes` is empty if there is no pipeline to run.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_opt_file(
    failed: &mut bool,
    name: Bytes<'_>,
    contents: Bytes<'_>,
    passes: Bytes<'_>,
    as_text: bool,
) -> StringRet {
    reply(failed, || {
        let passes = Some(passes.text()).filter(|text| !text.is_empty());
        pipeline::optimize_file(&name.text(), contents.get(), passes.as_deref(), as_text)
    })
}

/// Rehearses whichever of the three passes is not null.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_rehearse(
    failed: &mut bool,
    on_module: RustLoweringModulePass,
    on_function: RustLoweringFunctionPass,
    on_loop: RustLoweringLoopPass,
    data: *mut c_void,
) -> StringRet {
    reply(failed, || {
        let recipe = foreign::module_pass(on_module, data)
            .or_else(|_| foreign::function_pass(on_function, data))
            .or_else(|_| foreign::loop_pass(on_loop, data))?;
        pipeline::extend::rehearse(recipe).map(|()| String::new())
    })
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_llvm_passes(failed: &mut bool) -> StringRet {
    reply(failed, || Ok(crate::ir::llvm_pass_listing()))
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_set_enabled(failed: &mut bool, name: Bytes<'_>, enabled: bool) -> StringRet {
    reply(failed, || Registry::set_enabled(&name.text(), enabled).map(|()| String::new()))
}

/// One line a pass: name, state, runs, changed, nanoseconds and description, separated by tabs.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_passes(failed: &mut bool) -> StringRet {
    reply(failed, || {
        let registry = Registry::snapshot();
        let lines = registry.entries().map(|(entry, enabled)| {
            let state = match (entry.steps.is_empty(), enabled) {
                (true, _) => "stage",
                (false, true) => "on",
                (false, false) => "off",
            };
            let totals = &entry.statistics;
            let (runs, changed, time) = (totals.runs(), totals.changed(), totals.time().as_nanos());
            format!("{}\t{state}\t{runs}\t{changed}\t{time}\t{}\n", entry.name, entry.description)
        });
        Ok(lines.collect::<String>())
    })
}
