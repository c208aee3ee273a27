//! Working out from its start how a CSV or TSV file is written.

use std::collections::HashSet;

use resourcery_core::{Error, Result, TextPlace};

use super::quotes::Quotes;
use super::table::{Column, Layout, reader};
use crate::header::{self, Row};

/// On a tie the later wins, since a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const SAMPLE_ROWS: usize = 200;

/// The first rows that are not empty, and where each ends.
struct Sample {
    separator: u8,
    has_quoting: bool,
    rows: Vec<Row>,
    ends: Vec<usize>,
}

impl Sample {
    fn take(head: &[u8], start: usize, separator: u8) -> Self {
        let mut quotes = Quotes::new(head, separator);
        let has_quoting = separator != b'\t'
            || std::io::copy(&mut quotes, &mut std::io::sink())
                .is_ok_and(|_| quotes.first_stray.is_none());
        let mut sample = Self { separator, has_quoting, rows: Vec::new(), ends: Vec::new() };
        let (mut reader, mut record) =
            (reader(&head[start..], separator, has_quoting), csv::ByteRecord::new());
        let (mut at, mut follows_gap) = (start, false);
        while sample.rows.len() < SAMPLE_ROWS
            && reader.read_byte_record(&mut record).unwrap_or(false)
        {
            // The reader passes over empty lines without a word.
            let breaks =
                head[at.saturating_sub(1)..].iter().take_while(|byte| b"\r\n".contains(byte));
            follows_gap |= breaks
                .map(|byte| char::from(*byte))
                .collect::<String>()
                .replace("\r\n", "\n")
                .len()
                > 1;
            let cells =
                record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
            let row = Row { cells, follows_gap };
            (at, follows_gap) =
                (start + reader.position().byte() as usize, row.filled().next().is_none());
            if !follows_gap {
                sample.rows.push(row);
                sample.ends.push(at);
            }
        }
        sample
    }

    /// How well the separator explains the rows.
    fn score(&self) -> (usize, usize) {
        let split = self.rows.iter().filter(|row| row.cells.len() > 1).count();
        let (length, count) = header::usual_length(&self.rows);
        match length {
            2.. => (count + split, length),
            // One column, unless rows of a title outnumber those of a short table.
            _ if self.rows.last().is_some_and(|last| last.cells.len() > 1) && split > 1 => {
                (split, 1)
            }
            _ => (0, usize::from(self.separator == b',')),
        }
    }
}

pub(super) fn find(head: &[u8]) -> Result<Layout> {
    let sample = match head {
        // Excel's way to name the separator.
        [b's' | b'S', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => {
            Sample::take(head, 6, *separator)
        }
        _ => (SEPARATORS
            .map(|separator| Sample::take(head, 0, separator))
            .into_iter()
            .max_by_key(Sample::score))
        .unwrap_or_else(|| Sample::take(head, 0, b',')),
    };
    let Sample { separator, has_quoting, rows, ends } = sample;
    let place = |index: usize| TextPlace {
        offset: ends[index] as u64,
        lines: head[..ends[index]].iter().filter(|byte| **byte == b'\n').count() as u64,
    };
    let line = |index: usize| place(index).lines + u64::from(head[ends[index] - 1] != b'\n');
    let at = header::find(&rows).map_err(|(first, full)| {
        Error::invalid(format!(
            "its header is ambiguous: line {} has {} cells and line {} has {}; name every column, or put an empty line between a title and the header",
            line(first),
            rows[first].cells.len(),
            line(full),
            rows[full].cells.len()
        ))
    })?;
    let Some((names, body)) = rows[at..].split_first() else {
        let start = TextPlace { offset: head.len() as u64, lines: 0 };
        return Ok(Layout { separator, start, ..Layout::default() });
    };

    let mut notices = Vec::new();
    if at > 0 {
        let above: Vec<String> =
            rows[..at].iter().map(|row| row.filled().collect::<Vec<_>>().join(" ")).collect();
        let above: String = above.join(" / ").chars().take(200).collect();
        notices.push(format!(
            "The header is on line {}. What stands above it is left out: {above}",
            line(at)
        ));
    } else if names.filled().any(header::is_number) {
        notices.push(
            "The first row is taken for the names of the columns, though it has numbers in it."
                .to_owned(),
        );
    }
    if header::heads_numbers(body) {
        notices.push(format!("Line {} has words where later ones have numbers. If that is the header, remove what is above it.", line(at + 1)));
    }
    let is_padded = names.cells.len() > 1
        && names.cells[1..].iter().all(|name| name.is_empty() || name.starts_with(' '))
        && names.cells[1].starts_with(' ');
    let columns = columns(names, body, is_padded, &mut notices);
    let shown = columns
        .iter()
        .filter(|column| column.is_always_shown)
        .map(|column| column.name.clone())
        .collect();
    Ok(Layout { separator, has_quoting, start: place(at), is_padded, columns, shown, notices })
}

fn columns(names: &Row, body: &[Row], is_padded: bool, notices: &mut Vec<String>) -> Vec<Column> {
    let given: HashSet<&str> = names.filled().collect();
    let mut taken = HashSet::new();
    let column = |(index, name): (usize, &String)| {
        let name = if is_padded { name.trim().trim_matches('"') } else { name.trim() };
        let has_values = || {
            body.iter().filter_map(|row| row.cells.get(index)).any(|cell| !cell.trim().is_empty())
        };
        let is_always_shown = !name.is_empty() || has_values();
        let mut unique =
            if name.is_empty() { format!("column_{}", index + 1) } else { name.to_owned() };
        if !taken.insert(unique.clone()) {
            let mut numbered = (2..).map(|number| format!("{unique}_{number}"));
            let free = numbered
                .find(|other| !given.contains(other.as_str()) && taken.insert(other.clone()));
            unique = free.unwrap_or_default();
            notices.push(format!("A further column named `{name}` is given as `{unique}`."));
        }
        Column { key: super::quoted(&unique), name: unique, is_always_shown }
    };
    names.cells.iter().enumerate().map(column).collect()
}
