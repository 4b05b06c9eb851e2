//! Rematerialisation: a derived pointer that is cheap to compute from its base is not relocated,
//! but computed again wherever it is used.

use super::bases::Bases;
use super::calls::deopt_holder;
use super::derived_name;
use crate::analysis::stretches::{Stretches, reader};
use crate::ir::{Builder, Inst, Opcode, Value};

/// The most instructions that are copied for one pointer.
const MAX_STEPS: usize = 10;
/// The most of those that have a variable index. Constant offsets fold into addressing modes.
const MAX_VARIABLE_STEPS: usize = 2;

/// How to compute a pointer from its base.
pub(super) struct Recipe<'ir> {
    pointer: Value<'ir>,
    base: Value<'ir>,
    /// The GEPs and bitcasts, from the pointer back to the base. An exact pointer has none.
    steps: Vec<Inst<'ir>>,
}

impl<'ir> Recipe<'ir> {
    /// The recipe for a derived pointer, if it is cheap.
    pub fn of(pointer: Value<'ir>, bases: &Bases<'ir>) -> Option<Self> {
        let mut steps = Vec::new();
        let mut from = pointer;
        while !bases.of(from).is_exact {
            let step = from.as_inst().filter(|&inst| is_step(inst) && steps.len() < MAX_STEPS)?;
            steps.push(step);
            from = step.operand(0);
        }
        let is_variable = |step: &&Inst| !step.operands().skip(1).all(Value::is_constant);
        let is_cheap = steps.iter().filter(is_variable).count() <= MAX_VARIABLE_STEPS;
        // Code generation would take a pointer in deopt state for a base, were it not relocated.
        let is_deopt_state = || pointer.uses().into_iter().any(|edge| deopt_holder(edge).is_some());
        let is_allowed = steps.is_empty() || is_cheap && !is_deopt_state();
        is_allowed.then(|| Self { pointer, base: bases.of(pointer).value, steps })
    }

    /// Gives each other stretch that uses the pointer a copy of its own, before the first use.
    fn follow(&self, stretches: &mut Stretches<'ir>) {
        let home = stretches.definition(self.pointer);
        let mut uses: Vec<_> = (self.pointer.uses().into_iter())
            .map(|edge| (stretches.position(reader(edge)), edge))
            .filter(|(position, _)| position.stretch != home)
            .collect();
        uses.sort_by_key(|&(position, _)| position);
        for together in uses.chunk_by(|a, b| a.0.stretch == b.0.stretch) {
            let copy = self.copy_before(reader(together[0].1), stretches);
            for (_, edge) in together {
                edge.user.as_inst().expect("a local use").set_operand(edge.index, copy);
            }
        }
    }

    fn copy_before(&self, first_use: Inst<'ir>, stretches: &mut Stretches<'ir>) -> Value<'ir> {
        let builder = Builder::before(first_use);
        self.steps.iter().rev().fold(self.base, |from, &step| {
            let copy = builder.copy_of(step);
            copy.set_operand(0, from);
            copy.copy_debug_location_from(step);
            copy.set_name(&derived_name(step.value(), ".remat"));
            stretches.record(copy, first_use);
            copy.value()
        })
    }
}

fn is_step(inst: Inst<'_>) -> bool {
    matches!(inst.opcode(), Opcode::GetElementPtr | Opcode::BitCast)
}

/// Follows the recipes, and erases the steps that then give no value to the code or to a debugger.
pub(super) fn recompute<'ir>(recipes: &[Recipe<'ir>], stretches: &mut Stretches<'ir>) {
    recipes.iter().for_each(|recipe| recipe.follow(stretches));
    for recipe in recipes {
        let mut next = recipe.pointer;
        let is_dead = |inst: &Inst| {
            !inst.is_erased() && is_step(*inst) && !inst.is_used() && !inst.is_in_debug_info()
        };
        while let Some(step) = next.as_inst().filter(is_dead) {
            next = step.operand(0);
            step.erase();
        }
    }
}
