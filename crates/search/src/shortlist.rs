//! Which files a scan need not read, because the index shows that they cannot match.
//!
//! The index may be behind, so it is believed only for files that have not changed. Where file events
//! name every change, the walk goes to the candidates and the changed paths alone. Elsewhere it goes
//! everywhere, and compares each file's stamp.

use std::collections::{BTreeMap, HashMap};

use resourcery_core::{PathSet, Pattern, Result};

use crate::corpus::{SearchDoc, SearchScope, TextKind};
use crate::index::{IndexedFile, Label, Snapshot};
use crate::indexer::Indexer;
use crate::query::Job;
use crate::signature::Grams;

/// What the index says about one scope.
pub(crate) enum Shortlist {
    /// Only these paths need to be walked. They start where the search does.
    Paths(PathSet),
    RuledOut(RuledOut),
}

/// The files that cannot match, unless they have changed.
pub(crate) struct RuledOut {
    /// See [`SearchScope::key`].
    scope: u64,
    /// The stamp and the kind of each, by [`Label::doc`].
    files: HashMap<u64, (u64, TextKind)>,
}

impl RuledOut {
    /// The kind of `doc`, if it need not be read.
    pub(crate) fn kind_of(&self, doc: &SearchDoc) -> Option<TextKind> {
        let files = Some(&self.files).filter(|files| !files.is_empty())?;
        let (stamp, kind) = files.get(&Label::doc_of(self.scope, doc))?;
        (Label::stamp_of(doc).ok()? == *stamp).then_some(*kind)
    }
}

/// By the id of their scope. Without an index, or a literal in `pattern`, there are none. It blocks.
pub(crate) fn shortlists(
    indexer: &Indexer,
    pattern: &Pattern,
    job: &Job,
) -> HashMap<usize, Shortlist> {
    let all = || {
        let (snapshot, changes) = indexer.with_changes(job)?;
        let required = Grams::required_by(pattern.source())?;
        snapshot.check().ok()?;
        let one = |scope: &SearchScope| {
            let lookup = Lookup { snapshot: &*snapshot, required: &required, scope, job };
            // A restricted caller may not see the files that stand for their kinds.
            let changed = changes.get(&scope.id).filter(|_| scope.is_whole);
            let shortlist = match changed.and_then(|changed| lookup.paths(changed).ok()?) {
                Some(paths) => Shortlist::Paths(paths),
                None => Shortlist::RuledOut(lookup.ruled_out().ok()?),
            };
            Some((scope.id, shortlist))
        };
        Some(job.searched_scopes().filter(|scope| scope.is_source()).filter_map(one).collect())
    };
    all().unwrap_or_default()
}

struct Lookup<'a> {
    snapshot: &'a dyn Snapshot,
    required: &'a Grams,
    scope: &'a SearchScope,
    job: &'a Job,
}

impl Lookup<'_> {
    /// The kind of `file`, if it cannot match.
    fn rules_out(&self, file: &IndexedFile) -> Option<TextKind> {
        let (kind, signature) = file.content.as_ref()?;
        (!signature.may_have(self.required)).then_some(*kind)
    }

    fn ruled_out(&self) -> Result<RuledOut> {
        let scope = self.scope.key();
        let files = self.snapshot.files(scope)?.into_iter();
        let entry = |file: &IndexedFile| Some((file.doc, (file.stamp, self.rules_out(file)?)));
        Ok(RuledOut { scope, files: files.filter_map(entry).collect() })
    }

    /// `None` if the index has nothing where the search starts, as when `in` leads through a link.
    fn paths(&self, changed: &[String]) -> Result<Option<PathSet>> {
        let query = &self.job.query;
        let start = query.within.as_ref().and_then(|within| self.scope.path_of(within));
        let start = start.unwrap_or_default();
        let mut paths = PathSet::default();
        for path in changed.iter().map(|path| format!("{path}/")) {
            if start.starts_with(&path) {
                return Ok(None);
            }
            path.strip_prefix(&start).into_iter().for_each(|below| paths.insert(below));
        }

        // One file of each kind is read anyway, so that the notices are those of a whole scan.
        let mut examples = BTreeMap::<TextKind, &str>::new();
        let (mut candidates, mut is_indexed) = (Vec::new(), false);
        for file in self.snapshot.files(self.scope.key())? {
            let Some(path) = file.path.strip_prefix(&start) else { continue };
            is_indexed = true;
            let is_admitted = || query.paths.admits(self.scope.group, &file.path);
            let Some(kind) = self.rules_out(file) else {
                // What could not be read may be a folder or an archive with admitted files in it.
                candidates.extend((file.content.is_none() || is_admitted()).then_some(path));
                continue;
            };
            let is_first = examples.get(&kind).is_none_or(|first| {
                TextKind::INCOMPLETE.contains(&kind) && SearchDoc::compare(path, first).is_lt()
            });
            if is_first && is_admitted() && !paths.contains(path) {
                examples.insert(kind, path);
            }
        }
        candidates.into_iter().chain(examples.into_values()).for_each(|path| paths.insert(path));
        Ok(is_indexed.then_some(paths))
    }
}
