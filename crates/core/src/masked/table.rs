//! The rows of any table, as masked JSON.

use std::ops::Range;
use std::sync::Arc;

use resourcery_json::{Finder, Path, Stopped};

use super::context::Context;
use super::file::MaskedFile;
use crate::execute::{self, execute};
use crate::format::malformed_notice;
use crate::pattern::json_path::{self, RequestHost};
use crate::{
    Cancel, Cursor, Error, Filter, Json, Mask, Place, Query, Result, Row, Rows, Scan, ScanEnd,
    Schema, Syntax, Table,
};

/// How much of a file one part searches, so that a rare match gives short parts, not a timeout.
const MAX_SCANNED: u64 = 32 * 1024 * 1024;
/// A source's rows are masked this many bytes at a time, which is much faster than one by one.
const BATCH: usize = 1024 * 1024;

#[derive(Clone)]
pub(crate) struct MaskedTable {
    pub(super) table: Arc<dyn Table>,
    pub(super) query: Query,
    pub(crate) mask: Mask,
    pub(super) needs_masking: bool,
    /// The file that a format reads the rows from, if any.
    pub(crate) file: Option<MaskedFile>,
    /// Present if each row is replaced by the values that `select` finds in it.
    pub(crate) select: Option<Arc<Select>>,
    pub(crate) max_rows: u64,
    /// Whether a later part may start at the place in the file that its next-URI names.
    pub(crate) may_seek: bool,
    pub(crate) format: RowFormat,
    /// The notice for an answer without rows.
    pub(crate) empty_notice: Option<String>,
}

/// How rows are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowFormat {
    Json,
    Markdown,
    Csv,
}

/// A JSONPath that can be run on one row at a time.
pub(crate) struct Select {
    pub(crate) text: String,
    pub(crate) path: Path,
    /// The URI that asks the same with `where`, which reads text as numbers, if there is one.
    pub(crate) as_where: Option<String>,
}

/// Takes the rows of one part.
pub(crate) trait RowSink {
    /// Takes one row. Rows keep coming until they are more than the scan's room.
    fn push(&mut self, json: &str, place: Place);

    /// Called after the last row. Returns the place of the first row that does not fit, if any.
    fn close(&mut self, _columns: Vec<String>) -> Result<Option<Place>> {
        Ok(None)
    }
}

/// Collects the elements of a compact array, without its brackets.
impl RowSink for String {
    fn push(&mut self, json: &str, _: Place) {
        self.extend([if self.is_empty() { "" } else { "," }, json]);
    }
}

impl MaskedTable {
    pub(super) fn new(table: Arc<dyn Table>, query: Query, mask: Mask) -> Self {
        Self {
            table,
            query,
            mask,
            needs_masking: true,
            file: None,
            select: None,
            max_rows: u64::MAX,
            may_seek: true,
            format: RowFormat::Json,
            empty_notice: None,
        }
    }

    /// A table whose rows are made from masked content.
    pub(crate) fn of_masked(table: Arc<dyn Table>, mask: Mask) -> Self {
        Self { needs_masking: false, ..Self::new(table, Query::default(), mask) }
    }

    pub(crate) fn schema(&self) -> &Schema {
        self.table.schema()
    }

    /// Whether the answer is a bare array of a source's rows, as from a database.
    pub(crate) fn is_source_rows(&self) -> bool {
        self.file.is_none() && self.schema().wrapper.is_none()
    }

    pub(crate) fn drop_default_limit(&mut self) {
        if let Some(whole) = self.table.without_default_limit() {
            self.table = whole;
        }
    }

    pub(crate) fn query(&self) -> &Query {
        &self.query
    }

    pub(crate) fn version(&self, cancel: &Cancel) -> Result<Option<u64>> {
        self.table.version(cancel)
    }

    /// Gives `sink` about `room` bytes of rows, starting at `from`. Returns where the rest starts.
    pub(crate) fn scan(
        &self,
        from: Option<&Cursor>,
        room: usize,
        is_whole: bool,
        sink: &mut dyn RowSink,
        cx: &mut Context,
    ) -> Result<Option<Cursor>> {
        let end = self.scan_part(from, room, is_whole, sink, cx.cancel)?;
        cx.notify(
            self.query
                .filters
                .iter()
                .find_map(Filter::mistake_notice)
                .into_iter()
                .chain(end.notices),
        );
        cx.next_page = end.next_page.or(cx.next_page.take());
        Ok(end.next)
    }

    pub(super) fn scan_part(
        &self,
        from: Option<&Cursor>,
        room: usize,
        is_whole: bool,
        sink: &mut dyn RowSink,
        cancel: &Cancel,
    ) -> Result<ScanEnd> {
        let rest = self.delegated(&self.query, cancel)?;
        rest.as_ref().unwrap_or(self).scan_here(from, room, is_whole, sink, cancel)
    }

    fn scan_here(
        &self,
        from: Option<&Cursor>,
        room: usize,
        is_whole: bool,
        sink: &mut dyn RowSink,
        cancel: &Cancel,
    ) -> Result<ScanEnd> {
        let unplaced =
            from.filter(|_| !self.may_seek && self.file.is_some()).map(execute::without_start);
        let from = unplaced.as_ref().or(from);
        let table = self.specialised(&self.query, true);
        let mut rows =
            self.rows(&*table, Scan { query: &self.query, from, room, is_whole, cancel })?;
        let start = from.map(|from| from.place).unwrap_or_default();
        let max_offset = if is_whole { u64::MAX } else { start.offset.saturating_add(MAX_SCANNED) };
        let path = self.select.as_ref().map(|select| &select.path);
        let wanted = path.and_then(Path::elements).unwrap_or(0..self.max_rows);
        let host = RequestHost::new(cancel);
        let finder = path.map(|path| Finder::new(path, &host));
        let mut feeder = Feeder { sink, finder, room, size: 0, to_skip: start.match_index };

        let (mut stop, mut is_malformed) = (wanted.is_empty().then_some(Stop::Enough), false);
        while stop.is_none() {
            // Once the room is full, one more row tells whether any are left. A file's rows are
            // masked one by one, so that the result does not depend on where a part starts.
            let size = if feeder.size > room || self.file.is_some() { 0 } else { room.min(BATCH) };
            let mut batch = Batch::read(&mut rows, &wanted, max_offset, size);
            is_malformed |= self.file.is_some() && batch.lines.contains('\u{FFFD}');
            if self.needs_masking {
                batch.lines = self.mask.text(batch.lines, &Syntax::Json, cancel)?;
            }
            let mut lines = batch.lines.split('\n').zip(batch.places);
            stop = lines.find_map(|(row, place)| feeder.add(row, place)).or(batch.stop);
            host.check()?;
        }

        // A header tells the columns even of an answer that has no rows.
        let has_header =
            (self.file.is_some() || self.format == RowFormat::Csv) && self.select.is_none();
        let known = rows.columns.iter().filter(|column| has_header && !column.is_sparse);
        let known = known.map(|column| self.mask.message(&column.name)).collect();
        let has_enough = matches!(stop, Some(Stop::Enough));
        let unused = match (feeder.sink.close(known)?, stop) {
            (Some(place), _) | (None, Some(Stop::Before(place))) => Some(place),
            (None, Some(Stop::Failed(error))) => return Err(error),
            (None, _) => None,
        };
        let mut end = (rows.finish)(unused)?;
        end.next.take_if(|_| has_enough && unused.is_none());

        let notices = &mut end.notices;
        if let Some(file) = self.file.as_ref().filter(|_| is_malformed) {
            notices.push(malformed_notice(file.input(0)?.encoding(None)?));
        }
        if let Some(caveat) = feeder.finder.as_ref().and_then(Finder::caveat) {
            notices.push(json_path::explain(caveat, self.schema().is_all_text));
            let uri = self.select.as_ref().and_then(|select| select.as_where.as_ref());
            notices.extend(uri.map(|uri| format!("To compare by the column's type, read {uri}")));
        } else if feeder.size == 0 && from.is_none() && end.next.is_none() {
            notices.extend(self.empty_notice.clone());
        }
        notices.iter_mut().for_each(|notice| *notice = self.mask.message(notice));
        Ok(end)
    }

    /// The rows of one part. What a table computes itself has lost the name that marks it as a
    /// secret, so that is masked here by the name of its field.
    fn rows<'a>(&'a self, table: &'a dyn Table, scan: Scan<'a>) -> Result<Rows<'a>> {
        let masking = self.masking(scan.cancel);
        if !self.query.is_plain() {
            table.prepare(&self.query, scan.cancel)?;
        }
        let is_masked = execute::is_needed(table, &self.query);
        let rows = execute(table, scan, masking)?;
        if is_masked {
            return Ok(rows);
        }
        let mask = move |mut row: Row| {
            for (cell, term) in row.cells.iter_mut().zip(&self.query.columns) {
                if let Some(field) =
                    term.field.as_ref().filter(|_| !term.is_count() && term.as_column().is_none())
                {
                    masking.computed(cell, field)?;
                }
            }
            Ok(row)
        };
        Ok(Rows { iter: Box::new(rows.iter.map(move |row| mask(row?))), ..rows })
    }

    /// About `room` bytes of the first rows as one compact array, and whether those are all.
    pub(crate) fn first_rows(
        &self,
        room: usize,
        is_whole: bool,
        cx: &mut Context,
    ) -> Result<(String, bool)> {
        let mut rows = String::new();
        let is_all = self.scan(None, room, is_whole, &mut rows, cx)?.is_none();
        rows.insert(0, '[');
        // Formats give compact rows, but a database's JSON cells may have spaces.
        Ok((if self.file.is_some() { rows + "]" } else { Json::compact(rows + "]")? }, is_all))
    }
}

/// Why a scan reads no more rows.
enum Stop {
    End,
    /// No later row is wanted.
    Enough,
    /// The rest is left for a later part.
    Before(Place),
    /// The next row cannot be read. That matters only if all rows before it fit in the part.
    Failed(Error),
}

/// Rows that are masked together, as one line of JSON each.
#[derive(Default)]
struct Batch {
    lines: String,
    places: Vec<Place>,
    stop: Option<Stop>,
}

impl Batch {
    /// Reads the rows whose numbers are `wanted`, until they are more than `size` bytes.
    fn read(rows: &mut Rows, wanted: &Range<u64>, max_offset: u64, size: usize) -> Self {
        let mut batch = Self::default();
        while batch.stop.is_none() && batch.lines.len() <= size {
            batch.stop = match rows.iter.next() {
                None => Some(Stop::End),
                Some(Err(error)) => Some(Stop::Failed(error)),
                Some(Ok(row)) if row.place.offset > max_offset => {
                    Some(Stop::Before(Place { match_index: 0, ..row.place }))
                }
                Some(Ok(row)) => {
                    let place = row.place;
                    if wanted.contains(&place.row) {
                        batch.places.push(place);
                        batch.lines.extend([&row.into_json(&rows.columns), "\n"]);
                    }
                    (place.row.saturating_add(1) >= wanted.end).then_some(Stop::Enough)
                }
            };
        }
        batch
    }
}

/// Gives a sink each row, or the values that `select` finds in it, until `size` is over `room`.
struct Feeder<'a> {
    sink: &'a mut dyn RowSink,
    finder: Option<Finder<'a>>,
    room: usize,
    size: usize,
    /// How many values of the first row were in earlier parts.
    to_skip: u64,
}

impl Feeder<'_> {
    fn add(&mut self, row: &str, place: Place) -> Option<Stop> {
        let mut next = Place { match_index: 0, ..place };
        let to_skip = std::mem::take(&mut self.to_skip);
        let mut take = |value: &str| {
            if self.size > self.room {
                return Err(Stopped);
            } else if next.match_index >= to_skip {
                self.size += value.len() + 1;
                self.sink.push(value, next);
            }
            next.match_index += 1;
            Ok(())
        };
        let outcome = match &mut self.finder {
            Some(finder) => finder.find_in_element(row, &mut take),
            None => take(row),
        };
        outcome.is_err().then_some(Stop::Before(next))
    }
}
