//! Rows of JSON as a grid of cells, for Markdown and CSV.

use std::borrow::Cow;

use indexmap::IndexSet;
use resourcery_json::{Child, Kind, children, unquote};

use crate::{Error, Result};

/// Without this limit, N rows that share no field would make a table of N × N cells.
const MAX_COLUMNS: usize = 2000;

/// A table with a column for each field that any row has.
pub(crate) struct Grid<'a> {
    columns: IndexSet<String>,
    rows: Vec<Vec<(usize, &'a str)>>,
}

impl<'a> Grid<'a> {
    /// `known` are the first columns, whether or not a row has them.
    pub(crate) fn new(known: Vec<String>, rows: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut table = Self { columns: known.into_iter().collect(), rows: Vec::new() };
        for row in rows {
            let is_scalar = !matches!(Kind::of(row), Kind::Object | Kind::Array);
            let scalar = is_scalar.then_some(Child { key: Some("\"value\""), value: row });
            let mut cells = Vec::new();
            for (number, Child { key, value }) in (1u64..).zip(children(row).chain(scalar)) {
                let name = key.map_or_else(|| number.to_string(), |key| unquote(key).into_owned());
                cells.push((table.columns.insert_full(name).0, value));
                if table.columns.len().max(cells.len()) > MAX_COLUMNS {
                    return Err(Error::invalid(format!(
                        "the table would be wider than the limit of {MAX_COLUMNS} columns; use `as=json`, or narrow it with `columns` or `select`"
                    )));
                }
            }
            table.rows.push(cells);
        }
        Ok(table)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.columns.iter().map(String::as_str).collect()
    }

    /// A null is an empty cell.
    pub(super) fn rows(&self) -> impl Iterator<Item = Vec<Cow<'a, str>>> {
        self.rows_with_nulls().map(|row| row.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub(crate) fn rows_with_nulls(&self) -> impl Iterator<Item = Vec<Option<Cow<'a, str>>>> {
        self.rows.iter().map(|row| {
            let mut cells = vec![Some(Cow::Borrowed("")); self.columns.len()];
            row.iter().for_each(|(column, value)| cells[*column] = cell(value));
            cells
        })
    }
}

fn cell(json: &str) -> Option<Cow<'_, str>> {
    match json {
        "null" => None,
        _ if json.starts_with('"') => Some(unquote(json)),
        _ => Some(json.into()),
    }
}
