//! A syntax tree as an array in source order, where parents and earlier siblings cost nothing to
//! reach. Tree-sitter finds them by searching from the root.

use std::cell::RefCell;
use std::iter::successors;
use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::limits::{Budget, CHUNK_BYTES, Cancel, Refusal, stack_bytes};
use crate::marks::Marks;

/// An index into [`Tree::nodes`].
pub(crate) type Id = usize;
pub(crate) const ROOT: Id = 0;

pub(crate) struct Node {
    pub(crate) kind: u16,
    /// The field of its parent that it fills, or 0.
    pub(crate) field: u16,
    /// False for punctuation, keywords and comments.
    pub(crate) is_named: bool,
    pub(crate) marks: Marks,
    pub(crate) start: u32,
    pub(crate) end: u32,
    parent: u32,
    /// The sibling before it, or `ROOT`.
    previous: u32,
    /// The first node that is not in it.
    after: u32,
}

pub(crate) struct Tree<'a> {
    pub(crate) source: &'a str,
    pub(crate) nodes: Vec<Node>,
    pub(crate) has_errors: bool,
}

impl<'a> Tree<'a> {
    /// The parser reads `prepared`, in which the bytes of `source` have their places.
    pub(crate) fn parse(
        grammar: &tree_sitter::Language,
        source: &'a str,
        prepared: &[u8],
        cancel: &Cancel,
    ) -> Result<Self, Refusal> {
        let stack = stack_bytes(prepared.len());
        let parsed = stacker::maybe_grow(stack, stack, || run_parser(grammar, prepared, cancel))?;
        let root = parsed.root_node();
        let mut nodes: Vec<Node> = Vec::with_capacity(root.descendant_count());
        let mut cursor = root.walk();
        let (mut parent, mut previous) = (0, 0);
        loop {
            cancel.check_at(nodes.len())?;
            let (node, mut id) = (cursor.node(), nodes.len() as u32);
            nodes.push(Node {
                kind: node.kind_id(),
                field: cursor.field_id().map_or(0, u16::from),
                is_named: node.is_named() && !node.is_extra(),
                marks: 0,
                start: source.floor_char_boundary(node.start_byte()) as u32,
                end: source.floor_char_boundary(node.end_byte()) as u32,
                parent,
                previous,
                after: id + 1,
            });
            if cursor.goto_first_child() {
                (parent, previous) = (id, 0);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(Self { source, nodes, has_errors: root.has_error() });
                }
                (id, parent) = (parent, nodes[parent as usize].parent);
                nodes[id as usize].after = nodes.len() as u32;
            }
            previous = id;
        }
    }

    pub(crate) fn is(&self, id: Id, any_of: Marks) -> bool {
        self.nodes[id].marks & any_of != 0
    }

    pub(crate) fn bytes(&self, id: Id) -> Range<usize> {
        self.nodes[id].start as usize..self.nodes[id].end as usize
    }

    pub(crate) fn text(&self, id: Id) -> &'a str {
        &self.source[self.bytes(id)]
    }

    pub(crate) fn parent(&self, id: Id) -> Option<Id> {
        (id != ROOT).then(|| self.nodes[id].parent as Id)
    }

    pub(crate) fn previous(&self, id: Id) -> Option<Id> {
        Some(self.nodes[id].previous as Id).filter(|&previous| previous != ROOT)
    }

    pub(crate) fn after(&self, id: Id) -> Id {
        self.nodes[id].after as Id
    }

    pub(crate) fn next(&self, id: Id) -> Option<Id> {
        Some(self.after(id)).filter(|&next| next < self.after(self.nodes[id].parent as Id))
    }

    pub(crate) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let end = self.after(id);
        let within = move |child: Id| (child < end).then_some(child);
        successors(within(id + 1), move |&child| within(self.after(child)))
    }

    pub(crate) fn child(&self, id: Id, any_of: Marks) -> Option<Id> {
        self.children(id).find(|&child| self.is(child, any_of))
    }

    /// The node and all that is in it, without entering the nodes that have a mark of `opaque`.
    pub(crate) fn walk(&self, id: Id, opaque: Marks) -> impl Iterator<Item = Id> {
        successors(Some(id), move |&at| {
            let next = if at != id && self.is(at, opaque) { self.after(at) } else { at + 1 };
            (next < self.after(id)).then_some(next)
        })
    }
}

fn run_parser(
    grammar: &tree_sitter::Language,
    bytes: &[u8],
    cancel: &Cancel,
) -> Result<tree_sitter::Tree, Refusal> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::default());
    let budget = Budget::new(bytes.len(), cancel);
    let mut progress = |_: &ParseState| {
        if budget.spend_steps() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    // The lexer reports no progress. Small chunks show it, and an empty one ends it.
    let mut read = |at: usize, _| {
        let rest = bytes.get(at..).filter(|_| budget.spend_chunk()).unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut parser = PARSER.take();
    parser.set_language(grammar).expect("the grammars suit this version of tree-sitter");
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    // A parser that was stopped still holds all that it built, so it is not kept.
    budget.outcome()?;
    PARSER.set(parser);
    tree.ok_or(Refusal::TooComplex)
}
