//! Finds the base of a GC pointer, and adds the instructions that compute it where there are none.
//!
//! Parameters, loads, results of functions and pointers made from integers are bases. Constants
//! never move, and count as derived from null. Every other pointer is computed from pointers, and
//! the bases flow along with it. Where two different bases first meet, in a phi or a select, or where
//! the lanes of a vector are rearranged, a *twin* of the instruction does the same to the bases.
//!
//! A pointer is *exact* if it always equals its base. An instruction whose inputs are all exact
//! needs no twin, for it would be its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{aggregates, derived_name, intrinsics, is_gc_pointer};
use crate::analysis::origins::{FlowGraph, Node};
use crate::ir::statepoint::{RELOCATE, RESULT, Relocate, is_call_to};
use crate::ir::{Builder, Call, Inst, Opcode, Value};
use crate::passes::Refusal;

#[derive(Clone, Copy)]
pub(super) struct Base<'ir> {
    /// Null for a pointer that never moves.
    pub value: Value<'ir>,
    pub is_exact: bool,
}

/// How a pointer relates to the pointers that it is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is a base, and has no inputs.
    Object,
    /// It is its input.
    Same,
    /// It has the base of its input.
    Offset,
    /// It is the base of its input.
    BaseOf,
    /// It is one of its inputs.
    Choice,
    /// Its lanes are lanes of its inputs.
    Lanes,
}

/// The bases of one function that have been found so far.
#[derive(Default)]
pub(super) struct Bases<'ir> {
    known: FxHashMap<Value<'ir>, Base<'ir>>,
    /// Pointers outside the GC address space that are known not to come from inside it.
    foreign: FxHashSet<Value<'ir>>,
}

/// The pointers that one call of [`Bases::find`] looks at. Node `n` is `pointers[n - 1]`.
#[derive(Default)]
struct Flow<'ir> {
    graph: FlowGraph,
    nodes: FxHashMap<Value<'ir>, Node>,
    pointers: Vec<Value<'ir>>,
    roles: Vec<Role>,
}

impl<'ir> Flow<'ir> {
    fn node(&mut self, pointer: Value<'ir>) -> Node {
        *self.nodes.entry(pointer).or_insert_with(|| {
            self.pointers.push(pointer);
            self.graph.add_node()
        })
    }

    /// Assumes that all pointers are exact, and spreads the doubt forward from the offsets.
    fn exactness(&self) -> Vec<bool> {
        let mut is_exact = vec![true; self.roles.len()];
        let offsets = (1..).zip(&self.roles).filter(|&(_, &role)| role == Role::Offset);
        let mut pending: Vec<Node> = offsets.map(|(node, _)| node).collect();
        while let Some(node) = pending.pop() {
            let index = node as usize - 1;
            if self.roles[index] != Role::BaseOf && std::mem::take(&mut is_exact[index]) {
                pending.extend(self.graph.outputs(node));
            }
        }
        is_exact
    }
}

impl<'ir> Bases<'ir> {
    /// The base of a pointer that was given to [`Bases::find`], or that such a pointer comes from.
    pub fn of(&self, pointer: Value<'ir>) -> Base<'ir> {
        self.known[&pointer]
    }

    /// Finds the bases of `pointers`. Returns each new twin, with the instruction that it precedes.
    pub fn find(
        &mut self,
        pointers: impl IntoIterator<Item = Value<'ir>>,
    ) -> Result<Vec<(Inst<'ir>, Inst<'ir>)>, Refusal> {
        let flow = self.trace(pointers)?;
        let is_exact = flow.exactness();
        let origin = |index: usize| flow.graph.origin(index as Node + 1) as usize - 1;

        let mut twins = Vec::new();
        let mut bases = flow.pointers.clone();
        for index in (0..bases.len()).filter(|&index| origin(index) == index && !is_exact[index]) {
            let original = bases[index].as_inst().expect("bases meet in an instruction");
            let twin = Builder::before(original).copy_of(original);
            twin.set_name(&derived_name(original.value(), ".base"));
            self.known.insert(twin.value(), Base { value: twin.value(), is_exact: true });
            bases[index] = twin.value();
            twins.push((twin, original));
        }
        self.known.extend(flow.pointers.iter().enumerate().map(|(index, &pointer)| {
            (pointer, Base { value: bases[origin(index)], is_exact: is_exact[index] })
        }));
        twins.iter().for_each(|&(twin, _)| self.connect(twin));
        Ok(twins)
    }

    /// Builds and solves the graph of `pointers` and all that they are computed from.
    fn trace(
        &mut self,
        pointers: impl IntoIterator<Item = Value<'ir>>,
    ) -> Result<Flow<'ir>, Refusal> {
        let mut flow = Flow::default();
        pointers.into_iter().for_each(|pointer| _ = flow.node(pointer));
        let mut inputs = Vec::new();
        while let Some(&pointer) = flow.pointers.get(flow.roles.len()) {
            let role = self.classify(pointer, &mut inputs)?;
            flow.roles.push(role);
            let node = flow.roles.len() as Node;
            if matches!(role, Role::Object | Role::Lanes) {
                flow.graph.make_source(node);
            }
            for input in inputs.drain(..) {
                let from = flow.node(input);
                flow.graph.add_edge(from, node);
            }
        }
        flow.graph.solve();
        Ok(flow)
    }

    /// The role of a pointer. Its inputs are added to `inputs`.
    fn classify(
        &mut self,
        pointer: Value<'ir>,
        inputs: &mut Vec<Value<'ir>>,
    ) -> Result<Role, Refusal> {
        let null = || Base { value: pointer.ty().zero(), is_exact: pointer.is_zero() };
        if let Some(base) = self.known.get(&pointer).copied().or(pointer.is_constant().then(null)) {
            if base.value == pointer {
                return Ok(Role::Object);
            }
            inputs.push(base.value);
            return Ok(if base.is_exact { Role::Same } else { Role::Offset });
        }
        let Some(inst) = pointer.as_inst() else { return Ok(Role::Object) };
        let role = match inst.opcode() {
            Opcode::GetElementPtr if inst.operands().skip(1).all(Value::is_zero) => Role::Same,
            Opcode::GetElementPtr => Role::Offset,
            // It differs from its input only if that is poison, which no collector could be shown.
            Opcode::Freeze => Role::Same,
            Opcode::BitCast if inst.operand(0).ty() == inst.ty() => Role::Same,
            Opcode::BitCast => {
                return Err(format!("`{pointer}` changes the shape of a GC pointer"));
            }
            Opcode::Phi | Opcode::Select => Role::Choice,
            Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector => Role::Lanes,
            Opcode::AddrSpaceCast => self.check_is_foreign(inst).map(|()| Role::Object)?,
            Opcode::ExtractValue => check_members_are_bases(inst).map(|()| Role::Object)?,
            _ => inst.as_call().map_or(Ok(Role::Object), role_of_call)?,
        };
        if role != Role::Object {
            inputs.extend(input_operands(inst).map(|index| inst.operand(index)));
        }
        Ok(role)
    }

    /// A cast into the GC address space makes an object, unless it is of an address within one.
    fn check_is_foreign(&mut self, cast: Inst<'ir>) -> Result<(), Refusal> {
        use Opcode::{AddrSpaceCast, BitCast, Freeze, GetElementPtr, Phi, Select};
        let mut pending = vec![cast.operand(0)];
        while let Some(pointer) = pending.pop() {
            let Some(inst) = pointer.as_inst().filter(|_| self.foreign.insert(pointer)) else {
                continue;
            };
            if inst.opcode() == AddrSpaceCast && is_gc_pointer(inst.operand(0).ty()) {
                if inst.operand(0).is_constant() {
                    continue;
                }
                let cast = cast.value();
                return Err(format!("the base of `{cast}` is lost outside the GC address space"));
            }
            if matches!(
                inst.opcode(),
                AddrSpaceCast | BitCast | Freeze | GetElementPtr | Phi | Select
            ) {
                pending.extend(input_operands(inst).map(|index| inst.operand(index)));
            }
        }
        Ok(())
    }

    /// Makes a twin read the bases of what its original reads.
    fn connect(&self, twin: Inst<'ir>) {
        if twin.opcode() == Opcode::ShuffleVector {
            for unread in (0..2).filter(|&index| !twin.shuffles_from(index)) {
                twin.set_operand(unread, twin.operand(unread).ty().zero());
            }
        }
        for index in input_operands(twin) {
            twin.set_operand(index, self.of(twin.operand(index)).value);
        }
    }
}

/// The aggregates that are left were not made in this function, or were too large to split.
fn check_members_are_bases(member: Inst<'_>) -> Result<(), Refusal> {
    let mut outward = std::iter::successors(Some(member), |inner| inner.operand(0).as_inst());
    let Some(whole) = outward.find(|inst| inst.opcode() != Opcode::ExtractValue) else {
        return Ok(());
    };
    let is_unknown = |call| intrinsics::is_intrinsic(call) && !is_call_to(call, RESULT);
    if aggregates::is_assembly(whole) || whole.as_call().is_some_and(is_unknown) {
        return Err(unknown_base(whole));
    }
    Ok(())
}

fn unknown_base(inst: Inst<'_>) -> Refusal {
    format!("the base of a live pointer from `{}` is not known", inst.value())
}

fn role_of_call(call: Call<'_>) -> Result<Role, Refusal> {
    if !intrinsics::is_intrinsic(call) {
        return Ok(Role::Object);
    }
    if is_call_to(call, RELOCATE) {
        let relocate = Relocate::new(call.inst()).map_err(|fault| fault.to_string())?;
        if relocate.base() != relocate.derived() {
            return Err(format!(
                "`{}` is derived, and comes from an earlier rewrite",
                call.value()
            ));
        }
    }
    intrinsics::role_of(call).ok_or_else(|| unknown_base(call.inst()))
}

/// The operands that hold the pointers which an instruction is computed from.
fn input_operands(inst: Inst<'_>) -> impl Iterator<Item = u32> {
    let opcode = inst.opcode();
    let candidates = match opcode {
        Opcode::Phi => 0..inst.operand_count(),
        Opcode::Select => 1..3,
        Opcode::InsertElement | Opcode::ShuffleVector => 0..2,
        // An intrinsic that rearranges two vectors.
        Opcode::Call
            if inst.ty().is_vector() && inst.operand(1).ty().scalar() == inst.ty().scalar() =>
        {
            0..inst.as_call().map_or(0, Call::argument_count).min(2)
        }
        _ => 0..1,
    };
    candidates.filter(move |&index| opcode != Opcode::ShuffleVector || inst.shuffles_from(index))
}
