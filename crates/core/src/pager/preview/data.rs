//! Rows and JSON for the explorer. JavaScript's own parser would round numbers, and would move keys
//! such as `2024` to the front.

use resourcery_json::{Kind, children, unquote};
use serde::Serialize;

use super::Body;
use crate::masked::{Masked, RowFormat};
use crate::write::Grid;
use crate::{Hits, Json, Number, Query, Result, Uri};

/// Rows that share few fields make a grid of mostly empty cells, and are better shown as JSON.
const MAX_CELLS: usize = 1_000_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Table {
    pub(super) columns: Vec<Column>,
    /// A string is given without its quotes, and any other value but null as JSON.
    pub(super) rows: Vec<Vec<Option<String>>>,
    is_grouped: bool,
    /// If the rows are patterns, the URI of the entries of each.
    pub(super) entry_uris: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Column {
    pub(super) name: String,
    /// Whether these rows have a plain number in it, and nothing else.
    pub(super) is_numeric: bool,
    is_aggregate: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Value {
    /// As it is written in JSON.
    Scalar(String),
    Object {
        members: Vec<(String, Value)>,
    },
    Array {
        items: Vec<Value>,
    },
}

/// What the content says about its rows, which their JSON does not.
#[derive(Default)]
pub(super) struct Shape {
    is_folder: bool,
    is_wrapped: bool,
    /// Whether a view has asked for a grid, even of rows that are not objects.
    is_grid: bool,
    query: Query,
}

/// `None` unless `text` is valid JSON.
pub(super) fn compact(text: &str) -> Option<String> {
    Json::is_valid(text).then(|| Json::compact(text.to_owned()).ok())?
}

impl Table {
    /// The cells of the column `name`, if there is one.
    pub(super) fn cells(&self, name: &str) -> Option<Vec<Option<&str>>> {
        let index = self.columns.iter().position(|column| column.name == name)?;
        Some(self.rows.iter().map(|row| row[index].as_deref()).collect())
    }
}

impl Value {
    pub(super) fn parse(text: &str) -> Option<Self> {
        compact(text).map(|json| Self::of(&json))
    }

    fn of(json: &str) -> Self {
        let values = children(json).map(|child| (child.key, Self::of(child.value)));
        match Kind::of(json) {
            Kind::Array => Self::Array { items: values.map(|(_, value)| value).collect() },
            Kind::Object => {
                let name = |key: Option<&str>| key.map(unquote).unwrap_or_default().into_owned();
                Self::Object { members: values.map(|(key, value)| (name(key), value)).collect() }
            }
            _ => Self::Scalar(json.to_owned()),
        }
    }
}

impl Shape {
    pub(super) fn of(content: &Masked) -> Self {
        match content {
            Masked::Folder(_) => Self { is_folder: true, is_wrapped: true, ..Self::default() },
            Masked::Table(table) => Self {
                is_folder: false,
                is_wrapped: table.schema().wrapper.is_some() && table.format == RowFormat::Json,
                is_grid: table.format != RowFormat::Json,
                query: table.query().clone(),
            },
            _ => Self::default(),
        }
    }

    /// The body of a `part` that has these `rows`. `known` are the columns that the table declares.
    pub(super) fn body(
        &self,
        part: &str,
        known: Vec<String>,
        rows: &[String],
        uri: &Uri,
    ) -> Result<Body> {
        let parsed = || serde_json::from_str(part).unwrap_or_default();
        if self.is_folder {
            return Ok(Body::Folder { listing: parsed() });
        } else if self.is_wrapped && uri.scheme() == Hits::SOURCE {
            return Ok(Body::Hits { answer: parsed() });
        } else if let Some(root) = self.is_wrapped.then(|| Value::parse(part)).flatten() {
            return Ok(Body::Json { root });
        }
        let rows: Vec<_> = rows.iter().cloned().map(Json::compact).collect::<Result<_>>()?;
        let are_objects = self.is_grid || rows.iter().all(|row| Kind::of(row) == Kind::Object);
        let grid = Grid::new(known, rows.iter().map(String::as_str)).ok();
        Ok(match grid.filter(|grid| are_objects && grid.names().len() * rows.len() <= MAX_CELLS) {
            Some(grid) => Body::Table(self.table(&grid)),
            None => {
                let items = rows.iter().map(|row| Value::of(row)).collect();
                Body::Json { root: Value::Array { items } }
            }
        })
    }

    fn table(&self, grid: &Grid) -> Table {
        let owned =
            |row: Vec<Option<_>>| row.into_iter().map(|cell| cell.map(String::from)).collect();
        let rows: Vec<Vec<_>> = grid.rows_with_nulls().map(owned).collect();
        let column = |(index, name): (usize, &str)| {
            let cells = rows.iter().filter_map(|row| row[index].as_deref());
            let mut cells = cells.filter(|cell| !cell.is_empty()).peekable();
            let term = self.query.columns.iter().find(|term| term.label == name);
            Column {
                name: name.to_owned(),
                is_numeric: cells.peek().is_some()
                    && cells.all(|cell| Number::parse(cell).is_some()),
                is_aggregate: term.is_some_and(|term| term.aggregate.is_some()),
            }
        };
        let columns = grid.names().into_iter().enumerate().map(column).collect();
        Table { columns, rows, is_grouped: self.query.is_grouped(), entry_uris: Vec::new() }
    }
}
