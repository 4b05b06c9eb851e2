//! Describes how each loop and call of a function can be stopped, for `RustLowering.explain`.
//!
//! A report is a list of records, ended by `RECORD`, of fields, ended by `FIELD`: a kind, a
//! status, a detail, the function that the code was written in if that is not the user's, a file,
//! two lines and a loop's depth. `explain` puts the statuses into words.

use std::cell::RefCell;
use std::iter::once;

use super::effects::{Effect, is_into_runtime, is_real_call};
use super::flow::{Flow, MayHold, Step, inherits_region};
use super::loops::{is_pure, is_short};
use super::markers::is_expansion;
use super::strips::{is_bounded, is_strip};
use crate::ir::{Analyses, Call, Function, Inst, Loop, SourceFrame, Value};

const FIELD: &str = "\x1f";
const RECORD: &str = "\x1e";

thread_local! {
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Starts a report on what this thread compiles.
pub fn start() {
    REPORT.set(Some(String::new()));
}

pub fn finish() -> String {
    REPORT.take().unwrap_or_default()
}

pub(super) fn is_wanted() -> bool {
    REPORT.with_borrow(Option::is_some)
}

/// Whether a report should name this frame's lines, and not its caller's. Only wording depends on it.
/// Base's files have relative names.
fn is_users(frame: &SourceFrame) -> bool {
    let file = frame.file.as_str();
    let is_in_base = file.ends_with(".jl") && !std::path::Path::new(file).is_absolute();
    !(is_in_base || file.contains("/stdlib/v1.") || file.ends_with("/checks/markers.jl"))
}

/// Where some instructions were written, as far as they agree.
struct Place {
    /// The function that holds them all, if it is not the user's.
    origin: String,
    file: String,
    lines: (u32, u32),
}

impl Place {
    fn of<'ir>(insts: impl Iterator<Item = Inst<'ir>>) -> Option<Self> {
        // A phi has the location of whatever it was made for.
        let located = insts.filter(|inst| inst.as_phi().is_none()).map(Inst::source_frames);
        let chains: Vec<Vec<SourceFrame>> = located
            .filter(|frames| frames.last().is_some_and(|outermost| outermost.line > 0))
            .map(|frames| frames.into_iter().rev().collect())
            .collect();
        let model = chains.first()?;
        let is_shared = |level: &usize| {
            chains.iter().all(|chain| {
                chain.get(*level).is_some_and(|frame| frame.function == model[*level].function)
                    && chain[*level - 1] == model[*level - 1]
            })
        };
        let shared = &model[..=(1..model.len()).take_while(is_shared).count()];
        let level = shared.iter().rposition(is_users).unwrap_or(0);
        let lines = || chains.iter().map(|chain| chain[level].line).filter(|&line| line > 0);
        let owner = shared.iter().rfind(|frame| !is_expansion(&frame.function))?;
        let origin = if is_users(owner) { "" } else { owner.function.trim_end_matches(';') };
        let (file, lines) = (model[level].file.clone(), (lines().min()?, lines().max()?));
        Some(Self { origin: origin.to_owned(), file, lines })
    }

    fn add(self, kind: &str, status: &str, detail: &str, depth: usize) {
        let numbers = [self.lines.0 as usize, self.lines.1 as usize, depth].map(|n| n.to_string());
        let texts = [kind, status, detail, &self.origin, &self.file];
        let fields = texts.into_iter().chain(numbers.iter().map(String::as_str));
        REPORT.with_borrow_mut(|report| {
            let text = report.get_or_insert_default();
            text.extend(fields.flat_map(|field| [field, FIELD]).chain([RECORD]));
        });
    }
}

pub(super) fn describe<'ir>(function: Function<'ir>, flow: &Flow<'ir>, analyses: &Analyses<'ir>) {
    if !is_wanted() || !function.name_starts_with("julia_") && !function.name_starts_with("japi") {
        return;
    }
    let inherits = inherits_region(function);
    let is_check = |step: Step<'_>| {
        matches!(step.effect, Effect::Point(_) | Effect::Poll(_) | Effect::Zone(_))
    };
    let nature = match inherits {
        true => "inherits",
        false if flow.steps().any(is_check) => "checks",
        false => "closes",
    };
    Place { origin: String::new(), file: String::new(), lines: (0, 0) }
        .add("function", nature, "", 0);
    for the_loop in analyses.loops(function).all().into_iter().filter(|&each| !is_bounded(each)) {
        let (status, detail) = status_of(the_loop, flow, inherits, analyses);
        let depth = std::iter::successors(Some(the_loop), |inner| inner.parent()).count();
        if let Some(place) = Place::of(the_loop.insts()) {
            place.add("loop", status, &detail, depth);
        }
    }
    for step in flow.ordinary_steps().filter(|step| is_real_call(step.inst)) {
        if let Some((status, place)) =
            status_of_call(step, inherits).zip(Place::of(once(step.inst)))
        {
            place.add("call", status, &callee_name(step.inst), 0);
        }
    }
}

fn status_of<'ir>(
    the_loop: Loop<'_, 'ir>,
    flow: &Flow<'ir>,
    inherits: bool,
    analyses: &Analyses<'ir>,
) -> (&'static str, String) {
    let children = the_loop.children();
    let is_own = |step: &Step<'ir>| !children.iter().any(|child| child.contains(step.inst.block()));
    let own: Vec<Step<'ir>> = flow.steps_in(the_loop).filter(is_own).collect();
    let blocker = flow.steps_in(the_loop).find(|step| step.effect == Effect::Unsafe);
    let detail = blocker.map(|step| describe_blocker(step.inst)).unwrap_or_default();
    let round = flow.round(the_loop);
    let status = if own.iter().any(|step| matches!(step.effect, Effect::Point(_))) {
        "point"
    } else if children.iter().any(|&child| is_strip(child)) {
        "strips"
    } else if own.iter().any(|step| matches!(step.effect, Effect::Poll(_))) {
        "polls"
    } else if round.has(MayHold::REGION) && inherits {
        "inherited"
    } else if round.may_be_open() {
        "region"
    } else if is_short(the_loop, analyses) {
        "short"
    } else if is_pure(the_loop) || blocker.is_none() {
        "unreached"
    } else {
        "effects"
    };
    (status, detail)
}

fn describe_blocker(inst: Inst<'_>) -> String {
    let line = Place::of(once(inst))
        .map(|place| format!(" on line {}", place.lines.0))
        .unwrap_or_default();
    format!("{}{line}", if is_real_call(inst) { "a call" } else { "a store" })
}

fn status_of_call(step: Step<'_>, inherits: bool) -> Option<&'static str> {
    let call = step.inst.as_call()?;
    let is_open = step.is_in_region() && !inherits;
    if is_method(callee(call)) {
        Some(if is_open { "direct in region" } else { "direct" })
    } else if call.target().name_starts_with("julia_") {
        Some(if is_open { "recursion in region" } else { "recursion" })
    } else if call.target().name_starts_with("julia.call") {
        let target = call.argument(0)?;
        let is_dynamic = target.is_named("ijl_apply_generic") || target.is_named("ijl_invoke");
        is_dynamic.then_some("dynamic")
    } else if is_into_runtime(call) || call.returns_twice() || call.target().is_inline_asm() {
        None
    } else {
        Some(if is_open { "foreign in region" } else { "foreign" })
    }
}

/// A method whose arguments and result are all boxed is called through `julia.call`.
fn callee(call: Call<'_>) -> Value<'_> {
    let boxed = call.argument(0).filter(|_| call.target().name_starts_with("julia.call"));
    boxed.filter(|&target| is_method(target)).unwrap_or(call.target())
}

const METHOD_PREFIXES: [&str; 3] = ["j_", "j1_", "j3_"];

fn is_method(target: Value<'_>) -> bool {
    METHOD_PREFIXES.iter().any(|prefix| target.name_starts_with(prefix))
}

/// The name of a Julia callee without its prefix and its number, or of a C function.
fn callee_name(inst: Inst<'_>) -> String {
    let Some(target) = inst.as_call().map(callee) else { return String::new() };
    // A `ccall` goes through `jlplt_name_N_got`, which is a stub or holds the address.
    let name = target.as_inst().and_then(Inst::accessed_pointer).unwrap_or(target).name();
    let stub = name.strip_prefix("jlplt_").and_then(|rest| Some(rest.rsplit_once("_got")?.0));
    let mut prefixes = METHOD_PREFIXES.into_iter().chain(["julia_"]);
    let bare = stub.or_else(|| prefixes.find_map(|start| name.strip_prefix(start)));
    bare.and_then(|bare| bare.rsplit_once('_')).map_or(name.as_str(), |(stem, _)| stem).to_owned()
}
