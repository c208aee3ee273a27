//! One sheet, in pieces that can be decoded on any thread.
//!
//! A file lists its merged cells after all rows, and says nothing reliable about which columns are
//! in use. So opening a sheet takes one pass over it, which decodes as few pieces as it can.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use resourcery_core::{Cancel, Result};

use super::cell::{Area, Block, Cell, CellComment, MAX_COLUMNS, damaged};
use super::read::{Packed, Part, Storage, check_boxes};
use super::value::Shared;
use crate::remarks::Margins;

const HIDDEN_CELLS: &str = "Its hidden rows and columns are left out.";
const UNREAD_COMMENTS: &str = "Its comments cannot be read or are over the limit of 64 MiB, and are left out. To read damaged ones, save the file afresh as .xlsx.";
const UNSAVED_VALUES: &str = "Formulas that were saved without a value are blank. To fill them in, save the file from a spreadsheet program.";
const UNCOMPUTED_VALUES: &str = "Formulas that give 0 may never have been computed. To compute them, recalculate and save the file in a spreadsheet program.";

pub(super) struct Sheet {
    pub(super) shared: Arc<Shared>,
    /// The visible columns that have cells, in order.
    pub(super) columns: Vec<u32>,
    pub(super) has_hidden_columns: bool,
    /// Those in visible rows and columns, in reading order.
    pub(super) comments: Vec<CellComment>,
    has_unread_comments: bool,
    pub(super) margins: Margins,
    /// In the order of their first rows.
    merges: Vec<Area>,
    /// The check boxes of a packed sheet, in the order of their rows.
    boxes: Vec<Cell>,
    storage: Storage,
    /// The length in bytes and the rows of each piece.
    pieces: Vec<(usize, Range<u32>)>,
}

/// What the pass over a sheet has found so far.
#[derive(Default)]
struct Survey {
    is_used: Vec<bool>,
    /// The hidden columns, the merged cells and the page headers, without any cells.
    found: Block,
    /// The comments of each row that is not known to be hidden.
    comments: BTreeMap<u32, Vec<CellComment>>,
    pieces: Vec<(usize, Range<u32>)>,
}

impl Survey {
    fn add_comments(&mut self, comments: impl IntoIterator<Item = CellComment>) {
        for comment in comments.into_iter().filter(|comment| !comment.thread.is_empty()) {
            self.comments.entry(comment.row).or_default().push(comment);
        }
    }

    fn add(&mut self, block: &Block, length: usize) -> Result<()> {
        let visible = block.cells.iter().filter(|cell| !cell.is_hidden);
        visible.for_each(|cell| self.is_used[cell.column as usize] = true);
        block.merges.iter().try_for_each(|area| self.found.merge(area.clone()))?;
        if self.found.hidden_columns.len() + block.hidden_columns.len() > MAX_COLUMNS as usize {
            return Err(damaged("it hides more columns than a sheet has"));
        }
        self.found.hidden_columns.extend_from_slice(&block.hidden_columns);
        self.found.margins.extend(&block.margins);
        self.add_comments(block.comments.iter().cloned());
        for rows in &block.hidden_rows {
            self.comments.extract_if(rows.clone(), |_, _| true).for_each(drop);
        }
        if !self.found.is_last {
            let end = if block.is_last { u32::MAX } else { block.next_row };
            self.pieces.push((length, self.found.next_row..end));
            (self.found.next_row, self.found.is_last) = (block.next_row, block.is_last);
        }
        Ok(())
    }

    fn add_packed(&mut self, packed: &Packed, shared: &Shared, cancel: &Cancel) -> Result<()> {
        let dialect = packed.dialect;
        for bytes in packed.pieces(cancel) {
            let (bytes, first_row) = (bytes?, self.found.next_row);
            let block = match dialect.skim(&bytes, &self.is_used).map(|next| next.max(first_row)) {
                // Only decoding shows whether a row with a comment is hidden.
                Some(next_row) if self.comments.range(first_row..next_row).next().is_none() => {
                    Block { next_row, ..Block::default() }
                }
                _ => dialect.cells(&bytes, first_row, shared)?,
            };
            self.add(&block, bytes.len())?;
        }
        if self.found.is_last { Ok(()) } else { Err(damaged("a sheet has no end")) }
    }
}

impl Sheet {
    pub(super) fn open(storage: Storage, shared: Arc<Shared>, cancel: &Cancel) -> Result<Self> {
        let is_used = vec![false; MAX_COLUMNS as usize];
        let mut survey = Survey { is_used, ..Survey::default() };
        let (mut boxes, mut has_unread_comments) = (Vec::new(), false);
        match &storage {
            Storage::Loaded(block) => survey.add(block, 0)?,
            Storage::Packed(packed) => {
                boxes = packed.check_boxes(cancel);
                boxes.iter().for_each(|cell| survey.is_used[cell.column as usize] = true);
                let comments = packed.comments(cancel);
                has_unread_comments = comments.is_none();
                survey.add_comments(comments.unwrap_or_default());
                survey.add_packed(packed, &shared, cancel)?;
            }
            Storage::Unreadable(error) => return Err(error.clone()),
        }
        let Survey { is_used, found, comments, pieces } = survey;
        let Block { hidden_columns, mut merges, margins, .. } = found;
        merges.sort_by_key(|area| *area.rows.start());
        let used = (0..MAX_COLUMNS).filter(|column| is_used[*column as usize]);
        let is_hidden = |column: &u32| hidden_columns.iter().any(|range| range.contains(column));
        let (hidden, columns): (Vec<u32>, _) = used.partition(is_hidden);
        let mut comments = Vec::from_iter(comments.into_values().flatten());
        comments.retain(|comment| cancel.check().is_ok() && !is_hidden(&comment.column));
        cancel.check()?;
        comments.sort_by_key(|comment| (comment.row, comment.column));
        Ok(Self {
            shared,
            columns,
            has_hidden_columns: !hidden.is_empty(),
            comments,
            has_unread_comments,
            margins,
            merges,
            boxes,
            storage,
            pieces,
        })
    }

    /// The indexes in [`Sheet::columns`] of those in `columns`.
    pub(super) fn positions(&self, columns: &RangeInclusive<u32>) -> Range<usize> {
        self.columns.partition_point(|column| column < columns.start())
            ..self.columns.partition_point(|column| column <= columns.end())
    }

    fn merges_starting_in(&self, rows: &Range<u32>) -> &[Area] {
        let first_at = |row: u32| self.merges.partition_point(|area| *area.rows.start() < row);
        &self.merges[first_at(rows.start)..first_at(rows.end)]
    }

    /// The pieces that have rows from `first_row` on.
    pub(super) fn pieces<'a>(
        &'a self,
        first_row: u32,
        cancel: &'a Cancel,
    ) -> impl Iterator<Item = Result<Piece<'a>>> {
        let mut reader = self.storage.part().map(Part::reader);
        let mut carried = Vec::<(Area, Cell)>::new();
        let read = move |(length, rows): &(usize, Range<u32>)| {
            cancel.check()?;
            let mut bytes = vec![0; *length];
            reader.as_mut().map_or(Ok(()), |reader| reader.read_exact(&mut bytes))?;
            let piece = Piece { sheet: self, rows: rows.clone(), bytes, merges: carried.clone() };
            // A merged cell that reaches into later pieces has its value in this one.
            let reaches_on = |area: &Area| *area.rows.end() >= rows.end.max(first_row);
            carried.retain(|(area, _)| reaches_on(area));
            if self.merges_starting_in(rows).iter().any(reaches_on) {
                carried = piece.decode()?.merges;
                carried.retain(|(area, _)| reaches_on(area));
            }
            Ok((rows.end > first_row).then_some(piece))
        };
        self.pieces.iter().map(read).filter_map(Result::transpose)
    }
}

/// Some consecutive rows, as stored.
pub(super) struct Piece<'a> {
    sheet: &'a Sheet,
    pub(super) rows: Range<u32>,
    bytes: Vec<u8>,
    /// The merged cells that start in earlier pieces.
    merges: Vec<(Area, Cell)>,
}

/// The cells of a [`Piece`].
pub(super) struct Decoded<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) block: Cow<'a, Block>,
    /// Each merged cell with its value, in the order of their first rows.
    pub(super) merges: Vec<(Area, Cell)>,
}

impl<'a> Piece<'a> {
    pub(super) fn decode(&self) -> Result<Decoded<'a>> {
        let sheet = self.sheet;
        let block = match &sheet.storage {
            Storage::Loaded(block) => Cow::Borrowed(block),
            Storage::Packed(Packed { dialect, .. }) => {
                let mut block = dialect.cells(&self.bytes, self.rows.start, &sheet.shared)?;
                let first_at = |row| sheet.boxes.partition_point(|cell| cell.row < row);
                let boxes = &sheet.boxes[first_at(self.rows.start)..first_at(self.rows.end)];
                check_boxes::add_to(&mut block, boxes, &sheet.shared);
                Cow::Owned(block)
            }
            Storage::Unreadable(error) => return Err(error.clone()),
        };
        let mut ends = block.cells.first().into_iter().chain(block.cells.last());
        if ends.any(|cell| !self.rows.contains(&cell.row)) {
            return Err(damaged("the rows of a sheet are out of order"));
        }
        let with_value = |area: &Area| Some((area.clone(), block.first_cell(area)?.clone()));
        let own = sheet.merges_starting_in(&self.rows).iter().filter_map(with_value);
        let merges = self.merges.iter().cloned().chain(own).collect();
        Ok(Decoded { sheet, block, merges })
    }
}

impl Decoded<'_> {
    /// What these rows leave out.
    pub(super) fn notices(&self) -> impl Iterator<Item = String> + use<> {
        let (sheet, block) = (self.sheet, &self.block);
        let has_hidden = sheet.has_hidden_columns || block.cells.iter().any(|cell| cell.is_hidden);
        let all = [
            (has_hidden, HIDDEN_CELLS),
            (sheet.has_unread_comments, UNREAD_COMMENTS),
            (block.has_unsaved_values, UNSAVED_VALUES),
            (block.has_zero_formulas && sheet.shared.is_uncomputed, UNCOMPUTED_VALUES),
        ];
        all.into_iter().filter(|(applies, _)| *applies).map(|(_, notice)| notice.to_owned())
    }
}
