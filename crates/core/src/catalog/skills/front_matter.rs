//! What the front matter of a `SKILL.md` must have.

use serde_json::{Map, Value};

use crate::{Error, Result};

/// Checks the rules of the Agent Skills specification. One skill that breaks them makes some hosts
/// refuse the whole list.
pub(super) fn validate(front_matter: &Map<String, Value>, folder: &str) -> Result<()> {
    const MAX_NAME: usize = 64;
    const MAX_DESCRIPTION: usize = 1024;
    const MAX_COMPATIBILITY: usize = 500;
    let text = |key: &str| match front_matter.get(key) {
        Some(Value::String(text)) if !text.trim().is_empty() => Ok(text),
        None | Some(Value::Null | Value::String(_)) => {
            Err(Error::invalid(format!("its front matter needs a `{key}`")))
        }
        Some(_) => Err(Error::invalid(format!("its `{key}` is not text; put it in quotes"))),
    };
    let (name, length) = (text("name")?, text("description")?.chars().count());
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    let is_short_text = |value: &Value| {
        value.as_str().is_some_and(|text| (1..=MAX_COMPATIBILITY).contains(&text.chars().count()))
    };
    let has_only_text = |value: &Value| {
        value.as_object().is_some_and(|fields| fields.values().all(Value::is_string))
    };
    let why = if name.len() > MAX_NAME || !name.split('-').all(is_word) {
        format!(
            "its `name` is `{name:.80}`; use up to {MAX_NAME} of a-z, 0-9 and single hyphens between them"
        )
    } else if name != folder {
        format!("its `name` is `{name}`, but its folder is `{folder}`; make them the same")
    } else if length > MAX_DESCRIPTION {
        format!("its `description` has {length} characters, over the limit of {MAX_DESCRIPTION}")
    } else if !front_matter.get("compatibility").is_none_or(is_short_text) {
        format!("its `compatibility` must be text of 1 to {MAX_COMPATIBILITY} characters")
    } else if !front_matter.get("metadata").is_none_or(has_only_text) {
        "its `metadata` must be indented lines such as `author: Ada`, with only text as values"
            .into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(why))
}
