//! Runs pipeline strings on modules outside the JIT.

use super::driver::Driver;
use super::hazards::{Input, defuse};
use crate::ir::{self, Context, OwnedModule};
use crate::passes::Destination;

/// Runs `pipeline` on a valid module, and verifies the result.
pub fn run_pipeline(module: &mut OwnedModule<'_>, pipeline: &str) -> Result<(), String> {
    let driver = Driver::new(Destination::Standalone);
    let triple = module.view().target_triple();
    let input = Input::Module(ir::has_target(&triple).then_some(&triple));
    let result = defuse(pipeline, input).and_then(|text| module.run_pipeline(&text, &driver));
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

/// Reads the contents of a file of IR text or bitcode, runs `pipeline` on it if there is one, and
/// gives text or bitcode. An error starts with the file's `name`.
pub fn optimize_file(
    name: &str,
    contents: &[u8],
    pipeline: Option<&str>,
    as_text: bool,
) -> Result<Vec<u8>, String> {
    let context = Context::create();
    let mut module = read(&context, name, contents)?;
    if let Some(pipeline) = pipeline {
        run_pipeline(&mut module, pipeline).map_err(|error| format!("{name}: error: {error}"))?;
    }
    Ok(if as_text { module.view().to_string().into_bytes() } else { module.view().to_bitcode() })
}

fn read<'c>(context: &'c Context, name: &str, contents: &[u8]) -> Result<OwnedModule<'c>, String> {
    let [_, (ours, _)] = ir::llvm_versions();
    if OwnedModule::is_bitcode(contents) {
        return match OwnedModule::bitcode_producer(contents) {
            Some(theirs) if theirs > ours => Err(format!(
                "{name}: error: the bitcode is from LLVM {theirs}, which is newer than this LLVM {ours}"
            )),
            _ => OwnedModule::read_bitcode(context, name, contents),
        };
    }
    let text = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
    if text.trim_ascii().is_empty() {
        return Err(format!("{name}: error: the input is empty"));
    }
    // LLVM's lexer takes a NUL for white space, so it would blame something else.
    if text.iter().take(4).any(|&byte| byte == 0) {
        return Err(format!("{name}: error: the input is neither UTF-8 text nor bitcode"));
    }
    OwnedModule::parse(context, name, text).map_err(|error| match likely_cause(&error, text) {
        Some(cause) => format!("{error}\nnote: {cause} (this is LLVM {ours})"),
        None => error,
    })
}

/// Spellings that LLVM 18 cannot read, and that later versions often write.
const NEWER_SYNTAX: [&str; 14] = [
    "#dbg_",
    "captures(",
    "range(",
    "initializes(",
    "samesign",
    "ptrtoaddr",
    "errnomem",
    "nusw",
    "inbounds nuw",
    "getelementptr nuw",
    "trunc nuw",
    "trunc nsw",
    "dead_on_return",
    "nocreateundeforpoison",
];

/// Explains a parse error, which has the form `name:line:column: message`, the line, and a caret.
fn likely_cause(error: &str, text: &[u8]) -> Option<String> {
    let shown = error.lines().nth(1).unwrap_or_default();
    if let Some(word) = NEWER_SYNTAX.iter().find(|&word| shown.contains(word)) {
        return Some(format!("'{}' is from a newer LLVM", word.trim_end_matches('(')));
    }
    let line: usize = error.split_once(": error: ")?.0.rsplit(':').nth(1)?.parse().ok()?;
    let last_line = text.trim_ascii_end().split(|&byte| byte == b'\n').count();
    (line >= last_line).then(|| "the input ends here, and may be truncated".to_owned())
}
