//! Web pages as Markdown.

mod content;
mod markdown;
mod table;

use dom_query::Document as Dom;
use markdown::Writer;
pub(crate) use markdown::fenced;
use resourcery_core::Document;
use url::Url;

use crate::document::unpaged;

/// The main content of a page, under its title.
pub(crate) fn convert(html: &str, address: Option<&str>) -> Document {
    let page = Dom::from(html);
    let address = address.and_then(|address| Url::parse(address).ok());
    let declared = page
        .base_uri()
        .and_then(|base| Url::options().base_url(address.as_ref()).parse(&base).ok());
    let base = declared.or(address);
    let words = |selector| {
        page.select_single(selector).text().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let title = ["head title", "h1"].into_iter().map(words).find(|title| !title.is_empty());
    let has_scripts = page.select_single("script").exists();

    let body = content::main(&page, |node| Writer::new(base.as_ref()).inner(node));
    let is_empty = body.is_empty();
    let own_title = body.lines().find_map(|line| line.strip_prefix("# "));
    let text = match &title {
        Some(title) if !own_title.is_some_and(|own| title.contains(own) || own.contains(title)) => {
            format!("# {title}\n\n{body}")
        }
        _ => body,
    };
    let mut document = unpaged(text.trim_end().to_owned() + "\n", title);
    if is_empty && has_scripts {
        document.notices.push(
            "The page has no text of its own. Its scripts may make some, and they are not run."
                .to_owned(),
        );
    }
    document
}

/// All of a piece of HTML.
pub(crate) fn fragment(html: &str) -> String {
    let page = Dom::from(html);
    content::remove_invisible(&page);
    Writer::new(None).inner(&page.root())
}
