//! `rust-cancellation`: lowers points and markers, and clears regions where they must end.
//!
//! The whole function is analysed first. Edits then refer to instructions and not to blocks, which
//! they split.

use rustc_hash::FxHashSet;

use super::bindings::Bindings;
use super::effects::{Callee, Effect, effect_of, may_write_reference, written_pointer};
use super::emit::{Binding, Emitter};
use super::flow::{Flow, Step, inherits_region};
use super::layout::{Home, Layout};
use super::loops::{Leave, is_short, separate_latches};
use super::markers::{Marker, is_marked};
use super::parking::Parking;
use super::points::{Points, lower_to_poll};
use super::stores::written_allocation;
use super::{budget, checker, headers, report, strip_mine, strips, tag};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Analyses, Builder, Change, Function, Loop};
use crate::passes::{FunctionPass, Outcome, Pass, Refusal, Setup};

pub struct Cancellation {
    layout: Layout,
    verifying: bool,
}

impl Cancellation {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        Ok(Pass::Function(Box::new(Self {
            layout: Layout::parse(setup)?,
            verifying: setup.verifying,
        })))
    }
}

impl FunctionPass for Cancellation {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let has_markers = has_markers(function);
        if !has_markers && !inherits_region(function) && !report::is_wanted() {
            return Ok(Change::Nothing);
        }
        if self.layout.home != Home::ThreadSlot && is_marked(function) {
            return Err("its markers need RustLowering's runtime, and not task-field".to_owned());
        }
        let (flow, parking, bindings) = if has_markers {
            self.plan(function, analyses)
        } else {
            (Flow::of(function, &self.layout), Parking::default(), Bindings::default())
        };
        report::describe(function, &flow, analyses);
        let mut change = mark_sites(&flow);
        if has_markers || flow.steps().any(needs_code) {
            if is_marked(function) || !parking.is_empty() {
                zero_unfinished_objects(function);
            }
            self.rewrite(function, &flow, parking, bindings);
            change = Change::ControlFlow;
        }
        if self.verifying {
            checker::check(function).unwrap_or_else(|fault| panic!("{fault}"));
        }
        Ok(change)
    }
}

fn has_markers(function: Function<'_>) -> bool {
    let point = function.module().function(Intrinsic::CancellationPoint.name());
    is_marked(function)
        || (point.is_some() && function.insts().any(|inst| Marker::of(inst).is_some()))
}

impl Cancellation {
    fn plan<'ir>(
        &self,
        function: Function<'ir>,
        analyses: &Analyses<'ir>,
    ) -> (Flow<'ir>, Parking<'ir>, Bindings<'ir>) {
        if self.layout.home == Home::ThreadSlot {
            headers::read_together(function, analyses);
        }
        separate_latches(function, analyses);
        let loops = analyses.loops(function).all();
        let is_point = |inst| matches!(Marker::of(inst), Some(Marker::Point(_)));
        let mixes = is_marked(function) && function.insts().any(is_point);
        for &the_loop in &loops {
            analyses.ensure_preheader(the_loop);
            // A zone then has a place to end between its loop and a region.
            if mixes {
                analyses.dedicate_exits(the_loop);
            }
        }
        drop_entry_safepoint(function);
        let mut flow = Flow::of(function, &self.layout);
        if is_marked(function) && poll_uncovered_loops(function, &loops, &flow, analyses) {
            flow = Flow::of(function, &self.layout);
        }
        let omits = "no part of a check is hoisted";
        let hoists = !budget::is_exceeded(function, analyses, c"rust-cancellation", omits);
        if hoists {
            flow.clear_before_loops(&loops);
        }
        if self.layout.home != Home::ThreadSlot {
            return (flow, Parking::default(), Bindings::default());
        }
        let parks = flow.has_points && flow.publishes;
        let parking =
            if parks { Parking::plan(function, &flow, analyses) } else { Parking::default() };
        flow.add_safepoints(parking.safepoints());
        let bindings =
            if hoists { Bindings::plan(function, &flow, analyses) } else { Bindings::default() };
        (flow, parking, bindings)
    }

    fn rewrite<'ir>(
        &self,
        function: Function<'ir>,
        flow: &Flow<'ir>,
        parking: Parking<'ir>,
        mut bindings: Bindings<'ir>,
    ) {
        let emit = Emitter::new(function, self.layout);
        // The clears come first, so whatever else is put in front of an instruction follows its clear.
        for Step { inst, .. } in flow.steps().filter(|step| step.clears) {
            let slot = bindings.slot_before(inst, &emit);
            emit.clear(&Builder::before(inst), slot);
        }
        // LateLowerGC stores a root again unless the safepoint before has it on every path.
        let nests = flow
            .steps()
            .filter(|step| step.opens_zone)
            .filter_map(|zone| bindings.entry_of_quiet_nest(zone.inst));
        for before_nest in nests.collect::<FxHashSet<_>>() {
            if !flow.may_be_open_at_end_of(before_nest.block()) {
                emit.root_live_values(&Builder::before(before_nest), emit.pgcstack);
            }
        }
        shorten_blocks(flow);
        let mut points = (flow.has_points && flow.publishes).then(|| Points::new(&emit, function));
        if let Some(points) = &points {
            parking.emit(&emit, points.buffer);
        }
        for step in flow.steps() {
            let inst = step.inst;
            match step.effect {
                Effect::Point(token) => match &mut points {
                    Some(points) => points.lower(inst, token),
                    None => lower_to_poll(&emit, inst, token),
                },
                Effect::Poll(site) => {
                    let Binding { slot, scope } = bindings.before(inst, &emit);
                    emit.poll(inst, slot, scope, site);
                }
                Effect::Zone(site) if step.opens_zone => {
                    emit.open_zone(inst, bindings.before(inst, &emit), site)
                }
                Effect::Gap if step.is_in_region() => emit.leave_gap(inst),
                Effect::Call(Callee::Pending(index)) if step.is_in_region() => {
                    emit.guard(inst, index)
                }
                _ => {}
            }
        }
        bindings.finish();
        order_roots_after_initialisation(flow);
        remove_markers(function);
    }
}

/// A check splits its block, which moves all that follows it. So a long block is first cut into
/// parts, from its end.
fn shorten_blocks(flow: &Flow<'_>) {
    const MOST_CHECKS: usize = 64;
    let splits = |step: &Step<'_>| match step.effect {
        Effect::Point(_) | Effect::Poll(_) => true,
        Effect::Gap | Effect::Call(Callee::Pending(_)) => step.is_in_region(),
        _ => false,
    };
    let checks: Vec<_> = flow.steps().filter(splits).map(|step| step.inst).collect();
    let blocks: Vec<_> = checks.chunk_by(|a, b| a.block() == b.block()).collect();
    for part in blocks.into_iter().flat_map(|block| block.chunks(MOST_CHECKS).skip(1).rev()) {
        part[0].split_block_before("");
    }
}

/// A poll is a safepoint too whenever one is wanted, so it can take the place of Julia's.
fn drop_entry_safepoint(function: Function<'_>) {
    let effects = function.entry().insts().map(|inst| (inst, effect_of(inst)));
    let mut matter =
        effects.filter(|(_, effect)| !matches!(effect, Effect::Nothing | Effect::Reference));
    if let (Some((safepoint, Effect::Safepoint)), Some((_, Effect::Poll(_)))) =
        (matter.next(), matter.next())
    {
        safepoint.erase();
    }
}

/// Whether a step of a function without markers is more than an annotation.
fn needs_code(step: Step<'_>) -> bool {
    let is_conditional = matches!(step.effect, Effect::Gap | Effect::Call(Callee::Pending(_)));
    step.clears || (step.is_in_region() && (is_conditional || roots_an_object(step)))
}

/// Tells `rust-final-lower-gc` which allocations and barriers may run in a region.
fn mark_sites(flow: &Flow<'_>) -> Change {
    let sites = flow.steps().filter(|step| step.effect == Effect::Heap && step.is_in_region());
    let marked = sites.map(|site| site.inst.set_flag_metadata(tag::RESET_REGION)).count();
    if marked == 0 { Change::Nothing } else { Change::Instructions }
}

/// Gives a poll to each pure loop that was meant to be stopped, but that no zone reaches: later
/// passes have changed it, or the stages before this one did not run. Returns whether there was one.
fn poll_uncovered_loops<'ir>(
    function: Function<'ir>,
    loops: &[Loop<'_, 'ir>],
    flow: &Flow<'ir>,
    analyses: &Analyses<'ir>,
) -> bool {
    let leave = Leave::of(function);
    let polls =
        |the_loop| flow.steps_in(the_loop).any(|step| matches!(step.effect, Effect::Poll(_)));
    let mut found = false;
    for &the_loop in loops {
        if !flow.round(the_loop).may_be_open()
            && let Some(site) = leave.for_loop(the_loop)
            && !(polls(the_loop) || strips::is_bounded(the_loop) || is_short(the_loop, analyses))
        {
            strip_mine::add_polls(the_loop, site);
            found = true;
        }
    }
    found
}

fn roots_an_object(step: Step<'_>) -> bool {
    step.effect == Effect::Reference
        && written_pointer(step.inst)
            .is_some_and(|to| !to.underlying_pointer().ty().has_gc_pointer())
        && may_write_reference(step.inst)
}

/// A reset leaves this frame's roots in place, and its caller's. So an object must be initialised
/// before it is stored in one, which LateLowerGC does just before a safepoint.
fn order_roots_after_initialisation(flow: &Flow<'_>) {
    for step in flow.steps().filter(|step| step.is_in_region()) {
        let is_safepoint =
            matches!(step.effect, Effect::Heap | Effect::Call(_) | Effect::Safepoint);
        if roots_an_object(step) || (flow.has_points && is_safepoint) {
            Builder::before(step.inst).signal_fence();
        }
    }
}

/// The optimiser drops the zeroing of a reference field that is stored to before any safepoint. If
/// the store is in another block, one of our safepoints may now come first.
fn zero_unfinished_objects(function: Function<'_>) {
    let mut seen = FxHashSet::default();
    let tracked = function.insts().filter_map(|write| Some((write, written_allocation(write)?)));
    let late: Vec<_> = tracked
        .filter(|&(write, object)| write.block() != object.block() && may_write_reference(write))
        .filter_map(|(_, object)| seen.insert(object).then_some(object))
        .collect();
    for object in late {
        let at = Builder::after(object);
        let fields =
            at.cast_pointer(object.value(), at.module().pointer_type(address_space::DERIVED));
        at.zero_memory(fields, object.operand(1), 8).set_flag_metadata(tag::RESET_SAFE);
    }
}

/// Those that are left are in unreachable code, or have done their work.
fn remove_markers(function: Function<'_>) {
    for inst in function.insts() {
        match Marker::of(inst) {
            Some(Marker::AssertedCallee) => inst.replace_with(inst.operand(0)),
            Some(_) => inst.erase(),
            None => {}
        }
    }
}
