//! Where a sheet's header is. The table and the text both go by this, so they agree.

use std::ops::Range;

use resourcery_core::{Cancel, Result};

use super::lines::{Line, Slot};
use super::sheet::Sheet;
use crate::header::{self, Row};
use crate::merged::{self, MergedRow};

/// The header is looked for in this many leading rows, or in fewer if they take this many bytes.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 4 * 1024 * 1024;

pub(super) struct Layout {
    /// The first lines, with their values as text.
    pub(super) sample: Vec<Row>,
    /// The row that each line of the sample is in.
    pub(super) rows: Vec<u32>,
    /// Which lines of the sample are the header.
    pub(super) header: Range<usize>,
    /// One for each of the sheet's visible columns.
    pub(super) names: Vec<String>,
}

impl Layout {
    pub(super) fn of(sheet: &Sheet, cancel: &Cancel) -> Result<Self> {
        let (mut lines, mut rows, mut size) = (Vec::new(), Vec::new(), 0);
        for piece in sheet.pieces(0, cancel) {
            let wants_more = piece?.decode()?.each_line(0, cancel, |line| {
                lines.push(line.to_merged_row(|slot| sheet.shared.plain(slot.cell).into_owned()));
                rows.push(line.row);
                size += line.text_size + line.slots.len() * size_of::<String>();
                Ok(lines.len() < SAMPLE_ROWS && size < SAMPLE_BYTES)
            })?;
            if !wants_more {
                break;
            }
        }
        let sample = Vec::from_iter(lines.iter().map(MergedRow::as_read));
        let header = match header::find(&sample) {
            _ if sample.is_empty() => 0..0,
            Ok(known) | Err((known, _)) => merged::header_around(&lines, known),
        };
        Ok(Self { names: merged::names(&lines[header.clone()]), sample, rows, header })
    }

    /// The row after the header.
    pub(super) fn first_body_row(&self) -> u32 {
        self.rows[self.header.clone()].last().map_or(0, |last| last + 1)
    }
}

impl Line<'_> {
    pub(super) fn to_merged_row(&self, mut text: impl FnMut(Slot) -> String) -> MergedRow {
        let cells = self.slots.iter().map(|slot| slot.map(&mut text).unwrap_or_default()).collect();
        let sources =
            self.slots.iter().map(|slot| slot.map(|slot| slot.source).unwrap_or_default());
        MergedRow { row: Row { cells, follows_gap: self.follows_gap }, sources: sources.collect() }
    }
}
