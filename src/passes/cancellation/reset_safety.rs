//! `rust-reset-safety`: derives from the IR what a region may span.
//!
//! A function *inherits* its caller's region if it has no unsafe instruction, other than on paths
//! that can only end in a throw. The lowering makes it clear the region on those. Its callers keep
//! their region across a call to it, as long as the call binds straight to this very code.
//!
//! Functions of one module are judged together, as the greatest fixed point, so that recursion is
//! covered. [`verdicts`] carries the result to other modules of the JIT.

use rustc_hash::FxHashMap;

use super::effects::{Callee, Effect, effect_of, is_lookup, may_write_reference, written_pointer};
use super::layout::{Home, Layout};
use super::markers::Marker;
use super::stores::{Stores, is_result_parameter, lead_with_barriers};
use super::{report, tag, verdicts};
use crate::abi::Verdict;
use crate::analysis::cfg::Cfg;
use crate::ir::{Analyses, Attribute, Call, Change, Function, Inst, Module, Opcode, Place};
use crate::passes::{Destination, ModulePass, Outcome, Pass, Refusal, Setup};

pub struct ResetSafety {
    layout: Layout,
    in_jit: bool,
}

impl ResetSafety {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        let in_jit = setup.destination == Destination::Jit;
        Ok(Pass::Module(Box::new(Self { layout: Layout::parse(setup)?, in_jit })))
    }
}

/// What one function does by itself.
struct Survey<'ir> {
    function: Function<'ir>,
    has_points: bool,
    verdict: Verdict,
    /// The writes and the asserted calls that may be abandoned.
    safe: Vec<Inst<'ir>>,
    /// The calls that stay in the region if their callee's verdict allows it. One that may reach
    /// several versions of its callee has an entry for each, in a row.
    calls: Vec<(Call<'ir>, Target<'ir>)>,
}

#[derive(Clone, Copy)]
enum Target<'ir> {
    Here(Function<'ir>),
    Elsewhere(Callee),
}

impl ModulePass for ResetSafety {
    fn run<'ir>(&mut self, module: Module<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let judged = module.functions().filter(|&function| is_judged(function));
        let mut surveys: Vec<Survey<'ir>> = judged.map(|function| self.survey(function)).collect();
        let verdicts = settle(&mut surveys);
        let mut change = Change::Nothing;
        for survey in &surveys {
            if survey.has_points || survey.verdict != Verdict::Unsafe {
                apply(survey, &verdicts);
                change = Change::Instructions;
            }
            if self.in_jit && !report::is_wanted() {
                if survey.verdict != Verdict::Unsafe {
                    survey.function.label_for_later_modules();
                }
                verdicts::record(
                    &survey.function.name(),
                    survey.verdict,
                    survey.pending_callees().collect(),
                );
            }
        }
        Ok(change)
    }
}

/// Wrappers for dynamic dispatch and for C are never called from inside a region.
fn is_judged(function: Function<'_>) -> bool {
    function.has_body()
        && !function.name_starts_with("jfptr_")
        && !function.name_starts_with("jlcapi_")
}

impl ResetSafety {
    fn survey<'ir>(&self, function: Function<'ir>) -> Survey<'ir> {
        let has = |attribute| function.has_attribute(Place::Function, attribute);
        let points = points_of(function);
        let mut survey = Survey {
            function,
            has_points: !points.is_empty(),
            verdict: Verdict::Parkable,
            safe: Vec::new(),
            calls: Vec::new(),
        };
        if survey.has_points
            || has(Attribute::Builtin("sanitize_thread"))
            || function.may_be_interposed()
        {
            survey.verdict = Verdict::Unsafe;
        }
        let cfg = Cfg::of(function);
        let allocates =
            function.module().function("julia.gc_alloc_obj").is_some_and(|f| f.is_used());
        let mut stores = Stores::of(function, &cfg, &points, allocates);
        stores.barriers_lead = survey.has_points && allocates && lead_with_barriers(function);
        let is_asserted = has(Attribute::Quoted(tag::ASSERTED));
        for (&block, throws) in cfg.blocks().iter().zip(cfg.throwing()) {
            if throws && !survey.has_points {
                continue;
            }
            for inst in block.insts() {
                let allowed = self.judge(inst, &stores, is_asserted, &mut survey);
                survey.verdict = survey.verdict.min(allowed);
                if survey.verdict == Verdict::Unsafe && !survey.has_points {
                    return survey;
                }
            }
        }
        survey
    }

    /// The best verdict that a function with this instruction can get.
    fn judge<'ir>(
        &self,
        inst: Inst<'ir>,
        stores: &Stores<'ir>,
        is_asserted: bool,
        survey: &mut Survey<'ir>,
    ) -> Verdict {
        match effect_of(inst) {
            Effect::Nothing | Effect::Safepoint => return Verdict::Parkable,
            // Its loop must get polls, since no caller need have opened a region.
            Effect::Cover(_) => return Verdict::Unsafe,
            Effect::Exit if inst.opcode() == Opcode::Ret => return Verdict::Parkable,
            Effect::Reference | Effect::Call(_) => return Verdict::ResetSafe,
            Effect::Heap if self.layout.spans_allocation => return Verdict::ResetSafe,
            Effect::Gap if self.layout.home == Home::ThreadSlot => return Verdict::ResetSafe,
            Effect::Unsafe => {}
            _ => return Verdict::Unsafe,
        }
        if written_pointer(inst).is_some() {
            // A reference that is stored without its barrier corrupts the heap, whoever vouches.
            let is_vouched_for = is_asserted && !may_write_reference(inst);
            if !(stores.may_be_abandoned(inst) || is_vouched_for || caches_symbol(inst)) {
                return Verdict::Unsafe;
            }
            survey.safe.push(inst);
            return if may_write_reference(inst) { Verdict::ResetSafe } else { Verdict::Parkable };
        }
        let Some(call) = inst.as_call() else { return Verdict::Unsafe };
        if is_asserted_call(call) {
            survey.safe.push(inst);
            return Verdict::ResetSafe;
        }
        let targets = call.possible_callees().and_then(|callees| {
            let target_of = |callee| self.target_of(call, callee, stores);
            callees.into_iter().map(target_of).collect::<Option<Vec<_>>>()
        });
        let Some(targets) = targets else { return Verdict::Unsafe };
        survey.calls.extend(targets.iter().map(|&target| (call, target)));
        let makes_reference = call.ty().has_gc_pointer();
        match targets[..] {
            [Target::Elsewhere(Callee::ResetSafe)] => Verdict::ResetSafe,
            _ if makes_reference => Verdict::ResetSafe,
            _ => Verdict::Parkable,
        }
    }

    fn target_of<'ir>(
        &self,
        call: Call<'ir>,
        callee: Function<'ir>,
        stores: &Stores<'ir>,
    ) -> Option<Target<'ir>> {
        let results_are_private = call.arguments().zip(0..).all(|(argument, index)| {
            let place = Place::Parameter(index);
            let is_promised = |it| call.has_attribute(place, it) || callee.has_attribute(place, it);
            !is_result_parameter(is_promised) || stores.is_on_stack(argument)
        });
        if callee.signature() != call.signature() || !results_are_private {
            None
        } else if callee.has_body() {
            is_judged(callee).then_some(Target::Here(callee))
        } else if call.callee().is_none() {
            None
        } else if report::is_wanted() && callee.name_starts_with("j_") {
            // Reflection shows calls unbound. `explain` looks into each callee by itself.
            Some(Target::Elsewhere(Callee::ResetSafe))
        } else if self.in_jit
            && let name = callee.defining_name()
            && name.starts_with("julia_")
        {
            verdicts::of_callee(&name).map(Target::Elsewhere)
        } else {
            None
        }
    }
}

fn points_of(function: Function<'_>) -> Vec<Inst<'_>> {
    let module = function.module();
    let declared =
        ["rustlowering.point", "julia.cancellation_point"].map(|name| module.function(name));
    if !declared.iter().flatten().any(|point| point.is_used()) {
        return Vec::new();
    }
    function.insts().filter(|&inst| matches!(Marker::of(inst), Some(Marker::Point(_)))).collect()
}

/// The store of a symbol's address into its cache, which is one word and always the same.
fn caches_symbol(write: Inst<'_>) -> bool {
    write.opcode() == Opcode::Store
        && write.operand(1).is_global_variable()
        && write.operand(0).as_inst().and_then(Inst::as_call).is_some_and(is_lookup)
}

fn is_asserted_call(call: Call<'_>) -> bool {
    let address = call.target().as_inst().filter(|cast| cast.opcode() == Opcode::IntToPtr);
    address.and_then(|cast| Marker::of(cast.operand(0).as_inst()?)) == Some(Marker::AssertedCallee)
}

/// Lowers each verdict to that of the function's worst callee in the module.
fn settle<'ir>(surveys: &mut [Survey<'ir>]) -> FxHashMap<Function<'ir>, Verdict> {
    let mut callers: FxHashMap<Function<'ir>, Vec<usize>> = FxHashMap::default();
    for (index, survey) in surveys.iter().enumerate() {
        for &(_, target) in &survey.calls {
            if let Target::Here(callee) = target {
                callers.entry(callee).or_default().push(index);
            }
        }
    }
    let mut pending: Vec<usize> = (0..surveys.len()).collect();
    while let Some(index) = pending.pop() {
        let bound = surveys[index].verdict_for_this_module();
        for &caller in callers.get(&surveys[index].function).into_iter().flatten() {
            if caller != index && surveys[caller].verdict > bound {
                surveys[caller].verdict = bound;
                pending.push(caller);
            }
        }
    }
    surveys.iter().map(|survey| (survey.function, survey.verdict_for_this_module())).collect()
}

impl Survey<'_> {
    fn pending_callees(&self) -> impl Iterator<Item = String> {
        let is_pending = |target| matches!(target, Target::Elsewhere(Callee::Pending(_)));
        let calls = self.calls.iter().filter(move |&&(_, target)| is_pending(target));
        calls.map(|(call, _)| call.callee().expect("a direct call").defining_name())
    }

    /// Callers in the same module cannot wait for callees that have not arrived.
    fn verdict_for_this_module(&self) -> Verdict {
        let is_final = self.pending_callees().next().is_none();
        if is_final { self.verdict } else { self.verdict.min(Verdict::ResetSafe) }
    }
}

fn apply<'ir>(survey: &Survey<'ir>, verdicts: &FxHashMap<Function<'ir>, Verdict>) {
    if survey.verdict != Verdict::Unsafe {
        survey.function.add_attribute(Place::Function, Attribute::Quoted(tag::INHERITS));
    }
    survey.safe.iter().for_each(|inst| inst.set_flag_metadata(tag::RESET_SAFE));
    for versions in survey.calls.chunk_by(|a, b| a.0 == b.0) {
        let (call, target) = versions[0];
        let verdict_of = |&(_, target): &(_, Target<'ir>)| match target {
            Target::Here(callee) => verdicts[&callee],
            Target::Elsewhere(_) => Verdict::Unsafe,
        };
        let callee = match target {
            Target::Elsewhere(callee) => callee,
            Target::Here(_) => {
                match versions.iter().map(verdict_of).fold(Verdict::Parkable, Ord::min) {
                    Verdict::Unsafe => continue,
                    Verdict::ResetSafe => Callee::ResetSafe,
                    Verdict::Parkable => Callee::Parkable,
                }
            }
        };
        call.set_flag_metadata(tag::RESET_SAFE);
        match callee {
            Callee::ResetSafe => {}
            Callee::Parkable => {
                call.add_attribute(Place::Function, Attribute::Quoted(tag::PARKABLE))
            }
            Callee::Pending(index) => {
                call.add_quoted_attribute(Place::Function, tag::PENDING, &index.to_string());
            }
        }
    }
}
