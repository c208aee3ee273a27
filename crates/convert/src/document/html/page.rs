//! A page of a site: its Markdown, and where it leads.
//!
//! Most of a manual's page is navigation. So links are taken from the tags without building a
//! tree, and a tree is built only from where the content starts, if the page's generator is known.

use std::collections::HashSet;

use dom_query::Document as Dom;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use super::markdown::Writer;
use super::{content, generators};
use crate::{Outcome, pattern};

/// A page that refreshes to another but has more text than this is content, not a redirect.
const MAX_REDIRECT_TEXT: usize = 1000;
const RUSTDOC: &str = r#"<meta name="generator" content="rustdoc">"#;
/// The file name of a page that a generator adds by itself, and what tells it from an author's.
const GENERATED_PAGES: [(&str, &str); 7] = [
    ("all", RUSTDOC),
    ("help", RUSTDOC),
    ("settings", RUSTDOC),
    ("search", "searchtools.js"),
    ("search", r#"<h1 id="search">Search Results"#),
    ("print", "generated using mdBook"),
    ("toc", "generated using mdBook"),
];

/// What was read from the HTML of a site's page. Every URL is absolute.
#[derive(Default, Serialize, Deserialize)]
pub struct WebPage {
    /// The main content.
    pub markdown: String,
    /// The links to the same host, in navigation too, each once and without a query or a fragment.
    pub links: Vec<String>,
    /// Where the page sends a browser instead.
    pub redirect: Option<String>,
    /// The Markdown version that the page names.
    pub twin: Option<String>,
    /// Whether it is a search form, or a list or a copy of other pages.
    pub is_auxiliary: bool,
    /// Whether it has scripts and no text.
    pub needs_scripts: bool,
}

pub(crate) fn read(html: &str, address: &str) -> Outcome<WebPage> {
    let address = Url::parse(address).map_err(|error| error.to_string())?;
    let (mut page, base) = read_tags(html, &address);
    page.markdown = manual_text(html, &base).unwrap_or_else(|| {
        let mut document = super::convert(html, Some(address.as_str()));
        let text = document.pages.pop().unwrap_or_default().markdown;
        let has_text = text.lines().filter(|line| !line.is_empty()).nth(1).is_some();
        page.needs_scripts = !has_text && !document.notices.is_empty();
        text
    });
    page.redirect.take_if(|_| page.markdown.len() > MAX_REDIRECT_TEXT);
    let name = address.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let is_generated =
        |(own, mark): &(&str, &str)| name.trim_end_matches(".html") == *own && html.contains(mark);
    page.is_auxiliary = GENERATED_PAGES.iter().any(is_generated);
    Ok(page)
}

/// The value of the attribute that `name` finds in `tag`. `name` matches up to the value.
fn attribute<'a>(tag: &'a str, name: &Regex) -> Option<&'a str> {
    let rest = &tag[name.find(tag)?.end()..];
    let value = match rest.chars().next()? {
        quote @ ('"' | '\'') => rest[1..].split(quote).next(),
        _ => rest.split([' ', '\t', '\r', '\n', '>']).next(),
    };
    value.map(str::trim)
}

/// Also returns the URL that the page's links are relative to.
fn read_tags(html: &str, address: &Url) -> (WebPage, Url) {
    let tags = pattern!(
        r#"<(?s:!--.*?-->)|<(?i-u:script)(?s:.*?)</(?i-u:script)|<(?i-u:a|area|base|i?frame|link|meta)[ \t\r\n][^<>]*>"#
    );
    let (mut page, mut base, mut met) = (WebPage::default(), address.clone(), HashSet::new());
    for tag in tags.find_iter(html).map(|found| found.as_str()) {
        let name = tag[1..].split([' ', '\t', '\r', '\n', '>']).next().unwrap_or_default();
        let target = || attribute(tag, pattern!(r"(?i-u)\s(href|src)\s*=\s*"));
        let resolve = |target: &str| base.join(&target.replace("&amp;", "&")).ok();
        match name.to_ascii_lowercase().as_str() {
            "a" | "area" | "frame" | "iframe" => {
                let path = target().and_then(|target| target.split(['#', '?']).next());
                let link = path.filter(|path| !path.is_empty() && met.insert(*path));
                let link = link.and_then(resolve).filter(|link| link.host() == address.host());
                page.links.extend(link.map(String::from));
            }
            "base" => base = target().and_then(resolve).unwrap_or(base),
            "link" if tag.contains("text/markdown") => {
                page.twin = target().and_then(resolve).map(String::from);
            }
            "meta" if pattern!(r#"(?i-u)http-equiv\s*=\s*["']?refresh"#).is_match(tag) => {
                let content = attribute(tag, pattern!(r"(?i-u)\scontent\s*=\s*"));
                let target = content.and_then(|content| content.split_once('='));
                let target =
                    target.and_then(|(_, url)| resolve(url.trim_matches(['\'', '"', ' '])));
                page.redirect = target.map(String::from);
            }
            _ => {}
        }
    }
    (page, base)
}

/// The Markdown of a page by Sphinx, MkDocs or rustdoc, if it has a heading of its own.
fn manual_text(html: &str, base: &Url) -> Option<String> {
    let content_start = pattern!(concat!(
        r#"<div class="(body|col-md-9)" role="main">|<div role="main" class="document""#,
        r#"|<article (role="main"|class="(md-content__inner|bd-article))"#,
        r#"|<section id="main-content" class="content""#,
    ));
    let start = content_start.find(html)?.start();
    let sidebar = pattern!(r#"<div class="sphinxsidebar"|<aside class="toc-drawer"#);
    let end = sidebar.find_at(html, start).map_or(html.len(), |found| found.start());
    let page = Dom::from(without_highlighting(&html[start..end]));
    let main = page.body()?.first_element_child()?;
    while let Some(following) = main.next_sibling() {
        following.remove_from_parent();
    }
    content::remove_invisible(&page);
    page.select("nav").remove();
    generators::tidy(&page, html[..start].contains(RUSTDOC));
    let text = Writer::new(Some(base)).render_children(&main);
    text.lines().any(|line| line.starts_with("# ")).then(|| text + "\n")
}

/// `html` without the `span`s that only colour code, such as `<span class="kw">`. They are most of
/// the elements of a manual, and passing over them is far quicker than parsing them.
fn without_highlighting(html: &str) -> String {
    let (mut text, mut done, mut are_dropped) = (String::with_capacity(html.len()), 0, Vec::new());
    for at in memchr::memmem::find_iter(html.as_bytes(), "span") {
        let (before, after) = (&html[done.min(at)..at], &html[at + "span".len()..]);
        let tag = if before.ends_with('<') {
            let class = after.strip_prefix(" class=\"");
            let length =
                class.and_then(|class| (1..=3).find(|at| class.get(*at..at + 2) == Some("\">")));
            are_dropped.push(length.is_some());
            length.map(|length| (at - 1, "<span class=\"\">".len() + length))
        } else if before.ends_with("</") && after.starts_with('>') {
            are_dropped.pop().filter(|is_dropped| *is_dropped).map(|_| (at - 2, "</span>".len()))
        } else {
            None
        };
        if let Some((start, length)) = tag {
            text += &html[done..start];
            done = start + length;
        }
    }
    text + &html[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_spans_of_highlighting_are_dropped() {
        let html = r#"span <span class="linenos"><span class="é">1</span></span><span class="pre">a</span></span>"#;
        assert_eq!(
            super::without_highlighting(html),
            r#"span <span class="linenos">1</span>a</span>"#
        );
    }
}
