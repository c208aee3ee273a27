//! The uses that a query makes of fields, and reading a field's cells for one such use.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::frame::Frame;
use super::notes::{Example, Notes, shortened};
use super::reading::{Kind, Reading, Typed};
use super::survey::Demand;
use super::written::number::is_code;
use crate::{Cell, CellRef, ColumnType, Field, Schema, Term, TimeUnit};

/// One use of a field: by a filter, a sort, an aggregate or a column of the answer.
pub(super) struct Operand {
    /// The index of its field.
    pub(super) field: usize,
    /// The term that uses it, for messages.
    pub(super) label: String,
    pub(super) demand: Demand,
    pub(super) unit: Option<TimeUnit>,
    /// Its kind is unknown until a survey, unless the schema tells.
    pub(super) reading: Reading,
    /// Whether the schema guarantees the kind.
    pub(super) is_declared: bool,
    /// Whether some of its numbers are written as codes, such as `007`.
    pub(super) has_codes: bool,
}

/// Collects the operands of a query, and the fields that they use.
pub(super) struct Operands<'a> {
    schema: &'a Schema,
    types: HashMap<&'a str, ColumnType>,
    pub(super) fields: IndexSet<Option<Field>>,
    pub(super) all: Vec<Operand>,
}

impl<'a> Operands<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        let types = schema.columns.iter().map(|column| (&*column.name, column.kind)).collect();
        Self { schema, types, fields: IndexSet::new(), all: Vec::new() }
    }

    /// Returns the index of a new operand. A term without a field stands for a whole row of JSON.
    pub(super) fn add(&mut self, term: &Term, demand: Demand) -> usize {
        let (field, _) = self.fields.insert_full(term.field.clone());
        let column = term.field.as_ref().filter(|field| field.path.is_empty());
        let column = column.and_then(|field| self.types.get(&*field.column));
        let otherwise =
            if self.schema.is_all_text { ColumnType::Typed } else { ColumnType::Inferred };
        let declared = column.copied().unwrap_or(otherwise);
        let demand = if term.unit.is_some() { Demand::Time } else { demand };
        let kind = match (declared, demand) {
            (ColumnType::Number, Demand::Time) | (ColumnType::Time, Demand::Number) => {
                Kind::Unknown
            }
            (ColumnType::Number, _) => Kind::Number(Some(crate::DecimalMark::Point)),
            (ColumnType::Time, _) => Kind::Time(None),
            (ColumnType::Text, Demand::Type) | (_, Demand::Nothing) => Kind::Text,
            _ => Kind::Unknown,
        };
        self.all.push(Operand {
            field,
            label: term.label.clone(),
            demand,
            unit: term.unit,
            reading: Reading { kind, is_trimmed: declared == ColumnType::Typed },
            is_declared: kind != Kind::Unknown,
            has_codes: false,
        });
        self.all.len() - 1
    }
}

impl Operand {
    /// The kind of the values that it gives. A cut time is text.
    pub(super) fn kind(&self) -> Kind {
        if self.unit.is_some() { Kind::Text } else { self.reading.kind }
    }
}

/// Reads the cells of one batch, and notes what is odd about them.
pub(super) struct CellReader<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) operands: &'a [Operand],
    pub(super) notes: &'a mut Notes,
}

impl<'a> CellReader<'a> {
    /// The cell as it is.
    #[inline]
    pub(super) fn cell(&self, operand: usize, row: usize) -> CellRef<'a> {
        self.frame.fields[self.operands[operand].field].get(row)
    }

    /// The operand's value, and its cell without padding. What cannot be cut to a time is null.
    #[inline]
    pub(super) fn read(&mut self, operand: usize, row: usize) -> (Typed<'a>, CellRef<'a>) {
        let Operand { reading, unit, .. } = self.operands[operand];
        let cell = reading.trim(self.cell(operand, row));
        let (value, remark) = reading.read(cell);
        let notes = &mut self.notes.operands[operand];
        if let Some(remark) = remark.filter(|remark| !notes.has_remark(*remark)) {
            let example = Example::new(self.frame.number(row), &cell.text());
            notes.remarks.push((remark, example, value.to_value().text().unwrap_or_default()));
        }
        notes.is_unsettled |= matches!(value, Typed::Unsettled);
        let Some(unit) = unit.filter(|_| cell != CellRef::Null) else { return (value, cell) };
        let minute = if let Typed::Time(time) = value { time.to_minute() } else { None };
        if minute.is_none() {
            self.leave_out(operand, row);
        }
        (minute.map_or(Typed::Null, |minute| Typed::Cut(minute, unit)), CellRef::Null)
    }

    /// As [`CellReader::read`], for a cell that has been counted in the notes already.
    pub(super) fn read_again(&mut self, operand: usize, row: usize) -> (Typed<'a>, CellRef<'a>) {
        let misfits = std::mem::take(&mut self.notes.operands[operand].misfits);
        let read = self.read(operand, row);
        self.notes.operands[operand].misfits = misfits;
        read
    }

    /// What the answer shows: the cell as it is, or the cut time.
    pub(super) fn show(&mut self, operand: usize, row: usize) -> Cell {
        match self.operands[operand].unit {
            Some(_) => self.read(operand, row).0.to_value(),
            None => self.cell(operand, row).to_value(),
        }
    }

    /// Notes that a cell is left out for not fitting its column.
    #[cold]
    pub(super) fn leave_out(&mut self, operand: usize, row: usize) {
        let (number, cell) = (self.frame.number(row), self.cell(operand, row));
        self.notes.operands[operand].misfits.add(number, &cell.text());
    }

    /// Notes two spellings of one value, such as `3.1` and `3.10`, which may not be meant as equal.
    #[cold]
    pub(super) fn note_merged(&mut self, operand: usize, spellings: [&str; 2]) {
        self.notes.operands[operand].merged.get_or_insert_with(|| spellings.map(shortened));
    }
}

/// Appends what tells one group or distinct value from another. The codes `07` and `007` differ.
#[inline]
pub(super) fn write_identity(value: &Typed, cell: CellRef, key: &mut Vec<u8>) {
    value.write_key(key);
    if let Typed::Number(_) = value {
        key.push(match cell {
            CellRef::Text(text) if is_code(text) => text.len() as u8,
            _ => 0,
        });
    }
}
