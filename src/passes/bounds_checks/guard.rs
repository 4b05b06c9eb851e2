//! Emits the guard: a chain of blocks, each of which goes on or turns to the original nest.
//!
//! # Overflow
//!
//! A formula is about integers, and the guard computes with words. So beside each polynomial that it
//! computes, it tests that each term is *small*: so small that no sum of them can overflow. Products
//! are tested for overflow as they are made. `a <= b` and `a >= 5` need none of this.
//!
//! # Poison
//!
//! The guard reads values that the nest might never have looked at, and those may be poison. Each is
//! frozen by itself, so that a bad one cannot hide a test of another that fails.
//!
//! # The collector
//!
//! A hoisted reference is an ordinary tracked value, and elements are still reached through
//! `julia.gc_loaded` of the hoisted `Memory`. Addresses into objects are derived in address space 11.

use rustc_hash::FxHashMap;

use super::formula::{Formula, HALF_RANGE, weight};
use super::indices::Meaning;
use super::invariants::{Invariant, Load, Recipe};
use super::plan::Plan;
use crate::analysis::polynomial::{Monomial, Polynomial, Symbol};
use crate::ir::julia::address_space;
use crate::ir::{Block, Builder, IntPredicate, Opcode, Type, Value};

pub struct Guard<'p, 'a, 'ir> {
    plan: &'p Plan<'a, 'ir>,
    /// Appends to the last block of the chain, which has no terminator yet.
    pub at: Builder<'ir>,
    original: Block<'ir>,
    word: Type<'ir>,
    values: FxHashMap<Invariant, Value<'ir>>,
    atoms: FxHashMap<Symbol, Value<'ir>>,
    /// Each with whether computing it overflowed.
    products: FxHashMap<Monomial, (Value<'ir>, Value<'ir>)>,
}

impl<'p, 'a, 'ir> Guard<'p, 'a, 'ir> {
    /// Starts the chain in `first`, an unfinished block, and tests the plan's requirements.
    pub fn emit(plan: &'p Plan<'a, 'ir>, first: Block<'ir>, original: Block<'ir>) -> Self {
        let mut guard = Self {
            plan,
            at: Builder::at_end(first).located_at(original.terminator()),
            original,
            word: first.function().module().int_type(64),
            values: FxHashMap::default(),
            atoms: FxHashMap::default(),
            products: FxHashMap::default(),
        };
        if let Some(shortcut) = &plan.shortcut {
            let is_long = shortcut.is_long(&mut guard);
            // Only a brief run notices a jump. But an original that polls is short of registers, and
            // what it shares with the copy would be spilled there too.
            guard.go_on_if(is_long, if plan.strips.is_some() { (100, 1) } else { (1, 2) });
        }
        let stage = |recipe: &Recipe<'ir>| match recipe {
            Recipe::Load(load) => Some(load.stage),
            _ => None,
        };
        let mut stages: Vec<_> = plan.recipes.iter().filter_map(stage).collect();
        stages.extend([0, plan.requirements.len()]);
        stages.sort_unstable();
        stages.dedup();
        let mut held: Vec<Formula> = Vec::new();
        for ends in stages.windows(2) {
            let mut new =
                Formula::all(plan.requirements[ends[0]..ends[1]].to_vec()).into_conjuncts();
            new.retain(|part| !held.iter().any(|earlier| earlier.implies(part)));
            if !new.is_empty() {
                let holds = guard.all(&new);
                guard.require(holds);
            }
            held.extend(new);
        }
        guard
    }

    /// Goes on in a new block if the condition holds.
    pub fn require(&mut self, condition: Value<'ir>) {
        self.go_on_if(condition, (if self.plan.is_sharp { 2000 } else { 16 }, 1));
    }

    fn go_on_if(&mut self, condition: Value<'ir>, (yes, no): (u32, u32)) {
        let next = self.original.new_block_in_front("guard");
        self.at.branch(condition, next, self.original).set_branch_weights(yes, no);
        self.at = Builder::at_end(next).located_at(self.original.terminator());
    }

    /// Returns a builder for where the condition holds, as it mostly does, and goes on where it fails.
    pub fn fork(&mut self, condition: Value<'ir>) -> Builder<'ir> {
        let [yes, no] = ["brief", "guard"].map(|name| self.original.new_block_in_front(name));
        self.at.branch(condition, yes, no).set_branch_weights(1000, 1);
        self.at = Builder::at_end(no).located_at(self.original.terminator());
        Builder::at_end(yes).located_at(self.original.terminator())
    }

    fn flag(&self, value: bool) -> Value<'ir> {
        self.at.module().int_type(1).const_int(value.into())
    }

    pub fn number(&self, number: i128) -> Value<'ir> {
        self.word.const_int(number as i64)
    }

    fn all(&mut self, parts: &[Formula]) -> Value<'ir> {
        let (mut tests, mut computed) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Formula::NotNegative(it) => tests.push(self.comparison(it).unwrap_or_else(|| {
                    computed.push(it);
                    let value = self.polynomial(it);
                    self.at.compare(IntPredicate::SGE, value, self.word.zero())
                })),
                Formula::Fits(it) => computed.push(it),
                Formula::Exact(quotient) => tests.push(self.is_exact(*quotient)),
                Formula::Is(invariant, value) => {
                    let condition = self.frozen(*invariant);
                    tests.push(if *value { condition } else { self.at.not(condition) });
                }
                Formula::All(inner) => tests.push(self.all(inner)),
                Formula::Any(ways) => {
                    let ways: Vec<_> =
                        ways.iter().map(|way| self.all(std::slice::from_ref(way))).collect();
                    tests.extend(ways.into_iter().reduce(|a, b| self.at.or(a, b)));
                }
            }
        }
        tests.extend(self.are_small(&computed));
        tests.into_iter().reduce(|a, b| self.at.and(a, b)).unwrap_or(self.flag(true))
    }

    /// `polynomial >= 0` as one comparison of atoms, which cannot overflow.
    fn comparison(&mut self, polynomial: &Polynomial) -> Option<Value<'ir>> {
        use IntPredicate::{SGE, SGT, SLE};
        let (predicate, left, right) = match (polynomial.terms(), polynomial.constant()) {
            (&[(a, 1)], constant) => (SGE, self.atom(a.as_symbol()?), self.number(-constant)),
            (&[(a, -1)], constant) => (SLE, self.atom(a.as_symbol()?), self.number(constant)),
            (&[(a, 1), (b, -1)] | &[(b, -1), (a, 1)], constant @ (0 | -1)) => {
                let (a, b) = (a.as_symbol()?, b.as_symbol()?);
                (if constant == 0 { SGE } else { SGT }, self.atom(a), self.atom(b))
            }
            _ => return None,
        };
        Some(self.at.compare(predicate, left, right))
    }

    /// Each term is in `-bound..bound`, where `bound` times any weight is at most 2^62.
    fn are_small(&mut self, polynomials: &[&Polynomial]) -> Vec<Value<'ir>> {
        let Some(heaviest) = polynomials.iter().map(|it| weight(it)).max() else { return vec![] };
        let bound = (HALF_RANGE / heaviest.next_power_of_two().max(2)) as i128;
        let mut terms: Vec<_> = polynomials.iter().flat_map(|it| it.terms()).map(|t| t.0).collect();
        terms.sort_unstable();
        terms.dedup();
        let (mut bits, mut overflowed) = (self.word.zero(), self.flag(false));
        for term in terms {
            let (value, overflow) = self.product(term);
            bits = self.at.or(self.at.add(value, self.number(bound)), bits);
            overflowed = self.at.or(overflow, overflowed);
        }
        let in_range = self.at.compare(IntPredicate::ULT, bits, self.number(2 * bound));
        vec![in_range, self.at.not(overflowed)]
    }

    /// Modulo 2^64.
    pub fn polynomial(&mut self, polynomial: &Polynomial) -> Value<'ir> {
        let mut sum = self.number(polynomial.constant());
        for &(term, factor) in polynomial.terms() {
            let (value, _) = self.product(term);
            sum = match factor {
                1 => self.at.add(value, sum),
                -1 => self.at.sub(sum, value),
                _ => self.at.add(self.at.mul(value, self.number(factor)), sum),
            };
        }
        sum
    }

    /// Unsigned, of the polynomial taken modulo 2^64.
    pub fn magnitude(&mut self, polynomial: &Polynomial) -> Value<'ir> {
        let value = self.polynomial(polynomial);
        self.at.intrinsic("llvm.abs", &[value, self.flag(false)])
    }

    fn product(&mut self, term: Monomial) -> (Value<'ir>, Value<'ir>) {
        if let Some(&known) = self.products.get(&term) {
            return known;
        }
        let factors: Vec<_> = term.symbols().map(|symbol| self.atom(symbol)).collect();
        let product =
            factors[1..].iter().fold((factors[0], self.flag(false)), |so_far, &factor| {
                let pair = self.at.intrinsic("llvm.smul.with.overflow", &[so_far.0, factor]);
                (self.at.struct_field(pair, 0), self.at.or(self.at.struct_field(pair, 1), so_far.1))
            });
        *self.products.entry(term).or_insert(product)
    }

    fn atom(&mut self, symbol: Symbol) -> Value<'ir> {
        if let Some(&known) = self.atoms.get(&symbol) {
            return known;
        }
        let value = match self.meaning(symbol) {
            Meaning::Invariant(invariant) => {
                let value = self.frozen(*invariant);
                if value.ty().is_pointer() { self.at.cast_pointer(value, self.word) } else { value }
            }
            Meaning::Quotient { distance, step } => {
                let [distance, step] = [distance, step].map(|it| self.magnitude(it));
                let divisor = self.at.intrinsic("llvm.umax", &[step, self.number(1)]);
                self.at.divide_unsigned(distance, divisor)
            }
            _ => unreachable!("a formula has only atoms"),
        };
        *self.atoms.entry(symbol).or_insert(value)
    }

    pub fn meaning(&self, symbol: Symbol) -> &'p Meaning<'ir> {
        &self.plan.meanings[usize::from(symbol.get()) - 1]
    }

    fn is_exact(&mut self, quotient: Symbol) -> Value<'ir> {
        let Meaning::Quotient { distance, step } = self.meaning(quotient) else {
            unreachable!("only a quotient is exact")
        };
        let (distance, step) = (self.polynomial(distance), self.polynomial(step));
        let quotient = self.atom(quotient);
        self.at.compare(IntPredicate::EQ, self.at.mul(quotient, step), distance)
    }

    fn frozen(&mut self, invariant: Invariant) -> Value<'ir> {
        let value = self.value(invariant);
        self.at.frozen(value).value()
    }

    /// Computes an invariant, unless the chain has it already.
    pub fn value(&mut self, invariant: Invariant) -> Value<'ir> {
        if let Some(&known) = self.values.get(&invariant) {
            return known;
        }
        let value = match &self.plan.recipes[invariant.0] {
            Recipe::Available(value) => *value,
            Recipe::Repeat(model, operands) => {
                let operands: Vec<_> = operands.iter().map(|&it| self.value(it)).collect();
                let copy = self.at.copy_of(*model);
                (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
                copy.drop_poison_flags();
                copy.forget_conditions();
                copy.value()
            }
            Recipe::Select(condition, yes, no) => {
                let [condition, yes, no] = [condition, yes, no].map(|&it| self.value(it));
                self.at.select(condition, yes, no)
            }
            Recipe::Load(load) => self.load(*load),
        };
        *self.values.entry(invariant).or_insert(value)
    }

    fn load(&mut self, load: Load<'ir>) -> Value<'ir> {
        let (mut base, module) = (self.value(load.base), self.at.module());
        if load.tests_null {
            let is_there = self.at.compare(IntPredicate::NE, base, base.ty().zero());
            self.require(self.at.frozen(is_there).value());
        }
        if base.ty().address_space() == Some(address_space::TRACKED) {
            base = self.at.cast_pointer(base, module.pointer_type(address_space::DERIVED));
        }
        let address = self.at.offset(base, load.offset);
        let copy = self.at.copy_of(load.model);
        assert!(copy.opcode() == Opcode::Load);
        copy.set_operand(0, address);
        let kept: &[&str] = if load.is_trusted { &["tbaa", "alias.scope", "noalias"] } else { &[] };
        copy.keep_only_metadata(&module.metadata_kinds(kept));
        copy.value()
    }
}
