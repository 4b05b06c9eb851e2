//! Keeps the time of an optimisation linear in the size of the function.
//!
//! A *step* is a visit to one block, value or use. A walk that is linear by itself pays when it is
//! done, so the budget is never overdrawn by more than one walk.

use std::cell::{Cell, OnceCell};
use std::ffi::CStr;

use crate::ir::{Block, Inst, Remark};

/// What any code may take, however small.
const FREE_STEPS: usize = 1 << 16;
const STEPS_PER_INSTRUCTION: usize = 32;

/// The steps that one run of a pass may take.
pub struct Budget<'a> {
    spent: Cell<usize>,
    /// Counted only once the free steps are gone, which is rare.
    instructions: OnceCell<usize>,
    count_instructions: Box<dyn Fn() -> usize + 'a>,
}

/// The pass must stop, and leave the code as it is.
pub struct Exhausted;

impl<'a> Budget<'a> {
    /// A budget for work on these blocks.
    pub fn for_blocks<'ir, Blocks>(blocks: impl Fn() -> Blocks + 'a) -> Self
    where
        Blocks: IntoIterator<Item = Block<'ir>>,
    {
        let count = move || blocks().into_iter().flat_map(Block::insts).count();
        let (spent, instructions) = Default::default();
        Self { spent, instructions, count_instructions: Box::new(count) }
    }

    pub fn spend(&self, steps: usize) -> Result<(), Exhausted> {
        self.spent.set(self.spent.get() + steps);
        let earned =
            || STEPS_PER_INSTRUCTION * self.instructions.get_or_init(&self.count_instructions);
        match self.spent.get().checked_sub(FREE_STEPS) {
            Some(excess) if excess > earned() => Err(Exhausted),
            _ => Ok(()),
        }
    }
}

impl Exhausted {
    /// Says that `pass` has given up on the `unit` that holds `inst`.
    pub fn report(self, pass: &'static CStr, unit: &str, inst: Inst<'_>) {
        inst.remark(pass, Remark::Missed, "Budget", || {
            format!("leaving the {unit} as it is, because it would take too long to compile")
        });
    }
}
