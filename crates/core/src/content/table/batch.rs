//! Many rows at once, stored by column, so that reading a cell allocates nothing.

use std::borrow::Cow;

use super::number::Number;
use super::summary::Partials;
use super::time::Time;
use super::value::Value;

/// A borrowed cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellRef<'a> {
    Null,
    Integer(i64),
    Real(f64),
    /// The digits, and how many of them are decimal places. It is shown as a string.
    Decimal(i64, u8),
    /// It is shown as a string.
    Time(Time),
    Text(&'a str),
    /// Valid JSON without white space.
    Json(&'a str),
}

/// Some rows of the columns that a scan asked for.
#[derive(Default)]
pub struct Batch {
    /// Each has `len` cells.
    pub columns: Vec<Cells>,
    pub len: usize,
    /// How many of the table's rows come before the batch.
    pub rows_before: u64,
    /// The number that an editor shows beside each row, such as its line. It may be left empty.
    pub numbers: Vec<u64>,
    /// The rows that [`total_label`](super::total_label) takes for totals.
    pub totals: Vec<TotalRow>,
    /// One for each row, if they stand for groups of rows.
    pub partials: Vec<Partials>,
    /// What decoding has left out or altered. Repeats are dropped.
    pub notices: Vec<String>,
}

pub struct TotalRow {
    /// The row's index in its batch.
    pub index: usize,
    pub label: String,
    /// Whether no row of data follows in the whole table.
    pub is_last: bool,
}

/// The cells of one column.
#[derive(Clone, Default)]
pub struct Cells {
    slots: Vec<Slot>,
    /// The text of all cells, so that one search tells if any may hold a secret.
    text: String,
}

/// A cell whose text is a range of [`Cells::text`].
#[derive(Clone, Copy)]
enum Slot {
    Null,
    Integer(i64),
    Real(f64),
    Decimal(i64, u8),
    Time(Time),
    Text(usize, usize),
    Json(usize, usize),
}

impl Batch {
    /// A batch should end at about this many rows, or bytes of text, to stay in the CPU's cache.
    pub const ROWS: usize = 4096;
    pub const BYTES: usize = 1024 * 1024;

    pub fn new(columns: usize) -> Self {
        Self { columns: vec![Cells::default(); columns], ..Self::default() }
    }

    /// Empties the batch for the rows that follow it, and keeps its memory.
    pub fn clear(&mut self) {
        self.rows_before += std::mem::take(&mut self.len) as u64;
        self.columns.iter_mut().for_each(Cells::clear);
        self.numbers.clear();
        self.totals.clear();
        self.partials.clear();
        self.notices.clear();
    }
}

impl Cells {
    #[inline(always)]
    pub fn push(&mut self, cell: CellRef) {
        let slot = self.store(cell);
        self.slots.push(slot);
    }

    /// Adds the cell at `index` again, without a further copy of its text.
    #[inline]
    pub fn repeat(&mut self, index: usize) {
        self.slots.push(self.slots[index]);
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> CellRef<'_> {
        match self.slots[index] {
            Slot::Null => CellRef::Null,
            Slot::Integer(number) => CellRef::Integer(number),
            Slot::Real(number) => CellRef::Real(number),
            Slot::Decimal(digits, scale) => CellRef::Decimal(digits, scale),
            Slot::Time(time) => CellRef::Time(time),
            Slot::Text(start, end) => CellRef::Text(&self.text[start..end]),
            Slot::Json(start, end) => CellRef::Json(&self.text[start..end]),
        }
    }

    pub fn push_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.push(CellRef::Null),
            Value::Integer(number) => self.push(CellRef::Integer(*number)),
            Value::Real(number) => self.push(CellRef::Real(*number)),
            Value::Text(text) => self.push(CellRef::Text(text)),
            Value::Bytes(_) => self.push(CellRef::Text(&value.text().unwrap_or_default())),
            Value::Json(json) => {
                let compact = resourcery_json::compact(json.clone(), usize::MAX);
                self.push_json(compact.as_deref().unwrap_or(json));
            }
        }
    }

    /// Adds a value of compact JSON. A string becomes text.
    pub fn push_json(&mut self, json: &str) {
        match json.as_bytes().first() {
            None | Some(b'n') => self.push(CellRef::Null),
            Some(b'"') => self.push(CellRef::Text(&resourcery_json::unquote(json))),
            _ => self.push(CellRef::Json(json)),
        }
    }

    /// The text of all cells, joined. A repeated cell may be in it only once.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.text.clear();
    }

    #[inline(always)]
    fn store(&mut self, cell: CellRef) -> Slot {
        let start = self.text.len();
        match cell {
            CellRef::Null => Slot::Null,
            CellRef::Integer(number) => Slot::Integer(number),
            CellRef::Real(number) => Slot::Real(number),
            CellRef::Decimal(digits, scale) => Slot::Decimal(digits, scale),
            CellRef::Time(time) => Slot::Time(time),
            CellRef::Text(text) => {
                self.text.push_str(text);
                Slot::Text(start, self.text.len())
            }
            CellRef::Json(json) => {
                self.text.push_str(json);
                Slot::Json(start, self.text.len())
            }
        }
    }
}

impl<'a> CellRef<'a> {
    pub fn to_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Decimal(digits, scale) => {
                Value::Text(Number::Exact(digits.into(), scale).to_string())
            }
            Self::Time(time) => Value::Text(time.to_string()),
            Self::Text(text) => Value::Text(text.to_owned()),
            Self::Json(json) => Value::Json(json.to_owned()),
        }
    }

    /// The cell as it is shown, without quotes. A null is empty.
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) | Self::Json(text) => text.into(),
            other => other.to_value().text().unwrap_or_default().into(),
        }
    }
}
