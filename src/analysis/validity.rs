//! Whether a reference may be used outside the tests that guard it.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Budget, Exhausted};
use super::escape::{Access, accesses_to};
use crate::ir::{Attribute, Function, Inst, Opcode, Place, Value};

/// What is known of a reference wherever it is available, whatever guards its uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Validity {
    /// It may be undefined, or have been read from an object of another type.
    Unknown,
    ObjectOrNull,
    Object,
}

/// Answers questions about references. What it has learnt of an object holds only until that
/// object's uses change.
pub struct References<'a, 'ir> {
    function: Function<'ir>,
    budget: &'a Budget<'a>,
    /// For each object, up to two of the instructions that test it.
    tests: RefCell<FxHashMap<Value<'ir>, Vec<Inst<'ir>>>>,
}

impl<'a, 'ir> References<'a, 'ir> {
    pub fn new(function: Function<'ir>, budget: &'a Budget<'a>) -> Self {
        Self { function, budget, tests: RefCell::default() }
    }

    pub fn validity(&self, reference: Value<'ir>) -> Result<Validity, Exhausted> {
        let mut least = Validity::Object;
        let mut seen = FxHashSet::from_iter([reference]);
        let mut pending = vec![reference];
        while let Some(value) = pending.pop() {
            self.budget.spend(1 + value.operand_count() as usize)?;
            let skipped = match value.as_inst().map(Inst::opcode) {
                Some(Opcode::Phi | Opcode::AddrSpaceCast | Opcode::BitCast) => 0,
                Some(Opcode::Select) => 1,
                _ => {
                    least = least.min(self.validity_of_source(value)?);
                    continue;
                }
            };
            pending.extend(value.operands().skip(skipped).filter(|&operand| seen.insert(operand)));
        }
        Ok(least)
    }

    fn validity_of_source(&self, value: Value<'ir>) -> Result<Validity, Exhausted> {
        const NONNULL: Attribute = Attribute::Builtin("nonnull");
        let is_nonnull = if value.is_undefined() {
            return Ok(Validity::Unknown);
        } else if value.is_constant() {
            !value.is_zero()
        } else if let Some(call) = value.as_inst().and_then(Inst::as_call) {
            call.promises(Place::Return, NONNULL)
        } else if let Some(inst) = value.as_inst() {
            if inst.opcode() != Opcode::Load || self.may_be_mistyped(inst)? {
                return Ok(Validity::Unknown);
            }
            inst.has_metadata("nonnull")
        } else {
            self.function.parameters().zip(0..).any(|(parameter, index)| {
                parameter == value && self.function.has_attribute(Place::Parameter(index), NONNULL)
            })
        };
        Ok(if is_nonnull { Validity::Object } else { Validity::ObjectOrNull })
    }

    /// LLVM may lift a load above the test that makes it valid. When it does, it drops the metadata
    /// that promises dereferenceable bytes.
    fn may_be_mistyped(&self, load: Inst<'ir>) -> Result<bool, Exhausted> {
        Ok(!load.has_metadata("dereferenceable")
            && !load.has_metadata("dereferenceable_or_null")
            && self.may_rely_on_a_test(load)?)
    }

    /// Whether a load's type and metadata may hold only behind some test of its object.
    ///
    /// A phi or a select may give objects of several types. LLVM may put one of them in its place and
    /// still not know that the test always fails. And the fields of an inline struct are null while it
    /// is undefined, which Julia tests on only one of them.
    pub fn may_rely_on_a_test(&self, load: Inst<'ir>) -> Result<bool, Exhausted> {
        let object = load.operand(0).underlying_pointer();
        if object
            .as_inst()
            .is_some_and(|inst| matches!(inst.opcode(), Opcode::Phi | Opcode::Select))
        {
            return Ok(true);
        }
        let mut known = self.tests.borrow_mut();
        if !object.is_constant() && !known.contains_key(&object) {
            known.insert(object, self.tests_of(object)?);
        }
        Ok(known.get(&object).into_iter().flatten().any(|&test| test != load))
    }

    fn tests_of(&self, object: Value<'ir>) -> Result<Vec<Inst<'ir>>, Exhausted> {
        let accesses_to = |object| {
            let accesses = accesses_to(object);
            self.budget.spend(accesses.len()).map(|()| accesses.into_iter())
        };
        let mut tests = Vec::new();
        for (user, access) in accesses_to(object)? {
            let is_test = match access {
                Access::Loads if user.ty().has_gc_pointer() => {
                    accesses_to(user.value())?.any(|(test, _)| is_null_test(test))
                }
                // A `typeof`, a `===`, or a callee's `isa`.
                Access::Inspects | Access::Measures | Access::Passed(_) | Access::Captured => {
                    user.is_used() && !is_null_test(user)
                }
                _ => false,
            };
            if is_test && tests.len() < 2 {
                tests.push(user);
            }
        }
        Ok(tests)
    }
}

fn is_null_test(inst: Inst<'_>) -> bool {
    inst.opcode() == Opcode::ICmp && inst.operands().any(Value::is_zero)
}
