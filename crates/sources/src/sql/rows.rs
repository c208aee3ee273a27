//! A database's table as the executor sees it: which queries the engine runs, and running them.

use std::sync::Arc;

use resourcery_core::{
    self as core, Batch, BulkScan, Cancel, Cell, Chunks, ColumnType, Content, Cursor, Masker,
    Place, Query, Request, Result, Rows, Scan, ScanEnd, Schema, Term,
};

use super::dialect::Dialect;
use super::encode::Layout;
use super::engine::{self, Fetched};
use super::groups::{self, Groups};
use super::keyset::{Keyset, offset_paging_notice, rows_sent};
use super::misfits::Misfits;
use super::selection::{Filter, Selection, is_misread};
use super::table::Table;
use super::{Db, stream, terms};

pub(super) struct TableRows {
    db: Arc<Db>,
    table: Table,
    schema: Schema,
    /// Present if the rows are masked, in which case their cursors must hold no secret either.
    masker: Option<Masker>,
    misfits: Misfits,
}

impl TableRows {
    /// In a table of settings, the column before `value` is what marks a value as a secret. The
    /// executor reads both, so it must run a query that shows the one without the other.
    fn separates_value_from_name(&self, query: &Query) -> bool {
        let is_value = |column: &core::Column| {
            column.name.eq_ignore_ascii_case("value")
                && matches!(column.kind, ColumnType::Text | ColumnType::Inferred)
        };
        let pair = self.schema.columns.windows(2).find(|pair| is_value(&pair[1]));
        let Some([name, value]) = pair.filter(|_| self.masker.is_some()) else { return false };
        query.columns.iter().enumerate().any(|(index, term)| {
            let previous = query.columns[..index].last().and_then(Term::as_column);
            let follows_name = term.as_column().is_some() && previous == Some(&name.name);
            term.field.as_ref().is_some_and(|field| field.column == value.name)
                && !term.is_count()
                && !follows_name
        })
    }

    pub(super) fn new(db: &Arc<Db>, table: Table, masker: Option<Masker>) -> Self {
        let schema = table.schema(db.dialect);
        Self { db: db.clone(), table, schema, masker, misfits: Misfits::default() }
    }

    pub(super) async fn read(db: &Arc<Db>, label: &str, request: &Request<'_>) -> Result<Content> {
        let rows = Self::new(db, db.unlinked_table(label).await?, request.masker.cloned());
        let query = Query::parse(&rows.schema, request.vars)?;
        // Refuse a value of the wrong type now, so that another route can be tried.
        for filter in query.filters.iter().filter(|filter| filter.term.aggregate.is_none()) {
            let column = terms::of_row(db.dialect, &rows.table, &filter.term);
            column.map(|column| Filter::of(&column, filter)).transpose()?;
        }
        Ok(Content::Table(Arc::new(rows), query))
    }

    fn fetch(&self, query: &engine::Query, cancel: &Cancel) -> Result<Fetched> {
        cancel.wait_for(async { Ok(self.db.pool.run(query).await?) })
    }

    /// What may make the rows other than the caller expects. `is_shown` is false for an aggregate,
    /// which does not show that rows are missing.
    fn notices(&self, selection: &Selection, is_empty: bool, is_shown: bool) -> Vec<String> {
        let hidden = self.table.name.row_security_note().filter(|_| is_empty || !is_shown);
        let notes = hidden.into_iter().map(|note| note + ".");
        notes.chain(selection.notices(self.db.dialect, is_empty)).collect()
    }

    fn scan_rows<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let (dialect, sent) = (self.db.dialect, rows_sent(scan.from)?);
        let keyset = Keyset::new(&self.table, Selection::new(dialect, &self.table, scan.query)?);
        let names = match &scan.query.columns[..] {
            [] => Vec::from_iter(self.table.columns.iter().map(|column| column.name.clone())),
            terms => terms.iter().map(|term| term.label.clone()).collect(),
        };
        let (select, offset) = keyset.select(dialect, scan.from)?;
        let limit = row_limit(&scan, sent, names.iter());
        let mut fetched = self.fetch(&select.finish(limit, offset, scan.room), scan.cancel)?;
        let positions =
            Vec::from_iter(fetched.rows.iter_mut().map(|row| row.split_off(names.len())));
        fetched.columns = names;

        Ok(Layout::new(&fetched, |_, _| true).scan(
            fetched,
            sent,
            move |count, has_more, mut notices| {
                let position = count.checked_sub(1).map(|last| &positions[last][..]);
                let (next, has_position) =
                    keyset.cursor(sent + count as u64, position, self.masker.as_ref())?;
                if scan.from.is_none() {
                    notices.extend(self.notices(&keyset.selection, count == 0, true));
                }
                if has_more || scan.from.is_some() {
                    notices.extend(keyset.notice((has_more && !has_position) || offset > 0));
                }
                Ok(ScanEnd { next: has_more.then_some(next), next_page: None, notices })
            },
        ))
    }

    /// Groups are paged by offset, so that their cursor holds none of their values.
    fn scan_groups<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let (groups, sent) =
            (Groups::new(self.db.dialect, &self.table, scan.query)?, rows_sent(scan.from)?);
        let limit = row_limit(&scan, sent, scan.query.columns.iter().map(|term| &term.label));
        let mut fetched = self.fetch(&groups.statement(limit, sent, scan.room)?, scan.cancel)?;
        groups.convert(&mut fetched);
        let is_nothing = |(cell, term): (&Cell, &Term)| {
            term.aggregate.is_some() && matches!(cell, Cell::Null | Cell::Integer(0))
        };
        let is_empty =
            fetched.rows.iter().all(|row| row.iter().zip(&scan.query.columns).all(is_nothing));

        Ok(Layout::new(&fetched, |_, _| true).scan(
            fetched,
            sent,
            move |count, has_more, mut notices| {
                if scan.from.is_none() {
                    notices.extend(self.notices(&groups.rows, is_empty, false));
                }
                notices.extend(
                    has_more.then(|| {
                        offset_paging_notice("The answer is computed again for each part")
                    }),
                );
                Ok(ScanEnd::at(
                    has_more.then(|| Place::of_row(sent + count as u64)),
                    Vec::new(),
                    notices,
                ))
            },
        ))
    }

    /// The parts of the rows at `from`, all from one statement. A sample has just one part.
    fn parts<'a>(
        &'a self,
        keyset: &Keyset,
        from: Option<&Cursor>,
        is_sample: bool,
        cancel: &'a Cancel,
    ) -> Result<Box<dyn Iterator<Item = Result<Fetched>> + 'a>> {
        let (select, offset) = keyset.select(self.db.dialect, from)?;
        if !is_sample {
            let query = select.finish(u64::MAX, offset, 0);
            return Ok(Box::new(stream::parts(&self.db.pool, query, 0, cancel)));
        }
        let mut part =
            self.fetch(&select.finish(Batch::ROWS as u64, offset, Batch::BYTES), cancel)?;
        part.has_more |= part.rows.len() == Batch::ROWS;
        Ok(Box::new(std::iter::once(Ok(part))))
    }
}

/// More rows than fit in the part, unless the query's own limit is lower. With a `LIMIT`, the
/// engine need not sort every row.
fn row_limit<'a>(scan: &Scan, sent: u64, names: impl Iterator<Item = &'a String>) -> u64 {
    let min_row_bytes: usize = names.map(|name| name.len() + 5).sum();
    let rows_left = scan.query.limit.map_or(u64::MAX, |limit| limit.saturating_sub(sent));
    rows_left.min(((scan.room / min_row_bytes.max(1)) as u64).saturating_add(2))
}

impl core::Table for TableRows {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn prepare(&self, query: &Query, cancel: &Cancel) -> Result<()> {
        match self.db.dialect {
            Dialect::Sqlite => {
                self.misfits.search(&self.table, query, |sql| self.fetch(sql, cancel))
            }
            _ => Ok(()),
        }
    }

    fn runs(&self, query: &Query) -> bool {
        let (dialect, table) = (self.db.dialect, &self.table);
        if self.misfits.spoil(table, query)
            || self.separates_value_from_name(query)
            || query.filters.iter().any(|filter| is_misread(dialect, table, filter))
        {
            return false;
        }
        if query.is_grouped() {
            return groups::can_compute(dialect, table, query);
        }
        // Only an aggregate makes it worth searching all of a SQLite table for unusual dates.
        let is_unchecked = |term: &Term| dialect == Dialect::Sqlite && term.unit.is_some();
        query
            .terms()
            .all(|term| terms::of_row(dialect, table, term).is_some() && !is_unchecked(term))
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        if scan.query.is_grouped() { self.scan_groups(scan) } else { self.scan_rows(scan) }
    }

    fn chunks<'a>(&'a self, bulk: BulkScan<'a>) -> Result<Chunks<'a>> {
        let query = Query { filters: bulk.filters.to_vec(), ..Query::default() };
        let mut selection = Selection::new(self.db.dialect, &self.table, &query)?;
        selection.columns = bulk.columns.iter().map(|at| self.table.columns[*at].clone()).collect();
        let (keyset, width) = (Keyset::new(&self.table, selection), bulk.columns.len());
        let is_counted_off = keyset.select(self.db.dialect, bulk.from)?.1 > 0;
        let mut parts = self.parts(&keyset, bulk.from, bulk.is_sample, bulk.cancel)?;

        let mut next = Some(bulk.from.cloned());
        let mut read = move |start: Option<Cursor>, next: &mut Option<_>| {
            let mut part = parts.next();
            if part.is_none() {
                // The sample was not enough.
                parts = self.parts(&keyset, start.as_ref(), false, bulk.cancel)?;
                part = parts.next();
            }
            let (part, sent) = (part.transpose()?.unwrap_or_default(), rows_sent(start.as_ref())?);
            if part.has_more {
                let position = part.rows.last().map(|row| &row[width..]);
                let sent = sent + part.rows.len() as u64;
                *next = Some(Some(keyset.cursor(sent, position, self.masker.as_ref())?.0));
            }
            let mut notices =
                self.notices(&keyset.selection, sent == 0 && part.rows.is_empty(), false);
            notices.extend(part.notice());
            notices.extend(keyset.notice(true).filter(|_| is_counted_off));
            Ok(stream::chunk(part, width, sent, start, notices))
        };
        Ok(Box::new(std::iter::from_fn(move || Some(read(next.take()?, &mut next)))))
    }

    fn version(&self, cancel: &Cancel) -> Result<Option<u64>> {
        cancel.wait_for(self.db.version(Some(&self.table))).map(Some)
    }
}
