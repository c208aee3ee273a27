//! What a source says about itself, and the abilities that only some sources have.

use std::borrow::Cow;
use std::path::Path;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::database::Database;
use super::entry::Entry;
use super::local_copy::LocalCopy;
use super::request::Route;
use crate::{Result, Watch};

/// The description of a source. Start from [`Info::new`], and set what differs.
pub struct Info<'a> {
    /// What the source holds, in a few words. It is used if the config has no `description`.
    pub summary: Cow<'static, str>,
    pub root: Root<'a>,
    pub contents: Contents<'a>,
    /// Whether the source signals a [`Watch`] when its content changes. If not, it is polled.
    pub has_events: bool,
    /// Whether the source is on this machine's disks, where walking all of it is cheap.
    pub is_local: bool,
    /// Whether it only stands for a source whose config needs a variable that is not set.
    pub is_disabled: bool,
    /// The folder or file that the source serves as it is, so that a path can stand for a URI.
    pub disk_path: Option<&'a Path>,
    /// What search leaves out without `search = true`.
    pub unsearched: Unsearched,
    /// What search leaves out even with `search = true`.
    pub never_searched: Option<Unsearched>,
    /// Present if the source has routes that it must fetch something to know.
    pub discovery: Option<&'a dyn DiscoverRoutes>,
    pub database: Option<&'a dyn Database>,
    /// Present if the source's folders are Agent Skills. It parses the text of a [`SKILL_FILE`].
    pub parse_skill: Option<fn(&str) -> Result<SkillText>>,
    /// Whether its latest list lacks entries, as when another server caps its own.
    pub lists_only_some: bool,
    /// See [`MOUNTS`](crate::meta_keys::MOUNTS).
    pub mounts: Vec<u32>,
    /// Present if the source answers from a copy that it fetches in the background.
    pub copy: Option<&'a dyn LocalCopy>,
}

impl<'a> Info<'a> {
    /// A remote source without events or further abilities.
    pub fn new(summary: impl Into<Cow<'static, str>>, root: Root<'a>) -> Self {
        Self {
            summary: summary.into(),
            root,
            contents: Contents::Entries,
            has_events: false,
            is_local: false,
            is_disabled: false,
            disk_path: None,
            unsearched: Unsearched::new("content"),
            never_searched: None,
            discovery: None,
            database: None,
            parse_skill: None,
            lists_only_some: false,
            mounts: Vec::new(),
            copy: None,
        }
    }
}

/// The file that makes its folder a skill.
pub const SKILL_FILE: &str = "SKILL.md";

/// A parsed [`SKILL_FILE`].
pub struct SkillText {
    pub front_matter: Map<String, Value>,
    /// The text to serve instead, if a host would not get this front matter from the original.
    pub repaired: Option<String>,
}

/// How the root of a source is listed.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// The root is always there, and has this media type.
    Typed(&'static str),
    /// The root may be missing, so the source is asked.
    Probed(&'a dyn ProbeRoot),
}

impl Root<'_> {
    pub(crate) async fn describe(self) -> Result<Entry> {
        match self {
            Self::Typed(mime_type) => Ok(Entry::typed(mime_type)),
            Self::Probed(source) => source.probe_root().await,
        }
    }
}

#[async_trait]
pub trait ProbeRoot: Sync {
    /// Describes the root, or fails if it cannot be reached.
    async fn probe_root(&self) -> Result<Entry>;
}

#[async_trait]
pub trait DiscoverRoutes: Sync {
    /// The further routes, such as those of an OpenAPI document.
    async fn discover_routes(&self) -> Result<Vec<Route>>;

    /// Whether the routes come and go, so that a subscriber to the list must hear of them.
    fn routes_change(&self) -> bool {
        false
    }

    /// A number that changes when the routes must be discovered again. Unless `is_needed`, the
    /// request is about all sources, and should not be kept waiting for this one.
    async fn routes_version(&self, _is_needed: bool) -> Result<u64> {
        Ok(0)
    }
}

/// How search finds what a source holds.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    /// It takes the entries that the source lists.
    Entries,
    /// It walks the root, which is a folder or a file.
    Files,
    /// It scans the listed entries if `in` names them. They change too fast to be indexed.
    Logs,
    /// It asks the source.
    Docs(&'a dyn SearchDocs),
}

#[async_trait]
pub trait SearchDocs: Sync {
    /// What search can find in the source. `with_content` is the source's `search` key.
    async fn search_docs(&self, with_content: bool, watch: Option<&Watch>) -> Result<Vec<DocMeta>>;
}

/// One thing in a source that search can find.
#[derive(Default)]
pub struct DocMeta {
    /// The decoded segments below the mount.
    pub path: Vec<String>,
    /// The name in hits, if that is not the path.
    pub title: Option<String>,
    /// A description, such as the columns of a table.
    pub about: String,
    /// Whether to read and search the content too.
    pub has_content: bool,
    /// If the content is rows, the columns whose values name one row below `path`.
    pub row_key: Vec<String>,
}

impl DocMeta {
    /// The most that search takes from one source.
    pub const MAX: usize = 10_000;

    pub fn of(entry: Entry, has_content: bool) -> Self {
        let about = entry.description.unwrap_or_default();
        Self { path: entry.path, about, has_content, ..Self::default() }
    }
}

/// Content that search leaves out on purpose.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unsearched {
    /// What is left out, such as `rows`.
    pub what: Cow<'static, str>,
    /// How to look there instead.
    pub how: Cow<'static, str>,
}

impl Unsearched {
    /// Content that `grep` can look in.
    pub fn new(what: impl Into<Cow<'static, str>>) -> Self {
        Self { what: what.into(), how: "read with ?grep=TEXT".into() }
    }
}
