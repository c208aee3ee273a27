//! The running state of one aggregate for one group.

use std::cmp::Ordering;

use super::operand::write_identity;
use super::reading::Typed;
use super::sample::{Sample, hash};
use super::survey::Demand;
use super::written::number::is_code;
use crate::{Aggregate, Cell, CellRef, Number, Partial};

pub(super) enum Accumulator {
    Count(u64),
    Sum(Sum),
    /// The side that is wanted, and the value that is furthest on it so far.
    Extreme(Ordering, Option<Box<Computed>>),
    Distinct(Sample),
    Percentile(Sample),
}

/// A value, and how the answer shows it.
pub(super) type Computed = (Typed<'static>, Cell);

/// Decimals are added exactly. Doubles are added with Neumaier's correction.
#[derive(Default)]
pub(super) struct Sum {
    count: u64,
    digits: i128,
    scale: u8,
    real: f64,
    correction: f64,
    /// The sum of the doubles' sizes, which tells how many digits of their sum mean something.
    magnitude: f64,
}

/// What `aggregate` needs of its field.
pub(super) fn demand(aggregate: Aggregate) -> Demand {
    match aggregate {
        Aggregate::Count => Demand::Nothing,
        Aggregate::Distinct | Aggregate::Min | Aggregate::Max => Demand::Type,
        Aggregate::Sum | Aggregate::Avg | Aggregate::Percentile(_) => Demand::Number,
    }
}

impl Sum {
    /// Adds one value.
    #[inline(always)]
    pub(super) fn push(&mut self, number: Number) {
        self.count += 1;
        match number {
            Number::Exact(digits, scale) if scale == self.scale => {
                match self.digits.checked_add(digits) {
                    Some(sum) => self.digits = sum,
                    None => self.add(number),
                }
            }
            _ => self.add(number),
        }
    }

    #[inline]
    fn add(&mut self, number: Number) {
        let aligned = Number::Exact(self.digits, self.scale).aligned(number);
        match aligned.and_then(|(a, b, scale)| Some((a.checked_add(b)?, scale))) {
            Some(sum) => (self.digits, self.scale) = sum,
            None => {
                self.add_real(number.to_f64());
                self.magnitude += number.to_f64().abs();
            }
        }
    }

    #[inline]
    fn add_real(&mut self, real: f64) {
        let sum = self.real + real;
        let (large, small) =
            if self.real.abs() >= real.abs() { (self.real, real) } else { (real, self.real) };
        (self.real, self.correction) = (sum, self.correction + ((large - sum) + small));
    }

    fn merge(&mut self, later: Self) {
        self.add(Number::Exact(later.digits, later.scale));
        self.add_real(later.real);
        self.correction += later.correction;
        self.magnitude += later.magnitude;
        self.count += later.count;
    }

    fn total(&self) -> Number {
        let exact = Number::Exact(self.digits, self.scale);
        if self.magnitude == 0.0 {
            return exact;
        }
        let correction = if self.real.is_finite() { self.correction } else { 0.0 };
        Number::rounded(exact.to_f64() + self.real + correction, self.magnitude)
    }
}

impl Accumulator {
    pub(super) fn new(aggregate: Aggregate) -> Self {
        match aggregate {
            Aggregate::Count => Self::Count(0),
            Aggregate::Sum | Aggregate::Avg => Self::Sum(Sum::default()),
            Aggregate::Min => Self::Extreme(Ordering::Less, None),
            Aggregate::Max => Self::Extreme(Ordering::Greater, None),
            Aggregate::Distinct => Self::Distinct(Sample::set()),
            Aggregate::Percentile(_) => Self::Percentile(Sample::default()),
        }
    }

    /// Adds `value`, which was read from `cell`. Returns false if it is left out for its type.
    /// `salt` differs from row to row, and `scratch` is a buffer to reuse.
    #[inline]
    pub(super) fn add(
        &mut self,
        value: &Typed,
        cell: CellRef,
        salt: u64,
        scratch: &mut Vec<u8>,
    ) -> bool {
        match (self, value) {
            (_, Typed::Null | Typed::Unsettled) => {}
            (Self::Count(count), _) => *count += 1,
            (Self::Distinct(sample), _) => {
                scratch.clear();
                write_identity(value, cell, scratch);
                sample.add(hash(&*scratch), salt);
            }
            (Self::Sum(sum), Typed::Number(number)) => sum.push(*number),
            (Self::Percentile(sample), Typed::Number(number)) => {
                sample.add(number.to_f64().to_bits(), salt)
            }
            (Self::Extreme(side, best), _) if !matches!(value, Typed::Misfit(_)) => {
                if best.as_ref().is_none_or(|best| value.compare(&best.0) == Some(*side)) {
                    *best = Some(Box::new((value.clone().into_owned(), unambiguous(value, cell))));
                }
            }
            _ => return false,
        }
        true
    }

    /// Adds what a store has computed for some rows. Its estimates cannot join a sample, so those of
    /// `distinct` are added up, and those of a percentile are averaged.
    pub(super) fn add_partial(&mut self, aggregate: Aggregate, Partial { count, value }: Partial) {
        let mut sum = Sum { count, ..Sum::default() };
        let value =
            if let Aggregate::Percentile(_) = aggregate { value * count as f64 } else { value };
        // As a decimal, so that a sum has no more digits than its parts.
        sum.add(
            Number::parse(&Number::rounded(value, value).to_string())
                .unwrap_or(Number::Real(value)),
        );
        match aggregate {
            _ if count == 0 => {}
            Aggregate::Count => self.merge(Self::Count(count)),
            _ => self.merge(Self::Sum(sum)),
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        match (self, later) {
            (own @ (Self::Distinct(_) | Self::Percentile(_)), later @ Self::Sum(_)) => *own = later,
            (Self::Count(count), Self::Count(later)) => *count += later,
            (Self::Sum(sum), Self::Sum(later)) => sum.merge(later),
            (Self::Extreme(side, best), Self::Extreme(_, Some(later)))
                if best.as_ref().is_none_or(|best| later.0.compare(&best.0) == Some(*side)) =>
            {
                *best = Some(later)
            }
            (Self::Distinct(own), Self::Distinct(later))
            | (Self::Percentile(own), Self::Percentile(later)) => own.merge(later),
            _ => {}
        }
    }

    /// Roughly the memory that it holds, apart from a sample.
    pub(super) fn size(&self) -> usize {
        let Self::Extreme(_, Some(best)) = self else { return size_of::<Self>() };
        size_of::<Self>() + size_of::<Computed>() + 2 * best.1.size()
    }

    pub(super) fn sample(&mut self) -> Option<&mut Sample> {
        if let Self::Distinct(sample) | Self::Percentile(sample) = self {
            Some(sample)
        } else {
            None
        }
    }

    pub(super) fn finish(&mut self, aggregate: Aggregate) -> Computed {
        let whole = |count: u64| Some(Number::Exact(count.into(), 0));
        let number = match (self, aggregate) {
            (Self::Extreme(_, best), _) => {
                return best.take().map_or((Typed::Null, Cell::Null), |best| *best);
            }
            (Self::Count(count), _) => whole(*count),
            (Self::Distinct(sample), _) => whole(sample.distinct()),
            (Self::Sum(Sum { count: 0, .. }), _) => None,
            (Self::Sum(sum), Aggregate::Avg | Aggregate::Percentile(_)) => {
                let mean = sum.total().to_f64() / sum.count as f64;
                Some(Number::rounded(mean, mean))
            }
            (Self::Sum(sum), _) => Some(sum.total()),
            (Self::Percentile(sample), Aggregate::Percentile(percent)) => sample
                .percentile(percent)
                .map(|(value, magnitude)| Number::rounded(value, magnitude)),
            (Self::Percentile(_), _) => None,
        };
        number
            .map_or((Typed::Null, Cell::Null), |number| (Typed::Number(number), number.to_value()))
    }
}

/// Whether `value`, which is in one of `sums`, equals all their other values together. That is how
/// a total without a label shows. Among fewer than four values, it may well be chance.
pub(super) fn is_sum_of_others<'a>(
    value: Number,
    sums: impl Iterator<Item = &'a Accumulator>,
) -> bool {
    let (mut count, mut all, value) = (0, 0.0, value.to_f64());
    for sum in sums {
        if let Accumulator::Sum(sum) = sum {
            (count, all) = (count + sum.count, all + sum.total().to_f64());
        }
    }
    count >= 4 && (all - 2.0 * value).abs() < 1e-9 * value.abs()
}

/// The value in a spelling with one meaning. A code, a duration or a time in ISO 8601 is that already.
pub(super) fn unambiguous(value: &Typed, cell: CellRef) -> Cell {
    match (value, cell) {
        (Typed::Time(_), CellRef::Text(text))
            if text.get(4..5) == Some("-") && text.len() >= 10 =>
        {
            cell.to_value()
        }
        (Typed::Number(_), CellRef::Text(text)) if is_code(text) || text.contains(':') => {
            cell.to_value()
        }
        (Typed::Text(_), _) => cell.to_value(),
        _ => value.to_value(),
    }
}
