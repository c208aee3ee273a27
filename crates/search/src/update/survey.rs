//! Comparing the corpus with an index, to find what must be added and removed.

use std::collections::{HashMap, HashSet};

use resourcery_core::{Result, Watch};

use super::{Event, Summary, THIS_PROCESS, Update};
use crate::corpus::{Docs, SearchDoc, SearchScope};
use crate::index::{Label, Labels};

/// If more files than this have changed, the rest are found by a second walk, to save memory.
const MAX_HELD: usize = 1000;

/// The documents to add from one scope.
pub(super) struct Backlog {
    pub(super) scope: SearchScope,
    pub(super) held: Vec<(SearchDoc, Label)>,
    /// The stamps of the files that are not held, by [`Label::doc`], and the second walk that finds them.
    pub(super) others: HashMap<u64, u64>,
    pub(super) second_walk: Option<Docs>,
}

/// What a survey found.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) backlogs: Vec<Backlog>,
    /// What the index still has, though it has changed or gone.
    pub(super) obsolete: Labels,
    /// The keys of the scopes from which nothing is removed.
    pub(super) kept: HashSet<u64>,
    pub(super) summary: Summary,
}

impl Update {
    pub(super) fn survey(&self, opened: Vec<(usize, Result<Docs>)>) -> Result<Plan> {
        let has_pointers = self.has_pointers();
        let current = self.scopes.iter().filter(|(_, watch)| watch.is_none());
        let current: HashSet<u64> = current.map(|(scope, _)| scope.key()).collect();
        let obsolete = self.index.labels(self.group, &self.known_groups, &self.cancel)?;
        let (mut plan, mut all_gaps) = (Plan { obsolete, ..Plan::default() }, HashMap::new());
        plan.obsolete.retain(|_, label| !current.contains(&label.scope));

        for (at, docs) in opened {
            let (scope, watch) = &self.scopes[at];
            let (gaps, has_failed, lacks_docs) = match docs {
                Ok(mut docs) => {
                    let (gaps, has_failed) =
                        (std::mem::take(&mut docs.gaps), !docs.failed.is_empty());
                    let lacks_docs = docs.failed.iter().any(|(_, has_rows)| *has_rows);
                    plan.backlogs.push(self.backlog(scope, docs, &mut plan.obsolete));
                    (gaps, has_failed, lacks_docs)
                }
                Err(error) => (scope.unreadable(&error), true, true),
            };
            // What is down for a moment should not vanish, nor have to be sent and embedded again.
            if has_pointers && lacks_docs {
                plan.kept.insert(scope.key());
            }
            plan.summary.failed.extend(has_failed.then_some(scope.id));
            watch.iter().filter(|_| !gaps.reasons.is_empty()).for_each(Watch::poll);
            all_gaps.insert(scope.id, gaps);
        }
        if !has_pointers && !plan.obsolete.is_empty() {
            self.index.remove(plan.obsolete.keys().copied(), &self.cancel)?;
            self.index.commit(&self.cancel)?;
        }
        (self.report)(Event::Surveyed(all_gaps));
        Ok(plan)
    }

    pub(super) fn label(&self, scope: &SearchScope, doc: &SearchDoc, stamp: u64) -> Label {
        let (group, scope) = (self.group, scope.key());
        Label { group, scope, doc: Label::doc_of(scope, doc), stamp }
    }

    /// The new and changed documents of a scope. The unchanged ones are taken out of `obsolete`.
    fn backlog(&self, scope: &SearchScope, mut docs: Docs, obsolete: &mut Labels) -> Backlog {
        let (mut held, mut others) = (Vec::new(), HashMap::new());
        let failed =
            HashMap::<_, _>::from_iter(docs.failed.drain(..).filter(|_| self.has_pointers()));
        for doc in docs.iter(&self.cancel) {
            let stamp = Label::stamp_of(&doc).unwrap_or(*THIS_PROCESS);
            let label = self.label(scope, &doc, stamp);
            let is_current = |known: &Label| {
                [stamp, stamp ^ *THIS_PROCESS].contains(&known.stamp)
                    || failed.contains_key(&doc.uri)
            };
            if obsolete.get(&label.doc).is_some_and(is_current) {
                obsolete.remove(&label.doc);
            } else if held.len() < MAX_HELD || !doc.is_walked() {
                held.push((doc, label));
            } else {
                others.insert(label.doc, stamp);
            }
        }
        Backlog { scope: scope.clone(), held, others, second_walk: None }
    }
}
