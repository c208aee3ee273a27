//! The columns of a log: four that every entry has, and the fields that some entries have.

use std::borrow::Cow;

use indexmap::IndexMap;
use resourcery_loglines::{Field, FieldValue};

use crate::masked::{MaskedEntries, MaskedLog};
use crate::{Cancel, Column, ColumnType, Result, Schema};

pub(super) const FIXED: [&str; 4] = ["time", "level", "message", "stream"];
/// Prose with `=` in it can have ever new keys, so only the most usual fields become columns.
pub(super) const MAX_FIELDS: usize = 300;
/// How many names are counted to find those.
const MAX_COUNTED: usize = 20_000;
/// How many of a log's chunks are a sample.
const SAMPLE_PARTS: usize = 1;

/// For each field, how many entries have it, and whether it only repeats a fixed column.
type Counts = IndexMap<String, (u64, bool), foldhash::fast::RandomState>;

pub(super) fn column(name: &str) -> Column {
    match name {
        "time" => Column::new(name.into()).of_type(ColumnType::Time),
        "level" => Column::of_levels(name.into()),
        "message" | "stream" => Column::new(name.into()).of_type(ColumnType::Text),
        _ => Column::new(name.into()),
    }
}

/// The column of a field. One that has a fixed column's name, but another value, gets `_2`.
pub(super) fn name_of<'a>(field: &Field<'a>) -> Option<Cow<'a, str>> {
    match FIXED.contains(&field.name) {
        true => (!field.is_repeat).then(|| format!("{}_2", field.name).into()),
        false => Some(field.name.into()),
    }
}

/// Also returns whether some fields are left out.
pub(super) fn discover(
    log: &MaskedLog,
    is_sample: bool,
    cancel: &Cancel,
) -> Result<(Schema, bool)> {
    let (mut all, mut has_entries) = (Counts::default(), false);
    let count = |(counts, has_entries): &mut (Counts, bool), entries: MaskedEntries| {
        let parser = log.parser();
        for entry in &entries.list {
            let mut visit = |field: Field| {
                name_of(&field).iter().for_each(|name| add(counts, name, (1, field.is_repeat)));
            };
            entries.take_apart(entry, &parser, Some(&mut visit), |_, _| ());
        }
        *has_entries |= !entries.list.is_empty();
    };
    let known = log.known_fields();
    let parts = match (&known, is_sample) {
        (Some(_), true) => 0,
        (Some(_), false) | (None, true) => SAMPLE_PARTS,
        (None, false) => usize::MAX,
    };
    log.fold(parts, cancel, count, |(counts, is_any)| {
        counts.into_iter().for_each(|(name, count)| add(&mut all, &name, count));
        has_entries |= is_any;
    })?;
    let is_cut = all.len() > MAX_FIELDS;
    if is_cut {
        all.sort_by(|_, (a, _), _, (b, _)| b.cmp(a));
        all.truncate(MAX_FIELDS);
    }
    let field = |(name, (_, is_repeat))| match is_repeat {
        true => Column::sparse(name),
        false => Column::new(name),
    };
    let is_open =
        !is_sample && (is_cut || (!has_entries && known.as_ref().is_none_or(Vec::is_empty)));
    let unseen = Vec::from_iter(known.into_iter().flatten().filter_map(|own| unseen(own, &all)));
    let fields = all.into_iter().map(field).chain(unseen);
    let columns = FIXED.into_iter().map(column).chain(fields).collect();
    Ok((Schema { columns, is_open, ..Schema::default() }, is_cut))
}

/// The column of a field that the log's store knows, unless the `seen` entries have given it one.
fn unseen(known: Column, seen: &Counts) -> Option<Column> {
    let field =
        Field { name: &known.name, value: FieldValue::Text(""), is_repeat: known.is_sparse };
    let name = name_of(&field).filter(|name| !seen.contains_key(&**name))?.into_owned();
    // Entries with the key `a.b` have no `a`.
    let is_prefix =
        |key: &String| key.strip_prefix(&name).is_some_and(|rest| rest.starts_with('.'));
    let is_sparse = known.is_sparse || seen.keys().any(is_prefix);
    Some(if is_sparse { Column::sparse(name) } else { Column::new(name) })
}

fn add(counts: &mut Counts, name: &str, (count, is_repeat): (u64, bool)) {
    if let Some(own) = counts.get_mut(name) {
        *own = (own.0 + count, own.1 && is_repeat);
    } else if counts.len() < MAX_COUNTED {
        counts.insert(name.to_owned(), (count, is_repeat));
    }
}
