//! Sources that answer from a local copy, as sites do: waiting for it, and saying what it lacks.

use std::time::Instant;

use futures::future::join_all;
use resourcery_core::CopyStatus;

use crate::answer::Found;
use crate::corpus::{CatalogCorpus, Gaps, SearchScope};
use crate::query::Job;

/// The copies that a search looks in, as they were before it began.
pub(crate) struct Copies(Vec<(SearchScope, CopyStatus)>);

impl Copies {
    /// Waits a little for the copies that are being fetched.
    pub(crate) async fn of(job: &Job, corpus: &CatalogCorpus) -> Self {
        let wait = CopyStatus::WAIT.min(job.deadline.saturating_duration_since(Instant::now()) / 4);
        let copies = job
            .searched_scopes()
            .flat_map(|scope| corpus.copies(scope).map(move |copy| (scope, copy)));
        let statuses = Vec::from_iter(copies.map(|(scope, copy)| async move {
            let report = |progress| {
                if let Some(on_progress) = job.call.on_progress.as_ref().filter(|_| scope.is_whole)
                {
                    on_progress(progress);
                }
            };
            (scope.clone(), CopyStatus::after(copy, wait, report).await)
        }));
        Self(join_all(statuses).await)
    }

    /// The age of a copy is given if a hit comes from it, or if there is no hit.
    pub(crate) fn report(self, found: &mut Found) {
        for (scope, CopyStatus { fetch, gaps, age, .. }) in self.0 {
            let named = |sentence: String| format!("{}: {sentence}", scope.name);
            let gaps = Gaps { reasons: gaps.into_iter().map(named).collect(), unsearched: None };
            found.gaps.extend(scope.visible_gaps(gaps, None).reasons);
            found.is_indexing |= fetch.is_some();
            let base = scope.base.to_string();
            let is_relevant = found.hits.is_empty()
                || found.hits.iter().any(|(hit, _)| hit.uri.starts_with(&base));
            found.notices.extend(age.filter(|_| is_relevant).map(named));
        }
    }
}
