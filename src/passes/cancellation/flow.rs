//! What may be published at each instruction: a forward dataflow.
//!
//! A clear is needed only where something may be open, and after one nothing is.

use super::effects::{Callee, Effect, effect_of};
use super::layout::{Home, Layout};
use super::loops::{is_plain_local_write, receives_signals};
use super::markers::is_marked;
use super::tag;
use crate::abi::Site;
use crate::analysis::cfg::Cfg;
use crate::ir::{Attribute, Block, Function, Inst, Loop, Opcode, Place};

/// The set of things that the slot may hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MayHold(u8);

impl MayHold {
    const UNREACHED: Self = Self(0);
    pub const NOTHING: Self = Self(1);
    pub const REGION: Self = Self(2);
    pub const ZONE: Self = Self(4);
    /// Goes with `REGION`: it may be that of a given token, and not of the task's scope.
    const FOR_TOKEN: Self = Self(8);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn may_be_open(self) -> bool {
        self.has(Self::REGION.or(Self::ZONE))
    }
}

/// An instruction that matters to the lowering.
#[derive(Clone, Copy)]
pub struct Step<'ir> {
    pub inst: Inst<'ir>,
    pub effect: Effect<'ir>,
    /// What may be published on arrival.
    pub before: MayHold,
    /// Whether a clear goes in front of it.
    pub clears: bool,
}

impl Step<'_> {
    /// Whether it may run with a region published.
    pub fn is_in_region(self) -> bool {
        self.before.has(MayHold::REGION) && !self.clears
    }

    /// Whether it is a zone's start, and no region or zone is sure to cover the loop already.
    ///
    /// A token's region does not see what `@cancellable` asks for. But autocancel leaves it alone.
    pub fn opens_zone(self) -> bool {
        let Effect::Zone(site) = self.effect else { return false };
        let is_for_token = self.before == MayHold::REGION.or(MayHold::FOR_TOKEN);
        let is_covered = [MayHold::REGION, MayHold::ZONE].contains(&self.before);
        !(is_covered || (is_for_token && site != Site::Added))
    }
}

pub struct Flow<'ir> {
    cfg: Cfg<'ir>,
    steps: Vec<Vec<Step<'ir>>>,
    at_end: Vec<MayHold>,
    at_entry: MayHold,
    pub has_points: bool,
    /// False under ThreadSanitizer, whose calls are added later and must not be abandoned.
    pub publishes: bool,
}

pub fn inherits_region(function: Function<'_>) -> bool {
    let has = |name| function.has_attribute(Place::Function, Attribute::Quoted(name));
    has(tag::INHERITS) || has(tag::IPO_RESET_SAFE)
}

impl<'ir> Flow<'ir> {
    pub fn of(function: Function<'ir>, layout: &Layout) -> Self {
        let cfg = Cfg::of(function);
        let step = |inst| Step {
            inst,
            effect: effect_of(inst),
            before: MayHold::UNREACHED,
            clears: false,
        };
        let matters = |step: &Step<'_>| step.effect != Effect::Nothing;
        let steps: Vec<Vec<_>> = cfg
            .blocks()
            .iter()
            .map(|block| block.insts().map(step).filter(matters).collect())
            .collect();
        let publishes =
            !function.has_attribute(Place::Function, Attribute::Builtin("sanitize_thread"));
        let inherits = publishes && inherits_region(function);
        let mut flow = Self {
            has_points: steps.iter().flatten().any(|step| matches!(step.effect, Effect::Point(_))),
            at_end: vec![MayHold::UNREACHED; steps.len()],
            at_entry: if inherits { MayHold::REGION } else { MayHold::NOTHING },
            cfg,
            steps,
            publishes,
        };
        flow.adapt_effects(function, layout);
        flow.solve();
        flow
    }

    /// Applies what depends on the function and on the layout.
    fn adapt_effects(&mut self, function: Function<'ir>, layout: &Layout) {
        let has = |name| {
            !self.has_points && function.has_attribute(Place::Function, Attribute::Quoted(name))
        };
        let (trusts_stores, is_derived) = (has(tag::IPO_RESET_SAFE), has(tag::INHERITS));
        let is_marked = is_marked(function);
        let has_zones = is_marked && receives_signals(function);
        for (steps, throws) in self.steps.iter_mut().zip(self.cfg.throwing()) {
            // Its verdict says nothing of the paths on which it throws.
            let is_unjudged = is_derived && throws;
            for step in steps {
                step.effect = match step.effect {
                    Effect::Reference | Effect::Heap | Effect::Gap if is_unjudged => Effect::Unsafe,
                    Effect::Heap if !layout.spans_allocation => Effect::Unsafe,
                    Effect::Gap if layout.home != Home::ThreadSlot => Effect::Unsafe,
                    Effect::Zone(site) if !has_zones => Effect::Cover(site),
                    Effect::Unsafe if trusts_stores && step.inst.as_call().is_none() => {
                        Effect::Reference
                    }
                    Effect::Unsafe if is_marked && is_plain_local_write(step.inst) => {
                        Effect::Nothing
                    }
                    effect => effect,
                };
            }
        }
    }

    fn solve(&mut self) {
        self.at_end.fill(MayHold::UNREACHED);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for number in 0..self.steps.len() {
                let mut state = self.at_start_of(number);
                for index in 0..self.steps[number].len() {
                    let mut step = Step { before: state, ..self.steps[number][index] };
                    step.clears = self.needs_clear(step);
                    state = self.after(step);
                    self.steps[number][index] = step;
                }
                // A larger set can have a smaller result, so results only ever accumulate.
                let state = state.or(self.at_end[number]);
                changed |= std::mem::replace(&mut self.at_end[number], state) != state;
            }
        }
    }

    fn at_start_of(&self, number: usize) -> MayHold {
        let incoming = self.cfg.predecessors(number).iter().map(|&from| self.at_end[from]);
        incoming.fold(if number == 0 { self.at_entry } else { MayHold::UNREACHED }, MayHold::or)
    }

    fn needs_clear(&self, step: Step<'ir>) -> bool {
        let in_zone = step.before.has(MayHold::ZONE);
        match step.effect {
            Effect::Nothing | Effect::Cover(_) | Effect::Point(_) => false,
            Effect::Reference
            | Effect::Safepoint
            | Effect::Heap
            | Effect::Call(_)
            | Effect::Gap => in_zone,
            // It starts with a safepoint.
            Effect::Zone(_) => in_zone && step.opens_zone(),
            // A caller's region outlives this frame.
            Effect::Exit if step.inst.opcode() == Opcode::Ret && !self.has_points => in_zone,
            Effect::Exit | Effect::Unsafe | Effect::Poll(_) => step.before.may_be_open(),
        }
    }

    fn after(&self, step: Step<'ir>) -> MayHold {
        match step.effect {
            Effect::Point(None) if self.publishes => MayHold::REGION,
            Effect::Point(Some(_)) if self.publishes => MayHold::REGION.or(MayHold::FOR_TOKEN),
            _ if step.opens_zone() => MayHold::ZONE,
            _ if step.clears => MayHold::NOTHING,
            // Either may come to a call that has turned out to be unsafe.
            Effect::Call(Callee::Pending(_) | Callee::ResetSafe) => {
                step.before.or(MayHold::NOTHING)
            }
            _ => step.before,
        }
    }

    /// Clears before each loop that would otherwise clear in every iteration, unless its first
    /// iteration has something to cover.
    pub fn clear_before_loops(&mut self, loops: &[Loop<'_, 'ir>]) {
        let mut found = false;
        for &the_loop in loops {
            let Some(preheader) = the_loop.preheader() else { continue };
            let Some(number) = self.cfg.number(preheader) else { continue };
            let arriving = self.at_end[number];
            let may_take_long =
                |step: Step<'_>| matches!(step.effect, Effect::Call(_) | Effect::Point(_));
            let is_useful = arriving.has(MayHold::REGION)
                && (!the_loop.children().is_empty() || self.steps_in(the_loop).any(may_take_long));
            if arriving.may_be_open() && !is_useful && !self.round(the_loop).may_be_open() {
                let (inst, effect) = (preheader.terminator(), Effect::Unsafe);
                self.steps[number].push(Step { inst, effect, before: arriving, clears: true });
                found = true;
            }
        }
        if found {
            self.solve();
        }
    }

    pub fn may_be_open_at_end_of(&self, block: Block<'ir>) -> bool {
        self.cfg.number(block).is_some_and(|number| self.at_end[number].may_be_open())
    }

    /// What may be published when the loop goes round.
    pub fn round(&self, the_loop: Loop<'_, 'ir>) -> MayHold {
        let latches = the_loop.latches().into_iter().filter_map(|latch| self.cfg.number(latch));
        latches.map(|number| self.at_end[number]).fold(MayHold::UNREACHED, MayHold::or)
    }

    /// The steps that are not on the way to a throw.
    pub fn ordinary_steps(&self) -> impl Iterator<Item = Step<'ir>> {
        self.cfg.ordinary_blocks().flat_map(|block| self.steps_of(block)).copied()
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'ir>> {
        self.steps.iter().flatten().copied()
    }

    pub fn steps_of(&self, block: Block<'ir>) -> &[Step<'ir>] {
        self.cfg.number(block).map_or(&[], |number| &self.steps[number])
    }

    pub fn steps_in(&self, the_loop: Loop<'_, 'ir>) -> impl Iterator<Item = Step<'ir>> {
        the_loop.blocks().into_iter().flat_map(|block| self.steps_of(block)).copied()
    }
}
