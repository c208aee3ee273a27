//! The rows of a query that is declared in the config.
//!
//! A plain read runs the statement as it was written. For a question, the statement becomes a
//! subquery, so that the engine answers as it does for a view.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use resourcery_core::{
    self as core, BulkScan, Cancel, Cell, Chunks, Cursor, Masker, Place, Query, Result, Rows, Scan,
    ScanEnd, Schema,
};

use super::dialect::Dialect;
use super::encode::Layout;
use super::engine::{self, EngineError, Fetched, Take};
use super::family::Family;
use super::keyset::{offset_paging_notice, rows_sent};
use super::rows::TableRows;
use super::statement::{has_order, is_query};
use super::table::{Column, Kind, Subquery, Table};
use super::{Db, stream};

const NO_KEY: &str = "A query has no key to page by";

pub(super) struct QueryRows {
    db: Arc<Db>,
    query: engine::Query,
    /// Whether the statement may sort its rows.
    is_ordered: bool,
    /// Set for the first question. It is `None` if the statement cannot be a subquery.
    as_table: OnceLock<Option<TableRows>>,
    no_columns: Schema,
}

impl QueryRows {
    pub(super) fn new(db: &Arc<Db>, query: engine::Query) -> Self {
        let (is_ordered, no_columns) = (has_order(&query.sql, db.dialect), Schema::default());
        Self { db: db.clone(), query, is_ordered, as_table: OnceLock::new(), no_columns }
    }

    pub(super) async fn fetch(
        &self,
        skip: u64,
        bytes: usize,
    ) -> Result<(Fetched, Layout), EngineError> {
        let query = engine::Query { take: Take::Rows { skip, bytes }, ..self.query.clone() };
        let fetched = self.db.pool.run(&query).await?;
        let layout = self.layout(&fetched);
        Ok((fetched, layout))
    }

    fn layout(&self, fetched: &Fetched) -> Layout {
        Layout::new(fetched, |_, name| !self.db.scope.hides_in_query(&self.query.sql, name))
    }

    /// Asks the engine for the statement's columns, without running it.
    async fn describe(&self) -> Result<Option<TableRows>> {
        let (dialect, engine::Query { sql, params, .. }) = (self.db.dialect, &self.query);
        if !is_query(sql, dialect) {
            return Ok(None);
        }
        let empty = format!("SELECT * FROM ({sql}\n) AS t LIMIT 0");
        let Fetched { columns: names, types, .. } =
            match self.db.pool.run(&engine::Query { sql: empty, ..self.query.clone() }).await {
                Err(EngineError::Rejected(_)) => return Ok(None),
                outcome => outcome?,
            };
        // SQLite names a second `id` `id:1`, which `hide` would not know.
        let mut seen = HashSet::new();
        if names.iter().any(|name| name.contains(':') || !seen.insert(name.to_lowercase())) {
            return Ok(None);
        }
        let shown = names
            .into_iter()
            .zip(types)
            .filter(|(name, _)| !self.db.scope.hides_in_query(sql, name));
        let columns = Vec::from_iter(shown.map(|(name, type_name)| Column {
            name,
            kind: Kind::of(dialect, &type_name),
            family: Family::of(dialect, &type_name),
            type_name,
            is_dynamically_typed: dialect == Dialect::Sqlite,
            is_nullable: true,
            ..Column::default()
        }));
        let subquery = Some(Subquery { sql: sql.clone(), params: params.clone() });
        // The rows may be masked. Without a key, their cursors hold no value that needs more care.
        let masker = Some(Masker::default());
        let table = Table { columns, subquery, ..Table::default() };
        Ok((!table.columns.is_empty()).then(|| TableRows::new(&self.db, table, masker)))
    }

    fn as_table(&self) -> Option<&TableRows> {
        self.as_table.get()?.as_ref()
    }

    /// MySQL and MariaDB ignore the order of a subquery. The others keep it unless they sort again.
    fn keeps_order(&self) -> bool {
        !self.is_ordered || self.db.dialect != Dialect::Mysql
    }

    /// Leaves in each row of `part` the columns of the schema at `indexes`, or else one JSON object.
    /// Returns the notices.
    fn narrow(&self, part: &mut Fetched, indexes: &[usize]) -> Vec<String> {
        let (layout, known) = (self.layout(part), &core::Table::schema(self).columns);
        let position =
            |index: &usize| part.columns.iter().position(|name| *name == known[*index].name);
        let positions = (!known.is_empty()).then(|| Vec::from_iter(indexes.iter().map(position)));
        for row in &mut part.rows {
            *row = match &positions {
                Some(all) => {
                    all.iter().map(|at| at.map_or(Cell::Null, |at| row[at].clone())).collect()
                }
                None => vec![Cell::Json(layout.object(row))],
            };
        }
        layout.notices
    }
}

impl core::Table for QueryRows {
    fn schema(&self) -> &Schema {
        self.as_table().map_or(&self.no_columns, TableRows::schema)
    }

    fn prepare(&self, query: &Query, cancel: &Cancel) -> Result<()> {
        if self.as_table.get().is_none() {
            let _ = self.as_table.set(cancel.wait_for(self.describe())?);
        }
        self.as_table().map_or(Ok(()), |table| table.prepare(query, cancel))
    }

    fn runs(&self, query: &Query) -> bool {
        // The executor keeps the statement's order among rows that tie in another.
        let is_safe = query.is_grouped()
            || !self.is_ordered
            || (self.keeps_order() && query.order.is_empty());
        is_safe && self.as_table().is_some_and(|table| table.runs(query))
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        if let Some(table) = self.as_table().filter(|_| !scan.query.is_plain()) {
            return table.scan(scan);
        }
        let sent = rows_sent(scan.from)?;
        let (fetched, layout) =
            scan.cancel.wait_for(async { Ok(self.fetch(sent, scan.room).await?) })?;
        Ok(layout.scan(fetched, sent, move |count, has_more, mut notices| {
            notices.extend(has_more.then(|| offset_paging_notice(NO_KEY)));
            let next = has_more.then(|| Place::of_row(sent + count as u64));
            Ok(ScanEnd::at(next, Vec::new(), notices))
        }))
    }

    fn chunks<'a>(&'a self, bulk: BulkScan<'a>) -> Result<Chunks<'a>> {
        if let Some(table) = self.as_table().filter(|_| self.keeps_order()) {
            return table.chunks(bulk);
        }
        let skip = rows_sent(bulk.from)?;
        let (width, mut sent) = (self.as_table().map_or(1, |_| bulk.columns.len()), skip);
        let parts = stream::parts(&self.db.pool, self.query.clone(), skip, bulk.cancel);
        Ok(Box::new(parts.map(move |part| {
            let mut part = part?;
            let mut notices = self.narrow(&mut part, bulk.columns);
            notices.extend((skip > 0).then(|| offset_paging_notice(NO_KEY)));
            let start = Cursor { place: Place::of_row(sent), key: Vec::new() };
            sent += part.rows.len() as u64;
            Ok(stream::chunk(part, width, start.place.row, Some(start), notices))
        })))
    }

    fn version(&self, cancel: &Cancel) -> Result<Option<u64>> {
        cancel.wait_for(self.db.version(None)).map(Some)
    }
}
