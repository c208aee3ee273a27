//! `.ods`: an OpenDocument spreadsheet. All sheets are in one part, so it is read whole.
//!
//! A cell has both its value and the text that it shows, so no number format is needed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result};

use super::archive::{Archive, Part, not_a_workbook};
use super::book::{Storage, Workbook, check_loaded_cells};
use super::check_boxes;
use super::xml::{Node, Tag, each_node_of};
use crate::damage::ENCRYPTED_MESSAGE;
use crate::remarks::Thread;
use crate::remarks::open_document::{Annotation, MasterPages};
use crate::workbook::cell::{
    Area, Block, Cell, CellComment, Look, MAX_ROW_TEXT, Value, damaged, too_much_text_in_row,
};
use crate::workbook::value::{Shared, clock, iso_value};
use crate::xml_nodes::Skip;

/// The longest run of spaces that one tag stands for: as many characters as a cell of Excel has.
const MAX_SPACES: u32 = 32_767;
const MAX_STYLES: u64 = 64 * 1024 * 1024;

#[derive(Default)]
struct Decoder {
    shared: Shared,
    sheets: Vec<(String, Storage)>,
    is_spreadsheet: bool,
    is_complete: bool,
    has_hidden_sheets: bool,
    /// The style that is being defined, and those that hide a sheet.
    style: String,
    hiding_styles: HashSet<String>,
    /// The master page that each style of a sheet names.
    page_of_style: HashMap<String, String>,
    master_pages: MasterPages,
    /// How many cells the earlier sheets have.
    cell_count: usize,
    /// What is no cell's text, such as a drawing.
    skip: Skip,
    annotation: Option<Annotation>,
    sheet: OpenSheet,
    cell: OpenCell,
}

#[derive(Default)]
struct OpenSheet {
    name: String,
    block: Block,
    /// Whether each check box is checked, and its caption, by its ID.
    controls: HashMap<String, (bool, String)>,
    /// The check boxes that lie in a cell.
    boxes: Vec<Cell>,
    /// The next column that is described.
    described: u32,
    row: u32,
    /// How many rows the current one stands for.
    row_count: u32,
    is_hidden: bool,
    column: u32,
}

#[derive(Default)]
struct OpenCell {
    /// How many cells this one stands for.
    count: u32,
    value: Option<Value>,
    text: String,
    paragraphs: usize,
    is_in_paragraph: bool,
}

pub(super) fn open(content: &Part, archive: &mut Archive, cancel: &Cancel) -> Result<Workbook> {
    archive.part("META-INF/manifest.xml")?.iter().try_for_each(|manifest| {
        each_node_of(manifest, cancel, |node| match node {
            Node::Open(b"encryption-data", _) => Err(Error::invalid(ENCRYPTED_MESSAGE)),
            _ => Ok(()),
        })
    })?;
    let mut decoder = Decoder::default();
    if let Some(styles) = archive.part("styles.xml")? {
        each_node_of(&styles.within(MAX_STYLES)?, cancel, |node| {
            decoder.master_pages.add(&node);
            Ok(())
        })?;
    }
    each_node_of(content, cancel, |node| decoder.add(node))?;
    let Decoder { shared, sheets, has_hidden_sheets, is_spreadsheet, is_complete, .. } = decoder;
    match (is_spreadsheet, is_complete) {
        (false, _) => Err(not_a_workbook()),
        (true, false) => Err(damaged("its sheets have no end")),
        (true, true) => Ok(Workbook { sheets, has_hidden_sheets, shared: Arc::new(shared) }),
    }
}

fn count(tag: Tag, name: &str) -> u32 {
    tag.number(name).unwrap_or(1).max(1)
}

fn is_hidden(tag: Tag) -> bool {
    matches!(tag.text("visibility").as_deref(), Some("collapse" | "filter"))
}

impl Decoder {
    fn add(&mut self, node: Node) -> Result<()> {
        let (sheet, cell) = (&mut self.sheet, &mut self.cell);
        match node {
            _ if self.skip.covers(&node) => {}
            _ if self.annotation.is_some() => self.add_to_comment(&node)?,
            Node::Open(b"annotation", tag) => self.annotation = Some(Annotation::new(tag)),
            Node::Open(
                b"frame" | b"shapes" | b"custom-shape" | b"tracked-changes" | b"dde-links",
                _,
            ) => {
                self.skip.start();
            }
            Node::Open(b"style", tag) => {
                self.style = tag.text("name").unwrap_or_default();
                if let Some(page) = tag.text("master-page-name") {
                    self.cell_count += self.style.len() + page.len();
                    self.page_of_style.insert(self.style.clone(), page);
                    check_loaded_cells(self.cell_count)?;
                }
            }
            Node::Open(b"table-properties", tag)
                if tag.text("display").as_deref() == Some("false") =>
            {
                self.hiding_styles.insert(std::mem::take(&mut self.style));
                check_loaded_cells(self.hiding_styles.len())?;
            }
            Node::Open(b"spreadsheet", _) => self.is_spreadsheet = true,
            Node::Close(b"spreadsheet") => self.is_complete = true,
            Node::Open(b"table", tag) => self.open_sheet(tag)?,
            Node::Close(b"table") => {
                let OpenSheet { name, mut block, boxes, .. } = std::mem::take(sheet);
                check_boxes::add_to(&mut block, &boxes, &self.shared);
                self.cell_count += block.size() + name.len() + 1;
                self.sheets.push((name, Storage::loaded(block)));
            }
            Node::Open(b"checkbox", tag) => {
                let state = tag.text("current-state").or_else(|| tag.text("state"));
                let control =
                    (state.as_deref() == Some("checked"), tag.text("label").unwrap_or_default());
                self.cell_count += control.1.len() + 1;
                sheet.controls.extend(tag.text("id").map(|id| (id, control)));
                check_loaded_cells(self.cell_count)?;
            }
            Node::Open(b"control", tag) => {
                let control = tag.text("control").and_then(|id| sheet.controls.remove(&id));
                let (row, column) = (sheet.row, sheet.column);
                sheet.boxes.extend(control.and_then(|(is_checked, caption)| {
                    check_boxes::cell(row, column, is_checked, &caption)
                }));
            }
            Node::Open(b"table-column", tag) => {
                let first = sheet.described;
                sheet.described = first.saturating_add(count(tag, "number-columns-repeated"));
                sheet
                    .block
                    .hidden_columns
                    .extend(is_hidden(tag).then(|| first..=sheet.described - 1));
                check_loaded_cells(self.cell_count + sheet.block.size())?;
            }
            Node::Open(b"table-row", tag) => {
                sheet.row_count = count(tag, "number-rows-repeated");
                (sheet.column, sheet.is_hidden) = (0, is_hidden(tag));
                let rows = sheet.row..=sheet.row.saturating_add(sheet.row_count - 1);
                sheet.block.hidden_rows.extend(sheet.is_hidden.then_some(rows));
                check_loaded_cells(self.cell_count + sheet.block.size())?;
            }
            Node::Close(b"table-row") => sheet.row = sheet.row.saturating_add(sheet.row_count),
            Node::Open(b"table-cell" | b"covered-table-cell", tag) => self.open_cell(tag)?,
            Node::Close(b"table-cell" | b"covered-table-cell") => self.close_cell()?,
            Node::Open(b"p" | b"h", _) => {
                cell.is_in_paragraph = true;
                cell.paragraphs += 1;
                cell.add("\n", usize::from(cell.paragraphs > 1))?;
            }
            Node::Close(b"p" | b"h") => cell.is_in_paragraph = false,
            Node::Open(b"s", tag) => cell.add(" ", count(tag, "c").min(MAX_SPACES) as usize)?,
            Node::Open(b"tab", _) => cell.add("\t", 1)?,
            Node::Open(b"line-break", _) => cell.add("\n", 1)?,
            Node::Text(text) => cell.add(text, 1)?,
            _ => {}
        }
        Ok(())
    }

    fn add_to_comment(&mut self, node: &Node) -> Result<()> {
        if let Node::Text(text) = node {
            self.cell_count += text.len() / size_of::<Cell>() + 1;
        }
        if let Some(comment) = Annotation::add(&mut self.annotation, node) {
            let OpenSheet { block, row, column, .. } = &mut self.sheet;
            block.comments.push(CellComment {
                row: *row,
                column: *column,
                thread: Thread::from(comment),
            });
        }
        check_loaded_cells(self.cell_count + self.sheet.block.size())
    }

    fn open_sheet(&mut self, tag: Tag) -> Result<()> {
        let style = tag.text("style-name").unwrap_or_default();
        if self.hiding_styles.contains(&style) {
            self.has_hidden_sheets = true;
            self.skip.start();
        }
        self.sheet =
            OpenSheet { name: tag.text("name").unwrap_or_default(), ..OpenSheet::default() };
        let page = self.page_of_style.get(&style).map_or("Default", String::as_str);
        self.master_pages.add_margins(page, &mut self.sheet.block.margins);
        self.cell_count += self.sheet.block.margins.size() / size_of::<Cell>();
        check_loaded_cells(self.cell_count)
    }

    fn open_cell(&mut self, tag: Tag) -> Result<()> {
        let OpenSheet { block, row, column, .. } = &mut self.sheet;
        let value = match tag.text("value-type").as_deref() {
            Some("float" | "percentage" | "currency") => {
                tag.number("value").filter(|number: &f64| number.is_finite()).map(Value::Number)
            }
            Some("date") => tag.text("date-value").as_deref().and_then(iso_value),
            Some("time") => tag.text("time-value").as_deref().and_then(duration),
            Some("boolean") => Some(Value::Boolean(tag.is_true("boolean-value"))),
            Some(_) => tag.text("string-value").as_deref().and_then(Value::text),
            None => {
                block.has_unsaved_values |= tag.text("formula").is_some();
                None
            }
        };
        self.cell =
            OpenCell { count: count(tag, "number-columns-repeated"), value, ..OpenCell::default() };
        let (height, width) =
            (count(tag, "number-rows-spanned"), count(tag, "number-columns-spanned"));
        if height > 1 || width > 1 {
            let rows = *row..=row.saturating_add(height - 1);
            block.merge(Area { rows, columns: *column..=column.saturating_add(width - 1) })?;
        }
        Ok(())
    }

    fn close_cell(&mut self) -> Result<()> {
        let OpenCell { count, value, text, .. } = std::mem::take(&mut self.cell);
        let OpenSheet { block, row, row_count, is_hidden, column, .. } = &mut self.sheet;
        let columns = *column..column.saturating_add(count);
        *column = columns.end;
        let shown =
            (!text.trim().is_empty()).then(|| self.shared.strings.push(&text)).transpose()?;
        // LibreOffice gives a formula that failed the value 0.
        let is_error = matches!(value, Some(Value::Number(0.0)))
            && crate::pattern!("^(Err:|#[A-Z])").is_match(&text);
        let value = value.filter(|_| !is_error).or(shown.map(Value::Shared));
        let Some(value) = value else { return Ok(()) };
        let (look, is_hidden) = (shown.map_or(Look::Plain, Look::Text), *is_hidden);
        let added = (*row_count as usize).saturating_mul(count as usize);
        check_loaded_cells(added.saturating_add(self.cell_count + block.size()))?;
        for row in *row..row.saturating_add(*row_count) {
            for column in columns.clone() {
                block.push(Cell { row, column, is_hidden, look, value: value.clone() })?;
            }
        }
        Ok(())
    }
}

impl OpenCell {
    fn add(&mut self, text: &str, count: usize) -> Result<()> {
        if self.text.len().saturating_add(text.len().saturating_mul(count)) > MAX_ROW_TEXT {
            return Err(too_much_text_in_row());
        }
        self.text.extend(std::iter::repeat_n(text, count).filter(|_| self.is_in_paragraph));
        Ok(())
    }
}

/// A time of day or a duration, which is stored as in `PT09H30M00S`.
fn duration(text: &str) -> Option<Value> {
    let span: jiff::Span = text.parse().ok()?;
    let days = span.total(jiff::SpanTotal::from(jiff::Unit::Day).days_are_24_hours()).ok()?;
    Value::text(&clock(days))
}
