//! What all requests to one catalog share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::cache::Cache;
use super::declared_index::DeclaredIndex;
use super::read_context::ReadContext;
use super::router::Router;
use super::sql_engine::SqlEngine;
use crate::pager::Pager;
use crate::watch::{Topic, Topics};
use crate::{
    Budget, Database, Declared, Error, Formats, Limits, Mask, Masker, Mounted, Observer, Result,
    Uri, did_you_mean,
};

/// Everything that one config serves.
pub struct Inventory {
    /// Greater for an inventory that was built later, as after a config reload.
    pub serial: u64,
    pub declared: Vec<Arc<Declared>>,
    pub formats: Arc<Formats>,
    /// The configured sources, and then the derived ones.
    pub(super) sources: Vec<Mounted>,
    pub(super) configured_count: usize,
    /// The index of the source at `query:///`, and what answers for it.
    pub(super) sql_engine: Option<(usize, Arc<dyn SqlEngine>)>,
    pub(super) topics: Topics,
    pub(super) limits: Limits,
    pub(super) masker: Masker,
    pub(super) router: Router,
    pub(super) cache: Cache,
    /// For completion, by the key of a tree's root and that of a restricted caller.
    pub(super) path_lists: Mutex<HashMap<(String, Option<u64>), SharedPathList>>,
    /// Found on first use.
    pub(super) disk_roots: OnceLock<DiskRoots>,
    /// Made on first use.
    pub(super) declared_index: OnceLock<DeclaredIndex>,
}

/// The root of each exposed `files` source with its index, the deepest first. A root behind a link
/// is there under both of its paths.
pub(super) type DiskRoots = Vec<(PathBuf, usize)>;

pub(super) type SharedPathList = Arc<tokio::sync::Mutex<PathList>>;

/// All paths of one tree, kept until a file comes or goes.
#[derive(Default)]
pub(super) struct PathList {
    pub(super) observer: Observer,
    /// Each path ends in a NUL, which no name contains.
    pub(super) paths: Option<Arc<str>>,
}

impl Inventory {
    /// The sources from the config, exposed or not.
    pub fn configured(&self) -> &[Mounted] {
        &self.sources[..self.configured_count]
    }

    pub(super) fn declared_index(&self) -> &DeclaredIndex {
        self.declared_index.get_or_init(|| DeclaredIndex::new(&self.declared))
    }

    pub(super) fn pager(&self, uri: Uri, budget: Budget) -> Pager {
        Pager::new(uri, budget, self.formats.clone())
    }

    pub(super) fn is_derived(&self, source: usize) -> bool {
        source >= self.configured_count
    }

    /// The engine, if the source at this index is the one at `query:///`.
    pub(super) fn sql_engine_at(&self, source: usize) -> Option<&dyn SqlEngine> {
        self.sql_engine.as_ref().filter(|(index, _)| *index == source).map(|(_, engine)| &**engine)
    }

    /// The masking for a source or a resource with this value of `redact`.
    pub fn mask(&self, redact: bool) -> Mask {
        Mask(redact.then(|| self.masker.clone()))
    }

    /// Says that the content at `uri` may have changed, and so may whatever is made from it.
    pub fn announce(&self, uri: &Uri) {
        let sources = self.sources.iter().filter(|source| uri.starts_with(source.mount.uri()));
        sources.for_each(|source| self.topics.announce(Topic::source(&source.mount)));
        self.topics.announce(Topic::resource(uri));
    }

    /// Says that the result of a `list` callback may have changed.
    pub fn announce_lists(&self) {
        self.topics.announce(Topic::LISTS);
    }

    /// Drops from the cache whatever the read with `cx` depended on.
    pub fn invalidate(&self, cx: &ReadContext) {
        cx.topics().into_iter().for_each(|topic| self.topics.invalidate(topic));
    }

    /// The `sql` source with this name.
    pub(super) fn database(&self, name: &str) -> Result<(&Mounted, &dyn Database)> {
        let all = || self.sources.iter().filter_map(|one| Some((one, one.source.info().database?)));
        all().find(|(source, _)| source.name == name).ok_or_else(|| {
            let known = Vec::from_iter(all().map(|(source, _)| source.name.as_str()));
            let hint = did_you_mean(name, &known);
            Error::invalid(format!("there is no `sql` source `{name}`; {hint}"))
        })
    }
}
