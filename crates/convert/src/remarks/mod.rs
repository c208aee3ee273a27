//! Remarks: what a document has beside its body, such as comments, tracked changes and page
//! headers. Each starts with what it is, so that no reader takes it for the body.

mod comment;
mod margins;
pub(crate) mod open_document;

use std::ops::Range;

pub(crate) use comment::{Comment, Thread, by, threads};
pub(crate) use margins::{FOOTER, HEADER, MASTER, Margins, PAGE_NUMBER, WATERMARK};
use resourcery_core::Quote;

use crate::{pattern, single_spaced};

/// A longer quote is given by its start and its end.
const MAX_QUOTED_WORDS: usize = 20;
const MAX_QUOTED_CHARACTERS: usize = 200;
/// How much text on each side of a quote decides whether it is a secret.
const CONTEXT_BYTES: usize = 2048;
/// After this many quotes, each has an eighth of that, so that a much revised text stays small.
const MANY_QUOTES: usize = 2000;

/// Remarks as a block quote with a blank line after it, or nothing if there are none.
pub(crate) fn block(remarks: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for remark in remarks {
        for line in lines(remark.as_ref()) {
            // A heading or a fence in a comment would change the document's outline.
            let is_markup = pattern!(r"^(?:#|```|~~~|[-=]+$)").is_match(line);
            text.extend([if is_markup { "> \\" } else { "> " }, line, "\n"]);
        }
    }
    if text.is_empty() { text } else { text + "\n" }
}

/// A remark on one line, for a cell of a table.
pub(crate) fn inline(remark: &str) -> String {
    format!("[{}]", Vec::from_iter(lines(remark)).join("<br>"))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

/// Quotes `range` of `text`, shortened if it is long, or gives nothing if it is blank.
pub(crate) fn quote(text: &str, range: Range<usize>, quotes: &mut Vec<Quote>) -> String {
    let Range { start, end } = range;
    let own = &text[start..end];
    let half = MAX_QUOTED_CHARACTERS / 2;
    let spaces = || own.match_indices(char::is_whitespace).map(|(at, _)| at);
    let offsets = || own.char_indices().map(|(at, _)| at);
    let head = spaces().nth(MAX_QUOTED_WORDS / 2).into_iter().chain(offsets().nth(half)).min();
    let tail = spaces().nth_back(MAX_QUOTED_WORDS / 2).max(offsets().nth_back(half));
    let mut part = |start: usize, end: usize| {
        quote_whole(&text[..start], &text[start..end], &text[end..], quotes)
    };
    match head.zip(tail).filter(|(head, tail)| head < tail) {
        Some((head, tail)) => {
            format!("{} … {}", part(start, start + head), part(start + tail, end))
        }
        None => part(start, end),
    }
}

/// Quotes several `ranges` of `text` as one. It is masked if any of them is a secret in its place.
pub(crate) fn quote_joined(text: &str, ranges: &[Range<usize>], quotes: &mut Vec<Quote>) -> String {
    let joined = Vec::from_iter(ranges.iter().map(|range| &text[range.clone()])).join("\n");
    let (written, known) = (quote(&joined, 0..joined.len(), &mut Vec::new()), quotes.len());
    for Range { start, end } in ranges.iter().cloned() {
        quote_whole(&text[..start], &text[start..end], &text[end..], quotes);
    }
    quotes[known..].iter_mut().for_each(|quote| quote.written.clone_from(&written));
    written
}

/// Quotes all of `text`, which stands between `before` and `after`.
pub(crate) fn quote_whole(
    before: &str,
    text: &str,
    after: &str,
    quotes: &mut Vec<Quote>,
) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    // In a table, `|` would be escaped, and masking would no longer find the quote.
    let written = format!("“{}”", single_spaced(text).replace('|', "¦"));
    let context = if quotes.len() < MANY_QUOTES { CONTEXT_BYTES } else { CONTEXT_BYTES / 8 };
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(context))..];
    let after = &after[..after.floor_char_boundary(context)];
    let [before, text, after] = [before, text, after].map(str::to_owned);
    quotes.push(Quote { written: written.clone(), before, text, after });
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_quote_keeps_its_ends() {
        let whole = |text: &str| quote(text, 0..text.len(), &mut Vec::new());
        let numbers = Vec::from_iter((1..=40).map(|number| number.to_string())).join(" ");
        assert_eq!(
            whole(&numbers),
            "“1 2 3 4 5 6 7 8 9 10 11” … “30 31 32 33 34 35 36 37 38 39 40”"
        );
        assert_eq!(whole(&"茶".repeat(999)).matches('茶').count(), 201);
        assert_eq!((whole(" a\n b "), whole(" ")), ("“a b”".to_owned(), String::new()));
    }

    #[test]
    fn a_comment_makes_no_heading() {
        assert_eq!(block(["a\r\n---\n\n# b"]), "> a\n> \\---\n> \\# b\n\n");
    }
}
