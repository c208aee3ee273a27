//! Structured data as JSON text.

#[cfg(test)]
mod chunk_tests;
pub(crate) mod csv;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod parquet;
mod pieces;
mod rows;
#[cfg(test)]
mod tests;
pub(crate) mod toml;
pub(crate) mod xml;
pub(crate) mod yaml;

use encoding_rs::Encoding;
use resourcery_core::{Cancel, Content, Error, Input, Json, Result, Syntax, format_size};

use crate::Outcome;

/// Maximum keys held in memory while parsing YAML, TOML or XML. Each takes about 100 bytes.
const MAX_KEYS: usize = 2_000_000;

/// Reads all of a text as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Parser {
    name: &'static str,
    convert: fn(String, &Cancel) -> Outcome<Json>,
}

impl Parser {
    /// Converts `text`. It may block.
    pub fn parse(self, text: String, cancel: &Cancel) -> Result<Json> {
        let json = (self.convert)(text, cancel);
        cancel.check()?;
        json.map_err(|why| Error::invalid(format!("it cannot be read as {}: {why}", self.name)))
    }

    /// Opens a file that `declared` its encoding. With a `syntax`, the text is masked first: after
    /// conversion, a YAML alias or an XML attribute may be far from the name that marks it as secret.
    fn open(
        self,
        input: &Input,
        declared: Option<&'static Encoding>,
        syntax: Option<Syntax>,
        cancel: &Cancel,
    ) -> Result<Content> {
        let (mut text, notices) = input.text(declared, Json::MAX_SIZE, "use `lines` or `grep`")?;
        if let Some(syntax) = syntax {
            text = input.mask(text, syntax, cancel)?;
        }
        let mut json = self.parse(text, cancel).map_err(|error| {
            let advised = || Error::invalid(format!("{error}; `lines` shows it as text"));
            cancel.check().err().unwrap_or_else(advised)
        })?;
        json.notices.extend(notices);
        Ok(Content::Json(json))
    }
}

/// Comma-separated JSON values in one string. A `Vec<String>` would take many times the memory.
#[derive(Default)]
struct JsonList {
    text: String,
    count: usize,
}

impl JsonList {
    fn push(&mut self, json: &str) {
        self.text.extend([if self.count > 0 { "," } else { "" }, json]);
        self.count += 1;
    }

    fn into_array(mut self) -> String {
        self.text.insert(0, '[');
        self.text + "]"
    }

    /// A single value as it is, or else an array of the values.
    fn into_one_or_array(self) -> String {
        if self.count == 1 { self.text } else { self.into_array() }
    }

    /// Like `into_one_or_array`, for a whole file. Several values get a notice calling them `noun`.
    fn into_json(self, noun: &str) -> Option<Json> {
        let notice = format!("Its {} {noun} are given as one array.", self.count);
        let notices = Vec::from_iter((self.count > 1).then_some(notice));
        (self.count > 0).then(|| Json {
            is_all_text: false,
            text: self.into_one_or_array(),
            notices,
        })
    }
}

/// A JSON object from pairs of a name and its value's JSON text.
fn object(members: impl Iterator<Item = (impl AsRef<str>, String)>) -> String {
    let mut json = "{".to_owned();
    for (name, value) in members {
        json.extend([if json.len() > 1 { "," } else { "" }, &quoted(name.as_ref()), ":", &value]);
    }
    json + "}"
}

fn check_key_limit(count: usize) -> Outcome<()> {
    if count > MAX_KEYS {
        return Err(format!("it has more keys than the limit of {MAX_KEYS}"));
    }
    Ok(())
}

fn check_cancel(cancel: &Cancel) -> Outcome<()> {
    cancel.check().map_err(|error| error.to_string())
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn too_deep(levels: usize) -> String {
    format!("it nests deeper than the limit of {levels} levels")
}

fn too_expansive(what: &str) -> String {
    format!("its {what} expand past the limit of {}", format_size(Json::MAX_SIZE as u64))
}
