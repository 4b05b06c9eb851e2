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

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::{Site, remark};
use crate::analysis::escape::references::{has_barrier, may_write};
use crate::analysis::escape::{Access, access, uses_of};
use crate::analysis::handlers::{Extent, may_return_twice};
use crate::analysis::loop_facts::{Validity, follows_early_barrier, is_always_reached, validity};
use crate::ir::{Builder, Call, Inst, Remark, Value};

/// The collector aligns each object to at least this.
const OBJECT_ALIGNMENT: u32 = 8;

pub(super) fn hoist<'ir>(site: &Site<'_, 'ir>, calls: impl Iterator<Item = Call<'ir>>) -> bool {
    let reentry = Reentry { site, extents: OnceCell::new() };
    let mut changed = false;
    for allocation in calls {
        let (Some(size), Some(tag)) = (allocation.argument(1), allocation.argument(2)) else {
            continue;
        };
        if let Err((reason, user)) = check_uses(allocation, &reentry) {
            remark(allocation, Remark::Analysis, "EscapeAnalysis", || {
                format!("the use by {} stands in the way of", user.value())
            });
            remark(allocation, Remark::Missed, "Escape", || {
                format!("not hoisting gc allocation because {reason}")
            });
            continue;
        }
        // A test in the loop may be what makes a computed type fit for an object of this size.
        let can_speculate = || size.is_constant() && is_known_type(tag);
        if !can_speculate()
            && !is_always_reached(allocation.block(), site.the_loop, site.dominators)
        {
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
        changed = true;
    }
    changed
}

/// A constant, or in an image the contents of a global.
fn is_known_type(tag: Value<'_>) -> bool {
    let source = tag.underlying_pointer();
    let address = source.as_inst().and_then(Inst::accessed_pointer);
    validity(tag) != Validity::Unknown && address.unwrap_or(source).is_constant()
}

/// The code from which the loop can go on without passing through its preheader.
struct Reentry<'a, 'ir> {
    site: &'a Site<'a, 'ir>,
    extents: OnceCell<Vec<Extent<'ir>>>,
}

impl<'ir> Reentry<'_, 'ir> {
    fn may_follow(&self, inst: Inst<'ir>) -> bool {
        let extents = || {
            let calls = self.site.the_loop.insts().filter_map(Inst::as_call);
            calls.filter(|&call| may_return_twice(call)).map(Extent::of).collect()
        };
        self.site.the_loop.contains(inst.block())
            || self.extents.get_or_init(extents).iter().any(|extent| extent.may_contain(inst))
    }
}

/// Finds a use that forbids hoisting, and says why.
fn check_uses<'ir>(
    allocation: Call<'ir>,
    reentry: &Reentry<'_, 'ir>,
) -> Result<(), (&'static str, Inst<'ir>)> {
    let mut followed = FxHashSet::default();
    let mut pending = vec![allocation.value()];
    while let Some(pointer) = pending.pop() {
        for (user, index) in uses_of(pointer) {
            let reason = match access(user, index) {
                Access::Derives => {
                    pending.extend(followed.insert(user).then_some(user.value()));
                    continue;
                }
                Access::Merges => {
                    if reentry.site.dominators.is_available_at(allocation.value(), user)
                        || !reentry.may_follow(user)
                    {
                        pending.extend(followed.insert(user).then_some(user.value()));
                        continue;
                    }
                    "it may outlive its iteration"
                }
                Access::Stores(value) | Access::Exchanges(value) if may_write(user, value) => {
                    if !reentry.may_follow(user) && (value.is_zero() || has_barrier(user, value)) {
                        continue;
                    }
                    "it may have an object stored to it"
                }
                Access::Loads if user.has_metadata("invariant.load") => "it is read as a constant",
                Access::Loads | Access::Stores(_) | Access::Exchanges(_) => continue,
                Access::Inspects | Access::Preserves | Access::CopiesOut => continue,
                Access::Returned => continue,
                Access::CopiesIn => "it may have an object copied into it",
                _ if !reentry.may_follow(user) => continue,
                Access::Exposes => "its address may escape",
                Access::StoredAt(_) | Access::Passed(_) | Access::Captured => "it may escape",
            };
            return Err((reason, user));
        }
    }
    Ok(())
}
