//! The convert and mask stages, for a search.

use super::grep::{Grep, Pattern};
use super::subject::Subject;
use super::text::Text;
use super::{Request, Views, document};
use crate::convert::DocumentKind;
use crate::search::Reading;
use crate::{Budget, Cancel, Item, Result, Syntax, UnitText};

/// Text that has been through the pipeline already.
pub(crate) fn masked_item(text: String) -> Item {
    Item { syntax: Some(Syntax::Masked), ..Item::text(text) }
}

pub(crate) fn searched_text(
    item: Item,
    reading: &Reading,
    most: usize,
    cancel: &Cancel,
) -> Result<UnitText> {
    let Some((mut text, is_converted)) = open(item, reading, true, cancel)? else {
        return Ok(UnitText::default());
    };
    let piece = text.take(text.start..text.size(), most)?;
    Ok(UnitText { is_cut: piece.end < text.size(), text: piece.masked.text, is_converted })
}

pub(crate) fn searched_lines(
    item: Item,
    reading: &Reading,
    pattern: &Pattern,
    cancel: &Cancel,
    visit: impl FnMut(u64, &str) -> bool,
) -> Result<bool> {
    // Most files are short, plainly text, and lack what is looked for.
    let is_as_stored = |bytes: &[u8]| {
        let is_special =
            bytes.first().is_none_or(|first| !first.is_ascii() || b"%{".contains(first));
        item.encoding.is_none()
            && !item.prefers_text
            && !is_special
            && memchr::memchr(0, &bytes[..bytes.len().min(512)]).is_none()
    };
    if item.body.memory().is_some_and(|bytes| is_as_stored(bytes) && pattern.rules_out(bytes)) {
        return Ok(false);
    }
    let Some((mut text, is_converted)) = open(item, reading, false, cancel)? else {
        return Ok(false);
    };
    Grep::with(pattern, text.start..text.size()).each_line(&mut text, visit)?;
    Ok(is_converted)
}

/// The text of `item`, if it has any, and whether that took a conversion.
fn open<'a>(
    item: Item,
    reading: &'a Reading,
    converts_markup: bool,
    cancel: &'a Cancel,
) -> Result<Option<(Text<'a>, bool)>> {
    let views = Views::default();
    let request = Request {
        masker: reading.masker.clone(),
        ..Request::new(&reading.uri, Budget::WHOLE, &reading.conversions, cancel)
    };
    let subject = Subject::new(item, &views)?;
    let converts =
        |kind| kind == DocumentKind::File || converts_markup || subject.item.prefers_text;
    if subject.document.is_some_and(converts) && reading.conversions.is_available() {
        let item = document::open(subject, &views, &request)?.whole();
        return Ok(Some((Text::new(item, &[], &views, &request), true)));
    }
    Ok(subject.is_text.then(|| (Text::new(subject.item, &subject.head, &views, &request), false)))
}
