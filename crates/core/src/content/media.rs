//! Media types, and telling text from binary.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

pub const FOLDER_TYPE: &str = "inode/directory";
pub const JSON: &str = "application/json";
pub const PLAIN: &str = "text/plain";
pub(crate) const MARKDOWN: &str = "text/markdown";
pub(super) const RST: &str = "text/x-rst";
pub(super) const ASCIIDOC: &str = "text/asciidoc";
pub(crate) const CSV: &str = "text/csv";
pub(crate) const BINARY: &str = "application/octet-stream";

/// How many bytes from the start of a body are used to detect its type.
pub(crate) const HEAD: usize = 8 * 1024;

pub fn encoding_for(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid(format!(
            "unknown encoding `{label}`; use a WHATWG label such as utf-8, utf-16le, \
             windows-1252 or shift_jis"
        ))
    })
}

pub fn type_of_name(name: &str) -> Option<&'static str> {
    let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
    // The general table lacks most source code, or mistakes it for something else.
    Some(match extension.as_str() {
        "ts" | "mts" | "cts" | "tsx" => "text/typescript",
        "js" | "mjs" | "cjs" | "jsx" => "text/javascript",
        "jsonl" | "ndjson" => "application/jsonl",
        "jsonc" => JSON,
        "parquet" => "application/vnd.apache.parquet",
        "tsv" | "tab" => "text/tab-separated-values",
        "ipynb" => "application/x-ipynb+json",
        "yaml" | "yml" => "application/yaml",
        "toml" => "application/toml",
        "sql" => "application/sql",
        "md" | "mdx" | "markdown" => MARKDOWN,
        "sh" | "bash" | "zsh" => "text/x-shellscript",
        "c" | "h" => "text/x-c",
        "cc" | "cpp" | "cxx" | "hpp" => "text/x-c++",
        "cs" => "text/x-csharp",
        "diff" | "patch" => "text/x-diff",
        "go" => "text/x-go",
        "java" => "text/x-java",
        "kt" | "kts" => "text/x-kotlin",
        "php" => "text/x-php",
        "pl" | "pm" => "text/x-perl",
        "py" | "pyi" => "text/x-python",
        "rb" => "text/x-ruby",
        "rst" => RST,
        "adoc" | "asciidoc" => ASCIIDOC,
        "swift" => "text/x-swift",
        "tex" => "text/x-tex",
        "mod" | "org" | "pem" | "crt" | "ps1" | "bat" => PLAIN,
        other => mime_guess::from_ext(other).first_raw().filter(|found| *found != BINARY)?,
    })
}

/// Whether a body that starts with `head` is text, given the encoding that its source expects.
pub(crate) fn is_text(head: &[u8], expected: Option<&'static Encoding>) -> bool {
    if Encoding::for_bom(head).is_some() {
        return true;
    }
    if expected == Some(UTF_16LE) || expected == Some(UTF_16BE) {
        return infer::get(head).is_none();
    }
    // A PDF can start with pages of plain ASCII.
    if memchr::memchr(0, head).is_some() || head.starts_with(b"%PDF-") {
        return false;
    }
    // The head may end within a character.
    let rest = &head[Encoding::utf8_valid_up_to(head)..];
    let is_utf8 = std::str::from_utf8(rest).err().is_none_or(|error| error.error_len().is_none());
    // Text in a legacy encoding is not UTF-8 either, but it has no control bytes.
    is_utf8 || !head.iter().any(|byte| matches!(byte, 1..=6 | 14..=25 | 28..=31))
}

pub(crate) fn text_type(name: &str) -> &'static str {
    type_of_name(name).filter(|found| is_textual(found)).unwrap_or(PLAIN)
}

pub(crate) fn binary_type(name: &str, head: &[u8]) -> &'static str {
    let sniffed = infer::get(head).map(|found| found.mime_type());
    // Models refuse an image with the wrong type, so sniff images. Otherwise the name is more exact.
    sniffed
        .filter(|found| found.starts_with("image/"))
        .or(type_of_name(name).filter(|found| !is_textual(found)))
        .or(sniffed)
        .unwrap_or(BINARY)
}

fn is_textual(media_type: &str) -> bool {
    media_type.starts_with("text/")
        || ["json", "jsonl", "xml", "yaml", "toml", "sql", "script", "rtf", "rfc822", "mbox"]
            .iter()
            .any(|ending| media_type.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_decides_between_text_and_binary() {
        for text in
            [&b""[..], b"plain\x1b[0m\x07", b"BMW;M\xfcnchen\r\n", b"\xff\xfea\0", b"\xe2\x82"]
        {
            assert!(is_text(text, None), "{text:?}");
        }
        for binary in [&b"a\0b"[..], b"%PDF-1.4\n", b"\xff\xd8\xff\x01\x02"] {
            assert!(!is_text(binary, None), "{binary:?}");
        }
        assert!(is_text(b"a\0b\0", Some(UTF_16LE)));
        assert!(!is_text(b"\x89PNG\r\n\x1a\n\0", Some(UTF_16LE)));
    }

    #[test]
    fn a_name_counts_only_where_it_agrees_with_the_content() {
        assert_eq!(text_type("index.TS"), "text/typescript");
        assert_eq!(text_type("logo.svg"), "image/svg+xml");
        assert_eq!(text_type("pointer.png"), PLAIN);
        assert_eq!(text_type("Makefile"), PLAIN);
        assert_eq!(binary_type("notes.txt", b"\0\0"), BINARY);
        assert_eq!(binary_type("photo.jpg", b"\x89PNG\r\n\x1a\n"), "image/png");
    }
}
