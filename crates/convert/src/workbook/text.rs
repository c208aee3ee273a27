//! A workbook as Markdown: a page, a heading and a table for each sheet that has cells, with each
//! cell as the sheet shows it.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexSet;
use resourcery_core::{Body, Cancel, Document, Error, Result, table_header, table_row};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::cell::{Cell, CellComment, Look, Value};
use super::layout::Layout;
use super::read::{self, HIDDEN_SHEETS};
use super::sheet::Sheet;
use super::style::Meaning;
use super::value::Shared;
use crate::{merged, remarks};

const MAX_MARKDOWN: usize = 120 * 1024 * 1024;

/// Converts the sheet that is `wanted`, or else all.
pub(crate) fn to_document(bytes: Vec<u8>, wanted: Option<&str>) -> Result<Document> {
    // A conversion is stopped by ending its process.
    let cancel = &Cancel::default();
    let mut workbook = read::open(Body::bytes(bytes).reader_at(0), cancel)?;
    if let Some(name) = wanted {
        workbook.sheets = vec![workbook.take_sheet(name)?];
    }
    let (mut pages, mut notices, mut failure) = (Vec::new(), IndexSet::new(), None);
    let (mut formatter, mut room) = (Formatter::new(&workbook.shared), MAX_MARKDOWN);
    for (name, storage) in workbook.sheets {
        let sheet = Sheet::open(storage, workbook.shared.clone(), cancel);
        match sheet.and_then(|sheet| markdown(&sheet, &mut formatter, room, &mut notices, cancel)) {
            Ok(table) if table.is_empty() => {}
            Ok(table) => {
                room = room.saturating_sub(table.len());
                pages.push(format!("## {}\n\n{table}", one_line(name.into())).into());
            }
            Err(error) => {
                notices.insert(format!("The sheet `{name}` is left out: {error}."));
                failure.get_or_insert(error);
            }
        }
    }
    if let Some(error) = failure.filter(|_| pages.is_empty()) {
        return Err(error);
    }
    let is_whole = wanted.is_none();
    notices.extend((is_whole && workbook.has_hidden_sheets).then(|| HIDDEN_SHEETS.to_owned()));
    let (is_paged, notices) = (is_whole && !pages.is_empty(), notices.into_iter().collect());
    Ok(Document { pages, is_paged, notices, ..Document::default() })
}

/// The sheet's table, with the rows above its header as paragraphs. A comment is in its cell, if
/// that is in the body of the table, and else above or below the table.
fn markdown(
    sheet: &Sheet,
    formatter: &mut Formatter,
    room: usize,
    notices: &mut IndexSet<String>,
    cancel: &Cancel,
) -> Result<String> {
    let layout = Layout::of(sheet, cancel)?;
    let (mut text, mut header) = (String::new(), Vec::new());
    let (mut comments, mut apart) = (&sheet.comments[..], Vec::new());
    for piece in sheet.pieces(0, cancel) {
        let piece = piece?.decode()?;
        notices.extend(piece.notices());
        piece.each_line(0, cancel, |line| {
            let due;
            (due, comments) =
                comments.split_at(comments.partition_point(|one| one.row <= line.row));
            if line.row >= layout.first_body_row() {
                line.shorten_banner();
                let cells =
                    line.slots.iter().map(|slot| slot.map(|slot| formatter.show(slot.cell)));
                let mut cells = Vec::from_iter(cells.map(Option::unwrap_or_default));
                for comment in due {
                    match sheet.columns.binary_search(&comment.column) {
                        Ok(position) if comment.row == line.row => {
                            let remark = remarks::inline(&comment.thread.write(""));
                            cells[position].to_mut().extend([" ", &remark]);
                        }
                        _ => apart.push(with_place(comment, None)),
                    }
                }
                text += &table_row(cells);
            } else if layout.rows[layout.header.clone()].contains(&line.row) {
                header.push(line.to_merged_row(|slot| formatter.show(slot.cell).into_owned()));
                for comment in due {
                    let position = sheet.columns.binary_search(&comment.column).ok();
                    let name =
                        position.filter(|_| comment.row == line.row).map(|at| &*layout.names[at]);
                    apart.push(with_place(comment, name));
                }
                if header.len() == layout.header.len() {
                    text += &remarks::block(apart.drain(..));
                    text += &table_header(&merged::names(&header));
                }
            } else {
                let cells = Vec::from_iter(line.own_cells().map(|cell| formatter.show(cell)));
                let title = cells.join(" ");
                text.extend([if title.starts_with('#') { "\\" } else { "" }, &title, "\n\n"]);
                apart.extend(due.iter().map(|comment| with_place(comment, None)));
            }
            if text.len() > room {
                return Err(Error::invalid(
                    "its text is over the limit of 120 MiB; read it as a table, with `sheet` alone",
                ));
            }
            Ok(true)
        })?;
    }
    apart.extend(comments.iter().map(|comment| with_place(comment, None)));
    if !apart.is_empty() {
        let gap = if text.is_empty() { "" } else { "\n" };
        text.extend([gap, remarks::block(apart).trim_end(), "\n"]);
    }
    if !text.is_empty() {
        text.insert_str(0, &remarks::block(sheet.margins.lines()));
    }
    Ok(text)
}

/// A comment with its cell's reference, such as `B1`, and with the `name` of a header's cell.
fn with_place(comment: &CellComment, name: Option<&str>) -> String {
    let columns =
        std::iter::successors(Some(comment.column), |column| (column / 26).checked_sub(1));
    let letters = Vec::from_iter(columns.map(|column| char::from(b'A' + (column % 26) as u8)));
    let mut place =
        format!("{}{}", String::from_iter(letters.iter().rev()), u64::from(comment.row) + 1);
    if let Some(name) = name.filter(|name| !name.is_empty()) {
        place += &format!(" ({})", one_line(name.into()));
    }
    comment.thread.write(&place)
}

/// Writes cells in their number formats.
struct Formatter<'a> {
    shared: &'a Shared,
    options: FormatOptions,
    /// The format of each style that has been met, if it has one that can be read.
    formats: HashMap<u32, Option<NumberFormat>>,
}

impl<'a> Formatter<'a> {
    fn new(shared: &'a Shared) -> Self {
        let date_system = if shared.is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        Self { shared, options, formats: HashMap::new() }
    }

    fn show<'cell>(&mut self, cell: &'cell Cell) -> Cow<'cell, str>
    where
        'a: 'cell,
    {
        let shown = match cell.look {
            Look::Plain => None,
            Look::Style(style) => self.format(cell, style).map(Cow::Owned),
            Look::Text(index) => self.shared.strings.get(index).map(Cow::Borrowed),
        };
        one_line(shown.unwrap_or_else(|| self.shared.plain(cell)))
    }

    fn format(&mut self, cell: &Cell, style: u32) -> Option<String> {
        let shared = self.shared;
        let parse = || NumberFormat::parse(shared.styles.code(style)?).ok();
        let format = self.formats.entry(style).or_insert_with(parse).as_ref()?;
        let Value::Number(number) = cell.value else {
            return Some(format.format_text(shared.text(cell)?, &self.options));
        };
        // Where the value is no date after all, the plain value says more than the format would.
        let is_time = match shared.meaning(cell) {
            Meaning::Number => return format_number(format, number, &self.options),
            meaning @ (Meaning::Date | Meaning::DateTime) => shared.time(number, meaning).is_some(),
            Meaning::TimeOfDay | Meaning::Duration => number >= 0.0,
        };
        let text = is_time.then(|| format.try_format(number, &self.options))?;
        text.ok().filter(|text| !text.is_empty())
    }
}

/// `None` where ssfmt would show something else than a sheet does.
fn format_number(format: &NumberFormat, number: f64, options: &FormatOptions) -> Option<String> {
    // A sheet rounds the decimal 1.005 up, though the nearest double is just below it.
    let nudged = number * (1.0 + 2.0 * f64::EPSILON);
    let is_exact = number.fract() == 0.0 || format.has_condition();
    let text = format.try_format(if is_exact { number } else { nudged }, options).ok()?;
    let digits = text.trim_matches(|c: char| !matches!(c, '1'..='9')).matches(char::is_numeric);
    let has_lost_sign = number < 0.0 && format.has_condition() && !text.contains(['-', '(']);
    // The unit in `0 USD` is taken for a part of a date.
    (!format.is_date_format() && !has_lost_sign && digits.count() <= 15).then_some(text)
}

/// The text without padding and line breaks, and without invisible characters that foil a search.
fn one_line(text: Cow<str>) -> Cow<str> {
    let shown = |character: char| match character {
        '\n' | '\u{a0}' => Some(' '),
        '\u{ad}' | '\u{200b}' | '\u{feff}' => None,
        _ => (character == '\t' || !character.is_control()).then_some(character),
    };
    if text.trim().len() == text.len() && text.chars().all(|own| shown(own) == Some(own)) {
        return text;
    }
    String::from_iter(text.trim().chars().filter_map(shown)).into()
}
