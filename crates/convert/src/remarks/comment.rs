//! Comments and their replies, whatever the format.

use std::collections::HashMap;

use crate::single_spaced;

/// A reply to a reply is followed this far up. The limit ends a circle of replies.
const MAX_REPLY_DEPTH: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct Comment {
    pub(crate) id: String,
    /// The ID of the comment that this one answers.
    pub(crate) parent: Option<String>,
    pub(crate) author: String,
    pub(crate) text: String,
    pub(crate) is_resolved: bool,
}

#[derive(Clone)]
pub(crate) struct Thread {
    first: Comment,
    replies: Vec<Comment>,
}

impl From<Comment> for Thread {
    fn from(first: Comment) -> Self {
        Self { first, replies: Vec::new() }
    }
}

/// Joins each reply to the comment that it answers. A thread has the place of its first comment.
pub(crate) fn threads<Place>(comments: Vec<(Place, Comment)>) -> Vec<(Place, Thread)> {
    let indexes: HashMap<&str, usize> =
        comments.iter().enumerate().map(|(index, (_, comment))| (&*comment.id, index)).collect();
    let parent = |index: &usize| indexes.get(comments[*index].1.parent.as_deref()?).copied();
    let first_of = |index: usize| {
        let mut chain = std::iter::successors(Some(index), parent).take(MAX_REPLY_DEPTH);
        chain.find(|above| parent(above).is_none()).unwrap_or(index)
    };
    let firsts = Vec::from_iter((0..comments.len()).map(first_of));
    let mut replies = vec![Vec::new(); comments.len()];
    let mut started = Vec::new();
    for (index, (place, comment)) in comments.into_iter().enumerate() {
        match firsts[index] {
            first if first == index => started.push((index, place, comment)),
            first => replies[first].push(comment),
        }
    }
    let thread = |(index, place, first)| {
        (place, Thread { first, replies: std::mem::take(&mut replies[index]) })
    };
    started.into_iter().map(thread).collect()
}

/// ` by NAME`, or nothing if the author is not known.
pub(crate) fn by(author: &str) -> String {
    if author.trim().is_empty() { String::new() } else { format!(" by {}", single_spaced(author)) }
}

impl Thread {
    pub(crate) fn is_empty(&self) -> bool {
        self.replies.iter().chain([&self.first]).all(|comment| comment.text.trim().is_empty())
    }

    /// As in `Comment by Ann on B2: Too low`, with a line for each reply. `on` may be empty.
    pub(crate) fn write(&self, on: &str) -> String {
        self.write_as("Comment", on)
    }

    pub(crate) fn write_as(&self, kind: &str, on: &str) -> String {
        let Comment { author, text, is_resolved, .. } = &self.first;
        // Excel starts a note with its author's name.
        let text = text.strip_prefix(&format!("{author}:\n")).unwrap_or(text).trim();
        let mut written = kind.to_owned() + &by(author);
        for (start, part) in
            [(" on ", on), ("", if *is_resolved { " (resolved)" } else { "" }), (": ", text)]
        {
            if !part.is_empty() {
                written.extend([start, part]);
            }
        }
        for reply in self.replies.iter().filter(|reply| !reply.text.trim().is_empty()) {
            written += &format!("\nReply{}: {}", by(&reply.author), reply.text.trim());
        }
        written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_reply_is_lost_in_any_order_or_in_a_circle() {
        let comments =
            [("c", "b"), ("a", ""), ("b", "a"), ("x", "y"), ("y", "x")].map(|(id, parent)| {
                let [id, text, parent] = [id, id, parent].map(str::to_owned);
                ((), Comment { id, text, parent: Some(parent), ..Comment::default() })
            });
        let written = Vec::from_iter(threads(comments.into()).iter().map(|(_, one)| one.write("")));
        assert_eq!(written, ["Comment: a\nReply: c\nReply: b", "Comment: x", "Comment: y"]);
    }
}
