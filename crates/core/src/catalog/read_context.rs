//! The state that one read carries through aliases and bundles.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::limits::{MAX_NESTING, MAX_STEPS};
use crate::views::Opens;
use crate::watch::{Topic, Topics};
use crate::{Declared, Error, Mounted, Paging, Refresh, Result, Watch, lock};

/// The state of one read. The default is a caller's own read of a first page.
#[derive(Clone, Default)]
pub struct ReadContext {
    /// The indexes of the declared resources that the read has come through, outermost first.
    pub(super) aliases: Vec<usize>,
    /// The `cache` and `poll` of those resources. The outermost setting wins.
    refresh: Refresh,
    /// Whether one of those resources has `redact = false`.
    pub(super) is_unmasked: bool,
    pub(super) paging: Paging,
    pub(super) opens: Opens,
    /// How many statements across sources the read has come through.
    pub(super) statements: usize,
    /// Present if the read is for search.
    pub(super) search: Option<ForSearch>,
    /// Present if the read is for a subscription. Such a read never uses the cache.
    pub(super) watch: Option<Watch>,
    /// Shared by all members of a bundle, since bundles of bundles multiply.
    steps: Arc<Mutex<usize>>,
    dependencies: Arc<Mutex<Dependencies>>,
}

#[derive(Clone, Copy)]
pub(super) struct ForSearch {
    /// Whether the declared resource has `search = true`, which covers all that it is made from.
    is_opted_in: bool,
    /// Whether the search's `in` names the resource.
    pub(super) is_named: bool,
}

/// What the answer depends on so far.
#[derive(Default)]
struct Dependencies {
    topics: HashSet<Topic>,
    /// The sum of the generations of `topics`, each taken before its fetch.
    generations: u64,
    /// When the first piece of the answer goes out of date.
    expires: Option<Instant>,
    /// The sources and templates whose resources are missing from a list.
    unlisted: BTreeSet<String>,
}

/// A source, a handler or inline content that is about to be read.
pub(super) struct Dependency {
    pub(super) topic: Topic,
    pub(super) refresh: Refresh,
    pub(super) has_events: bool,
}

impl Dependency {
    pub(super) fn source(source: &Mounted) -> Self {
        let has_events = source.source.info().has_events;
        Self { topic: Topic::source(&source.mount), refresh: source.refresh, has_events }
    }
}

/// How to read a [`Dependency`].
#[derive(Default)]
pub(super) struct Fetch {
    pub(super) watch: Option<Watch>,
    /// The lifetime and the generation, if the cache is to be used.
    pub(super) cached: Option<(Duration, u64)>,
}

impl ReadContext {
    /// A read that tells `watch`, if any, what it depends on.
    pub fn watching(watch: Option<Watch>) -> Self {
        Self { watch, ..Self::default() }
    }

    /// The same read, which wants the files that `opens` covers as folders.
    pub(super) fn opening(&self, opens: Opens) -> Self {
        Self { opens, ..self.clone() }
    }

    /// The context for reading what `declared`, at `index`, is made from.
    pub fn through(&self, index: usize, declared: &Declared) -> Result<Self> {
        if self.aliases.len() >= MAX_NESTING {
            return Err(Error::failed(format!(
                "aliases and bundles nest deeper than the limit of {MAX_NESTING}; point straight at the content"
            )));
        }
        let mut inner = self.clone();
        inner.aliases.push(index);
        inner.refresh = self.refresh.or(declared.refresh);
        inner.is_unmasked |= !declared.redact;
        Ok(inner)
    }

    /// The context for reading a statement's tables. Unless it `keeps_access`, they are read as if
    /// the caller had asked for them.
    pub(super) fn within_statement(&self, keeps_access: bool) -> Self {
        let mut inner = Self { paging: Paging::default(), ..self.opening(Opens::Archives) };
        inner.statements += 1;
        if !keeps_access {
            (inner.aliases, inner.is_unmasked) = (Vec::new(), false);
        }
        inner
    }

    /// The context for reading only what search may see. `search` is the key of the resource.
    pub fn for_search(&self, search: Option<bool>, is_named: bool) -> Self {
        let search = ForSearch { is_opted_in: search == Some(true), is_named };
        Self { search: Some(search), ..self.branch() }
    }

    /// A copy with its own allowance of steps.
    pub(super) fn branch(&self) -> Self {
        Self { steps: Arc::default(), ..self.clone() }
    }

    /// Fails if the read is for search, and the next thing to read is not searched.
    pub(super) fn require_searched(&self, is_searched: impl FnOnce(bool) -> bool) -> Result<()> {
        let is_refused =
            self.search.is_some_and(|search| !search.is_opted_in && !is_searched(search.is_named));
        if is_refused { Err(Error::not_searched()) } else { Ok(()) }
    }

    /// Whether the current URI is the caller's own, and not the target of an alias.
    pub(super) fn is_direct(&self) -> bool {
        self.aliases.is_empty()
    }

    /// Counts one more resource that the read consults.
    pub(super) fn step(&self) -> Result<()> {
        let steps = &mut *lock(&self.steps);
        *steps += 1;
        let message = || {
            format!("one read may consult at most {MAX_STEPS} resources; make the bundle smaller")
        };
        if *steps > MAX_STEPS { Err(Error::failed(message())) } else { Ok(()) }
    }

    /// Records that the answer depends on `dependency`, and says how to read it.
    pub(super) fn depend_on(&self, dependency: Dependency, topics: &Topics) -> Fetch {
        let Dependency { topic, refresh, has_events } = dependency;
        let Refresh { cache, poll } = self.refresh.or(refresh);
        if self.watch.is_none() && cache.is_none() {
            return Fetch::default();
        }
        let (mut dependencies, generation) = (lock(&self.dependencies), topics.generation(topic));
        if dependencies.topics.insert(topic) {
            dependencies.generations += generation;
            self.watch.iter().for_each(|watch| topics.register(topic, watch));
        }
        let watch = self.watch.as_ref().map(|watch| watch.for_dependency(poll, has_events));
        let cached = cache.filter(|_| watch.is_none()).map(|lifetime| (lifetime, generation));
        Fetch { cached, watch }
    }

    /// Records that a piece of the answer is out of date at `time`.
    pub(super) fn expire_at(&self, time: Instant) {
        let expires = &mut lock(&self.dependencies).expires;
        *expires = Some(expires.map_or(time, |other| other.min(time)));
    }

    /// If the answer may be reused: until when, and a number that changes on invalidation.
    pub(super) fn freshness(&self) -> Option<(Instant, u64)> {
        let dependencies = lock(&self.dependencies);
        Some((
            dependencies.expires.filter(|expires| *expires > Instant::now())?,
            dependencies.generations,
        ))
    }

    /// Records that some resources of a source or a template are missing from the list.
    pub(super) fn note_unlisted(&self, subject: &impl ToString) {
        lock(&self.dependencies).unlisted.insert(subject.to_string());
    }

    /// Says what is missing from the list, if anything is.
    pub fn unlisted_notice(&self) -> Option<String> {
        let subjects = Vec::from_iter(lock(&self.dependencies).unlisted.iter().cloned()).join(", ");
        (!subjects.is_empty()).then(|| {
            format!("This list lacks resources of {subjects}, which failed or took too long. Read one directly to get it, or the reason.")
        })
    }

    pub(crate) fn topics(&self) -> HashSet<Topic> {
        lock(&self.dependencies).topics.clone()
    }
}
