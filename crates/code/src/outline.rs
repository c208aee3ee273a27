//! From a marked tree to its definitions and identifiers.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::iter::successors;
use std::ops::Range;

use crate::identifiers::identifiers;
use crate::limits::{Cancel, MAX_DEFINITIONS, MAX_DEPTH, Refusal};
use crate::marks::*;
use crate::signature::{one_line, signature};
use crate::site::Site;
use crate::tree::{Id, Tree};
use crate::{Definition, Kind, Parsed, summary};

/// Of two kinds on one node, the earlier wins.
const KINDS: [(Marks, Kind); 7] = [
    (METHOD, Kind::Method),
    (FUNCTION, Kind::Function),
    (TYPE, Kind::Type),
    (IMPL, Kind::Impl),
    (MODULE, Kind::Module),
    (CONSTANT, Kind::Constant),
    (FIELD, Kind::Field),
];

const MAX_NAME_BYTES: usize = 256;

pub(crate) fn read(
    tree: &Tree,
    hidden_identifiers: Vec<Range<u32>>,
    cancel: &Cancel,
) -> Result<Parsed, Refusal> {
    let sites = sites(tree, cancel)?;
    Ok(Parsed {
        definitions: definitions(tree, &sites, cancel)?,
        identifiers: identifiers(tree, &sites, hidden_identifiers),
        summary: summary::of_file(tree, sites.first()),
        has_errors: tree.has_errors,
    })
}

/// In source order, parents first.
fn sites(tree: &Tree, cancel: &Cancel) -> Result<Vec<Site>, Refusal> {
    let mut sites = Vec::new();
    let mut local_until = 0;
    for id in 0..tree.nodes.len() {
        let is_local = id < local_until;
        if !is_local && tree.is(id, LOCAL) {
            local_until = tree.after(id);
        }
        let Some(&(_, kind)) = KINDS.iter().find(|&&(mark, _)| tree.is(id, mark)) else { continue };
        if tree.is(id, IGNORE) || is_local && matches!(kind, Kind::Constant | Kind::Field) {
            continue;
        }
        cancel.check()?;
        if sites.len() == MAX_DEFINITIONS {
            return Err(Refusal::TooComplex);
        }
        sites.extend(
            Site::at(tree, id, kind).filter(|site| !is_local || site.marks & DECLARATION == 0),
        );
    }
    sites.sort_by_key(|site| (site.whole, Reverse(tree.after(site.whole))));
    Ok(sites)
}

fn definitions(tree: &Tree, sites: &[Site], cancel: &Cancel) -> Result<Vec<Definition>, Refusal> {
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', tree.source.as_bytes()).collect();
    let line = |byte: usize| newlines.partition_point(|&newline| newline < byte) as u32 + 1;
    let exports: HashSet<&str> =
        (0..tree.nodes.len()).filter(|&id| tree.is(id, EXPORT)).map(|id| tree.text(id)).collect();
    let name_of = |id| spelling(tree, id);

    let mut definitions: Vec<Definition> = Vec::with_capacity(sites.len());
    let mut open: Vec<(usize, &Site)> = Vec::new();
    for site in sites {
        cancel.check()?;
        let last = open.last().copied();
        while open.pop_if(|(_, outer)| !outer.contains(tree, site)).is_some() {}
        if open.len() > MAX_DEPTH {
            return Err(Refusal::TooComplex);
        }
        let parent = open.last().map(|&(index, _)| &definitions[index]);
        let name = name_of(site.name);
        // `typedef struct a {…} a` and `f = function f() {…}` say one thing twice.
        let is_repeat = last.is_some_and(|(index, it)| {
            (it.whole == site.whole || it.contains(tree, site) && it.body == site.body)
                && definitions[index].name == name
        });
        if name.is_empty() || is_repeat {
            continue;
        }

        let implemented = parent.filter(|parent| parent.kind == Kind::Impl);
        let owner = site.owner.map(name_of).or_else(|| Some(implemented?.name.clone()));
        let is_member = owner.is_some() || parent.is_some_and(|parent| parent.kind == Kind::Type);
        let start =
            tree.bytes(site.first).start.max(parent.map_or(0, |it| it.bytes.start as usize));
        let name_end = tree.bytes(site.name).end;
        let end = tree.source[..tree.bytes(site.whole).end].trim_ascii_end().len().max(name_end);
        let definition = Definition {
            kind: if site.kind == Kind::Function && is_member { Kind::Method } else { site.kind },
            parent: open.last().map(|&(index, _)| index),
            owner,
            signature: signature(tree, site),
            summary: summary::of_definition(tree, site),
            lines: line(start)..=line(end - 1),
            name_line: line(tree.bytes(site.name).start),
            bytes: start as u32..end as u32,
            is_public: site.marks & (PRIVATE | PUBLIC) != PRIVATE
                || parent.is_none() && exports.contains(&*name),
            is_test: site.marks & TEST != 0 || parent.is_some_and(|parent| parent.is_test),
            is_declaration: site.marks & DECLARATION != 0
                && matches!(site.kind, Kind::Function | Kind::Method | Kind::Module),
            name,
        };
        open.push((definitions.len(), site));
        definitions.push(definition);
    }
    Ok(definitions)
}

/// A name may be written as a string or as Ruby's `:symbol`.
fn spelling(tree: &Tree, name: Id) -> String {
    let parts =
        successors(Some(name), |&part| tree.next(part).filter(|&next| tree.is(next, SUFFIX)));
    let text = &tree.source[tree.bytes(name).start..tree.bytes(parts.last().unwrap_or(name)).end];
    one_line(text.trim_matches(['"', '\'', ':']), MAX_NAME_BYTES)
}
