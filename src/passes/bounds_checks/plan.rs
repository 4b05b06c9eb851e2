//! Decides which checks of a nest go, and what the guard must test for that. It changes nothing.
//!
//! The blocks are taken in order, and each check adds one *requirement*. The guard tests them in the
//! same order, so a load may count on the checks that come before it.

use super::Obstacle;
use super::costs::{Shortcut, is_better_scalar};
use super::formula::Formula;
use super::indices::Meaning;
use super::invariants::{Invariant, Recipe, is_element, only_predecessor};
use super::nest::{Check, CheckKind, Nest, conjuncts};
use super::prover::Prover;
use super::strips::Strips;
use crate::ir::{Block, Inst, Loop, Opcode, Value};

/// The most comparisons in a guard.
const MAX_TESTS: usize = 256;

pub struct Plan<'a, 'ir> {
    pub root: Loop<'a, 'ir>,
    pub preheader: Block<'ir>,
    pub size: usize,
    pub requirements: Vec<Formula>,
    pub recipes: Vec<Recipe<'ir>>,
    pub meanings: Vec<Meaning<'ir>>,
    /// The loads that the copy does without.
    pub hoisted: Vec<(Inst<'ir>, Invariant)>,
    pub verdicts: Vec<Verdict<'ir>>,
    /// Whether a guard that fails all but means that the nest will throw.
    pub is_sharp: bool,
    pub strips: Option<Strips<'ir>>,
    pub shortcut: Option<Shortcut>,
    pub innermost_loops: Vec<Loop<'a, 'ir>>,
    /// The loops that the vectoriser is to leave alone.
    pub scalar_loops: Vec<Loop<'a, 'ir>>,
}

/// What becomes of a check in the copy.
pub struct Verdict<'ir> {
    pub check: Check<'ir>,
    /// The parts of its condition that stay, each with the value that passes and what keeps it.
    pub kept: Vec<(Value<'ir>, bool, Obstacle<'ir>)>,
    pub removed: usize,
}

impl<'a, 'ir> Plan<'a, 'ir> {
    /// `fuel` counts down the steps that the function may still take.
    pub fn of(nest: &Nest<'a, 'ir>, fuel: &mut usize) -> Result<Self, Obstacle<'ir>> {
        *fuel = fuel.checked_sub(nest.size).ok_or(Obstacle::Budget)?;
        let mut prover = Prover::of(nest, *fuel);
        let mut plan = Self {
            root: nest.root,
            preheader: nest.preheader,
            size: nest.size,
            requirements: Vec::new(),
            recipes: Vec::new(),
            meanings: Vec::new(),
            hoisted: Vec::new(),
            verdicts: Vec::new(),
            is_sharp: false,
            strips: None,
            shortcut: None,
            innermost_loops: nest.innermost_loops().collect(),
            scalar_loops: Vec::new(),
        };
        let outcome = plan.fill(nest, &mut prover);
        *fuel = prover.fuel.saturating_sub(prover.indices.invariants.queries);
        outcome?;
        let is_sharp = plan.improved().all(|verdict| always_runs(nest, verdict.check));
        plan.is_sharp = is_sharp;
        if plan.is_worthwhile() {
            let is_free = plan.requirements.iter().all(Formula::is_true);
            plan.shortcut = (!is_free).then(|| Shortcut::of(nest, &mut prover)).flatten();
            let is_scalar = |it: &Loop<'_, 'ir>| is_better_scalar(*it, &mut prover.indices);
            plan.scalar_loops = nest.innermost_loops().filter(is_scalar).collect();
        }
        plan.meanings = prover.indices.meanings();
        plan.recipes = prover.indices.invariants.recipes;
        Ok(plan)
    }

    fn fill(
        &mut self,
        nest: &Nest<'_, 'ir>,
        prover: &mut Prover<'_, 'ir>,
    ) -> Result<(), Obstacle<'ir>> {
        let (root, mut is_sure) = (nest.root, true);
        for &block in &nest.blocks {
            let invariants = &mut prover.indices.invariants;
            is_sure &= nest.loop_of(block) == root;
            if is_sure && is_on_every_round(block, root, nest) {
                invariants.anticipate(block, self.requirements.len());
            }
            // LLVM hoists an element where that is worth it.
            for load in block.insts().filter(|&it| it.opcode() == Opcode::Load && !is_element(it)) {
                self.hoisted.extend(invariants.get(load.value()).ok().map(|value| (load, value)));
            }
            let is_removed = match nest.checks.get(&block) {
                Some(&check) => self.judge(check, prover)?,
                None => false,
            };
            let goes_on = |to: &Block<'ir>| root.contains(*to) && *to != root.header();
            is_sure &= is_removed || nest.successors(block).iter().all(goes_on);
        }
        if !nest.polls.is_empty() {
            let (strips, needs) = Strips::plan(nest, prover).ok_or(Obstacle::Poll)?;
            self.strips = Some(strips);
            self.requirements.push(needs);
        }
        let tests = Formula::all(self.requirements.iter().cloned()).size();
        if tests > MAX_TESTS { Err(Obstacle::Budget) } else { Ok(()) }
    }

    /// Returns whether all of the check goes.
    fn judge(
        &mut self,
        check: Check<'ir>,
        prover: &mut Prover<'_, 'ir>,
    ) -> Result<bool, Obstacle<'ir>> {
        let block = check.branch.block();
        let (mut proofs, mut kept) = (Vec::new(), Vec::new());
        for (part, value) in conjuncts(check.condition(), check.passes_if) {
            match prover.prove(part, value, block) {
                Ok(proof) => proofs.push(proof),
                // All that is known of the nest takes for granted that it makes no detour.
                Err(_) if check.kind == CheckKind::Detour => return Err(Obstacle::Range),
                Err(obstacle) => kept.push((part, value, obstacle)),
            }
        }
        let (removed, is_removed) = (proofs.len(), kept.is_empty());
        // A type test that is excused has not been made.
        if is_removed && prover.indices.invariants.waits_for(block) {
            self.requirements.push(Formula::all(proofs));
            prover.indices.invariants.establish(block, self.requirements.len());
        } else {
            self.requirements.push(prover.unless_excused(Formula::all(proofs), block));
        }
        self.verdicts.push(Verdict { check, kept, removed });
        Ok(is_removed)
    }

    /// The checks that go, wholly or in part.
    pub fn improved(&self) -> impl Iterator<Item = &Verdict<'ir>> {
        self.verdicts.iter().filter(|verdict| verdict.removed > 0)
    }

    pub fn is_worthwhile(&self) -> bool {
        self.improved().any(|verdict| verdict.check.kind == CheckKind::Bounds)
    }

    pub fn is_complete(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.kept.is_empty())
    }

    /// Whether this removes all that a plan for an inner loop would.
    pub fn covers(&self, inner: &Self) -> bool {
        let mut own = self.verdicts.iter();
        // Both are in the order of their blocks.
        inner.improved().all(|theirs| {
            own.find(|own| own.check.branch == theirs.check.branch)
                .is_some_and(|own| own.removed >= theirs.removed)
        })
    }
}

/// Whether each loop around a check runs it in each iteration, and has one ordinary way out.
fn always_runs<'ir>(nest: &Nest<'_, 'ir>, check: Check<'ir>) -> bool {
    let mut block = check.branch.block();
    loop {
        let the_loop = nest.loop_of(block);
        let is_exit = |from: &Block<'ir>| {
            !nest.checks.contains_key(from) && from.successors().any(|to| !the_loop.contains(to))
        };
        let is_regular = check.kind == CheckKind::Detour
            || (is_on_every_round(block, the_loop, nest)
                && the_loop.blocks().into_iter().filter(is_exit).count() == 1);
        match the_loop.preheader().filter(|_| is_regular && the_loop != nest.root) {
            // The block before the preheader tests whether the range is empty.
            Some(entry) => {
                let test = only_predecessor(entry).filter(|&it| nest.flow.encloses(it, entry));
                block = test.unwrap_or(entry);
            }
            None => return is_regular,
        }
    }
}

/// Whether each iteration that goes round again passes through `block`.
fn is_on_every_round<'ir>(
    block: Block<'ir>,
    the_loop: Loop<'_, 'ir>,
    nest: &Nest<'_, 'ir>,
) -> bool {
    the_loop.latches().into_iter().all(|latch| nest.flow.dominators.dominates(block, latch))
}
