//! Says which temporaries are given back, and what holds on to the others.

use super::NAME;
use super::events::Cause;
use super::garbage::Source;
use super::plan::Obstacles;
use crate::analysis::cfg::Cfg;
use crate::ir::{Inst, Loops, Opcode, Remark};

pub fn report<'ir>(
    sources: &[Source<'ir>],
    served: &[bool],
    obstacles: &Obstacles<'ir>,
    cfg: &Cfg<'ir>,
    loops: Loops<'_, 'ir>,
) {
    for (source, &is_served) in sources.iter().zip(served) {
        let (call, the_loop) = (source.call, loops.innermost_of(source.call.block()));
        if is_served {
            let end = if the_loop.is_some() { "each iteration" } else { "the call" };
            let text = || format!("giving back after {end} the garbage of {}", call.value());
            call.remark(NAME, Remark::Passed, "Reused", text);
            continue;
        }
        // What a function returns is for its callers to give back.
        if source.keeper.is_some_and(|keeper| keeper.opcode() == Opcode::Ret) {
            continue;
        }
        let text = || format!("leaving to the collector the object of {}", call.value());
        call.remark(NAME, Remark::Missed, "Escape", text);
        // Later blocks first, then those of the next iteration.
        let mut culprits =
            (source.block..obstacles.len()).chain(0..source.block).filter_map(|at| {
                let is_near =
                    |_: &_| the_loop.map_or(at >= source.block, |it| it.contains(cfg.blocks()[at]));
                obstacles[at].filter(is_near)
            });
        let mut culprit = || source.keeper.map(|at| (at, Cause::Store)).or_else(|| culprits.next());
        if call.wants_remarks(NAME) {
            match culprit() {
                Some((inst, cause)) => blame(inst, cause),
                None => call.remark(NAME, Remark::Analysis, "Roots", || {
                    "what outlives it is too large, or is returned through memory".to_owned()
                }),
            }
        }
    }
}

fn blame(inst: Inst<'_>, cause: Cause) {
    let how = match cause {
        Cause::Call => "an object may be captured by",
        Cause::Store => "an object is stored in the heap by",
        Cause::Address => "an object's address is taken by",
    };
    inst.remark(NAME, Remark::Analysis, "Capture", || format!("{how} {}", inst.value()));
}
