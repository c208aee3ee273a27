//! A source with its settings.

use std::sync::Arc;
use std::time::Duration;

use super::Source;
use super::info::{Contents, SkillText};
use crate::{Error, Mount, Origin, Result, Uri};

/// A source, with the keys that all kinds of source share.
#[derive(Clone)]
pub struct Mounted {
    pub name: String,
    pub source: Arc<dyn Source>,
    pub mount: Mount,
    pub description: Option<String>,
    /// If false, only declared resources reach the source.
    pub expose: bool,
    pub redact: bool,
    /// Whether the content is searched. By default, only local files are.
    pub search: Option<bool>,
    pub refresh: Refresh,
    pub origin: Origin,
}

impl Mounted {
    pub fn new(name: impl Into<String>, mount: Mount, source: Arc<dyn Source>) -> Self {
        Self {
            name: name.into(),
            source,
            mount,
            description: None,
            expose: true,
            redact: true,
            search: None,
            refresh: Refresh::default(),
            origin: Origin::default(),
        }
    }

    /// Whether `typed` is the source's name, or the URI of its root.
    pub(crate) fn is_called(&self, typed: &str) -> bool {
        self.name == typed || Uri::parse(typed).is_ok_and(|uri| uri.key() == self.mount.uri().key())
    }

    /// Waits for a source that is slow to start, which a list or a search of all sources does not.
    /// If it fails, its next use says why.
    pub async fn wait_for_start(&self) {
        if let Some(discovery) = self.source.info().discovery {
            let _ = discovery.routes_version(true).await;
        }
    }

    /// A notice, if the source's latest list lacks entries.
    pub fn partial_list_notice(&self) -> Option<String> {
        let notice = || format!("Only some resources of {} are listed by its server.", self.mount);
        self.source.info().lists_only_some.then(notice)
    }

    pub fn holds_files(&self) -> bool {
        matches!(self.source.info().contents, Contents::Files)
    }

    pub(crate) fn holds_skills(&self) -> bool {
        self.source.info().parse_skill.is_some()
    }

    pub(crate) fn parse_skill(&self, text: &str) -> Result<SkillText> {
        self.source.info().parse_skill.ok_or_else(Error::not_found)?(text)
    }

    /// Whether the content is searched. `is_named` says that the search's `in` names the source.
    pub fn is_searched(&self, is_named: bool) -> bool {
        let info = self.source.info();
        self.search.unwrap_or(match info.contents {
            Contents::Files => info.is_local,
            Contents::Logs => is_named,
            Contents::Entries | Contents::Docs(_) => false,
        })
    }

    pub fn describe(&self) -> String {
        self.description.clone().unwrap_or_else(|| self.source.info().summary.into_owned())
    }
}

/// The keys `cache` and `poll`, of a source or a declared resource.
#[derive(Clone, Copy, Debug, Default)]
pub struct Refresh {
    /// How long content may be reused. Without this, every read is fresh.
    pub cache: Option<Duration>,
    /// How often to check for changes while someone is subscribed.
    pub poll: Option<Duration>,
}

impl Refresh {
    /// The longest `cache` or `poll`. A `poll` this long never fires in practice.
    pub const MAX: Duration = Duration::from_secs(365 * 24 * 60 * 60);

    /// These settings, with the gaps filled from `inner`.
    pub(crate) fn or(self, inner: Self) -> Self {
        let pick = |own: Option<Duration>, inner| own.or(inner).map(|time| time.min(Self::MAX));
        Self { cache: pick(self.cache, inner.cache), poll: pick(self.poll, inner.poll) }
    }
}
