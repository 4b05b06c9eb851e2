//! What the guard tests: conditions on invariants alone.

use super::invariants::Invariant;
use crate::analysis::polynomial::{Polynomial, Symbol};

/// The largest sum of coefficients in a polynomial that the guard computes.
const MAX_WEIGHT: u128 = 1 << 22;
/// Its constant is below this, and the guard sees to it that the rest is too.
pub const HALF_RANGE: u128 = 1 << 62;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Formula {
    /// Over the integers.
    NotNegative(Polynomial),
    /// It fits a signed word.
    Fits(Polynomial),
    /// This quotient leaves no remainder.
    Exact(Symbol),
    Is(Invariant, bool),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// The sum of the magnitudes of the coefficients, but for the constant.
pub fn weight(polynomial: &Polynomial) -> u128 {
    polynomial.terms().iter().fold(0, |sum, term| sum.saturating_add(term.1.unsigned_abs()))
}

fn is_computable(polynomial: &Polynomial) -> bool {
    weight(polynomial) <= MAX_WEIGHT && polynomial.constant().unsigned_abs() < HALF_RANGE
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());

    pub fn is_true(&self) -> bool {
        *self == Self::TRUE
    }

    /// Nothing, if it is false or the guard cannot tell.
    pub fn not_negative(polynomial: Polynomial) -> Option<Self> {
        match polynomial.as_number() {
            Some(number) => (number >= 0).then_some(Self::TRUE),
            None => is_computable(&polynomial).then_some(Self::NotNegative(polynomial)),
        }
    }

    /// Nothing, if it is false or the guard cannot tell.
    pub fn fits(polynomial: Polynomial) -> Option<Self> {
        match polynomial.as_number() {
            Some(number) => i64::try_from(number).ok().map(|_| Self::TRUE),
            None if polynomial.as_symbol().is_some() => Some(Self::TRUE),
            None => is_computable(&polynomial).then_some(Self::Fits(polynomial)),
        }
    }

    /// Whether this is plainly enough for the other.
    pub fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NotNegative(own), Self::NotNegative(other)) => {
                other.excess_over(own).is_some_and(|excess| excess >= 0)
            }
            _ => self == other,
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(Self::into_conjuncts);
        let mut kept = without_redundant(flat, Self::implies);
        if kept.len() == 1 { kept.remove(0) } else { Self::All(kept) }
    }

    /// Nothing, if there are no parts.
    pub fn any(parts: Vec<Self>) -> Option<Self> {
        if parts.iter().any(Self::is_true) {
            return Some(Self::TRUE);
        }
        let mut kept = without_redundant(parts.into_iter(), |a, b| b.implies(a));
        if kept.len() > 1 { Some(Self::Any(kept)) } else { kept.pop() }
    }

    pub fn into_conjuncts(self) -> Vec<Self> {
        if let Self::All(parts) = self { parts } else { vec![self] }
    }

    /// About how many tests it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::size).sum(),
            _ => 1,
        }
    }
}

fn without_redundant(
    parts: impl Iterator<Item = Formula>,
    covers: impl Fn(&Formula, &Formula) -> bool,
) -> Vec<Formula> {
    let mut kept: Vec<Formula> = Vec::new();
    for part in parts {
        if !kept.iter().any(|own| covers(own, &part)) {
            kept.retain(|own| !covers(&part, own));
            kept.push(part);
        }
    }
    kept
}
