//! Splits the structs and arrays that hold GC pointers, since only a pointer can be relocated.
//!
//! The *pieces* of such a value are its GC pointers and its largest members that hold none. A value
//! that comes from outside, as a parameter, a load or a call does, is taken apart where it is
//! defined. Phis, selects and changes of a member work on the pieces, and the whole is put together
//! again just before anything else reads it. So no aggregate is live across a safepoint, and a
//! derived pointer that passes through one keeps its base.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Holders, prepare};
use crate::analysis::cfg::Cfg;
use crate::ir::{Builder, Function, Inst, Opcode, Phi, Type, Value};

/// A type with more pieces than this is left whole.
pub(super) const MOST_PIECES: u64 = 4096;

/// Whether an instruction makes an aggregate from others, and so may put a derived pointer in it.
pub(super) fn is_assembly(inst: Inst<'_>) -> bool {
    matches!(inst.opcode(), Opcode::Phi | Opcode::Select | Opcode::Freeze | Opcode::InsertValue)
}

/// Every block must be reachable.
pub(super) fn split(function: Function<'_>) {
    let mut splitter = Splitter::default();
    let cfg = Cfg::of(function);
    let insts: Vec<_> = cfg.blocks().iter().flat_map(|block| block.insts()).collect();
    let start = function.entry().first_insertion_point();
    let at_start = Builder::before(start.expect("an entry block has no funclet"));
    function.parameters().for_each(|parameter| splitter.take_apart(parameter, &at_start));
    // In this order, only a phi can come before the definition of an operand.
    insts.into_iter().for_each(|inst| splitter.visit(inst));
    splitter.finish();
}

#[derive(Default)]
struct Splitter<'ir> {
    holders: Holders<'ir>,
    counts: FxHashMap<Type<'ir>, u64>,
    pieces: FxHashMap<Value<'ir>, Vec<Value<'ir>>>,
    /// The instructions that pieces stand for.
    replaced: Vec<Inst<'ir>>,
    /// The instructions that compute pieces, whether or not those are needed.
    added: Vec<Inst<'ir>>,
}

impl<'ir> Splitter<'ir> {
    /// Whether the type is not a single piece.
    fn is_composite(&mut self, ty: Type<'ir>) -> bool {
        ty.member_count().is_some() && self.holders.includes(ty)
    }

    fn is_split(&mut self, ty: Type<'ir>) -> bool {
        self.is_composite(ty) && self.piece_count(ty) <= MOST_PIECES
    }

    /// It is exact up to [`MOST_PIECES`].
    fn piece_count(&mut self, ty: Type<'ir>) -> u64 {
        if !self.is_composite(ty) {
            return 1;
        }
        if let Some(&known) = self.counts.get(&ty) {
            return known;
        }
        let members = member_indices(ty).take(MOST_PIECES as usize + 1);
        let count = members.map(|index| self.piece_count(ty.member(index))).sum::<u64>();
        *self.counts.entry(ty).or_insert(count.min(MOST_PIECES + 1))
    }

    /// The pieces that `path` leads to, and the rest of it, which goes on inside a single piece.
    fn locate<'p>(&mut self, mut ty: Type<'ir>, mut path: &'p [u32]) -> (Range<usize>, &'p [u32]) {
        let mut start = 0;
        while let Some((&index, rest)) = path.split_first().filter(|_| self.is_composite(ty)) {
            start += (0..index).map(|earlier| self.piece_count(ty.member(earlier))).sum::<u64>();
            (ty, path) = (ty.member(index), rest);
        }
        (start as usize..(start + self.piece_count(ty)) as usize, path)
    }

    fn visit(&mut self, inst: Inst<'ir>) {
        let reads_pieces =
            inst.opcode() == Opcode::ExtractValue && self.is_split(inst.operand(0).ty());
        if reads_pieces || (is_assembly(inst) && self.is_split(inst.ty())) {
            return self.replace(inst);
        }
        for (index, operand) in (0..).zip(inst.operands()) {
            if self.pieces.contains_key(&operand) {
                inst.set_operand(index, self.whole(operand, &Builder::before(inst)));
            }
        }
        if !self.is_split(inst.ty()) || is_only_passed_on(inst) {
            return;
        }
        if let Some((normal, _)) = inst.as_call().and_then(|call| call.invoke_targets()) {
            prepare::split_invoke_edges(normal, 0, |_| ());
            let own = inst.block().successors().next().expect("an invoke has two successors");
            self.take_apart(inst.value(), &Builder::before(own.terminator()).located_at(inst));
        } else if !inst.is_terminator() {
            self.take_apart(inst.value(), &Builder::after(inst));
        }
    }

    fn take_apart(&mut self, value: Value<'ir>, at: &Builder<'ir>) {
        if self.is_split(value.ty()) {
            let pieces = self.pieces_of(value, at);
            self.pieces.insert(value, pieces);
        }
    }

    /// The pieces of any value. If they are not known, they are extracted `at` this place.
    fn pieces_of(&mut self, value: Value<'ir>, at: &Builder<'ir>) -> Vec<Value<'ir>> {
        if let Some(known) = self.pieces.get(&value) {
            return known.clone();
        }
        if !self.is_composite(value.ty()) {
            return vec![value];
        }
        let members = member_indices(value.ty()).flat_map(|index| {
            let member = at.member(value, &[index]);
            self.added.extend(member.as_inst());
            self.pieces_of(member, at)
        });
        members.collect()
    }

    fn whole(&mut self, value: Value<'ir>, at: &Builder<'ir>) -> Value<'ir> {
        self.assemble(value.ty(), &mut self.pieces[&value].clone().into_iter(), at)
    }

    fn assemble(
        &mut self,
        ty: Type<'ir>,
        pieces: &mut impl Iterator<Item = Value<'ir>>,
        at: &Builder<'ir>,
    ) -> Value<'ir> {
        if !self.is_composite(ty) {
            return pieces.next().expect("a value has all its pieces");
        }
        member_indices(ty).fold(ty.zero(), |partial, index| {
            at.with_member(partial, &[index], self.assemble(ty.member(index), pieces, at))
        })
    }

    /// Does to pieces what the instruction does to wholes.
    fn replace(&mut self, inst: Inst<'ir>) {
        let at = Builder::before(inst);
        let mut operand = |index| self.pieces_of(inst.operand(index), &at);
        let (pieces, are_new): (Vec<_>, _) = match inst.opcode() {
            Opcode::Phi => {
                let models = self.pieces_of(inst.ty().zero(), &at);
                (models.iter().map(|model| at.phi(model.ty(), &[]).value()).collect(), true)
            }
            Opcode::Select => {
                let pairs = operand(1).into_iter().zip(operand(2));
                (pairs.map(|(yes, no)| at.select(inst.operand(0), yes, no)).collect(), true)
            }
            Opcode::Freeze => {
                (operand(0).iter().map(|&old| at.frozen(old).value()).collect(), true)
            }
            Opcode::InsertValue => {
                let (mut pieces, new, path) = (operand(0), operand(1), inst.member_path());
                match self.locate(inst.ty(), &path) {
                    (range, []) => pieces[range].copy_from_slice(&new),
                    (Range { start, .. }, within) => {
                        pieces[start] = at.with_member(pieces[start], within, inst.operand(1));
                    }
                }
                (pieces, false)
            }
            _ => {
                let (pieces, path) = (operand(0), inst.member_path());
                let (range, within) = self.locate(inst.operand(0).ty(), &path);
                if !self.is_composite(inst.ty()) {
                    let member = at.member(pieces[range.start], within);
                    if member.as_inst().is_some() && member.name().is_empty() {
                        member.take_name(inst.value());
                    }
                    return inst.replace_with(member);
                }
                (pieces[range].to_vec(), false)
            }
        };
        self.added.extend(pieces.iter().filter(|_| are_new).filter_map(|piece| piece.as_inst()));
        self.pieces.insert(inst.value(), pieces);
        self.replaced.push(inst);
    }

    fn connect(&mut self, phi: Phi<'ir>) {
        let own = self.pieces[&phi.value()].clone();
        // Two edges from one block must bring the same values.
        let mut brought = FxHashMap::default();
        for (value, from) in phi.incoming() {
            let inputs = (brought.entry(from))
                .or_insert_with(|| self.pieces_of(value, &Builder::before(from.terminator())));
            for (piece, &input) in own.iter().zip(inputs.iter()) {
                piece.as_inst().and_then(Inst::as_phi).expect("a phi").add_incoming(input, from);
            }
        }
    }

    fn finish(mut self) {
        let replaced = std::mem::take(&mut self.replaced);
        replaced.iter().filter_map(|inst| inst.as_phi()).for_each(|phi| self.connect(phi));
        for inst in replaced {
            if inst.is_in_debug_info() {
                let place = inst.as_phi().and_then(|_| inst.block().first_insertion_point());
                let at = Builder::before(place.unwrap_or(inst)).located_at(inst);
                inst.replace_all_uses_with(self.whole(inst.value(), &at));
            }
            inst.erase();
        }
        erase_unneeded(&self.added);
    }
}

fn member_indices(ty: Type<'_>) -> Range<u32> {
    0..ty.member_count().map_or(0, |count| u32::try_from(count).unwrap_or(u32::MAX))
}

/// Whether only the next instruction reads the value. Nothing may come between some such pairs.
fn is_only_passed_on(inst: Inst<'_>) -> bool {
    let next = inst.next().filter(|next| matches!(next.opcode(), Opcode::Ret | Opcode::Store));
    inst.users().all(|user| Some(user) == next)
}

/// Erases the instructions among `added` that nothing but others of them depends on.
fn erase_unneeded(added: &[Inst<'_>]) {
    let mut unneeded: FxHashSet<_> = added.iter().copied().collect();
    let is_read =
        |inst: &Inst| inst.is_in_debug_info() || inst.users().any(|user| !unneeded.contains(&user));
    let mut pending: Vec<_> = added.iter().copied().filter(is_read).collect();
    while let Some(inst) = pending.pop() {
        if unneeded.remove(&inst) {
            pending.extend(inst.operands().filter_map(Value::as_inst));
        }
    }
    added.iter().filter(|inst| unneeded.remove(inst)).for_each(|inst| inst.erase());
}
