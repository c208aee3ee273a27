//! A text file with rows, as a table that is read only as far as one part needs.

use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;

use resourcery_core::{
    Batch, BatchSink, BulkScan, Cancel, Chunk, Chunks, Content, Cursor, Error, Input, Place,
    Result, Row, Rows, Scan, ScanEnd, Schema, Table,
};

use super::pieces::{Piece, Pieces, RowEnds, TextPlace};

/// How much is read at a time, if only a few rows may be needed.
const SMALL_PIECE: usize = 16 * 1024;

/// Opens the text that follows a piece.
pub(super) type ReadOn<'a> = &'a dyn Fn() -> Result<Pieces<'a>>;

/// Parses the rows of a piece: one at a time, or all of them by column.
pub(super) trait RowParser: RowEnds + Send + Sync + 'static {
    /// The first row from `at` on. It moves `at` past that row. The table sets the row's place.
    fn next_row(
        &self,
        piece: &Piece,
        at: &mut TextPlace,
        notices: &mut Vec<String>,
    ) -> Result<Option<Row>>;

    /// Gives these `columns` of all rows to `sink`. The rows before a bad one are given first.
    fn decode(
        &self,
        piece: &Piece,
        columns: &[usize],
        read_on: ReadOn,
        sink: &mut BatchSink,
    ) -> Result<()>;
}

pub(super) struct FileTable<P> {
    pub(super) input: Input,
    pub(super) parser: P,
    pub(super) schema: Schema,
    /// Where the first row starts.
    pub(super) start: TextPlace,
    pub(super) notices: Vec<String>,
}

impl<P: RowParser> FileTable<P> {
    /// A table without a header.
    pub(super) fn content(input: Input, parser: P) -> Content {
        let name = input.probe.name.clone();
        let schema = Schema { name, has_lines: true, ..Schema::default() };
        let (start, notices) = Default::default();
        Content::table(Self { input, parser, schema, start, notices })
    }

    fn start_of(&self, from: Option<&Cursor>, cancel: &Cancel) -> Result<TextPlace> {
        let Some(Cursor { place, .. }) = from.filter(|from| from.place.offset > self.start.offset)
        else {
            return Ok(self.start);
        };
        // A forged cursor must not shift cells to other columns, or make the counts overflow.
        let mut before = [0];
        match self.input.text_reader(place.offset - 1, cancel)?.read_exact(&mut before) {
            Ok(()) if matches!(&before, b"\n" | b"\r") => {
                Ok(TextPlace { offset: place.offset, lines: place.line.min(place.offset) })
            }
            _ => Err(Error::invalid("no row starts where `_part` says; start again without it")),
        }
    }

    fn pieces<'a>(&'a self, at: TextPlace, size: usize, cancel: &'a Cancel) -> Result<Pieces<'a>> {
        Ok(Pieces::new(self.input.text_reader(at.offset, cancel)?, at, &self.parser, size))
    }
}

fn place(row: u64, TextPlace { offset, lines }: TextPlace) -> Place {
    Place { row, offset, line: lines, ..Place::default() }
}

/// Each row of `pieces`, with the position of its end.
pub(super) fn rows_of<'a>(
    parser: &'a impl RowParser,
    mut pieces: Pieces<'a>,
    notices: Rc<RefCell<Vec<String>>>,
) -> impl Iterator<Item = Result<(Row, TextPlace)>> + 'a {
    let (mut piece, mut at) = (Piece::default(), TextPlace::default());
    let mut next = move || loop {
        if let Some(row) = parser.next_row(&piece, &mut at, &mut notices.borrow_mut())? {
            return Ok(Some((row, at)));
        }
        let Some(next) = pieces.next().transpose()? else { return Ok(None) };
        (at, piece) = (next.start, next);
    };
    std::iter::from_fn(move || next().transpose())
}

/// Fills `batch` through `push_row`, which says whether there was a row, and gives it to `sink`
/// whenever it is full.
pub(super) fn fill_batches(
    mut batch: Batch,
    sink: &mut BatchSink,
    mut push_row: impl FnMut(&mut Batch) -> Result<bool>,
) -> Result<()> {
    let most_rows = crate::batch_rows(batch.columns.len());
    loop {
        let mut has_more = Ok(true);
        // Footnotes are known as such only in the batch of the total above them.
        let has_last = |batch: &Batch| batch.totals.last().is_some_and(|total| total.is_last);
        let is_full = |batch: &Batch| batch.len >= most_rows * (1 + usize::from(has_last(batch)));
        while !is_full(&batch) && matches!(has_more, Ok(true)) {
            has_more = push_row(&mut batch);
        }
        let is_empty = batch.len == 0 && batch.notices.is_empty();
        if !(is_empty || sink(&batch)?) || !has_more? {
            return Ok(());
        }
        batch.clear();
    }
}

impl<P: RowParser> Table for FileTable<P> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let start = self.start_of(scan.from, scan.cancel)?;
        let mut next = place(scan.from.map_or(0, |from| from.place.row), start);
        let notices = Rc::new(RefCell::new(self.notices.clone()));
        let pieces = self.pieces(start, SMALL_PIECE, scan.cancel)?;
        let rows = rows_of(&self.parser, pieces, notices.clone()).map(move |row| {
            let (mut row, end) = row?;
            (row.place, next) = (next, place(next.row.saturating_add(1), end));
            Ok(row)
        });
        let finish = move |unused| Ok(ScanEnd::at(unused, Vec::new(), notices.take()));
        Ok(Rows {
            columns: self.schema.columns.clone(),
            iter: Box::new(rows),
            finish: Box::new(finish),
        })
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        let pieces =
            self.pieces(self.start_of(scan.from, scan.cancel)?, Batch::BYTES, scan.cancel)?;
        // Even a file without rows has notices about its header.
        let mut pieces = pieces.peekable();
        let empty = pieces.peek().is_none().then(|| Ok(Piece::default()));
        Ok(Box::new(pieces.chain(empty).map(move |piece| {
            let piece = piece?;
            let start = Cursor { place: place(0, piece.start), key: Vec::new() };
            let decode = move |sink: &mut BatchSink| {
                let read_on = || self.pieces(piece.end, SMALL_PIECE, scan.cancel);
                self.parser.decode(&piece, scan.columns, &read_on, sink)
            };
            Ok(Chunk {
                start: Some(start),
                notices: self.notices.clone(),
                decode: Box::new(decode),
            })
        })))
    }
}
