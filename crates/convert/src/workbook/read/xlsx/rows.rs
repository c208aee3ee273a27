//! The rows of an xlsx sheet.

use memchr::{memchr, memmem};
use resourcery_core::Result;

use super::text::{RichText, unescape};
use crate::remarks::{FOOTER, HEADER};
use crate::workbook::cell::{Area, Block, Cell, Look, Value, damaged};
use crate::workbook::read::page_codes;
use crate::workbook::read::xml::{Node, Tag, each_node, last_tag};
use crate::workbook::value::{Shared, iso_value};

/// What the `t` of a cell says about its value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Number,
    Shared,
    Boolean,
    Date,
    Text,
}

/// The state within a piece. A row or a cell that has no reference follows the one before.
#[derive(Default)]
struct Decoder {
    block: Block,
    row: u32,
    is_hidden: bool,
    column: u32,
    style: u32,
    kind: Kind,
    has_formula: bool,
    text: RichText,
    /// Whether the first page and even pages have their own header and footer.
    has_own_first: bool,
    has_own_even: bool,
    /// The header or footer that is being read.
    margin: Option<String>,
}

pub(super) fn decode(piece: &[u8], first_row: u32, shared: &Shared) -> Result<Block> {
    let mut decoder = Decoder::default();
    decoder.block.next_row = first_row;
    each_node(piece, |node| decoder.add(node, shared))?;
    decoder.block.sort();
    Ok(decoder.block)
}

impl Decoder {
    #[inline]
    fn add(&mut self, node: Node, shared: &Shared) -> Result<()> {
        match node {
            Node::Open(b"c", tag) => self.open_cell(tag),
            Node::Close(b"c") => self.close_cell(shared)?,
            Node::Open(b"f", _) => self.has_formula = true,
            Node::Open(b"row", tag) => self.open_row(tag),
            Node::Open(b"col", tag) if tag.is_true("hidden") => {
                let bound = |name| tag.number::<u32>(name)?.checked_sub(1);
                let bounds = bound("min").zip(bound("max"));
                self.block.hidden_columns.extend(bounds.map(|(first, last)| first..=last));
            }
            Node::Open(b"mergeCell", tag) => {
                if let Some(area) = tag.text("ref").as_deref().and_then(area) {
                    self.block.merge(area)?;
                }
            }
            Node::Close(b"sheetData" | b"worksheet") => self.block.is_last = true,
            Node::Open(b"headerFooter", tag) => {
                self.has_own_first = tag.is_true("differentFirst");
                self.has_own_even = tag.is_true("differentOddEven");
            }
            Node::Open(b"oddHeader" | b"oddFooter", _) => self.margin = Some(String::new()),
            Node::Open(b"firstHeader" | b"firstFooter", _) => {
                self.margin = self.has_own_first.then(String::new);
            }
            Node::Open(b"evenHeader" | b"evenFooter", _) => {
                self.margin = self.has_own_even.then(String::new);
            }
            node if self.margin.is_some() => self.add_to_margin(node),
            node => self.text.add(&node)?,
        }
        Ok(())
    }

    fn add_to_margin(&mut self, node: Node) {
        match (node, &mut self.margin) {
            (Node::Text(text), Some(codes)) => *codes += text,
            (Node::Close(name), codes) => {
                let label = if name.ends_with(b"Header") { HEADER } else { FOOTER };
                let codes = codes.take().unwrap_or_default();
                self.block.margins.add(label, &page_codes::text(&unescape(&codes)));
            }
            _ => {}
        }
    }

    fn open_row(&mut self, tag: Tag) {
        (self.row, self.column, self.is_hidden) = (self.block.next_row, 0, false);
        tag.each(|name, value| match name {
            b"r" => {
                self.row =
                    leading_number(value).and_then(|row| row.checked_sub(1)).unwrap_or(self.row)
            }
            b"hidden" => self.is_hidden = matches!(value, b"1" | b"true"),
            _ => {}
        });
        self.block.hidden_rows.extend(self.is_hidden.then_some(self.row..=self.row));
        self.block.next_row = self.block.next_row.max(self.row.saturating_add(1));
    }

    #[inline]
    fn open_cell(&mut self, tag: Tag) {
        (self.style, self.kind, self.has_formula) = (0, Kind::Number, false);
        self.text.clear();
        tag.each(|name, value| match (name, value) {
            (b"r", _) => (self.row, self.column) = place(value).unwrap_or((self.row, self.column)),
            (b"s", _) => self.style = leading_number(value).unwrap_or(0),
            (b"t", b"s") => self.kind = Kind::Shared,
            (b"t", b"b") => self.kind = Kind::Boolean,
            (b"t", b"d") => self.kind = Kind::Date,
            (b"t", b"str" | b"inlineStr" | b"e") => self.kind = Kind::Text,
            _ => {}
        });
    }

    #[inline]
    fn close_cell(&mut self, shared: &Shared) -> Result<()> {
        let (row, column, raw) = (self.row, self.column, self.text.raw.trim_ascii());
        self.column = column.saturating_add(1);
        if self.has_formula && !self.is_hidden {
            self.block.has_unsaved_values |= raw.is_empty() && self.kind != Kind::Text;
            self.block.has_zero_formulas |= raw == "0" && self.kind == Kind::Number;
        }
        let value = match self.kind {
            _ if raw.is_empty() => None,
            Kind::Number => match raw.parse::<f64>() {
                Ok(number) if number.is_finite() => Some(Value::Number(number)),
                _ => Value::text(raw),
            },
            Kind::Shared => shared.strings.value(raw.parse().map_err(damaged)?)?,
            Kind::Boolean => Some(Value::Boolean(matches!(raw, "1" | "true"))),
            Kind::Date => iso_value(raw),
            Kind::Text => Value::text(&self.text.finish()),
        };
        let (is_hidden, look) = (self.is_hidden, Look::Style(self.style));
        value.map_or(Ok(()), |value| self.block.push(Cell { row, column, is_hidden, look, value }))
    }
}

/// The number that `bytes` start with. One that is too large becomes the largest.
#[inline]
fn leading_number(bytes: &[u8]) -> Option<u32> {
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit());
    let add = |number: u32, digit: u32| number.saturating_mul(10).saturating_add(digit);
    digits.map(|digit| u32::from(digit - b'0')).reduce(add)
}

/// The row and the column of the reference that `bytes` start with, such as `AB12`.
#[inline]
pub(super) fn place(bytes: &[u8]) -> Option<(u32, u32)> {
    let (letters, digits) =
        bytes.split_at(bytes.iter().position(|byte| !byte.is_ascii_alphabetic())?);
    let add =
        |column: u32, letter: &u8| column.saturating_mul(26).saturating_add(u32::from(letter & 31));
    Some((leading_number(digits)?.checked_sub(1)?, letters.iter().fold(0, add).checked_sub(1)?))
}

/// A range such as `A1:C2`.
fn area(text: &str) -> Option<Area> {
    let text = text.replace('$', "");
    let (first, last) = text.split_once(':')?;
    let ((top, left), (bottom, right)) = (place(first.as_bytes())?, place(last.as_bytes())?);
    Some(Area {
        rows: top.min(bottom)..=top.max(bottom),
        columns: left.min(right)..=left.max(right),
    })
}

/// Where the last row starts in `xml`, or the last merged cell, of which there can be as many.
pub(super) fn last_start(xml: &[u8]) -> Option<usize> {
    last_tag(xml, |tag| {
        let end = tag.iter().position(|byte| b" \t\r\n/<>".contains(byte)).unwrap_or(0);
        matches!(tag[..end].rsplit(|byte| *byte == b':').next(), Some(b"row" | b"mergeCell"))
    })
}

/// The row after those in `piece`, if it has only rows in the usual spelling, and their cells are
/// blank or in used columns.
pub(super) fn skim(piece: &[u8], is_used: &[bool]) -> Option<u32> {
    let last_row = leading_number(piece[last_start(piece)?..].strip_prefix(b"<row r=\"")?)?;
    let is_known = |start: usize| {
        let tag = &piece[start + 2..];
        let place = tag.strip_prefix(b" r=\"").and_then(place);
        let is_blank = || memchr(b'>', tag).is_some_and(|end| tag[..end].ends_with(b"/"));
        place.is_some_and(|(_, column)| is_used.get(column as usize) == Some(&true) || is_blank())
    };
    let has_only_rows = memmem::find(piece, b"sheetData").is_none();
    (has_only_rows && memmem::find_iter(piece, "<c").all(is_known)).then_some(last_row)
}
