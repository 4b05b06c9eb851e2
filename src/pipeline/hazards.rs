//! Keeps a pipeline string from ending the process.
//!
//! LLVM's parser accepts passes that need what its caller may not have, and those end the process
//! when they run. So every string from a user is read here first. The lists are for LLVM 18, and
//! `make every-pass` runs all the passes that are left.

use crate::ir::Level;

/// What a pipeline will run on.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    /// A module outside the JIT, with its target triple if LLVM has that target.
    Module(Option<&'a str>),
    /// Whatever Julia compiles.
    Julia,
    /// Whatever a host's pass manager of this level is given.
    Host(Level),
}

const UNUSABLE: [(&str, &[&str]); 4] = [
    ("is there to end the process", &["trigger-crash", "trigger-verifier-error"]),
    (
        "needs a file or a model that only LLVM's command line can give it",
        &[
            "function-import",
            "inliner-ml-advisor-release",
            "pgo-instr-use",
            "require<bb-sections-profile-reader>",
            "require<module-summary>",
            "sample-profile",
        ],
    ),
    (
        "runs only inside the code generator",
        &["codegenprepare", "gc-lowering", "require<gc-function>", "sjlj-eh-prepare"],
    ),
    ("crashes on valid IR in LLVM 18", &["place-safepoints", "print<demanded-bits>"]),
];

const NEED_A_TARGET: [&str; 13] = [
    "dwarf-eh-prepare",
    "expand-large-div-rem",
    "expand-large-fp-convert",
    "expand-memcmp",
    "global-merge",
    "indirectbr-expand",
    "interleaved-access",
    "interleaved-load-combine",
    "lower-emutls",
    "safe-stack",
    "select-optimize",
    "stack-protector",
    "typepromotion",
];

const NEED_LINUX: [&str; 4] = ["dfsan", "embed-bitcode", "hwasan", "msan"];

const NOT_FOR_JULIA: [(&str, &[&str]); 5] = [
    (
        "needs a runtime or a file that Julia does not have",
        &[
            "asan",
            "dfsan",
            "embed-bitcode",
            "hwasan",
            "insert-gcov-profiling",
            "instrorderfile",
            "instrprof",
            "memprof",
            "memprof-module",
            "memprof-use",
            "msan",
            "pgo-instr-gen",
            "poison-checking",
            "sancov-module",
            "tsan",
            "tsan-module",
        ],
    ),
    (
        "lowers Julia's IR, which the pipeline does itself, once and in order",
        &[
            "FinalLowerGC",
            "julia",
            "JuliaMultiVersioning",
            "LateLowerGCFrame",
            "LowerExcHandlers",
            "LowerPTLSPass",
            "RemoveJuliaAddrspaces",
            "RemoveNI",
        ],
    ),
    (
        "changes or removes functions that Julia's other modules call",
        &[
            "argpromotion",
            "deadargelim",
            "default",
            "fatlto-pre-link",
            "hipstdpar-select-accelerator-code",
            "internalize",
            "lto",
            "lto-pre-link",
            "metarenamer",
            "thinlto",
            "thinlto-pre-link",
        ],
    ),
    (
        "moves code into functions that have no GC frame",
        &["extract-blocks", "hotcoldsplit", "iroutliner", "loop-extract", "partial-inliner"],
    ),
    (
        "breaks Julia's rules for GC pointers",
        &["attributor", "attributor-cgscc", "reg2mem", "separate-const-offset-from-gep<lower-gep>"],
    ),
];

const NEED_MEMORY_SSA: [&str; 2] = ["licm", "lnicm"];
const DISCARD_MEMORY_SSA: [&str; 8] = [
    "canon-freeze",
    "invalidate<all>",
    "loop-bound-split",
    "loop-interchange",
    "loop-reroll",
    "loop-unroll-and-jam",
    "loop-unroll-full",
    "loop-versioning-licm",
];

/// A pass or an adaptor: its text, and that taken apart as `name<parameters>`.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    name: &'a str,
    parameters: &'a str,
}

impl<'a> Word<'a> {
    fn of(text: &'a str) -> Self {
        let parts = text.strip_suffix('>').and_then(|text| text.split_once('<'));
        let (name, parameters) = parts.unwrap_or((text, ""));
        Self { text, name, parameters }
    }

    fn is_in(self, list: &[&str]) -> bool {
        list.contains(&self.name) || list.contains(&self.text)
    }
}

/// The string to give to LLVM in place of `pipeline`, or why it must not run. Errors of syntax are
/// left for LLVM to report.
pub(super) fn defuse(pipeline: &str, input: Input<'_>) -> Result<String, String> {
    const PUNCTUATION: [char; 3] = ['(', ')', ','];
    let mut defused = String::new();
    let mut around = Vec::new();
    // LLVM puts a string that starts with LICM into such an adaptor.
    let first = Word::of(pipeline.split(PUNCTUATION).next().unwrap_or_default());
    around.extend(first.is_in(&NEED_MEMORY_SSA).then_some("loop-mssa"));
    for item in pipeline.split_inclusive(PUNCTUATION) {
        let word = Word::of(item.trim_end_matches(PUNCTUATION));
        check_input(word, input)?;
        if !matches!(input, Input::Host(Level::Loop)) {
            check_memory_ssa(word, around.iter().copied().find(|name| name.starts_with("loop")))?;
        }
        defused += &without_self_check(word)?;
        let punctuation = &item[word.text.len()..];
        defused += punctuation;
        match punctuation {
            "(" => around.push(word.name),
            ")" => _ = around.pop(),
            _ => {}
        }
    }
    Ok(defused)
}

fn check_input(word: Word<'_>, input: Input<'_>) -> Result<(), String> {
    let reason_in = |lists: &[(&'static str, &[&str])]| {
        lists.iter().find(|(_, list)| word.is_in(list)).map(|&(reason, _)| reason)
    };
    let reason = reason_in(&UNUSABLE).or(match input {
        Input::Module(None) if word.is_in(&NEED_A_TARGET) => {
            Some("needs a module whose target triple this LLVM knows")
        }
        Input::Module(triple) if word.is_in(&NEED_LINUX) => {
            let fits = triple.is_some_and(|it| it.starts_with("x86_64") && it.contains("linux"));
            (!fits).then_some("needs a module for x86-64 Linux")
        }
        Input::Module(_) => None,
        _ if word.is_in(&NEED_A_TARGET) => Some("runs only inside the code generator"),
        Input::Host(_) => None,
        Input::Julia => reason_in(&NOT_FOR_JULIA),
    });
    reason.map_or(Ok(()), |reason| Err(format!("'{}' cannot run: it {reason}", word.text)))
}

/// `adaptor` is the outermost one for loops around the word.
fn check_memory_ssa(word: Word<'_>, adaptor: Option<&str>) -> Result<(), String> {
    let Word { text, .. } = word;
    match adaptor == Some("loop-mssa") {
        false if word.is_in(&NEED_MEMORY_SSA) => {
            Err(format!("{text} needs MemorySSA: write loop-mssa({text})"))
        }
        true if word.is_in(&DISCARD_MEMORY_SSA) => {
            Err(format!("{text} does not keep MemorySSA: give it a loop({text}) of its own"))
        }
        _ => Ok(()),
    }
}

/// By name, InstCombine checks that one round was enough. That is for LLVM's tests: it often is not.
fn without_self_check(word: Word<'_>) -> Result<String, String> {
    if word.name != "instcombine" {
        return Ok(word.text.to_owned());
    }
    if word.parameters.split(';').any(|parameter| parameter == "verify-fixpoint") {
        return Err("instcombine's verify-fixpoint ends the process on valid IR".to_owned());
    }
    Ok(format!("instcombine<no-verify-fixpoint;{}>", word.parameters))
}
