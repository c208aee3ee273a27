//! Detects the separator, quoting and header of a CSV or TSV file from its first bytes (the head).

use std::io::Read;

use resourcery_core::{Error, Result, format_size};

use super::quotes::QuoteChecker;
use super::records::{Layout, MAX_COLUMNS, reader, too_wide};
use crate::data::rows::{MAX_ROW, TextPlace};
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
    separator: u8,
    has_quoting: bool,
    rows: Vec<Row>,
    ends: Vec<usize>,
    /// Whether the sample has reached its limit of rows or cells.
    is_full: bool,
}

impl Sample {
    /// Parses `head` with each candidate separator, and returns the sample with the best score.
    fn best(head: &[u8], is_whole_file: bool) -> Self {
        // Excel declares the separator in a first line such as `sep=;`.
        if let [b's' | b'S', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = head {
            return Self::parse(head, 6, *separator, is_whole_file);
        }
        let samples =
            SEPARATORS.into_iter().map(|separator| Self::parse(head, 0, separator, is_whole_file));
        samples.max_by_key(Self::score).unwrap_or_default()
    }

    fn parse(head: &[u8], start: usize, separator: u8, is_whole_file: bool) -> Self {
        let mut quotes = QuoteChecker::new(head, separator);
        let has_quoting = separator != b'\t'
            || std::io::copy(&mut quotes, &mut std::io::sink())
                .is_ok_and(|_| quotes.first_stray.is_none());
        let mut sample = Self { separator, has_quoting, ..Self::default() };
        let (mut reader, mut record) =
            (reader(&head[start..], separator, has_quoting), csv::ByteRecord::new());
        let (mut at, mut follows_gap) = (start, false);
        let mut cell_count = 0;
        while !sample.is_full && reader.read_byte_record(&mut record).unwrap_or(false) {
            let end = start + reader.position().byte() as usize;
            // The head may stop within its last row.
            if end == head.len() && !is_whole_file {
                break;
            }
            // The CSV reader skips empty lines silently, so look for them in the raw bytes.
            let breaks =
                head[at.saturating_sub(1)..].iter().take_while(|byte| b"\r\n".contains(byte));
            follows_gap |= breaks
                .map(|byte| char::from(*byte))
                .collect::<String>()
                .replace("\r\n", "\n")
                .len()
                > 1;
            let cells = record.iter().take(MAX_COLUMNS + 1);
            let cells = cells.map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
            let row = Row { cells, follows_gap };
            (at, follows_gap) = (end, row.filled_cells().next().is_none());
            if !follows_gap {
                cell_count += row.cells.len();
                sample.rows.push(row);
                sample.ends.push(at);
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
            _ => (0, usize::from(self.separator == b',')),
        }
    }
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
    let (head, Sample { separator, has_quoting, rows, ends, .. }) = read_sample(text)?;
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
        return Ok(Layout { separator, start, ..Layout::default() });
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
        notices.push(
            "The first row is taken for the names of the columns, though it has numbers in it."
                .to_owned(),
        );
    }
    if header::is_header_over_numbers(body) {
        notices.push(format!("Line {} has words where later ones have numbers. If that is the header, remove what is above it.", line(at + 1)));
    }
    let is_padded = names.cells.len() > 1
        && names.cells[1..].iter().all(|name| name.is_empty() || name.starts_with(' '))
        && names.cells[1].starts_with(' ');
    let columns = columns(names, body, is_padded, &mut notices);
    Ok(Layout { separator, has_quoting, start: place(at), is_padded, columns, notices })
}
