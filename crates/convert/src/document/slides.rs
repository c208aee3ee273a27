//! Presentations, one page per slide. anydoc joins all slides, so a marker is inserted into each
//! slide first, and the output is split at the markers.

use anydoc::Format;
use regex::Captures;
use resourcery_core::{Document, Quote, Result};

use super::office::open_document::{self, CONTENT};
use super::office::power_point::Presentation;
use super::office::{UNREAD_REMARKS, label_speaker_notes};
use super::package::Package;
use super::prose::markdown;
use super::{applicable_notices, superscripts, unpaged_document};
use crate::{Outcome, pattern};

/// The slide's index follows it.
const SLIDE_MARKER: &str = "ResourceryStartOfSlide";

pub(super) fn convert(bytes: &[u8], format: Format) -> Outcome<Document> {
    // The comments and footers of each slide.
    let (mut remarks, mut quotes, mut is_complete) = (Vec::new(), Vec::new(), false);
    let marked = Package::open(bytes).and_then(|mut package| {
        let outcome = match format {
            Format::Odp => read_open_document(&mut package, &mut remarks),
            _ => read_power_point(&mut package, &mut remarks, &mut quotes),
        };
        is_complete = outcome.is_ok();
        superscripts::mark(&mut package, format);
        package.rewritten()
    });
    let text = label_speaker_notes(&markdown(marked.as_deref().unwrap_or(bytes), format)?);
    let notices = applicable_notices([(!is_complete, UNREAD_REMARKS)]);
    let mut parts = text.split(SLIDE_MARKER);
    let before = parts.next().unwrap_or_default();
    let with_remarks = |part: &str| {
        let (index, slide) = part.split_once('\n').unwrap_or((part, ""));
        let own = index.parse().ok().and_then(|index: usize| remarks.get(index));
        format!("{}\n\n{}", slide.trim(), own.map_or("", String::as_str))
    };
    let mut slides = Vec::from_iter(parts.map(with_remarks));
    let Some(first) = slides.first_mut() else {
        return Ok(Document { notices, ..unpaged_document(text, None) });
    };
    first.insert_str(0, before);
    let pages = slides.into_iter().map(Into::into).collect();
    Ok(Document { pages, is_paged: true, notices, quotes, ..Document::default() })
}

fn read_power_point(
    package: &mut Package,
    remarks: &mut Vec<String>,
    quotes: &mut Vec<Quote>,
) -> Result<()> {
    let presentation = Presentation::open(package)?;
    let outcome = presentation.read_slides(package, remarks, quotes);
    for (index, name) in presentation.slides.iter().enumerate() {
        let Ok(slide) = package.text(name) else { continue };
        let shape = format!(
            "$0<p:sp><p:txBody><a:p><a:r><a:t>{SLIDE_MARKER}{index}</a:t></a:r></a:p></p:txBody></p:sp>"
        );
        package.replace(name, pattern!(r"<p:spTree[^>/]*>").replace(&slide, shape).into_owned());
    }
    outcome
}

fn read_open_document(package: &mut Package, remarks: &mut Vec<String>) -> Result<()> {
    let (outcome, mut indexes) = (open_document::read_slides(package, remarks), 0..);
    let mark = |start: &Captures| {
        let index = indexes.next().unwrap_or(0);
        let text = format!("<draw:text-box><text:p>{SLIDE_MARKER}{index}</text:p></draw:text-box>");
        format!("<draw:page><draw:frame>{text}</draw:frame></draw:page>{}", &start[0])
    };
    let content = package.text(CONTENT)?;
    package.replace(CONTENT, pattern!(r"<draw:page[\s>]").replace_all(&content, mark).into_owned());
    outcome
}
