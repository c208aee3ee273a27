//! Taking valid JSON apart as text. A parsed tree would round the numbers that a float cannot hold.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::{Converted, Error, Result};

/// One level of a value.
pub(super) enum Level<'a> {
    Array(Vec<&'a str>),
    Object(IndexMap<String, &'a str>),
    Scalar,
}

pub(super) fn open(json: &str) -> Result<Level<'_>> {
    Ok(match json.as_bytes().first() {
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(json).map_err(invalid)?;
            Level::Array(items.into_iter().map(RawValue::get).collect())
        }
        Some(b'{') => {
            let fields: IndexMap<String, &RawValue> =
                serde_json::from_str(json).map_err(invalid)?;
            Level::Object(fields.into_iter().map(|(name, value)| (name, value.get())).collect())
        }
        _ => Level::Scalar,
    })
}

pub(super) fn invalid(error: serde_json::Error) -> Error {
    Error::invalid(format!("its JSON cannot be taken apart: {error}; read it without a view"))
}

/// The characters of `json`, each with whether it is part of a string.
fn characters(json: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.chars().map(move |character| {
        let is_quote = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        in_string ^= is_quote;
        (character, in_string || is_quote)
    })
}

/// `json` on one line, without spaces. Fails if it nests too deeply.
pub(super) fn compact(json: &str) -> Result<String> {
    let (mut compact, mut depth) = (String::with_capacity(json.len()), 0usize);
    for (character, in_string) in characters(json) {
        match character {
            _ if in_string => {}
            ' ' | '\t' | '\n' | '\r' => continue,
            '[' | '{' if depth == Converted::DEEPEST => {
                return Err(Error::invalid(format!(
                    "it nests deeper than the limit of {depth} levels; read it without a view"
                )));
            }
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        compact.push(character);
    }
    Ok(compact)
}

/// Compact JSON, indented.
pub(super) fn pretty(json: &str) -> String {
    let (mut pretty, mut depth, mut is_just_opened) = (String::new(), 0usize, false);
    for (character, in_string) in characters(json) {
        let is = |among: &str| !in_string && among.contains(character);
        let new_line = |pretty: &mut String, depth| pretty.extend(["\n", &"  ".repeat(depth)]);
        depth = depth.saturating_sub(usize::from(is("]}")));
        if is_just_opened != is("]}") {
            new_line(&mut pretty, depth);
        }
        pretty.push(character);
        is_just_opened = is("[{");
        depth += usize::from(is_just_opened);
        if is(",") {
            new_line(&mut pretty, depth);
        } else if is(":") {
            pretty.push(' ');
        }
    }
    pretty + "\n"
}

/// Where in `json` its slice `value` is.
pub(super) fn place_of(value: &str, json: &str) -> std::ops::Range<usize> {
    let start = value.as_ptr().addr() - json.as_ptr().addr();
    start..start + value.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = r#"[\\"\[\]{},: aü\n]{0,5}"#;
        let leaf = prop_oneof![text.prop_map(Value::from), any::<i64>().prop_map(Value::from)];
        leaf.prop_recursive(4, 20, 3, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn spacing_agrees_with_serde(json in any_json()) {
            prop_assert_eq!(compact(&format!("{json:#}")).unwrap(), json.to_string());
            prop_assert_eq!(pretty(&json.to_string()), format!("{json:#}\n"));
        }
    }
}
