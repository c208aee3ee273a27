//! `as=outline` of structured data: the paths in it, with the elements of each array taken together.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};

use super::json::{self, Level};
use crate::Result;
use crate::view::params::Links;

/// The most paths that are shown, from shallow to deep.
const MOST_PATHS: usize = 300;
/// The most of those below one object, which may be a map with any number of keys.
const MOST_KEYS: usize = 100;

/// The outline of the `values` at `path`, and a notice if it is cut.
pub(super) fn outline(
    path: &str,
    values: Vec<&str>,
    links: Links,
) -> Result<(String, Option<String>)> {
    // Each with its place in the tree, as the numbers of the turns that lead there.
    let mut waiting = VecDeque::from([(Vec::new(), path.to_owned(), values)]);
    let (mut lines, mut is_cut) = (Vec::new(), false);
    while lines.len() < MOST_PATHS
        && let Some((place, path, values)) = waiting.pop_front()
    {
        let (mut types, mut items) = (IndexSet::new(), Vec::new());
        let mut fields = IndexMap::<String, Vec<&str>>::new();
        for value in &values {
            types.insert(type_of(value));
            match json::open(value)? {
                Level::Array(own) => items.extend(own),
                Level::Object(own) => own
                    .into_iter()
                    .for_each(|(name, value)| fields.entry(name).or_default().push(value)),
                Level::Scalar => {}
            }
        }
        let mut about = Vec::from_iter(types).join(" or ");
        if values.len() != 1 {
            about += &format!(", {} of them", values.len());
        }
        let link = links.with(&[("select", &path)]);
        lines.push((
            place.clone(),
            format!("{}- {path} ({about}): {link}\n", "  ".repeat(place.len())),
        ));

        is_cut |= fields.len() > MOST_KEYS;
        let named = fields
            .into_iter()
            .take(MOST_KEYS)
            .map(|(name, values)| (child_path(&path, &name), values));
        let below =
            (!items.is_empty()).then(|| (format!("{path}[*]"), items)).into_iter().chain(named);
        waiting.extend(
            below
                .enumerate()
                .map(|(turn, (path, values))| ([&place[..], &[turn]].concat(), path, values)),
        );
    }
    lines.sort();
    let notice = (is_cut || !waiting.is_empty()).then(|| {
        format!(
            "An outline has at most {MOST_PATHS} paths, and {MOST_KEYS} keys of one object. For that of one piece, add its `select`."
        )
    });
    Ok((lines.into_iter().map(|(_, line)| line).collect(), notice))
}

pub(super) fn child_path(parent: &str, name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_word {
        format!("{parent}.{name}")
    } else {
        format!("{parent}[{}]", serde_json::Value::from(name))
    }
}

fn type_of(json: &str) -> &'static str {
    match json.as_bytes().first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}
