//! The index as a scan uses it. A scan never waits for the index, and never causes the first one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{Observer, lock};

use super::{Group, Indexer};
use crate::index::Snapshot;
use crate::query::Job;

/// Scans read the changed paths themselves. After this long, a scan has all stamps compared again, which
/// also finds the rare change that causes no event.
const REFRESH_AFTER: Duration = Duration::from_secs(60);

/// By the id of a scope, every path that has changed since it was indexed. A scope is absent if that
/// is not known.
type Changes = HashMap<usize, Vec<String>>;

impl Indexer {
    /// The index as it is, if it is open. It blocks.
    pub(crate) fn with_changes(&self, job: &Job) -> Option<(Arc<dyn Snapshot>, Changes)> {
        // No run can start, and so forget the changes, while the state is locked.
        let state = lock(&self.state);
        let snapshot = self.index.snapshot()?;
        let is_complete = |group: &&Group| {
            state.version == job.corpus.version()
                && group.is_surveyed
                && group.finished == group.started
        };
        let scopes = state.groups.values().filter(is_complete).flat_map(|group| &group.scopes);
        let changes = scopes
            .filter(|(scope, _)| scope.is_on_disk && scope.overlaps(job.query.within.as_ref()))
            .filter_map(|(scope, observer)| Some((scope.id, observer.changed_paths()?)));
        Some((snapshot, changes.collect()))
    }

    /// Starts to update the folders that `job` looked in, if there is an index. It blocks.
    pub(crate) fn refresh(self: &Arc<Self>, job: &Job) {
        if !self.index.exists() {
            return;
        }
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        if !state.follow(job) {
            return;
        }
        let known = Vec::from_iter(state.groups.keys().copied());
        for id in job.searched_scopes().filter(|scope| scope.is_on_disk).map(|scope| scope.group) {
            let Some(group) = state.groups.get_mut(&id) else { continue };
            if group.is_running {
                continue;
            }
            let mut observers = group.scopes.iter().map(|(_, observer)| observer);
            if group.started_at.is_some_and(|at| at.elapsed() >= REFRESH_AFTER) {
                observers.clone().for_each(Observer::expire);
            }
            if observers.any(|observer| observer.is_stale() && observer.changed_paths().is_none()) {
                self.start(id, group, known.clone(), state.cancel.clone(), None, job);
            }
        }
    }
}
