//! Distinguishes a half-saved file from a deliberate edit.
//!
//! A half-saved file lacks everything after some point. So a restriction missing from the middle of
//! a file was deleted on purpose, but one missing from the end may have been cut off.

use std::collections::{HashMap, HashSet};

use toml::de::{DeTable, DeValue};

use crate::config::env_file;

/// Keys whose removal makes the server expose more. Add any new key of that kind here.
const RESTRICTIONS: [&str; 11] = [
    "env_file", "exclude", "expose", "hide", "include", "mount", "params", "patterns", "query",
    "search", "tables",
];

/// One `key = value` of a config.
#[derive(Clone)]
struct Key {
    /// Such as `["sources", "db", "hide"]`. Resources are keyed by `uri`, and tokens by `name`.
    path: Vec<String>,
    /// The key was not cut off if this many leading segments of `path` still exist. For a key in an
    /// inline table that is the table's path, since a cut inside `{…}` would not parse.
    intact_prefix_len: usize,
    /// The text of the key's first line, to recognize it when commented out.
    line: String,
    is_restriction: bool,
}

/// The keys of the served config, in file order. They are followed by the keys of sources and
/// resources that vanished from the end of the file, since a slow save may restore those only in
/// part.
#[derive(Clone, Default)]
pub(super) struct KeyOrder(Vec<Key>);

impl KeyOrder {
    /// Records the keys of the new config `text`. Fails if a restriction was cut off its end.
    pub(super) fn update(&mut self, text: &str) -> Result<(), String> {
        let mut collector = KeyCollector { text, keys: Vec::new(), paths: HashSet::new() };
        collector.visit_table(
            DeTable::parse(text).map_err(|_| "this is not valid TOML")?.get_ref(),
            &[],
            None,
        );
        collector.keys.sort_by_key(|(offset, _)| *offset);
        let mut keys: Vec<Key> = collector.keys.into_iter().map(|(_, key)| key).collect();

        let positions: HashMap<&[String], usize> =
            self.0.iter().enumerate().rev().map(|(at, key)| (&key.path[..], at)).collect();
        let last_kept = keys.iter().rev().find_map(|key| positions.get(&key.path[..]));
        let comments = commented_lines(text);
        for key in &self.0[last_kept.map_or(0, |at| at + 1)..] {
            if collector.paths.contains(&key.path[..key.intact_prefix_len])
                || comments.contains(key.line.as_str())
            {
                continue;
            }
            let is_served = match &key.path[..] {
                [section, _, _, ..] if section == "sources" || section == "resources" => {
                    collector.paths.contains(&key.path[..2])
                }
                _ => true,
            };
            if !is_served {
                keys.push(key.clone());
            } else if key.is_restriction {
                return Err(truncation_message(&key.path.join("."), "the config"));
            }
        }
        self.0 = keys;
        Ok(())
    }
}

struct KeyCollector<'a> {
    text: &'a str,
    /// Each key with its byte offset in `text`.
    keys: Vec<(usize, Key)>,
    /// The paths of all keys and tables.
    paths: HashSet<Vec<String>>,
}

impl KeyCollector<'_> {
    /// `inline_depth` is the path length of the outermost inline table around `table`, if any.
    fn visit_table(&mut self, table: &DeTable, parent: &[String], inline_depth: Option<usize>) {
        for (name, value) in table {
            let path = [parent, &[name.get_ref().to_string()]].concat();
            let is_inline = self.text[value.span().start..].starts_with('{');
            let inline_depth = inline_depth.or(is_inline.then_some(path.len()));
            match value.get_ref() {
                DeValue::Table(table) => self.visit_table(table, &path, inline_depth),
                DeValue::Array(items) if items.iter().any(|item| item.get_ref().is_table()) => {
                    for table in items.iter().filter_map(|item| item.get_ref().as_table()) {
                        let label = table.get("uri").or(table.get("name"));
                        let label = label.and_then(|label| label.get_ref().as_str());
                        let path = [&path[..], &[label.unwrap_or_default().to_owned()]].concat();
                        self.visit_table(table, &path, inline_depth);
                        self.paths.insert(path);
                    }
                }
                value => {
                    let (offset, is_restriction) =
                        (name.span().start, is_restriction_key(&path, value));
                    // Only a restriction needs its line, to check whether it was commented out.
                    let line = if is_restriction { line_at(self.text, offset) } else { "" };
                    let (intact_prefix_len, line) =
                        (inline_depth.unwrap_or(path.len()), line.to_owned());
                    let key = Key { path: path.clone(), intact_prefix_len, line, is_restriction };
                    self.keys.push((offset, key));
                }
            }
            self.paths.insert(path);
        }
    }
}

fn is_restriction_key(path: &[String], value: &DeValue) -> bool {
    let is_in_section =
        |section: &[&str]| path.first().is_some_and(|first| section.contains(&&**first));
    let name = path.get(if is_in_section(&["sources", "resources"]) { 2 } else { 1 });
    let Some(name) = name.filter(|name| RESTRICTIONS.contains(&name.as_str())) else {
        return false;
    };
    match value {
        DeValue::Boolean(is_on) => !is_on,
        // An empty list restricts nothing, except that `tables = []` hides every table.
        DeValue::Array(items) => !items.is_empty() || name == "tables",
        _ => true,
    }
}

/// Fails if the `env_file` now ends before or within a variable that `config` uses. The variable
/// would fall back to its default, or hold a truncated token or path.
pub(super) fn check_variables(old: &str, new: &str, config: &str) -> Result<(), String> {
    let (Ok(before), Ok(now)) = (env_file::parse(old), env_file::parse(new)) else { return Ok(()) };
    let is_used = |name: &str| {
        let uses = [format!("${{{name}}}"), format!("${{{name}:-")];
        uses.iter().any(|reference| config.contains(reference) || new.contains(reference))
    };
    let positions: HashMap<&str, usize> =
        before.iter().enumerate().rev().map(|(at, line)| (line.name, at)).collect();
    let last_kept = now.iter().rev().find_map(|line| positions.get(line.name));
    let (names, comments) =
        (HashSet::<_>::from_iter(now.iter().map(|line| line.name)), commented_lines(new));
    let missing = before[last_kept.map_or(0, |at| at + 1)..]
        .iter()
        .filter(|line| !names.contains(line.name) && !comments.contains(line_at(old, line.offset)));
    let shortened = now.last().filter(|last| {
        let old_value = positions.get(last.name).map(|at| before[*at].value);
        !new.ends_with(['\n', '\r', '"', '\''])
            && old_value.is_some_and(|old_value| {
                old_value != last.value && old_value.starts_with(last.value)
            })
    });
    if let Some(line) = shortened.filter(|line| is_used(line.name)) {
        return Err(format!(
            "the `env_file` now ends within the value of {}, as if it were saved half-way; if you \
             mean that value, end its line",
            line.name
        ));
    }
    match missing.into_iter().find(|line| is_used(line.name)) {
        Some(line) => Err(truncation_message(line.name, "the `env_file`")),
        None => Ok(()),
    }
}

fn truncation_message(key: &str, file: &str) -> String {
    format!(
        "`{key}` is gone from the end of {file}, as if it were saved half-way; to remove it, \
         comment its line out, or restart the server"
    )
}

fn commented_lines(text: &str) -> HashSet<&str> {
    let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    comments
        .map(|line| line.trim_start_matches('#').trim())
        .filter(|line| !line.is_empty())
        .collect()
}

fn line_at(text: &str, offset: usize) -> &str {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default().trim()
}
