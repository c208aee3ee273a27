//! Telling which format content is in.

use std::sync::LazyLock;

use encoding_rs::Encoding;
use regex::bytes::Regex;
use serde::de::IgnoredAny;

use crate::media;

/// A format of structured data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataFormat {
    /// JSON, perhaps with comments.
    Json,
    /// One JSON value to a line.
    JsonLines,
    /// YAML.
    Yaml,
    /// TOML.
    Toml,
    /// XML.
    Xml,
    /// CSV or TSV, with whichever separator.
    Table,
}

impl DataFormat {
    /// Judges by the type, then the name, then the decoded start.
    pub fn of(mime_type: &str, name: &str, head: &str) -> Option<Self> {
        let head = head.trim_start();
        let named = [mime_type, media::type_of_name(name).unwrap_or_default()];
        let told = named.into_iter().find_map(Self::of_type);
        let is_plain = named.iter().all(|found| matches!(*found, "" | media::PLAIN));
        match told {
            Some(Self::Json | Self::JsonLines) => Some(json_or_lines(head, told)),
            Some(told) => Some(told),
            None if head.starts_with(['{', '[']) => Some(json_or_lines(head, None)),
            None if head.starts_with("<?xml") => Some(Self::Xml),
            None => (is_plain && has_columns(head)).then_some(Self::Table),
        }
    }

    fn of_type(mime_type: &str) -> Option<Self> {
        let subtype = essence(mime_type).rsplit(['/', '+']).next()?;
        Some(match subtype.trim_start_matches("x-") {
            "json" | "jsonc" => Self::Json,
            "jsonl" | "ndjson" | "jsonlines" => Self::JsonLines,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "xml" => Self::Xml,
            "csv" | "tab-separated-values" => Self::Table,
            _ => return None,
        })
    }

    /// Whether it can be read a row at a time.
    pub fn has_rows(self) -> bool {
        matches!(self, Self::JsonLines | Self::Table)
    }
}

/// People save either under the name of the other.
fn json_or_lines(head: &str, told: Option<DataFormat>) -> DataFormat {
    let head = head.trim_end();
    let is_value = |line: &str| serde_json::from_str::<IgnoredAny>(line).is_ok();
    let has_lines = head
        .split_once(['\n', '\r'])
        .is_some_and(|(first, rest)| is_value(first) && !rest.trim_start().starts_with("//"));
    let is_one_array = head.starts_with('[') && !has_lines;
    match has_lines || (told == Some(DataFormat::JsonLines) && !is_one_array) {
        true => DataFormat::JsonLines,
        false => DataFormat::Json,
    }
}

/// Whether the first lines have the same number of one separator.
fn has_columns(head: &str) -> bool {
    let lines: Vec<&str> = head.lines().take(5).filter(|line| !line.is_empty()).collect();
    let is_even = |separator: char| {
        let count = |line: &&str| line.matches(separator).count();
        lines.len() > 1
            && count(&lines[0]) > 0
            && lines.iter().all(|line| count(line) == count(&lines[0]))
    };
    ['\t', ';', ','].into_iter().any(is_even)
}

/// A sort of document that has to be converted to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DocumentKind {
    /// PDF, or an office format.
    File,
    Html,
    Notebook,
}

const FILE_TYPES: [&str; 9] = [
    "application/pdf",
    "application/epub+zip",
    "application/rtf",
    "application/msword",
    "application/vnd.ms-word",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.",
    "application/vnd.oasis.opendocument.",
];

impl DocumentKind {
    pub(crate) fn of(mime_type: &str, name: &str, head: &[u8], is_text: bool) -> Option<Self> {
        let mime_type = essence(mime_type);
        let starts = |start: &[u8]| {
            let head = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
            head.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        let is_file = |mime_type: &str| FILE_TYPES.iter().any(|known| mime_type.starts_with(known));
        let is_lost = head.is_empty() && media::type_of_name(name).is_some_and(is_file);
        if starts(b"%PDF-") || starts(b"{\\rtf") || is_lost {
            Some(Self::File)
        } else if !is_text {
            is_file(mime_type).then_some(Self::File)
        } else if mime_type.contains("ipynb") || name.to_ascii_lowercase().ends_with(".ipynb") {
            Some(Self::Notebook)
        } else {
            // Many an export named `.xls` or `.doc` is a web page.
            let looks_so = || starts(b"<!doctype html") || starts(b"<html") || starts(b"<table");
            let is_html = matches!(mime_type, "text/html" | "application/xhtml+xml");
            (is_html || (mime_type == media::PLAIN && looks_so())).then_some(Self::Html)
        }
    }
}

fn essence(mime_type: &str) -> &str {
    mime_type.split(';').next().unwrap_or_default().trim()
}

/// The encoding that HTML or XML which starts with `head` says that it has.
pub(crate) fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    static DECLARATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let label = r#"\s*=\s*["']?\s*([\w.:-]+)"#;
        Regex::new(&format!(
            r"(?is-u)<!--.*?-->|(?:<meta\s[^>]*?charset|<\?xml\s[^>]*?encoding){label}"
        ))
        .ok()
    });
    let label = DECLARATION.as_ref()?.captures_iter(head).find_map(|found| found.get(1))?;
    // What can be read as ASCII is not the UTF-16 that it may claim to be.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

#[cfg(test)]
mod tests {
    use super::DataFormat::*;
    use super::*;

    #[test]
    fn the_type_then_the_name_then_the_content_tell_a_format() {
        for (mime_type, name, head, format) in [
            ("application/vnd.github+json; charset=utf-8", "", "{}", Some(Json)),
            ("application/vnd.ms-excel", "a.CSV", "a", Some(Table)),
            ("application/json", "", "{}\n{}\n", Some(JsonLines)),
            ("application/jsonl", "", "[\n{}\n]", Some(Json)),
            ("application/jsonl", "", "{}", Some(JsonLines)),
            ("text/plain", "app.log", "{}\n{}", Some(JsonLines)),
            ("text/plain", "export.txt", "a\tb\n1\t2\n", Some(Table)),
            ("text/plain", "notes.txt", "Well, hello.\nGoodbye.\n", None),
            ("text/x-python", "a.py", "f(a, b)\ng(a, b)\n", None),
        ] {
            assert_eq!(DataFormat::of(mime_type, name, head), format, "{head}");
        }
    }

    #[test]
    fn a_declared_encoding_counts_outside_comments() {
        let name = |head: &str| declared_encoding(head.as_bytes()).map(Encoding::name);
        assert_eq!(
            name("<!-- <meta charset=gbk> --><META CHARSET='Shift_JIS'>"),
            Some("Shift_JIS")
        );
        assert_eq!(
            name("<meta http-equiv=x content=\"text/html; charset=latin1\">"),
            Some("windows-1252")
        );
        assert_eq!(name("<?xml version=\"1.0\" encoding=\"UTF-16\"?>"), Some("UTF-8"));
        assert_eq!(name("<p>charset=gbk"), None);
    }
}
