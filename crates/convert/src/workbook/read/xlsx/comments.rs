//! The notes and threaded comments of an xlsx sheet.

use std::collections::{HashMap, HashSet};

use resourcery_core::{Cancel, Result};

use super::rows::place;
use super::text::{RichText, unescape};
use crate::remarks::{Comment, threads};
use crate::workbook::cell::CellComment;
use crate::workbook::read::archive::Part;
use crate::workbook::read::xml::{Node, Tag, each_node_of};

/// Excel's own limit for a name is lower. Each of an author's comments has a copy of it.
const MAX_AUTHOR_BYTES: usize = 256;

/// A comment with the row and the column of its cell.
type Placed = (Option<(u32, u32)>, Comment);

pub(in crate::workbook::read) struct CommentParts {
    pub(in crate::workbook::read) notes: Option<Part>,
    pub(in crate::workbook::read) threads: Option<Part>,
    pub(in crate::workbook::read) people: Option<Part>,
}

impl CommentParts {
    /// `None` if they cannot be read.
    pub(in crate::workbook::read) fn read(&self, cancel: &Cancel) -> Option<Vec<CellComment>> {
        let mut all = self.threaded(cancel).ok()?;
        // For older programs, Excel repeats each thread as a note.
        let taken: HashSet<_> = all.iter().map(|(place, _)| *place).collect();
        all.extend(
            self.notes(cancel).ok()?.into_iter().filter(|(place, _)| !taken.contains(place)),
        );
        let placed = |(place, thread): (Option<_>, _)| {
            place.map(|(row, column)| CellComment { row, column, thread })
        };
        Some(threads(all).into_iter().filter_map(placed).collect())
    }

    fn notes(&self, cancel: &Cancel) -> Result<Vec<Placed>> {
        let (mut all, mut authors) = (Vec::<Placed>::new(), Vec::<String>::new());
        let (mut text, mut is_in_author) = (RichText::default(), false);
        each_node_if_any(&self.notes, cancel, |node| {
            match node {
                Node::Open(b"author", _) => {
                    is_in_author = true;
                    authors.push(String::new());
                }
                Node::Close(b"author") => is_in_author = false,
                Node::Text(more) if is_in_author => {
                    authors.iter_mut().next_back().into_iter().for_each(|name| *name += more)
                }
                Node::Open(b"comment", tag) => {
                    let author =
                        author(tag.number("authorId").and_then(|at: usize| authors.get(at)));
                    all.push((cell(tag), Comment { author, ..Comment::default() }));
                    text.clear();
                }
                Node::Close(b"comment") => {
                    if let Some((_, comment)) = all.last_mut() {
                        comment.text = text.finish().into_owned();
                    }
                }
                node => text.add(&node)?,
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn threaded(&self, cancel: &Cancel) -> Result<Vec<Placed>> {
        let (mut all, mut people, mut is_in_text) = (Vec::<Placed>::new(), HashMap::new(), false);
        each_node_if_any(&self.people, cancel, |node| {
            if let Node::Open(b"person", tag) = node {
                people.extend(tag.text("id").zip(tag.text("displayName")));
            }
            Ok(())
        })?;
        each_node_if_any(&self.threads, cancel, |node| {
            match (node, all.last_mut()) {
                (Node::Open(b"threadedComment", tag), _) => {
                    let comment = Comment {
                        id: tag.text("id").unwrap_or_default(),
                        parent: tag.text("parentId"),
                        author: author(tag.text("personId").and_then(|id| people.get(&id))),
                        text: String::new(),
                        is_resolved: tag.is_true("done"),
                    };
                    all.push((cell(tag), comment));
                }
                (Node::Open(name, _), _) => is_in_text = name == b"text",
                (Node::Close(_), _) => is_in_text = false,
                (Node::Text(more), Some((_, comment))) if is_in_text => {
                    comment.text += &unescape(more)
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(all)
    }
}

fn each_node_if_any(
    part: &Option<Part>,
    cancel: &Cancel,
    visit: impl FnMut(Node) -> Result<()>,
) -> Result<()> {
    part.as_ref().map_or(Ok(()), |part| each_node_of(part, cancel, visit))
}

fn cell(tag: Tag) -> Option<(u32, u32)> {
    place(tag.text("ref")?.as_bytes())
}

fn author(name: Option<&String>) -> String {
    name.map_or("", |name| &name[..name.floor_char_boundary(MAX_AUTHOR_BYTES)]).to_owned()
}
