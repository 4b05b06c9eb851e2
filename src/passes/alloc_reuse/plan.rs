//! Decides which loops get a scope, and which blocks are taped.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::events::{Cause, Event, Events};
use super::garbage::{self, Source};
use super::remarks;
use super::roots::Root;
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::cfg::Cfg;
use crate::analysis::summaries::Conduct;
use crate::ir::{Analyses, Block, Dominators, Inst, Loop, Loops, Opcode};

/// Each edit that branches adds blocks and a safepoint, and the passes that follow, LateLowerGC and
/// the register allocator among them, take more than linear time in those.
const MOST_BRANCHES: usize = 256;

/// The edits of one function. Each place is an instruction to go in front of.
#[derive(Default)]
pub struct Plan<'ir> {
    pub flushes_on_entry: bool,
    pub flushes: Vec<Inst<'ir>>,
    /// The events of the taped blocks, and every `catch`.
    pub events: Vec<(Inst<'ir>, Event<'ir>)>,
    /// The first and the last of some calls in a row that share one check of the cursor.
    pub calls_out: Vec<(Inst<'ir>, Inst<'ir>)>,
    /// The way into each loop whose calls share one check of the cursor, and its exits.
    pub quiet_loops: Vec<(Inst<'ir>, Vec<Block<'ir>>)>,
    /// Where the function's own scope opens, unless a loop has opened it.
    pub opens: Vec<Inst<'ir>>,
    pub turns: Vec<Turn<'ir>>,
    pub closes: Vec<(Inst<'ir>, Option<Vec<Root<'ir>>>)>,
    always_flushes: bool,
    rounding_varies: bool,
}

/// The scope of a loop.
pub struct Turn<'ir> {
    /// The branches into the loop.
    pub entries: Vec<Inst<'ir>>,
    pub top: Inst<'ir>,
    pub roots: Vec<Root<'ir>>,
    /// If an iteration may make no garbage, where garbage is made. Only after those does it turn.
    pub only_after: Option<Vec<Inst<'ir>>>,
}

impl<'ir> Plan<'ir> {
    pub fn of(
        cfg: &Cfg<'ir>,
        events: &Events<'ir>,
        is_relied_on: bool,
        analyses: &Analyses<'ir>,
        budget: &Budget<'_>,
    ) -> Result<Self, Exhausted> {
        let function = cfg.blocks()[0].function();
        if events.is_opaque {
            return Ok(Self::flush_only(is_relied_on));
        }
        let sources = garbage::sources(cfg, events, analyses, budget)?;
        let mut plan = Self { rounding_varies: events.rounding_varies, ..Self::default() };
        if events.in_block.iter().all(Vec::is_empty) || (sources.is_empty() && !is_relied_on) {
            return Ok(plan);
        }
        let (loops, dominators) = (analyses.loops(function), analyses.dominators(function));
        let planner = Planner { cfg, events, loops, dominators, budget };
        let scoped = planner.scoped_loops(&sources)?;
        let headers: FxHashSet<Block> = scoped.iter().map(|(scope, _)| scope.header()).collect();
        let obstacles = planner.obstacles(&headers)?;
        let mut is_taped = planner.leading_to_an_end(&obstacles, &headers);
        let served = planner.add_scopes(&mut plan, &sources, scoped, &is_taped)?;
        let from_entry = planner.reached_from_entry(&is_taped);
        plan.always_flushes = !planner.returns().any(|block| from_entry[block]);
        if !plan.has_scopes() {
            is_taped = from_entry;
        }
        if plan.has_scopes() || (is_relied_on && planner.returns().next().is_some()) {
            planner.add_rules(&mut plan, &is_taped)?;
        }
        let branches = |(_, event): &&(_, Event)| {
            matches!(event, Event::Allocates | Event::Publishes(_) | Event::CallsNative { .. })
        };
        if plan.events.iter().filter(branches).count() + plan.turns.len() > MOST_BRANCHES {
            return Err(Exhausted);
        }
        remarks::report(&sources, &served, &obstacles, cfg, loops);
        Ok(plan)
    }

    /// For a function that is left as it is.
    pub fn flush_only(is_relied_on: bool) -> Self {
        Self { flushes_on_entry: is_relied_on, always_flushes: true, ..Self::default() }
    }

    pub fn has_scopes(&self) -> bool {
        !(self.opens.is_empty() && self.turns.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        let is_free = |(_, event): &(_, Event)| matches!(event, Event::Calls { .. });
        self.has_only_events() && self.events.iter().all(is_free)
    }

    fn has_only_events(&self) -> bool {
        !self.flushes_on_entry
            && self.flushes.is_empty()
            && self.calls_out.is_empty()
            && self.quiet_loops.is_empty()
            && !self.has_scopes()
    }

    pub fn conduct(&self) -> Conduct {
        let (mut allocates, mut unsettled) = (false, FxHashSet::<Arc<str>>::default());
        for (_, event) in &self.events {
            match event {
                Event::Allocates | Event::CallsNative { .. } => allocates = true,
                Event::Calls { allocates: may, unsettled: name } => {
                    allocates |= may;
                    unsettled.extend(name.clone());
                }
                _ => {}
            }
        }
        let unsettled = unsettled.into_iter().collect();
        let record = |(_, event): &(_, Event)| match *event {
            Event::CallsNative { native, .. } => Some(std::ptr::from_ref(native).addr()),
            _ => None,
        };
        let only_lends_to =
            self.has_only_events().then(|| self.events.iter().map(record).collect()).flatten();
        let Self { always_flushes, rounding_varies, .. } = *self;
        Conduct { always_flushes, allocates, unsettled, rounding_varies, only_lends_to }
    }
}

/// For each block, what keeps it from being taped.
pub type Obstacles<'ir> = Vec<Option<(Inst<'ir>, Cause)>>;

pub struct Planner<'a, 'ir> {
    pub cfg: &'a Cfg<'ir>,
    pub events: &'a Events<'ir>,
    loops: Loops<'a, 'ir>,
    pub dominators: Dominators<'a, 'ir>,
    pub budget: &'a Budget<'a>,
}

type Scoped<'a, 'ir> = Vec<(Loop<'a, 'ir>, Vec<Root<'ir>>)>;

impl<'a, 'ir> Planner<'a, 'ir> {
    pub fn block(&self, number: usize) -> Block<'ir> {
        self.cfg.blocks()[number]
    }

    pub fn numbers(&self, blocks: Vec<Block<'ir>>) -> impl Iterator<Item = usize> {
        blocks.into_iter().filter_map(|block| self.cfg.number(block))
    }

    /// The loops around a block, from the inside.
    pub fn around(&self, block: usize) -> impl Iterator<Item = Loop<'a, 'ir>> + use<'a, 'ir> {
        std::iter::successors(self.loops.innermost_of(self.block(block)), |inner| inner.parent())
    }

    fn returns(&self) -> impl Iterator<Item = usize> {
        let is_return = |&block: &usize| self.block(block).terminator().opcode() == Opcode::Ret;
        let ends = (0..self.cfg.blocks().len()).filter(|&at| self.cfg.successors(at).is_empty());
        ends.filter(is_return)
    }

    /// The loops that can go round past a source of garbage with no flush, and whose roots are known.
    fn scoped_loops(&self, sources: &[Source<'ir>]) -> Result<Scoped<'a, 'ir>, Exhausted> {
        let (mut candidates, mut headers) = (Vec::new(), FxHashSet::default());
        let mut has_source = vec![false; self.cfg.blocks().len()];
        for source in sources.iter().filter(|source| source.keeper.is_none()) {
            has_source[source.block] = true;
            let unseen = self.around(source.block).take_while(|new| headers.insert(new.header()));
            candidates.extend(unseen);
        }
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let obstacles = self.obstacles(&headers)?;
        let mut paying = Vec::new();
        for the_loop in candidates {
            let header = self.cfg.number(the_loop.header()).expect("a loop is reachable");
            let is_open = |at: usize| obstacles[at].is_none() && the_loop.contains(self.block(at));
            let onward = flood([header], is_open, |at| self.cfg.successors(at));
            let latches = self.cfg.predecessors(header).iter().copied();
            let back = flood(latches, is_open, |at| self.cfg.predecessors(at));
            self.budget.spend(onward.len() + back.len())?;
            if onward.iter().any(|&at| has_source[at] && back.contains(&at)) {
                paying.push(the_loop);
            }
        }
        let roots = self.events.holders.roots_of_loops(&paying, self.budget)?;
        Ok(paying.into_iter().zip(roots).filter_map(|(one, roots)| Some((one, roots?))).collect())
    }

    /// A store is followed exactly only in a loop with a scope. In any other loop it would pay for a
    /// flush in each iteration, so the whole loop is given up.
    fn obstacles(&self, scoped: &FxHashSet<Block<'ir>>) -> Result<Obstacles<'ir>, Exhausted> {
        let mut obstacles: Obstacles = vec![None; self.cfg.blocks().len()];
        let mut given_up = FxHashSet::default();
        for (block, events) in self.events.in_block.iter().enumerate() {
            let has_scope = |the_loop: &Loop<'a, 'ir>| scoped.contains(&the_loop.header());
            for &(inst, ref event) in events {
                let cause = match *event {
                    Event::Flushes(cause) => cause,
                    Event::Publishes(_) if !self.around(block).take(1).any(|at| has_scope(&at)) => {
                        Cause::Store
                    }
                    _ => continue,
                };
                obstacles[block].get_or_insert((inst, cause));
                let innermost = self.around(block).next().filter(|at| !has_scope(at));
                if let Some(the_loop) = innermost.filter(|_| cause == Cause::Store)
                    && given_up.insert(the_loop.header())
                {
                    let blocks = the_loop.blocks();
                    self.budget.spend(blocks.len())?;
                    let is_its_own =
                        |&at: &usize| !self.around(at).take(1).any(|at| has_scope(&at));
                    for other in self.numbers(blocks).filter(is_its_own) {
                        obstacles[other].get_or_insert((inst, cause));
                    }
                }
            }
        }
        Ok(obstacles)
    }

    /// The blocks from which a return or a scoped loop's header can be reached with no flush.
    fn leading_to_an_end(
        &self,
        obstacles: &Obstacles<'ir>,
        headers: &FxHashSet<Block<'ir>>,
    ) -> Vec<bool> {
        let ends = self.returns().chain(self.numbers(headers.iter().copied().collect()));
        let is_open = |at: usize| obstacles[at].is_none();
        self.as_flags(flood(ends, is_open, |at| self.cfg.predecessors(at)))
    }

    fn reached_from_entry(&self, is_taped: &[bool]) -> Vec<bool> {
        self.as_flags(flood([0], |at| is_taped[at], |at| self.cfg.successors(at)))
    }

    fn as_flags(&self, blocks: FxHashSet<usize>) -> Vec<bool> {
        (0..self.cfg.blocks().len()).map(|block| blocks.contains(&block)).collect()
    }

    /// Returns, for each source, whether a scope gives its garbage back.
    fn add_scopes(
        &self,
        plan: &mut Plan<'ir>,
        sources: &[Source<'ir>],
        scoped: Scoped<'a, 'ir>,
        is_taped: &[bool],
    ) -> Result<Vec<bool>, Exhausted> {
        let is_taped_at = |block| self.cfg.number(block).is_some_and(|at| is_taped[at]);
        let mut headers = FxHashSet::default();
        for (the_loop, roots) in scoped.into_iter().filter(|(one, _)| is_taped_at(one.header())) {
            let header = the_loop.header();
            let outside = header.predecessors().filter(|&from| !the_loop.contains(from));
            let entries = outside.map(Block::terminator).collect();
            let only_after = self.occasional_sources(the_loop, sources)?;
            plan.turns.push(Turn { entries, top: top_of(header), roots, only_after });
            headers.insert(header);
        }
        let exits = self.returns().filter(|&at| is_taped[at]).map(|at| self.block(at).terminator());
        let closes: Vec<_> =
            exits.map(|at| (at, self.events.holders.roots_at_return(at))).collect();
        let gives_back = closes.iter().any(|(_, roots)| roots.is_some());
        let mut served = Vec::new();
        for source in sources {
            let innermost = self.around(source.block).next();
            let has_scope = innermost.map_or(gives_back, |inner| headers.contains(&inner.header()));
            served.push(has_scope && source.keeper.is_none() && is_taped[source.block]);
            let is_after =
                |&open: &Inst<'ir>| self.dominators.dominates(open.block(), source.call.block());
            if served.last() == Some(&true)
                && innermost.is_none()
                && !plan.opens.iter().rev().take(8).any(is_after)
            {
                plan.opens.push(source.call.inst());
            }
        }
        if plan.has_scopes() {
            plan.closes = closes;
        }
        Ok(served)
    }

    /// One source of garbage for each block of the loop that has any, unless one is in every iteration.
    fn occasional_sources(
        &self,
        the_loop: Loop<'a, 'ir>,
        sources: &[Source<'ir>],
    ) -> Result<Option<Vec<Inst<'ir>>>, Exhausted> {
        self.budget.spend(sources.len())?;
        let dropped = sources.iter().filter(|source| source.keeper.is_none());
        let mut own: Vec<_> = dropped.map(|source| source.call.inst()).collect();
        own.retain(|source| the_loop.contains(source.block()));
        own.dedup_by_key(|source| source.block());
        let latches = the_loop.latches();
        let is_certain = |source: &Inst<'ir>| {
            latches.iter().all(|&latch| self.dominators.dominates(source.block(), latch))
        };
        Ok((!own.iter().any(is_certain)).then_some(own))
    }
}

pub fn top_of(block: Block<'_>) -> Inst<'_> {
    block.first_insertion_point().expect("a function with funclets is opaque")
}

/// The open blocks that `starts` lead to by way of open blocks.
fn flood<'a>(
    starts: impl IntoIterator<Item = usize>,
    is_open: impl Fn(usize) -> bool,
    next: impl Fn(usize) -> &'a [usize],
) -> FxHashSet<usize> {
    let mut found = FxHashSet::default();
    let mut pending = Vec::from_iter(starts);
    while let Some(block) = pending.pop() {
        if is_open(block) && found.insert(block) {
            pending.extend(next(block));
        }
    }
    found
}
