//! Looks at IR text for the Julia package: its statepoints, and the cost of a pipeline on it.

use std::fmt::Write;

use super::driver::Driver;
use crate::ir::statepoint::{
    GcResult, Malformed, RELOCATE, RESULT, Relocate, Statepoint, is_call_to,
};
use crate::ir::{Call, Context, OperandPrinter, OwnedModule, Value};
use crate::passes::Destination;

/// Runs `pipeline` on IR text, and calls `probe` just before and just after it.
pub fn probe_pipeline(ir: &[u8], pipeline: &str, probe: impl Fn()) -> Result<(), String> {
    let context = Context::create();
    let mut module = OwnedModule::parse(&context, "<ir>", ir)?;
    let driver = Driver::new(Destination::Standalone);
    probe();
    let result = module.run_pipeline(pipeline, &driver);
    probe();
    driver.conclude(result)
}

/// The statepoints of a module, which need not verify, as lines of tab-separated fields. The
/// first field is a key. Each statepoint starts with a line whose key is `statepoint`.
pub fn list_statepoints(ir: &[u8]) -> Result<String, String> {
    let context = Context::create();
    let module = OwnedModule::parse_unverified(&context, "<ir>", ir)?;
    let mut listing = Listing { printer: OperandPrinter::new(module.view()), text: String::new() };
    for function in module.view().functions() {
        for (call, number) in function.calls().zip(1..) {
            listing.visit(call).map_err(|fault| {
                let caller = listing.printer.name(function, function.value());
                format!("malformed statepoint at call {number} of {caller}: {fault}")
            })?;
        }
    }
    Ok(listing.text)
}

struct Listing<'ir> {
    printer: OperandPrinter<'ir>,
    text: String,
}

impl<'ir> Listing<'ir> {
    /// Projections are checked too, since one that has lost its statepoint is listed nowhere.
    fn visit(&mut self, call: Call<'ir>) -> Result<(), Malformed> {
        if Statepoint::is(call.inst()) {
            self.describe(&Statepoint::new(call.inst())?)?;
        } else if call.argument(0).is_some_and(Value::is_constant) {
            // In dead code, a projection may outlive its statepoint and have a poison token.
        } else if is_call_to(call, RELOCATE) {
            Relocate::new(call.inst())?;
        } else if is_call_to(call, RESULT) {
            GcResult::new(call.inst())?;
        }
        Ok(())
    }

    fn describe(&mut self, statepoint: &Statepoint<'ir>) -> Result<(), Malformed> {
        let (caller, flags) = (statepoint.caller(), statepoint.flags());
        let name = |value| self.printer.name(caller, value);
        let typed = |value| self.printer.typed(caller, value);
        let mut line = |key: &str, fields: Vec<String>| {
            self.text += key;
            for field in fields {
                // LLVM escapes these everywhere but in the key of a quoted attribute.
                _ = write!(self.text, "\t{}", field.replace('\t', "\\09").replace('\n', "\\0A"));
            }
            self.text += "\n";
        };
        let header = vec![
            name(caller.value()),
            statepoint.id().to_string(),
            statepoint.patch_bytes().to_string(),
            flags.gc_transition.to_string(),
            flags.deopt_live_in.to_string(),
            name(statepoint.target()),
            statepoint.return_type().map(|ty| ty.to_string()).unwrap_or_default(),
            statepoint.call().invoke_targets().is_some().to_string(),
            statepoint.does_not_throw().to_string(),
            statepoint.result().map(|result| name(result.call().value())).unwrap_or_default(),
        ];
        line("statepoint", header);
        line("call", statepoint.call_arguments().map(typed).collect());
        line("transition", statepoint.transition_arguments().map(typed).collect());
        line("deopt", statepoint.deopt_arguments().map(typed).collect());
        line("gc", statepoint.gc_arguments().map(typed).collect());
        for index in 0..statepoint.call_arguments().len() as u32 {
            line("attributes", statepoint.parameter_attributes(index));
        }
        for relocate in statepoint.relocates()? {
            let values = [relocate.call().value(), relocate.base(), relocate.derived()].map(name);
            let path = relocate.is_on_unwind_path().to_string();
            line("relocate", values.into_iter().chain([path]).collect());
        }
        Ok(())
    }
}
