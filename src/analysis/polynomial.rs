//! Polynomials with integer coefficients, small enough to reason about indices with.
//!
//! The arithmetic is exact. An operation whose result would be too large gives `None`.

use std::num::NonZeroU16;

/// An unknown. What it stands for is up to the user.
pub type Symbol = NonZeroU16;

const MAX_DEGREE: usize = 7;
const MAX_TERMS: usize = 48;

/// A product of symbols. The empty one is 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct Monomial([Option<Symbol>; MAX_DEGREE]);

impl Monomial {
    fn of(symbols: impl Iterator<Item = Symbol>) -> Option<Self> {
        let mut product = Self::default();
        for (index, symbol) in symbols.enumerate() {
            *product.0.get_mut(index)? = Some(symbol);
        }
        product.0.sort_unstable_by(|a, b| b.cmp(a));
        Some(product)
    }

    pub fn symbols(self) -> impl Iterator<Item = Symbol> {
        self.0.into_iter().flatten()
    }

    /// The symbol, if it is the only factor.
    pub fn as_symbol(self) -> Option<Symbol> {
        self.0[0].filter(|_| self.0[1].is_none())
    }
}

/// A constant and a sum of terms. Equal polynomials have equal representations.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Polynomial {
    constant: i128,
    terms: Vec<(Monomial, i128)>,
}

impl Polynomial {
    pub fn number(constant: i128) -> Self {
        Self { constant, terms: Vec::new() }
    }

    pub fn symbol(symbol: Symbol) -> Self {
        let mut product = Monomial::default();
        product.0[0] = Some(symbol);
        Self { constant: 0, terms: vec![(product, 1)] }
    }

    fn collect(mut constant: i128, mut terms: Vec<(Monomial, i128)>) -> Option<Self> {
        terms.sort_unstable_by_key(|term| term.0);
        let mut merged: Vec<(Monomial, i128)> = Vec::with_capacity(terms.len());
        for (monomial, factor) in terms {
            match merged.last_mut() {
                _ if monomial == Monomial::default() => constant = constant.checked_add(factor)?,
                Some(last) if last.0 == monomial => last.1 = last.1.checked_add(factor)?,
                _ => merged.push((monomial, factor)),
            }
        }
        merged.retain(|term| term.1 != 0);
        (merged.len() <= MAX_TERMS).then_some(Self { constant, terms: merged })
    }

    pub fn constant(&self) -> i128 {
        self.constant
    }

    /// The terms other than the constant.
    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    pub fn as_number(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The symbol, if that is all there is.
    pub fn as_symbol(&self) -> Option<Symbol> {
        let [(monomial, 1)] = self.terms[..] else { return None };
        monomial.as_symbol().filter(|_| self.constant == 0)
    }

    /// Each symbol, once for each time that it is a factor.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms.iter().flat_map(|term| term.0.symbols())
    }

    pub fn mentions(&self, symbol: Symbol) -> bool {
        self.symbols().any(|own| own == symbol)
    }

    fn all_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        let constant = (self.constant != 0).then_some((Monomial::default(), self.constant));
        self.terms.iter().copied().chain(constant)
    }

    pub fn plus_number(&self, number: i128) -> Option<Self> {
        Some(Self { constant: self.constant.checked_add(number)?, terms: self.terms.clone() })
    }

    /// `self + factor * other`
    pub fn plus_multiple(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut terms = self.terms.clone();
        for (monomial, own) in other.all_terms() {
            terms.push((monomial, own.checked_mul(factor)?));
        }
        Self::collect(self.constant, terms)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.plus_multiple(1, other)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_multiple(-1, other)
    }

    pub fn scaled(&self, factor: i128) -> Option<Self> {
        Self::default().plus_multiple(factor, self)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut terms = Vec::new();
        for (left, a) in self.all_terms() {
            for (right, b) in other.all_terms() {
                let product = Monomial::of(left.symbols().chain(right.symbols()))?;
                terms.push((product, a.checked_mul(b)?));
            }
        }
        Self::collect(0, terms)
    }

    /// The polynomial that is the same modulo 2^64 and whose coefficients fit an `i64`.
    pub fn wrapped(mut self) -> Self {
        self.constant = i128::from(self.constant as i64);
        self.terms.iter_mut().for_each(|term| term.1 = i128::from(term.1 as i64));
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// `(slope, rest)` with `self = slope * symbol + rest`, if neither has the symbol.
    pub fn linear_in(&self, symbol: Symbol) -> Option<(Self, Self)> {
        let (mut slope, mut rest) = (Vec::new(), Vec::new());
        for &(monomial, factor) in &self.terms {
            match monomial.symbols().filter(|&own| own == symbol).count() {
                0 => rest.push((monomial, factor)),
                1 => {
                    let others = monomial.symbols().filter(|&own| own != symbol);
                    slope.push((Monomial::of(others)?, factor));
                }
                _ => return None,
            }
        }
        Some((Self::collect(0, slope)?, Self { constant: self.constant, terms: rest }))
    }

    /// Puts `value` in place of a symbol that the polynomial is linear in.
    pub fn substituted(&self, symbol: Symbol, value: &Self) -> Option<Self> {
        if !self.mentions(symbol) {
            return Some(self.clone());
        }
        let (slope, rest) = self.linear_in(symbol)?;
        rest.plus(&slope.times(value)?)
    }

    /// `self - other`, if that is a number.
    pub fn excess_over(&self, other: &Self) -> Option<i128> {
        (self.terms == other.terms).then(|| self.constant.checked_sub(other.constant))?
    }

    /// `self + other`, if that is a number.
    pub fn constant_sum(&self, other: &Self) -> Option<i128> {
        let opposed = self.terms.len() == other.terms.len()
            && (self.terms.iter().zip(&other.terms))
                .all(|(a, b)| a.0 == b.0 && a.1.checked_neg() == Some(b.1));
        opposed.then(|| self.constant.checked_add(other.constant))?
    }

    /// `(a, b)` with `a > 0` and `a * self = b * other`, if neither polynomial is zero.
    pub fn ratio_to(&self, other: &Self) -> Option<(i128, i128)> {
        let (own, theirs) = (self.all_terms().next()?.1, other.all_terms().next()?.1);
        let (mut divisor, mut rest) = (own.checked_abs()?, theirs.checked_abs()?);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let (a, b) = (theirs.abs() / divisor, own / divisor * theirs.signum());
        (self.scaled(a)? == other.scaled(b)?).then_some((a, b))
    }
}
