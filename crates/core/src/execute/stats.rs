//! The statistics of every column.

use std::collections::HashMap;

use super::aggregate::{Accumulator, unambiguous};
use super::job::Job;
use super::operand::{Operand, Operands, write_identity};
use super::reading::{Kind, Typed};
use super::sample::{MAX_SAMPLED, hash};
use super::scan::{Consumer, FilteredScan, Matches};
use super::stats_report::{Report, TOP, brief};
use super::survey::Demand;
use crate::{Aggregate, Cell, CellRef, Error, Figures, Result, Term};

const MAX_COLUMNS: usize = 2000;
/// The most values that are counted at one time, over all columns.
const MAX_COUNTED: usize = 400_000;
const AGGREGATES: [Aggregate; 4] =
    [Aggregate::Distinct, Aggregate::Min, Aggregate::Max, Aggregate::Avg];

struct Summariser {
    columns: usize,
}

struct Summary {
    nulls: u64,
    /// One for each of [`AGGREGATES`].
    accumulators: [Accumulator; 4],
    /// The count and the first spelling of each value, by its hash.
    counts: HashMap<u64, (u64, Cell), foldhash::fast::FixedState>,
    /// Whether rare values were forgotten, so that a count can be too low.
    has_forgotten: bool,
    /// Whether some value is a boolean, other JSON, or anything else.
    shapes: [bool; 3],
}

/// The statistics of `terms` as JSON, and the notices.
pub(super) fn run(
    job: Job,
    terms: &[Term],
    figures: Option<&Figures>,
) -> Result<(String, Vec<String>)> {
    if terms.len() > MAX_COLUMNS {
        return Err(Error::invalid(format!(
            "`as=stats` has a limit of {MAX_COLUMNS} columns; name some with `columns`"
        )));
    }
    let (mut operands, mut doubts) = (Operands::new(job.table.schema()), Vec::new());
    terms.iter().for_each(|term| _ = operands.add(term, Demand::Type));
    // One column in doubt should not keep the caller from seeing the rest.
    let mut filtered = FilteredScan::with_fallback(job, operands, |index, error| {
        if index >= terms.len() {
            return Err(error);
        }
        doubts.push(format!(
            "`{}` counts as text, since its numbers or dates can be read in two ways. To say which, add dates=dmy or mdy, or decimal=comma or point.",
            terms[index].label
        ));
        Ok(Kind::Text)
    })?;
    filtered.skips_totals = true;
    let summariser = Summariser { columns: terms.len() };
    let (mut rows, mut summaries) = summariser.new_state();
    let notices = filtered.consume(&summariser, |(later_rows, later), _| {
        rows += later_rows;
        for (summary, later) in summaries.iter_mut().zip(later) {
            summary.merge(later);
            summary.shrink(terms.len());
        }
        Ok(true)
    })?;
    let reports =
        summaries.into_iter().zip(&filtered.operands).map(|(own, one)| own.into_report(one));
    let mut reports = Vec::from_iter(reports);
    if let Some(figures) = figures {
        for (report, own) in reports.iter_mut().zip(&figures.columns) {
            report.correct(own, figures.rows as f64 / rows.max(1) as f64, job.masking.mask);
        }
        rows = figures.rows;
    }
    let columns = reports.into_iter().map(Report::into_json);
    let json =
        format!("{{\"rows\":{rows},\"columns\":[\n{}]}}", Vec::from_iter(columns).join(",\n"));
    Ok((json, [doubts, notices].concat()))
}

impl Consumer for Summariser {
    type State = (u64, Vec<Summary>);

    fn new_state(&self) -> Self::State {
        let summary = |_| Summary {
            nulls: 0,
            accumulators: AGGREGATES.map(Accumulator::new),
            counts: HashMap::default(),
            has_forgotten: false,
            shapes: [false; 3],
        };
        (0, (0..self.columns).map(summary).collect())
    }

    fn add(&self, (total, summaries): &mut Self::State, matches: &mut Matches) -> Result<bool> {
        let (Matches { cells, rows, count, .. }, mut scratch) = (matches, Vec::new());
        *total += *count as u64;
        for (operand, summary) in summaries.iter_mut().enumerate() {
            for &row in *rows {
                let (value, cell) = cells.read(operand, row);
                summary.add(&value, cell, &mut scratch);
                if let Typed::Misfit(_) = value {
                    cells.leave_out(operand, row);
                }
            }
            summary.shrink(self.columns);
        }
        Ok(true)
    }
}

impl Summary {
    fn add(&mut self, value: &Typed, cell: CellRef, scratch: &mut Vec<u8>) {
        if matches!(value, Typed::Null) {
            self.nulls += 1;
            return;
        }
        self.shapes[match cell {
            CellRef::Json("true" | "false") => 0,
            CellRef::Json(json) if json.starts_with(['{', '[']) => 1,
            _ => 2,
        }] = true;
        self.accumulators.iter_mut().for_each(|own| _ = own.add(value, cell, 0, scratch));
        scratch.clear();
        write_identity(value, cell, scratch);
        let shown =
            || if cell == CellRef::Null { unambiguous(value, cell) } else { cell.to_value() };
        self.counts.entry(hash(&*scratch)).or_insert_with(|| (0, brief(shown()))).0 += 1;
    }

    fn merge(&mut self, later: Self) {
        self.nulls += later.nulls;
        self.has_forgotten |= later.has_forgotten;
        self.shapes.iter_mut().zip(later.shapes).for_each(|(own, later)| *own |= later);
        self.accumulators
            .iter_mut()
            .zip(later.accumulators)
            .for_each(|(own, later)| own.merge(later));
        for (hash, (count, shown)) in later.counts {
            self.counts.entry(hash).or_insert((0, shown)).0 += count;
        }
    }

    /// Keeps the summary within its share of memory, as one of this many columns.
    fn shrink(&mut self, columns: usize) {
        let room = MAX_SAMPLED / columns;
        let too_large = self.accumulators[0].sample().filter(|sample| sample.len() > 2 * room);
        too_large.into_iter().for_each(|sample| _ = sample.shrink_to(room));
        if self.counts.len() > MAX_COUNTED / columns {
            let mut ranks =
                Vec::from_iter(self.counts.iter().map(|(hash, (count, _))| (*count, *hash)));
            let middle = *ranks.select_nth_unstable(self.counts.len() / 2).1;
            self.counts.retain(|hash, (count, _)| (*count, *hash) >= middle);
            self.has_forgotten = true;
        }
    }

    fn into_report(mut self, operand: &Operand) -> Report {
        let is_sampled = self.accumulators[0].sample().is_some_and(|sample| sample.is_estimate());
        let mut values =
            self.accumulators.iter_mut().zip(AGGREGATES).map(|(own, one)| brief(own.finish(one).1));
        let [distinct, mut min, mut max, mut mean] =
            [(); 4].map(|()| values.next().unwrap_or(Cell::Null));
        let kind = match (operand.kind(), self.shapes) {
            (Kind::Number(_), _) if operand.has_codes => {
                mean = Cell::Null;
                "text"
            }
            (Kind::Number(_), _) => "number",
            (Kind::Time(_) | Kind::Duration, _) => {
                mean = Cell::Null;
                "time"
            }
            (_, [true, false, false]) => "boolean",
            (_, [_, true, false]) => {
                (min, max) = (Cell::Null, Cell::Null);
                "json"
            }
            _ => "text",
        };
        let has_many = self.counts.len() > 4 * TOP;
        let estimates = [("distinct", is_sampled), ("top", self.has_forgotten)];
        Report {
            name: operand.label.clone(),
            kind,
            nulls: self.nulls,
            distinct,
            min,
            max,
            mean,
            counts: self.counts.into_values().collect(),
            has_many,
            estimated: estimates.iter().filter(|(_, flag)| *flag).map(|(name, _)| *name).collect(),
        }
    }
}
