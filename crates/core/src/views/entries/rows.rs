//! Turns masked entries into a batch: of some columns, or of whole rows as JSON.

use std::borrow::Cow;
use std::io::Write;

use jiff::Timestamp;
use resourcery_loglines::{Field, FieldValue, FieldVisitor, LineParser};

use super::columns::{FIXED, name_of};
use crate::masked::MaskedEntries;
use crate::{Batch, CellRef, Cells, Json, Time, TimeStyle, dotted_member};

/// The most fields of one row. Each is compared with those before it.
const MAX_ROW_FIELDS: usize = 1000;

pub(in crate::views) fn time_cell(time: Option<Timestamp>) -> CellRef<'static> {
    time.map_or(CellRef::Null, |time| {
        let (seconds, nanos) = (time.as_second(), time.subsec_nanosecond());
        let (seconds, nanos) = (seconds - i64::from(nanos < 0), nanos.rem_euclid(1_000_000_000));
        CellRef::Time(Time { seconds, nanos: nanos as u32, style: TimeStyle::Utc })
    })
}

fn whole_message<'a>(start: &'a str, rest: &str, parser: &LineParser) -> Cow<'a, str> {
    let mut message = Cow::from(start);
    for line in rest.lines() {
        match message.is_empty() {
            true => message = parser.unwrapped(line).trim_start().to_owned().into(),
            false => message.to_mut().extend(["\n", &parser.unwrapped(line)]),
        }
    }
    message
}

/// JSON without white space. `None` if it is nested too deeply to be searched.
fn compact(json: &str) -> Option<Cow<'_, str>> {
    match json.starts_with(['{', '[']) {
        true => Json::compact(json.to_owned()).ok().map(Cow::from),
        false => Some(json.into()),
    }
}

fn push_field(cells: &mut Cells, value: FieldValue) {
    match value {
        FieldValue::Text(text) => cells.push(CellRef::Text(text)),
        FieldValue::Integer(number) => cells.push(CellRef::Integer(number)),
        FieldValue::Json(json) => match compact(json) {
            Some(json) => cells.push_json(&json),
            None => cells.push(CellRef::Text(json)),
        },
    }
}

/// Whether the columns `names` take more than the entries' times, levels and streams.
pub(super) fn needs_text(names: &[&str]) -> bool {
    names.iter().any(|name| *name == "message" || !FIXED.contains(name))
}

pub(super) fn columns(entries: &MaskedEntries, names: &[&str], parser: &LineParser) -> Batch {
    let mut batch = Batch { len: entries.list.len(), ..Batch::new(names.len()) };
    for (cells, name) in batch.columns.iter_mut().zip(names) {
        let (list, text) =
            (entries.list.iter(), |text| Option::map_or(text, CellRef::Null, CellRef::Text));
        match *name {
            "time" => list.for_each(|entry| cells.push(time_cell(entry.time))),
            "level" => list.for_each(|entry| cells.push(text(entry.level.map(|own| own.name())))),
            "stream" => list.for_each(|entry| cells.push(text(entries.stream(entry)))),
            _ => {}
        }
    }
    let message = names.iter().position(|name| *name == "message");
    let fields = names.iter().enumerate().filter(|(_, name)| !FIXED.contains(name));
    let fields = indexmap::IndexMap::<_, _, foldhash::fast::RandomState>::from_iter(
        fields.map(|(at, name)| (*name, at)),
    );
    let dotted = Vec::from_iter(fields.iter().filter(|(name, _)| name.contains('.')));
    let mut is_set = vec![false; names.len()];
    for entry in entries.list.iter().filter(|_| needs_text(names)) {
        let mut visit = |field: Field| {
            if let Some(&at) = name_of(&field).and_then(|name| fields.get(&*name))
                && !std::mem::replace(&mut is_set[at], true)
            {
                push_field(&mut batch.columns[at], field.value);
            }
            for &(name, &at) in &dotted {
                if let FieldValue::Json(json) = field.value
                    && let Some(path) =
                        name.strip_prefix(field.name).and_then(|rest| rest.strip_prefix('.'))
                    && let Some(object) = compact(json).filter(|_| json.starts_with('{'))
                    && let Some(value) = dotted_member(&object, path)
                    && !std::mem::replace(&mut is_set[at], true)
                {
                    batch.columns[at].push_json(value);
                }
            }
        };
        let visit: FieldVisitor = if fields.is_empty() { None } else { Some(&mut visit) };
        let text = entries.take_apart(entry, parser, visit, |start, rest| {
            message.map(|_| whole_message(start, rest, parser).into_owned())
        });
        message
            .zip(text)
            .iter()
            .for_each(|(at, text)| batch.columns[*at].push(CellRef::Text(text)));
        for &at in fields.values().filter(|at| !std::mem::take(&mut is_set[**at])) {
            batch.columns[at].push(CellRef::Null);
        }
    }
    batch
}

/// A field that repeats a fixed column, such as `msg`, is left out unless it is in `repeats`.
pub(super) fn json(entries: &MaskedEntries, repeats: &[String], parser: &LineParser) -> Batch {
    let mut batch = Batch { len: entries.list.len(), ..Batch::new(1) };
    let (mut row, mut fields, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    // Writing to memory cannot fail.
    let write = |json: &mut Vec<u8>, text: Option<&str>| drop(serde_json::to_writer(json, &text));
    for entry in &entries.list {
        let mut visit = |field: Field| {
            let is_wanted = !field.is_repeat || repeats.iter().any(|name| name == field.name);
            let Some(name) = name_of(&field).filter(|_| is_wanted) else { return };
            let start = fields.len();
            fields.push(b',');
            write(&mut fields, Some(&name));
            let is_same = |key: &std::ops::Range<usize>| fields[key.clone()] == fields[start..];
            if keys.len() >= MAX_ROW_FIELDS || keys.iter().any(is_same) {
                return fields.truncate(start);
            }
            keys.push(start..fields.len());
            fields.push(b':');
            match field.value {
                FieldValue::Text(text) => write(&mut fields, Some(text)),
                FieldValue::Integer(number) => drop(write!(fields, "{number}")),
                FieldValue::Json(json) => match compact(json) {
                    Some(json) => fields.extend(json.as_bytes()),
                    None => write(&mut fields, Some(json)),
                },
            }
        };
        row.extend(b"{\"time\":");
        match entry.time {
            Some(time) => drop(write!(row, "\"{time}\"")),
            None => row.extend(b"null"),
        }
        row.extend(b",\"level\":");
        write(&mut row, entry.level.map(|level| level.name()));
        row.extend(b",\"message\":");
        entries.take_apart(entry, parser, Some(&mut visit), |start, rest| {
            write(&mut row, Some(&whole_message(start, rest, parser)));
        });
        row.extend(b",\"stream\":");
        write(&mut row, entries.stream(entry));
        row.append(&mut fields);
        row.push(b'}');
        batch.columns[0].push(CellRef::Json(str::from_utf8(&row).unwrap_or("{}")));
        row.clear();
        keys.clear();
    }
    batch
}
