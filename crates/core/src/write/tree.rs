//! Writing as many lines of a folder's tree as fit in one part.
//!
//! A part continues after the last path, so it walks only what it shows, and paging survives files
//! that come and go.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{Extent, Position, Slice, Written};
use crate::masked::{Context, MaskedTree};
use crate::{Child, Error, Result, media};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TreePosition {
    /// The path of the last entry whose line is complete.
    last: Vec<String>,
    lines_sent: u64,
    /// How much of the next line was in earlier parts, if it is longer than a part.
    bytes_sent: usize,
}

pub(super) fn write(tree: &MaskedTree, slice: Slice, cx: &mut Context) -> Result<Written> {
    let from = match slice.from {
        None => &TreePosition::default(),
        Some(Position::Tree(from)) => from,
        Some(_) => return Err(Error::changed()),
    };
    let (mut text, mut next, mut has_more) = (String::new(), from.clone(), false);
    let notices = tree.visit(&from.last, cx.cancel, |folder, child| {
        let line = line(folder.len(), child);
        let line = &line[line.floor_char_boundary(next.bytes_sent)..];
        has_more = text.len() + line.len() > slice.room;
        if has_more {
            if text.is_empty() {
                text += &line[..line.floor_char_boundary(slice.room)];
                next.bytes_sent = next.bytes_sent.saturating_add(text.len());
            }
            return ControlFlow::Break(());
        }
        text += line;
        folder.clone_into(&mut next.last);
        next.last.push(child.name.clone());
        (next.lines_sent, next.bytes_sent) = (next.lines_sent.saturating_add(1), 0);
        ControlFlow::Continue(())
    })?;
    cx.notify(notices);
    let extent = Extent::Lines { first: Some(from.lines_sent.saturating_add(1)) };
    Ok(Written::text(media::PLAIN, text, has_more.then_some(Position::Tree(next)), extent))
}

/// The line of a `child` that has `level` folders above it.
pub(crate) fn line(level: usize, child: &Child) -> String {
    let (indent, label) = ("  ".repeat(level), child.label());
    // A line end in a name would look like another entry.
    if label.contains(char::is_control) {
        format!("{indent}{label:?}\n")
    } else {
        format!("{indent}{label}\n")
    }
}
