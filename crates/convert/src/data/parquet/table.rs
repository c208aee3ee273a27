//! A Parquet file as a table. Each row group is a chunk.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use parquet::file::metadata::ParquetMetaData;
use resourcery_core::{
    BatchSink, BulkScan, Cancel, Chunk, Chunks, Column, ColumnType, Cursor, Error, Place, Result,
    Row, Rows, Scan, ScanEnd, Schema, Table,
};
use serde_json::{Value, json};

use super::damage::damaged;
use super::field::{Field, Levels, Shape};
use super::group::GroupReader;
use super::scalar::Scalar;
use super::window::File;
use super::{footer, statistics};
use crate::header;

pub(super) struct ParquetTable {
    file: Arc<dyn File>,
    footer: ParquetMetaData,
    schema: Schema,
    /// One for each column of the schema.
    fields: Vec<Field>,
    /// The number of rows before each row group, and then of all rows.
    starts: Vec<u64>,
    notices: Vec<String>,
}

impl ParquetTable {
    /// Reads only the footer.
    pub(super) fn open(name: String, file: Arc<dyn File>) -> Result<Self> {
        let (footer, mut starts) = (footer::read(&*file)?, vec![0]);
        for group in footer.row_groups() {
            let rows = u64::try_from(group.num_rows()).ok();
            let end = rows.and_then(|rows| rows.checked_add(starts[starts.len() - 1]));
            starts.push(end.ok_or_else(|| damaged("its number of rows is impossible"))?);
        }
        let nodes = footer.file_metadata().schema().get_fields();
        if nodes.is_empty() {
            return Err(Error::invalid("it is a Parquet file without columns, so it has no rows"));
        }
        let (mut next_leaf, mut notices) = (0, Vec::new());
        let fields = nodes.iter().map(|node| Field::new(node, Levels::default(), &mut next_leaf));
        let fields = fields.collect();
        let cells = nodes.iter().map(|node| node.name().to_owned()).collect();
        let columns =
            header::columns(&header::Row { cells, follows_gap: false }, &[], false, &mut notices);
        let schema = Schema { name, ..Schema::default() };
        let mut table = Self { file, footer, schema, fields, starts, notices };
        let column = |(column, field): (Column, _)| column.of_type(table.describe(field).1);
        table.schema.columns = columns.into_iter().zip(&table.fields).map(column).collect();
        Ok(table)
    }

    fn describe(&self, field: &Field) -> (&'static str, ColumnType) {
        let leaves = self.footer.file_metadata().schema_descr().columns();
        match field.shape {
            Shape::Scalar => Scalar::of(&leaves[field.leaves.start]).describe(),
            Shape::Struct(_) => ("struct", ColumnType::Inferred),
            Shape::List(..) => ("list", ColumnType::Inferred),
            Shape::Map(..) => ("map", ColumnType::Inferred),
        }
    }

    /// What `as=meta` adds.
    pub(super) fn facts(&self) -> Value {
        let columns = self.schema.columns.iter().zip(&self.fields);
        let columns =
            columns.map(|(it, field)| json!({ "name": it.name, "type": self.describe(field).0 }));
        json!({ "rows": self.starts.last(), "columns": Vec::from_iter(columns) })
    }

    /// The row groups that have rows from `row` on.
    fn groups_from(&self, row: u64) -> impl Iterator<Item = usize> {
        (0..self.footer.num_row_groups())
            .filter(move |group| self.starts[group + 1] > row.max(self.starts[*group]))
    }

    /// Reads these `columns` of a row group, without the table's rows before `row`.
    fn reader<'a>(
        &'a self,
        group: usize,
        row: u64,
        columns: &[usize],
        cancel: &'a Cancel,
    ) -> Result<GroupReader<'a>> {
        let fields = columns.iter().map(|index| &self.fields[*index]).collect();
        let mut reader =
            GroupReader::new(&self.file, self.footer.row_group(group), fields, cancel)?;
        reader.skip(row.saturating_sub(self.starts[group]))?;
        reader.batch.rows_before = row.max(self.starts[group]);
        Ok(reader)
    }

    fn may_match(&self, group: usize, scan: &BulkScan) -> bool {
        let (file, group) = (self.footer.file_metadata(), self.footer.row_group(group));
        scan.columns.iter().all(|index| {
            let (field, mut scratch) = (&self.fields[*index], Default::default());
            !matches!(field.shape, Shape::Scalar)
                || statistics::bounds(file, group, field.leaves.start, &mut scratch)
                    .is_none_or(|bounds| (scan.may_match)(*index, &bounds))
        })
    }
}

impl Table for ParquetTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let mut place = scan.from.map(|from| from.place).unwrap_or_default();
        let first = place.row;
        let (mut groups, all) = (self.groups_from(first), Vec::from_iter(0..self.fields.len()));
        let notices = Rc::new(RefCell::new(self.notices.clone()));
        let (mut reader, mut rows, found) = (None::<GroupReader>, 0..0, notices.clone());
        let mut next = move || loop {
            if let Some(reader) = &mut reader {
                if let Some(row) = rows.next() {
                    let cells = reader.batch.columns.iter().map(|cells| cells.get(row).to_value());
                    let (cells, own) = (Vec::from_iter(cells), place);
                    // The offset only limits how much one part scans.
                    let size = cells.iter().map(|cell| cell.size() as u64 + 8).sum();
                    (place.row, place.offset) = (own.row + 1, own.offset.saturating_add(size));
                    return Ok(Some(Row::new(own, cells)));
                } else if reader.advance()? {
                    rows = 0..reader.batch.len;
                    found.borrow_mut().append(&mut reader.batch.notices);
                    found.borrow_mut().dedup();
                    continue;
                }
            }
            let Some(group) = groups.next() else { return Ok(None) };
            reader = Some(self.reader(group, first, &all, scan.cancel)?);
        };
        Ok(Rows {
            columns: self.schema.columns.clone(),
            iter: Box::new(std::iter::from_fn(move || next().transpose())),
            finish: Box::new(move |unused| Ok(ScanEnd::at(unused, Vec::new(), notices.take()))),
        })
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        let first = scan.from.map_or(0, |from| from.place.row);
        let groups = self.groups_from(first).filter(move |group| self.may_match(*group, &scan));
        Ok(Box::new(groups.map(move |group| {
            let place = Place::of_row(first.max(self.starts[group]));
            let decode = move |sink: &mut BatchSink| {
                let mut reader = self.reader(group, first, scan.columns, scan.cancel)?;
                while reader.advance()? && sink(&reader.batch)? {}
                Ok(())
            };
            let start = Some(Cursor { place, key: Vec::new() });
            Ok(Chunk { start, notices: self.notices.clone(), decode: Box::new(decode) })
        })))
    }
}
