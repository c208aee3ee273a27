//! Telling the main content of a page from what surrounds it.
//!
//! What a page says about itself comes first. Readability guesses well on articles, but drops the
//! tables, code and link lists of a manual, so it is asked only where the page says nothing.

use dom_query::{Document, NodeRef};
use dom_smoothie::{Config, Readability};

use crate::pattern;

const INVISIBLE: &str = "head, script, style, template, svg, canvas, iframe, object, select, textarea, dialog, \
    [hidden]:not([role=tabpanel], [hidden=until-found]), [aria-hidden=true]:not([role=tabpanel]), \
    [style*='display:none']:not([role=tabpanel]), [style*='display: none']:not([role=tabpanel]), \
    a.headerlink, a.hash-link, .mw-editsection, .linenos";
const NAVIGATION: &str = "nav, [role=navigation], [role=search], [role=contentinfo], [role=complementary], [role=dialog]";
const AROUND: &str = "header, footer, aside, [role=banner]";
const LANDMARKS: [&str; 2] = ["main, [role=main]", "article"];
/// Readability is slow on a page with more elements than this.
const MOST_SCORED: usize = 30_000;

pub(super) fn remove_invisible(page: &Document) {
    page.select(INVISIBLE).remove();
}

/// What `write` makes of the main content.
pub(super) fn main(page: &Document, write: impl Fn(&NodeRef) -> String) -> String {
    remove_invisible(page);
    remove_navigation(page);
    let root = page.root();
    let total = prose(&root);
    for selector in LANDMARKS {
        // A lone `article` may be a teaser beside the real text.
        if let [landmark] = page.select(selector).nodes()
            && prose(landmark) * if selector == "article" { 2 } else { 10 } >= total
        {
            return write(landmark);
        }
    }
    let structure = |page: &Document| page.select("table, pre, h2, h3").length();
    let config =
        Config { max_elements_to_parse: MOST_SCORED, keep_classes: true, ..Config::default() };
    let article = Readability::with_document(page.clone(), None, Some(config))
        .and_then(|mut reader| reader.parse());
    let article = article.ok().map(|article| Document::from(article.content));
    let is_fair = |article: &Document| {
        let kept = prose(&article.root());
        // With little to gain, there is only something to lose.
        (total / 2..total * 19 / 20).contains(&kept)
            && article.select("table, pre").length() == page.select("table, pre").length()
            && structure(article) * 2 >= structure(page)
    };
    match article.filter(is_fair) {
        Some(article) => write(&article.root()),
        None => write(&root),
    }
}

fn remove_navigation(page: &Document) {
    page.select(NAVIGATION).remove();
    let is_within_content = |node: &NodeRef| {
        node.ancestors_it(None)
            .any(|above| ["main", "article", "section"].iter().any(|name| above.has_name(name)))
    };
    for node in page.select(AROUND).nodes().iter().filter(|node| !is_within_content(node)) {
        node.remove_from_parent();
    }
    for node in page.select("div, ul, ol, td, table, section, aside, footer, p, a").nodes() {
        let names = [node.class(), node.id_attr()];
        let is_named =
            |pattern: &regex::Regex| names.iter().flatten().any(|name| pattern.is_match(name));
        let is_menu = is_named(pattern!(
            r"(?i-u)(^|[\s_-])(nav\w*|\w*nav|menu|sidebar|breadcrumbs?|toc|footer|skip|share|related|pagination|catlinks|portlet)($|[\s_-])"
        ));
        let is_banner = is_named(pattern!(r"(?i-u)(cookie|consent)[_-]?(banner|bar|notice|popup)"));
        if is_banner
            || (is_menu && prose(node) * 2 <= node.normalized_char_count() && !holds_content(node))
        {
            node.remove_from_parent();
        }
    }
}

/// A wrapper of the whole page may be named `with-sidebar`.
fn holds_content(node: &NodeRef) -> bool {
    node.descendants_it()
        .any(|below| ["main", "article", "h1"].iter().any(|name| below.has_name(name)))
}

/// How many characters are outside links.
fn prose(node: &NodeRef) -> usize {
    let links =
        std::iter::once(*node).chain(node.descendants_it()).filter(|below| below.has_name("a"));
    node.normalized_char_count()
        .saturating_sub(links.map(|link| link.normalized_char_count()).sum())
}
