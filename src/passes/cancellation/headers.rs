//! Keeps a task that is preempted from checking an index against one array size and using another's data.
//!
//! To LLVM a marker writes nothing, so it may read an array's size before a loop and its data pointer
//! inside. But another task can run at a marker or in a zone, and give the array a smaller `Memory`.
//!
//! So all the parts of a header are read at one place, a *snapshot*. A later read takes its value from
//! there, unless something that LLVM can see may have written to the header. Wherever LLVM could reuse
//! a size, the data is thus of the same age, and its `Memory` stays alive. It can also reuse a size that
//! was stored, so a snapshot follows each store to a header. This runs after the optimiser, and nothing
//! moves across a marker once that is lowered.

use rustc_hash::{FxHashMap, FxHashSet};

use super::markers::Marker;
use super::stores::written_allocations;
use super::tag;
use crate::abi::symbol;
use crate::analysis::budget::Budget;
use crate::analysis::cfg::Cfg;
use crate::analysis::loop_facts::QUEUE_ROOT;
use crate::analysis::validity::References;
use crate::ir::julia::{HEADERS, address_space};
use crate::ir::{Analyses, Block, Builder, Function, Inst, Module, Opcode, Phi, Type, Value};
use crate::ir::{AtomicOrdering, Call, Variable, Variables};

/// A word of an `Array`, by its offset. Only a vector can be resized, so one size is enough.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Data = 0,
    Memory = 8,
    Size = 16,
}

/// In the order of a snapshot. To load a reference ends a zone, so no signal comes between them.
const PARTS: [Part; 3] = [Part::Memory, Part::Data, Part::Size];
const HEADER_BYTES: u64 = 24;

impl Part {
    fn ty(self, module: Module<'_>) -> Type<'_> {
        match self {
            Self::Data => module.pointer_type(0),
            Self::Memory => module.pointer_type(address_space::TRACKED),
            Self::Size => module.int_type(64),
        }
    }
}

/// A load or a store of a part.
#[derive(Clone, Copy)]
struct Access<'ir> {
    inst: Inst<'ir>,
    array: Value<'ir>,
    part: Part,
    /// Whether the other parts may be read at the same place.
    can_be_snapshot: bool,
}

impl<'ir> Access<'ir> {
    /// A load that LLVM has speculated has lost its metadata, and its object may be of another type.
    fn of(inst: Inst<'ir>, references: &References<'_, 'ir>) -> Option<Self> {
        let (ty, is_load) = match inst.opcode() {
            Opcode::Load => (inst.ty(), true),
            Opcode::Store => (inst.operand(0).ty(), false),
            _ => return None,
        };
        (!inst.is_volatile() && !inst.is_atomic()).then_some(())?;
        let is_labelled = inst.is_in_alias_scope(HEADERS);
        (is_labelled || (is_load && !inst.has_metadata("tbaa"))).then_some(())?;
        let module = inst.function().module();
        let part = PARTS.into_iter().find(|part| part.ty(module) == ty)?;
        let (base, offset) = inst.accessed_pointer()?.base_and_offset(module);
        let array = match base.as_address() {
            // The JIT folds the offset into the address of a constant.
            Some(address) if is_labelled => module
                .pointer_to_address(address.wrapping_add_signed(offset - part as i64) as usize),
            _ => Some(base).filter(|_| offset == part as i64)?,
        };
        array.as_inst().is_none_or(|it| it.opcode() != Opcode::Alloca).then_some(())?;
        let has_one_type = || {
            array.ty().address_space() == Some(address_space::TRACKED)
                && matches!(array.readable_bytes(module), (HEADER_BYTES.., false))
                && !references.may_rely_on_a_test(inst).unwrap_or(true)
        };
        Some(Self { inst, array, part, can_be_snapshot: is_labelled || has_one_type() })
    }

    fn is_load(&self) -> bool {
        self.inst.opcode() == Opcode::Load
    }
}

/// The arrays whose last snapshot still holds, as far as LLVM can see.
type Held<'ir> = FxHashSet<Value<'ir>>;

struct Headers<'a, 'ir> {
    analyses: &'a Analyses<'ir>,
    cfg: Cfg<'ir>,
    accesses: FxHashMap<Inst<'ir>, Access<'ir>>,
    /// The parts that are read from an array or from a phi of it, each with a load of it if there is one.
    wanted: FxHashMap<(Value<'ir>, Part), Option<Inst<'ir>>>,
    /// For each block that the analysis has reached.
    at_end: Vec<Option<Held<'ir>>>,
}

pub fn read_together<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) {
    let budget = Budget::for_blocks(|| function.blocks());
    let references = References::new(function, &budget);
    let accesses: Vec<_> = function.insts().filter_map(|it| Access::of(it, &references)).collect();
    if [Part::Data, Part::Size].iter().all(|&part| accesses.iter().any(|it| it.part == part)) {
        Headers::of(function, &accesses, analyses).rewrite(function);
    }
}

impl<'a, 'ir> Headers<'a, 'ir> {
    fn of(function: Function<'ir>, accesses: &[Access<'ir>], analyses: &'a Analyses<'ir>) -> Self {
        let cfg = Cfg::of(function);
        let mut headers = Self {
            analyses,
            at_end: vec![None; cfg.blocks().len()],
            cfg,
            accesses: accesses.iter().map(|&access| (access.inst, access)).collect(),
            wanted: wanted_parts(accesses),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (number, &block) in headers.cfg.blocks().iter().enumerate() {
                let held = Some(headers.walk(block, headers.at_start(number), |_, _| {}));
                changed |= headers.at_end[number] != held;
                headers.at_end[number] = held;
            }
        }
        headers
    }

    /// A phi is held if each of its inputs is.
    fn at_start(&self, number: usize) -> Held<'ir> {
        let block = self.cfg.blocks()[number];
        let along = |&from: &usize| {
            let before = self.at_end[from].as_ref()?;
            let mut held = before.clone();
            for phi in block.phis().filter(|phi| self.is_wanted(phi.value())) {
                let input = inputs_of(phi).find(|it| it.1 == self.cfg.blocks()[from]);
                if input.is_some_and(|it| before.contains(&it.0)) {
                    held.insert(phi.value());
                } else {
                    held.remove(&phi.value());
                }
            }
            Some(held)
        };
        self.cfg
            .predecessors(number)
            .iter()
            .filter_map(along)
            .reduce(|a, b| &a & &b)
            .unwrap_or_default()
    }

    /// Tells `visit` of each access that uses or makes a snapshot, and whether there is one already.
    fn walk(
        &self,
        block: Block<'ir>,
        mut held: Held<'ir>,
        mut visit: impl FnMut(Access<'ir>, bool),
    ) -> Held<'ir> {
        for inst in block.insts().filter(|inst| inst.as_phi().is_none()) {
            held.remove(&inst.value());
            if !held.is_empty() && may_write_a_field(inst) {
                held.retain(|&array| !self.may_resize(inst, array));
            }
            match self.accesses.get(&inst) {
                Some(&access) if access.is_load() && held.contains(&access.array) => {
                    visit(access, true)
                }
                Some(&access) if access.can_be_snapshot && self.is_wanted(access.array) => {
                    held.insert(access.array);
                    visit(access, false);
                }
                _ => {}
            }
        }
        held
    }

    fn is_wanted(&self, array: Value<'ir>) -> bool {
        self.parts_of(array).next().is_some()
    }

    fn parts_of(&self, array: Value<'ir>) -> impl Iterator<Item = Part> {
        PARTS.into_iter().filter(move |&part| self.wanted.contains_key(&(array, part)))
    }

    /// It must not say yes where LLVM has found that the size stays. LLVM had the metadata that a load
    /// has lost since, and it reuses a load across a release store, though `may_modify` says yes there.
    fn may_resize(&self, writer: Inst<'ir>, array: Value<'ir>) -> bool {
        let loads = || self.parts_of(array).map(|part| self.wanted[&(array, part)]);
        let is_elsewhere = writer.opcode() == Opcode::Store
            && writer.avoids_alias_scope(HEADERS)
            && loads().flatten().any(|load| load.is_in_alias_scope(HEADERS));
        // LLVM knew an object to be new before `rust-alloc-reuse` merged it with a reused one.
        let is_to_a_newer_object = || {
            let dominators = self.analyses.dominators(writer.function());
            written_allocations(writer)
                .is_some_and(|all| all.iter().all(|&new| dominators.is_available_at(array, new)))
        };
        !is_elsewhere
            && loads().any(|it| it.is_none_or(|it| self.analyses.may_modify(writer, it)))
            && !is_to_a_newer_object()
    }

    fn rewrite(self, function: Function<'ir>) {
        let (mut merges, mut snapshots, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
        for (number, &block) in self.cfg.blocks().iter().enumerate() {
            let held = self.at_start(number);
            merges.extend(block.phis().filter(|phi| held.contains(&phi.value())));
            self.walk(block, held, |access, is_held| match is_held {
                true => repeats.push(access),
                false => snapshots.push(access),
            });
        }
        let mut copies = Copies::new(function);
        for phi in merges {
            self.parts_of(phi.value()).for_each(|part| copies.merge(phi, part));
        }
        for access in snapshots {
            copies.take_snapshot(access, self.parts_of(access.array));
        }
        for read in repeats {
            read.inst.replace_with(copies.get(&Builder::before(read.inst), read.array, read.part));
        }
        copies.finish();
    }
}

fn wanted_parts<'ir>(accesses: &[Access<'ir>]) -> FxHashMap<(Value<'ir>, Part), Option<Inst<'ir>>> {
    let reads = || accesses.iter().filter(|access| access.is_load());
    let mut wanted = FxHashMap::default();
    for read in reads() {
        let model = wanted.entry((read.array, read.part)).or_insert(Some(read.inst));
        // Alias analysis knows more about a load that has its metadata.
        if read.inst.is_in_alias_scope(HEADERS) {
            *model = Some(read.inst);
        }
    }
    let mut pending: Vec<_> = reads().map(|read| (read.array, read.part)).collect();
    while let Some((array, part)) = pending.pop() {
        for (input, _) in array.as_inst().and_then(Inst::as_phi).into_iter().flat_map(inputs_of) {
            wanted.entry((input, part)).or_insert_with(|| {
                pending.push((input, part));
                None
            });
        }
    }
    wanted
}

/// The objects that a phi merges, whatever their address space.
fn inputs_of<'ir>(phi: Phi<'ir>) -> impl Iterator<Item = (Value<'ir>, Block<'ir>)> {
    let module = phi.function().module();
    phi.incoming().map(move |(input, from)| match input.base_and_offset(module) {
        (object, 0) => (object, from),
        _ => (input, from),
    })
}

fn may_write_a_field(inst: Inst<'_>) -> bool {
    let is_element = inst.opcode() == Opcode::Store
        && !inst.is_atomic()
        && inst.operand(1).ty().address_space() == Some(address_space::LOADED);
    let is_relaxed_load =
        inst.opcode() == Opcode::Load && inst.access_ordering() == Some(AtomicOrdering::Monotonic);
    inst.may_write_memory() && !is_element && !is_relaxed_load && !is_bookkeeping(inst)
}

/// Whether it is a marker, or what our own passes add after LLVM has reused its loads.
fn is_bookkeeping(inst: Inst<'_>) -> bool {
    let is_ours = |callee: Function<'_>| {
        callee.name_starts_with(symbol::REUSE_PREFIX) || callee.is_named(QUEUE_ROOT)
    };
    Marker::of(inst).is_some()
        || (inst.is_volatile() && inst.has_metadata(tag::RESET_SAFE))
        || inst.as_call().and_then(Call::callee).is_some_and(is_ours)
}

/// The last snapshot of each array.
struct Copies<'ir> {
    function: Function<'ir>,
    variables: Variables<'ir>,
    names: FxHashMap<(Value<'ir>, Part), Variable>,
    /// The new loads and phis, which may turn out to have no use.
    added: Vec<Inst<'ir>>,
}

impl<'ir> Copies<'ir> {
    fn new(function: Function<'ir>) -> Self {
        let (variables, names, added) = Default::default();
        Self { function, variables, names, added }
    }

    fn variable(&mut self, array: Value<'ir>, part: Part) -> Variable {
        let (function, variables) = (self.function, &mut self.variables);
        let declare = || variables.declare(function, part.ty(function.module()).zero());
        *self.names.entry((array, part)).or_insert_with(declare)
    }

    fn get(&mut self, at: &Builder<'ir>, array: Value<'ir>, part: Part) -> Value<'ir> {
        let variable = self.variable(array, part);
        self.variables.read(at, variable)
    }

    fn set(&mut self, at: &Builder<'ir>, array: Value<'ir>, part: Part, value: Value<'ir>) {
        let variable = self.variable(array, part);
        self.variables.write(at, variable, value);
    }

    fn merge(&mut self, phi: Phi<'ir>, part: Part) {
        let (mut edges, mut inputs) = (FxHashMap::default(), Vec::new());
        for (array, from) in inputs_of(phi) {
            let at_end = || self.get(&Builder::before(from.terminator()), array, part);
            inputs.push((*edges.entry(from).or_insert_with(at_end), from));
        }
        let merged = Builder::before(phi.inst()).phi(part.ty(self.function.module()), &inputs);
        let first = phi.block().first_insertion_point().expect("Julia has no catchswitch");
        self.set(&Builder::before(first), phi.value(), part, merged.value());
        self.added.push(merged.inst());
    }

    fn take_snapshot(&mut self, access: Access<'ir>, parts: impl Iterator<Item = Part>) {
        let (inst, after) = (access.inst, Builder::after(access.inst));
        let pointer = inst.accessed_pointer().expect("it is a load or a store");
        for part in parts {
            let value = if part != access.part {
                let is_first = part == PARTS[0] && access.is_load();
                let at = if is_first { &Builder::before(inst) } else { &after };
                let address = at.offset(pointer, part as i64 - access.part as i64);
                let load = at.load(part.ty(at.module()), address);
                self.added.push(load);
                load.value()
            } else if access.is_load() {
                inst.value()
            } else {
                inst.operand(0)
            };
            self.set(&after, access.array, part, value);
        }
    }

    fn finish(self) {
        self.variables.promote();
        self.added.into_iter().filter(|inst| !inst.is_used()).for_each(Inst::erase);
    }
}
