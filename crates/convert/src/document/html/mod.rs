//! Web pages as Markdown.

mod content;
mod generators;
mod markdown;
pub(crate) mod page;
mod source;
mod table;

use dom_query::Document as Dom;
use markdown::Writer;
pub(super) use markdown::fenced;
use resourcery_core::{Document, Evidence, FormatKind, PLAIN_TYPE, Probe};
use url::Url;

use super::unpaged_document;
use crate::definition::{Definition, Original, Reader, declared_encoding, essence, starts_with};
use crate::{pattern, single_spaced};

pub(crate) static FORMAT: Definition = Definition {
    kind: FormatKind::Markup,
    recognise,
    reader: Reader::Text(main_text, declared_encoding),
};

fn recognise(probe: &Probe) -> Option<Evidence> {
    // Many an export named `.xls` or `.doc` is a web page.
    let looks_like_html =
        || ["<!doctype html", "<html", "<table"].iter().any(|start| starts_with(probe, start));
    let evidence = match essence(&probe.mime_type) {
        _ if !probe.is_text => return None,
        "text/html" | "application/xhtml+xml" => Evidence::Type,
        other => (other == PLAIN_TYPE && looks_like_html()).then_some(Evidence::Content)?,
    };
    if probe.has_address {
        return Some(evidence);
    }
    let head = probe.text();
    let is_fragment = evidence == Evidence::Type && source::is_fragment(&head);
    let is_code = is_fragment || source::starts_as_template(&head) || source::is_shell(&head);
    Some(if is_code { Evidence::Guess } else { evidence })
}

fn main_text(Original { bytes, address, .. }: Original) -> crate::Outcome<Document> {
    let html = String::from_utf8_lossy(&bytes);
    let mut notices = Vec::new();
    if address.is_none() && source::is_template(&html) {
        // `recognise` sees only the first bytes, which a long style sheet can fill.
        if !source::starts_as_template(&html) {
            notices.push("It is a template, so its source is given.".to_owned());
            let source = fenced("html", &html) + "\n";
            return Ok(Document { notices, ..unpaged_document(source, None) });
        }
        notices.push("It is a template. `as=raw` gives all of its syntax.".to_owned());
    }
    let mut document = convert(&html, address.as_deref());
    document.notices.extend(notices);
    Ok(Document { is_main_text: true, ..document })
}

/// Converts the main content of a page, with the page's title as the first heading.
pub(super) fn convert(html: &str, address: Option<&str>) -> Document {
    // XHTML allows `<script/>`. An HTML parser would leave it open and swallow the rest of the
    // page.
    let html =
        pattern!(r"<(script|title|textarea|iframe|style)(\s[^<>]*)?/>").replace_all(html, "");
    let page = Dom::from(&*html);
    let address = address.and_then(|address| Url::parse(address).ok());
    let declared_base = page
        .base_uri()
        .and_then(|base| Url::options().base_url(address.as_ref()).parse(&base).ok());
    let base = declared_base.or(address);
    let words = |selector| single_spaced(&page.select_single(selector).text());
    let title = ["head title", "h1"].into_iter().map(words).find(|title| !title.is_empty());
    let refresh = page.select_single("meta[http-equiv=refresh i]").attr("content");
    let redirect = refresh.and_then(|content| Some(content.split_once('=')?.1.to_owned()));
    let redirect = redirect.or_else(|| page.select_single("frame").attr("src").map(String::from));
    let has_scripts = page.select_single("script").exists();

    let body = content::render_main(&page, |node| Writer::new(base.as_ref()).render_children(node));
    let is_empty = body.is_empty();
    let body_title = body.lines().find_map(|line| line.strip_prefix("# "));
    let text = match &title {
        Some(title)
            if !body_title
                .is_some_and(|heading| title.contains(heading) || heading.contains(title)) =>
        {
            format!("# {title}\n\n{body}")
        }
        _ => body,
    };
    let mut document = unpaged_document(text.trim_end().to_owned() + "\n", title);
    if let Some(target) = redirect {
        let target = target.trim_matches(['\'', '"', ' ']);
        let target =
            base.and_then(|base| base.join(target).ok()).map_or(target.to_owned(), String::from);
        document.notices.push(format!("The page leads on to {target}"));
    } else if is_empty && has_scripts {
        document.notices.push(
            "The page has no text of its own. Its scripts may make some, and they are not run."
                .to_owned(),
        );
    }
    document
}

/// Converts a whole HTML fragment, without looking for its main content.
pub(crate) fn fragment(html: &str) -> String {
    let page = Dom::from(html);
    content::remove_invisible(&page);
    Writer::new(None).render_children(&page.root())
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_that_a_reader_would_see_is_lost_or_moved() {
        for (html, expected) in [
            (
                "<table><tr><th><button>a</button><th>b<th>c<tr><td>1<td aria-hidden=true>-<td>3</table>",
                "| a | b | c |\n| --- | --- | --- |\n| 1 |  | 3 |",
            ),
            ("<button>Why?</button><div hidden>Because</div><p hidden>No", "Why?\n\nBecause"),
            (
                "A <span style='display: none'><math alttext='E=mc^2'>E</math></span><img aria-hidden=true alt=E> b",
                "A $E=mc^2$ b",
            ),
            (
                "<div role=main>Text<aside>Footnote</aside></div><aside>Advert</aside>",
                "Text\n\nFootnote",
            ),
            (
                "<header><h1>Title</h1>By us</header><aside class=warning>Careful</aside>",
                "# Title\n\nBy us\n\nCareful",
            ),
            ("See <a class=related-link href=/x>this</a> first", "See [this](/x) first"),
            ("Run<code> ls </code>now, 10<sup>2</sup>5", "Run `ls` now, 10^(2)5"),
            ("<code><pre>a\n  b</pre></code>", "```\na\n  b\n```"),
            ("<head><script src='a.js'/></head><body>Text", "Text"),
            ("<p># no heading", "\\# no heading"),
        ] {
            assert_eq!(super::convert(html, None).pages[0].markdown.trim_end(), expected, "{html}");
        }
    }
}
