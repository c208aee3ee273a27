//! PDF, page by page.
//!
//! pdf-inspector lays the text out well, but leaves some out. So the bare text is extracted beside
//! it, and what is missing is put back.

use std::cell::LazyCell;
use std::collections::HashMap;

use pdf_inspector::{
    MarkdownOptions, OCR_REASON_SUSPECTED_GARBLED_TEXT, PageMarkdown, PdfError, TextItem,
};
use resourcery_core::{Document, DocumentPage};

use super::{ENCRYPTED, damaged};
use crate::Outcome;

/// Less than this on a page that is mostly a picture may be a stamp or a caption, not its text.
const FEWEST_LETTERS: usize = 600;
/// How far apart, in points, two pieces of text can be and still share a line.
const SAME_LINE: f32 = 3.0;

pub(super) fn convert(bytes: &[u8]) -> Outcome<Document> {
    let (laid_out, bare) = std::thread::scope(|scope| {
        let bare = scope.spawn(|| pdf_inspector::extract_text_with_positions_mem(bytes));
        (pdf_inspector::extract_pages_markdown_mem(bytes, None), bare.join())
    });
    let laid_out = laid_out.map_err(|error| match error {
        PdfError::Encrypted => ENCRYPTED.to_owned(),
        error => damaged(error),
    })?;
    if laid_out.pages.is_empty() {
        return Err(damaged("it has no pages"));
    }
    let mut items = HashMap::<u32, Vec<TextItem>>::new();
    bare.into_iter()
        .flatten()
        .flatten()
        .for_each(|item| items.entry(item.page).or_default().push(item));

    let file = LazyCell::new(|| {
        lopdf::Document::load_mem(bytes).ok().map(|file| (file.get_pages(), file))
    });
    let page = |PageMarkdown { page, markdown, needs_ocr, ocr_reason }| {
        let (number, items) = (page + 1, items.remove(&(page + 1)).unwrap_or_default());
        if !needs_ocr {
            return with_lone_numbers(markdown, &items, number).into();
        }
        let file = file
            .as_ref()
            .filter(|_| ocr_reason.as_deref() != Some(OCR_REASON_SUSPECTED_GARBLED_TEXT));
        let second =
            file.and_then(|(ids, file)| Some(second_look(file, number, *ids.get(&number)?, items)));
        second.unwrap_or(DocumentPage { markdown, is_unread: true })
    };
    let pages = laid_out.pages.into_iter().map(page).collect();
    // Its parser rebuilds what it can of a file that is cut short.
    let end = &bytes[bytes.len().saturating_sub(2048)..];
    let is_cut = !end.windows(5).any(|window| window == b"%%EOF");
    let notices = Vec::from_iter(
        is_cut.then(|| "The file seems truncated, so text may be missing.".to_owned()),
    );
    Ok(Document { pages, is_paged: true, notices, title: None })
}

/// Any short number on a line of its own is taken for the page's and dropped, be it a sum or a PIN.
fn with_lone_numbers(mut markdown: String, items: &[TextItem], page: u32) -> String {
    let count = |text: &str, number: &str| {
        text.split(|c: char| !c.is_ascii_digit()).filter(|word| *word == number).count()
    };
    for item in items.iter().filter(|item| item.text.trim().parse::<u16>().is_ok()) {
        let number = item.text.trim();
        let is_alone =
            items.iter().filter(|other| (other.y - item.y).abs() < SAME_LINE).count() == 1;
        let is_at_edge = || {
            items.iter().all(|other| other.y >= item.y)
                || items.iter().all(|other| other.y <= item.y)
        };
        let is_lost = || {
            count(&markdown, number) < items.iter().map(|other| count(&other.text, number)).sum()
        };
        if !is_alone || (number == page.to_string() && is_at_edge()) || !is_lost() {
            continue;
        }
        let above =
            items.iter().filter(|other| other.y > item.y).min_by(|a, b| a.y.total_cmp(&b.y));
        let after = above.and_then(|above| markdown.find(above.text.trim()));
        let line_end = after.and_then(|at| Some(at + markdown[at..].find('\n')?));
        markdown.insert_str(line_end.unwrap_or(markdown.len()), &format!("\n\n{number}"));
    }
    markdown
}

/// All text is dropped from a page that OCR might read better: one with a large picture, a scan
/// with a text layer, or a nearly empty one.
fn second_look(
    file: &lopdf::Document,
    number: u32,
    id: lopdf::ObjectId,
    visible: Vec<TextItem>,
) -> DocumentPage {
    let options = MarkdownOptions { remove_page_numbers: false, ..MarkdownOptions::default() };
    let markdown = pdf_inspector::to_markdown_from_items(visible, options);
    let content = file.get_and_decode_page_content(id);
    let does = |any: &[&str]| {
        let is_one = |step: &lopdf::content::Operation| any.contains(&step.operator.as_str());
        content.as_ref().map_or(true, |content| content.operations.iter().any(is_one))
    };
    let has_picture = does(&["Do", "BI", "f", "f*", "B"]);
    if !markdown.trim().is_empty() {
        return DocumentPage {
            is_unread: has_picture && markdown.len() < FEWEST_LETTERS,
            markdown,
        };
    }
    let markdown = file.extract_text(&[number]).unwrap_or_default();
    DocumentPage {
        is_unread: markdown.trim().is_empty() && (has_picture || does(&["Tj", "TJ"])),
        markdown,
    }
}
