//! One stored column, some rows at a time. A nested field has one for each of its scalars.
//!
//! Each entry has a definition level, which says how much of its path is not null, and a repetition
//! level, which says in which list it is a further item. Only a fully defined entry has a value.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescPtr;
use resourcery_core::{CellRef, Cells, Result};

use super::damage::{damaged, guarded};
use super::pages::Pages;
use super::scalar::{Scalar, Scratch, Stored};

pub(super) struct Leaf {
    values: Box<dyn Values>,
    entries: Entries,
    /// What the names on the column's path may add to each entry, in JSON.
    path_bytes: usize,
}

/// The entries of the rows that were read, and how far they have been given.
struct Entries {
    scalar: Scalar,
    scratch: Scratch,
    /// The definition level of an entry with a value. If it is zero, no levels are stored.
    defined: i16,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    count: usize,
    next: usize,
    next_value: usize,
}

/// A reader and its values, whichever type they are stored as.
trait Values {
    /// Replaces the values with those of the next rows. Returns how many there were.
    fn read(&mut self, rows: usize, entries: &mut Entries) -> Result<usize>;
    fn skip(&mut self, rows: usize) -> Result<usize>;
    fn get(&self, index: usize) -> Option<Stored<'_>>;
    /// The length of all values, if they are strings.
    fn bytes(&self) -> usize;
    fn push(&self, rows: usize, entries: &mut Entries, cells: &mut Cells);
}

struct Typed<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    values: Vec<T::T>,
    stored: F,
}

fn typed<T: DataType>(
    reader: ColumnReaderImpl<T>,
    stored: impl Fn(&T::T) -> Stored + 'static,
) -> Box<dyn Values> {
    Box::new(Typed { reader, values: Vec::new(), stored })
}

impl<T: DataType, F: Fn(&T::T) -> Stored> Values for Typed<T, F> {
    fn read(&mut self, rows: usize, entries: &mut Entries) -> Result<usize> {
        let Entries { definitions, repetitions, .. } = entries;
        self.values.clear();
        definitions.clear();
        repetitions.clear();
        let (rows, _, count) = guarded(|| {
            self.reader.read_records(rows, Some(definitions), Some(repetitions), &mut self.values)
        })?;
        (entries.count, entries.next, entries.next_value) = (count, 0, 0);
        Ok(rows)
    }

    fn skip(&mut self, rows: usize) -> Result<usize> {
        guarded(|| self.reader.skip_records(rows))
    }

    fn get(&self, index: usize) -> Option<Stored<'_>> {
        self.values.get(index).map(&self.stored)
    }

    fn bytes(&self) -> usize {
        let length = |value| if let Stored::Bytes(bytes) = value { bytes.len() } else { 0 };
        self.values.iter().map(&self.stored).map(length).sum()
    }

    fn push(&self, rows: usize, entries: &mut Entries, cells: &mut Cells) {
        let mut values = self.values[entries.next_value..].iter();
        let has_nulls = self.values.len() < entries.count;
        // The values from a dictionary share their bytes, so each is checked and copied only once.
        let mut recent: [(&[u8], usize); 256] = [(&[], 0); _];
        for (row, entry) in (entries.next..entries.next + rows).enumerate() {
            let is_null = has_nulls && entries.definitions[entry] != entries.defined;
            let Some(value) = (if is_null { None } else { values.next() }) else {
                cells.push(CellRef::Null);
                continue;
            };
            let stored = (self.stored)(value);
            if let Stored::Bytes(bytes @ [_, ..]) = stored {
                let (known, first) = &mut recent[bytes.as_ptr().addr() / 4 % 256];
                if std::ptr::eq(*known, bytes) {
                    cells.repeat(*first);
                    continue;
                }
                (*known, *first) = (bytes, row);
            }
            cells.push(entries.scalar.cell(stored, &mut entries.scratch));
        }
        (entries.next, entries.next_value) =
            (entries.next + rows, self.values.len() - values.len());
    }
}

impl Leaf {
    pub(super) fn new(column: ColumnDescPtr, pages: Pages) -> Self {
        let entries = Entries {
            scalar: Scalar::of(&column),
            scratch: Scratch::default(),
            defined: column.max_def_level(),
            definitions: Vec::new(),
            repetitions: Vec::new(),
            count: 0,
            next: 0,
            next_value: 0,
        };
        let path_bytes = column.path().parts().iter().map(String::len).sum();
        let values = match get_column_reader(column, Box::new(pages)) {
            ColumnReader::BoolColumnReader(it) => typed(it, |value| Stored::Boolean(*value)),
            ColumnReader::Int32ColumnReader(it) => typed(it, |value| Stored::Int32(*value)),
            ColumnReader::Int64ColumnReader(it) => typed(it, |value| Stored::Int64(*value)),
            ColumnReader::Int96ColumnReader(it) => typed(it, |value| Stored::Int96(value.data())),
            ColumnReader::FloatColumnReader(it) => typed(it, |value| Stored::Float(*value)),
            ColumnReader::DoubleColumnReader(it) => typed(it, |value| Stored::Double(*value)),
            ColumnReader::ByteArrayColumnReader(it) => {
                typed(it, |value| Stored::Bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                typed(it, |value| Stored::Bytes(value.data()))
            }
        };
        Self { values, entries, path_bytes }
    }

    /// Reads the next `rows`. Returns roughly how many bytes they take as cells.
    pub(super) fn read(&mut self, rows: usize) -> Result<usize> {
        all_of(rows, self.values.read(rows, &mut self.entries)?)?;
        // The values are known to be there only now, and the crate panics on one that is not.
        let bytes = guarded(|| Ok(self.values.bytes()))?;
        Ok(bytes + self.entries.count * self.path_bytes)
    }

    pub(super) fn skip(&mut self, rows: usize) -> Result<()> {
        all_of(rows, self.values.skip(rows)?)
    }

    /// Gives the next `rows` of a column that is not nested. `cells` must be empty.
    pub(super) fn push(&mut self, rows: usize, cells: &mut Cells) {
        self.values.push(rows, &mut self.entries, cells);
    }

    /// The definition level of the next entry.
    pub(super) fn definition(&self) -> i16 {
        self.entries.definitions.get(self.entries.next).copied().unwrap_or(0)
    }

    /// The repetition level of the next entry. It is zero where a row starts.
    pub(super) fn repetition(&self) -> i16 {
        self.entries.repetitions.get(self.entries.next).copied().unwrap_or(0)
    }

    /// Gives the next entry.
    pub(super) fn take(&mut self) -> Result<CellRef<'_>> {
        let has_value = self.definition() == self.entries.defined;
        let Entries { scalar, scratch, count, next, next_value, .. } = &mut self.entries;
        if next == count {
            return Err(damaged("the columns of a nested field disagree"));
        }
        let value = self.values.get(*next_value).filter(|_| has_value);
        (*next, *next_value) = (*next + 1, *next_value + usize::from(has_value));
        Ok(value.map_or(CellRef::Null, |value| scalar.cell(value, scratch)))
    }

    pub(super) fn is_lossy(&self) -> bool {
        self.entries.scratch.is_lossy
    }
}

fn all_of(wanted: usize, found: usize) -> Result<()> {
    if found == wanted { Ok(()) } else { Err(damaged("a column has fewer rows than it declares")) }
}
