//! The values that are the same throughout a nest, and that can be computed in front of it.
//!
//! Arithmetic can, once it has lost the flags that could make it poison. A load needs two arguments.
//!
//! # It reads the same each time
//!
//! Its address is invariant, the nest has no safepoint (see `nest`), and LLVM's alias analysis says
//! that nothing in the nest writes there. Julia's alias classes keep the elements of arrays apart from
//! their headers, so arrays that share their elements make no difference. We add one fact: a float
//! that is stored into a field does not overwrite a reference.
//!
//! # It cannot fault in front of the nest
//!
//! One of three things must hold.
//!
//! 1. *It is anticipated*: the first iteration is sure to run it, once the checks before it have
//!    passed. The guard tests those checks before it loads.
//! 2. *It reads a field of an object whose type is settled.* Julia reads a field, or an array's header,
//!    only from an object that has one. What it knows of a type it learns from type tests, so the type
//!    is settled if each branch before the load either compares numbers or is a check that the guard
//!    tests first. An object that is merged from several may have had its type test folded into a
//!    numeric one, so those several must be promised to have one size. The same can happen to the test
//!    that a variable is defined, so the guard tests the object against null. No type is settled
//!    in a nest with an `llvm.assume`, or in a function that `casts` has marked.
//! 3. *Its object is promised to be large enough*, by an attribute or by the metadata of a load that
//!    has run. This is LLVM's own rule. But such a load may sit behind a type test that always fails,
//!    and then it gives garbage. Unless the function has no such test or cast, nothing is read through it,
//!    and it is no reference.
//!
//! An object whose size may be read is an array, so its data pointer may be read too.
//!
//! A load keeps its alias metadata if it is known to read what Julia meant. It never keeps the
//! metadata that promises something of its result.

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::nest::{Nest, conjuncts, successor};
use crate::analysis::budget::Budget;
use crate::analysis::loop_facts::may_collect;
use crate::analysis::validity::References;
use crate::ir::julia::{HEADERS, Intrinsic, address_space};
use crate::ir::{AtomicOrdering, Block, Inst, IntPredicate, Opcode, Operation, Phi, Type, Value};

const MAX_DEPTH: usize = 48;
/// Where the size of an `Array` starts, after its data pointer and its `Memory`.
const ARRAY_SIZE: i64 = 16;

/// An invariant value. Values that are computed alike have the same number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Invariant(pub usize);

/// How to compute an invariant in front of the nest.
#[derive(Clone)]
pub enum Recipe<'ir> {
    Available(Value<'ir>),
    /// What this instruction does, to these operands.
    Repeat(Inst<'ir>, Vec<Invariant>),
    Select(Invariant, Invariant, Invariant),
    Load(Load<'ir>),
}

#[derive(Clone, Copy)]
pub struct Load<'ir> {
    pub model: Inst<'ir>,
    pub base: Invariant,
    pub offset: i64,
    /// How many of the guard's requirements must have held before it runs.
    pub stage: usize,
    pub tests_null: bool,
    /// Whether the result is what its type and metadata say.
    pub is_trusted: bool,
}

type Found<'ir> = Result<Invariant, Obstacle<'ir>>;

pub struct Invariants<'a, 'ir> {
    nest: &'a Nest<'a, 'ir>,
    pub recipes: Vec<Recipe<'ir>>,
    /// For each recipe, the latest stage of a load that it needs.
    stages: Vec<usize>,
    known: FxHashMap<Value<'ir>, Found<'ir>>,
    operations: FxHashMap<Vec<Invariant>, Vec<(Inst<'ir>, Invariant)>>,
    loads: FxHashMap<(Invariant, i64, Type<'ir>), Invariant>,
    /// For each array whose size is hoisted, that load.
    sizes: FxHashMap<Invariant, Load<'ir>>,
    /// The blocks that end in what may be a type test which the guard has not made, last first.
    type_tests: Vec<Block<'ir>>,
    /// The stage from which the type tests that the guard has made hold.
    settled_from: usize,
    /// The stage from which the first iteration is sure to reach a block.
    anticipated: FxHashMap<Block<'ir>, usize>,
    /// What comes straight before the nest, latest first.
    lead_in: Vec<Inst<'ir>>,
    /// The alias queries that have been made.
    pub queries: usize,
}

impl<'a, 'ir> Invariants<'a, 'ir> {
    pub fn of(nest: &'a Nest<'a, 'ir>) -> Self {
        let may_test_type = |&block: &Block<'ir>| {
            let end = block.terminator();
            nest.successors(block).len() > 1
                && !(end.is_conditional_branch() && is_numeric(nest, end.operand(0), 0))
        };
        Self {
            nest,
            recipes: Vec::new(),
            stages: Vec::new(),
            known: FxHashMap::default(),
            operations: FxHashMap::default(),
            loads: FxHashMap::default(),
            sizes: FxHashMap::default(),
            type_tests: nest.blocks.iter().rev().copied().filter(may_test_type).collect(),
            settled_from: 0,
            anticipated: FxHashMap::default(),
            lead_in: lead_in(nest),
            queries: 0,
        }
    }

    /// The first iteration reaches `block` if the first `stage` requirements hold.
    pub fn anticipate(&mut self, block: Block<'ir>, stage: usize) {
        self.anticipated.insert(block, stage);
    }

    /// Whether the types of objects wait for the check that ends `block`.
    pub fn waits_for(&self, block: Block<'ir>) -> bool {
        self.type_tests.last() == Some(&block)
    }

    /// The check that ends `block` passes if the first `stage` requirements hold.
    pub fn establish(&mut self, block: Block<'ir>, stage: usize) {
        if self.type_tests.pop_if(|first| *first == block).is_some() {
            self.settled_from = stage;
        }
    }

    pub fn get(&mut self, value: Value<'ir>) -> Found<'ir> {
        self.find(value, 0)
    }

    /// How many of the guard's requirements must have held before it computes this.
    pub fn stage(&self, invariant: Invariant) -> usize {
        self.stages[invariant.0]
    }

    fn add(&mut self, recipe: Recipe<'ir>) -> Invariant {
        let latest =
            |parts: &[Invariant]| parts.iter().map(|&it| self.stage(it)).max().unwrap_or(0);
        self.stages.push(match &recipe {
            Recipe::Available(_) => 0,
            Recipe::Repeat(_, operands) => latest(operands),
            &Recipe::Select(condition, yes, no) => latest(&[condition, yes, no]),
            Recipe::Load(load) => load.stage.max(self.stage(load.base)),
        });
        self.recipes.push(recipe);
        Invariant(self.recipes.len() - 1)
    }

    fn find(&mut self, value: Value<'ir>, depth: usize) -> Found<'ir> {
        if let Some(&found) = self.known.get(&value) {
            return found;
        }
        let found = match self.nest.inside(value) {
            None => Ok(self.add(Recipe::Available(value))),
            Some(_) if depth > MAX_DEPTH => Err(Obstacle::Budget),
            Some(inst) if inst.opcode() == Opcode::Load => self.load(inst, depth + 1),
            Some(inst) => match inst.as_phi() {
                Some(phi) => self.merge(phi, depth + 1),
                None => self.repeat(inst, depth + 1),
            },
        };
        self.known.insert(value, found);
        found
    }

    fn repeat(&mut self, inst: Inst<'ir>, depth: usize) -> Found<'ir> {
        // A second `freeze` of poison may give another value than the first.
        if !inst.is_speculatable() || inst.may_read_memory() || inst.opcode() == Opcode::Freeze {
            return Err(Obstacle::Index);
        }
        let operands: Result<Vec<_>, _> = inst.operands().map(|it| self.find(it, depth)).collect();
        let operands = operands?;
        let mut alike = self.operations.get(&operands).into_iter().flatten();
        if let Some(&(_, same)) = alike.find(|(other, _)| other.is_same_operation(inst)) {
            return Ok(same);
        }
        let new = self.add(Recipe::Repeat(inst, operands.clone()));
        self.operations.entry(operands).or_default().push((inst, new));
        Ok(new)
    }

    /// A phi is invariant if the branches that choose its input are, and the inputs too.
    fn merge(&mut self, phi: Phi<'ir>, depth: usize) -> Found<'ir> {
        let fork = self.nest.flow.dominators.immediate_dominator(phi.block());
        let fork = fork.filter(|_| !self.nest.is_header(phi.block())).ok_or(Obstacle::Index)?;
        self.choose(phi, fork, depth, &mut 16)?.ok_or(Obstacle::Index)
    }

    /// The input that is taken on the way from `from`, or nothing if no way leads to the phi.
    fn choose(
        &mut self,
        phi: Phi<'ir>,
        from: Block<'ir>,
        depth: usize,
        steps: &mut usize,
    ) -> Result<Option<Invariant>, Obstacle<'ir>> {
        *steps = steps.checked_sub(1).ok_or(Obstacle::Index)?;
        let (nest, end) = (self.nest, from.terminator());
        let mut along = |this: &mut Self, to: Block<'ir>| {
            if to == phi.block() {
                let (input, _) = phi.incoming().find(|&(_, own)| own == from).expect("an edge");
                this.find(input, depth).map(Some)
            } else if !nest.root.contains(to) {
                Ok(None)
            } else if nest.is_header(to) {
                Err(Obstacle::Index)
            } else {
                this.choose(phi, to, depth, steps)
            }
        };
        match nest.successors(from)[..] {
            [only] => along(self, only),
            _ if !end.is_conditional_branch() => Err(Obstacle::Index),
            _ => match (along(self, successor(end, true))?, along(self, successor(end, false))?) {
                (Some(yes), Some(no)) if yes != no => {
                    let condition = self.find(end.operand(0), depth)?;
                    Ok(Some(self.add(Recipe::Select(condition, yes, no))))
                }
                (yes, no) => Ok(yes.or(no)),
            },
        }
    }

    fn load(&mut self, load: Inst<'ir>, depth: usize) -> Found<'ir> {
        let (object, offset) = split_address(load.operand(0));
        let base = self.find(object, depth).map_err(|obstacle| match obstacle {
            Obstacle::Index if is_element(load) => Obstacle::Loaded,
            Obstacle::Index | Obstacle::Loaded if object.ty().has_gc_pointer() => Obstacle::Array,
            other => other,
        })?;
        if !is_plain(load) {
            return Err(Obstacle::Written);
        }
        if !load.ty().is_plain_scalar() {
            return Err(Obstacle::Unreadable);
        }
        let key = (base, offset, load.ty());
        if let Some(&same) = self.loads.get(&key) {
            return Ok(same);
        }
        self.queries += self.nest.writers.len();
        if self.nest.writers.iter().any(|&writer| self.may_change(writer, load)) {
            return Err(if is_element(load) { Obstacle::Loaded } else { Obstacle::Written });
        }
        let plan = self.speculate(load, base, offset).ok_or(Obstacle::Unreadable)?;
        if !plan.is_trusted {
            // The collector must never meet garbage in place of a reference. So the `Memory` is read
            // in the nest, and after a poll it might not go with this size or data pointer.
            let may_be_outdated = !self.nest.polls.is_empty() && load.is_in_alias_scope(HEADERS);
            let is_harmless = !load.ty().has_gc_pointer() && !may_be_outdated;
            return is_harmless.then(|| self.add(Recipe::Load(plan))).ok_or(Obstacle::Unreadable);
        }
        if offset >= ARRAY_SIZE && load.is_in_alias_scope(HEADERS) {
            self.sizes.entry(base).or_insert(plan);
        }
        let new = match self.loaded_before(plan) {
            Some(earlier) => self.find(earlier, depth)?,
            None => self.add(Recipe::Load(plan)),
        };
        self.loads.insert(key, new);
        Ok(new)
    }

    fn may_change(&self, writer: Inst<'ir>, load: Inst<'ir>) -> bool {
        let is_float_field = || {
            writer.opcode() == Opcode::Store
                && !writer.is_atomic()
                && writer.operand(0).ty().float_width().is_some()
                && writer.is_in_alias_class(&["jtbaa_mutab"])
        };
        let analyses = self.nest.flow.analyses;
        // Julia stores each reference so. That orders only what comes before it.
        let is_release_elsewhere = || {
            writer.opcode() == Opcode::Store
                && writer.access_ordering() == Some(AtomicOrdering::Release)
                && !analyses.may_overlap(writer, load)
        };
        !(is_reference(load.ty()) && is_float_field())
            && analyses.may_modify(writer, load)
            && !is_release_elsewhere()
    }

    /// The same load just in front of the nest. To find it lets `length(a)` prove `a[i]` outright.
    fn loaded_before(&self, load: Load<'ir>) -> Option<Value<'ir>> {
        let Recipe::Available(object) = self.recipes[load.base.0] else { return None };
        let is_same = |inst: &Inst<'ir>| {
            inst.opcode() == Opcode::Load
                && inst.ty() == load.model.ty()
                && is_plain(*inst)
                && split_address(inst.operand(0)) == (object, load.offset)
        };
        let position = self.lead_in.iter().position(is_same)?;
        let mut since = self.lead_in[..position].iter().filter(|inst| inst.may_write_memory());
        let earlier = self.lead_in[position];
        (!since.any(|&writer| self.may_change(writer, earlier))).then_some(earlier.value())
    }

    /// Applies the three rules of the header, the one that costs the guard least first.
    fn speculate(&self, model: Inst<'ir>, base: Invariant, offset: i64) -> Option<Load<'ir>> {
        let order = |block| self.nest.flow.order(block);
        let is_settled = !self.nest.has_unchecked_types
            && self.type_tests.last().is_none_or(|&at| order(at) >= order(model.block()));
        let end = u64::try_from(offset).ok().zip(model.loaded_bytes()).map(|(at, size)| at + size);
        let load = Load { model, base, offset, stage: 0, tests_null: false, is_trusted: true };
        if let Some(&size) = self.sizes.get(&base)
            && end.is_some_and(|end| end <= ARRAY_SIZE as u64)
            && model.is_in_alias_class(&["jtbaa_arrayptr"])
        {
            return Some(Load { model, offset, ..size });
        }
        let mut untrusted = None;
        if let Some((object, is_available)) = self.object(base) {
            let (bytes, may_be_null) = object.readable_bytes(model.function().module());
            let is_large = end.is_some_and(|end| end <= bytes);
            let load = Load { tests_null: may_be_null && !object.is_constant(), ..load };
            if is_settled
                && (is_large || (is_field(model, object) && has_one_layout(object, model)))
            {
                return Some(Load { stage: self.settled_from, ..load });
            }
            if is_large && !object.is_zero() {
                let is_trusted =
                    is_available && !self.nest.has_unchecked_types && !may_rely_on_a_test(model);
                untrusted = Some(Load { is_trusted, ..load });
            }
        }
        let anticipated = self.anticipated.get(&model.block()).map(|&stage| Load { stage, ..load });
        untrusted.filter(|load| load.is_trusted).or(anticipated).or(untrusted)
    }

    /// The value whose promises hold for an invariant pointer, and whether it is outside the nest.
    fn object(&self, base: Invariant) -> Option<(Value<'ir>, bool)> {
        match self.recipes[base.0] {
            Recipe::Available(value) if !value.is_undefined() && !value.is_zero() => {
                Some((value, true))
            }
            Recipe::Load(Load { model, is_trusted: true, .. }) => Some((model.value(), false)),
            _ => None,
        }
    }
}

/// The instructions before the nest, back to the nearest merge, loop or safepoint.
fn lead_in<'ir>(nest: &Nest<'_, 'ir>) -> Vec<Inst<'ir>> {
    let earlier = |block: &Block<'ir>| {
        only_predecessor(*block).filter(|&from| nest.flow.encloses(from, nest.preheader))
    };
    let backwards =
        |block: Block<'ir>| std::iter::successors(Some(block.terminator()), |inst| inst.previous());
    let insts = std::iter::successors(Some(nest.preheader), earlier).flat_map(backwards);
    insts.take_while(|inst| !inst.as_call().is_some_and(may_collect)).take(100).collect()
}

pub fn only_predecessor(block: Block<'_>) -> Option<Block<'_>> {
    let mut all = block.predecessors();
    all.next().filter(|_| all.next().is_none())
}

/// The pointer that an address is a constant number of bytes from, and that number.
fn split_address(mut address: Value<'_>) -> (Value<'_>, i64) {
    let mut offset = 0_i64;
    for _ in 0..MAX_DEPTH {
        let is_cast = address.as_inst().is_some_and(|it| it.opcode() == Opcode::AddrSpaceCast);
        match address.operation() {
            Operation::Offset(from, bytes) => {
                (address, offset) = (from, offset.wrapping_add(bytes))
            }
            _ if is_cast && is_reference(address.operand(0).ty()) => address = address.operand(0),
            _ => break,
        }
    }
    (address, offset)
}

fn is_plain(load: Inst<'_>) -> bool {
    let ordering = load.access_ordering();
    !load.is_volatile()
        && matches!(ordering, Some(AtomicOrdering::NotAtomic | AtomicOrdering::Unordered))
}

fn is_reference(ty: Type<'_>) -> bool {
    ty.address_space() == Some(address_space::TRACKED)
}

/// Whether a load reads an array's element.
pub fn is_element(load: Inst<'_>) -> bool {
    load.opcode() == Opcode::Load
        && load.operand(0).ty().address_space() == Some(address_space::LOADED)
}

/// Whether a load reads what every object of its type has: a mutable field, an array's header or a
/// string's length. A tuple's or a simple vector's element is there only after its own check.
fn is_field<'ir>(load: Inst<'ir>, object: Value<'ir>) -> bool {
    let is_length = || {
        load.is_in_alias_class(&["jtbaa_const"])
            && load.has_metadata("range")
            && load.ty().int_width() == Some(64)
            && split_address(load.operand(0)).1 == 0
    };
    // The JIT reads a field of a constant straight from its address.
    (is_reference(object.ty()) || object.as_address().is_some())
        && (load.is_in_alias_class(&["jtbaa_mutab"])
            || load.is_in_alias_scope(HEADERS)
            || is_length())
}

/// Whether the object is no merge, or one of objects that are all promised to have the same size.
fn has_one_layout<'ir>(object: Value<'ir>, user: Inst<'ir>) -> bool {
    let (mut seen, mut size) = (vec![object], None);
    for index in 0..16 {
        let Some(&value) = seen.get(index) else { return true };
        let skipped = match value.as_inst().map(Inst::opcode) {
            Some(Opcode::Phi | Opcode::Freeze) => 0,
            Some(Opcode::Select) => 1,
            _ if index == 0 => return true,
            _ if value.is_zero() => continue,
            _ => match value.readable_bytes(user.function().module()).0 {
                bytes if bytes > 0 && bytes == *size.get_or_insert(bytes) => continue,
                _ => return false,
            },
        };
        for input in value.operands().skip(skipped) {
            if !seen.contains(&input) {
                seen.push(input);
            }
        }
    }
    false
}

/// Whether a condition can tell nothing about the type of an invariant object. Julia's type tests
/// compare pointers, tags as integers, selector bytes and the results of calls.
fn is_numeric<'ir>(nest: &Nest<'_, 'ir>, condition: Value<'ir>, depth: usize) -> bool {
    let is_counter = |value: Value<'ir>| {
        let phi = if let Operation::Sum(phi, _) = value.operation() { phi } else { value };
        nest.inside(phi).is_some_and(|phi| phi.as_phi().is_some() && nest.is_header(phi.block()))
    };
    let is_data = |value: Value<'ir>| {
        value.as_inst().is_some_and(|load| {
            load.opcode() == Opcode::Load
                && (load.is_in_alias_class(&["jtbaa_arraybuf"])
                    || (load.is_in_alias_scope(HEADERS) && load.ty().int_width() == Some(64)))
        })
    };
    conjuncts(condition, true).into_iter().all(|(part, _)| match part.operation() {
        Operation::Both(a, b) | Operation::Either(a, b) => {
            depth < 4 && is_numeric(nest, a, depth + 1) && is_numeric(nest, b, depth + 1)
        }
        Operation::Compare(_, a, b) if is_data(a) || is_data(b) => true,
        Operation::Compare(predicate, a, b) => {
            let is_equality = matches!(predicate, IntPredicate::EQ | IntPredicate::NE);
            a.ty().int_width() == Some(64)
                && [a, b].iter().all(|side| !may_be_tag(*side))
                && (!is_equality || is_counter(a) || is_counter(b))
        }
        _ => part.is_constant() || part.as_inst().is_some_and(|it| it.opcode() == Opcode::FCmp),
    })
}

/// Whether the integer is an object's address, or a few steps of arithmetic away from one.
fn may_be_tag(value: Value<'_>) -> bool {
    let source =
        |value: &Value<'_>| value.as_inst().filter(|inst| inst.operand_count() > 0).is_some();
    let steps = std::iter::successors(Some(value), |value| source(value).then(|| value.operand(0)));
    steps.take(5).filter_map(|step| step.as_inst()?.as_call()).any(|call| {
        matches!(call.julia_intrinsic(), Some(Intrinsic::Typeof | Intrinsic::PointerFromObjref))
    })
}

fn may_rely_on_a_test(load: Inst<'_>) -> bool {
    let budget = Budget::for_blocks(|| load.function().blocks());
    References::new(load.function(), &budget).may_rely_on_a_test(load).unwrap_or(true)
}
