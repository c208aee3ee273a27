//! The comments, tracked changes, notes and page headers of texts and presentations, which anydoc
//! leaves out or gives unmarked.

mod anchors;
pub(super) mod legacy;
pub(super) mod open_document;
pub(super) mod power_point;
mod runs;
pub(super) mod word;

pub(super) use anchors::{Anchors, edited};
use regex::Captures;

use crate::pattern;

pub(super) const UNREAD_REMARKS: &str =
    "Some of its comments, tracked changes or page headers cannot be read, and are left out.";

/// Says what the block quotes in a presentation are: anydoc writes only speaker notes as such.
pub(super) fn label_speaker_notes(markdown: &str) -> String {
    let label = |notes: &Captures| {
        // LibreOffice puts a field for the slide's number below the notes.
        let notes = pattern!(r"(?:^|>\n)> (?:\\<\w+>|\*)\n?$").replace(&notes[0], "");
        if notes.is_empty() { String::new() } else { format!("> Speaker notes:\n{notes}") }
    };
    pattern!(r"(?m)(?:^>.*\n?)+").replace_all(markdown, label).into_owned()
}
