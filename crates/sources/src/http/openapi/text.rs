//! A document's values as text for a route's description.

use serde_json::Value;

/// Descriptions go into prompts, so each is cut to this many characters.
const MAX_DESCRIPTION_CHARS: usize = 300;

/// The first paragraph of `text` on one line, cut to [`MAX_DESCRIPTION_CHARS`].
pub(super) fn first_paragraph(text: &Value) -> Option<String> {
    let words = text.as_str()?.trim().split("\n\n").next()?.split_whitespace();
    let line = Vec::from_iter(words.take(MAX_DESCRIPTION_CHARS)).join(" ");
    let cut =
        line.char_indices().nth(MAX_DESCRIPTION_CHARS).map(|(end, _)| format!("{}…", &line[..end]));
    cut.or(Some(line)).filter(|line| !line.is_empty())
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
