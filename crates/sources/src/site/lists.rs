//! The lists of pages that a site publishes: `llms.txt` and sitemaps.

use std::collections::{HashSet, VecDeque};
use std::io::Read;

use flate2::read::MultiGzDecoder;
use futures::future::join_all;
use http::HeaderMap;
use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;
use resourcery_core::{Error, Result, blocking, format_size};
use resourcery_fetch::host;
use url::Url;

use super::index::MAX_REDIRECTS;
use super::links;
use super::visit::Visitor;

pub(super) const MAX_LISTS: usize = 200;
/// The sitemap protocol allows this much, decompressed.
const MAX_LIST_BYTES: u64 = 50 * 1024 * 1024;
const LISTS_AT_ONCE: usize = 4;
const LLMS_TXT: &str = "llms.txt";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    LlmsTxt,
    Sitemap,
}

/// What one list names.
#[derive(Debug, Default, PartialEq)]
pub(super) struct List {
    pages: Vec<String>,
    lists: Vec<String>,
}

#[derive(Default)]
pub(super) struct Listed {
    /// The addresses below the root.
    pub(super) pages: Vec<Url>,
    /// The lists that are there but could not be read.
    pub(super) failures: Vec<(Url, Error)>,
    /// Whether there are more lists, or more than `max_pages` addresses.
    pub(super) is_cut: bool,
}

/// Reads the lists of one kind: in the site's folder, at the root of its host, and in `robots.txt`.
pub(super) async fn read(visitor: Visitor<'_>, kind: Kind, max_pages: usize) -> Result<Listed> {
    let scope = visitor.scope();
    let (usual, endings): (&[&str], &[&str]) = match kind {
        Kind::LlmsTxt => (&[LLMS_TXT, "/llms.txt"], &[".txt"]),
        Kind::Sitemap => (&["sitemap.xml", "/sitemap.xml", "sitemap.xml.gz"], &[".xml", ".gz"]),
    };
    let mut queue = VecDeque::from_iter(usual.iter().flat_map(|name| scope.root.join(name)));
    if kind == Kind::Sitemap {
        queue.extend(visitor.robots().await?.sitemaps().iter().cloned());
    }
    if endings.iter().any(|ending| scope.start.path().ends_with(ending)) {
        queue.push_front(scope.start.clone());
    }
    let (mut listed, mut met, mut keys) = (Listed::default(), HashSet::new(), HashSet::new());
    while !queue.is_empty() && met.len() < MAX_LISTS && keys.len() <= max_pages {
        let new = std::iter::from_fn(|| queue.pop_front()).filter(|url| {
            scope.has_host(url) && met.insert(url[url::Position::BeforePath..].to_owned())
        });
        let batch = Vec::from_iter(new.take(LISTS_AT_ONCE));
        let lists = join_all(batch.iter().map(|url| fetch(visitor, url))).await;
        for (url, list) in batch.into_iter().zip(lists) {
            match list {
                Ok(List { pages, lists }) => {
                    let pages = pages.iter().flat_map(|page| url.join(page));
                    let is_new = |page: &Url| scope.contains(page) && keys.insert(scope.key(page));
                    listed.pages.extend(pages.filter(is_new));
                    // The `llms.txt` of another folder lists nothing in this one.
                    let is_wanted = |it: &Url| !it.path().ends_with(LLMS_TXT) || scope.contains(it);
                    queue.extend(lists.iter().flat_map(|list| url.join(list)).filter(is_wanted));
                }
                Err(error) => listed.failures.push((url, error)),
            }
        }
    }
    listed.is_cut = !queue.is_empty();
    Ok(listed)
}

/// A list that is missing, forbidden or on another host is empty.
async fn fetch(visitor: Visitor<'_>, url: &Url) -> Result<List> {
    let mut url = url.clone();
    for _ in 0..=MAX_REDIRECTS {
        let Some(response) = visitor.get(&url, HeaderMap::new()).await? else { break };
        let status = response.status;
        match response.redirect_target() {
            Some(target) if visitor.scope().has_host(&target) => url = target,
            None if status.is_success() => {
                return blocking(move |_| parse(&response.url, &response.body)).await;
            }
            None if matches!(status.as_u16(), 408 | 429 | 500..) => {
                return Err(Error::failed(format!("{} answered {status}", host(&url))));
            }
            _ => break,
        }
    }
    Ok(List::default())
}

pub(super) fn parse(url: &Url, body: &[u8]) -> Result<List> {
    let mut bytes = Vec::new();
    let reader: Box<dyn Read> = match body.starts_with(b"\x1f\x8b") {
        true => Box::new(MultiGzDecoder::new(body)),
        false => Box::new(body),
    };
    if reader.take(MAX_LIST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_LIST_BYTES {
        let limit = format_size(MAX_LIST_BYTES);
        return Err(Error::invalid(format!("it is over the limit of {limit} for a list of pages")));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim_start().starts_with('<') && !url.path().ends_with(".txt") {
        return sitemap(&text).map_err(|error| Error::invalid(format!("it is damaged: {error}")));
    }
    // A sitemap may also be a text with one address on each line.
    let bare = text.lines().map(str::trim).filter(|line| line.starts_with("http"));
    let all = links::found_in(&text, url).into_iter().chain(bare.map(str::to_owned));
    let (lists, pages) = all.partition(|link| link.ends_with("/llms.txt"));
    Ok(List { pages, lists })
}

/// Anything but a sitemap or an index of sitemaps, such as an error page, is empty.
fn sitemap(xml: &str) -> quick_xml::Result<List> {
    let (mut reader, mut list) = (Reader::from_str(xml), List::default());
    let (mut depth, mut is_index, mut location) = (0, false, None::<String>);
    loop {
        let text = match reader.read_event()? {
            Event::Start(tag) => {
                depth += 1;
                match (depth, tag.local_name().as_ref()) {
                    (1, b"sitemapindex") => is_index = true,
                    (1, name) if name != b"urlset" => return Ok(list),
                    (3, b"loc") => location = Some(String::new()),
                    _ => {}
                }
                continue;
            }
            Event::End(_) => {
                depth -= 1;
                let found = if is_index { &mut list.lists } else { &mut list.pages };
                found.extend(location.take().map(|location| location.trim().to_owned()));
                continue;
            }
            Event::Text(text) => text.decode()?,
            Event::CData(text) => text.decode()?,
            Event::GeneralRef(name) => match name.resolve_char_ref()? {
                Some(character) => character.to_string().into(),
                None => resolve_predefined_entity(&name.decode()?).unwrap_or_default().into(),
            },
            Event::Eof => return Ok(list),
            _ => continue,
        };
        location.iter_mut().for_each(|location| *location += &text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sitemap_gives_its_pages_and_not_their_images() {
        let xml = "<?xml version='1.0'?><urlset><url><loc>\n a?b&amp;c&#61;d </loc>\
            <image:image><image:loc>e.png</image:loc></image:image></url>\
            <url><loc><![CDATA[f]]></loc></url></urlset>";
        assert_eq!(sitemap(xml).unwrap().pages, ["a?b&c=d", "f"]);
        assert_eq!(sitemap("<!doctype html><html><p><br></p>").unwrap(), List::default());
    }
}
