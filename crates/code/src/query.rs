//! Compiling a query and marking the nodes that it captures.
//!
//! This is the part of tree-sitter's syntax that the queries need: `(kind child…)`, `(_)`, `_`,
//! `"token"`, `[alternatives]`, `field:`, `!field`, `?`, `@capture`, `.` before a first child, and
//! `#match?` or `#not-match?` right after the capture it tests. Unlike in tree-sitter, children
//! match in any order. Recursion here follows the pattern, never the tree.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use tree_sitter::Language;

use crate::limits::{Cancel, Refusal};
use crate::marks::{self, Marks, PRIVATE, SECTION};
use crate::tree::{Id, Tree};

pub(crate) struct Query {
    /// The patterns that can match each kind of node.
    by_kind: Vec<Vec<Pattern>>,
}

#[derive(Clone, Default)]
struct Pattern {
    kind: NodeKind,
    /// Whether it matches, and the expression for its text.
    text: Option<(bool, Regex)>,
    children: Vec<Child>,
    marks: Marks,
}

#[derive(Clone, Copy, Default)]
enum NodeKind {
    #[default]
    Any,
    Named,
    Exactly(u16),
}

#[derive(Clone, Default)]
struct Child {
    alternatives: Vec<Pattern>,
    field: Option<u16>,
    is_first: bool,
    is_optional: bool,
    is_forbidden: bool,
}

impl Query {
    /// Panics on a faulty query: they are compiled in, and the tests use each.
    pub(crate) fn new(grammar: &Language, source: &str) -> Self {
        static TOKEN: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r#";.*|"[^"]*"|\(#[a-z?-]+|[@!]?[a-zA-Z_]+:?|[!-~]"#)
                .expect("the pattern is valid")
        });
        let tokens = TOKEN.find_iter(source).map(|token| token.as_str());
        let mut reader =
            Reader { grammar, tokens: tokens.filter(|it| !it.starts_with(';')).peekable() };
        let mut by_kind = vec![Vec::new(); grammar.node_kind_count()];
        while reader.tokens.peek().is_some() {
            for pattern in reader.child().alternatives {
                let NodeKind::Exactly(kind) = pattern.kind else {
                    panic!("a pattern starts with a wildcard")
                };
                by_kind[usize::from(kind)].push(pattern);
            }
        }
        Self { by_kind }
    }

    pub(crate) fn mark(&self, tree: &mut Tree, cancel: &Cancel) -> Result<(), Refusal> {
        let mut captures = Vec::new();
        for id in 0..tree.nodes.len() {
            cancel.check_at(id)?;
            for pattern in self.by_kind.get(usize::from(tree.nodes[id].kind)).into_iter().flatten()
            {
                pattern.capture(tree, id, &mut captures);
            }
            for (captured, marks) in captures.drain(..) {
                tree.nodes[captured].marks |= marks;
            }
            if tree.is(id, SECTION) && tree.is(id, PRIVATE) {
                let mut member = id;
                while let Some(next) = tree.next(member).filter(|&next| !tree.is(next, SECTION)) {
                    tree.nodes[next].marks |= PRIVATE;
                    member = next;
                }
            }
        }
        Ok(())
    }
}

impl Pattern {
    /// Adds to `captures` only if the whole pattern matches.
    fn capture(&self, tree: &Tree, id: Id, captures: &mut Vec<(Id, Marks)>) -> bool {
        let (node, before) = (&tree.nodes[id], captures.len());
        let is_kind = match self.kind {
            NodeKind::Any => true,
            NodeKind::Named => node.is_named,
            NodeKind::Exactly(kind) => kind == node.kind,
        };
        let matches = is_kind
            && self
                .text
                .as_ref()
                .is_none_or(|(wanted, regex)| regex.is_match(tree.text(id).as_bytes()) == *wanted)
            && self.children.iter().all(|child| child.capture(tree, id, captures));
        if matches {
            captures.push((id, self.marks));
        } else {
            captures.truncate(before);
        }
        matches
    }
}

impl Child {
    /// Captures in every child of `parent` that matches.
    fn capture(&self, tree: &Tree, parent: Id, captures: &mut Vec<(Id, Marks)>) -> bool {
        let mut found = false;
        for id in tree.children(parent) {
            if self.field.is_none_or(|field| field == tree.nodes[id].field) {
                found |= self.is_forbidden
                    || self.alternatives.iter().any(|it| it.capture(tree, id, captures));
            }
            if self.is_first && tree.nodes[id].is_named {
                break;
            }
        }
        found != self.is_forbidden || self.is_optional
    }
}

struct Reader<'a, Tokens: Iterator> {
    grammar: &'a Language,
    tokens: Peekable<Tokens>,
}

impl<'a, Tokens: Iterator<Item = &'a str>> Reader<'a, Tokens> {
    fn child(&mut self) -> Child {
        let mut child = Child { is_first: self.eat("."), ..Child::default() };
        if let Some(token) = self.tokens.next_if(|it| it.starts_with('!') || it.ends_with(':')) {
            let field = self.grammar.field_id_for_name(token.trim_matches(['!', ':']));
            child.field = Some(field.unwrap_or_else(|| panic!("no field {token}")).get());
            if token.starts_with('!') {
                return Child { is_forbidden: true, ..child };
            }
        }
        child.alternatives = self.alternatives();
        child.is_optional = self.eat("?");
        while let Some(token) = self.tokens.next_if(|it| it.starts_with('@')) {
            let mark = marks::of_capture(&token[1..]).unwrap_or_else(|| panic!("no mark {token}"));
            child.alternatives.iter_mut().for_each(|pattern| pattern.marks |= mark);
        }
        if let Some(predicate) =
            self.tokens.next_if(|it| matches!(*it, "(#match?" | "(#not-match?"))
        {
            let [_capture, quoted, _close] = [self.token(), self.token(), self.token()];
            let regex = RegexBuilder::new(&quoted.trim_matches('"').replace(r"\\", r"\"))
                .unicode(false)
                .build();
            let text = (predicate == "(#match?", regex.expect("the predicate is valid"));
            child.alternatives.iter_mut().for_each(|pattern| pattern.text = Some(text.clone()));
        }
        child
    }

    fn alternatives(&mut self) -> Vec<Pattern> {
        let flatten =
            |children: Vec<Child>| children.into_iter().flat_map(|it| it.alternatives).collect();
        match self.token() {
            "[" => flatten(self.children("]")),
            "(" if matches!(self.tokens.peek(), Some(&("(" | "["))) => flatten(self.children(")")),
            "(" => {
                let name = self.token();
                let kind = if name == "_" { NodeKind::Named } else { self.kind(name, true) };
                vec![Pattern { kind, children: self.children(")"), ..Pattern::default() }]
            }
            "_" => vec![Pattern::default()],
            quoted => vec![Pattern {
                kind: self.kind(quoted.trim_matches('"'), false),
                ..Pattern::default()
            }],
        }
    }

    fn children(&mut self, close: &str) -> Vec<Child> {
        std::iter::from_fn(|| (!self.eat(close)).then(|| self.child())).collect()
    }

    fn kind(&self, name: &str, is_named: bool) -> NodeKind {
        let kind = self.grammar.id_for_node_kind(name, is_named);
        assert!(kind != 0, "no kind {name}");
        NodeKind::Exactly(kind)
    }

    fn token(&mut self) -> &'a str {
        self.tokens.next().expect("the query's brackets are closed")
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }
}
