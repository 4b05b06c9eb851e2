//! Which writes a reset may abandon: those that nothing outside the abandoned frames can see.
//!
//! An object that was allocated since the region was published is such a place. To get out, it
//! would have to be stored somewhere older, and that store clears the region.
//!
//! One thing outlives a reset all the same: the GC frame of the function with the point, which may
//! root such an object. So that function stores a reference into one only when no barrier is needed,
//! and no function stores an object into a root while it may still write to it.

use rustc_hash::FxHashSet;

use super::effects::{Effect, effect_of, may_write_reference, written_pointer};
use super::markers::Marker;
use crate::analysis::cfg::Cfg;
use crate::ir::julia::Intrinsic;
use crate::ir::{Attribute, Block, Function, Inst, Opcode, Place, Value};

/// Whether a write is to a slot of the running frame, and not one that a `catch` block reads.
pub fn writes_own_frame(write: Inst<'_>) -> bool {
    !write.is_volatile()
        && written_pointer(write).is_some_and(|to| is_alloca(to.underlying_pointer()))
}

fn is_alloca(value: Value<'_>) -> bool {
    value.as_inst().is_some_and(|inst| inst.opcode() == Opcode::Alloca)
}

fn as_allocation(value: Value<'_>) -> Option<Inst<'_>> {
    let call = value.as_inst()?.as_call()?;
    (call.julia_intrinsic() == Some(Intrinsic::AllocObject)).then_some(call.inst())
}

/// The allocation of this function that a write goes into.
pub fn written_allocation(write: Inst<'_>) -> Option<Inst<'_>> {
    as_allocation(written_pointer(write)?.underlying_pointer())
}

/// Whether the callee returns part of its result through this parameter.
pub fn is_result_parameter(has: impl Fn(Attribute<'static>) -> bool) -> bool {
    let has = |name| has(Attribute::Builtin(name));
    has("sret") || (has("noalias") && has("nocapture") && !has("readonly"))
}

pub struct Stores<'ir> {
    function: Function<'ir>,
    /// The blocks from whose end a point can be reached.
    before_a_point: FxHashSet<Block<'ir>>,
    has_points: bool,
    allocates: bool,
}

impl<'ir> Stores<'ir> {
    pub fn of(
        function: Function<'ir>,
        cfg: &Cfg<'ir>,
        points: &[Inst<'ir>],
        allocates: bool,
    ) -> Self {
        let mut before_a_point = FxHashSet::default();
        let mut pending: Vec<usize> =
            points.iter().filter_map(|at| cfg.number(at.block())).collect();
        while let Some(number) = pending.pop() {
            let earlier = cfg.predecessors(number).iter();
            pending
                .extend(earlier.filter(|&&earlier| before_a_point.insert(cfg.blocks()[earlier])));
        }
        Self { function, before_a_point, has_points: !points.is_empty(), allocates }
    }

    /// Whether only the frames that a reset abandons or unwinds can see what `pointer` points to.
    pub fn is_on_stack(&self, pointer: Value<'ir>) -> bool {
        let base = pointer.underlying_pointer();
        let mut parameters = self.function.parameters().zip(0..);
        is_alloca(base)
            || parameters.find(|&(parameter, _)| parameter == base).is_some_and(|(_, index)| {
                let place = Place::Parameter(index);
                !base.ty().has_gc_pointer()
                    && is_result_parameter(|attribute| {
                        self.function.has_attribute(place, attribute)
                    })
            })
    }

    pub fn may_be_abandoned(&self, write: Inst<'ir>) -> bool {
        let Some(pointer) = written_pointer(write).filter(|_| !write.is_volatile()) else {
            return false;
        };
        match written_allocation(write) {
            Some(allocation) => self.is_private(allocation, write),
            None => self.is_on_stack(pointer) && !self.may_root_unfinished_object(write, pointer),
        }
    }

    fn is_private(&self, allocation: Inst<'ir>, write: Inst<'ir>) -> bool {
        if !self.has_points {
            return true;
        }
        let is_point = |inst| matches!(Marker::of(inst), Some(Marker::Point(_)));
        let in_same_block = allocation.block() == write.block();
        let mut since = following(allocation).take_while(|&inst| inst != write);
        if may_write_reference(write) {
            let is_quiet = |inst| written_pointer(inst).is_some() || is_plain(effect_of(inst));
            in_same_block && since.all(is_quiet)
        } else {
            !since.any(is_point)
                && (in_same_block || !self.before_a_point.contains(&allocation.block()))
        }
    }

    fn may_root_unfinished_object(&self, write: Inst<'ir>, pointer: Value<'ir>) -> bool {
        let in_surviving_frame = self.has_points || !is_alloca(pointer.underlying_pointer());
        let stores_reference = write.opcode() == Opcode::Store && may_write_reference(write);
        if !(self.allocates && in_surviving_frame && stores_reference) {
            return false;
        }
        // In a function with points, `is_private` refuses a later block's stores of references.
        let goes_on = !self.has_points && write.block().terminator().opcode() != Opcode::Ret;
        let object = write.operand(0);
        let may_be_object = |other: Inst<'ir>| {
            other.block() != write.block() || other.comes_before(write) || other.value() == object
        };
        goes_on || following(write).filter_map(written_allocation).any(may_be_object)
    }
}

fn is_plain(effect: Effect<'_>) -> bool {
    matches!(effect, Effect::Nothing | Effect::Reference)
}

/// The rest of the block after `inst`.
fn following(inst: Inst<'_>) -> impl Iterator<Item = Inst<'_>> {
    std::iter::successors(inst.next(), |inst| inst.next())
}
