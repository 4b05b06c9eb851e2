//! Runs pipeline strings on modules outside the JIT.

use super::driver::Driver;
use crate::ir::{Context, OwnedModule};
use crate::passes::Destination;

/// Runs `pipeline` on a valid module, and verifies the result.
pub fn run_pipeline(module: &mut OwnedModule<'_>, pipeline: &str) -> Result<(), String> {
    let driver = Driver::new(Destination::Standalone);
    let result = module.run_pipeline(pipeline, &driver);
    driver.conclude(result).map_err(|error| format!("in pipeline '{pipeline}': {error}"))?;
    module
        .view()
        .verify()
        .map_err(|fault| format!("pipeline '{pipeline}' made invalid IR: {fault}"))
}

/// Parses IR text, runs `pipeline` on it and prints the result.
pub fn optimize(ir: &[u8], pipeline: &str) -> Result<String, String> {
    let context = Context::create();
    let mut module = OwnedModule::parse(&context, "<ir>", ir)?;
    run_pipeline(&mut module, pipeline)?;
    Ok(module.view().to_string())
}
