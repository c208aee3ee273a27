//! The one executor: it runs any query that a table does not run itself.
//!
//! ```text
//! chunks → batches → masking → fields → types → filters → rows, groups or statistics → one part
//! ```
//!
//! Cells are masked before anything looks at them. Chunks are worked on by all cores, and only the
//! answer is kept, so memory does not grow with the table.

mod aggregate;
mod discover;
mod filter;
mod frame;
mod groups;
mod job;
mod masking;
mod notes;
mod operand;
mod parallel;
mod plain;
mod reading;
mod rows;
mod sample;
mod scan;
mod stats;
mod stats_report;
mod survey;
#[cfg(test)]
mod tests;
mod typed;
mod window;
mod written;

use std::cell::Cell;
use std::rc::Rc;

pub(crate) use discover::discover;
pub use frame::dotted_member;
use job::Job;
pub(crate) use masking::Masking;
pub(crate) use parallel::map_in_order;
pub(crate) use window::without_start;

use crate::{ColumnType, Figures, Mask, Place, Query, Result, Row, Rows, Scan, Table, Term};

/// A table, a query on it, and its masking.
type Question<'a> = (&'a dyn Table, &'a Query, Masking<'a>);

/// Whether the executor reads the table's rows for `query`. If so, its answer is masked already.
pub(crate) fn is_needed(table: &dyn Table, query: &Query) -> bool {
    !query.is_plain() && !table.runs(query)
}

/// One part of the answer to `scan.query`.
pub(crate) fn execute<'a>(
    table: &'a dyn Table,
    scan: Scan<'a>,
    masking: Masking,
) -> Result<Rows<'a>> {
    let query = scan.query;
    let rows = match (is_needed(table, query), query.is_grouped()) {
        (false, _) => table.scan(scan)?,
        (true, false) => Job::run((table, query, masking), |job| rows::run(job, &scan))?,
        (true, true) => Job::run((table, query, masking), |job| groups::run(job, &scan))?,
    };
    Ok(match query.limit {
        Some(limit) => limited(rows, limit, scan.from.map_or(0, |from| from.place.counted)),
        None => rows,
    })
}

/// [`Table::scan`] for a table that has its own [`Table::chunks`], and runs no query itself.
pub fn scan_chunks<'a>(table: &'a dyn Table, scan: Scan<'a>) -> Result<Rows<'a>> {
    let masking = Masking { mask: &Mask::default(), is_done: true, cancel: scan.cancel };
    Job::run((table, &Query::default(), masking), |job| rows::run(job, &scan))
}

/// The statistics of `terms` over the rows that pass the query's filters, and the notices.
/// With `figures`, those rows are a sample.
pub(crate) fn stats(
    question: Question,
    terms: &[Term],
    figures: Option<&Figures>,
) -> Result<(String, Vec<String>)> {
    Job::run(question, |job| stats::run(job, terms, figures))
}

pub(crate) fn column_types(question: Question, columns: &[Term]) -> Result<Vec<ColumnType>> {
    Job::run(question, |job| typed::column_types(job, columns))
}

/// Gives `visit` the query's columns, converted to `types`, for each row that passes its
/// filters. Returns the notices.
pub(crate) fn each_row(
    question: Question,
    types: &[ColumnType],
    visit: &mut dyn FnMut(Vec<crate::Cell>) -> bool,
) -> Result<Vec<String>> {
    let mut given = 0;
    Job::run(question, |job| typed::each_row(job, types, &mut given, visit))
}

fn limited(rows: Rows, limit: u64, before: u64) -> Rows {
    let Rows { columns, iter, finish } = rows;
    let count = Rc::new(Cell::new(before));
    let counter = count.clone();
    let number = move |row: Result<Row>| {
        let counted = counter.replace(counter.get() + 1);
        row.map(|row| Row { place: Place { counted, ..row.place }, ..row })
    };
    let finish = move |unused: Option<Place>| {
        let mut end = finish(unused)?;
        let counted = unused.map_or(count.get(), |place| place.counted);
        end.next.take_if(|_| counted >= limit);
        end.next.iter_mut().for_each(|next| next.place.counted = counted);
        Ok(end)
    };
    let left = usize::try_from(limit.saturating_sub(before)).unwrap_or(usize::MAX);
    Rows { columns, iter: Box::new(iter.take(left).map(number)), finish: Box::new(finish) }
}
