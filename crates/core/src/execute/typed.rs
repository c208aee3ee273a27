//! Rows whose cells are converted to the types of their columns, for another query engine.

use super::job::Job;
use super::operand::Operands;
use super::reading::{Kind, Typed};
use super::scan::FilteredScan;
use super::survey::Demand;
use super::written::number::is_code;
use crate::{Cell, CellRef, ColumnType, Number, Result, Term};

fn filtered<'a>(job: Job<'a>, terms: &[Term]) -> Result<FilteredScan<'a>> {
    let mut operands = Operands::new(job.table.schema());
    terms.iter().for_each(|term| _ = operands.add(term, Demand::Type));
    FilteredScan::new(job, operands)
}

/// A column with codes such as `007` is text, since a number would lose the zeros.
fn type_of(filtered: &FilteredScan, index: usize) -> ColumnType {
    let operand = &filtered.operands[index];
    match operand.kind() {
        Kind::Number(_) if !operand.has_codes => ColumnType::Number,
        Kind::Time(_) => ColumnType::Time,
        _ => ColumnType::Text,
    }
}

pub(super) fn column_types(job: Job, columns: &[Term]) -> Result<Vec<ColumnType>> {
    let filtered = filtered(job, columns)?;
    Ok((0..columns.len()).map(|index| type_of(&filtered, index)).collect())
}

/// Gives `visit` the query's columns of each matching row, until it returns false. `given` counts
/// the rows that it has had, so that a second attempt repeats none.
pub(super) fn each_row(
    job: Job,
    types: &[ColumnType],
    given: &mut u64,
    visit: &mut dyn FnMut(Vec<Cell>) -> bool,
) -> Result<Vec<String>> {
    let mut filtered = filtered(job, &job.query.columns)?;
    filtered.skips_totals = true;
    let mut to_skip = *given;
    filtered.each_batch(|matches| {
        let mut rows = Vec::new();
        for &row in matches.rows {
            let convert = |(operand, kind): (usize, &ColumnType)| {
                let (value, cell) = matches.cells.read(operand, row);
                converted(&value, cell, *kind)
            };
            rows.push(types.iter().enumerate().map(convert).collect());
        }
        if matches.cells.notes.is_unsettled() {
            return Ok(true);
        }
        let padded = rows.into_iter().chain(std::iter::repeat_with(Vec::new)).take(matches.count);
        let skipped = to_skip.min(matches.count as u64);
        to_skip -= skipped;
        Ok(padded.skip(skipped as usize).inspect(|_| *given += 1).all(&mut *visit))
    })
}

fn converted(value: &Typed, cell: CellRef, kind: ColumnType) -> Cell {
    match (value, kind) {
        // The first rows may have had no code.
        _ if matches!(cell, CellRef::Text(text) if is_code(text)) => cell.to_value(),
        (Typed::Number(number), ColumnType::Number) => match *number {
            Number::Exact(digits, 0) => {
                digits.try_into().map_or_else(|_| Cell::Text(number.to_string()), Cell::Integer)
            }
            _ => Cell::Real(number.to_f64()),
        },
        // A cut time such as `2024-01` is not the first of that month.
        (Typed::Time(_), _) if matches!(cell, CellRef::Text(text) if is_cut(text)) => {
            cell.to_value()
        }
        (Typed::Time(_), ColumnType::Time) => value.to_value(),
        _ => cell.to_value(),
    }
}

fn is_cut(time: &str) -> bool {
    matches!(
        time.as_bytes(),
        [_, _, _, _, b'-', _, _] | [.., b'T', _, _] | [.., b'T', _, _, b':', _, _]
    )
}
