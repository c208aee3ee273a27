//! Some fields of one row group, as batches.

use std::sync::Arc;

use parquet::file::metadata::RowGroupMetaData;
use resourcery_core::{Batch, Cancel, Result};

use super::damage::damaged;
use super::field::{Field, Shape, row_too_long};
use super::leaf::Leaf;
use super::pages::{Memory, Pages};
use super::window::File;
use crate::data::pieces::MAX_ROW;

/// How many bytes the columns fetch at a time, together. Each fetch from a bucket is a request.
const READ_BYTES: usize = 4 * 1024 * 1024;
const LOSSY_NOTICE: &str = "Some text is not valid UTF-8. Its bad bytes were replaced by U+FFFD.";

pub(super) struct GroupReader<'a> {
    fields: Vec<(&'a Field, Vec<Leaf>)>,
    memory: Arc<Memory>,
    cancel: &'a Cancel,
    /// How many rows the leaves read at a time.
    step: usize,
    /// The rows that the leaves have not read, and those that they have read but not given.
    unread: u64,
    waiting: usize,
    /// Whether the waiting rows are too large to share a batch.
    are_large: bool,
    pub(super) batch: Batch,
}

impl<'a> GroupReader<'a> {
    /// Fetches nothing yet.
    pub(super) fn new(
        file: &Arc<dyn File>,
        group: &RowGroupMetaData,
        fields: Vec<&'a Field>,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let chunks = |field: &Field| &group.columns()[field.leaves.clone()];
        let all = || fields.iter().flat_map(|field| chunks(field));
        let (rows, memory) = (group.num_rows() as u64, Arc::<Memory>::default());
        let size = all().map(|it| it.uncompressed_size() as f64 + 8.0 * it.num_values() as f64);
        let fitting = Batch::BYTES as f64 * rows as f64 / size.sum::<f64>().max(1.0);
        let step = (fitting as usize).clamp(1, crate::batch_rows(all().count()));
        let read_size = READ_BYTES / all().count().max(1);
        let open = |field| {
            let leaves = chunks(field).iter().map(|chunk| {
                let pages = Pages::new(file, chunk, read_size, memory.clone())?;
                Ok(Leaf::new(chunk.column_descr_ptr(), pages))
            });
            Ok((field, leaves.collect::<Result<_>>()?))
        };
        let fields: Vec<_> = fields.iter().copied().map(open).collect::<Result<_>>()?;
        let batch = Batch::new(fields.len());
        Ok(Self { fields, memory, cancel, step, unread: rows, waiting: 0, are_large: false, batch })
    }

    /// Passes over the first `rows`.
    pub(super) fn skip(&mut self, rows: u64) -> Result<()> {
        self.unread -= rows;
        for (field, leaves) in &mut self.fields {
            // Pages of scalars are skipped unread. Those of lists are opened, and count as memory.
            let step = if let Shape::Scalar = field.shape { usize::MAX } else { self.step };
            for done in (0..rows).step_by(step) {
                self.cancel.check()?;
                self.memory.start_rows();
                leaves
                    .iter_mut()
                    .try_for_each(|leaf| leaf.skip(step.min((rows - done) as usize)))?;
            }
        }
        Ok(())
    }

    /// Replaces the batch with the next rows, if there are any.
    pub(super) fn advance(&mut self) -> Result<bool> {
        self.cancel.check()?;
        self.batch.clear();
        if self.waiting == 0 {
            self.read()?;
        }
        let rows = if self.are_large { self.waiting.min(1) } else { self.waiting };
        let (mut json, mut bytes) = (Vec::new(), 0);
        for ((field, leaves), cells) in self.fields.iter_mut().zip(&mut self.batch.columns) {
            if let Shape::Scalar = field.shape {
                leaves[0].push(rows, cells);
            } else {
                for _ in 0..rows {
                    json.clear();
                    field.write(leaves, &mut json)?;
                    cells.push_json(str::from_utf8(&json).map_err(damaged)?);
                }
            }
            bytes += cells.text().len() as u64;
            if rows == 1 && bytes > MAX_ROW {
                return Err(row_too_long());
            }
        }
        let is_lossy = self.fields.iter().flat_map(|(_, leaves)| leaves).any(Leaf::is_lossy);
        self.batch.notices.extend(is_lossy.then(|| LOSSY_NOTICE.to_owned()));
        (self.batch.len, self.waiting) = (rows, self.waiting - rows);
        Ok(rows > 0)
    }

    fn read(&mut self) -> Result<()> {
        let rows = self.unread.min(self.step as u64) as usize;
        self.memory.start_rows();
        let leaves = self.fields.iter_mut().flat_map(|(_, leaves)| leaves);
        // A dictionary lets a few stored bytes stand for many, so only the values tell their size.
        let bytes = leaves.map(|leaf| leaf.read(rows)).sum::<Result<usize>>()?;
        self.are_large = bytes > 8 * Batch::BYTES;
        (self.unread, self.waiting) = (self.unread - rows as u64, rows);
        Ok(())
    }
}
