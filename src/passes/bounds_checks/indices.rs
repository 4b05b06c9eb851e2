//! The 64-bit integers of a nest as polynomials, and its conditions as facts about them.
//!
//! A polynomial equals its integer *modulo 2^64*, which holds however the arithmetic overflows. The
//! flags `nsw` and `nuw` play no part. Its symbols are invariants, read as signed numbers; *counters*,
//! which say how often each loop has gone round; and *choices*, also signed, each of which is one of its
//! arms if that arm fits.
//!
//! A comparison says something about polynomials only if they *fit* a signed word, for then they are
//! their integers. So a fact lists what it takes for granted, and a proof that uses it pays for that.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::invariants::{Invariant, Invariants, only_predecessor};
use super::nest::{Nest, conjuncts, successor};
use crate::analysis::polynomial::{Polynomial, Symbol};
use crate::ir::{Block, IntPredicate, Loop, Operation, Phi, Value};

const MAX_DEPTH: usize = 40;
const MAX_ARMS: usize = 4;

#[derive(Clone)]
pub enum Meaning<'ir> {
    Invariant(Invariant),
    /// `|distance| / max(|step|, 1)`, unsigned, of two invariant polynomials taken modulo 2^64.
    Quotient {
        distance: Polynomial,
        step: Polynomial,
    },
    /// Of the loop with this header.
    Counter(Block<'ir>),
    /// `whole` is the same value, if that is invariant.
    Choice {
        arms: Rc<[Arm<'ir>]>,
        whole: Option<Symbol>,
    },
}

/// A value of a choice, with what holds when it is the one.
pub struct Arm<'ir> {
    pub value: Polynomial,
    pub facts: Vec<Fact<'ir>>,
}

/// `claim >= 0`, or `claim != 0`, provided that the premises hold.
#[derive(Clone)]
pub struct Fact<'ir> {
    pub claim: Polynomial,
    pub is_inequation: bool,
    pub premises: Vec<Premise<'ir>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Premise<'ir> {
    /// It fits a signed word in every iteration.
    Fits(Polynomial),
    /// Of an invariant polynomial.
    NotNegative(Polynomial),
    /// The loop with this header keeps to its limit.
    Limited(Block<'ir>),
    /// This quotient leaves no remainder.
    Exact(Symbol),
}

impl<'ir> Fact<'ir> {
    pub fn at_least_zero(claim: Polynomial, premises: Vec<Premise<'ir>>) -> Self {
        Self { claim, is_inequation: false, premises }
    }
}

/// A comparison, turned so that it is true and reads `left < right`, `<=`, `==` or `!=`.
pub struct Relation {
    pub left: Polynomial,
    pub right: Polynomial,
    pub kind: RelationKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RelationKind {
    Equal,
    Unequal,
    Below { is_signed: bool, is_strict: bool },
}

impl Relation {
    /// What is not negative if the polynomials are in this order.
    pub fn slack(&self) -> Option<Polynomial> {
        let is_strict = matches!(self.kind, RelationKind::Below { is_strict: true, .. });
        self.right.minus(&self.left)?.plus_number(-i128::from(is_strict))
    }
}

type Found<'ir> = Result<Polynomial, Obstacle<'ir>>;

pub struct Indices<'a, 'ir> {
    pub nest: &'a Nest<'a, 'ir>,
    pub invariants: Invariants<'a, 'ir>,
    /// Each with its rank. What defines a counter or a choice has only symbols of a lower rank.
    symbols: Vec<(Meaning<'ir>, usize)>,
    atoms: FxHashMap<Invariant, Symbol>,
    counters: FxHashMap<Block<'ir>, Symbol>,
    known: FxHashMap<Value<'ir>, Found<'ir>>,
    depth: usize,
}

impl<'a, 'ir> Indices<'a, 'ir> {
    pub fn of(nest: &'a Nest<'a, 'ir>) -> Self {
        Self {
            nest,
            invariants: Invariants::of(nest),
            symbols: Vec::new(),
            atoms: FxHashMap::default(),
            counters: FxHashMap::default(),
            known: FxHashMap::default(),
            depth: 0,
        }
    }

    pub fn meaning(&self, symbol: Symbol) -> &Meaning<'ir> {
        &self.symbols[usize::from(symbol.get()) - 1].0
    }

    pub fn meanings(&self) -> Vec<Meaning<'ir>> {
        self.symbols.iter().map(|(meaning, _)| meaning.clone()).collect()
    }

    pub fn rank(&self, symbol: Symbol) -> (usize, Symbol) {
        (self.symbols[usize::from(symbol.get()) - 1].1, symbol)
    }

    /// The rank of a header's counter. A choice that is made in the block comes after it.
    fn rank_at(&self, block: Block<'ir>) -> usize {
        1 + 2 * self.nest.flow.order(block).min(usize::MAX / 4)
    }

    /// Whether the guard can compute a polynomial of atoms before it has tested any requirement.
    pub fn needs_no_test(&self, polynomial: &Polynomial) -> bool {
        polynomial.symbols().all(|symbol| match self.meaning(symbol) {
            Meaning::Invariant(invariant) => self.invariants.stage(*invariant) == 0,
            Meaning::Quotient { distance, step } => {
                self.needs_no_test(distance) && self.needs_no_test(step)
            }
            Meaning::Counter(_) | Meaning::Choice { .. } => false,
        })
    }

    /// Whether the guard can compute the symbol as it is.
    pub fn is_atom(&self, symbol: Symbol) -> bool {
        matches!(self.meaning(symbol), Meaning::Invariant(_) | Meaning::Quotient { .. })
    }

    /// The counter or choice that the others in the polynomial do not depend on.
    pub fn latest_variable(&self, polynomial: &Polynomial) -> Option<Symbol> {
        let variables = polynomial.symbols().filter(|&symbol| !self.is_atom(symbol));
        variables.max_by_key(|&symbol| self.rank(symbol))
    }

    /// The polynomial in atoms alone, if it is invariant.
    pub fn in_atoms(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let mut result = polynomial.clone();
        while let Some(variable) = self.latest_variable(&result) {
            let &Meaning::Choice { whole, .. } = self.meaning(variable) else { return None };
            result = result.substituted(variable, &Polynomial::symbol(whole?))?;
        }
        Some(result)
    }

    pub fn new_symbol(&mut self, meaning: Meaning<'ir>, rank: usize) -> Symbol {
        self.symbols.push((meaning, rank));
        let number = u16::try_from(self.symbols.len()).ok().and_then(Symbol::new);
        number.expect("a nest has few instructions, and each makes few symbols")
    }

    pub fn counter(&mut self, the_loop: Loop<'_, 'ir>) -> Symbol {
        let header = the_loop.header();
        self.counters.get(&header).copied().unwrap_or_else(|| {
            let new = self.new_symbol(Meaning::Counter(header), self.rank_at(header));
            *self.counters.entry(header).or_insert(new)
        })
    }

    fn atom(&mut self, value: Value<'ir>) -> Result<Symbol, Obstacle<'ir>> {
        let invariant = self.invariants.get(value)?;
        Ok(self.atoms.get(&invariant).copied().unwrap_or_else(|| {
            let new = self.new_symbol(Meaning::Invariant(invariant), 0);
            *self.atoms.entry(invariant).or_insert(new)
        }))
    }

    /// The polynomial of a value that is used in `user`. It has no counter of a loop that has ended.
    pub fn used_in(&mut self, value: Value<'ir>, user: Block<'ir>) -> Found<'ir> {
        let has_ended = self
            .nest
            .inside(value)
            .is_some_and(|definition| !self.nest.flow.encloses(definition.block(), user));
        if has_ended { self.atom(value).map(Polynomial::symbol) } else { self.polynomial(value) }
    }

    fn polynomial(&mut self, value: Value<'ir>) -> Found<'ir> {
        if value.ty().int_width() != Some(64) && value.ty().address_space() != Some(0) {
            return Err(Obstacle::Index);
        } else if let Some(number) = value.as_int() {
            return Ok(Polynomial::number(number.into()));
        } else if let Some(found) = self.known.get(&value) {
            return found.clone();
        } else if self.depth > MAX_DEPTH {
            return Err(Obstacle::Budget);
        }
        // A value that depends on itself in any other way than a counter does is not understood.
        self.known.insert(value, Err(Obstacle::Index));
        self.depth += 1;
        let expanded = match self.nest.inside(value) {
            Some(inst) => self.expand(value, inst.block()),
            None => self.expand_outside(value),
        };
        self.depth -= 1;
        let found = match expanded {
            Ok(Some(polynomial)) => Ok(polynomial.wrapped()),
            Ok(None) => self.atom(value).map(Polynomial::symbol),
            Err(obstacle) => self.atom(value).map(Polynomial::symbol).map_err(|_| obstacle),
        };
        self.known.insert(value, found.clone());
        found
    }

    /// Outside the nest we look only at how `1:n-1` gets its end, so that more cancels.
    fn expand_outside(&mut self, value: Value<'ir>) -> Result<Option<Polynomial>, Obstacle<'ir>> {
        let is_simple = match value.operation() {
            Operation::Sum(_, b) | Operation::Larger(_, b) => b.as_int().is_some_and(is_slight),
            _ => false,
        };
        match value.as_inst().filter(|_| is_simple && self.depth < 8) {
            Some(inst) => self.expand(value, inst.block()),
            None => Ok(None),
        }
    }

    /// Nothing, if the value is best taken as a whole.
    fn expand(
        &mut self,
        value: Value<'ir>,
        block: Block<'ir>,
    ) -> Result<Option<Polynomial>, Obstacle<'ir>> {
        if let Some(phi) = value.as_inst().and_then(|inst| inst.as_phi()) {
            let is_header = self.nest.is_header(block);
            return if is_header { self.induction(phi) } else { self.merge(phi) }.map(Some);
        }
        let mut of = |operand| self.used_in(operand, block);
        Ok(match value.operation() {
            Operation::Sum(a, b) => of(a)?.plus(&of(b)?),
            Operation::Difference(a, b) => of(a)?.minus(&of(b)?),
            Operation::Scaled(a, factor) => of(a)?.scaled(factor.into()),
            Operation::Not(a) => Polynomial::number(-1).minus(&of(a)?),
            Operation::Address(pointer) => Some(of(pointer)?),
            Operation::Offset(pointer, bytes) => of(pointer)?.plus_number(bytes.into()),
            Operation::Element(pointer, index, size) => {
                of(pointer)?.plus_multiple(size.into(), &of(index)?)
            }
            Operation::Product(a, b) => {
                let (a, b) = (of(a)?, of(b)?);
                let is_whole = b.as_number().is_none() && self.invariants.get(value).is_ok();
                a.times(&b).filter(|_| !is_whole)
            }
            Operation::Larger(a, b) | Operation::Smaller(a, b) => {
                let (a, b) = (of(a)?, of(b)?);
                let is_larger = matches!(value.operation(), Operation::Larger(..));
                let arm = |own: &Polynomial, other: &Polynomial, is_strict| {
                    let (left, right) = if is_larger { (other, own) } else { (own, other) };
                    let kind = RelationKind::Below { is_signed: true, is_strict };
                    let relation = Relation { left: left.clone(), right: right.clone(), kind };
                    Arm { value: own.clone(), facts: self.facts_of_relation(relation) }
                };
                let arms = vec![arm(&a, &b, false), arm(&b, &a, true)];
                Some(self.choice(value, block, arms))
            }
            Operation::Select(condition, yes, no) => {
                let (yes, no) = (of(yes)?, of(no)?);
                let arms = [(yes, true), (no, false)]
                    .map(|(value, way)| Arm { value, facts: self.facts(condition, way, block) });
                Some(self.choice(value, block, arms.into()))
            }
            _ => None,
        })
    }

    fn choice(&mut self, value: Value<'ir>, block: Block<'ir>, arms: Vec<Arm<'ir>>) -> Polynomial {
        if arms.iter().all(|arm| arm.value == arms[0].value) {
            return arms[0].value.clone();
        }
        let whole = self.atom(value).ok();
        let mentioned = arms.iter().flat_map(|arm| {
            arm.value.symbols().chain(arm.facts.iter().flat_map(|fact| fact.claim.symbols()))
        });
        let least = mentioned.map(|symbol| self.rank(symbol).0).max().unwrap_or(0);
        // The facts of a phi hold only once it has been reached.
        let is_timeless =
            whole.is_some() && value.as_inst().is_some_and(|it| it.as_phi().is_none());
        let rank = if is_timeless { least } else { least.max(self.rank_at(block) + 1) };
        Polynomial::symbol(self.new_symbol(Meaning::Choice { arms: arms.into(), whole }, rank))
    }

    fn merge(&mut self, phi: Phi<'ir>) -> Found<'ir> {
        let (nest, block) = (self.nest, phi.block());
        let inputs: Vec<_> =
            phi.incoming().filter(|&(_, from)| nest.is_live_edge(from, block)).collect();
        if inputs.is_empty() || inputs.len() > MAX_ARMS {
            return Err(Obstacle::Index);
        }
        let fork = nest.flow.dominators.immediate_dominator(block);
        let mut arms = Vec::new();
        for (input, from) in inputs {
            let (value, mut facts) = (self.used_in(input, block)?, self.edge_facts(from, block));
            let dominator = |&at: &Block<'ir>| nest.flow.dominators.immediate_dominator(at);
            let path = std::iter::successors(Some(from), dominator);
            for at in path.take_while(|&at| Some(at) != fork).take(MAX_ARMS) {
                if let Some(before) = only_predecessor(at) {
                    facts.extend(self.facts_on(before, at, block));
                }
            }
            arms.push(Arm { value, facts });
        }
        Ok(self.choice(phi.value(), block, arms))
    }

    /// A header's phi that grows by an invariant step, or that follows one which does.
    fn induction(&mut self, phi: Phi<'ir>) -> Found<'ir> {
        let (header, the_loop) = (phi.block(), self.nest.loop_of(phi.block()));
        let (later, first): (Vec<_>, Vec<_>) =
            phi.incoming().partition(|&(_, from)| the_loop.contains(from));
        let (&[(first, _)], &[(later, latch)]) = (&first[..], &later[..]) else {
            return Err(Obstacle::Shape);
        };
        let (start, counter) = (self.used_in(first, header)?, self.counter(the_loop));
        let series = match self.growth(later, phi, 0) {
            Some(step) => step.times(&Polynomial::symbol(counter)).and_then(|it| it.plus(&start)),
            None => {
                let leader = self.used_in(later, latch)?;
                let before = leader.linear_in(counter).and_then(|(step, rest)| {
                    let is_steady = step.symbols().all(|symbol| self.is_atom(symbol));
                    (is_steady && rest.minus(&step)?.wrapped() == start)
                        .then(|| leader.minus(&step))
                });
                before.flatten()
            }
        };
        series.ok_or(Obstacle::Index)
    }

    /// `value - phi`, if that is invariant in the whole nest.
    fn growth(&mut self, value: Value<'ir>, phi: Phi<'ir>, depth: usize) -> Option<Polynomial> {
        if value == phi.value() {
            return Some(Polynomial::default());
        }
        let inst = self.nest.inside(value).filter(|_| depth < 6)?;
        let mut plus = |from, sign, amount| {
            let before = self.growth(from, phi, depth + 1)?;
            let amount = self.used_in(amount, inst.block()).ok()?;
            before.plus_multiple(sign, &self.in_atoms(&amount)?)
        };
        match (value.operation(), inst.as_phi()) {
            (Operation::Sum(a, b), _) => plus(a, 1, b).or_else(|| plus(b, 1, a)),
            (Operation::Difference(a, b), _) => plus(a, -1, b),
            (_, Some(merge)) if !self.nest.is_header(inst.block()) => {
                let mut steps = merge.operands().map(|input| self.growth(input, phi, depth + 2));
                let first = steps.next()??;
                (merge.operand_count() <= 3 && steps.all(|step| step.as_ref() == Some(&first)))
                    .then_some(first)
            }
            _ => None,
        }
    }

    /// What a comparison that has this value says, where it is used in `user`.
    pub fn relation(
        &mut self,
        condition: Value<'ir>,
        value: bool,
        user: Block<'ir>,
    ) -> Result<Relation, Obstacle<'ir>> {
        use IntPredicate::*;
        let Operation::Compare(predicate, a, b) = condition.operation() else {
            return Err(Obstacle::Index);
        };
        let (a, b) = (self.used_in(a, user)?, self.used_in(b, user)?);
        let is_less = matches!(predicate, ULT | ULE | SLT | SLE);
        let (left, right) = if is_less == value { (a, b) } else { (b, a) };
        let kind = match predicate {
            EQ | NE if (predicate == EQ) == value => RelationKind::Equal,
            EQ | NE => RelationKind::Unequal,
            _ => RelationKind::Below {
                is_signed: matches!(predicate, SLT | SLE | SGT | SGE),
                is_strict: matches!(predicate, ULT | UGT | SLT | SGT) == value,
            },
        };
        Ok(Relation { left, right, kind })
    }

    /// An unsigned comparison says as much as a signed one if its larger side is not negative.
    pub fn premises(&self, relation: &Relation) -> Option<Vec<Premise<'ir>>> {
        let sides = [&relation.left, &relation.right];
        let mut premises = sides.map(|side| Premise::Fits(side.clone())).to_vec();
        if let RelationKind::Below { is_signed: false, .. } = relation.kind {
            let limit = self.in_atoms(&relation.right)?;
            limit.as_number().is_none_or(|number| number >= 0).then_some(())?;
            premises.push(Premise::NotNegative(limit));
        }
        Some(premises)
    }

    fn facts_of_relation(&self, relation: Relation) -> Vec<Fact<'ir>> {
        let Some((slack, premises)) = relation.slack().zip(self.premises(&relation)) else {
            return Vec::new();
        };
        let other = match relation.kind {
            // Polynomials that differ modulo 2^64 differ.
            RelationKind::Unequal => {
                return vec![Fact { claim: slack, is_inequation: true, premises: Vec::new() }];
            }
            RelationKind::Equal => slack.scaled(-1),
            RelationKind::Below { is_signed, .. } => (!is_signed).then_some(relation.left),
        };
        let claims = std::iter::once(slack).chain(other);
        claims.map(|claim| Fact::at_least_zero(claim, premises.clone())).collect()
    }

    fn facts(&mut self, condition: Value<'ir>, value: bool, user: Block<'ir>) -> Vec<Fact<'ir>> {
        let mut facts = Vec::new();
        for (part, value) in conjuncts(condition, value) {
            if let Ok(relation) = self.relation(part, value, user) {
                facts.extend(self.facts_of_relation(relation));
            }
        }
        facts
    }

    /// What holds on an edge. Checks say nothing, since they may go.
    pub fn edge_facts(&mut self, from: Block<'ir>, to: Block<'ir>) -> Vec<Fact<'ir>> {
        self.facts_on(from, to, to)
    }

    fn facts_on(&mut self, from: Block<'ir>, to: Block<'ir>, user: Block<'ir>) -> Vec<Fact<'ir>> {
        match self.edge_condition(from, to) {
            Some((condition, value)) => self.facts(condition, value, user),
            None => Vec::new(),
        }
    }

    /// The condition that chooses an edge, with its value, unless that is a check's.
    pub fn edge_condition(&self, from: Block<'ir>, to: Block<'ir>) -> Option<(Value<'ir>, bool)> {
        let end = from.terminator();
        let is_fork = end.is_conditional_branch() && successor(end, true) != successor(end, false);
        (is_fork && !self.nest.checks.contains_key(&from))
            .then(|| (end.operand(0), successor(end, true) == to))
    }
}

fn is_slight(number: i64) -> bool {
    number.unsigned_abs() < 1 << 16
}
