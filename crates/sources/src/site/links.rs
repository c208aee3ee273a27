//! The links in a page's Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag};
use resourcery_core::Mount;
use url::Url;

use super::scope::{Scope, is_auxiliary};

/// Where the target of each link and image is written, in order. Code is passed over.
fn targets(markdown: &str) -> Vec<Range<usize>> {
    let after = |span: Range<usize>, mark: &str, target: &str| {
        let start = span.start + markdown[span.clone()].rfind(mark)? + mark.len();
        let start =
            start + markdown[start..span.end].find(target).filter(|_| !target.is_empty())?;
        Some(start..start + target.len())
    };
    let parser = Parser::new(markdown);
    let definitions = parser.reference_definitions().iter();
    let mut all = Vec::from_iter(
        definitions.filter_map(|(_, link)| after(link.span.clone(), "]:", &link.dest)),
    );
    for (event, span) in parser.into_offset_iter() {
        if let Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        ) = event
        {
            all.extend(match link_type {
                LinkType::Inline => after(span, "](", &dest_url),
                LinkType::Autolink => after(span, "<", &dest_url),
                _ => None,
            });
        }
    }
    all.sort_by_key(|range| range.start);
    all
}

/// What the Markdown at `base` links to, without queries and fragments.
pub(super) fn found_in(markdown: &str, base: &Url) -> Vec<String> {
    let paths =
        targets(markdown).into_iter().filter_map(|at| markdown[at].split(['#', '?']).next());
    paths.flat_map(|path| base.join(path)).map(String::from).collect()
}

/// `markdown` with its links to the site's pages as URIs below `mount`, and all others absolute.
/// The result depends on nothing that a later fetch can change, so an index of it stays right.
pub(super) fn rewrite(markdown: &str, base: &Url, scope: &Scope, mount: Option<&Mount>) -> String {
    let rewritten = |target: &str| {
        let url = base.join(target).ok().filter(|_| !target.starts_with('#'))?;
        let mut page = url.clone();
        page.set_query(None);
        let path = scope.path(&page).filter(|path| !is_auxiliary(path));
        let Some((mount, path)) = mount.zip(path) else {
            return Url::parse(target).is_err().then(|| url.into());
        };
        let uri = mount.join(&Vec::from_iter(path.split('/').map(str::to_owned)));
        Some(url.fragment().map(|fragment| format!("{uri}#{fragment}")).unwrap_or(uri))
    };
    let (mut text, mut done) = (String::with_capacity(markdown.len()), 0);
    for at in targets(markdown) {
        if let Some(target) = rewritten(&markdown[at.clone()]).filter(|_| at.start >= done) {
            text.extend([&markdown[done..at.start], &target]);
            done = at.end;
        }
    }
    text + &markdown[done..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rewritten(markdown: &str) -> String {
        let scope = Scope::new("http://a.test/docs/", &[]).unwrap();
        let base = scope.root.join("guide/a.md").unwrap();
        rewrite(markdown, &base, &scope, Some(&Mount::named("s").unwrap()))
    }

    #[test]
    fn links_to_pages_become_uris() {
        for (markdown, expected) in [
            ("[b](b.html?x=1#top \"b\")", "[b](s:///guide/b.md#top \"b\")"),
            ("[![c](c.png)](../)", "[![c](http://a.test/docs/guide/c.png)](s:///index.md)"),
            ("[b][r]\r\n\r\n[r]: </docs/b c>\r\n", "[b][r]\r\n\r\n[r]: <s:///b%20c.md>\r\n"),
            ("<https://a.test/docs/b/> [up](/blog)", "<s:///b/index.md> [up](http://a.test/blog)"),
        ] {
            assert_eq!(rewritten(markdown), expected);
        }
        for kept in ["`[b](b)`", "```\n[b](b)\n```", "[b](#b) [c](https://c.test) [d]()"] {
            assert_eq!(rewritten(kept), kept);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn rewriting_keeps_every_line(markdown in r"(\[|\]|\]\(|\]:|\)|<|>|!|é|a|/| |\n|`|\\){0,30}") {
            prop_assert_eq!(rewritten(&markdown).lines().count(), markdown.lines().count());
        }
    }
}
