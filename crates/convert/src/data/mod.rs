//! Structured data as JSON text.

mod layout;
mod lines;
mod quotes;
mod table;
#[cfg(test)]
mod tests;
mod xml;
mod yaml;

use resourcery_core::{Converted, DataFormat, Error, Result, RowLayout, format_size};
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) fn json(format: DataFormat, text: String) -> Result<Converted> {
    let converted = match format {
        DataFormat::Yaml => yaml::convert(&text).map_err(|why| ("YAML", why)),
        DataFormat::Toml => from_toml(&text).map_err(|why| ("TOML", why)),
        DataFormat::Xml => xml::convert(&text).map_err(|why| ("XML", why)),
        _ => from_json(text).map_err(|why| ("JSON", why)),
    };
    converted.map_err(|(format, why)| {
        Error::invalid(format!("it cannot be read as {format}: {why}; `lines` shows it as text"))
    })
}

pub(crate) fn rows(format: DataFormat, head: &[u8]) -> Result<Box<dyn RowLayout>> {
    Ok(match format {
        DataFormat::Table => Box::new(layout::find(head)?),
        _ => Box::new(lines::JsonLines),
    })
}

fn from_json(mut text: String) -> Result<Converted, String> {
    let mut notices = Vec::new();
    if serde_json::from_str::<IgnoredAny>(&text).is_err() {
        text = mended(text);
        let values = serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>();
        let values: Vec<&str> = values
            .map(|value| value.map(RawValue::get))
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())?;
        text = one_or_array(&values, "values", &mut notices).ok_or("it is empty")?;
    }
    Ok(Converted { json: text, notices })
}

/// JSON without the comments and trailing commas that people type, and with quotes around the `NaN`
/// that Python writes. No line moves.
fn mended(original: String) -> String {
    let mut text = original.clone();
    let is_cut_off = original.rfind("/*").is_some_and(|at| !original[at..].contains("*/"));
    if json_strip_comments::strip(&mut text).is_err() || (is_cut_off && !text.contains("/*")) {
        return original;
    }
    let quote = |found: &regex::Captures| {
        if found[0].starts_with('"') { found[0].to_owned() } else { quoted(&found[0]) }
    };
    crate::pattern!(r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).replace_all(&text, quote).into_owned()
}

/// The only one of `values`, or all as an array.
fn one_or_array<T: std::borrow::Borrow<str>>(
    values: &[T],
    noun: &str,
    notices: &mut Vec<String>,
) -> Option<String> {
    if values.len() > 1 {
        notices.push(format!("Its {} {noun} are given as one array.", values.len()));
        return Some(format!("[{}]", values.join(",")));
    }
    values.first().map(|only| only.borrow().to_owned())
}

/// The parser's own limit.
const DEEPEST_TOML: usize = 80;

fn from_toml(text: &str) -> Result<Converted, String> {
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        let is_deep = error.message().contains("recursion");
        let why =
            if is_deep { too_deep(DEEPEST_TOML) } else { error.message().trim_end().to_owned() };
        format!("{why} on line {line}")
    })?;
    Ok(Converted { json: toml_value(table.into()).to_string(), notices: Vec::new() })
}

fn toml_value(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => number.to_string().to_lowercase().into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(toml_value).collect(),
        toml::Value::Table(fields) => {
            fields.into_iter().map(|(name, value)| (name, toml_value(value))).collect()
        }
    }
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

fn too_expansive(culprit: &str) -> String {
    format!("its {culprit} expand past the limit of {}", format_size(Converted::LARGEST as u64))
}
