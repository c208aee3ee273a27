//! From a table's batch to the fields that a query uses: masked first, then taken out of JSON.

use std::borrow::Cow;

use indexmap::IndexSet;
use resourcery_json::{Kind, children, member, unquote};

use super::masking::Masking;
use crate::{Batch, Bounds, CellRef, Cells, Error, Field, Json, Result, Schema};

/// The column of a row that is not a JSON object.
pub(super) const SCALAR_COLUMN: &str = "value";

/// The most cells that one batch of JSON rows is split into.
const MAX_CELLS: usize = 16_000_000;

/// Knows where in a table's batches some fields are.
pub(super) struct Projection<'a> {
    schema: &'a Schema,
    masking: Masking<'a>,
    /// `None` is a whole row of JSON.
    pub(super) fields: Vec<Option<Field>>,
    /// The columns to read, as indexes in the schema.
    pub(super) columns: Vec<usize>,
    /// For each of `columns`, whether its name alone can make a cell a secret.
    has_secret_name: Vec<bool>,
    /// The members to take from each row instead, if the rows are JSON.
    members: IndexSet<String>,
    /// For each field, its index in `columns` or `members`.
    sources: Vec<usize>,
}

/// The fields of a [`Projection`] in one batch.
pub(super) struct Frame<'a> {
    pub(super) batch: &'a Batch,
    pub(super) fields: Vec<Cow<'a, Cells>>,
    /// For each field, whether any row has it, even as a null.
    pub(super) is_found: Vec<bool>,
    /// For each field with a path, the keys of an object in which the path ended too early.
    pub(super) keys_instead: Vec<Vec<String>>,
}

impl<'a> Projection<'a> {
    pub(super) fn new(
        schema: &'a Schema,
        fields: Vec<Option<Field>>,
        masking: Masking<'a>,
    ) -> Self {
        let names = schema.columns.iter().enumerate().map(|(index, column)| (&*column.name, index));
        let indexes = std::collections::HashMap::<_, _>::from_iter(names);
        let index_of = |field: &Option<Field>| indexes.get(&*field.as_ref()?.column).copied();
        let mut columns = Vec::from_iter(fields.iter().filter_map(index_of));
        let name = |index: usize| &*schema.columns[index].name;
        let labelled = columns.iter().filter(|index| masking.needs_previous(name(**index)));
        columns.extend(Vec::from_iter(labelled.filter_map(|index| index.checked_sub(1))));
        columns.sort_unstable();
        columns.dedup();
        let mut members = IndexSet::new();
        let mut source = |field: &Option<Field>| match index_of(field) {
            Some(index) => columns.binary_search(&index).ok(),
            None => Some(members.insert_full(field.as_ref()?.column.clone()).0),
        };
        let sources = fields.iter().map(|field| source(field).unwrap_or(0)).collect();
        let has_secret_name = columns.iter().map(|index| masking.is_secret(name(*index))).collect();
        Self { schema, masking, fields, columns, has_secret_name, members, sources }
    }

    /// Whether the bounds of the column at `index` may decide what is read, without hinting at a
    /// secret in it.
    pub(super) fn may_use(&self, index: usize, bounds: &Bounds) -> bool {
        let is_clear = |cell| self.masking.is_clear(cell);
        self.columns.binary_search(&index).is_ok_and(|at| !self.has_secret_name[at])
            && bounds.range.is_none_or(|(min, max)| is_clear(min) && is_clear(max))
    }

    pub(super) fn frame<'b>(&self, batch: &'b Batch) -> Result<Frame<'b>> {
        let is_json = self.schema.columns.is_empty() && !self.fields.is_empty();
        let rows = is_json.then(|| self.masking.rows(&batch.columns[0], batch.len)).transpose()?;
        let columns = match &rows {
            Some(rows) => self.split(rows, batch.len)?,
            None => {
                (0..self.columns.len()).map(|at| self.masked(batch, at)).collect::<Result<_>>()?
            }
        };
        let (is_found, keys_instead) = Default::default();
        let mut frame = Frame { batch, fields: Vec::new(), is_found, keys_instead };
        for (field, source) in self.fields.iter().zip(&self.sources) {
            let (mut cells, mut search) = (Cells::default(), Search::default());
            let Some(field) = field.as_ref().filter(|field| !field.path.is_empty()) else {
                let whole =
                    rows.as_ref().filter(|_| field.is_none()).unwrap_or_else(|| &columns[*source]);
                // A dotted column may be filled from nested objects, whose text shows no secret.
                let is_dotted =
                    |field: &&Field| field.column.contains('.') && !field.column.ends_with(')');
                let whole = match field.as_ref().filter(|_| self.masking.is_done).filter(is_dotted)
                {
                    Some(field) => {
                        Cow::Owned(self.masking.by_path(Cells::clone(whole), batch.len, field)?)
                    }
                    None => whole.clone(),
                };
                frame.push(whole, Search { is_found: true, ..search });
                continue;
            };
            self.masking.cancel.check()?;
            for row in 0..batch.len {
                let json = search.find(columns[*source].get(row), &field.path);
                cells.push_json(json.as_deref().unwrap_or_default());
            }
            frame.push(Cow::Owned(self.masking.by_path(cells, batch.len, field)?), search);
        }
        Ok(frame)
    }

    /// A column for each of the members, from one walk through each row.
    fn split(&self, rows: &Cells, len: usize) -> Result<Vec<Cow<'static, Cells>>> {
        if len.saturating_mul(self.members.len()) > MAX_CELLS {
            return Err(Error::invalid(
                "the rows have too many different keys; name some with `columns`",
            ));
        }
        let mut columns = vec![Cells::default(); self.members.len()];
        let mut values = vec![""; self.members.len()];
        for row in (0..len).filter(|_| !self.members.is_empty()).map(|row| rows.get(row)) {
            let object = match row {
                CellRef::Json(json) if json.starts_with('{') => json,
                _ => "",
            };
            for (key, value) in children(object).filter_map(|child| Some((child.key?, child.value)))
            {
                self.members.get_index_of(&*unquote(key)).iter().for_each(|at| values[*at] = value);
            }
            for ((cells, name), value) in columns.iter_mut().zip(&self.members).zip(&mut values) {
                // Elsewhere, a nested value would still have to be masked by its path.
                if self.masking.is_done && value.is_empty() && name.contains('.') {
                    *value = dotted_member(object, name).unwrap_or_default();
                }
                match object.is_empty() && name == SCALAR_COLUMN {
                    true => cells.push(row),
                    false => cells.push_json(std::mem::take(value)),
                }
            }
        }
        Ok(columns.into_iter().map(Cow::Owned).collect())
    }

    fn masked<'b>(&self, batch: &'b Batch, at: usize) -> Result<Cow<'b, Cells>> {
        let column = |at: usize| (&*self.schema.columns[self.columns[at]].name, &batch.columns[at]);
        let has_previous = at > 0 && self.masking.needs_previous(column(at).0);
        let previous = has_previous.then(|| column(at - 1));
        self.masking.column(column(at), previous, self.has_secret_name[at], batch.len)
    }
}

/// The value at a dotted name in compact JSON. Loggers write both `{"a.b":1}` and `{"a":{"b":1}}`.
pub fn dotted_member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    children(object).find_map(|child| match name.strip_prefix(&*unquote(child.key?))? {
        "" => Some(child.value),
        rest => dotted_member(
            Some(child.value).filter(|own| own.starts_with('{'))?,
            rest.strip_prefix('.')?,
        ),
    })
}

/// Follows a field's path in one cell after another.
#[derive(Default)]
struct Search {
    is_found: bool,
    keys_instead: Vec<String>,
}

impl Search {
    fn find<'a>(&mut self, cell: CellRef<'a>, path: &[String]) -> Option<Cow<'a, str>> {
        match cell {
            CellRef::Json(json) => self.follow(json, path).map(Cow::from),
            // CSV and some databases hold JSON as text.
            CellRef::Text(text) if text.starts_with(['{', '[']) && Json::is_valid(text) => {
                let json = resourcery_json::compact(text.to_owned(), usize::MAX)?;
                self.follow(&json, path).map(|found| found.to_owned().into())
            }
            _ => None,
        }
    }

    fn follow<'a>(&mut self, mut json: &'a str, path: &[String]) -> Option<&'a str> {
        const MAX_KEYS: usize = 50;
        for key in path {
            let keys =
                || children(json).filter_map(|child| Some((unquote(child.key?), child.value)));
            let only_alike = || {
                let mut alike = keys().filter(|(own, _)| own.eq_ignore_ascii_case(key));
                alike.next().filter(|_| alike.next().is_none()).map(|(_, value)| value)
            };
            let next = match Kind::of(json) {
                Kind::Array => Some(children(json).nth(key.parse().ok()?)?.value),
                _ => member(json, key).or_else(only_alike),
            };
            if next.is_none() && !self.is_found && self.keys_instead.is_empty() {
                self.keys_instead.extend(keys().take(MAX_KEYS).map(|(key, _)| key.into_owned()));
            }
            json = next?;
        }
        self.is_found = true;
        Some(json)
    }
}

impl<'a> Frame<'a> {
    fn push(&mut self, cells: Cow<'a, Cells>, search: Search) {
        self.fields.push(cells);
        self.is_found.push(search.is_found);
        self.keys_instead.push(search.keys_instead);
    }

    /// The number by which people know the row at `index`.
    pub(super) fn number(&self, index: usize) -> u64 {
        let counted = self.batch.rows_before.saturating_add(index as u64 + 1);
        self.batch.numbers.get(index).copied().unwrap_or(counted)
    }
}
