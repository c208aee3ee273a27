//! What is known of a site: its pages, and the work that is left.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use url::Url;

use super::graph::{Links, Targets};

pub(super) const MAX_REDIRECTS: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    /// By path. One path can have several addresses, such as a page and its Markdown twin.
    pub(super) records: BTreeMap<String, Vec<Record>>,
    /// When the last pass over the whole site began. It may take several runs.
    pub(super) began: Option<SystemTime>,
    /// When the last pass that came to its end began.
    pub(super) completed: Option<SystemTime>,
    /// The addresses that have given no page or redirect, or failed last time, by their keys.
    pub(super) unfetched: BTreeMap<String, (String, Reason)>,
    pub(super) targets: Targets,
    /// Whether the site names more addresses or sitemaps than are taken.
    pub(super) is_cut: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Reason {
    Pending,
    /// The copy is full.
    LeftOut,
    Forbidden,
    /// A page links to it, but the site's list of pages leaves it out.
    Unlisted,
    /// There was no page at the address at this time.
    Gone(SystemTime),
    Failed(String),
}

/// The last answer for one address.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    /// See [`Scope::key`](super::scope::Scope::key).
    pub(super) key: String,
    pub(super) address: String,
    pub(super) etag: Option<String>,
    pub(super) last_modified: Option<String>,
    pub(super) checked: SystemTime,
    /// Whether a crawl has taken its links. A page that was fetched on demand still needs that.
    pub(super) is_followed: bool,
    /// For a redirect, its target.
    pub(super) links: Links,
    /// The path that it redirects to, or that its Markdown twin has.
    pub(super) leads_to: Option<String>,
    /// `None` for a redirect.
    pub(super) text: Option<Text>,
}

/// Markdown on disk.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Text {
    pub(super) digest: u64,
    pub(super) size: u64,
    pub(super) kind: TextKind,
}

/// From the most to the least wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum TextKind {
    /// The site serves it as Markdown.
    Markdown,
    Converted,
    /// Only scripts would give it any text.
    Scripted,
    /// It can be read, but is neither listed nor searched.
    Auxiliary,
}

/// A page as it is served.
#[derive(Clone)]
pub(super) struct Page {
    pub(super) path: String,
    pub(super) address: String,
    pub(super) checked: SystemTime,
    pub(super) text: Text,
}

/// Whether `time` is at least `age` ago. So is a time in the future, after the clock was set back.
pub(super) fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().map_or(true, |elapsed| elapsed >= age)
}

impl Page {
    pub(super) fn new(path: &str, record: &Record, text: Text) -> Self {
        Self {
            path: path.to_owned(),
            address: record.address.clone(),
            checked: record.checked,
            text,
        }
    }
}

impl Record {
    pub(super) fn url(&self) -> Option<Url> {
        self.address.parse().ok()
    }

    fn kind(&self) -> Option<TextKind> {
        self.text.map(|text| text.kind)
    }
}

impl Index {
    fn at(&self, path: &str) -> &[Record] {
        self.records.get(path).map_or(&[], Vec::as_slice)
    }

    fn best(&self, path: &str) -> Option<&Record> {
        self.at(path).iter().min_by_key(|one| (one.text.is_none(), one.kind(), &one.address))
    }

    /// The records at `path` that the site serves as Markdown.
    pub(super) fn markdown(&self, path: &str) -> impl Iterator<Item = &Record> {
        self.at(path).iter().filter(|record| record.kind() == Some(TextKind::Markdown))
    }

    /// The path that is served in place of `path`, whose best record is `record`.
    fn replacement(&self, path: &str, record: &Record) -> Option<String> {
        let Some(text) = record.text else { return record.leads_to.clone() };
        // `a.md` is no twin of `a/` if there is also an `a.html`.
        let is_twin = |twin: &String| {
            let kinds = || self.at(twin).iter().filter_map(Record::kind);
            twin != path && kinds().max() == Some(TextKind::Markdown)
        };
        // Many servers answer both `a` and `a/`.
        let folder = format!("{}/index.md", path.strip_suffix(".md")?);
        let is_same = self.best(&folder).is_some_and(|other| other.text == Some(text));
        record.leads_to.clone().filter(is_twin).or(is_same.then_some(folder))
    }

    /// The page at `path`, or the one that it leads to.
    pub(super) fn page(&self, path: &str) -> Option<Page> {
        let mut path = path.to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let record = self.best(&path)?;
            let Some(next) = self.replacement(&path, record) else {
                return Some(Page::new(&path, record, record.text?));
            };
            path = next;
        }
        None
    }

    /// The listed pages whose path starts with `prefix`, in order.
    pub(super) fn listed(&self, prefix: &str) -> impl Iterator<Item = (&str, &Record, Text)> {
        let paths = self.records.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        paths.take_while(move |(path, _)| path.starts_with(prefix)).filter_map(|(path, _)| {
            let record = self.best(path).filter(|one| self.replacement(path, one).is_none())?;
            let text = record.text.filter(|text| text.kind != TextKind::Auxiliary)?;
            Some((path.as_str(), record, text))
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.listed("").next().is_none()
    }

    /// The number of listed pages, and their bytes.
    pub(super) fn size(&self) -> (usize, u64) {
        self.listed("").fold((0, 0), |(pages, bytes), (.., text)| (pages + 1, bytes + text.size))
    }

    pub(super) fn find(&self, path: &str, key: &str) -> Option<&Record> {
        self.at(path).iter().find(|record| record.key == key)
    }

    /// Puts `new` in place of the record with `key`. Returns whether that changes what is served.
    pub(super) fn replace(&mut self, path: &str, key: &str, new: Option<Record>) -> bool {
        let served = |index: &Self| index.best(path).map(|one| (one.text, one.leads_to.clone()));
        let before = served(self);
        let records = self.records.entry(path.to_owned()).or_default();
        records.retain(|record| record.key != key);
        records.extend(new);
        if records.is_empty() {
            self.records.remove(path);
        }
        before != served(self)
    }
}
