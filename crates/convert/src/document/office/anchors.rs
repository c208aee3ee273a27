//! Puts each comment and tracked change after the paragraph that it is on.
//!
//! anydoc does not say where a paragraph ends up. So a marker is added to the paragraph's XML, and
//! is replaced in the Markdown.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use resourcery_core::Quote;

use crate::pattern;
use crate::remarks::{self, Thread, by};

/// A marker is two private-use characters, which no slug of a heading keeps. Each is a digit.
const MARKER_DIGITS: [u32; 2] = [0x10_0000, 0xF_0000];
const MARKER_BASE: u32 = 0x8000;

enum Remark {
    /// With the ID of its thread.
    Comment(String),
    Insertion {
        author: String,
        range: Range<usize>,
    },
    Deletion {
        author: String,
        text: String,
        at: usize,
    },
}

#[derive(Default)]
pub(in crate::document) struct Anchors {
    /// The plain text so far, as if all changes were accepted.
    pub(super) text: String,
    /// By their IDs.
    pub(super) threads: IndexMap<String, Thread>,
    /// The range of `text` that each comment is on.
    ranges: HashMap<String, Range<usize>>,
    /// The remarks whose paragraph has not ended.
    pending: Vec<Remark>,
    /// Where in `pending` each open paragraph starts. A footnote or a text box nests paragraphs.
    open: Vec<usize>,
    /// The remarks of each marker.
    marked: Vec<Vec<Remark>>,
}

impl Anchors {
    pub(super) fn start_range(&mut self, id: String) {
        self.ranges.insert(id, self.text.len()..self.text.len());
    }

    pub(super) fn end_range(&mut self, id: &str) {
        if let Some(range) = self.ranges.get_mut(id) {
            range.end = self.text.len();
        }
    }

    pub(super) fn add_comment(&mut self, id: String) {
        self.pending.push(Remark::Comment(id));
    }

    /// Notes that the text from `start` on is inserted. Word stores one insertion in many pieces.
    pub(super) fn add_insertion(&mut self, by: String, start: usize) {
        let end = self.text.len();
        match self.pending.last_mut() {
            Some(Remark::Insertion { author, range }) if *author == by && range.end == start => {
                range.end = end
            }
            _ if self.text[start..].trim().is_empty() => {}
            _ => self.pending.push(Remark::Insertion { author: by, range: start..end }),
        }
    }

    pub(super) fn add_deletion(&mut self, by: String, deleted: String) {
        let end = self.text.len();
        match self.pending.last_mut() {
            Some(Remark::Deletion { author, text, at }) if *author == by && *at == end => {
                *text += &deleted
            }
            _ if deleted.trim().is_empty() => {}
            _ => self.pending.push(Remark::Deletion { author: by, text: deleted, at: end }),
        }
    }

    pub(super) fn start_paragraph(&mut self) {
        self.open.push(if self.open.is_empty() { 0 } else { self.pending.len() });
    }

    /// Takes the XML up to the paragraph's end. If the paragraph has remarks, gives their marker
    /// and the offset at which it belongs.
    pub(super) fn end_paragraph(&mut self, xml: &str) -> Option<(usize, String)> {
        let start = self.open.pop().filter(|start| *start < self.pending.len())?;
        // An empty element has no room for a marker, so the next paragraph gets it.
        let at = xml.rfind('<').filter(|_| !xml.ends_with("/>"))?;
        let number = self.marked.len() as u32;
        self.marked.push(self.pending.split_off(start));
        let digits = [number / MARKER_BASE, number % MARKER_BASE].into_iter().zip(MARKER_DIGITS);
        Some((at, digits.filter_map(|(digit, zero)| char::from_u32(zero + digit)).collect()))
    }

    pub(in crate::document) fn has_changes(&self) -> bool {
        self.marked
            .iter()
            .flatten()
            .chain(&self.pending)
            .any(|one| !matches!(one, Remark::Comment(_)))
    }

    /// Replaces the markers in `markdown`. A remark without a place comes last.
    pub(in crate::document) fn place(mut self, markdown: String) -> (String, Vec<Quote>) {
        if self.marked.is_empty() && self.pending.is_empty() && self.threads.is_empty() {
            return (markdown, Vec::new());
        }
        let (mut text, mut quotes, mut due) = (String::new(), Vec::new(), Vec::new());
        let mut fence = None;
        for line in markdown.lines() {
            if let Some(row) =
                line.strip_suffix(" |").filter(|row| fence.is_none() && row.starts_with("| "))
            {
                for cell in row.split(" | ") {
                    let (cell, own) = self.take_markers(cell, &mut quotes);
                    text += &cell;
                    own.iter().for_each(|one| {
                        text.extend([" ", &remarks::inline(one).replace('|', "\\|")])
                    });
                    text += " | ";
                }
                text.pop();
                text.push('\n');
                continue;
            }
            let (line, own) = self.take_markers(line, &mut quotes);
            // Of a deleted heading only the `#` is left, which would start a section.
            let is_gone =
                !own.is_empty() && fence.is_none() && pattern!(r"^[#>*~ ]*$").is_match(&line);
            due.extend(own);
            if !is_gone {
                text.extend([&*line, "\n"]);
            }
            let ticks = line.trim_start().bytes().take_while(|byte| *byte == b'`').count();
            fence = match fence {
                Some(opened) => (ticks < opened).then_some(opened),
                None => (ticks >= 3).then_some(ticks),
            };
            // A line that ends in a backslash goes on in the next.
            if fence.is_none() && !due.is_empty() && !line.ends_with('\\') {
                append_block(&mut text, &line, due.drain(..));
            }
        }
        let mut rest =
            Vec::from_iter(self.marked.drain(..).flatten().chain(self.pending.drain(..)));
        rest.extend(self.threads.keys().cloned().map(Remark::Comment));
        due.extend(rest.into_iter().filter_map(|remark| self.write(remark, &mut quotes)));
        append_block(&mut text, "", due);
        (text, quotes)
    }

    /// `line` without its markers, and their remarks. A merged cell repeats a marker, which counts once.
    fn take_markers(&mut self, line: &str, quotes: &mut Vec<Quote>) -> (String, Vec<String>) {
        let marker = pattern!(r"[\x{100000}-\x{107FFF}][\x{F0000}-\x{F7FFF}]");
        let mut written = Vec::new();
        for found in marker.find_iter(line) {
            let digits = found.as_str().chars().zip(MARKER_DIGITS);
            let number =
                digits.fold(0, |sum, (digit, zero)| sum * MARKER_BASE + (digit as u32 - zero));
            let own = self.marked.get_mut(number as usize).map(std::mem::take).unwrap_or_default();
            written.extend(own.into_iter().filter_map(|remark| self.write(remark, quotes)));
        }
        (marker.replace_all(line, "").into_owned(), written)
    }

    fn write(&mut self, remark: Remark, quotes: &mut Vec<Quote>) -> Option<String> {
        Some(match remark {
            // A reply has an anchor too, and no thread of its own.
            Remark::Comment(id) => {
                let thread = self.threads.swap_remove(&id).filter(|thread| !thread.is_empty())?;
                let range = self.ranges.remove(&id).unwrap_or_default();
                thread.write(&remarks::quote(&self.text, range, quotes))
            }
            Remark::Insertion { author, range } => {
                format!("Inserted{}: {}", by(&author), remarks::quote(&self.text, range, quotes))
            }
            Remark::Deletion { author, text, at } => {
                let (before, after) = self.text.split_at(at);
                format!(
                    "Deleted{}: {}",
                    by(&author),
                    remarks::quote_whole(before, &text, after, quotes)
                )
            }
        })
    }
}

/// How far the content of a list item is indented, or 0 if `line` is in no list.
fn item_indent(line: &str) -> usize {
    pattern!(r"^ *(?:(?:-|\d+\.) )?").find(line).map_or(0, |start| start.len())
}

/// Adds remarks after `line`, with which `text` ends. In a list, they become part of the item.
fn append_block(text: &mut String, line: &str, remarks: impl IntoIterator<Item = String>) {
    let (block, indent) = (remarks::block(remarks), " ".repeat(item_indent(line)));
    if !block.is_empty() && indent.is_empty() && !text.is_empty() && !text.ends_with("\n\n") {
        text.push('\n');
    }
    block.trim_end().lines().for_each(|line| text.extend([&indent, line, "\n"]));
}

/// `xml` with each range replaced. The ranges are in order.
pub(in crate::document) fn edited(xml: &str, edits: Vec<(Range<usize>, String)>) -> String {
    let (mut text, mut copied) = (String::with_capacity(xml.len()), 0);
    for (range, new) in edits {
        text.extend([&xml[copied..range.start], &new]);
        copied = range.end;
    }
    text + &xml[copied..]
}
