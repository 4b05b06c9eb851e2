//! Places the flushes and the checks of the cursor that make the taped blocks follow the rules.

use std::collections::hash_map::Entry;
use std::mem::replace;

use rustc_hash::FxHashMap;

use super::events::Event;
use super::plan::{Plan, Planner, top_of};
use crate::analysis::budget::Exhausted;
use crate::ir::{Block, Loop};

impl<'a, 'ir> Planner<'a, 'ir> {
    pub(super) fn add_rules(
        &self,
        plan: &mut Plan<'ir>,
        is_taped: &[bool],
    ) -> Result<(), Exhausted> {
        let mut watched = FxHashMap::default();
        for (block, events) in self.events.in_block.iter().enumerate() {
            if !is_taped[block] && !self.events.is_throwing[block] {
                self.add_flush(plan, block, is_taped);
            }
            let mut called_out = false;
            for (inst, event) in events {
                let is_in_a_row = replace(&mut called_out, matches!(event, Event::CallsOut));
                match event {
                    Event::Catches if is_taped[block] || plan.has_scopes() => {}
                    _ if !is_taped[block] => continue,
                    Event::CallsOut if self.check_loop(plan, block, is_taped, &mut watched)? => {
                        continue;
                    }
                    Event::CallsOut => {
                        let earlier = plan.calls_out.pop_if(|_| is_in_a_row);
                        plan.calls_out.push((earlier.map_or(*inst, |(first, _)| first), *inst));
                        continue;
                    }
                    _ => {}
                }
                plan.events.push((*inst, event.clone()));
            }
        }
        Ok(())
    }

    /// Flushes on the way from taped code into `block`, and not in each iteration if it is a loop.
    fn add_flush(&self, plan: &mut Plan<'ir>, block: usize, is_taped: &[bool]) {
        let from = self.cfg.predecessors(block).iter().filter(|&&from| is_taped[from]);
        let is_header = self.around(block).take(1).any(|at| at.header() == self.block(block));
        if block == 0 {
            plan.flushes_on_entry = true;
        } else if is_header {
            plan.flushes.extend(from.map(|&from| self.block(from).terminator()));
        } else if from.count() > 0 {
            plan.flushes.push(top_of(self.block(block)));
        }
    }

    /// Checks the cursor around the outermost loop of `block` that does nothing but call out. Returns
    /// whether there is one.
    fn check_loop(
        &self,
        plan: &mut Plan<'ir>,
        block: usize,
        is_taped: &[bool],
        watched: &mut FxHashMap<Block<'ir>, (bool, bool)>,
    ) -> Result<bool, Exhausted> {
        let mut outermost = None;
        for the_loop in self.around(block) {
            if let Entry::Vacant(unseen) = watched.entry(the_loop.header()) {
                unseen.insert((self.is_quiet(the_loop, is_taped)?, false));
            }
            if !watched[&the_loop.header()].0 {
                break;
            }
            outermost = Some(the_loop);
        }
        let Some(the_loop) = outermost else { return Ok(false) };
        if let Some((_, false)) = watched.insert(the_loop.header(), (true, true)) {
            let before = the_loop.preheader().expect("a quiet loop has one").terminator();
            plan.quiet_loops.push((before, self.ordinary_exits(the_loop).collect()));
        }
        Ok(true)
    }

    fn ordinary_exits(&self, the_loop: Loop<'a, 'ir>) -> impl Iterator<Item = Block<'ir>> {
        let exits: std::collections::BTreeSet<_> = self.numbers(the_loop.exit_blocks()).collect();
        exits.into_iter().filter(|&at| !self.events.is_throwing[at]).map(|at| self.block(at))
    }

    fn is_quiet(&self, the_loop: Loop<'a, 'ir>, is_taped: &[bool]) -> Result<bool, Exhausted> {
        let blocks = the_loop.blocks();
        self.budget.spend(blocks.len())?;
        let only_calls_out = |at: usize| {
            let mut events = self.events.in_block[at].iter();
            is_taped[at] && events.all(|(_, event)| matches!(event, Event::CallsOut))
        };
        Ok(self.numbers(blocks).all(only_calls_out)
            && the_loop.preheader().is_some_and(|before| {
                self.ordinary_exits(the_loop).all(|exit| self.dominators.dominates(before, exit))
            }))
    }
}
