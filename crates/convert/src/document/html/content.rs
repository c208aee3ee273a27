//! Separates the main content of a page from navigation and other boilerplate.
//!
//! Semantic markup such as `<main>` is trusted first. Readability is only the fallback: it does
//! well on articles, but drops the tables, code and link lists of a manual.

use dom_query::{Document, NodeRef};
use dom_smoothie::{Config, Readability};

use regex::Regex;

use super::generators;
use crate::pattern;

const NON_CONTENT: &str = "head, script, style, template, canvas, iframe, object, select, textarea, dialog, \
    a.headerlink, a.hash-link, .mw-editsection, .linenos";
const HIDDEN: &str =
    "[hidden], [aria-hidden=true], [style*='display:none'], [style*='display: none']";
/// Hidden elements that a click or a screen reader would reveal. These are kept.
const COLLAPSED: &str = "[role=tabpanel], [role=region], [hidden=until-found], button + *, :has(> button) + *, :has(> math)";
const NAVIGATION: &str = "nav, [role=navigation], [role=search], [role=contentinfo], [role=complementary], [role=dialog]";
const PAGE_CHROME: &str = "header, footer, aside, [role=banner]";
const LANDMARKS: [&str; 2] = ["main, [role=main]", "article"];
/// A `nav`-named element with less non-link text than this is only navigation, like breadcrumbs.
const MAX_NAV_TEXT_CHARS: usize = 200;
/// Readability is slow on a page with more elements than this.
const MAX_READABILITY_ELEMENTS: usize = 30_000;

pub(super) fn remove_invisible(page: &Document) {
    page.select(NON_CONTENT).remove();
    for node in page.select(HIDDEN).nodes() {
        if node.is(COLLAPSED) {
            node.remove_attrs(&["hidden", "aria-hidden", "style"])
        } else {
            remove(node)
        }
    }
    // Readability drops buttons, but a button's label may be a column name or an FAQ question.
    for button in page.select("button").nodes() {
        let is_control =
            pattern!(r"(?i)^\s*(copy|close|menu|search|share|toggle)\b").is_match(&button.text());
        if is_control || button.is("pre *") { remove(button) } else { button.rename("span") }
    }
}

/// Removes `node`. A table cell is emptied instead, so that later cells keep their columns.
fn remove(node: &NodeRef) {
    if node.has_name("td") || node.has_name("th") {
        node.remove_children()
    } else {
        node.remove_from_parent()
    }
}

/// Finds the main content and returns the result of `render` on it.
pub(super) fn render_main(page: &Document, render: impl Fn(&NodeRef) -> String) -> String {
    remove_invisible(page);
    generators::tidy(page, page.select_single("body.rustdoc").exists());
    remove_navigation(page);
    let root = page.root();
    let total = non_link_chars(&root);
    for selector in LANDMARKS {
        // A lone `article` may be a teaser beside the real text.
        if let [landmark] = page.select(selector).nodes()
            && non_link_chars(landmark) * if selector == "article" { 2 } else { 10 } >= total
        {
            return render(landmark);
        }
    }
    let count_structure = |page: &Document| page.select("table, pre, h2, h3").length();
    let config = Config {
        max_elements_to_parse: MAX_READABILITY_ELEMENTS,
        keep_classes: true,
        ..Config::default()
    };
    let article = Readability::with_document(page.clone(), None, Some(config))
        .and_then(|mut reader| reader.parse());
    let article = article.ok().map(|article| Document::from(article.content));
    let is_good_extract = |article: &Document| {
        let kept = non_link_chars(&article.root());
        // If Readability removes under 5% of the text, the gain is not worth the risk.
        (total / 2..total * 19 / 20).contains(&kept)
            && article.select("table, pre").length() == page.select("table, pre").length()
            && count_structure(article) * 2 >= count_structure(page)
    };
    match article.filter(is_good_extract) {
        Some(article) => {
            // Readability demotes the page's `h1` to an `h2`. Undo that.
            let title = page.select_single("h1").text();
            let headings = article.select("h2");
            let main_heading =
                headings.nodes().iter().find(|heading| heading.text().trim() == title.trim());
            main_heading.inspect(|heading| heading.rename("h1"));
            render(&article.root())
        }
        None => render(&root),
    }
}

fn remove_navigation(page: &Document) {
    page.select(NAVIGATION).remove();
    let total = page.root().normalized_char_count();
    let class_or_id_matches = |node: &NodeRef, pattern: &Regex| {
        [node.class(), node.id_attr()].iter().flatten().any(|name| pattern.is_match(name))
    };
    let is_content = |node: &NodeRef| {
        let is_landmark = |ancestor: NodeRef| {
            ["main", "article", "section"].iter().any(|name| ancestor.has_name(name))
                || ancestor.attr("role").as_deref() == Some("main")
        };
        let is_note =
            class_or_id_matches(node, pattern!(r"(?i-u)note|warning|caution|admonition|callout"));
        is_note || node.ancestors_it(None).any(is_landmark) || holds_content(node)
    };
    for node in page.select(PAGE_CHROME).nodes() {
        // Rename content to `div`, since Readability drops `aside`, `footer` and the like.
        if is_content(node) { node.rename("div") } else { remove(node) }
    }

    for node in
        page.select("div, ul, ol, table, section, aside, header, footer, a[class*=skip]").nodes()
    {
        let is_menu = class_or_id_matches(
            node,
            pattern!(
                r"(?i-u)(^|[\s_-])(nav\w*|\w*nav|menu|sidebar|breadcrumbs?|toc|footer|skip|share|related|pagination|catlinks|portlet)($|[\s_-])"
            ),
        );
        let is_mostly_links = || {
            let (size, text_size) = (node.normalized_char_count(), non_link_chars(node));
            // Keep links that make up most of the page: on an index page, they are the content.
            (text_size * 4 <= size
                || (text_size < MAX_NAV_TEXT_CHARS
                    && class_or_id_matches(node, pattern!(r"(?i-u)nav"))))
                && size * 5 < total * 4
        };
        let is_banner = class_or_id_matches(
            node,
            pattern!(r"(?i-u)(cookie|consent)[_-]?(banner|bar|notice|popup)"),
        );
        if is_banner || (is_menu && is_mostly_links() && !holds_content(node)) {
            remove(node);
        }
    }
}

/// Whether `node` wraps the main content. Such a wrapper may have a class like `with-sidebar`.
fn holds_content(node: &NodeRef) -> bool {
    node.descendants_it()
        .any(|descendant| ["main", "article", "h1"].iter().any(|name| descendant.has_name(name)))
}

/// The number of characters in `node` that are outside links.
fn non_link_chars(node: &NodeRef) -> usize {
    let links = std::iter::once(*node)
        .chain(node.descendants_it())
        .filter(|descendant| descendant.has_name("a"));
    node.normalized_char_count()
        .saturating_sub(links.map(|link| link.normalized_char_count()).sum())
}
