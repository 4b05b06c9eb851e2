//! Guesses at where the copy would be slower than the original. A wrong one costs only speed.

use super::guard::Guard;
use super::indices::{Indices, Meaning};
use super::nest::Nest;
use super::prover::Prover;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Inst, IntPredicate, Loop, Opcode, Operation, Value};

/// The most iterations that the original runs sooner than the guard and the copy: of a single loop or
/// each loop of a triangular nest, and of each loop of another nest.
const FEW: i128 = 8;
const FEW_IN_A_NEST: i128 = 2;
const CACHE_LINE: u128 = 64;
/// The arithmetic for each scattered access that pays for gathering it into a vector.
const WORK_FOR_A_GATHER: usize = 8;
/// What a division or an intrinsic such as `sqrt` counts for, in instructions.
const SLOW: usize = 16;

/// The test that a nest runs so few iterations that the guard is not worth making.
pub struct Shortcut {
    few: i128,
    /// For each loop, its step and polynomials of which one bounds its room.
    loops: Vec<(Polynomial, Vec<Polynomial>)>,
    /// The room of a nest's one innermost loop, if that is invariant. If it is negative there is no work.
    core: Option<Polynomial>,
}

impl Shortcut {
    /// Nothing, if that never holds, or cannot be told before the guard has tested anything.
    pub fn of<'ir>(nest: &Nest<'_, 'ir>, prover: &mut Prover<'_, 'ir>) -> Option<Self> {
        let is_triangular = nest.loops().any(|the_loop| {
            let limit = prover.limit(the_loop.header());
            limit.is_some_and(|limit| prover.indices.in_atoms(&limit.room).is_none())
        });
        let is_light = is_triangular || nest.root.children().is_empty();
        let few = if is_light { FEW } else { FEW_IN_A_NEST };
        let mut loops = Vec::new();
        for the_loop in nest.loops() {
            let limit = prover.limit(the_loop.header())?;
            let (mut corners, _) = prover.corners(&limit.room)?;
            let is_long = corners.iter().any(|it| it.as_number().is_some_and(|n| n >= few));
            corners.retain(|corner| corner.as_number().is_none());
            // A number beside other corners is mostly a cap, as in `min(start + 15, n)`.
            if is_long && corners.is_empty() {
                return None;
            }
            loops.push((limit.step, corners));
        }
        let parts = || loops.iter().flat_map(|(step, corners)| corners.iter().chain([step]));
        let is_early = parts().all(|part| prover.indices.needs_no_test(part));
        let core = match nest.innermost_loops().collect::<Vec<_>>()[..] {
            [only] if only != nest.root => {
                let room = prover.limit(only.header())?.room;
                prover.indices.in_atoms(&room)
            }
            _ => None,
        };
        let core = core.filter(|room| prover.indices.needs_no_test(room));
        (is_early && loops.iter().any(|it| !it.1.is_empty())).then_some(Self { few, loops, core })
    }

    /// Whether some loop may run more than a few iterations.
    pub fn is_long<'ir>(&self, guard: &mut Guard<'_, '_, 'ir>) -> Value<'ir> {
        let mut tests = Vec::new();
        for (step, corner) in self.loops.iter().flat_map(|it| it.1.iter().map(|own| (&it.0, own))) {
            let [room, step] = match corner.as_symbol().map(|symbol| guard.meaning(symbol)) {
                // This spares the division.
                Some(Meaning::Quotient { distance, step }) => {
                    [distance, step].map(|it| guard.magnitude(it))
                }
                _ => [corner, step].map(|it| guard.polynomial(it)),
            };
            let least = guard.at.mul(step, guard.number(self.few));
            tests.push(guard.at.compare(IntPredicate::SGE, room, least));
        }
        let is_long =
            tests.into_iter().reduce(|a, b| guard.at.or(a, b)).expect("there is a corner");
        let Some(core) = &self.core else { return is_long };
        let room = guard.polynomial(core);
        guard.at.and(is_long, guard.at.compare(IntPredicate::SGE, room, guard.number(0)))
    }
}

/// About how long an instruction takes, beside an addition.
pub fn weight(inst: Inst<'_>) -> usize {
    const SLOW_INTRINSICS: [&str; 6] =
        ["llvm.sqrt", "llvm.pow", "llvm.exp", "llvm.log", "llvm.sin", "llvm.cos"];
    let callee = inst.as_call().and_then(|call| call.callee());
    let is_slow = callee.is_some_and(|it| SLOW_INTRINSICS.iter().any(|n| it.name_starts_with(n)));
    if is_slow || inst.is_division() { SLOW } else { 1 }
}

/// The accesses of an innermost loop that may be to another cache line in each iteration, as those
/// along a matrix's row are.
pub fn scattered_accesses<'ir>(the_loop: Loop<'_, 'ir>, indices: &mut Indices<'_, 'ir>) -> usize {
    let counter = indices.counter(the_loop);
    let is_scattered = |access: &Inst<'ir>| {
        let mut address = access.accessed_pointer();
        while let Some(pointer) = address {
            address = match pointer.operation() {
                Operation::Offset(from, _) => Some(from),
                Operation::Element(from, index, size) => {
                    let index = indices.used_in(index, access.block()).ok();
                    let slope = index.and_then(|index| index.linear_in(counter)).map(|it| it.0);
                    let bytes = |slope: i128| slope.unsigned_abs() * size.unsigned_abs() as u128;
                    if slope.is_some_and(|it| it.as_number().is_none_or(|n| bytes(n) >= CACHE_LINE))
                    {
                        return true;
                    }
                    Some(from)
                }
                _ => None,
            };
        }
        false
    };
    the_loop.insts().filter(is_scattered).count()
}

/// Whether the vectoriser would use gathers and scatters in an innermost loop that does little else.
/// On many processors those are slower than the scalar loop with its checks.
pub fn is_better_scalar<'ir>(the_loop: Loop<'_, 'ir>, indices: &mut Indices<'_, 'ir>) -> bool {
    let arithmetic = the_loop.insts().filter(|inst| {
        inst.ty().float_width().is_some() && !matches!(inst.opcode(), Opcode::Load | Opcode::Phi)
    });
    arithmetic.map(weight).sum::<usize>()
        < WORK_FOR_A_GATHER * scattered_accesses(the_loop, indices)
}
