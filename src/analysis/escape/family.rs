//! The *family* of an object: every SSA value through which it can be reached without a capture.
//!
//! A *shallow* family has the pointers to and into the object. A *deep* one also has the local
//! objects that hold such a pointer, as a `Vector` holds its `Memory`, and every pointer that is
//! read from a member. The elements of a `Memory` are left out: to store a member there captures it.
//!
//! A raw pointer is either an *address* of an object's fields, or points to elements. Through an
//! address the fields are untyped bytes, so any read of a deep family's object that way may take a
//! member out, and is a capture. So is storing an address, or computing with it. A raw pointer that
//! is read from a member is therefore never a member's address.
//!
//! Julia and LLVM also copy fields as plain bits. Such a read is a capture if it covers a word at
//! which any holder has a member.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loans::Loan;
use super::references::{Words, is_inline_memory, may_read_reference_as_bits, words};
use super::{Access, access, uses_of};
use crate::analysis::budget::{Budget, Exhausted};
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
    /// For each member, whether it may come from an address.
    is_address: FxHashMap<Value<'ir>, bool>,
    /// The members whose uses are still to be followed.
    pending: Vec<Value<'ir>>,
    /// The object, if it is a `Memory` whose address is how its own elements are found.
    inline_memory: Option<Value<'ir>>,
    /// The allocations that hold a member.
    pub holders: FxHashSet<Inst<'ir>>,
    /// The instructions after which the object may be reachable from outside the family.
    pub captures: Vec<Inst<'ir>>,
    /// The calls that capture the object unless the callee honours the loan.
    pub loans: Vec<(Call<'ir>, Loan)>,
    /// The words at which the holders have references to members.
    held: Words,
    /// The reads that may give references as plain bits. Those of a held word are also captures.
    pub bit_reads: Vec<(Inst<'ir>, Words)>,
    /// The operands by which a member enters one of [`Reach::cuts`].
    pub crossings: Vec<(Inst<'ir>, u32)>,
    pub is_returned: bool,
}

impl<'ir> Family<'ir> {
    pub fn of(
        object: Value<'ir>,
        reach: Reach<'_, 'ir>,
        budget: &Budget<'_>,
    ) -> Result<Self, Exhausted> {
        let inline_memory = Some(object).filter(|&object| is_inline_memory(object));
        let mut family = Self { inline_memory, ..Self::default() };
        family.admit(object, false);
        while let Some(member) = family.pending.pop() {
            for (user, index) in uses_of(member) {
                budget.spend(1)?;
                family.follow(member, user, index, reach);
            }
            if !reach.deep && !family.holders.is_empty() {
                return Self::of(object, Reach { deep: true, ..reach }, budget);
            }
        }
        let leaks = family.bit_reads.iter().filter(|&&(_, read)| read & family.held != 0);
        family.captures.extend(leaks.map(|&(read, _)| read));
        family.loans.iter_mut().for_each(|(_, loan)| loan.held = family.held);
        Ok(family)
    }

    pub fn contains(&self, value: Value<'ir>) -> bool {
        self.is_address.contains_key(&value)
    }

    /// A member that turns out to be an address is followed again.
    fn admit(&mut self, value: Value<'ir>, is_address: bool) {
        let known = self.is_address.get(&value).copied();
        if known < Some(is_address) {
            self.is_address.insert(value, is_address);
            self.members.extend(known.is_none().then_some(value));
            self.pending.push(value);
        }
    }

    fn follow(&mut self, member: Value<'ir>, user: Inst<'ir>, index: u32, reach: Reach<'_, 'ir>) {
        let space = member.ty().address_space();
        let is_address = self.is_address[&member];
        let is_to_elements = !is_address && matches!(space, Some(0 | address_space::LOADED));
        let may_hold = reach.deep && (is_address || space != Some(address_space::LOADED));
        let has_fields = reach.deep && !is_to_elements;
        match access(user, index) {
            Access::Merges if reach.cuts.contains(&user) => self.crossings.push((user, index)),
            Access::Derives | Access::Merges => self.admit(user.value(), is_address),
            Access::Exposes => {
                let is_own_data = Some(member.underlying_pointer()) == self.inline_memory;
                self.admit(user.value(), !is_to_elements && !is_own_data);
            }
            Access::Loads | Access::Exchanges(_) | Access::CopiesOut
                if has_fields && is_address =>
            {
                self.captures.push(user);
            }
            Access::Loads => {
                if may_hold && user.ty().has_pointer() {
                    self.admit(user.value(), false);
                }
                if has_fields && may_read_reference_as_bits(user, user.value()) {
                    self.bit_reads.push((user, words(user, index)));
                }
            }
            Access::Exchanges(value) if may_hold && value.ty().has_pointer() => {
                self.captures.push(user)
            }
            Access::Exchanges(_) | Access::CopiesOut if has_fields => {
                self.bit_reads.push((user, words(user, index)));
            }
            Access::Measures | Access::StoredAt(_) if is_address => self.captures.push(user),
            Access::Exchanges(_) | Access::CopiesOut | Access::CopiesIn => {}
            Access::Stores(_) | Access::Inspects | Access::Measures | Access::Preserves => {}
            Access::StoredAt(address) => match local_object(address) {
                Some(holder) if reach.holders && member.ty().has_pointer() => {
                    self.holders.insert(holder.inst());
                    // The address of elements keeps nothing alive, so its bits are of no use later.
                    self.held |= if member.ty().has_gc_pointer() { words(user, 1) } else { 0 };
                    self.admit(holder.value(), false);
                }
                _ => self.captures.push(user),
            },
            Access::Passed(call) if !may_hold && only_reads(call, index) => {}
            Access::Passed(call) if space == Some(address_space::TRACKED) => {
                let result_is_ignored = !(call.is_used() && call.ty().has_pointer());
                let loan = Loan { parameter: index, deep: reach.deep, held: 0, result_is_ignored };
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
