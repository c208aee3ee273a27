//! JSON Lines.

use std::borrow::Cow;

use resourcery_core::{Batch, BatchSink, Error, FormatKind, Json, Place, Result, Row, format_size};
use serde::de::IgnoredAny;

use super::json;
use super::pieces::{MAX_ROW, Piece, RowEnds, TextPlace};
use super::rows::{FileTable, ReadOn, RowParser, fill_batches};
use crate::definition::{Definition, Reader};

pub(crate) static FORMAT: Definition = Definition {
    kind: FormatKind::Table,
    recognise: |probe| {
        json::recognise(probe).filter(|(_, is_lines)| *is_lines).map(|(evidence, _)| evidence)
    },
    reader: Reader::Direct(|input, _| Ok(FileTable::content(input, JsonLines))),
};

pub(super) struct JsonLines;

impl RowEnds for JsonLines {
    fn whole_rows(&self, text: &[u8]) -> usize {
        memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)
    }

    fn too_long(&self, line: u64) -> Error {
        let limit = format_size(MAX_ROW);
        Error::invalid(format!("line {line} is longer than the limit of {limit} for a row"))
    }
}

impl RowParser for JsonLines {
    fn next_row(
        &self,
        piece: &Piece,
        at: &mut TextPlace,
        _: &mut Vec<String>,
    ) -> Result<Option<Row>> {
        Ok(next_value(piece, at)?.map(|(json, _)| Row::from_json(Place::default(), json)))
    }

    fn decode(&self, piece: &Piece, _: &[usize], _: ReadOn, sink: &mut BatchSink) -> Result<()> {
        let mut at = piece.start;
        fill_batches(Batch::new(1), sink, |batch| {
            let Some((json, line)) = next_value(piece, &mut at)? else { return Ok(false) };
            batch.columns[0].push_json(&json);
            batch.numbers.push(line);
            batch.len += 1;
            Ok(true)
        })
    }
}

/// The first value from `at` on, as compact JSON, and the number of its line.
fn next_value(piece: &Piece, at: &mut TextPlace) -> Result<Option<(String, u64)>> {
    while let rest @ [_, ..] = piece.after(*at) {
        let length = memchr::memchr2(b'\n', b'\r', rest).map_or(rest.len(), |end| end + 1);
        let (bytes, number) = (&rest[..length], at.lines + 1);
        at.offset += length as u64;
        at.lines += u64::from(bytes.ends_with(b"\n"));
        // The strict check is several times as fast as the lossy one.
        let line = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
        let json = line.trim().trim_end_matches(',');
        if json.is_empty() || json.starts_with("//") {
            continue;
        }
        let valid = |json: String| serde_json::from_str::<IgnoredAny>(&json).map(|_| json);
        return match valid(json.to_owned()).or_else(|_| valid(json::repair_json(json.to_owned()))) {
            Ok(json) => Ok(Some((Json::compact(json)?, number))),
            Err(error) => {
                let why = error.to_string().replace(" line 1 ", " ");
                Err(Error::invalid(format!(
                    "line {number} is not JSON ({why}); `lines={number}` shows it"
                )))
            }
        };
    }
    Ok(None)
}
