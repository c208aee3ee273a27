//! Setting an entry in YAML.
//!
//! Lines are spliced in, so that comments stay. The result is then parsed, and is used only if it
//! holds what the file held, with our entry.

use std::ops::Range;

use resourcery_core::DataFormat;
use serde_json::json;

use super::{Entry, parse};

const STEP: usize = 2;

pub(super) fn edit(text: &str, section: &str, name: &str, entry: &Entry) -> Result<String, String> {
    let old = parse(DataFormat::Yaml, text)?;
    if ![&old, &old[section], &old[section][name]]
        .iter()
        .all(|value| value.is_object() || value.is_null())
    {
        return Err(format!("it has no mapping `{section}.{name}` to add to"));
    }
    let (mut wanted, mut lines) =
        (old.clone(), Vec::from_iter(text.lines().filter(|line| *line != "{}").map(str::to_owned)));
    for (key, value) in entry.iter().filter(|(key, value)| old[section][name][key] != **value) {
        wanted[section][name][key] = value.clone();
        let all = 0..lines.len();
        let (block, indent) = open(&mut lines, all, 0, section);
        let (block, indent) = open(&mut lines, block, indent, name);
        let own = find(&lines, block.clone(), indent, key).unwrap_or(block.end..block.end);
        // JSON is YAML too.
        let comments: String = lines[own.clone()].iter().filter_map(|line| comment(line)).collect();
        lines.splice(own, [format!("{:indent$}{key}: {value}{comments}", "")]);
    }
    let new = if wanted == old { text.to_owned() } else { lines.join("\n") + "\n" };
    let is_right = parse(DataFormat::Yaml, &new).is_ok_and(|now| now == wanted);
    is_right
        .then_some(new)
        .ok_or(format!("its `{section}` is written in a way that cannot be added to safely"))
}

/// The lines below `key`, which is added if need be, and their indent.
fn open(
    lines: &mut Vec<String>,
    block: Range<usize>,
    indent: usize,
    key: &str,
) -> (Range<usize>, usize) {
    let own = find(lines, block.clone(), indent, key).unwrap_or_else(|| {
        let plain =
            key.starts_with(char::is_alphabetic) && !["true", "false", "null"].contains(&key);
        let key = if plain { key.to_owned() } else { json!(key).to_string() };
        lines.insert(block.end, format!("{:indent$}{key}:", ""));
        block.end..block.end + 1
    });
    if let Some((start, rest)) = lines[own.start].split_once(':') {
        let rest =
            ["{}", "null", "~"].iter().find_map(|empty| rest.trim_start().strip_prefix(empty));
        lines[own.start] =
            rest.map_or(lines[own.start].clone(), |comment| format!("{start}:{comment}"));
    }
    let below = own.start + 1..own.end;
    let first = lines[below.clone()].iter().find(|line| has_content(line));
    (below, first.map_or(indent + STEP, |line| indent_of(line)))
}

/// The line of `key` and those of its value.
fn find(
    lines: &[String],
    mut block: Range<usize>,
    indent: usize,
    key: &str,
) -> Option<Range<usize>> {
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(own, _)| own.trim().trim_matches(['"', '\'']) == key)
    };
    let start = block.find(|at| indent_of(&lines[*at]) == indent && is_key(&lines[*at]))?;
    // A list may stand at the indent of its key.
    let is_within = |at: &usize| {
        indent_of(&lines[*at]) > indent
            || lines[*at].get(indent..).is_some_and(|rest| rest.starts_with("- "))
    };
    let last = block.filter(|at| has_content(&lines[*at])).take_while(is_within).last();
    Some(start..last.unwrap_or(start) + 1)
}

fn comment(line: &str) -> Option<&str> {
    let is_unquoted = |at: &usize| {
        ['"', '\''].iter().all(|quote| line[..*at].matches(*quote).count().is_multiple_of(2))
    };
    Some(&line[line.match_indices(" #").map(|(at, _)| at).find(is_unquoted)?..])
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
