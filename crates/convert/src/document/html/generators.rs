//! Rewrites the markup of Sphinx, MkDocs and rustdoc, so that it reads well as Markdown.

use dom_query::{Document, NodeRef};

use super::markdown::preformatted;

/// Controls and links to source code, whose class names no other page would use.
const CONTROLS: [&str; 4] = ["md-content__button", "md-feedback", "viewcode-back", "viewcode-link"];
const RUSTDOC_CONTROLS: [&str; 9] = [
    "emoji",
    "example-line-numbers",
    "hideme",
    "rightside",
    "rustdoc-breadcrumbs",
    "src",
    "sub-heading",
    "test-arrow",
    "tooltip",
];

pub(super) fn tidy(page: &Document, is_rustdoc: bool) {
    if is_rustdoc {
        shorten_implementations(page);
    }
    // The level of the last heading.
    let mut level = 1;
    for node in page.root().descendants().iter().filter(|node| node.is_element()) {
        level = heading_level(node).unwrap_or(level);
        for class in node.class().unwrap_or_default().split_ascii_whitespace() {
            match class {
                _ if CONTROLS.contains(&class) => node.remove_from_parent(),
                "sig" if node.has_name("dt") => signature_to_heading(node, level),
                "footnote-ref" if node.has_name("a") => node.set_text(format!("[{}]", node.text())),
                "highlighttable" => name_language(node),
                "tabbed-labels" => label_tabs(node),
                _ if !is_rustdoc => {}
                "src" if !node.has_name("a") => {}
                _ if RUSTDOC_CONTROLS.contains(&class) => node.remove_from_parent(),
                "code-header" => {
                    remove_inside(node, "tooltip");
                    set_code(node, &preformatted(node));
                }
                "rust" if node.has_name("pre") => node.add_class("language-rust"),
                "trait-impl" => remove_if_inherited(node),
                _ => {}
            }
        }
    }
}

fn heading_level(node: &NodeRef) -> Option<usize> {
    node.node_name()?.strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}

fn remove_inside(node: &NodeRef, class: &str) {
    node.descendants()
        .iter()
        .filter(|it| it.has_class(class))
        .for_each(NodeRef::remove_from_parent);
}

/// Makes `code` the only content of `node`. Links and emphasis would break up a signature.
fn set_code(node: &NodeRef, code: &str) {
    let element = node.tree.new_element("code");
    element.set_text(code.trim().trim_end_matches(','));
    node.remove_children();
    node.append_child(&element);
}

/// As a heading, a Sphinx signature is in the outline, and `section` can read what it describes.
fn signature_to_heading(term: &NodeRef, level: usize) {
    remove_inside(term, "viewcode-link");
    let depth = term.ancestors_it(None).filter(|ancestor| ancestor.has_name("dd")).count();
    set_code(term, &term.text());
    term.rename(&format!("h{}", (level + 1 + depth).min(6)));
}

/// With line numbers, code is in a table, and its language is named outside that table.
fn name_language(table: &NodeRef) {
    let classes = Vec::from_iter(table.ancestors_it(Some(2)).filter_map(|node| node.class()));
    for pre in table.descendants().iter().filter(|node| node.has_name("pre")) {
        classes.iter().for_each(|class| pre.add_class(class));
    }
}

/// Material puts the labels of all tabs before the first. Each goes before its own content.
fn label_tabs(labels: &NodeRef) {
    let Some(content) = labels.next_element_sibling() else { return };
    for (label, tab) in labels.element_children().iter().zip(content.element_children()) {
        label.rename("strong");
        tab.insert_before(label);
    }
}

/// A method that only repeats its trait's summary is documented with the trait. `Iterator` alone
/// would add 75 of them to a page.
fn remove_if_inherited(item: &NodeRef) {
    let summary = item.parent().filter(|_| item.has_class("method"));
    let about = summary.and_then(|summary| summary.next_element_sibling());
    let link = about.and_then(|about| about.last_child());
    if link.is_some_and(|link| link.has_name("a") && &*link.text() == "Read more") {
        about.and_then(|about| about.parent()).inspect(|method| method.remove_from_parent());
    }
}

/// Nearly every type has the same auto traits and blanket implementations, so each list becomes a line.
fn shorten_implementations(page: &Document) {
    for list in page.select("#synthetic-implementations-list, #blanket-implementations-list").iter()
    {
        let is_blanket = list.is("#blanket-implementations-list");
        let shorten = |header: &NodeRef| {
            let text = preformatted(header);
            let name = header.children_it(false).find(|child| child.has_class("trait"));
            match name.filter(|_| is_blanket || !text.contains("where")) {
                Some(name) if text.contains(" !") => format!("!{}", name.text()),
                Some(name) => name.text().to_string(),
                None => text.trim_end_matches(',').to_owned(),
            }
        };
        let mut names = Vec::from_iter(list.select("h3.code-header").nodes().iter().map(shorten));
        names.dedup();
        list.nodes().iter().for_each(|list| set_code(list, &names.join("; ")));
    }
}
