//! One row, and its place in a table.

use serde::{Deserialize, Serialize};

use super::schema::Column;
use super::value::Value;

/// Where a row starts. A table uses whichever fields it needs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    /// The number of rows before it.
    pub row: u64,
    /// In a file, the number of decoded bytes before it.
    pub offset: u64,
    /// In a file, the number of line ends before it.
    pub line: u64,
    /// If a view makes several rows out of one, how many of those come before it.
    pub match_index: u64,
    /// How many rows count against the query's `limit` so far.
    pub counted: u64,
}

impl Place {
    pub fn of_row(row: u64) -> Self {
        Self { row, ..Self::default() }
    }
}

/// Where a scan continues. It travels in a next-URI, so the caller can read it and forge it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    pub place: Place,
    /// The table's own state, such as the sort values of the last row. It must hold no secret.
    pub key: Vec<u8>,
}

/// Typed cells, or for a table without fixed columns, one JSON value.
pub struct Row {
    pub place: Place,
    pub(crate) cells: Vec<Value>,
    /// Present if the row came as JSON, or has been written as JSON.
    pub(crate) json: Option<String>,
}

impl Row {
    /// A row with one cell for each column.
    pub fn new(place: Place, cells: Vec<Value>) -> Self {
        Self { place, cells, json: None }
    }

    /// A row that is valid JSON on one line.
    pub fn from_json(place: Place, json: String) -> Self {
        Self { place, cells: Vec::new(), json: Some(json) }
    }

    /// The row as one line of JSON.
    pub fn into_json(self, columns: &[Column]) -> String {
        self.json.unwrap_or_else(|| {
            let mut json = Vec::with_capacity(128);
            json.push(b'{');
            for (column, cell) in columns.iter().zip(&self.cells) {
                if !column.is_sparse || *cell != Value::Null {
                    json.extend((json.len() > 1).then_some(b','));
                    json.extend(column.json_key.as_bytes());
                    cell.write_json(&mut json);
                }
            }
            json.push(b'}');
            String::from_utf8(json).unwrap_or_default()
        })
    }

    /// Roughly its size in JSON.
    pub(crate) fn size(&self) -> usize {
        let of_cells = || self.cells.iter().map(|cell| cell.size() + 4).sum::<usize>() + 2;
        self.json.as_ref().map_or_else(of_cells, String::len)
    }
}
