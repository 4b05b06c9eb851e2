//! What keeps a check, and how the user is told.

use super::nest::{CheckKind, Flow, callee_name};
use super::plan::Plan;
use crate::ir::{Call, Inst, Loop, Remark};

#[derive(Clone, Copy)]
pub enum Obstacle<'ir> {
    Index,
    Loaded,
    Array,
    Written,
    Unreadable,
    Endless,
    Fails,
    Call(Call<'ir>),
    Range,
    Rounding,
    Token,
    Shape,
    Poll,
    /// An inner loop has a version of its own, and this check is around it.
    Outer,
    Budget,
}

impl Obstacle<'_> {
    pub fn describe(self) -> String {
        String::from(match self {
            Self::Index => "the index is no linear function of the loops' 64-bit counters",
            Self::Loaded => "the index is read from an array",
            Self::Array => "the array is another one in each iteration",
            Self::Written => {
                "the loop may write to the array's size, or to a field that leads to it"
            }
            Self::Unreadable => "what it compares cannot safely be read before the loop",
            Self::Endless => "the number of iterations is not known when the loop starts",
            Self::Fails => "no test before the loop could show that it passes",
            Self::Call(call) => {
                let callee = callee_name(call).unwrap_or("a function pointer".into());
                return format!("the loop calls {callee}, during which an array may be resized");
            }
            Self::Range => "the loop makes a range whose length may overflow",
            Self::Rounding => "without it, @simd, @fastmath or muladd might give another result",
            Self::Token => "a GC.@preserve begins in the loop and ends outside it",
            Self::Shape => "the loop has control flow that cannot be copied",
            Self::Poll => "the loop's cancellation checks cannot be moved",
            Self::Outer => "it is outside the inner loops that have copies of their own",
            Self::Budget => "the function is over the pass's budget",
        })
    }
}

pub fn say(at: Inst<'_>, kind: Remark, name: &str, text: impl FnOnce() -> String) {
    at.remark(c"rust-bounds-checks", kind, name, text);
}

fn kept<'ir>(at: Inst<'ir>, how_much: &str, obstacle: Obstacle<'ir>) {
    say(at, Remark::Missed, "Kept", || format!("kept {how_much}: {}", obstacle.describe()));
}

/// Tells of each bounds check in the plan's nest.
pub fn report(plan: &Plan<'_, '_>) {
    for verdict in plan.verdicts.iter().filter(|it| it.check.kind == CheckKind::Bounds) {
        let at = verdict.check.branch;
        match verdict.kept.first() {
            None => say(at, Remark::Passed, "Removed", || "removed a bounds check".into()),
            Some(&(.., why)) if verdict.removed > 0 => kept(at, "part of a bounds check", why),
            Some(&(.., why)) => kept(at, "a bounds check", why),
        }
    }
}

/// Tells of the bounds checks that are in a loop which has no copy, but in none of its inner loops.
pub fn report_left<'a, 'ir>(
    flow: &Flow<'a, 'ir>,
    the_loop: Loop<'a, 'ir>,
    attempt: &Result<Plan<'a, 'ir>, Obstacle<'ir>>,
) {
    let own =
        the_loop.blocks().into_iter().filter(|&it| flow.loops.innermost_of(it) == Some(the_loop));
    for check in own.filter_map(|block| flow.check_of(block)) {
        let obstacle = match attempt {
            Ok(plan) => match plan.verdicts.iter().find(|it| it.check.branch == check.branch) {
                Some(verdict) => verdict.kept.first().map_or(Obstacle::Outer, |kept| kept.2),
                None => continue,
            },
            Err(obstacle) => *obstacle,
        };
        if check.kind == CheckKind::Bounds {
            kept(check.branch, "a bounds check", obstacle);
        }
    }
}
