//! The comments and master pages that OpenDocument's texts, presentations and sheets share.

use std::collections::{HashMap, HashSet};

use super::{Comment, FOOTER, HEADER, MASTER, Margins, PAGE_NUMBER, WATERMARK};
use crate::xml_nodes::{Node, Skip, Tag};

/// Adds the text of paragraphs to a string, a line for each.
#[derive(Default)]
pub(crate) struct Paragraphs {
    depth: usize,
    skip: Skip,
}

impl Paragraphs {
    pub(crate) fn add(&mut self, node: &Node, text: &mut String) {
        match node {
            _ if self.skip.covers(node) => {}
            Node::Open(b"annotation" | b"binary-data" | b"desc", _) => self.skip.start(),
            Node::Open(b"p" | b"h", _) => self.depth += 1,
            Node::Close(b"p" | b"h") => {
                self.depth = self.depth.saturating_sub(1);
                text.push('\n');
            }
            Node::Open(b"s", _) => text.push(' '),
            Node::Open(b"tab", _) => text.push('\t'),
            Node::Open(b"line-break", _) => text.push('\n'),
            Node::Text(more) if self.depth > 0 => *text += more,
            _ => {}
        }
    }
}

/// A comment that is being read, or a tracked change, which has an author and a text too.
#[derive(Default)]
pub(crate) struct Annotation {
    comment: Comment,
    paragraphs: Paragraphs,
    is_in_author: bool,
    depth: usize,
}

impl Annotation {
    /// Starts at the element's opening tag.
    pub(crate) fn new(tag: Tag) -> Self {
        let comment = Comment {
            id: tag.text("name").unwrap_or_default(),
            parent: tag.text("parent-name").filter(|name| !name.is_empty()),
            is_resolved: tag.is_true("resolved"),
            ..Comment::default()
        };
        Self { comment, ..Self::default() }
    }

    /// Gives the next node to the annotation that is `open`, and takes it out if that was its last.
    pub(crate) fn add(open: &mut Option<Self>, node: &Node) -> Option<Comment> {
        let own = open.as_mut()?;
        match node {
            Node::Close(_) if own.depth == 0 => return open.take().map(|own| own.comment),
            Node::Close(_) => (own.depth, own.is_in_author) = (own.depth - 1, false),
            Node::Open(name, _) => {
                own.depth += 1;
                own.is_in_author = *name == b"creator" && own.paragraphs.depth == 0;
            }
            Node::Text(text) if own.is_in_author => own.comment.author += text,
            Node::Text(_) => {}
        }
        own.paragraphs.add(node, &mut own.comment.text);
        None
    }
}

/// The master pages in `styles.xml`, each with the name of the one that follows it.
#[derive(Default)]
pub(crate) struct MasterPages {
    pages: HashMap<String, (Margins, Option<String>)>,
    /// The name of the page that is being read.
    name: String,
    /// 1 within a page, and 2 or more within one of its headers, footers or shapes.
    depth: usize,
    label: &'static str,
    text: String,
    /// Where in `text` the last shape starts.
    shape_start: usize,
    paragraphs: Paragraphs,
    skip: Skip,
}

impl MasterPages {
    /// Takes any node of `styles.xml`.
    pub(crate) fn add(&mut self, node: &Node) {
        match (node, self.depth) {
            _ if self.skip.covers(node) => {}
            (Node::Open(b"master-page", tag), 0) => {
                (self.name, self.depth) = (tag.text("name").unwrap_or_default(), 1);
                self.pages
                    .insert(self.name.clone(), (Margins::default(), tag.text("next-style-name")));
            }
            (_, 0) | (Node::Text(_), 1) => {}
            // A shape with a class is a placeholder, whose text is only a prompt.
            (Node::Open(name, tag), 1)
                if *name == b"notes"
                    || tag.text("class").is_some()
                    || tag.text("display").as_deref() == Some("false") =>
            {
                self.skip.start();
            }
            (Node::Open(name, _), 1) => {
                self.depth = 2;
                self.label = match name.split(|byte| *byte == b'-').next() {
                    Some(b"header") => HEADER,
                    Some(b"footer") => FOOTER,
                    _ => MASTER,
                };
            }
            (Node::Close(_), 1) => self.depth = 0,
            (Node::Close(_), 2) => {
                self.depth = 1;
                self.take_text(self.label, 0);
            }
            (Node::Open(b"page-number" | b"page-count", _), _) => {
                self.text.push(PAGE_NUMBER);
                self.skip.start();
            }
            (Node::Open(b"sheet-name" | b"date" | b"time", _), _) => self.skip.start(),
            _ => self.add_within_child(node),
        }
    }

    fn add_within_child(&mut self, node: &Node) {
        match node {
            Node::Open(name, tag) => {
                self.depth += 1;
                match *name {
                    b"custom-shape" => self.shape_start = self.text.len(),
                    b"enhanced-geometry" if tag.is_true("text-path") => {
                        self.take_text(WATERMARK, self.shape_start)
                    }
                    _ => {}
                }
            }
            Node::Close(_) => self.depth -= 1,
            Node::Text(_) => {}
        }
        self.paragraphs.add(node, &mut self.text);
    }

    fn take_text(&mut self, label: &str, start: usize) {
        let text = self.text.split_off(start);
        self.shape_start = 0;
        if let Some((margins, _)) = self.pages.get_mut(&self.name) {
            margins.add(label, &text);
        }
    }

    /// Adds what the page `name` shows, and what the pages that follow it show.
    pub(crate) fn add_margins(&self, name: &str, margins: &mut Margins) {
        let (mut next, mut seen) = (Some(name), HashSet::new());
        while let Some((own, following)) =
            next.filter(|name| seen.insert(*name)).and_then(|name| self.pages.get(name))
        {
            margins.extend(own);
            next = following.as_deref();
        }
    }
}
