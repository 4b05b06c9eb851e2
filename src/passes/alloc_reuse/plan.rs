//! Decides whether a site can reuse its object, and where its cache must be emptied.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::Site;
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::escape::family::{Family, Reach};
use crate::analysis::escape::loans::{Answer, Lender};
use crate::analysis::escape::{Access, access, uses_of};
use crate::analysis::handlers::Handlers;
use crate::analysis::loop_facts::is_used_after;
use crate::ir::{Block, Call, Dominators, Inst, Opcode, Value};

/// The search for a way round the loop only decides whether a cache pays, so it may stop early.
const MAX_SEARCHED_BLOCKS: usize = 256;

/// A place where a cache is emptied.
pub(super) enum Release<'ir> {
    /// Before a capture.
    Before(Inst<'ir>),
    /// Before a call, unless the flag is set.
    Unless(&'static AtomicBool, Call<'ir>),
    /// When a phi or a select takes its operand of this index.
    Choosing(Inst<'ir>, u32),
}

impl<'ir> Release<'ir> {
    pub(super) fn inst(&self) -> Inst<'ir> {
        match *self {
            Self::Before(inst) | Self::Choosing(inst, _) => inst,
            Self::Unless(_, call) => call.inst(),
        }
    }
}

pub(super) struct Plan<'ir> {
    pub(super) site: Site<'ir>,
    pub(super) releases: Vec<Release<'ir>>,
}

/// Why a site gets no cache.
pub(super) enum Obstacle<'ir> {
    Live,
    /// Each way round the loop has one of these.
    Escape(Vec<Release<'ir>>),
}

pub(super) struct Planner<'a, 'ir> {
    pub(super) dominators: Dominators<'a, 'ir>,
    pub(super) handlers: Handlers<'ir>,
    /// The blocks from which some site can be reached. No other needs a release.
    pub(super) before_sites: FxHashSet<Block<'ir>>,
    pub(super) lender: &'a mut Lender,
    pub(super) budget: &'a Budget<'a>,
}

impl<'ir> Planner<'_, 'ir> {
    pub(super) fn plan(
        &mut self,
        site: Site<'ir>,
    ) -> Result<Result<Plan<'ir>, Obstacle<'ir>>, Exhausted> {
        let family = match self.dead_family(site, true)? {
            None => self.dead_family(site, false)?,
            with_holders => with_holders,
        };
        let Some(family) = family else { return Ok(Err(Obstacle::Live)) };
        let mut releases: Vec<Release> = family.captures.into_iter().map(Release::Before).collect();
        for (merge, index) in family.crossings {
            self.budget.spend(merge.operand_count() as usize)?;
            releases.push(Release::Choosing(merge, index));
        }
        let matters = |release: &Release<'ir>| self.before_sites.contains(&release.inst().block());
        releases.retain(matters);
        if !may_come_round(site, &releases) {
            return Ok(Err(Obstacle::Escape(releases)));
        }
        releases.extend(family.loans.iter().filter_map(|&(call, loan)| {
            match self.lender.ask(call, loan) {
                Answer::Yes => None,
                Answer::No => Some(Release::Before(call.inst())),
                Answer::Later(flag) => Some(Release::Unless(flag, call)),
            }
        }));
        releases.retain(matters);
        let pays = may_come_round(site, &releases);
        Ok(if pays { Ok(Plan { site, releases }) } else { Err(Obstacle::Escape(releases)) })
    }

    /// The object's family, cut so that no member is live at the site.
    fn dead_family(
        &self,
        site: Site<'ir>,
        holders: bool,
    ) -> Result<Option<Family<'ir>>, Exhausted> {
        // From inside a `try`, an exception may lead to all that is live where it was entered.
        let enclosing = self.handlers.around(site.call.inst());
        let points: Vec<Inst> = enclosing.chain([site.call]).map(Call::inst).collect();
        let mut cuts = FxHashSet::default();
        loop {
            let reach = Reach { deep: site.is_memory, holders, cuts: &cuts };
            let family = Family::of(site.call.value(), reach, self.budget)?;
            let mut live = Vec::new();
            for member in family.members.iter().filter_map(|member| member.as_inst()) {
                if self.is_live(member, &points)? {
                    live.push(member);
                }
            }
            if live.is_empty() {
                return Ok(Some(family));
            }
            // Each of these was a member, so the cuts grow and the loop ends.
            let Some(merges) = merges_of_older_objects(live, &family) else { return Ok(None) };
            cuts.extend(merges);
        }
    }

    /// Whether the value that `member` has at one of `points` may be used or preserved after it.
    fn is_live(&self, member: Inst<'ir>, points: &[Inst<'ir>]) -> Result<bool, Exhausted> {
        self.budget.spend(points.len())?;
        let is_available =
            |value: Inst<'ir>, at| self.dominators.is_available_at(value.value(), at);
        for &point in points.iter().filter(|&&point| is_available(member, point)) {
            let preserves = |(user, index)| {
                matches!(access(user, index), Access::Preserves) && is_available(user, point)
            };
            if uses_of(member.value()).any(preserves) || is_used_after(member, point, self.budget)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The phis and selects that lead to the `live` members, and all that they flow into. `None` if a
/// live member comes straight from an allocation, where there is nothing to cut.
fn merges_of_older_objects<'ir>(
    live: Vec<Inst<'ir>>,
    family: &Family<'ir>,
) -> Option<Vec<Inst<'ir>>> {
    let is_merge = |inst: &Inst| matches!(inst.opcode(), Opcode::Phi | Opcode::Select);
    let member = |value: Value<'ir>| value.as_inst().filter(|_| family.contains(value));
    let mut older: FxHashSet<Inst> = live.iter().copied().collect();
    let mut pending = live;
    while let Some(inst) = pending.pop() {
        if inst.value() == family.members[0] || family.holders.contains(&inst) {
            return None;
        }
        if !is_merge(&inst) {
            pending.extend(inst.operands().filter_map(member).filter(|&from| older.insert(from)));
        }
    }
    let mut pending: Vec<Inst> = older.iter().copied().collect();
    while let Some(inst) = pending.pop() {
        let users = inst.users().filter_map(|user| member(user.value()));
        pending.extend(users.filter(|&user| older.insert(user)));
    }
    Some(older.into_iter().filter(is_merge).collect::<Vec<_>>()).filter(|merges| !merges.is_empty())
}

/// Whether control may get from the site back to it without certainly emptying the cache.
fn may_come_round<'ir>(site: Site<'ir>, releases: &[Release<'ir>]) -> bool {
    let (mut closed, mut closed_edges) = (FxHashSet::default(), FxHashSet::default());
    for release in releases {
        match (release, release.inst().as_phi()) {
            (Release::Before(inst), _) => closed.insert(inst.block()),
            (&Release::Choosing(_, index), Some(phi)) => {
                closed_edges.insert((phi.incoming_block(index), phi.block()))
            }
            _ => false,
        };
    }
    let home = site.call.block();
    let mut pending = if closed.contains(&home) { Vec::new() } else { vec![home] };
    let mut searched = 0;
    while let Some(block) = pending.pop() {
        for next in block.successors().filter(|&next| !closed_edges.contains(&(block, next))) {
            searched += 1;
            if next == home || searched > MAX_SEARCHED_BLOCKS {
                return true;
            }
            pending.extend(closed.insert(next).then_some(next));
        }
    }
    false
}
