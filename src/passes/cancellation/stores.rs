//! Which writes a reset may abandon: those that nothing outside the abandoned frames can see.
//!
//! An object that was allocated since the region was published is such a place. To get out, it
//! would have to be stored somewhere older, and that store clears the region.
//!
//! One thing outlives a reset all the same: the GC frame of the function with the point, which may
//! root such an object. So in that function a reset must not come between a store and its barrier,
//! and no function stores an object into a root while it may still write to it.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{Effect, effect_of, may_write_reference, written_pointer};
use super::markers::Marker;
use crate::analysis::cfg::Cfg;
use crate::analysis::escape::REUSED_OBJECT;
use crate::ir::julia::Intrinsic;
use crate::ir::{Attribute, Block, Call, Function, Inst, Opcode, Place, Value};

/// Whether a write is to a slot of the running frame, and not one that a `catch` block reads.
pub fn writes_own_frame(write: Inst<'_>) -> bool {
    !write.is_volatile() && written_objects(write, as_alloca).is_some()
}

fn as_alloca(value: Value<'_>) -> Option<Inst<'_>> {
    value.as_inst().filter(|inst| inst.opcode() == Opcode::Alloca)
}

fn is_alloca(value: Value<'_>) -> bool {
    as_alloca(value).is_some()
}

fn as_allocation(value: Value<'_>) -> Option<Inst<'_>> {
    let call = value.as_inst()?.as_call()?;
    (call.julia_intrinsic() == Some(Intrinsic::AllocObject)).then_some(call.inst())
}

/// The allocation of this function that a write goes into.
pub fn written_allocation(write: Inst<'_>) -> Option<Inst<'_>> {
    as_allocation(written_pointer(write)?.underlying_pointer())
}

/// The allocations of this function that a write may go into, if it can go nowhere else.
pub fn written_allocations(write: Inst<'_>) -> Option<Vec<Inst<'_>>> {
    written_objects(write, |value| {
        as_allocation(value).or(value.as_inst().filter(|take| take.has_metadata(REUSED_OBJECT)))
    })
}

/// The objects that a write may go into, if `as_object` knows them all.
fn written_objects<'ir>(
    write: Inst<'ir>,
    as_object: fn(Value<'ir>) -> Option<Inst<'ir>>,
) -> Option<Vec<Inst<'ir>>> {
    const MOST_VALUES: usize = 64;
    let mut reached = vec![written_pointer(write)?.underlying_pointer()];
    let mut objects = Vec::new();
    for next in 0..MOST_VALUES {
        let Some(&value) = reached.get(next) else {
            return Some(objects).filter(|all| !all.is_empty());
        };
        let skipped = match value.as_inst().map(Inst::opcode) {
            Some(Opcode::Phi) => 0,
            Some(Opcode::Select) => 1,
            None if value.is_zero() || value.is_undefined() => continue,
            _ => {
                objects.push(as_object(value)?);
                continue;
            }
        };
        for merged in value.operands().skip(skipped).map(Value::underlying_pointer) {
            if !reached.contains(&merged) {
                reached.push(merged);
            }
        }
    }
    None
}

/// The store that a barrier directly follows and is for.
fn store_of(barrier: Call<'_>) -> Option<Inst<'_>> {
    let mut earlier = std::iter::successors(barrier.previous(), |inst| inst.previous());
    let store = earlier.find(|inst| inst.may_write_memory() || inst.as_call().is_some())?;
    let is_its_own = store.opcode() == Opcode::Store
        && barrier.argument_count() == 2
        && store.operand(0) == barrier.operand(1)
        && store.operand(1).underlying_pointer() == barrier.operand(0);
    is_its_own.then_some(store)
}

/// Moves each barrier in front of its store, where it does the same. Returns whether all were moved.
pub fn lead_with_barriers(function: Function<'_>) -> bool {
    let is_barrier = |call: &Call<'_>| call.julia_intrinsic() == Some(Intrinsic::WriteBarrier);
    let barriers: Vec<_> = function.calls().filter(is_barrier).collect();
    let moves =
        |barrier: &&Call<'_>| store_of(**barrier).map(|store| barrier.move_before(store)).is_some();
    // A barrier for an object of someone else's follows a store that has cleared the region.
    let is_foreign = |barrier: &&Call<'_>| {
        let parent = barrier.operand(0).underlying_pointer();
        parent.is_argument() || parent.is_constant()
    };
    barriers.iter().filter(|barrier| !is_foreign(barrier) && !moves(barrier)).count() == 0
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
    /// Made when it is first needed, which is after the barriers have moved.
    rests: OnceCell<FxHashMap<Inst<'ir>, Rest>>,
    /// Whether each store into one of the function's objects has had its barrier, if it needs one.
    pub barriers_lead: bool,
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
        Self {
            function,
            before_a_point,
            has_points: !points.is_empty(),
            allocates,
            rests: OnceCell::new(),
            barriers_lead: false,
        }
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
        match written_allocations(write) {
            Some(all) => all.into_iter().all(|allocation| self.is_private(allocation, write)),
            None => self.is_on_stack(pointer) && !self.may_root_unfinished_object(write, pointer),
        }
    }

    fn is_private(&self, allocation: Inst<'ir>, write: Inst<'ir>) -> bool {
        if !self.has_points {
            return true;
        }
        let (early, late) = (self.rest_after(allocation), self.rest_after(write));
        let is_direct = written_allocation(write).is_some() && allocation.block() == write.block();
        let is_young = is_direct && early.other_effects == late.other_effects;
        let has_had_barrier = self.barriers_lead && write.opcode() == Opcode::Store;
        if may_write_reference(write) && !has_had_barrier {
            return is_young;
        }
        if is_direct {
            early.points == late.points
        } else {
            early.points == 0 && !self.before_a_point.contains(&allocation.block())
        }
    }

    fn may_root_unfinished_object(&self, write: Inst<'ir>, pointer: Value<'ir>) -> bool {
        let in_surviving_frame = self.has_points || !is_alloca(pointer.underlying_pointer());
        let stores_reference = write.opcode() == Opcode::Store && may_write_reference(write);
        if !(self.allocates && in_surviving_frame && stores_reference) {
            return false;
        }
        // Julia initialises an object where it allocates it, and a later write leaves it valid. Only
        // a function without points may write to it without a barrier in front.
        if self.has_points {
            self.rest_after(write).writes_object_before_allocating
        } else {
            write.block().terminator().opcode() != Opcode::Ret
                || self.rest_after(write).writes_object
        }
    }

    fn rest_after(&self, inst: Inst<'ir>) -> Rest {
        let backwards = |block: Block<'ir>| {
            std::iter::successors(Some(block.terminator()), |inst| inst.previous())
                .scan(Rest::default(), |rest, inst| {
                    Some((inst, std::mem::replace(rest, rest.with(inst))))
                })
        };
        self.rests.get_or_init(|| self.function.blocks().flat_map(backwards).collect())[&inst]
    }
}

/// What follows an instruction in its block.
#[derive(Clone, Copy, Default)]
struct Rest {
    points: u32,
    /// The instructions that do more than compute, read and write.
    other_effects: u32,
    writes_object: bool,
    writes_object_before_allocating: bool,
}

impl Rest {
    /// This, with `inst` in front.
    fn with(self, inst: Inst<'_>) -> Self {
        let is_point = matches!(Marker::of(inst), Some(Marker::Point(_)));
        let is_plain = written_pointer(inst).is_some()
            || matches!(effect_of(inst), Effect::Nothing | Effect::Reference);
        let writes_object = written_allocations(inst).is_some();
        Self {
            points: self.points + u32::from(is_point),
            other_effects: self.other_effects + u32::from(!is_plain),
            writes_object: writes_object || self.writes_object,
            writes_object_before_allocating: as_allocation(inst.value()).is_none()
                && (writes_object || self.writes_object_before_allocating),
        }
    }
}
