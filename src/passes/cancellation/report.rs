//! Describes how each loop and call of a function can be stopped, for `RustLowering.explain`.
//!
//! A report is a list of records, ended by `RECORD`, of fields, ended by `FIELD`: a kind, a
//! status, a detail, the function that the code was written in if that is not the user's, a file,
//! and two lines. julia/explain.jl puts the statuses into words.

use std::cell::RefCell;

use super::autocancel::{is_users, owner};
use super::effects::{Effect, is_into_runtime, is_real_call};
use super::flow::{Flow, MayHold, Step, inherits_region};
use super::loops::{is_pure, is_short};
use super::strip_mine::is_strip;
use crate::ir::{Analyses, Function, Inst, Loop, SourceFrame};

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

fn add(
    kind: &str,
    status: &str,
    detail: &str,
    inst: Inst<'_>,
    others: impl Iterator<Item = SourceFrame>,
) {
    let Some(place) = place_of(inst) else { return };
    let origin = owner(inst).filter(|frame| !is_users(frame)).map(|frame| frame.function);
    let near = others.filter(|other| other.file == place.file && other.function == place.function);
    let lines = near.map(|other| other.line).filter(|&line| line > 0);
    let (first, last) =
        lines.fold((place.line, place.line), |(a, b), line| (a.min(line), b.max(line)));
    let origin = origin.as_deref().unwrap_or_default().trim_end_matches(';');
    let fields = [kind, status, detail, origin, &place.file, &first.to_string(), &last.to_string()];
    REPORT.with_borrow_mut(|report| {
        report.iter_mut().for_each(|text| text.extend([&fields.join(FIELD), FIELD, RECORD]));
    });
}

/// The innermost line of the user's own, or else the outermost line.
fn place_of(inst: Inst<'_>) -> Option<SourceFrame> {
    let frames = inst.source_frames();
    frames.iter().find(|frame| is_users(frame) && frame.line > 0).or(frames.last()).cloned()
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
    if let Some(first) = function.insts().find(|inst| place_of(*inst).is_some()) {
        add("function", nature, "", first, std::iter::empty());
    }
    for the_loop in analyses.loops(function).all() {
        let (status, detail) = status_of(the_loop, flow, inherits, analyses);
        let back_edge = the_loop.latches()[0].terminator();
        let located = std::iter::once(back_edge)
            .chain(the_loop.insts())
            .find(|&inst| place_of(inst).is_some());
        add(
            "loop",
            status,
            &detail,
            located.unwrap_or(back_edge),
            the_loop.insts().filter_map(place_of),
        );
    }
    for step in flow.ordinary_steps().filter(|step| is_real_call(step.inst)) {
        if let Some(status) = status_of_call(step, inherits) {
            add("call", status, &callee_name(step.inst), step.inst, std::iter::empty());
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
    } else if is_strip(the_loop) || children.iter().any(|&child| is_strip(child)) {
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
    let line = place_of(inst).map(|place| format!(" on line {}", place.line)).unwrap_or_default();
    format!("{}{line}", if is_real_call(inst) { "a call" } else { "a store" })
}

fn status_of_call(step: Step<'_>, inherits: bool) -> Option<&'static str> {
    let call = step.inst.as_call()?;
    let is_open = step.is_in_region() && !inherits;
    if call.target().name_starts_with("j_") {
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

/// The name of a Julia callee without its prefix and its number, or of a C function.
fn callee_name(inst: Inst<'_>) -> String {
    let Some(target) = inst.as_call().map(|call| call.target()) else { return String::new() };
    // A `ccall` goes through a pointer that is loaded from `jlplt_name_N_got`.
    let loaded_from = target.as_inst().and_then(Inst::accessed_pointer);
    let name = loaded_from.unwrap_or(target).name();
    let bare = ["j_", "julia_", "jlplt_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let numbered = bare.and_then(|bare| bare.trim_end_matches("_got").rsplit_once('_'));
    numbered.map_or(name.as_str(), |(stem, _)| stem).to_owned()
}
