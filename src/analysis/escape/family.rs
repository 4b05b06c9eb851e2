//! The *family* of an object: every SSA value through which it can be reached without a capture.
//!
//! A *shallow* family has the pointers to and into the object. A *deep* one also has the local
//! objects that hold such a pointer, as a `Vector` holds its `Memory`, and every pointer that is
//! read from a member. The elements of a `Memory` are left out: to store a member there captures it.

use rustc_hash::FxHashSet;

use super::loans::Loan;
use super::references::may_read_as_integer;
use super::{Access, access, uses_of};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Attribute, Call, Inst, Place, Value};

/// How far a family reaches.
#[derive(Clone, Copy)]
pub struct Reach<'a, 'ir> {
    /// Whether the family is deep even if it has no holders.
    pub deep: bool,
    /// Whether a local object may hold a member. Otherwise to store one captures it.
    pub holders: bool,
    /// The phis and selects at which the family ends.
    pub cuts: &'a FxHashSet<Inst<'ir>>,
}

#[derive(Default)]
pub struct Family<'ir> {
    pub members: Vec<Value<'ir>>,
    set: FxHashSet<Value<'ir>>,
    /// The allocations that hold a member.
    pub holders: Vec<Call<'ir>>,
    /// The instructions after which the object may be reachable from outside the family.
    pub captures: Vec<Inst<'ir>>,
    /// The calls that capture the object unless the callee honours the loan.
    pub loans: Vec<(Call<'ir>, Loan)>,
    /// The operands by which a member enters one of [`Reach::cuts`].
    pub crossings: Vec<(Inst<'ir>, u32)>,
    pub is_returned: bool,
}

impl<'ir> Family<'ir> {
    pub fn of(object: Value<'ir>, reach: Reach<'_, 'ir>) -> Self {
        let mut family = Self::default();
        family.admit(object);
        let mut visited = 0;
        while let Some(&member) = family.members.get(visited) {
            visited += 1;
            uses_of(member).for_each(|(user, index)| family.follow(member, user, index, reach));
            if !reach.deep && !family.holders.is_empty() {
                return Self::of(object, Reach { deep: true, ..reach });
            }
        }
        family
    }

    pub fn contains(&self, value: Value<'ir>) -> bool {
        self.set.contains(&value)
    }

    fn admit(&mut self, value: Value<'ir>) {
        if self.set.insert(value) {
            self.members.push(value);
        }
    }

    fn follow(&mut self, member: Value<'ir>, user: Inst<'ir>, index: u32, reach: Reach<'_, 'ir>) {
        let space = member.ty().address_space();
        let may_hold = reach.deep && space != Some(address_space::LOADED);
        // A raw pointer leads to elements. References are never copied through one as plain bytes.
        let has_fields = may_hold && space != Some(0);
        match access(user, index) {
            Access::Merges if reach.cuts.contains(&user) => self.crossings.push((user, index)),
            Access::Derives | Access::Exposes | Access::Merges => self.admit(user.value()),
            Access::Loads if may_hold && user.ty().has_pointer() => self.admit(user.value()),
            Access::Loads if has_fields && may_read_as_integer(user, user.value()) => {
                self.captures.push(user)
            }
            Access::Exchanges(value) if may_hold && value.ty().has_pointer() => {
                self.captures.push(user);
            }
            Access::Exchanges(value) if has_fields && may_read_as_integer(user, value) => {
                self.captures.push(user);
            }
            Access::CopiesOut if has_fields => self.captures.push(user),
            Access::Loads | Access::Exchanges(_) | Access::CopiesOut | Access::CopiesIn => {}
            Access::Stores(_) | Access::Inspects | Access::Preserves => {}
            Access::StoredAt(address) => match local_object(address) {
                Some(holder) if reach.holders && member.ty().has_pointer() => {
                    self.holders.push(holder);
                    self.admit(holder.value());
                }
                _ => self.captures.push(user),
            },
            Access::Passed(call) if !may_hold && only_reads(call, index) => {}
            Access::Passed(call) if space == Some(address_space::TRACKED) => {
                let result_is_ignored = !(call.is_used() && call.ty().has_pointer());
                let loan = Loan { parameter: index, deep: reach.deep, result_is_ignored };
                self.loans.push((call, loan));
            }
            Access::Returned if member.ty().has_pointer() => self.is_returned = true,
            Access::Passed(_) | Access::Returned | Access::Captured => self.captures.push(user),
        }
    }
}

/// The allocation that an address certainly points into.
fn local_object(address: Value<'_>) -> Option<Call<'_>> {
    let call = address.underlying_pointer().as_inst()?.as_call()?;
    (call.julia_intrinsic() == Some(Intrinsic::AllocObject)).then_some(call)
}

/// This is how Julia passes an immutable value by reference.
fn only_reads(call: Call<'_>, index: u32) -> bool {
    let promises = |name| call.promises(Place::Parameter(index), Attribute::Builtin(name));
    promises("nocapture") && promises("readonly")
}
