//! Asking a masked table a question.

use std::sync::{Arc, OnceLock};

use resourcery_json::{children, unquote};

use super::table::{MaskedTable, RowSink};
use crate::content::table::level;
use crate::execute::{self, Masking};
use crate::mask::is_named_by_neighbour;
use crate::{
    Batch, BatchSink, BulkScan, Cancel, Cell, Chunk, Chunks, ColumnType, Cursor, Place, Query,
    Result, Rows, Scan, ScanEnd, Schema, Table, Term, TotalRow, Vars, total_label,
};

/// How much of one answer is made at a time as the input of another. Each part of a sorted or
/// grouped answer reads the whole table again, so parts are large.
const ANSWER_PART: usize = 4 * 1024 * 1024;

impl MaskedTable {
    /// The answer to the query in `params`, asked of this table's rows.
    ///
    /// Where it can, it joins the table's own query, so that a database still does the work.
    pub(crate) fn ask(self, params: &Vars, cancel: &Cancel) -> Result<Self> {
        let mut table = self.with_filters_delegated(cancel)?.into_askable();
        // The keys of the first rows nearly always do, and finding all keys takes a whole scan.
        let parse = |is_sample| Query::parse(&table.columns(is_sample, cancel)?, params);
        let outer = parse(true).or_else(|_| parse(false))?;
        if !table.query.filters.is_empty() {
            // The table may find that it cannot apply its filters after all.
            table.table.prepare(&table.joined(outer.clone()), cancel)?;
            table = table.into_askable();
        }
        table.query = table.joined(outer);
        Ok(table)
    }

    /// A notice if the query puts log levels in order, since that order is not by severity.
    pub(crate) fn level_order_notice(&self, cancel: &Cancel) -> Result<Option<String>> {
        level::order_notice(&self.query, || execute::discover(&*self.table, true, cancel))
    }

    /// Says how to read the cells of the table's own query, unless that says so itself.
    pub(crate) fn set_spelling(&mut self, settings: &Query) {
        let Query { dates, decimal, .. } = &mut self.query;
        (*dates, *decimal) = (dates.or(settings.dates), decimal.or(settings.decimal));
    }

    /// The table, or its answer as a new table if a further query cannot join its own.
    ///
    /// The executor finds types in all rows, and quotes cells in its errors. So a further query
    /// never joins filters that the executor applies: an alias may rely on those to hide rows.
    pub(crate) fn into_askable(self) -> Self {
        let filters = Query { filters: self.query.filters.clone(), ..Query::default() };
        let has_own_filters = execute::is_needed(&*self.table, &filters);
        // A `value` may be masked only for the column that this query puts before it.
        let is_joinable =
            |term: &Term| term.as_column().is_some_and(|name| !is_named_by_neighbour(name));
        let has_plain_columns = self.query.columns.iter().all(is_joinable);
        if self.is_reshaped() || has_own_filters || !has_plain_columns {
            self.into_input()
        } else {
            self
        }
    }

    /// As [`MaskedTable::into_askable`], for a reader that takes the rows as they come.
    pub(crate) fn into_ordered(self) -> Self {
        if self.query.order.is_empty() { self.into_askable() } else { self.into_input() }
    }

    /// Whether the rows are anything but the table's own that pass some filters.
    fn is_reshaped(&self) -> bool {
        let is_cut = self.query.limit.is_some() || self.query.is_grouped();
        is_cut || self.select.is_some() || self.schema().wrapper.is_some()
    }

    fn into_input(self) -> Self {
        let Schema { name, is_all_text, .. } = self.schema();
        let schema = Schema { name: name.clone(), is_all_text: *is_all_text, ..Schema::default() };
        let query =
            Query { dates: self.query.dates, decimal: self.query.decimal, ..Query::default() };
        let (mask, file, may_seek) = (self.mask.clone(), self.file.clone(), self.may_seek);
        let answer = Answer { table: self, schema, first: OnceLock::new() };
        let mut table = Self::of_masked(Arc::new(answer), mask);
        (table.query, table.file, table.may_seek) = (query, file, may_seek);
        table
    }

    /// The columns of an askable table.
    pub(crate) fn columns(&self, is_sample: bool, cancel: &Cancel) -> Result<Schema> {
        let mut schema = execute::discover(&*self.table, is_sample, cancel)?;
        if !self.query.columns.is_empty() {
            let column = |term: &Term| match schema.find(&term.label) {
                Some(index) => schema.columns[index].clone(),
                None => crate::Column::new(term.label.clone()),
            };
            schema.columns = self.query.columns.iter().map(column).collect();
        }
        Ok(schema)
    }

    /// One query that does what `outer` does to the answer of an askable table.
    fn joined(&self, outer: Query) -> Query {
        let own = self.query.clone();
        let own_order = if outer.is_grouped() { Vec::new() } else { own.order };
        Query {
            columns: if outer.columns.is_empty() { own.columns } else { outer.columns },
            filters: [own.filters, outer.filters].concat(),
            order: [outer.order, own_order].concat(),
            limit: outer.limit,
            dates: outer.dates.or(own.dates),
            decimal: outer.decimal.or(own.decimal),
        }
    }

    /// The same answer, without the filters that the table's store applies. A further query can then
    /// go to the store too.
    pub(crate) fn with_filters_delegated(mut self, cancel: &Cancel) -> Result<Self> {
        let filters = Query { filters: self.query.filters.clone(), ..Query::default() };
        if !filters.is_plain()
            && !self.is_reshaped()
            && let Some((table, rest)) = self.table.delegate(&filters, cancel)?
        {
            (self.table, self.query.filters) = (table, rest.filters);
        }
        Ok(self)
    }

    /// What is left of `query`, if the table's store has done some of it.
    pub(super) fn delegated(&self, query: &Query, cancel: &Cancel) -> Result<Option<Self>> {
        let rest = self.table.delegate(query, cancel)?;
        Ok(rest.map(|(table, query)| Self { table, query, ..self.clone() }))
    }

    /// The table in the form that is quickest for `query`. Without `shows_rows`, a query that has no
    /// columns reads none.
    pub(super) fn specialised(&self, query: &Query, shows_rows: bool) -> Arc<dyn Table> {
        let fields = query.terms().filter_map(|term| term.field.as_ref());
        let names = Vec::from_iter(fields.map(|field| &*field.column));
        let shows_rows = shows_rows && query.columns.is_empty();
        self.table.specialised(&names, shows_rows).unwrap_or_else(|| self.table.clone())
    }

    pub(super) fn masking<'a>(&'a self, cancel: &'a Cancel) -> Masking<'a> {
        Masking { mask: &self.mask, is_done: !self.needs_masking, cancel }
    }

    fn masked(&self, notices: Vec<String>) -> Vec<String> {
        notices.iter().map(|notice| self.mask.message(notice)).collect()
    }

    /// The statistics of the rows as JSON, and the notices.
    pub(crate) fn stats(self, cancel: &Cancel) -> Result<(String, Vec<String>)> {
        let mut table = if self.is_reshaped() { self.into_input() } else { self };
        let mut terms = table.query.columns.clone();
        if terms.is_empty() {
            let columns = table.columns(false, cancel)?.columns.into_iter();
            terms.extend(columns.filter(|one| !one.is_sparse).map(|one| Term::column(&one.name)));
        }
        terms.iter_mut().for_each(|term| term.label = table.mask.message(&term.label));
        table.table.prepare(&table.query, cancel)?;
        let query = Query { columns: terms.clone(), order: Vec::new(), ..table.query.clone() };
        let (sample, figures) = table.table.figures(&query, cancel)?.unzip();
        match sample {
            Some(sample) => (table.table, table.query.filters) = (sample, Vec::new()),
            None => table = table.delegated(&query, cancel)?.unwrap_or(table),
        }
        let rows =
            table.specialised(&Query { columns: terms.clone(), ..table.query.clone() }, false);
        let question = (&*rows, &table.query, table.masking(cancel));
        let (json, notices) = execute::stats(question, &terms, figures.as_ref())?;
        Ok((json, table.masked(notices)))
    }

    /// The types of some columns of an askable table.
    pub(crate) fn column_types(
        &self,
        columns: &[Term],
        cancel: &Cancel,
    ) -> Result<Vec<ColumnType>> {
        let rows =
            self.specialised(&Query { columns: columns.to_vec(), ..self.query.clone() }, false);
        execute::column_types((&*rows, &self.query, self.masking(cancel)), columns)
    }

    /// Gives `visit` the typed cells of each row of an askable table. Returns the notices.
    pub(crate) fn each_row(
        &self,
        query: &Query,
        types: &[ColumnType],
        cancel: &Cancel,
        visit: &mut dyn FnMut(Vec<Cell>) -> bool,
    ) -> Result<Vec<String>> {
        let query = Query { columns: query.columns.clone(), ..self.joined(query.clone()) };
        self.table.prepare(&query, cancel)?;
        let rest = self.delegated(&query, cancel)?;
        let (table, query) = rest.as_ref().map_or((self, &query), |rest| (rest, &rest.query));
        let rows = table.specialised(query, false);
        Ok(self.masked(execute::each_row((&*rows, query, self.masking(cancel)), types, visit)?))
    }
}

/// The masked answer of one table, as a table of JSON rows.
struct Answer {
    table: MaskedTable,
    schema: Schema,
    /// The first part is read to find the columns, the types and then the rows. Each time could
    /// take a pass through the whole table, so it is kept.
    first: OnceLock<Arc<(Batch, ScanEnd)>>,
}

impl RowSink for Batch {
    fn push(&mut self, json: &str, _: Place) {
        self.columns[0].push_value(&Cell::Json(json.to_owned()));
        self.len += 1;
    }
}

impl Answer {
    fn chunk(&self, from: Option<Cursor>, cancel: &Cancel) -> Result<(Chunk<'_>, Option<Cursor>)> {
        let part = match (&from, self.first.get()) {
            (None, Some(first)) => first.clone(),
            (None, None) => {
                self.part(None, cancel).map(|first| self.first.get_or_init(|| first).clone())?
            }
            (Some(from), _) => self.part(Some(from), cancel)?,
        };
        let (notices, next) = (part.1.notices.clone(), part.1.next.clone());
        let decode = Box::new(move |sink: &mut BatchSink| sink(&part.0).map(drop));
        Ok((Chunk { start: from, notices, decode }, next))
    }

    fn part(&self, from: Option<&Cursor>, cancel: &Cancel) -> Result<Arc<(Batch, ScanEnd)>> {
        let mut batch = Batch::new(1);
        let end = self.table.scan_part(from, ANSWER_PART, true, &mut batch, cancel)?;
        batch.rows_before = from.map_or(0, |from| from.place.row);
        for index in (0..batch.len).filter(|_| self.schema.is_all_text) {
            let row = batch.columns[0].get(index).text();
            let strings = children(&row).filter(|child| child.value.starts_with('"'));
            let texts = Vec::from_iter(strings.map(|child| unquote(child.value)));
            let is_last = index + 1 == batch.len && end.next.is_none();
            let label = total_label(texts.iter().map(|text| &**text)).map(str::to_owned);
            batch.totals.extend(label.map(|label| TotalRow { index, label, is_last }));
        }
        Ok(Arc::new((batch, end)))
    }
}

impl Table for Answer {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        execute::scan_chunks(self, scan)
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        Ok(Chunk::sequence(scan.from, move |from| self.chunk(from, scan.cancel)))
    }

    fn version(&self, cancel: &Cancel) -> Result<Option<u64>> {
        self.table.version(cancel)
    }
}
