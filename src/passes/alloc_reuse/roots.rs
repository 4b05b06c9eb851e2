//! The roots of a scope: every way in which its frame can reach an object after the scope's end.
//!
//! What was defined before a loop cannot refer to an object of the loop's, and what the loop defines
//! reaches its next iteration only through a phi of its header, or through the stack.

use rustc_hash::{FxHashMap, FxHashSet};

use super::owners::Owner;
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::escape::{Access, access, uses_of};
use crate::ir::julia::address_space;
use crate::ir::{Attribute, Block, Function, Inst, Loop, Opcode, Place, Type, Value};

/// A scope with more words of roots than this is not worth its cost.
const MOST_ROOTS: usize = 64;

#[derive(Clone)]
pub enum Root<'ir> {
    /// The reference at this path in a value.
    Member(Value<'ir>, Vec<u32>),
    /// The word at this offset in a stack slot.
    Word(Value<'ir>, u64),
    /// The object that a phi points into.
    Owner(Owner<'ir>),
}

/// The stack slots that may hold references: the function's own, and those of its caller's through
/// which it returns some.
pub struct Holders<'ir> {
    /// In the function's order, each with its size if that is known.
    slots: Vec<(Value<'ir>, Option<u64>)>,
    /// The blocks that may write to each.
    writers: FxHashMap<Value<'ir>, Vec<Block<'ir>>>,
    /// Whether any has its address taken, so that other code might read it.
    pub is_exposed: bool,
}

impl<'ir> Holders<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let mut holders =
            Self { slots: Vec::new(), writers: Default::default(), is_exposed: false };
        results_of(function).for_each(|result| holders.consider(result, None, true));
        // Julia puts every slot in the entry block. A store to any other is a store to the heap.
        for inst in function.entry().insts() {
            if let Some(contents) = inst.allocated_type() {
                holders.consider(inst.value(), inst.allocated_bytes(), contents.has_gc_pointer());
            }
        }
        holders
    }

    fn consider(&mut self, slot: Value<'ir>, bytes: Option<u64>, is_for_references: bool) {
        let (users, are_all_known) = users_of_slot(slot);
        let gives_one =
            |user: &Inst| user.opcode() == Opcode::Store && user.operand(0).ty().has_gc_pointer();
        if is_for_references || users.iter().any(gives_one) {
            let writes = users.into_iter().filter(|user| user.may_write_memory());
            self.slots.push((slot, bytes));
            self.writers.insert(slot, writes.map(Inst::block).collect());
            self.is_exposed |= !are_all_known;
        }
    }

    pub fn contains(&self, pointer: Value<'ir>) -> bool {
        self.writers.contains_key(&pointer)
    }

    /// Whether a callee might get a reference from this argument.
    pub fn may_pass(&self, argument: Value<'ir>) -> bool {
        const MOST_MERGED: usize = 16;
        if !argument.ty().is_pointer() {
            return argument.ty().has_gc_pointer() && !argument.is_constant();
        }
        let mut sources = vec![argument];
        for next in 0..MOST_MERGED {
            let Some(base) = sources.get(next).map(|source| source.underlying_pointer()) else {
                return false;
            };
            match base.as_inst().map(Inst::opcode) {
                _ if self.contains(base) => return true,
                Some(Opcode::Phi) => sources.extend(base.operands()),
                Some(Opcode::Select) => sources.extend(base.operands().skip(1)),
                None if base.is_constant() => {}
                _ if base.ty().has_gc_pointer() || is_callers_slot(base) => return true,
                _ => {}
            }
        }
        true
    }

    /// What the function returns at `exit`, unless a scope cannot know.
    pub fn roots_at_return(&self, exit: Inst<'ir>) -> Option<Vec<Root<'ir>>> {
        if self.slots.first().is_some_and(|&(slot, _)| slot.is_argument()) {
            return None;
        }
        let mut roots = Vec::new();
        exit.operands().try_for_each(|value| add_members(value, value.ty(), &[], &mut roots))?;
        Some(roots)
    }

    /// For each of `loops`, its roots, unless a scope cannot know them.
    pub fn roots_of_loops(
        &self,
        loops: &[Loop<'_, 'ir>],
        budget: &Budget<'_>,
    ) -> Result<Vec<Option<Vec<Root<'ir>>>>, Exhausted> {
        budget.spend(loops.len() * self.writers.values().map(Vec::len).sum::<usize>())?;
        let roots_of = |&the_loop: &Loop<'_, 'ir>| {
            let mut roots = Vec::new();
            for phi in the_loop.header().phis().filter(|phi| phi.ty().has_gc_pointer()) {
                if phi.ty().is_pointer() && !is_tracked(phi.value()) {
                    let owner = Owner::of(phi, the_loop)?;
                    roots.extend((!owner.is_old()).then_some(Root::Owner(owner)));
                } else if !phi.incoming().all(|(value, _)| the_loop.is_invariant(value)) {
                    add_members(phi.value(), phi.ty(), &[], &mut roots)?;
                }
            }
            for &(slot, bytes) in &self.slots {
                if self.writers[&slot].iter().any(|&block| the_loop.contains(block)) {
                    let offsets = (0..bytes? / 8).take(MOST_ROOTS + 1).map(|word| 8 * word);
                    roots.extend(offsets.map(|offset| Root::Word(slot, offset)));
                }
            }
            (roots.len() <= MOST_ROOTS).then_some(roots)
        };
        Ok(loops.iter().map(roots_of).collect())
    }
}

/// Julia passes a slot as `nocapture`, and a `Ptr` with no promise.
fn is_callers_slot(pointer: Value<'_>) -> bool {
    pointer.as_parameter().is_some_and(|(function, place)| {
        function.has_attribute(place, Attribute::Builtin("nocapture"))
    })
}

/// The parameters through which the function may return references.
fn results_of(function: Function<'_>) -> impl Iterator<Item = Value<'_>> {
    let is_result = move |&(parameter, index): &(Value<'_>, u32)| {
        let has = |name| function.has_attribute(Place::Parameter(index), Attribute::Builtin(name));
        match function.result_type(index) {
            Some(ty) => ty.has_gc_pointer(),
            None => {
                parameter.ty().address_space() == Some(0)
                    && (has("noalias") && has("nocapture") && !has("readonly"))
            }
        }
    };
    function.parameters().zip(0..).filter(is_result).map(|(parameter, _)| parameter)
}

/// What uses a slot's address, and whether that is all that can reach the slot.
fn users_of_slot(slot: Value<'_>) -> (Vec<Inst<'_>>, bool) {
    let (mut users, mut are_all_known) = (Vec::new(), true);
    let mut seen = FxHashSet::from_iter([slot]);
    let mut pending = vec![slot];
    while let Some(pointer) = pending.pop() {
        for (user, index) in uses_of(pointer) {
            match access(user, index) {
                Access::Derives | Access::Merges => {
                    pending.extend(seen.insert(user.value()).then_some(user.value()));
                }
                Access::Exposes | Access::StoredAt(_) | Access::Captured => are_all_known = false,
                _ => users.push(user),
            }
        }
    }
    (users, are_all_known)
}

pub fn is_tracked(value: Value<'_>) -> bool {
    value.ty().address_space() == Some(address_space::TRACKED)
}

/// Fails for a pointer into an object, from which the object cannot be found.
fn add_members<'ir>(
    value: Value<'ir>,
    ty: Type<'ir>,
    path: &[u32],
    roots: &mut Vec<Root<'ir>>,
) -> Option<()> {
    if !ty.has_gc_pointer() {
        return Some(());
    }
    if ty.is_pointer() {
        roots.push(Root::Member(value, path.to_vec()));
        let is_whole = ty.address_space() == Some(address_space::TRACKED);
        return (is_whole && roots.len() <= MOST_ROOTS).then_some(());
    }
    (0..u32::try_from(ty.member_count()?).ok()?).try_for_each(|index| {
        add_members(value, ty.member(index), &[path, &[index]].concat(), roots)
    })
}
