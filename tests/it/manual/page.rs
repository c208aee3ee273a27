//! The pages, and the examples in them.

use std::path::{Path, PathBuf};

use crate::harness::repository;

pub(super) struct Page {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

pub(super) enum Example {
    /// A fenced block. `file` comes from a fence such as `toml file=resourcery.toml`.
    Block { language: String, file: Option<String>, text: String },
    /// A URI in backticks.
    Uri(String),
}

impl Example {
    pub(super) fn text(&self) -> &str {
        let (Self::Block { text, .. } | Self::Uri(text)) = self;
        text
    }

    fn block(fenced: &str) -> Self {
        let (fence, text) = fenced.split_once('\n').unwrap();
        let (language, file) = match fence.split_once(" file=") {
            Some((language, file)) => (language, Some(file.to_owned())),
            None => (fence, None),
        };
        Self::Block { language: language.to_owned(), file, text: text.to_owned() }
    }
}

impl Page {
    /// The README, and every page below `docs`.
    pub(super) fn all() -> Vec<Self> {
        let docs = files_below(&repository().join("docs"));
        let paths = docs.into_iter().filter(|path| path.extension().is_some_and(|end| end == "md"));
        paths.chain([repository().join("README.md")]).map(Self::at).collect()
    }

    pub(super) fn at(path: PathBuf) -> Self {
        Self { text: std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n"), path }
    }

    /// The examples, in the page's order.
    pub(super) fn examples(&self) -> Vec<Example> {
        let mut examples = Vec::new();
        for (at, piece) in self.text.split("```").enumerate() {
            if at % 2 == 1 {
                examples.push(Example::block(piece));
            } else {
                let spans = piece.split('`').skip(1).step_by(2).filter(|span| is_resource(span));
                examples.extend(spans.map(|uri| Example::Uri(uri.to_owned())));
            }
        }
        examples
    }
}

/// Whether `span` is the URI of one resource, and not a pattern, a bare scheme or a server's URL.
fn is_resource(span: &str) -> bool {
    let Some((scheme, rest)) = span.split_once(":/") else { return false };
    let is_pattern = rest.contains(['{', '…']) || rest.contains("**") || rest.ends_with('*');
    scheme.chars().all(|letter| letter.is_ascii_lowercase())
        && !["", "http", "https", "mysql", "postgres", "sqlite"].contains(&scheme)
        && !rest.trim_matches('/').is_empty()
        && !is_pattern
}

pub(super) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}
