//! The section of a page that a link's anchor stands for.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

struct Heading {
    start: usize,
    level: HeadingLevel,
    text: String,
    /// Whether all of its text is code.
    is_signature: bool,
}

fn headings(markdown: &str) -> Vec<Heading> {
    let (mut all, mut open) = (Vec::new(), None);
    for (event, Range { start, .. }) in Parser::new(markdown).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { start, level, text: String::new(), is_signature: true });
            }
            (Event::Code(code), Some(heading)) => heading.text += &code,
            (Event::Text(text), Some(heading)) => {
                heading.text += &text;
                heading.is_signature = false;
            }
            (Event::End(TagEnd::Heading(_)), _) => all.extend(open.take()),
            _ => {}
        }
    }
    all
}

/// `boil` for `pub fn boil<T>(&self)` and for `kettle.boil(degrees)`.
fn declared_name(signature: &str) -> Option<&str> {
    signature.split(['(', '<', ':', '=']).next()?.trim_end().rsplit([' ', '.']).next()
}

/// The section of the only heading that `anchor` fits: by its words, as `getting-started` does, or
/// by the name in a signature, as `method.boil` and `kettle.Kettle.boil` do.
pub(super) fn section<'a>(markdown: &'a str, anchor: &str) -> Option<&'a str> {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    // A Sphinx module and a rustdoc field have no signature, but a function may have their name.
    let has_signature = !anchor.contains('-') && !anchor.starts_with("structfield.");
    let name = anchor.rsplit_once('.').map(|(_, name)| name).filter(|_| has_signature);
    let (all, words) = (headings(markdown), letters(anchor));
    let fits = |one: &&Heading| match name {
        Some(name) if one.is_signature => declared_name(&one.text) == Some(name),
        _ => !words.is_empty() && letters(&one.text) == words,
    };
    let [found] = Vec::from_iter(all.iter().filter(fits))[..] else { return None };
    let next = all.iter().find(|one| one.start > found.start && one.level <= found.level);
    let section = &markdown[found.start..next.map_or(markdown.len(), |one| one.start)];
    // A heading alone says nothing. Signatures in a row share the text below the last of them.
    section.trim().contains('\n').then_some(section)
}
