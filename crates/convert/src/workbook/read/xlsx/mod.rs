//! `.xlsx` and `.xlsm`: the SpreadsheetML of ECMA-376.

mod comments;
mod rows;
mod text;

pub(super) use comments::CommentParts;
use resourcery_core::{Cancel, Result};
use text::RichText;

use super::archive::Part;
use super::dialect::{Dialect, Index};
use super::xml::{Node, each_node_of};
use crate::workbook::cell::{Block, Strings};
use crate::workbook::style::Styles;
use crate::workbook::value::Shared;

pub(super) struct Xlsx;

impl Dialect for Xlsx {
    fn extension(&self) -> &'static str {
        ".xml"
    }

    fn index(&self, part: &Part, cancel: &Cancel) -> Result<Index> {
        let mut index = Index::default();
        each_node_of(part, cancel, |node| {
            match node {
                Node::Open(b"workbookPr", tag) => index.is_1904 |= tag.is_true("date1904"),
                Node::Open(b"calcPr", tag) => index.is_uncomputed = tag.is_true("fullCalcOnLoad"),
                Node::Open(b"sheet", tag) => match tag.text("state").as_deref() {
                    Some("hidden" | "veryHidden") => index.has_hidden_sheets = true,
                    _ => {
                        let [name, id] =
                            ["name", "id"].map(|key| tag.text(key).unwrap_or_default());
                        index.sheets.push((text::unescape(&name).into_owned(), id));
                    }
                },
                _ => {}
            }
            Ok(())
        })?;
        Ok(index)
    }

    fn styles(&self, part: &Part, cancel: &Cancel) -> Result<Styles> {
        let (mut codes, mut ids) = (Vec::new(), Vec::new());
        // Both kinds of element occur in other lists too.
        let (mut is_in_formats, mut is_in_styles) = (false, false);
        each_node_of(part, cancel, |node| {
            match node {
                Node::Open(b"numFmts", _) => is_in_formats = true,
                Node::Open(b"cellXfs", _) => is_in_styles = true,
                Node::Close(b"numFmts" | b"cellXfs") => {
                    (is_in_formats, is_in_styles) = (false, false)
                }
                Node::Open(b"numFmt", tag) if is_in_formats => {
                    codes.extend(tag.number("numFmtId").zip(tag.text("formatCode")));
                }
                Node::Open(b"xf", tag) if is_in_styles => {
                    ids.push(tag.number("numFmtId").unwrap_or(0))
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(Styles::new(codes, ids))
    }

    fn strings(&self, part: &Part, cancel: &Cancel) -> Result<Strings> {
        let (mut strings, mut text) = (Strings::default(), RichText::default());
        each_node_of(part, cancel, |node| match node {
            Node::Close(b"si") => strings.push(&text.finish()).map(|_| text.clear()),
            node => text.add(&node),
        })?;
        Ok(strings)
    }

    fn last_row_start(&self, bytes: &[u8]) -> Option<usize> {
        rows::last_start(bytes)
    }

    fn cells(&self, piece: &[u8], first_row: u32, shared: &Shared) -> Result<Block> {
        rows::decode(piece, first_row, shared)
    }

    fn skim(&self, piece: &[u8], is_used: &[bool]) -> Option<u32> {
        rows::skim(piece, is_used)
    }
}
