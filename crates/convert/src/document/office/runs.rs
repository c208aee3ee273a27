//! The plain text of paragraphs in Word and PowerPoint.

use crate::remarks::PAGE_NUMBER;
use crate::xml_nodes::{Node, Skip};

/// Adds the text of runs to a string, with a line for each paragraph.
#[derive(Default)]
pub(super) struct Runs {
    is_in_text: bool,
    skip: Skip,
}

impl Runs {
    pub(super) fn add(&mut self, node: &Node, text: &mut String) {
        match node {
            _ if self.skip.covers(node) => {}
            // A fallback repeats its content for older programs. Tab stops are no tabs.
            Node::Open(b"Fallback" | b"tabs" | b"tabLst", _) => self.skip.start(),
            Node::Open(b"fld", tag) => {
                text.extend(
                    (tag.text("type").as_deref() == Some("slidenum")).then_some(PAGE_NUMBER),
                );
                self.skip.start();
            }
            Node::Open(b"t", _) => self.is_in_text = true,
            Node::Close(b"t") => self.is_in_text = false,
            Node::Open(b"tab" | b"ptab", _) => text.push('\t'),
            Node::Open(b"noBreakHyphen", _) => text.push('-'),
            Node::Open(b"br" | b"cr", _) | Node::Close(b"p") => text.push('\n'),
            Node::Text(more) if self.is_in_text => *text += more,
            _ => {}
        }
    }
}
