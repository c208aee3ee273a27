//! What a README says that its folder is.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{Cancel, UnopenedFile};

const MAX_SUMMARY_BYTES: usize = 140;
const README_BYTES: usize = 8 * 1024;

pub fn is_readme(name: &str) -> bool {
    const NAMES: [&str; 6] =
        ["readme", "readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme.adoc"];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn summary(readme: &UnopenedFile, cancel: &Cancel) -> Option<String> {
    first_sentence(&readme.open(cancel).ok()?.text(README_BYTES, cancel).ok()?.text)
}

/// The start of an early paragraph that says what something is, or else of the first that is prose.
pub fn first_sentence(markdown: &str) -> Option<String> {
    const MIN_WORDS: usize = 4;
    const MAX_PARAGRAPHS: usize = 4;
    let mut sentences = Vec::new();
    let (mut paragraph, mut words, mut depth) = (String::new(), 0, 0);
    for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
        match event {
            Event::Start(Tag::Paragraph) => (paragraph, words) = (String::new(), 0),
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => depth += 1,
            Event::End(TagEnd::Link | TagEnd::Image) => depth -= 1,
            Event::Text(text) | Event::Code(text) if depth < 2 => {
                let is_word = |word: &&str| word.starts_with(char::is_alphabetic);
                words += if depth == 0 { text.split(' ').filter(is_word).count() } else { 0 };
                paragraph += &text;
            }
            Event::SoftBreak | Event::HardBreak => paragraph.push(' '),
            // In reStructuredText, `..` starts a directive and `|` a badge.
            Event::End(TagEnd::Paragraph)
                if words >= MIN_WORDS && !paragraph.starts_with(['.', '|', ':']) =>
            {
                sentences.push(shortened(paragraph.split_inclusive(". ").next()?.trim()));
            }
            _ => {}
        }
    }
    let defines = |text: &&String| [" is a ", " is an "].iter().any(|words| text.contains(words));
    sentences.iter().take(MAX_PARAGRAPHS).find(defines).or(sentences.first()).cloned()
}

pub(crate) fn shortened(text: &str) -> String {
    match text.floor_char_boundary(MAX_SUMMARY_BYTES) {
        end if end < text.len() => {
            format!("{}…", text[..end].rsplit_once(' ').map_or(&text[..end], |cut| cut.0))
        }
        _ => text.to_owned(),
    }
}
