//! A table of JSON objects in memory.

use resourcery_json::children;

use super::{Column, Place, Row, Rows, Scan, ScanEnd, Schema, Table, Value};
use crate::{Cancel, Error, Result};

pub(crate) struct List {
    schema: Schema,
    rows: Vec<String>,
    notices: Vec<String>,
}

impl List {
    pub(crate) fn new(rows: impl Iterator<Item = String>, notices: Vec<String>) -> Self {
        Self { schema: Schema::default(), rows: rows.collect(), notices }
    }

    /// Declares the keys that every row has, in their order.
    pub(crate) fn with_columns(self, columns: Vec<Column>) -> Self {
        Self { schema: Schema { columns, ..self.schema }, ..self }
    }

    fn row(&self, index: u64, json: &str) -> Row {
        let values = children(json).take(self.schema.columns.len());
        let cells = values.map(|child| Value::Json(child.value.to_owned())).collect();
        Row { place: Place::of_row(index), cells, json: Some(json.to_owned()) }
    }
}

/// A row is identified by its first field, so paging survives rows that come and go.
fn key(row: &str) -> Vec<u8> {
    crc32fast::hash(row.split(',').next().unwrap_or(row).as_bytes()).to_le_bytes().into()
}

impl Table for List {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        const CHANGED: &str =
            "the list has changed since the previous part; start again without `_part`";
        let after = |last: &[u8]| Some(self.rows.iter().position(|row| key(row) == last)? + 1);
        let start = scan.from.map_or(Some(0), |from| after(&from.key));
        let rows = (0..).zip(&self.rows).skip(start.ok_or_else(|| Error::invalid(CHANGED))?);
        let rows = rows.map(|(index, json)| Ok(self.row(index, json)));
        let finish = |unused: Option<Place>| {
            let last = unused.and_then(|place| self.rows[..place.row as usize].last());
            let key = last.map(|row| key(row)).unwrap_or_default();
            Ok(ScanEnd::at(unused, key, self.notices.clone()))
        };
        let columns = self.schema.columns.clone();
        Ok(Rows { columns, iter: Box::new(rows), finish: Box::new(finish) })
    }

    fn version(&self, _: &Cancel) -> Result<Option<u64>> {
        Ok(Some(crc32fast::hash(self.rows.concat().as_bytes()).into()))
    }
}
