//! One attempt to run a query, which starts by finding the types of its fields.

use std::sync::atomic::{AtomicBool, Ordering};

use super::frame::Projection;
use super::masking::Masking;
use super::operand::Operand;
use super::survey::Survey;
use crate::{BulkScan, Error, Query, Result, Table};

/// How many rows are read to find the types, unless they leave doubt.
const SAMPLE_ROWS: usize = 2000;

/// One attempt to run a query on a table.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) table: &'a dyn Table,
    pub(super) query: &'a Query,
    pub(super) masking: Masking<'a>,
    /// Whether types are found from all of the table, and not from its first rows.
    is_thorough: bool,
    /// Set when a cell turns up that the first rows did not prepare for.
    needs_survey: &'a AtomicBool,
}

impl Job<'_> {
    /// Runs `work` with the types that the first rows suggest. If those prove not to settle how
    /// some cell is read, runs it again with the types of whole columns.
    pub(super) fn run<T>(
        (table, query, masking): (&dyn Table, &Query, Masking),
        mut work: impl FnMut(Job) -> Result<T>,
    ) -> Result<T> {
        let needs_survey = &AtomicBool::new(false);
        let job = Job { table, query, masking, is_thorough: false, needs_survey };
        work(job).or_else(|error| match needs_survey.load(Ordering::Relaxed) {
            true => work(Job { is_thorough: true, ..job }),
            false => Err(error),
        })
    }

    /// The error that ends an attempt whose types have proved not to be enough.
    pub(super) fn unsettled(self) -> Error {
        self.needs_survey.store(true, Ordering::Relaxed);
        Error::failed("the table changed while it was being read; read it again")
    }

    /// Reads as many rows as it takes to know the type of each of `operands`.
    pub(super) fn survey(
        self,
        scan: BulkScan,
        projection: &Projection,
        operands: &[&Operand],
    ) -> Result<Vec<Survey>> {
        let Self { table, query, is_thorough, .. } = self;
        let mut surveys = Vec::from_iter(operands.iter().map(|_| Survey::default()));
        let is_done = |(operand, survey): (&&Operand, &Survey)| {
            survey.is_settled(operand.demand, query, is_thorough)
        };
        let (mut rows, mut wants_more) = (0, true);
        let mut chunks = table.chunks(BulkScan { is_sample: !is_thorough, ..scan })?;
        while wants_more && let Some(chunk) = chunks.next() {
            (chunk?.decode)(&mut |batch| {
                scan.cancel.check()?;
                let frame = projection.frame(batch)?;
                let is_total = |row| batch.totals.last().is_some_and(|total| total.index == row);
                for (operand, survey) in operands.iter().zip(&mut surveys) {
                    let cells = &frame.fields[operand.field];
                    for row in (0..batch.len).filter(|row| !is_total(*row)) {
                        if rows + row >= SAMPLE_ROWS && is_done((operand, survey)) {
                            break;
                        }
                        survey.add(operand.reading.trim(cells.get(row)), frame.number(row));
                    }
                }
                rows += batch.len;
                let is_open = is_thorough && !operands.iter().zip(&surveys).all(is_done);
                wants_more = rows < SAMPLE_ROWS || is_open;
                Ok(wants_more)
            })?;
        }
        let is_enough = is_thorough || operands.iter().zip(&surveys).all(is_done);
        if is_enough { Ok(surveys) } else { Err(self.unsettled()) }
    }
}
