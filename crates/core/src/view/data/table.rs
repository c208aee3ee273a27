//! `as=table`: rows as Markdown.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::json::{self, Level};
use crate::{Error, Result, table_header, table_row};

/// The most columns. Rows that share no names would otherwise make a table grow as their square.
const WIDEST: usize = 2000;

/// Rows, as cells under the names that any of them has.
pub(in crate::view) struct Table<'a> {
    columns: IndexSet<String>,
    rows: Vec<Vec<(usize, &'a str)>>,
}

impl<'a> Table<'a> {
    /// `known` are the first columns, whether or not a row has them.
    pub(in crate::view) fn new(
        known: &[String],
        rows: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut table = Self { columns: known.iter().cloned().collect(), rows: Vec::new() };
        for row in rows {
            let named: Vec<(String, &str)> = match json::open(row)? {
                Level::Object(fields) => fields.into_iter().collect(),
                Level::Array(items) => {
                    (1..).map(|number: u64| number.to_string()).zip(items).collect()
                }
                Level::Scalar => vec![("value".to_owned(), row)],
            };
            let place = |(name, value)| (table.columns.insert_full(name).0, value);
            table.rows.push(named.into_iter().map(place).collect());
            if table.columns.len() > WIDEST {
                return Err(Error::invalid(format!(
                    "the table would be wider than the limit of {WIDEST} columns; use `as=json`, or narrow it with `select`"
                )));
            }
        }
        Ok(table)
    }

    pub(in crate::view) fn header(&self) -> String {
        let names: Vec<&String> = self.columns.iter().collect();
        if names.is_empty() { String::new() } else { table_header(&names) }
    }

    pub(in crate::view) fn lines(&self) -> impl Iterator<Item = String> {
        self.rows.iter().map(|row| {
            let mut cells = vec![Cow::Borrowed(""); self.columns.len()];
            row.iter().for_each(|(column, value)| cells[*column] = cell(value));
            table_row(cells)
        })
    }
}

fn cell(json: &str) -> Cow<'_, str> {
    match json {
        "null" => "".into(),
        _ if json.starts_with('"') => serde_json::from_str(json).map_or(json.into(), Cow::Owned),
        _ => json.into(),
    }
}

/// The rows that a table of `json` is made of, and their path if they are not all of it.
pub(super) fn rows_in(json: &str) -> Result<(Vec<&str>, Option<String>)> {
    if let Level::Array(items) = json::open(json)? {
        return Ok((items, None));
    }
    let mut lists = Vec::new();
    lists_in(json, "$".to_owned(), &mut lists)?;
    match lists.as_slice() {
        [] => Ok((vec![json], None)),
        [(path, list)] => Ok((rows_in(list)?.0, Some(path.clone()))),
        [(first, _), (second, _), ..] => Err(Error::invalid(format!(
            "it holds several lists; name one with `select`, such as {first}[*] or {second}[*]"
        ))),
    }
}

/// Adds the arrays of objects that are reached through objects alone.
fn lists_in<'a>(json: &'a str, path: String, lists: &mut Vec<(String, &'a str)>) -> Result<()> {
    if json.starts_with("[{") {
        lists.push((path, json));
    } else if json.starts_with('{')
        && let Level::Object(fields) = json::open(json)?
    {
        for (name, value) in fields {
            lists_in(value, super::shape::child_path(&path, &name), lists)?;
        }
    }
    Ok(())
}
