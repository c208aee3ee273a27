//! The rows that pass a query's filters, with the type of every field that the query uses.

use indexmap::IndexSet;

use super::filter::{self, Test};
use super::frame::{Frame, Projection};
use super::job::Job;
use super::notes::{Example, Notes};
use super::operand::{CellReader, Operand, Operands};
use super::parallel::map_in_order;
use super::reading::Kind;
use super::survey::Demand;
use crate::{
    Batch, Bounds, BulkScan, Cancel, Chunk, Cursor, Error, Filter, Query, Result, TotalRow,
    count_markers, did_you_mean,
};

/// The matching rows of one batch.
pub(super) struct Matches<'a> {
    pub(super) cells: CellReader<'a>,
    /// Their indexes. This stays empty if the query uses no field.
    pub(super) rows: &'a [usize],
    pub(super) count: usize,
    /// The number of the chunk, and of the chunk's rows before this batch.
    pub(super) position: (u64, u64),
}

/// A chunk that a scan can start with, and its number.
pub(super) type Start = (u64, Cursor);

/// What is made of the matching rows: a state for each chunk, and then one for all.
pub(super) trait Consumer: Sync {
    type State: Send;

    fn new_state(&self) -> Self::State;

    /// Returns whether more rows are needed. It runs on any thread.
    fn add(&self, state: &mut Self::State, matches: &mut Matches) -> Result<bool>;
}

/// A scan of a table that is ready to run.
pub(super) struct FilteredScan<'a> {
    job: Job<'a>,
    projection: Projection<'a>,
    pub(super) operands: Vec<Operand>,
    /// The filters that the table applies.
    pushed: Vec<Filter>,
    /// The others, each with its operand.
    tests: Vec<(usize, Test)>,
    /// Whether a last row of totals is left out.
    pub(super) skips_totals: bool,
    /// Whether the first chunk may be all that is needed.
    pub(super) may_stop_early: bool,
    /// Where to start, if not at the table's first row.
    pub(super) start: Option<Start>,
    /// The number of the first chunk that is needed.
    pub(super) first_needed: u64,
}

impl<'a> FilteredScan<'a> {
    /// Adds the query's filters on rows to `operands`, and finds the types of them all.
    pub(super) fn new(job: Job<'a>, operands: Operands) -> Result<Self> {
        Self::with_fallback(job, operands, |_, error| Err(error))
    }

    /// As [`FilteredScan::new`]. `fallback` may give a type to the operand at an index that has none.
    pub(super) fn with_fallback(
        job: Job<'a>,
        mut operands: Operands,
        fallback: impl FnMut(usize, Error) -> Result<Kind>,
    ) -> Result<Self> {
        let on_rows = job.query.filters.iter().filter(|filter| filter.term.aggregate.is_none());
        let (pushed, own): (Vec<_>, Vec<_>) = on_rows.cloned().partition(|filter| {
            job.table.runs(&Query { filters: vec![filter.clone()], ..Query::default() })
        });
        let add = |filter: &Filter| operands.add(&filter.term, filter::demand(filter));
        let tested = Vec::from_iter(own.iter().map(add));
        let mut filtered = Self {
            job,
            projection: Projection::new(
                job.table.schema(),
                operands.fields.into_iter().collect(),
                job.masking,
            ),
            operands: operands.all,
            pushed,
            tests: Vec::new(),
            skips_totals: false,
            may_stop_early: false,
            start: None,
            first_needed: 0,
        };
        filtered.find_types(fallback)?;
        for (index, filter) in tested.into_iter().zip(&own) {
            let operand = &mut filtered.operands[index];
            if let Kind::Time(_) = operand.kind() {
                operand.unit = filter.period();
            }
            filtered.tests.push((index, Test::new(filter, operand.kind(), operand.is_declared)?));
        }
        Ok(filtered)
    }

    fn name(&self, operand: &Operand) -> String {
        self.projection.fields[operand.field].as_ref().map(|field| field.name()).unwrap_or_default()
    }

    fn bulk_scan<'b>(&'b self, cancel: &'b Cancel) -> BulkScan<'b> {
        let (columns, filters) = (&self.projection.columns, &self.pushed);
        BulkScan { columns, filters, from: None, is_sample: false, may_match: &|_, _| true, cancel }
    }

    fn find_types(&mut self, mut fallback: impl FnMut(usize, Error) -> Result<Kind>) -> Result<()> {
        let Job { table, query, masking, .. } = self.job;
        let open = Vec::from_iter(self.operands.iter().filter(|operand| !operand.is_declared));
        if open.is_empty() {
            return Ok(());
        }
        let surveys = self.job.survey(self.bulk_scan(masking.cancel), &self.projection, &open)?;
        let names = Vec::from_iter(open.iter().map(|operand| self.name(operand)));
        let open = self.operands.iter_mut().enumerate().filter(|(_, operand)| !operand.is_declared);
        for (((index, operand), survey), name) in open.zip(surveys).zip(names) {
            let kind =
                survey.finish(operand.demand, query, (&name, &operand.label), table.schema());
            operand.reading.kind = kind.or_else(|error| fallback(index, error))?;
            operand.has_codes = survey.has_codes;
        }
        Ok(())
    }

    fn may_match(&self, column: usize, bounds: &Bounds) -> bool {
        let name = self.job.table.schema().columns.get(column).map(|column| &column.name);
        let may_pass = |(operand, test): &(usize, Test)| {
            let Operand { field, reading, unit, .. } = &self.operands[*operand];
            let field = self.projection.fields[*field].as_ref();
            let is_on_column =
                field.is_some_and(|own| Some(&own.column) == name && own.path.is_empty());
            !is_on_column || test.may_pass(*reading, *unit, bounds)
        };
        self.tests.iter().all(may_pass) || !self.projection.may_use(column, bounds)
    }

    /// Gives `merge` the state of each chunk and where that chunk starts, until it returns false.
    /// Returns the notices.
    pub(super) fn consume<C: Consumer>(
        &self,
        consumer: &C,
        mut merge: impl FnMut(C::State, Option<Start>) -> Result<bool>,
    ) -> Result<Vec<String>> {
        let stop = &self.job.masking.cancel.child();
        let Self { start, first_needed, .. } = self;
        let may_match = |at, bounds: &Bounds| self.may_match(at, bounds);
        let from = start.as_ref().map(|(_, cursor)| cursor);
        let chunks = self.job.table.chunks(BulkScan {
            from,
            may_match: &may_match,
            ..self.bulk_scan(stop)
        })?;
        let first = start.as_ref().map_or(0, |(number, _)| *number);
        let chunks = (first..=u64::MAX).zip(chunks).map(|(number, chunk)| Ok((number, chunk?)));
        let chunks =
            chunks.filter(|chunk| !matches!(chunk, Ok((number, _)) if number < first_needed));

        let work = |(number, Chunk { start, mut notices, decode }): (u64, Chunk)| {
            let (mut state, mut notes) = (consumer.new_state(), Notes::new(self.operands.len()));
            let mut position = (number, 0);
            decode(&mut |batch| {
                stop.check()?;
                notices.extend_from_slice(&batch.notices);
                let wants_more =
                    self.feed(batch, position, &mut notes, |rows| consumer.add(&mut state, rows));
                position.1 += batch.len as u64;
                wants_more
            })?;
            Ok((state, start.map(|cursor| (number, cursor)), notes, notices))
        };
        let (mut all, mut of_table) = (Notes::new(self.operands.len()), IndexSet::new());
        let is_complete = map_in_order(
            chunks,
            self.may_stop_early,
            stop,
            work,
            |(state, start, notes, notices)| {
                all.merge(notes);
                of_table.extend(notices);
                merge(state, start)
            },
        )?;
        let is_complete = is_complete && start.is_none() && *first_needed == 0;
        self.notices(&all, of_table, is_complete)
    }

    /// Gives `take` the matching rows on this thread, until it returns false. Returns the notices.
    pub(super) fn each_batch(
        &self,
        mut take: impl FnMut(&mut Matches) -> Result<bool>,
    ) -> Result<Vec<String>> {
        let (cancel, may_match) =
            (self.job.masking.cancel, |at, bounds: &Bounds| self.may_match(at, bounds));
        let mut chunks =
            self.job.table.chunks(BulkScan { may_match: &may_match, ..self.bulk_scan(cancel) })?;
        let (mut notes, mut of_table) = (Notes::new(self.operands.len()), IndexSet::new());
        let (mut position, mut wants_more) = ((0, 0), true);
        while wants_more && let Some(Chunk { notices, decode, .. }) = chunks.next().transpose()? {
            of_table.extend(notices);
            decode(&mut |batch| {
                cancel.check()?;
                of_table.extend(batch.notices.iter().cloned());
                wants_more = self.feed(batch, position, &mut notes, &mut take)?;
                position.1 += batch.len as u64;
                Ok(wants_more)
            })?;
        }
        self.notices(&notes, of_table, false)
    }

    /// Gives `take` the rows of `batch` that pass the filters.
    fn feed(
        &self,
        batch: &Batch,
        position: (u64, u64),
        notes: &mut Notes,
        take: impl FnOnce(&mut Matches) -> Result<bool>,
    ) -> Result<bool> {
        let frame = &self.projection.frame(batch)?;
        self.note_fields(frame, notes);
        let totals = if self.skips_totals { &batch.totals[..] } else { &[] };
        let is_first = |total: &TotalRow| (position, total.index) == ((0, 0), 0);
        let last =
            totals.iter().find(|total| total.is_last && total.is_certain() && !is_first(total));
        let mut len = batch.len;
        if let Some(total) = last {
            // Only footnotes can follow it.
            len = total.index;
            notes.last_total = Some(Example::new(frame.number(total.index), &total.label));
        }
        notes.rows += len as u64;
        let mut rows = Vec::from_iter(if self.operands.is_empty() { 0..0 } else { 0..len });
        let mut cells = CellReader { frame, operands: &self.operands, notes };
        for (operand, test) in &self.tests {
            test.retain(&mut rows, &mut cells, *operand);
        }
        let is_counted =
            |row: usize| row < len && (self.tests.is_empty() || rows.binary_search(&row).is_ok());
        for total in totals.iter().filter(|total| is_counted(total.index)) {
            cells.notes.other_totals.add(frame.number(total.index), &total.label);
        }
        let count = if self.operands.is_empty() { len } else { rows.len() };
        cells.notes.matches += count as u64;
        let wants_more = take(&mut Matches { cells, rows: &rows, count, position })?;
        match notes.is_unsettled() {
            true => Err(self.job.unsettled()),
            false => Ok(wants_more),
        }
    }

    fn note_fields(&self, frame: &Frame, notes: &mut Notes) {
        for (Operand { field, .. }, notes) in self.operands.iter().zip(&mut notes.operands) {
            notes.is_found |= frame.is_found[*field];
            if notes.keys_instead.is_empty() {
                notes.keys_instead.clone_from(&frame.keys_instead[*field]);
            }
            let has_markers = || count_markers(frame.fields[*field].text().as_bytes()) > 0;
            notes.is_masked =
                notes.is_masked || (self.job.masking.mask.0.is_some() && has_markers());
        }
    }

    fn notices(
        &self,
        notes: &Notes,
        of_table: IndexSet<String>,
        is_complete: bool,
    ) -> Result<Vec<String>> {
        let schema = self.job.table.schema();
        let mut notices = notes.notices_on_totals(schema);
        for (index, (operand, own)) in self.operands.iter().zip(&notes.operands).enumerate() {
            let name = self.name(operand);
            if !own.is_found && notes.rows > 0 {
                let keys = Vec::from_iter(own.keys_instead.iter().map(String::as_str));
                let hint = did_you_mean(name.rsplit('.').next().unwrap_or_default(), &keys);
                if is_complete && self.pushed.is_empty() {
                    return Err(Error::invalid(format!("no row has `{name}`; {hint}")));
                }
                notices.push(format!("None of these rows has `{name}`; {hint}."));
            }
            let test = self.tests.iter().find(|(tested, _)| *tested == index).map(|(_, test)| test);
            let is_shown_only = test.is_none() && operand.demand == Demand::Nothing;
            if !is_shown_only {
                notices.extend(own.notices(&name, operand.reading.kind.noun(), schema));
            }
            if own.has_clock && test.is_some_and(Test::cuts_a_day) {
                notices.push(Filter::midnight_notice(&name));
            }
        }
        if is_complete && notes.matches == 0 && notes.rows > 0 {
            notices.push(
                "No row matches. like.*TEXT* finds part of a text in any case, and `as=stats` without `where` shows the values that there are."
                    .into(),
            );
        }
        let all = notices.into_iter().chain(of_table).chain(self.job.table.notices());
        Ok(IndexSet::<_>::from_iter(all).into_iter().collect())
    }
}
