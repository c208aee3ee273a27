//! The YAML front matter of a `SKILL.md`.
//!
//! Agents accept values that YAML or the specification does not, such as `description: Use when: …`
//! or a number under `metadata`. A host parses the file again, and refuses the skill unless it gets
//! the same valid fields. So such values are made text in the file as it is served.

use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Error, Result, SkillText, format_size};
use serde_json::Value;

const MAX_BYTES: usize = 64 * 1024;
/// Real front matter takes microseconds, but each entry may expand aliases.
const MAX_TIME: Duration = Duration::from_secs(2);
/// Values that are nested deeper than this are not repaired.
const MAX_REPAIR_DEPTH: usize = 4;
/// The specification wants text in these fields, and in each field of `metadata`.
const TEXT_FIELDS: [&str; 3] = ["name", "description", "compatibility"];

pub(super) fn parse(text: &str) -> Result<SkillText> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\t', '\r', '\n']) == "---";
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next().filter(|line| is_fence(line)).ok_or_else(|| {
        Error::invalid("its first line must be `---`, followed by `name` and `description`")
    })?;
    let length: usize = lines.take_while(|line| !is_fence(line)).map(str::len).sum();
    let (yaml, rest) = text[opening.len()..].split_at(length);
    if rest.is_empty() {
        return Err(Error::invalid("its front matter needs a line of `---` at its end"));
    } else if length > MAX_BYTES {
        return Err(too_large());
    }

    let cancel = &Cancel::default().until(Instant::now() + MAX_TIME);
    let written = to_json(yaml, cancel);
    let lines = Vec::from_iter(yaml.split_inclusive('\n'));
    let quoted = repair_mapping(
        &lines,
        Scope { depth: 0, is_metadata: false, is_broken: written.is_err(), cancel },
    );
    let is_repaired = quoted != yaml;
    let fields = if is_repaired { to_json(&quoted, cancel) } else { written };
    cancel.check().map_err(|_| too_large())?;
    let Value::Object(front_matter) = fields? else {
        return Err(Error::invalid("its front matter must be lines such as `name: my-skill`"));
    };
    let plain = opening.replace([' ', '\t'], "");
    let repaired = (is_repaired || plain != opening).then(|| [&plain, &quoted, rest].concat());
    Ok(SkillText { front_matter, repaired })
}

fn to_json(yaml: &str, cancel: &Cancel) -> Result<Value> {
    // The empty line stands for the opening `---`, so that an error has the file's line number.
    let json = resourcery_convert::YAML.parse(format!("\n{yaml}"), cancel);
    let json = json.map_err(|error| {
        Error::invalid(error.to_string().replacen("it ", "its front matter ", 1))
    })?;
    // Aliases can expand to any size.
    if json.text.len() > 2 * MAX_BYTES {
        return Err(too_large());
    }
    serde_json::from_str(&json.text).map_err(|error| Error::invalid(error.to_string()))
}

fn too_large() -> Error {
    let limit = format_size(MAX_BYTES as u64);
    Error::invalid(format!("its front matter is over the limit of {limit}"))
}

/// Where a mapping is in the front matter.
#[derive(Clone, Copy)]
struct Scope<'a> {
    depth: usize,
    is_metadata: bool,
    /// Whether the front matter as a whole is not YAML. One entry alone may just lack an anchor.
    is_broken: bool,
    cancel: &'a Cancel,
}

/// The `lines` of one mapping, with each value that needs it made text. Lines keep their numbers.
fn repair_mapping(lines: &[&str], scope: Scope) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let level = lines.iter().find(|line| split_key(line).is_some()).map(|line| indent(line));
    let starts_entry = |line: &str| Some(indent(line)) == level && split_key(line).is_some();
    let entries = lines.chunk_by(|_, next| !starts_entry(next));
    entries.map(|entry| repair_entry(entry, scope).unwrap_or_else(|| entry.concat())).collect()
}

/// `None` if the entry, which is a key with the lines of its value, can stay as it is.
fn repair_entry(lines: &[&str], scope: Scope) -> Option<String> {
    let (text, (key, rest)) = (lines.concat(), split_key(lines[0])?);
    let name = key.trim().trim_end_matches(':');
    let entry = to_json(&text, scope.cancel).unwrap_or_default();
    let mut values = entry.as_object().into_iter().flat_map(|entry| entry.values());
    let parsed = values.next().cloned();
    // A key that `split_key` does not know, such as a quoted one, must not end up in this value.
    if values.next().is_some() {
        return None;
    }
    let must_be_text = scope.is_metadata || (scope.depth == 0 && TEXT_FIELDS.contains(&name));
    let has_wrong_type =
        must_be_text && parsed.as_ref().is_some_and(|value| !value.is_string() && !value.is_null());
    // The value goes on to its last line that is neither empty nor a comment.
    let is_value = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let own = lines[..=lines.iter().rposition(is_value)?].concat();
    let mut value = own[key.len()..].trim_end();
    // Some hosts read a quoted value only if it is on one line.
    let replace = |old: &str, new: &str| {
        let line_ends = old.replace(|letter| !matches!(letter, '\r' | '\n'), "");
        let after = &text[key.len() + old.len()..];
        format!("{} {}{line_ends}{after}", key.trim_end(), Value::from(new))
    };

    if let Some(Value::String(new)) = &parsed
        && value.trim_start().starts_with(['"', '\''])
    {
        return value.trim_start().contains('\n').then(|| replace(value, new));
    } else if rest.trim().is_empty() || rest.starts_with('#') {
        // Repaired line by line, an invalid value would become a mapping, which is no text either.
        if has_wrong_type || (must_be_text && scope.is_broken && parsed.is_none()) {
            return Some(format!("{} |- {}", key.trim_end(), &text[key.len()..]));
        }
        let is_metadata = scope.depth == 0 && name == "metadata";
        let scope = Scope { depth: scope.depth + 1, is_metadata, ..scope };
        let is_mapping = parsed.is_none_or(|value| value.is_object());
        return (is_mapping && scope.depth <= MAX_REPAIR_DEPTH)
            .then(|| lines[0].to_owned() + &repair_mapping(&lines[1..], scope));
    }

    if parsed.is_some() && !value.starts_with(['[', '{']) {
        value = value.split(" #").next()?.trim_end();
    }
    let is_invalid = scope.is_broken && parsed.is_none() && !value.starts_with(['|', '>']);
    (is_invalid || has_wrong_type || is_unclear_number(value, scope.cancel))
        .then(|| replace(value, &Vec::from_iter(value.lines().map(str::trim)).join(" ")))
}

/// Splits `  key: value` where the value starts.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let is_name = |letter: char| letter.is_alphanumeric() || "-_./ ".contains(letter);
    let name = key.trim_start_matches(' ');
    let is_key = !name.is_empty()
        && !name.starts_with("- ")
        && name.chars().all(is_name)
        && rest.starts_with([' ', '\t', '\r', '\n']);
    is_key.then(|| line.split_at(line.len() - rest.trim_start_matches([' ', '\t']).len()))
}

/// Whether `value` is text to some YAML parsers and a number to others, as `007` and `1.` are.
fn is_unclear_number(value: &str, cancel: &Cancel) -> bool {
    value.parse::<f64>().is_ok()
        && value.contains(|letter: char| letter.is_ascii_digit())
        && to_json(value, cancel).is_ok_and(|json| json.is_string())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repair_takes_no_later_field_into_a_value() {
        let spaced = "description: 'd'\nwhen to use: now\nmetadata:\n  v: 1.10\n  made in: 2025";
        let metadata = json!({ "v": "1.10", "made in": "2025" });
        for (yaml, expected) in [
            (spaced, json!({ "description": "d", "when to use": "now", "metadata": metadata })),
            ("description: 'd'\n'a': b", json!({ "description": "d", "a": "b" })),
            ("rank: 01\nsteps:\n- a b: c", json!({ "rank": "01", "steps": [{ "a b": "c" }] })),
        ] {
            let fields = parse(&format!("---\n{yaml}\n---\n")).unwrap().front_matter;
            assert_eq!(Value::Object(fields), expected);
        }
    }

    #[test]
    fn invalid_lines_below_a_text_field_become_its_text() {
        let text = "---\ndescription:\n  Use: when: thirsty\nmetadata:\n  a:\n    b: c: d\n---\n";
        let SkillText { front_matter, repaired } = parse(text).unwrap();
        assert_eq!(
            Value::Object(front_matter),
            json!({ "description": "Use: when: thirsty", "metadata": { "a": "b: c: d" } })
        );
        assert_eq!(parse(&repaired.unwrap()).unwrap().repaired, None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn repaired_text_has_the_same_fields_and_lines_and_needs_no_repair(
            yaml in r#"(( {0,2}[a-c]: ?)?[a0-1é:'"\[\]{}#*&|>. -]{0,8}\r?\n){0,5}"#,
        ) {
            let text = format!("---\n{yaml}---\nbody: 'x\n");
            if let Ok(SkillText { front_matter, repaired: Some(repaired) }) = parse(&text) {
                prop_assert_eq!(repaired.lines().count(), text.lines().count());
                prop_assert!(repaired.ends_with("---\nbody: 'x\n"));
                let again = parse(&repaired).unwrap();
                prop_assert_eq!((again.front_matter, again.repaired), (front_matter, None));
            }
        }
    }
}
