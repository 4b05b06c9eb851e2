//! Hoists allocations, so that one object serves all iterations.
//!
//! That is sound if no iteration can see an earlier iteration's object. So in all code from which
//! the loop can go on without passing through its preheader, the pointer must stay in SSA values
//! that the allocation dominates: none of those is live when the allocation comes round again. That
//! code is the loop, and the extent of each `try` that the loop opens, since an exception there
//! jumps back into the loop. Elsewhere the object may escape, for the next entry makes a new one.
//!
//! A hoisted object can grow old, but Julia emits no barrier when it fills in a new object. So no
//! reference may be stored into it without one. It is zeroed, because the collector may now see it
//! before it is filled in. `rust-alloc-reuse` takes on the objects that are refused here.
//!
//! A hoisted allocation is no longer a safepoint of the loop, and its object is alive throughout.
//! So none is hoisted that Julia's own pass would leave.

use rustc_hash::FxHashSet;

use super::{Site, remark};
use crate::analysis::budget::Exhausted;
use crate::analysis::escape::references::{has_barrier, may_write};
use crate::analysis::escape::{Access, access, uses_of};
use crate::analysis::handlers::{Handlers, may_return_twice};
use crate::analysis::loop_facts::follows_early_barrier;
use crate::analysis::validity::Validity;
use crate::ir::julia::Intrinsic;
use crate::ir::{Builder, Call, Inst, Opcode, Remark, Value};

/// The collector aligns each object to at least this.
const OBJECT_ALIGNMENT: u32 = 8;

pub(super) fn hoist<'ir>(
    site: &Site<'_, 'ir>,
    calls: impl Iterator<Item = Call<'ir>>,
) -> Result<(), Exhausted> {
    let mut reentry = Reentry { site, handlers: None };
    for allocation in calls {
        let (Some(size), Some(tag)) = (allocation.argument(1), allocation.argument(2)) else {
            continue;
        };
        if let Some((reason, user)) = obstacle(allocation, &mut reentry)? {
            remark(allocation, Remark::Analysis, "EscapeAnalysis", || {
                format!("the use by {} stands in the way of", user.value())
            });
            remark(allocation, Remark::Missed, "Escape", || {
                format!("not hoisting gc allocation because {reason}")
            });
            continue;
        }
        // A test in the loop may be what makes a computed type fit for an object of this size.
        let can_speculate = size.is_constant() && is_known_type(tag, site)?;
        if !can_speculate && !site.is_always_reached(allocation) {
            continue;
        }
        let Some(operands) = site.operands_to_hoist(allocation) else { continue };
        if follows_early_barrier(site.preheader) {
            remark(allocation, Remark::Missed, "Barrier", || {
                "not hoisting gc allocation because it would follow a hoisted barrier".into()
            });
            continue;
        }
        site.hoist(allocation, &operands, "gc allocation");
        let builder = Builder::after(allocation.inst());
        site.analyses.inserted(builder.zero_memory(allocation.value(), size, OBJECT_ALIGNMENT));
    }
    Ok(())
}

/// A constant, or in an image the contents of a global.
fn is_known_type<'ir>(tag: Value<'ir>, site: &Site<'_, 'ir>) -> Result<bool, Exhausted> {
    let source = tag.underlying_pointer();
    let address = source.as_inst().and_then(Inst::accessed_pointer);
    Ok(address.unwrap_or(source).is_constant()
        && site.references().validity(tag)? != Validity::Unknown)
}

/// The code from which the loop can go on without passing through its preheader.
struct Reentry<'a, 'ir> {
    site: &'a Site<'a, 'ir>,
    handlers: Option<Handlers<'ir>>,
}

impl<'ir> Reentry<'_, 'ir> {
    fn may_follow(&mut self, inst: Inst<'ir>) -> Result<bool, Exhausted> {
        if self.site.the_loop.contains(inst.block()) {
            return Ok(true);
        }
        if self.handlers.is_none() {
            let calls = self.site.the_loop.insts().filter_map(Inst::as_call);
            let enters = calls.filter(|&call| may_return_twice(call));
            self.handlers = Some(Handlers::of(enters, self.site.budget)?);
        }
        Ok(self.handlers.iter().any(|handlers| handlers.around(inst).next().is_some()))
    }
}

/// Finds a use that forbids hoisting, and says why.
fn obstacle<'ir>(
    allocation: Call<'ir>,
    reentry: &mut Reentry<'_, 'ir>,
) -> Result<Option<(&'static str, Inst<'ir>)>, Exhausted> {
    let site = reentry.site;
    let mut followed = FxHashSet::default();
    let mut pending = vec![allocation.value()];
    while let Some(pointer) = pending.pop() {
        for (user, index) in uses_of(pointer) {
            site.budget.spend(1)?;
            let reason = match access(user, index) {
                Access::Derives | Access::Merges | Access::Inspects | Access::CopiesOut
                    if site.the_loop.contains(user.block()) && !is_followed_by_julia(user) =>
                {
                    "it may escape"
                }
                Access::Derives => {
                    pending.extend(followed.insert(user).then_some(user.value()));
                    continue;
                }
                Access::Merges => {
                    if site.dominators.is_available_at(allocation.value(), user)
                        || !reentry.may_follow(user)?
                    {
                        pending.extend(followed.insert(user).then_some(user.value()));
                        continue;
                    }
                    "it may outlive its iteration"
                }
                Access::Stores(value) | Access::Exchanges(value) if may_write(user, value) => {
                    if !reentry.may_follow(user)? && (value.is_zero() || has_barrier(user, value)) {
                        continue;
                    }
                    "it may have an object stored to it"
                }
                Access::Loads if user.has_metadata("invariant.load") => "it is read as a constant",
                Access::Loads | Access::Stores(_) | Access::Exchanges(_) => continue,
                Access::Inspects | Access::Preserves | Access::CopiesOut => continue,
                Access::Returned => continue,
                Access::CopiesIn => "it may have an object copied into it",
                _ if !reentry.may_follow(user)? => continue,
                Access::Exposes | Access::Measures => "its address may escape",
                Access::StoredAt(_) | Access::Passed(_) | Access::Captured => "it may escape",
            };
            return Ok(Some((reason, user)));
        }
    }
    Ok(None)
}

/// Of the uses that keep nothing, those that Julia's pass does not take for an escape.
fn is_followed_by_julia(user: Inst<'_>) -> bool {
    match user.as_call() {
        Some(call) if call.target().name_starts_with("llvm.") => {
            ["llvm.memset.", "llvm.lifetime."].iter().any(|&is| call.target().name_starts_with(is))
        }
        Some(call) => call.julia_intrinsic() != Some(Intrinsic::GcLoaded) && !call.calls("memcmp"),
        None => {
            matches!(user.opcode(), Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast)
        }
    }
}
