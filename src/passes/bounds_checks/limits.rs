//! How often each loop of a nest can go round.
//!
//! A limit comes from an exit test that every iteration passes before the next one starts. Let `k` be
//! the loop's counter. Other exits only end the loop sooner.
//!
//! - The loop goes on while `d - k != 0` modulo 2^64. If `d >= 0` on entry, then `k <= d`.
//! - It goes on while `d - s*k != 0`. If `q >= 0` and `s*q = d` modulo 2^64, then `k <= q`.
//! - It goes on while `d - s*k >= 0`, with `s >= 1`. If `d + s >= 0` on entry, then `d + s - s*k >= 0`,
//!   by induction: while that holds both sides of the test fit, so the test means what it says.

use super::indices::{Indices, Meaning, Premise, RelationKind};
use super::nest::{conjuncts, successor};
use crate::analysis::polynomial::{Polynomial, Symbol};
use crate::ir::{Block, Loop};

#[derive(Clone)]
pub struct Limit<'ir> {
    pub counter: Symbol,
    /// `room - step * counter >= 0` in each iteration, if `room >= 0` on entry and the premises hold.
    pub room: Polynomial,
    /// At least 1.
    pub step: Polynomial,
    pub premises: Vec<Premise<'ir>>,
    /// The block with the test, if that leaves the loop at the limit and never before.
    pub sole_test: Option<Block<'ir>>,
}

impl<'ir> Limit<'ir> {
    /// The limit from the last test that gives one.
    pub fn of(the_loop: Loop<'_, 'ir>, indices: &mut Indices<'_, 'ir>) -> Option<Self> {
        let nest = indices.nest;
        let [latch] = the_loop.latches()[..] else { return None };
        let dominator = |&block: &Block<'ir>| nest.flow.dominators.immediate_dominator(block);
        let is_test = |block: &Block<'ir>| {
            block.terminator().is_conditional_branch()
                && nest.loop_of(*block) == the_loop
                && !nest.checks.contains_key(block)
                && block.successors().any(|to| !the_loop.contains(to))
        };
        let always = std::iter::successors(Some(latch), dominator);
        always.take_while(|&block| the_loop.contains(block)).filter(is_test).find_map(|test| {
            let stays_if = the_loop.contains(successor(test.terminator(), true));
            let parts = conjuncts(test.terminator().operand(0), stays_if);
            let limit = parts.iter().find_map(|&(part, value)| {
                let relation = indices.relation(part, value, test).ok()?;
                let premises = indices.premises(&relation);
                let slack = relation.slack()?;
                let (limit, is_exact) = match relation.kind {
                    RelationKind::Equal => return None,
                    RelationKind::Unequal => {
                        (Self::until_zero(the_loop, slack.wrapped(), indices)?, true)
                    }
                    RelationKind::Below { is_signed, .. } => {
                        (Self::down_to(the_loop, slack, premises?, indices)?, is_signed)
                    }
                };
                Some(Self { sole_test: is_exact.then_some(test), ..limit })
            })?;
            let is_earlier = |symbol| indices.rank(symbol) < indices.rank(limit.counter);
            let is_steady = limit.room.symbols().all(|it| indices.is_atom(it) || is_earlier(it));
            let room = if is_steady { limit.room } else { indices.in_atoms(&limit.room)? };
            let sole_test = limit.sole_test.filter(|_| parts.len() == 1);
            Some(Self { room, sole_test, ..limit })
        })
    }

    fn until_zero(
        the_loop: Loop<'_, 'ir>,
        distance: Polynomial,
        indices: &mut Indices<'_, 'ir>,
    ) -> Option<Self> {
        let counter = indices.counter(the_loop);
        let (slope, distance) = distance.linear_in(counter)?;
        let (room, premises) = match slope.as_number() {
            Some(0) => return None,
            Some(slope @ (1 | -1)) => (distance.scaled(-slope)?, Vec::new()),
            _ => {
                let (distance, step) = (indices.in_atoms(&distance)?, indices.in_atoms(&slope)?);
                let step = step.scaled(-1)?;
                let quotient = indices.new_symbol(Meaning::Quotient { distance, step }, 0);
                (Polynomial::symbol(quotient), vec![Premise::Exact(quotient)])
            }
        };
        Some(Self { counter, room, step: Polynomial::number(1), premises, sole_test: None })
    }

    fn down_to(
        the_loop: Loop<'_, 'ir>,
        slack: Polynomial,
        mut premises: Vec<Premise<'ir>>,
        indices: &mut Indices<'_, 'ir>,
    ) -> Option<Self> {
        let counter = indices.counter(the_loop);
        let (slope, first) = slack.linear_in(counter)?;
        let step = slope.scaled(-1)?;
        let is_forward = step.as_number().is_none_or(|step| step > 0);
        if !is_forward || !step.symbols().all(|symbol| indices.is_atom(symbol)) {
            return None;
        }
        premises.push(Premise::NotNegative(step.plus_number(-1)?));
        Some(Self { counter, room: first.plus(&step)?, step, premises, sole_test: None })
    }

    /// What is not negative in each iteration.
    pub fn slack(&self) -> Option<Polynomial> {
        self.room.minus(&self.step.times(&Polynomial::symbol(self.counter))?)
    }
}
