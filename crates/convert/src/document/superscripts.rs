//! Marks superscripts with `^` before anydoc drops their formatting, or 10² would read as 102.

use std::collections::HashSet;

use anydoc::Format;
use regex::Regex;

use super::office::edited;
use super::package::Package;
use crate::pattern;

pub(super) fn mark(package: &mut Package, format: Format) {
    // `opening` ends where a superscript's text starts. Its group, if any, is a style's name.
    let (entries, opening): (&Regex, &Regex) = match format {
        Format::Docx => (
            pattern!(r"^word/document\.xml$"),
            pattern!(
                r#"<w:vertAlign w:val="superscript"\s*/>(?:\s*<w:[^>]*/>)*\s*</w:rPr>\s*<w:t(?:\s[^>]*)?>"#
            ),
        ),
        Format::Pptx => (
            pattern!(r"^ppt/(?:slides|notesSlides)/[^/]+\.xml$"),
            pattern!(
                r#"<a:r>\s*<a:rPr\s[^>]*baseline="[1-9][^>/]*(?:/>|>(?s:.*?)</a:rPr>)\s*<a:t(?:\s[^>]*)?>"#
            ),
        ),
        Format::Odt | Format::Odp => {
            (pattern!(r"^content\.xml$"), pattern!(r#"<text:span text:style-name="([^"]+)">"#))
        }
        Format::Epub => (pattern!(r"html$|\.htm$"), pattern!(r"<sup(?:\s[^>]*)?>")),
        _ => return,
    };
    // Editors raise the end of `1st` by themselves, and a search must still find that word.
    let needs_no_mark = pattern!(r"^(?:st|nd|rd|th)?\s*<");
    for name in package.names().iter().filter(|name| entries.is_match(name)) {
        let xml = package.text(name).unwrap_or_default();
        let styles = raised_styles(&xml);
        let starts = opening
            .captures_iter(&xml)
            .filter(|found| found.get(1).is_none_or(|style| styles.contains(style.as_str())))
            .filter_map(|found| Some(found.get(0)?.end()))
            .filter(|at| !needs_no_mark.is_match(&xml[*at..]));
        let edits = Vec::from_iter(starts.map(|at| (at..at, "^".to_owned())));
        if !edits.is_empty() {
            package.replace(name, edited(&xml, edits));
        }
    }
}

/// The names of the OpenDocument styles in `xml` that raise their text.
fn raised_styles(xml: &str) -> HashSet<&str> {
    let style = pattern!(
        r#"<style:style\s[^>]*style:name="([^"]+)"[^>]*>\s*<style:text-properties\s[^>]*text-position="(?:super|[1-9])"#
    );
    style.captures_iter(xml).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}
