//! What is printed on every page: headers, footers and watermarks.

use indexmap::IndexSet;

use crate::{pattern, single_spaced};

pub(crate) const HEADER: &str = "Page header";
pub(crate) const FOOTER: &str = "Page footer";
pub(crate) const WATERMARK: &str = "Watermark";
pub(crate) const MASTER: &str = "Slide master";
/// Stands for a field that shows the page's number, or the number of pages.
pub(crate) const PAGE_NUMBER: char = '\u{fffc}';
/// No more are added once they take this many bytes.
const MAX_BYTES: usize = 1024 * 1024;

/// Each distinct text once, with its label.
#[derive(Clone, Default)]
pub(crate) struct Margins {
    lines: IndexSet<String>,
    size: usize,
}

impl Margins {
    /// Adds `text` without its page numbers. Tabs and line breaks divide it into parts.
    pub(crate) fn add(&mut self, label: &str, text: &str) {
        let page_number = pattern!(
            r"(?xi) (?: \b(?: page|pg|p|slide|seite|s|p[aá]g|p[aá]gina|sida|side|sivu|strona|strana|стр|страница ) \.? :? \s* | [第共] \s* )?
              \x{fffc} (?: \s* (?: / | \w{1,4} ) \s* \x{fffc} | \s* of \s* \d+ )? (?: \s* (?: 页|頁|ページ ) )?"
        );
        let clean = |part: &str| match part.contains(PAGE_NUMBER) {
            true => single_spaced(
                page_number
                    .replace_all(part, "")
                    .trim_matches(|c: char| c.is_whitespace() || "-–—|·•,/".contains(c)),
            ),
            false => single_spaced(part),
        };
        let parts = text.split(['\t', '\n', '\r']).map(clean);
        let parts = Vec::from_iter(parts.filter(|part| part.contains(char::is_alphanumeric)));
        if !parts.is_empty() {
            self.insert(&format!("{label}: {}", parts.join(" | ")));
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        other.lines.iter().for_each(|line| self.insert(line));
    }

    fn insert(&mut self, line: &str) {
        if self.size < MAX_BYTES && self.lines.insert(line.to_owned()) {
            self.size += line.len();
        }
    }

    /// In the order in which they were added.
    pub(crate) fn lines(&self) -> impl ExactSizeIterator<Item = &String> {
        self.lines.iter()
    }

    /// In bytes.
    pub(crate) fn size(&self) -> usize {
        self.size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn page_numbers_go_and_all_else_stays() {
        let mut margins = Margins::default();
        for text in [
            "- # -",
            "Seite # von #",
            "第 # 页 共 # 页",
            "#/#",
            "# of 14",
            "DRAFT #",
            "DRAFT",
            "Tea – Page # of #\t2024",
        ] {
            margins.add("F", &text.replace('#', "\u{fffc}"));
        }
        assert_eq!(Vec::from_iter(margins.lines()), ["F: DRAFT", "F: Tea | 2024"]);
    }
}
