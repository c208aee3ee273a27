//! A short way to the values of the usual cells, which need no trimming and earn no remark.
//!
//! The general way passes each value through memory, which takes most of the time of a scan. This
//! one is inlined into the loops over rows. It gives `None` for any cell that needs the general way.

use super::operand::CellReader;
use super::reading::Kind;
use super::written::time;
use crate::{CellRef, Cells, DecimalMark, Number, Time};

#[derive(Clone, Copy)]
pub(super) struct PlainCells<'a> {
    cells: &'a Cells,
    kind: Kind,
}

impl<'a> PlainCells<'a> {
    pub(super) fn of(reader: &CellReader<'a>, operand: usize) -> Self {
        let operand = &reader.operands[operand];
        let kind = if operand.unit.is_some() { Kind::Unknown } else { operand.reading.kind };
        Self { cells: &reader.frame.fields[operand.field], kind }
    }

    /// The cells of an operand such as `day(time)`, before they are cut.
    pub(super) fn of_cut_times(reader: &CellReader<'a>, operand: usize) -> Option<Self> {
        let operand = &reader.operands[operand];
        let cells = &reader.frame.fields[operand.field];
        operand.unit.map(|_| Self { cells, kind: operand.reading.kind })
    }

    /// The number of the cell's minute, if the cell is a time that needs no reading.
    #[inline(always)]
    pub(super) fn minute(self, row: usize) -> Option<i64> {
        match self.cells.get(row) {
            CellRef::Time(time) => Some(time.seconds.div_euclid(60)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn number(self, row: usize) -> Option<Number> {
        let Kind::Number(mark) = self.kind else { return None };
        match (self.cells.get(row), mark) {
            (CellRef::Integer(number), _) => Some(Number::Exact(number.into(), 0)),
            (CellRef::Decimal(digits, scale), _) => Some(Number::Exact(digits.into(), scale)),
            (CellRef::Real(real), _) if real.is_finite() => Some(Number::Real(real)),
            (CellRef::Text(text), Some(DecimalMark::Point)) => Number::parse_short(text, b'.'),
            (CellRef::Text(text), Some(DecimalMark::Comma)) => Number::parse_short(text, b','),
            (CellRef::Text(text), None) => Number::parse_short(text, Number::NO_MARK),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn time(self, row: usize) -> Option<Time> {
        let Kind::Time(_) = self.kind else { return None };
        match self.cells.get(row) {
            CellRef::Time(time) => Some(time),
            CellRef::Text(text) => time::iso_date(text),
            _ => None,
        }
    }

    /// The text as it is stored. Cells with the same text have the same value.
    #[inline(always)]
    pub(super) fn text(self, row: usize) -> Option<&'a str> {
        match (self.kind, self.cells.get(row)) {
            (Kind::Unknown, _) => None,
            (_, CellRef::Text(text)) => Some(text),
            _ => None,
        }
    }
}
