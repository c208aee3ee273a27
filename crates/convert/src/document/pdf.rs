//! PDF, page by page.

use std::collections::{HashMap, HashSet};

use pdf_inspector::{OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError, TextItem};
use resourcery_core::{Document, DocumentPage};

use super::{ENCRYPTED, damaged};
use crate::Outcome;

/// Less than this on a page that is mostly a picture is a stamp or a caption, not its text.
const FEWEST_LETTERS: usize = 200;

pub(super) fn convert(bytes: &[u8]) -> Outcome<Document> {
    let extracted =
        pdf_inspector::extract_pages_markdown_mem(bytes, None).map_err(|error| match error {
            PdfError::Encrypted => ENCRYPTED.to_owned(),
            error => damaged(error),
        })?;
    if extracted.pages.is_empty() {
        return Err(damaged("it has no pages"));
    }
    let is_garbled =
        |reason: &Option<String>| reason.as_deref() == Some(OCR_REASON_SUSPECTED_GARBLED_TEXT);
    let doubtful =
        extracted.pages.iter().filter(|page| page.needs_ocr && !is_garbled(&page.ocr_reason));
    let mut second_look = second_look(bytes, &doubtful.map(|page| page.page + 1).collect());
    let page = |page: pdf_inspector::PageMarkdown| {
        let own = DocumentPage { markdown: page.markdown, is_unread: page.needs_ocr };
        second_look.remove(&(page.page + 1)).unwrap_or(own)
    };
    let pages = extracted.pages.into_iter().map(page).collect();
    // Its parser rebuilds what it can of a file that is cut short.
    let end = &bytes[bytes.len().saturating_sub(2048)..];
    let is_cut = !end.windows(5).any(|window| window == b"%%EOF");
    let notices = Vec::from_iter(
        is_cut.then(|| "The file seems truncated, so text may be missing.".to_owned()),
    );
    Ok(Document { pages, is_paged: true, notices, title: None })
}

/// pdf-inspector drops all text of a page that OCR might read better: one with a large picture, a
/// scan with a text layer, or an empty one. This gets what there is.
fn second_look(bytes: &[u8], numbers: &HashSet<u32>) -> HashMap<u32, DocumentPage> {
    let Some(file) = (!numbers.is_empty()).then(|| lopdf::Document::load_mem(bytes).ok()).flatten()
    else {
        return HashMap::new();
    };
    let mut visible = HashMap::<u32, Vec<TextItem>>::new();
    let items =
        pdf_inspector::extractor::extract_text_with_positions_mem_pages(bytes, Some(numbers));
    items.into_iter().flatten().for_each(|item| visible.entry(item.page).or_default().push(item));

    let wanted = file.get_pages().into_iter().filter(|(number, _)| numbers.contains(number));
    let read = |(number, id)| {
        let shown = visible.remove(&number).unwrap_or_default();
        let mut markdown = pdf_inspector::to_markdown_from_items(shown, Default::default());
        if markdown.trim().is_empty() {
            markdown = file.extract_text(&[number]).unwrap_or_default();
        }
        let draws = |content: lopdf::content::Content| {
            let marks = ["Do", "BI", "f", "f*", "B", "Tj", "TJ"];
            content.operations.iter().any(|step| marks.contains(&step.operator.as_str()))
        };
        let is_blank = file.get_and_decode_page_content(id).is_ok_and(|content| !draws(content));
        (number, DocumentPage { is_unread: !is_blank && markdown.len() < FEWEST_LETTERS, markdown })
    };
    wanted.map(read).collect()
}
