//! Decides whether a site can reuse its object, and where its cache must be emptied.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::Site;
use super::late_writes::{self, LateWrite};
use crate::analysis::escape::family::{Family, Reach};
use crate::analysis::escape::loans::{Answer, Lender};
use crate::analysis::escape::{Access, access, blocks_reaching, uses_of};
use crate::analysis::handlers::Extent;
use crate::ir::{Block, Call, Dominators, Inst, Opcode, Remark, Value};

/// A place where a cache is emptied.
pub(super) enum Release<'ir> {
    /// Before a capture.
    Before(Inst<'ir>),
    /// Before a call, unless the flag is set.
    Unless(&'static AtomicBool, Call<'ir>),
    /// When a phi or a select takes its operand of this index.
    Choosing(Inst<'ir>, u32),
    /// When this handler catches.
    Catching(Call<'ir>),
}

impl<'ir> Release<'ir> {
    pub(super) fn inst(&self) -> Inst<'ir> {
        match *self {
            Self::Before(inst) | Self::Choosing(inst, _) => inst,
            Self::Unless(_, call) | Self::Catching(call) => call.inst(),
        }
    }
}

pub(super) struct Plan<'ir> {
    pub(super) site: Site<'ir>,
    /// Only those from which the site can be reached.
    pub(super) releases: Vec<Release<'ir>>,
    /// The allocations that hold the site's object.
    pub(super) holders: Vec<Call<'ir>>,
    pub(super) members: Vec<Value<'ir>>,
    pub(super) late_writes: Vec<LateWrite<'ir>>,
}

pub(super) struct Planner<'a, 'ir> {
    pub(super) dominators: Dominators<'a, 'ir>,
    pub(super) handlers: &'a [Extent<'ir>],
    pub(super) lender: &'a mut Lender,
}

impl<'ir> Planner<'_, 'ir> {
    pub(super) fn plan(&mut self, site: Site<'ir>) -> Option<Plan<'ir>> {
        let family = [true, false].into_iter().find_map(|holders| self.dead_family(site, holders));
        let Some(family) = family else {
            site.remark(Remark::Missed, "Live", "the previous object may still be in use at");
            return None;
        };
        let mut releases: Vec<Release> = family.captures.into_iter().map(Release::Before).collect();
        releases
            .extend(family.crossings.iter().map(|&(merge, index)| Release::Choosing(merge, index)));
        if can_come_round(site, &releases) {
            releases.extend(family.loans.iter().filter_map(|&(call, loan)| {
                match self.lender.ask(call, loan) {
                    Answer::Yes => None,
                    Answer::No => Some(Release::Before(call.inst())),
                    Answer::Later(flag) => Some(Release::Unless(flag, call)),
                }
            }));
        }
        if !can_come_round(site, &releases) {
            site.remark(Remark::Missed, "Escape", "each iteration may capture the object of");
            return None;
        }
        let Some(late_writes) = late_writes::after(site.call) else {
            site.remark(Remark::Missed, "Barrier", "a write cannot get its barrier for");
            return None;
        };
        releases.extend(self.handlers.iter().map(|extent| Release::Catching(extent.enter())));
        let before_site = blocks_reaching([site.call.block()].into_iter());
        releases.retain(|release| before_site.contains(&release.inst().block()));
        Some(Plan { site, releases, holders: family.holders, members: family.members, late_writes })
    }

    /// The object's family, cut so that no member is live at the site.
    fn dead_family(&self, site: Site<'ir>, holders: bool) -> Option<Family<'ir>> {
        // From inside a `try`, an exception may lead to all that is live where it was entered.
        let enclosing = self.handlers.iter().filter(|extent| extent.may_contain(site.call.inst()));
        let points: Vec<Inst> =
            enclosing.map(Extent::enter).chain([site.call]).map(Call::inst).collect();
        let mut cuts = FxHashSet::default();
        loop {
            let reach = Reach { deep: site.length.is_some(), holders, cuts: &cuts };
            let family = Family::of(site.call.value(), reach);
            let members = family.members.iter().filter_map(|member| member.as_inst());
            let live: Vec<Inst> = members
                .filter(|&member| points.iter().any(|&at| self.is_live(member, at)))
                .collect();
            if live.is_empty() {
                return Some(family);
            }
            // Each of these was a member, so the cuts grow and the loop ends.
            cuts.extend(merges_of_older_objects(live, &family)?);
        }
    }

    /// Whether the value that `member` has at `point` may be used or preserved after it.
    fn is_live(&self, member: Inst<'ir>, point: Inst<'ir>) -> bool {
        if !self.dominators.is_available_at(member.value(), point) {
            return false;
        }
        let mut pending = Vec::new();
        for (user, index) in uses_of(member.value()) {
            if matches!(access(user, index), Access::Preserves)
                && self.dominators.is_available_at(user.value(), point)
            {
                return true;
            }
            pending.push(user.as_phi().map_or(user, |phi| phi.incoming_block(index).terminator()));
        }
        let mut seen = FxHashSet::default();
        while let Some(needed_at) = pending.pop() {
            let block = needed_at.block();
            if block == point.block() && point.comes_before(needed_at) {
                return true;
            }
            if block != member.block() {
                let unseen = block.predecessors().filter(|&predecessor| seen.insert(predecessor));
                pending.extend(unseen.map(Block::terminator));
            }
        }
        false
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
        if inst.value() == family.members[0] || family.holders.iter().any(|h| h.inst() == inst) {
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

/// Whether control can get from the site back to it without certainly emptying the cache.
fn can_come_round<'ir>(site: Site<'ir>, releases: &[Release<'ir>]) -> bool {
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
    while let Some(block) = pending.pop() {
        for next in block.successors().filter(|&next| !closed_edges.contains(&(block, next))) {
            if next == home {
                return true;
            }
            pending.extend(closed.insert(next).then_some(next));
        }
    }
    false
}
