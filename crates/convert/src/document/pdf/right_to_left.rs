//! Arabic, Hebrew and Persian in reading order.
//!
//! A PDF mostly stores letters from left to right, as they are drawn. pdf-inspector turns them
//! round, going by the geometry. That fails for the invisible text of a scan, and for a writer that
//! draws in reading order. So spelling has the last word: some letters only ever end a word.

use std::collections::HashSet;

use pdf_inspector::TextItem;
use regex::Captures;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::pattern;

/// Hebrew's final forms, and Arabic's ta marbuta.
const LAST_LETTERS: [char; 6] = ['ך', 'ם', 'ן', 'ף', 'ץ', 'ة'];
const ARTICLE: &str = "ال";
/// Frequent words of Arabic, Persian, Urdu and Hebrew, which are rare or no words when reversed.
const COMMON_WORDS: &str = "في من على إلى هذا از به که این است برای را شده کے میں ہے اور של את הוא";
/// The weight of a sure sign. It takes one of those, or as many lesser ones, to reverse a page.
const SURE: usize = 3;
const MAX_NAMED_PAGES: usize = 20;

/// The pages whose order was wrong, or may be.
#[derive(Default)]
pub(super) struct ReadingOrder {
    reversed: Vec<u32>,
    doubtful: Vec<u32>,
}

impl ReadingOrder {
    /// Mends a page's `markdown`, and the `items` from which `lay_out` can make it again.
    pub(super) fn mend(
        &mut self,
        page: u32,
        markdown: &mut String,
        items: &mut [TextItem],
        lay_out: fn(&[TextItem]) -> String,
    ) {
        if markdown.is_ascii() || !markdown.contains(is_right_to_left) {
            return;
        }
        let (forwards, backwards) = signs(markdown);
        if backwards >= SURE && backwards > 3 * forwards {
            self.reversed.push(page);
            // A paragraph joins several lines, each of which is reversed on its own.
            *markdown = if items.iter().any(|item| item.text.contains(is_right_to_left)) {
                items.iter_mut().for_each(|item| item.text = reversed(&item.text));
                lay_out(items)
            } else {
                Vec::from_iter(markdown.lines().map(reversed)).join("\n")
            };
        } else if backwards >= SURE && 4 * backwards > forwards {
            self.doubtful.push(page);
        }
        let plain = plain_letters(markdown);
        *markdown = plain.split_inclusive('\n').map(with_brackets_mended).collect();
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let notice = |pages: &[u32], what: &str| {
            let pages = match pages {
                [] => return None,
                [one] => format!("page {one}"),
                many if many.len() > MAX_NAMED_PAGES => format!("{} pages", many.len()),
                many => {
                    format!("pages {}", Vec::from_iter(many.iter().map(u32::to_string)).join(", "))
                }
            };
            Some(format!("On {pages}, {what}"))
        };
        let reversed = "right-to-left text was backwards and is turned round. Some words or numbers may be out of order.";
        let doubtful = "some right-to-left text seems to be backwards.";
        notice(&self.reversed, reversed)
            .into_iter()
            .chain(notice(&self.doubtful, doubtful))
            .collect()
    }
}

pub(super) fn is_right_to_left(letter: char) -> bool {
    matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

/// Replaces presentation forms, which no search would find, by the letters that they show.
fn plain_letters(text: &str) -> String {
    let forms = pattern!(r"[\x{FB1D}-\x{FDFF}\x{FE70}-\x{FEFC}]+");
    forms.replace_all(text, |found: &Captures| String::from_iter(found[0].nfkc())).into_owned()
}

/// How strongly the words of `text` look right as they are, and how strongly when reversed.
fn signs(text: &str) -> (usize, usize) {
    let weight = |word: &str| {
        let length = word.chars().count();
        if length > 2 && word.ends_with(LAST_LETTERS) {
            SURE
        } else {
            usize::from(
                (length > 3 && word.starts_with(ARTICLE))
                    || COMMON_WORDS.split(' ').any(|common| common == word),
            )
        }
    };
    let text = plain_letters(text).replace(is_combining_mark, "");
    // Each word counts once: Persian for "goods" looks reversed, and fills an invoice.
    let words: HashSet<_> = text.split(|letter| !is_right_to_left(letter)).collect();
    words.into_iter().fold((0, 0), |(forwards, backwards), word| {
        (forwards + weight(word), backwards + weight(&String::from_iter(word.chars().rev())))
    })
}

/// A line in the other order. Numbers and Latin words keep theirs.
fn reversed(line: &str) -> String {
    if !line.contains(is_right_to_left) {
        return line.to_owned();
    }
    let letters =
        Vec::from_iter(line.chars().filter(|letter| letter.is_alphabetic()).map(is_right_to_left));
    let is_mostly_latin = 2 * letters.iter().filter(|is_own| **is_own).count() < letters.len();
    let is_latin = is_mostly_latin && matches!(letters[..], [false, .., false]);
    let level = if is_latin { Level::ltr() } else { Level::rtl() };
    ParagraphBidiInfo::new(line, Some(level)).reorder_line(0..line.len()).into_owned()
}

/// Turns `)a(` into `(a)`. Writers differ in whether they store a bracket as written or as drawn.
fn with_brackets_mended(line: &str) -> String {
    if !line.contains(is_right_to_left) {
        return line.to_owned();
    }
    let inside_out =
        pattern!(r#"([)\]»])([\w"'](?:[^()\[\]«»]*[^\s()\[\]«»])?)([(\[«])($|[\s.,:;!?،؛؟*|])"#);
    let mend = |found: &Captures| match (&found[1], &found[3]) {
        (")", "(") | ("]", "[") | ("»", "«") => [3, 2, 1, 4].map(|group| &found[group]).concat(),
        _ => found[0].to_owned(),
    };
    inside_out.replace_all(line, mend).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(text: &str) -> (String, usize) {
        let (mut text, mut order) = (text.to_owned(), ReadingOrder::default());
        order.mend(1, &mut text, &mut [], |_| String::new());
        (text, order.notices().len())
    }

    #[test]
    fn text_that_is_right_stays() {
        for text in
            ["مثلا كاملا", "ך ם ן ף ץ", "1) שלום (a), f(x)g(y) [a](b)", "این گزارش برای رد است"]
        {
            assert_eq!(mended(text), (text.to_owned(), 0));
        }
    }

    #[test]
    fn one_repeated_word_does_not_turn_a_page_round() {
        for text in ["کد کالا\nنام کالا\nشرح کالا", "תא 1\nתא 2\nתא 3"] {
            assert_eq!(mended(text), (text.to_owned(), 0));
        }
    }

    #[test]
    fn a_page_in_both_orders_gets_a_notice() {
        assert_eq!(mended("שלום עולם\nםלוע םולש"), ("שלום עולם\nםלוע םולש".to_owned(), 1));
    }
}
