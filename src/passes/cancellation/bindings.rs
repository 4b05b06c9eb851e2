//! Keeps the address of the thread's slot and the task's scope in registers while a loop runs.
//!
//! They change only in a call, after which the task may be on another thread, and in a store to the
//! task. A loop in which those are rare reads both before it starts, and again after each of them.

use rustc_hash::FxHashMap;

use super::effects::{is_real_call, written_pointer};
use super::emit::{Binding, Emitter};
use super::flow::Flow;
use crate::ir::{Analyses, Builder, Function, Inst, Loop, Value, Variable, Variables};

/// With more, reading again makes the code larger than reading at each check would.
const MOST_CHANGES: usize = 4;

struct Nest<'ir> {
    /// The branch into it.
    entry: Inst<'ir>,
    changes: Vec<Inst<'ir>>,
    /// Whether it reads the binding, which it does once a check has asked for that.
    is_bound: bool,
}

#[derive(Default)]
pub struct Bindings<'ir> {
    nests: Vec<Nest<'ir>>,
    nest_of: FxHashMap<Inst<'ir>, usize>,
    variables: Variables<'ir>,
    /// The slot and the scope. All nests share them, as each variable costs a walk of the function.
    pair: Option<[Variable; 2]>,
}

impl<'ir> Bindings<'ir> {
    pub fn plan(function: Function<'ir>, flow: &Flow<'ir>, analyses: &Analyses<'ir>) -> Self {
        let mut plan = Self::default();
        let task = function.pgcstack();
        let mut pending = analyses.loops(function).outermost();
        while let Some(the_loop) = pending.pop() {
            match the_loop.preheader().zip(rare_changes(the_loop, task, analyses)) {
                Some((preheader, changes)) => {
                    let steps = flow.steps_in(the_loop);
                    plan.nest_of.extend(steps.map(|step| (step.inst, plan.nests.len())));
                    plan.nests.push(Nest {
                        entry: preheader.terminator(),
                        changes,
                        is_bound: false,
                    });
                }
                None => pending.extend(the_loop.children()),
            }
        }
        plan
    }

    /// The branch into the outermost loop around a step that has no call.
    pub fn entry_of_quiet_nest(&self, step: Inst<'ir>) -> Option<Inst<'ir>> {
        let nest = &self.nests[*self.nest_of.get(&step)?];
        nest.changes.is_empty().then_some(nest.entry)
    }

    /// The binding just before a step.
    pub fn before(&mut self, step: Inst<'ir>, emit: &Emitter<'ir>) -> Binding<'ir> {
        let at = Builder::before(step);
        let Some(&index) = self.nest_of.get(&step) else { return emit.binding(&at) };
        let (nest, variables) = (&mut self.nests[index], &mut self.variables);
        let [slot, scope] = *self.pair.get_or_insert_with(|| {
            [(); 2].map(|()| variables.declare(step.function(), emit.pointer().zero()))
        });
        if !std::mem::replace(&mut nest.is_bound, true) {
            let after_changes = nest.changes.iter().map(|&change| Builder::after(change));
            for at in after_changes.chain([Builder::before(nest.entry)]) {
                let binding = emit.binding(&at);
                variables.write(&at, slot, binding.slot);
                variables.write(&at, scope, binding.scope);
            }
        }
        Binding { slot: variables.read(&at, slot), scope: variables.read(&at, scope) }
    }

    pub fn slot_before(&mut self, step: Inst<'ir>, emit: &Emitter<'ir>) -> Value<'ir> {
        match self.nest_of.contains_key(&step) {
            true => self.before(step, emit).slot,
            false => emit.slot(&Builder::before(step)),
        }
    }

    pub fn finish(self) {
        self.variables.promote();
    }
}

/// What may change the binding in the loop, if that is little, and none of it runs every time.
fn rare_changes<'ir>(
    the_loop: Loop<'_, 'ir>,
    task: Option<Value<'ir>>,
    analyses: &Analyses<'ir>,
) -> Option<Vec<Inst<'ir>>> {
    let dominators = analyses.dominators(the_loop.header().function());
    let writes_task =
        |inst| written_pointer(inst).is_some_and(|to| Some(to.underlying_pointer()) == task);
    let found = the_loop.insts().filter(|&inst| is_real_call(inst) || writes_task(inst));
    let changes: Vec<_> = found.take(MOST_CHANGES + 1).collect();
    let latches = the_loop.latches();
    let is_rare = |change: &Inst<'ir>| {
        !change.is_terminator()
            && !latches.iter().all(|&latch| dominators.dominates(change.block(), latch))
    };
    (changes.len() <= MOST_CHANGES && changes.iter().all(is_rare)).then_some(changes)
}
