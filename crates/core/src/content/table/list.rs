//! A table of JSON objects in memory.

use resourcery_json::children;

use super::{Column, Cursor, Place, Row, Rows, Scan, ScanEnd, Schema, Table, Value};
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

    /// The index after the last row that was sent. Its key is searched for only if the row has moved.
    fn resume_at(&self, from: &Cursor) -> Option<usize> {
        let is_last_sent = |row: &String| key(row) == from.key;
        let next = from.place.row as usize;
        if self.rows.get(..next).and_then(<[String]>::last).is_some_and(is_last_sent) {
            return Some(next);
        }
        Some(self.rows.iter().position(is_last_sent)? + 1)
    }

    fn row(&self, index: u64, json: &str) -> Row {
        let values = children(json).take(self.schema.columns.len());
        let cells = values.map(|child| Value::Json(child.value.to_owned())).collect();
        Row { place: Place::of_row(index), cells, json: Some(json.to_owned()) }
    }
}

/// A row is identified by its first field, so paging survives rows that come and go. Several rows
/// may have the same key.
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
        let start = scan.from.map_or(Some(0), |from| self.resume_at(from));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Query;

    fn list(rows: &[&str]) -> List {
        List::new(rows.iter().map(|row| (*row).to_owned()), Vec::new())
    }

    /// The two rows at `from`, and where the rest starts.
    fn part(list: &List, from: Option<&Cursor>) -> (Vec<String>, Option<Cursor>) {
        let (query, cancel) = (&Query::default(), &Cancel::default());
        let scan = Scan { query, from, room: 0, is_whole: false, cancel };
        let Rows { mut iter, finish, .. } = list.scan(scan).unwrap();
        let rows = iter.by_ref().take(2).map(|row| row.unwrap().into_json(&[])).collect();
        (rows, finish(iter.next().map(|row| row.unwrap().place)).unwrap().next)
    }

    #[test]
    fn rows_with_the_same_first_field_are_each_given_once() {
        let rows = ["[0,1]", "[0,2]", "[0,3]", "[0,4]"];
        let (_, next) = part(&list(&rows), None);
        let (second, end) = part(&list(&rows), next.as_ref());
        assert_eq!(second, rows[2..]);
        assert!(end.is_none());
    }

    #[test]
    fn a_part_continues_after_a_row_that_has_moved() {
        let (_, next) = part(&list(&["[1,0]", "[2,0]", "[3,0]"]), None);
        let (second, _) = part(&list(&["[2,0]", "[3,0]"]), next.as_ref());
        assert_eq!(second, ["[3,0]"]);
    }
}
