//! PDF, page by page.
//!
//! pdf-inspector lays text out well, but drops some of it. So the raw text is extracted in
//! parallel, and used to restore what is missing.

mod annotations;
mod right_to_left;

use std::cell::LazyCell;
use std::collections::HashMap;

use pdf_inspector::{
    MarkdownOptions, OCR_REASON_SUSPECTED_GARBLED_TEXT, PageMarkdown, PdfError, TextItem,
};
use resourcery_core::{Document, DocumentPage};
use right_to_left::ReadingOrder;

use crate::Outcome;
use crate::damage::{ENCRYPTED_MESSAGE, damaged_message};

/// On a page that is mostly a picture, less text than this may be only a stamp or a caption.
const MIN_PAGE_TEXT_BYTES: usize = 600;
/// How far apart, in points, two pieces of text can be and still share a line.
const SAME_LINE_POINTS: f32 = 3.0;

pub(super) fn convert(bytes: &[u8]) -> Outcome<Document> {
    let (laid_out, raw_text) = std::thread::scope(|scope| {
        let raw_text = scope.spawn(|| pdf_inspector::extract_text_with_positions_mem(bytes));
        (pdf_inspector::extract_pages_markdown_mem(bytes, None), raw_text.join())
    });
    let laid_out = laid_out.map_err(|error| match error {
        PdfError::Encrypted => ENCRYPTED_MESSAGE.to_owned(),
        error => damaged_message(error),
    })?;
    if laid_out.pages.is_empty() {
        return Err(damaged_message("it has no pages"));
    }
    let mut items = HashMap::<u32, Vec<TextItem>>::new();
    raw_text
        .into_iter()
        .flatten()
        .flatten()
        .for_each(|item| items.entry(item.page).or_default().push(item));

    let file = LazyCell::new(|| {
        lopdf::Document::load_mem(bytes).ok().map(|file| (file.get_pages(), file))
    });
    // Annotations may also be listed within a compressed object stream.
    let may_have_annotations = ["/Annots", "/ObjStm"]
        .iter()
        .any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some());
    let page_in_file = |number: u32| {
        let (ids, file) = file.as_ref()?;
        Some((file, *ids.get(&number)?))
    };
    let (mut pages, mut quotes, mut order) = (Vec::new(), Vec::new(), ReadingOrder::default());
    for PageMarkdown { page, markdown, needs_ocr, ocr_reason } in laid_out.pages {
        let (number, mut items) = (page + 1, items.remove(&(page + 1)).unwrap_or_default());
        let is_garbled = ocr_reason.as_deref() == Some(OCR_REASON_SUSPECTED_GARBLED_TEXT);
        let mut page = match (needs_ocr && !is_garbled).then(|| page_in_file(number)).flatten() {
            Some((file, id)) => recover_page_text(file, number, id, &items),
            None if needs_ocr => DocumentPage { markdown, is_unread: true },
            None => restore_lone_numbers(markdown, &items, number).into(),
        };
        order.mend(number, &mut page.markdown, &mut items, lay_out);
        if let Some((file, id)) = may_have_annotations.then(|| page_in_file(number)).flatten() {
            let items = if is_garbled { &[][..] } else { &items };
            annotations::add(file, id, items, &mut page.markdown, &mut quotes);
        }
        pages.push(page);
    }
    // The parser silently recovers what it can from a truncated file, so check for the end marker.
    let end = &bytes[bytes.len().saturating_sub(2048)..];
    let is_truncated = !end.windows(5).any(|window| window == b"%%EOF");
    let mut notices = order.notices();
    notices.extend(
        is_truncated.then(|| "The file seems truncated, so text may be missing.".to_owned()),
    );
    Ok(Document { pages, is_paged: true, notices, quotes, ..Document::default() })
}

fn lay_out(items: &[TextItem]) -> String {
    let options = MarkdownOptions { remove_page_numbers: false, ..MarkdownOptions::default() };
    pdf_inspector::to_markdown_from_items(items.to_vec(), options)
}

/// Restores amounts, PINs and the like: pdf-inspector drops any short number that is alone on a
/// line, taking it for a page number.
fn restore_lone_numbers(mut markdown: String, items: &[TextItem], page: u32) -> String {
    let count = |text: &str, number: &str| {
        text.split(|c: char| !c.is_ascii_digit()).filter(|word| *word == number).count()
    };
    for item in items.iter().filter(|item| item.text.trim().parse::<u16>().is_ok()) {
        let number = item.text.trim();
        let is_alone =
            items.iter().filter(|other| (other.y - item.y).abs() < SAME_LINE_POINTS).count() == 1;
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

/// Extracts a page's text again. pdf-inspector drops all text from a page that OCR might read
/// better: a page with a large picture, a scan with a text layer, or a nearly empty page.
fn recover_page_text(
    file: &lopdf::Document,
    number: u32,
    id: lopdf::ObjectId,
    visible: &[TextItem],
) -> DocumentPage {
    let markdown = lay_out(visible);
    let content = file.get_and_decode_page_content(id);
    let uses_operator = |operators: &[&str]| {
        let is_listed = |operation: &lopdf::content::Operation| {
            operators.contains(&operation.operator.as_str())
        };
        content.as_ref().map_or(true, |content| content.operations.iter().any(is_listed))
    };
    let has_picture = uses_operator(&["Do", "BI", "f", "f*", "B"]);
    if !markdown.trim().is_empty() {
        return DocumentPage {
            is_unread: has_picture && markdown.len() < MIN_PAGE_TEXT_BYTES,
            markdown,
        };
    }
    // A glyph that the font lacks comes as NUL, which would make the text count as binary.
    let markdown = file.extract_text(&[number]).unwrap_or_default().replace('\0', "\u{fffd}");
    DocumentPage {
        is_unread: markdown.trim().is_empty() && (has_picture || uses_operator(&["Tj", "TJ"])),
        markdown,
    }
}
