//! The notes, highlights and stamps on a PDF page, by section 12.5 of ISO 32000.

use std::ops::Range;

use lopdf::{Dictionary, Document, Object, ObjectId, decode_text_string};
use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;
use resourcery_core::Quote;

use super::SAME_LINE_POINTS;
use super::right_to_left::is_right_to_left;
use crate::document::html;
use crate::remarks::{self, Comment, threads};

/// The flags Hidden and NoView.
const UNSEEN: i64 = 2 | 32;
const MAX_PAGE_TREE_DEPTH: usize = 64;

/// A rectangle, from the corner of the visible page as a [`TextItem`] is.
struct Area {
    x: Range<f32>,
    y: Range<f32>,
}

struct Place {
    kind: &'static str,
    /// The text that it marks, as an area for each line.
    marked: Vec<Area>,
    /// Where it is drawn.
    bounds: Option<Area>,
}

/// Adds each annotation to `markdown`, after the paragraph that it is on or beside.
pub(super) fn add(
    file: &Document,
    page: ObjectId,
    items: &[TextItem],
    markdown: &mut String,
    quotes: &mut Vec<Quote>,
) {
    let reader = Reader { file, origin: origin(file, page) };
    let list = file
        .get_dictionary(page)
        .ok()
        .and_then(|page| reader.get(page, b"Annots")?.as_array().ok());
    let found =
        threads(list.into_iter().flatten().filter_map(|entry| reader.read(entry)).collect());
    if found.is_empty() {
        return;
    }
    let (text, words) = words(items);
    let mut placed = Vec::new();
    for (Place { kind, marked, bounds }, thread) in found {
        // Between two marked lines, the page's text may have a line of another column.
        let area_of = |word: &Word| marked.iter().position(|area| word.is_in(area));
        let mut hit = Vec::from_iter(words.iter().filter_map(|word| Some((area_of(word)?, word))));
        hit.sort_by_key(|(area, _)| *area);
        let last = hit.last().map(|(_, word)| *word);
        if thread.is_empty() && last.is_none() {
            continue;
        }
        let is_next = |one: &Word, next: &Word| {
            text.get(one.range.end..next.range.start).is_some_and(|gap| gap.trim().is_empty())
        };
        let runs = hit.chunk_by(|(_, one), (_, next)| is_next(one, next));
        let ranges = runs.map(|run| run[0].1.range.start..run[run.len() - 1].1.range.end);
        let remark =
            thread.write_as(kind, &remarks::quote_joined(&text, &Vec::from_iter(ranges), quotes));
        let beside = || {
            words.iter().find(|word| bounds.as_ref().is_some_and(|area| area.y.contains(&word.y)))
        };
        let line = last.or_else(beside).and_then(|word| markdown.find(word.item.text.trim()));
        let end = line.and_then(|at| Some(at + markdown[at..].find("\n\n")?));
        placed.push((end.unwrap_or(markdown.trim_end().len()), remark));
    }
    placed.sort_by_key(|(at, _)| *at);
    for same in placed.chunk_by(|one, next| one.0 == next.0).rev() {
        let block = remarks::block(same.iter().map(|(_, remark)| remark));
        markdown.insert_str(same[0].0, &format!("\n\n{}", block.trim_end()));
    }
}

struct Reader<'a> {
    file: &'a Document,
    origin: (f32, f32),
}

impl<'a> Reader<'a> {
    fn get(&self, owner: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
        owner.get_deref(key, self.file).ok()
    }

    fn text(&self, owner: &'a Dictionary, key: &[u8]) -> Option<String> {
        let object = self.get(owner, key)?;
        // lopdf drops the line breaks of a text that is not in Unicode.
        let ascii = object.as_str().ok().filter(|bytes| bytes.is_ascii());
        let text = ascii
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
            .or_else(|| decode_text_string(object).ok())?;
        Some(text.replace(['\0', '\u{feff}'], "")).filter(|text| !text.trim().is_empty())
    }

    /// The bounds of each `count` points in an array of coordinates.
    fn areas(&self, owner: &'a Dictionary, key: &[u8], count: usize) -> Vec<Area> {
        let bounds = |points: &[f32], origin: f32| {
            let values = || points.iter().step_by(2).map(|value| value - origin);
            values().fold(f32::MAX, f32::min)..values().fold(f32::MIN, f32::max)
        };
        let area = |points: &[f32]| Area {
            x: bounds(points, self.origin.0),
            y: bounds(&points[1..], self.origin.1),
        };
        numbers(self.get(owner, key)).chunks_exact(2 * count).map(area).collect()
    }

    fn read(&self, entry: &'a Object) -> Option<(Place, Comment)> {
        let (id, object) = self.file.dereference(entry).ok()?;
        let own = object.as_dict().ok()?;
        let name = |key: &[u8]| self.get(own, key)?.as_name().ok();
        let kind = match name(b"Subtype")? {
            b"Link" | b"Widget" | b"Popup" => return None,
            b"Highlight" => "Highlight",
            b"Underline" | b"Squiggly" => "Underline",
            b"StrikeOut" => "Strikeout",
            b"Caret" => "Insertion",
            b"Stamp" => "Stamp",
            b"Watermark" => remarks::WATERMARK,
            _ => "Comment",
        };
        if self.get(own, b"F").and_then(|flags| flags.as_i64().ok()).unwrap_or(0) & UNSEEN != 0 {
            return None;
        }
        let stamp = || {
            name(b"Name")
                .filter(|_| kind == "Stamp")
                .map(|name| String::from_utf8_lossy(name).into_owned())
        };
        let rich_text = || self.text(own, b"RC").map(|rich| html::fragment(&rich));
        let comment = Comment {
            id: format!("{id:?}"),
            parent: own.get(b"IRT").ok().map(|parent| format!("{:?}", parent.as_reference().ok())),
            author: self.text(own, b"T").unwrap_or_default(),
            text: self.text(own, b"Contents").or_else(rich_text).or_else(stamp).unwrap_or_default(),
            is_resolved: false,
        };
        let (marked, bounds) =
            (self.areas(own, b"QuadPoints", 4), self.areas(own, b"Rect", 2).pop());
        Some((Place { kind, marked, bounds }, comment))
    }
}

fn numbers(array: Option<&Object>) -> Vec<f32> {
    let array = array.and_then(|array| array.as_array().ok());
    array.into_iter().flatten().filter_map(|number| number.as_float().ok()).collect()
}

/// The lower left corner of the visible page. A page may inherit its boxes.
fn origin(file: &Document, page: ObjectId) -> (f32, f32) {
    let corner = |key: &[u8]| {
        let first = file.get_dictionary(page).ok();
        let nodes =
            std::iter::successors(first, |node| file.get_dict_in_dict(node, b"Parent").ok());
        match numbers(
            nodes.take(MAX_PAGE_TREE_DEPTH).find_map(|node| node.get_deref(key, file).ok()),
        )[..]
        {
            [left, bottom, right, top] => Some((left.min(right), bottom.min(top))),
            _ => None,
        }
    };
    let media = corner(b"MediaBox").unwrap_or_default();
    corner(b"CropBox").map_or(media, |crop| (crop.0.max(media.0), crop.1.max(media.1)))
}

struct Word<'a> {
    item: &'a TextItem,
    /// In the text of the page.
    range: Range<usize>,
    /// Its middle.
    x: f32,
    y: f32,
}

impl Word<'_> {
    fn is_in(&self, area: &Area) -> bool {
        area.x.contains(&self.x) && area.y.contains(&self.y)
    }
}

/// The text of a page, and its words. Only a whole item has a position, so a word's is estimated.
fn words(items: &[TextItem]) -> (String, Vec<Word<'_>>) {
    let width = |text: &str| -> f32 {
        let of_letter = |letter: char| match letter {
            ' ' | '.' | ',' | ':' | ';' | '\'' | 'i' | 'j' | 'l' | 'I' | 'f' | 't' | 'r' => 0.55,
            'm' | 'w' | 'A'..='Z' => 1.35,
            _ => 1.0,
        };
        text.chars().map(of_letter).sum()
    };
    let (mut text, mut words, mut last_y) = (String::new(), Vec::new(), f32::NAN);
    for item in items.iter().filter(|item| matches!(item.item_type, ItemType::Text)) {
        text.push(if (item.y - last_y).abs() < SAME_LINE_POINTS { ' ' } else { '\n' });
        last_y = item.y;
        let (whole, is_mirrored, mut before) =
            (width(&item.text), item.text.contains(is_right_to_left), 0.0);
        // Chinese and Japanese have no spaces, so each character counts as a word.
        for piece in item.text.split_inclusive(|letter: char| letter == ' ' || letter >= '\u{3000}')
        {
            let (word, start) = (piece.trim_end(), text.len());
            let share = (before + width(word) / 2.0) / whole;
            let x = item.x + item.width * if is_mirrored { 1.0 - share } else { share };
            let (range, y) = (start..start + word.len(), item.y + item.height / 3.0);
            words.extend((!word.is_empty()).then_some(Word { item, range, x, y }));
            text += piece;
            before += width(piece);
        }
    }
    (text, words)
}
