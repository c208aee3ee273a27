//! Detects the separator, quoting and header of a CSV or TSV file from its first bytes (the head).

use std::io::Read;

use resourcery_core::{Error, Result, format_size};

use super::records::{Layout, bare, too_wide};
use super::split::{Dialect, Flaw, MAX_COLUMNS, Splitter};
use crate::data::pieces::{MAX_ROW, TextPlace};
use crate::header::{self, Row, columns};

/// On a tie the later separator wins, since a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const SAMPLE_ROWS: usize = 200;
/// The head starts at this size. It grows for long rows, up to two rows of the maximum length.
const INITIAL_HEAD_BYTES: u64 = 256 * 1024;
const MAX_HEAD_BYTES: u64 = 2 * MAX_ROW;
/// The head is long enough once its longest row would fit in it this many times.
const ROWS_IN_HEAD: usize = 8;

/// The first non-empty rows, and the byte offset at which each ends.
#[derive(Default)]
struct Sample {
    dialect: Dialect,
    rows: Vec<Row>,
    ends: Vec<usize>,
    /// Whether the sample has reached its limit of rows or cells.
    is_full: bool,
}

impl Sample {
    /// Parses `head` with each candidate separator, and returns the sample with the best score.
    fn best(head: &[u8], is_whole_file: bool) -> Self {
        // Excel declares the separator in a first line such as `sep=;`.
        if let [b's' | b'S', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = head
            && !b"\0\"\r\n".contains(separator)
        {
            return Self::parse(head, 6, *separator, is_whole_file);
        }
        let samples =
            SEPARATORS.into_iter().map(|separator| Self::parse(head, 0, separator, is_whole_file));
        samples.max_by_key(Self::score).unwrap_or_default()
    }

    fn parse(head: &[u8], start: usize, separator: u8, is_whole_file: bool) -> Self {
        let mut dialect = Dialect { separator, has_quoting: true, is_padded: false };
        dialect.has_quoting = separator != b'\t' || !has_stray_quote(head, dialect);
        let mut sample = Self { dialect, ..Self::default() };
        let mut record = Splitter::new(&head[start..], dialect);
        let (mut follows_gap, mut cell_count) = (false, 0);
        while !sample.is_full && record.advance() {
            let end = start + record.end;
            // The head may stop within its last row.
            if end == head.len() && !is_whole_file {
                break;
            }
            let row = Row { cells: record.cells().map(String::from).collect(), follows_gap };
            follows_gap = row.filled_cells().next().is_none();
            if !follows_gap {
                cell_count += row.cells.len();
                sample.rows.push(row);
                sample.ends.push(end);
            }
            sample.is_full = sample.rows.len() == SAMPLE_ROWS || cell_count > 2 * MAX_COLUMNS;
        }
        sample
    }

    /// Whether a head of `length` bytes holds enough rows to identify the header.
    fn is_enough(&self, length: usize) -> bool {
        let bounds = [&[0], &self.ends[..], &[length]].concat();
        self.is_full || bounds.windows(2).all(|row| row[1] - row[0] <= length / ROWS_IN_HEAD)
    }

    /// How consistently the separator splits the rows. Higher is better.
    fn score(&self) -> (usize, usize) {
        let split = self.rows.iter().filter(|row| row.cells.len() > 1).count();
        let (length, count) = header::most_common_length(&self.rows);
        match length {
            2.. => (count + split, length),
            // Most rows have one cell, but they may be title lines above a short table.
            _ if self.rows.last().is_some_and(|last| last.cells.len() > 1) && split > 1 => {
                (split, 1)
            }
            _ => (0, usize::from(self.dialect.separator == b',')),
        }
    }
}

fn has_stray_quote(text: &[u8], dialect: Dialect) -> bool {
    let mut record = Splitter::new(text, dialect);
    std::iter::from_fn(|| record.advance().then_some(record.flaw)).any(|it| it == Some(Flaw::Stray))
}

/// Reads as much of `text` as a good sample of whole rows needs. Returns the head and the sample.
fn read_sample(text: &mut dyn Read) -> Result<(Vec<u8>, Sample)> {
    let (mut head, mut length) = (Vec::new(), INITIAL_HEAD_BYTES);
    loop {
        text.take(length - head.len() as u64).read_to_end(&mut head)?;
        let is_whole_file = (head.len() as u64) < length;
        let sample = Sample::best(&head, is_whole_file);
        if is_whole_file || sample.is_enough(head.len()) {
            return Ok((head, sample));
        } else if length < MAX_HEAD_BYTES {
            length = MAX_HEAD_BYTES.min(16 * length);
        } else if sample.ends.last().is_some_and(|end| *end as u64 >= MAX_ROW) {
            return Ok((head, sample));
        } else {
            return Err(Error::invalid(format!(
                "one of its first rows is over the limit of {}, or has a quote that is never closed",
                format_size(MAX_ROW)
            )));
        }
    }
}

pub(in crate::data) fn detect(text: &mut dyn Read) -> Result<Layout> {
    let (head, Sample { dialect, rows, ends, .. }) = read_sample(text)?;
    let place = |index: usize| TextPlace {
        offset: ends[index] as u64,
        lines: head[..ends[index]].iter().filter(|byte| **byte == b'\n').count() as u64,
    };
    let line = |index: usize| place(index).lines + u64::from(head[ends[index] - 1] != b'\n');
    let at = header::find(&rows).map_err(|(first, second)| {
        Error::invalid(format!(
            "its header is ambiguous: line {} has {} cells and line {} has {}; name every column, or put an empty line between a title and the header",
            line(first),
            rows[first].cells.len(),
            line(second),
            rows[second].cells.len()
        ))
    })?;
    let Some((names, body)) = rows[at..].split_first() else {
        let start = TextPlace { offset: head.len() as u64, lines: 0 };
        return Ok(Layout { dialect, start, ..Layout::default() });
    };

    if names.cells.len() > MAX_COLUMNS {
        return Err(too_wide("its header"));
    }

    let mut notices = Vec::new();
    if at > 0 {
        let above: Vec<String> =
            rows[..at].iter().map(|row| row.filled_cells().collect::<Vec<_>>().join(" ")).collect();
        let above: String = above.join(" / ").chars().take(200).collect();
        notices.push(format!(
            "The header is on line {}. What stands above it is left out: {above}",
            line(at)
        ));
    } else if names.filled_cells().any(header::is_number) {
        notices.push(header::NUMBERS_AS_NAMES.to_owned());
    }
    if header::is_header_over_numbers(body) {
        notices.push(format!("Line {} has words where later ones have numbers. If that is the header, remove what is above it.", line(at + 1)));
    }
    let is_padded = names.cells.len() > 1
        && names.cells[1..].iter().all(|name| name.is_empty() || name.starts_with(' '))
        && names.cells[1].starts_with(' ');
    let columns = columns(names, body, is_padded, &mut notices);
    let (dialect, header) = (Dialect { is_padded, ..dialect }, repeatable(names));
    Ok(Layout { dialect, start: place(at), header, columns, notices, skips_wide_rows: false })
}

/// The names in a header, if a later row that has the same cells can only be a repeat of it.
fn repeatable(names: &Row) -> Vec<String> {
    let is_distinctive =
        names.filled_cells().count() > 1 && !names.filled_cells().all(header::is_number);
    names.cells.iter().filter(|_| is_distinctive).map(|name| bare(name).to_owned()).collect()
}
