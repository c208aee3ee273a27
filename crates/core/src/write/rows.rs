//! Writing as many rows as fit in one part, as a JSON array, a Markdown table or CSV.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::{Extent, Position, Slice, Written, csv};
use crate::masked::{Context, MaskedTable, ResumeChecksum, RowFormat, RowSink};
use crate::{Cursor, Error, Json, Place, Result, media, table_header, table_row};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RowsPosition {
    cursor: Cursor,
    /// The checksum of the last header line, or 0 if there has been none.
    header: u32,
    /// Present if the rows come from a file.
    checksum: Option<ResumeChecksum>,
}

struct Writer<'a> {
    table: &'a MaskedTable,
    room: usize,
    rows: Vec<(String, Place)>,
    /// The header checksum of the previous part, and after `close` that of this part.
    header: Option<u32>,
    columns: Vec<String>,
    text: String,
    notices: Vec<String>,
}

pub(super) fn write(table: &MaskedTable, slice: Slice, cx: &mut Context) -> Result<Written> {
    let from = match slice.from {
        None => None,
        Some(Position::Rows(from)) => Some(from),
        Some(_) => return Err(Error::changed()),
    };
    let mut reader = table.file.as_ref().map(|file| file.reader(cx.cancel)).transpose()?;
    if let Some((from, reader)) = from.zip(reader.as_mut()) {
        from.checksum.as_ref().ok_or_else(Error::changed)?.verify(reader)?;
    }
    let header = from.map(|from| from.header);
    let mut writer = Writer {
        table,
        room: slice.room,
        rows: Vec::new(),
        header,
        columns: Vec::new(),
        text: String::new(),
        notices: Vec::new(),
    };
    let cursor = from.map(|from| &from.cursor);
    let mut next = None;
    if let Some(cursor) = table.scan(cursor, slice.room, slice.is_whole, &mut writer, cx)? {
        let earlier = from.and_then(|from| from.checksum.as_ref());
        let cover = |reader| ResumeChecksum::cover(earlier, reader, 0..cursor.place.offset);
        let checksum = reader.as_mut().map(cover).transpose()?;
        let header = writer.header.unwrap_or(0);
        next = Some(Position::Rows(RowsPosition { cursor, header, checksum }));
    }
    cx.notify(table.mask.notice(writer.text.as_bytes()).into_iter().chain(writer.notices));
    let mime_type = match table.format {
        RowFormat::Json => media::JSON,
        RowFormat::Markdown => media::MARKDOWN,
        RowFormat::Csv => media::CSV,
    };
    let rows = writer.rows.into_iter().map(|(row, _)| row).collect();
    Ok(Written::text(mime_type, writer.text, next, Extent::Rows { columns: writer.columns, rows }))
}

impl RowSink for Writer<'_> {
    fn push(&mut self, json: &str, place: Place) {
        self.rows.push((json.to_owned(), place));
    }

    fn close(&mut self, columns: Vec<String>) -> Result<Option<Place>> {
        self.columns = columns;
        let count = match self.table.format {
            RowFormat::Json => self.write_array(),
            format => self.write_grid(format == RowFormat::Csv)?,
        };
        Ok(self.rows.drain(count..).next().map(|(_, place)| place))
    }
}

impl Writer<'_> {
    /// Returns how many rows were written: at least one, if there is one.
    fn write_array(&mut self) -> usize {
        let wrapper = self.table.schema().wrapper.as_ref();
        let (before, separator, after) =
            wrapper.map_or(("", ",\n", ""), |own| (&own.before, own.separator, &own.after));
        self.text = format!("{before}[");
        let mut count = 0;
        for (row, _) in &self.rows {
            let size = self.text.len() + separator.len() + row.len() + 1 + after.len();
            if count > 0 && size > self.room {
                break;
            }
            self.text.extend([if count > 0 { separator } else { "" }, row]);
            count += 1;
        }
        self.text.extend(["]", after]);
        count
    }

    /// Continues the table of the previous part, unless the columns have changed.
    fn write_grid(&mut self, is_csv: bool) -> Result<usize> {
        for (row, _) in self.rows.iter_mut().filter(|_| self.table.file.is_none()) {
            *row = Json::compact(std::mem::take(row))?;
        }
        let grid = Grid::new(self.columns.clone(), self.rows.iter().map(|(row, _)| row.as_str()))?;
        let names = grid.names();
        if !names.is_empty() {
            self.text = if is_csv { csv::line(&names) } else { table_header(&names) };
        }
        let header = match self.rows.is_empty() {
            true => self.header.unwrap_or(0),
            false => crc32fast::hash(self.text.as_bytes()),
        };
        match self.header.replace(header) {
            Some(previous) if previous == header => self.text.clear(),
            Some(1..) => {
                self.text.insert(0, '\n');
                let notice =
                    "These rows have other columns than the last, so a new header follows.";
                self.notices.extend(is_csv.then(|| notice.to_owned()));
            }
            _ => {}
        }
        let (mut count, mut has_formulas) = (0, names.iter().any(|name| csv::is_formula(name)));
        for cells in grid.rows() {
            let line = if is_csv { csv::line(&cells) } else { table_row(&cells) };
            if count > 0 && self.text.len() + line.len() > self.room {
                break;
            }
            has_formulas |= is_csv && cells.iter().any(|cell| csv::is_formula(cell));
            self.text += &line;
            count += 1;
        }
        let notice = "Cells that a spreadsheet would run as formulas have a ' put before them.";
        self.notices.extend((is_csv && has_formulas).then(|| notice.to_owned()));
        Ok(count)
    }
}
