//! CSV and TSV, with any separator.

pub(super) mod layout;
mod marks;
mod records;
mod split;

use resourcery_core::{
    Cancel, ColumnType, Content, Evidence, FormatKind, Input, PLAIN_TYPE, Probe, Result, Schema,
};

use super::rows::FileTable;
use crate::definition::{Definition, Reader, has_subtype};

pub(crate) static FORMAT: Definition =
    Definition { kind: FormatKind::Table, recognise, reader: Reader::Direct(open) };

fn recognise(probe: &Probe) -> Option<Evidence> {
    let types = [&probe.mime_type, probe.type_of_name.unwrap_or_default()];
    let is_plain = probe.is_text && types.iter().all(|found| matches!(*found, "" | PLAIN_TYPE));
    has_subtype(probe, &["csv", "tab-separated-values"])
        .or_else(|| (is_plain && has_columns(&probe.text())).then_some(Evidence::Content))
}

/// Whether the first lines have the same number of one separator.
fn has_columns(head: &str) -> bool {
    let lines = Vec::from_iter(head.trim_start().lines().take(5).filter(|line| !line.is_empty()));
    let is_even = |separator: char| {
        let count = |line: &&str| line.matches(separator).count();
        lines.len() > 1
            && count(&lines[0]) > 0
            && lines.iter().all(|line| count(line) == count(&lines[0]))
    };
    ['\t', ';', ','].into_iter().any(is_even)
}

fn open(input: Input, cancel: &Cancel) -> Result<Content> {
    let mut layout = layout::detect(&mut input.text_reader(0, cancel)?)?;
    layout.skips_wide_rows = input.skips_wide_rows;
    let schema = Schema {
        name: input.probe.name.clone(),
        columns: layout
            .columns
            .iter()
            .map(|column| column.clone().of_type(ColumnType::Typed))
            .collect(),
        is_all_text: true,
        has_lines: true,
        ..Schema::default()
    };
    let (start, notices) = (layout.start, layout.notices.clone());
    Ok(Content::table(FileTable { input, parser: layout, schema, start, notices }))
}
