//! Finds a formula in invariants under which a condition holds in every iteration.
//!
//! All reasoning is over the integers, where nothing overflows. `x <u n` holds for machine words if
//! their polynomials have `0 <= X < N` and `N` fits a word: `X` then fits too, so both are their words.
//!
//! To prove `P >= 0`, its variables are removed one by one, the latest first, as in Fourier and
//! Motzkin's method. A counter goes by adding a multiple of a fact `F >= 0` that cancels it. A choice
//! goes by proving each arm that the facts allow. What is left has only invariants, and the guard
//! tests it. Each step is sufficient, so a weak proof costs speed and never safety.
//!
//! That a polynomial fits is shown from the loops' limits alone, so no fact rests on itself.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::formula::Formula;
use super::indices::{Arm, Fact, Indices, Meaning, Premise, Relation, RelationKind};
use super::invariants::only_predecessor;
use super::limits::Limit;
use super::nest::{Nest, conjuncts};
use crate::analysis::polynomial::{Polynomial, Symbol};
use crate::ir::{Block, Loop, Opcode, Operation, Value};

const MAX_FACTS: usize = 40;
const MAX_CORNERS: usize = 32;
/// How many blocks in front of the nest are searched for facts.
const LOOK_BACK: usize = 4;

/// What is known where a block runs.
#[derive(Clone, Default)]
struct Context<'ir> {
    facts: Vec<Fact<'ir>>,
    /// The choices whose arm is known, with its value and what that rests on.
    decided: Vec<(Symbol, Polynomial, Vec<Premise<'ir>>)>,
    /// Invariant conditions under which the block never runs.
    excuses: Vec<Formula>,
}

pub struct Prover<'a, 'ir> {
    pub indices: Indices<'a, 'ir>,
    nest: &'a Nest<'a, 'ir>,
    contexts: FxHashMap<Block<'ir>, Rc<Context<'ir>>>,
    limits: FxHashMap<Block<'ir>, Option<Limit<'ir>>>,
    premises: FxHashMap<Premise<'ir>, Option<Formula>>,
    /// Invariants that indices are compared with. They are all but sure not to be negative.
    lengths: FxHashSet<Symbol>,
    /// The steps that are left.
    pub fuel: usize,
}

impl<'a, 'ir> Prover<'a, 'ir> {
    pub fn of(nest: &'a Nest<'a, 'ir>, fuel: usize) -> Self {
        Self {
            indices: Indices::of(nest),
            nest,
            contexts: FxHashMap::default(),
            limits: FxHashMap::default(),
            premises: FxHashMap::default(),
            lengths: FxHashSet::default(),
            fuel,
        }
    }

    /// A formula under which `condition` has `value` whenever `block` ends.
    pub fn prove(
        &mut self,
        condition: Value<'ir>,
        value: bool,
        block: Block<'ir>,
    ) -> Result<Formula, Obstacle<'ir>> {
        self.condition(condition, value, block, 0)
    }

    /// The formula, or else that the block never runs.
    pub fn unless_excused(&mut self, formula: Formula, block: Block<'ir>) -> Formula {
        let ways = self.context(block).excuses.iter().cloned().chain([formula]).collect();
        Formula::any(ways).expect("there is one")
    }

    fn condition(
        &mut self,
        condition: Value<'ir>,
        value: bool,
        block: Block<'ir>,
        depth: usize,
    ) -> Result<Formula, Obstacle<'ir>> {
        let mut part = |part, value| match depth {
            ..6 => self.condition(part, value, block, depth + 1),
            _ => Err(Obstacle::Budget),
        };
        let proof = match (condition.operation(), value) {
            _ if condition.as_uint().is_some() => {
                (condition.is_zero() != value).then_some(Formula::TRUE).ok_or(Obstacle::Fails)?
            }
            (Operation::Not(inner), _) => part(inner, !value)?,
            (Operation::Both(a, b), true) | (Operation::Either(a, b), false) => {
                Formula::all([part(a, value)?, part(b, value)?])
            }
            (Operation::Both(a, b) | Operation::Either(a, b), _) => {
                match (part(a, value), part(b, value)) {
                    (Ok(a), Ok(b)) => Formula::any(vec![a, b]).expect("there are two"),
                    (a, b) => a.or(b)?,
                }
            }
            _ => {
                let relation = self.indices.relation(condition, value, block);
                let proof = relation.and_then(|relation| self.relation(&relation, block));
                match (proof, self.indices.invariants.get(condition)) {
                    (Ok(proof), Ok(_)) if proof.is_true() => proof,
                    (_, Ok(invariant)) => Formula::Is(invariant, value),
                    (proof, Err(_)) => proof?,
                }
            }
        };
        Ok(proof)
    }

    fn relation(&mut self, it: &Relation, block: Block<'ir>) -> Result<Formula, Obstacle<'ir>> {
        let context = self.context(block);
        let proof = self.relation_under(it, &context);
        let headers: Vec<_> = (it.left.symbols().chain(it.right.symbols()))
            .filter_map(|symbol| match *self.indices.meaning(symbol) {
                Meaning::Counter(header) => Some(header),
                _ => None,
            })
            .collect();
        match proof {
            Some(proof) => Ok(proof),
            None if self.fuel == 0 => Err(Obstacle::Budget),
            None if headers.into_iter().any(|at| self.limit(at).is_none()) => {
                Err(Obstacle::Endless)
            }
            None => Err(Obstacle::Fails),
        }
    }

    fn relation_under(&mut self, it: &Relation, context: &Context<'ir>) -> Option<Formula> {
        let slack = it.slack()?;
        let right_fits = self.premise(&Premise::Fits(it.right.clone()))?;
        let left_fits = match it.kind {
            RelationKind::Below { is_signed: false, .. } => {
                self.lengths.extend(it.right.as_symbol());
                self.goal(&it.left, context)?
            }
            _ => self.premise(&Premise::Fits(it.left.clone()))?,
        };
        let order = match it.kind {
            RelationKind::Below { .. } => self.goal(&slack, context)?,
            RelationKind::Equal => {
                Formula::all([self.goal(&slack, context)?, self.goal(&slack.scaled(-1)?, context)?])
            }
            RelationKind::Unequal => {
                let sides = [slack.plus_number(-1)?, slack.scaled(-1)?.plus_number(-1)?];
                Formula::any(sides.iter().filter_map(|side| self.goal(side, context)).collect())?
            }
        };
        Some(Formula::all([right_fits, left_fits, order]))
    }

    /// A formula under which `goal >= 0` wherever the context holds.
    fn goal(&mut self, goal: &Polynomial, context: &Context<'ir>) -> Option<Formula> {
        self.fuel = self.fuel.checked_sub(1)?;
        if let Some((choice, value, premises)) =
            context.decided.iter().find(|(choice, ..)| goal.mentions(*choice))
        {
            return self.given(premises, &goal.substituted(*choice, value)?, context);
        }
        let says_so = |fact: &&Fact<'ir>| {
            !fact.is_inequation && goal.excess_over(&fact.claim).is_some_and(|excess| excess >= 0)
        };
        let variable = self.indices.latest_variable(goal);
        let mut stated = context.facts.iter().filter(says_so);
        let stated = stated.find_map(|fact| self.all_premises(&fact.premises));
        match (variable, stated) {
            (Some(_), Some(proof)) => Some(proof),
            (None, Some(proof)) if proof.is_true() => Some(proof),
            (None, _) => Formula::not_negative(goal.clone()),
            (Some(variable), None) => match self.indices.meaning(variable).clone() {
                Meaning::Choice { whole: Some(whole), .. } => {
                    self.goal(&goal.substituted(variable, &Polynomial::symbol(whole))?, context)
                }
                Meaning::Choice { arms, .. } => self.each_arm(goal, variable, &arms, context),
                _ => self.without_counter(goal, variable, context),
            },
        }
    }

    fn given(
        &mut self,
        premises: &[Premise<'ir>],
        goal: &Polynomial,
        context: &Context<'ir>,
    ) -> Option<Formula> {
        Some(Formula::all([self.all_premises(premises)?, self.goal(goal, context)?]))
    }

    fn each_arm(
        &mut self,
        goal: &Polynomial,
        choice: Symbol,
        arms: &[Arm<'ir>],
        context: &Context<'ir>,
    ) -> Option<Formula> {
        let mut proofs = Vec::new();
        for arm in arms {
            let case = context.assuming(choice, arm, Vec::new());
            let refuted = case.contradiction().and_then(|premises| self.all_premises(&premises));
            proofs.push(refuted.or_else(|| self.goal(goal, &case))?);
        }
        Some(Formula::all(proofs))
    }

    /// A goal that is linear in a counter is least at one end of the counter's range.
    fn without_counter(
        &mut self,
        goal: &Polynomial,
        counter: Symbol,
        context: &Context<'ir>,
    ) -> Option<Formula> {
        let (slope, _) = goal.linear_in(counter)?;
        let mut ends = Vec::new();
        let sign = self.sign(&slope, counter, &mut ends);
        for direction in [1, -1].into_iter().filter(|&way| sign.is_none_or(|sign| sign == way)) {
            let mut proofs = Vec::new();
            for fact in context.facts.iter().filter(|fact| !fact.is_inequation) {
                let is_usable = self.indices.latest_variable(&fact.claim) == Some(counter);
                let (claim, premises) = context.sharpened(fact);
                if is_usable
                    && let Some(rest) = cancel(goal, &slope, &claim, counter, direction)
                    && let Some(proof) = self.given(&premises, &rest, context)
                {
                    proofs.push(proof);
                }
            }
            ends.push(Formula::any(proofs)?);
        }
        Some(Formula::all(ends))
    }

    /// The sign of a slope, if it is worth counting on. What that takes is added to `needs`.
    fn sign(
        &mut self,
        slope: &Polynomial,
        counter: Symbol,
        needs: &mut Vec<Formula>,
    ) -> Option<i128> {
        if let Some(number) = slope.as_number() {
            return Some(number.signum());
        }
        let &Meaning::Counter(header) = self.indices.meaning(counter) else { return None };
        if let Some((_, ratio)) = self.limit(header).and_then(|limit| slope.ratio_to(&limit.step)) {
            needs.push(self.premise(&Premise::Limited(header))?);
            return Some(ratio.signum());
        }
        let sign = slope.terms()[0].1.signum();
        let is_uniform = slope.terms().iter().all(|term| term.1.signum() == sign)
            && slope.constant().signum() != -sign
            && slope.symbols().all(|it| self.lengths.contains(&it) && self.indices.is_atom(it));
        is_uniform.then(|| {
            needs.extend(slope.symbols().map(Polynomial::symbol).map(Formula::NotNegative));
            sign
        })
    }

    pub fn all_premises(&mut self, premises: &[Premise<'ir>]) -> Option<Formula> {
        let proofs: Option<Vec<_>> = premises.iter().map(|premise| self.premise(premise)).collect();
        proofs.map(Formula::all)
    }

    fn premise(&mut self, premise: &Premise<'ir>) -> Option<Formula> {
        if let Some(known) = self.premises.get(premise) {
            return known.clone();
        }
        self.premises.insert(premise.clone(), None);
        let proof = match premise {
            Premise::NotNegative(polynomial) => Formula::not_negative(polynomial.clone()),
            Premise::Exact(quotient) => Some(Formula::Exact(*quotient)),
            Premise::Fits(polynomial) => self.fits(polynomial, None),
            Premise::Limited(header) => self.keeps_to_limit(*header),
        };
        self.premises.insert(premise.clone(), proof.clone());
        proof
    }

    fn keeps_to_limit(&mut self, header: Block<'ir>) -> Option<Formula> {
        let limit = self.limit(header)?;
        let entry = self.context(self.nest.loop_of(header).preheader()?);
        let mut proofs = vec![self.goal(&limit.room, &entry)?];
        for premise in &limit.premises {
            proofs.push(match premise {
                Premise::Fits(side) => self.fits(side, Some(header))?,
                _ => self.premise(premise)?,
            });
        }
        Some(Formula::all(proofs))
    }

    /// A polynomial fits if its corners do. The limit of `assumed` is the hypothesis of an induction.
    fn fits(&mut self, polynomial: &Polynomial, assumed: Option<Block<'ir>>) -> Option<Formula> {
        let (corners, mut premises) = self.corners(polynomial)?;
        premises.retain(|premise| Some(premise) != assumed.map(Premise::Limited).as_ref());
        let limits = self.all_premises(&premises)?;
        let corners: Option<Vec<_>> = corners.into_iter().map(Formula::fits).collect();
        Some(Formula::all(corners?.into_iter().chain([limits])))
    }

    /// Invariant polynomials such that each value of this one lies between two of them, with what
    /// that rests on.
    pub fn corners(&mut self, of: &Polynomial) -> Option<(Vec<Polynomial>, Vec<Premise<'ir>>)> {
        let (mut pending, mut corners, mut premises) = (vec![of.clone()], Vec::new(), Vec::new());
        while let Some(next) = pending.pop() {
            self.fuel = self.fuel.checked_sub(1).filter(|_| corners.len() < MAX_CORNERS)?;
            let Some(variable) = self.indices.latest_variable(&next) else {
                if !corners.contains(&next) {
                    corners.push(next);
                }
                continue;
            };
            match self.indices.meaning(variable).clone() {
                Meaning::Choice { whole: Some(whole), .. } => {
                    pending.push(next.substituted(variable, &Polynomial::symbol(whole))?);
                }
                Meaning::Choice { arms, .. } => {
                    for arm in arms.iter() {
                        pending.push(next.substituted(variable, &arm.value)?);
                        premises.push(Premise::Fits(arm.value.clone()));
                    }
                }
                Meaning::Counter(header) => {
                    let (limit, (slope, first)) = (self.limit(header)?, next.linear_in(variable)?);
                    // The counter is at most `room / step`, and so at most `room`.
                    pending.push(match slope.ratio_to(&limit.step) {
                        Some((1, ratio)) => first.plus_multiple(ratio, &limit.room)?,
                        _ => first.plus(&slope.times(&limit.room)?)?,
                    });
                    pending.push(first);
                    premises.push(Premise::Limited(header));
                }
                _ => unreachable!("an atom is no variable"),
            }
        }
        Some((corners, premises))
    }

    /// Whether a loop's room is at most `cap` whatever the invariants are, as long as it fits.
    pub fn is_capped(&mut self, header: Block<'ir>, cap: &Polynomial) -> Option<bool> {
        let room = self.limit(header)?.room;
        let entry = self.context(self.nest.loop_of(header).preheader()?);
        let proof = self.goal(&cap.minus(&room)?, &entry)?;
        let known = self.all_premises(&[Premise::Limited(header), Premise::Fits(room)])?;
        let known = known.into_conjuncts();
        let is_known = |part: &Formula| {
            matches!(part, Formula::Fits(_)) || known.iter().any(|it| it.implies(part))
        };
        Some(proof.into_conjuncts().iter().all(is_known))
    }

    pub fn limit(&mut self, header: Block<'ir>) -> Option<Limit<'ir>> {
        let (the_loop, indices) = (self.nest.loop_of(header), &mut self.indices);
        self.limits.entry(header).or_insert_with(|| Limit::of(the_loop, indices)).clone()
    }

    fn context(&mut self, block: Block<'ir>) -> Rc<Context<'ir>> {
        let (nest, mut missing) = (self.nest, Vec::new());
        let dominator = |&at: &Block<'ir>| nest.flow.dominators.immediate_dominator(at);
        let mut context = Rc::default();
        let mut outside = 0;
        for at in std::iter::successors(Some(block), dominator) {
            outside += usize::from(!nest.root.contains(at));
            if let Some(known) = self.contexts.get(&at) {
                context = known.clone();
                break;
            } else if outside > LOOK_BACK || (outside > 0 && !nest.flow.encloses(at, block)) {
                break;
            }
            missing.push(at);
        }
        for at in missing.into_iter().rev() {
            self.enter(at, &mut context);
            self.contexts.insert(at, context.clone());
        }
        context
    }

    /// Adds what is known in a block, and not in its dominator.
    fn enter(&mut self, block: Block<'ir>, context: &mut Rc<Context<'ir>>) {
        let (nest, is_inside) = (self.nest, self.nest.root.contains(block));
        let from = only_predecessor(block).filter(|&from| nest.flow.encloses(from, block));
        let facts = match from {
            None if is_inside && nest.is_header(block) => self.range_of(nest.loop_of(block)),
            None => return,
            Some(from) => self.indices.edge_facts(from, block),
        };
        if let Some(edge) = from.filter(|_| is_inside)
            && let Some((condition, value)) = self.indices.edge_condition(edge, block)
            && !is_idle_unless(nest, condition, block)
        {
            for (part, value) in conjuncts(condition, value) {
                if let Ok(invariant) = self.indices.invariants.get(part)
                    && !part.is_constant()
                    && context.excuses.len() < MAX_FACTS
                {
                    Rc::make_mut(context).excuses.push(Formula::Is(invariant, !value));
                }
            }
        }
        if !facts.is_empty() {
            let context = Rc::make_mut(context);
            facts.into_iter().for_each(|fact| context.learn(fact));
            while let Some(narrower) = self.with_one_more_decided(context) {
                *context = narrower;
            }
        }
    }

    fn range_of(&mut self, the_loop: Loop<'_, 'ir>) -> Vec<Fact<'ir>> {
        let first = Fact::at_least_zero(Polynomial::symbol(self.indices.counter(the_loop)), vec![]);
        let slack = self.limit(the_loop.header()).and_then(|limit| limit.slack());
        let last =
            slack.map(|it| Fact::at_least_zero(it, vec![Premise::Limited(the_loop.header())]));
        std::iter::once(first).chain(last).collect()
    }

    /// Finds a choice with only one arm that the facts allow. That is how the end of `a:b` is known
    /// to be `b` inside its loop.
    fn with_one_more_decided(&mut self, context: &Context<'ir>) -> Option<Context<'ir>> {
        let mut choices: Vec<_> = context.facts.iter().flat_map(|it| it.claim.symbols()).collect();
        choices.sort_by_key(|&symbol| std::cmp::Reverse(self.indices.rank(symbol)));
        choices.dedup();
        choices.into_iter().find_map(|choice| {
            let Meaning::Choice { arms, .. } = self.indices.meaning(choice) else { return None };
            self.fuel = self.fuel.checked_sub(arms.len())?;
            let (mut possible, mut premises) = (Vec::new(), Vec::new());
            for arm in arms.iter() {
                match context.assuming(choice, arm, Vec::new()).contradiction() {
                    Some(because) => premises.extend(because),
                    None => possible.push(arm),
                }
            }
            let [arm] = possible[..] else { return None };
            Some(context.assuming(choice, arm, premises))
        })
    }
}

impl<'ir> Context<'ir> {
    /// Adds a fact, in terms of the arms that are known.
    fn learn(&mut self, mut fact: Fact<'ir>) {
        while let Some((choice, value, premises)) =
            self.decided.iter().find(|(choice, ..)| fact.claim.mentions(*choice))
        {
            let Some(claim) = fact.claim.substituted(*choice, value) else { return };
            fact.claim = claim;
            let new: Vec<_> = premises.iter().filter(|it| !fact.premises.contains(it)).collect();
            fact.premises.extend(new.into_iter().cloned());
        }
        if self.facts.len() < MAX_FACTS {
            self.facts.push(fact);
        }
    }

    /// The context in which a choice takes this arm, as it does if the premises hold.
    fn assuming(&self, choice: Symbol, arm: &Arm<'ir>, premises: Vec<Premise<'ir>>) -> Self {
        let mut case = Self { facts: Vec::new(), decided: self.decided.clone(), ..Self::default() };
        case.excuses.clone_from(&self.excuses);
        let fitting = [&premises[..], &[Premise::Fits(arm.value.clone())]].concat();
        case.decided.push((choice, arm.value.clone(), fitting));
        self.facts.iter().for_each(|fact| case.learn(fact.clone()));
        for fact in &arm.facts {
            case.learn(Fact { premises: [&fact.premises[..], &premises].concat(), ..fact.clone() });
        }
        case
    }

    /// The premises of one or two facts that cannot hold.
    fn contradiction(&self) -> Option<Vec<Premise<'ir>>> {
        let is_false = |fact: &&Fact<'ir>| match fact.claim.as_number() {
            Some(number) if fact.is_inequation => number == 0,
            number => number.is_some_and(|number| number < 0),
        };
        if let Some(fact) = self.facts.iter().find(is_false) {
            return Some(fact.premises.clone());
        }
        let bounds = || self.facts.iter().filter(|fact| !fact.is_inequation);
        bounds().enumerate().find_map(|(index, a)| {
            let opposes =
                |b: &&Fact<'ir>| a.claim.constant_sum(&b.claim).is_some_and(|sum| sum < 0);
            bounds().take(index).find(opposes).map(|b| [&a.premises[..], &b.premises].concat())
        })
    }

    /// The claim of a fact and its premises. It is one less if it is also known not to be zero.
    fn sharpened(&self, fact: &Fact<'ir>) -> (Polynomial, Vec<Premise<'ir>>) {
        let excludes_zero = |other: &&Fact<'ir>| {
            other.is_inequation
                && (other.claim == fact.claim || other.claim.constant_sum(&fact.claim) == Some(0))
        };
        match self.facts.iter().find(excludes_zero).zip(fact.claim.plus_number(-1)) {
            Some((other, claim)) => (claim, [&fact.premises[..], &other.premises].concat()),
            None => (fact.claim.clone(), fact.premises.clone()),
        }
    }
}

/// What is left of `goal` when a multiple of `claim >= 0` cancels the counter. If the slope of the
/// goal has the sign of `direction`, or is zero, then the goal is not negative where the result is not.
fn cancel(
    goal: &Polynomial,
    slope: &Polynomial,
    claim: &Polynomial,
    counter: Symbol,
    direction: i128,
) -> Option<Polynomial> {
    let (own, _) = claim.linear_in(counter)?;
    match own.as_number() {
        Some(unit) if unit == direction => goal.plus_multiple(-unit, &slope.times(claim)?),
        _ => {
            // `a * goal = b * claim + result` with positive `a` and `b`, whatever the direction.
            let (a, b) = slope.ratio_to(&own).filter(|&(_, b)| b > 0)?;
            goal.scaled(a)?.plus_multiple(-b, claim)
        }
    }
}

/// Whether the condition only skips the one inner loop of the nest when its range is empty. Then
/// little is left to do, so the original may do it, and the guard is shorter without that excuse.
fn is_idle_unless<'ir>(nest: &Nest<'_, 'ir>, condition: Value<'ir>, block: Block<'ir>) -> bool {
    nest.is_preheader(block)
        && condition.as_inst().is_some_and(|inst| inst.opcode() == Opcode::ICmp)
        && condition.operand(0).ty().int_width() == Some(64)
        && nest.innermost_loops().count() == 1
}
