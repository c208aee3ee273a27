//! One run that brings a group of scopes up to date in an index.
//!
//! First every stale scope is surveyed. An index of records then loses whatever has changed or gone, so
//! that it holds nothing wrong and can answer while the rest is added. An index of pointers cannot show
//! anything wrong. Its documents are replaced one by one, and those that are gone are removed last, so
//! that searches miss nothing meanwhile and a moved passage keeps its vector.

mod survey;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::{Either, select};
use resourcery_core::{Cancel, Error, ErrorKind, Observer, Result, Watch, hash};
use survey::{Backlog, Plan};
use tokio::sync::{Notify, Semaphore};

use crate::corpus::{Corpus, DocText, Gaps, SearchDoc, SearchScope};
use crate::coverage::TOO_SLOW;
use crate::embeddings::{Batch, Embedder};
use crate::index::{Entry, Label, Writer};

/// How much of one text is ranked.
pub(crate) const MAX_INDEXED: usize = 16 * 1024 * 1024;
const OPENED_AT_ONCE: usize = 8;
/// A run that adds more documents than this waits for its turn, and no search waits for its merges.
const SMALL_RUN: usize = 1000;

/// Large runs take turns, since each holds a whole document in memory, and together they are no quicker.
/// The second is for vectors, which can take hours.
static LARGE_RUNS: [Semaphore; 2] = [Semaphore::const_new(1), Semaphore::const_new(1)];

/// Mixed into the stamp of a document whose failure may be temporary, so that the next process tries
/// it again. A file that a converter refuses is not tried until it changes.
static THIS_PROCESS: LazyLock<u64> =
    LazyLock::new(|| hash(std::time::SystemTime::now()) >> (u64::BITS - Label::STAMP_BITS));

/// What a run reports while it works.
pub(crate) enum Event {
    /// The index can show nothing wrong. These are the gaps of each surveyed scope, by its id.
    Surveyed(HashMap<usize, Gaps>),
    /// How many documents have been added, and of how many.
    Progress(usize, usize),
    /// Every document can be searched.
    Added,
}

/// What a run did.
#[derive(Default)]
pub(crate) struct Summary {
    /// How many documents were new, or may have changed.
    pub(crate) read: usize,
    pub(crate) removed: usize,
    /// How many texts were sent to the embeddings endpoint.
    pub(crate) embedded: usize,
    /// The ids of the scopes whose source failed, in whole or in part.
    pub(crate) failed: Vec<usize>,
    /// The URIs of the documents with a text that the embeddings endpoint would not take.
    pub(crate) unembedded: Vec<String>,
    /// The failure of the embeddings endpoint that ended the run early.
    pub(crate) interruption: Option<Error>,
}

pub(crate) struct Update {
    pub(crate) corpus: Arc<dyn Corpus>,
    pub(crate) index: Arc<Writer>,
    /// Present if the index is of vectors.
    pub(crate) embedder: Option<Arc<Embedder>>,
    pub(crate) group: u64,
    /// Every group of the corpus. What the index has of any other is removed.
    pub(crate) known_groups: Vec<u64>,
    /// Every scope of the group. The stale ones come with a watch.
    pub(crate) scopes: Vec<(SearchScope, Option<Watch>)>,
    /// How long one document may take.
    pub(crate) timeout: Duration,
    pub(crate) cancel: Cancel,
    /// Notified if a search waits for this group alone, which then need not wait for its turn.
    pub(crate) urgent: Arc<Notify>,
    pub(crate) report: Box<dyn Fn(Event) + Send + Sync>,
}

/// Runs long work on its own thread, so that it never delays the runtime's shutdown. A damaged index
/// can cause a panic, which becomes an error.
async fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (runtime, (sender, receiver)) =
        (tokio::runtime::Handle::current(), tokio::sync::oneshot::channel());
    std::thread::Builder::new().spawn(move || {
        let _in_runtime = runtime.enter();
        let _ = sender.send(work());
    })?;
    receiver.await.unwrap_or_else(|_| Err(Error::failed("the index is damaged")))
}

impl Update {
    /// An error is that of the index.
    pub(crate) async fn run(self) -> Result<Summary> {
        Arc::new(self).update().await
    }

    /// One of `scopes`. If it is stale, `observer` starts to watch it anew.
    pub(crate) fn watched(
        scope: &SearchScope,
        observer: &mut Observer,
    ) -> (SearchScope, Option<Watch>) {
        (scope.clone(), observer.is_stale().then(|| observer.begin(true)))
    }

    fn has_pointers(&self) -> bool {
        self.index.is_remote() || self.embedder.is_some()
    }

    async fn update(self: Arc<Self>) -> Result<Summary> {
        let stale = self.scopes.iter().enumerate().filter(|(_, (_, watch))| watch.is_some());
        let opening = Vec::from_iter(stale.map(|(at, (scope, watch))| {
            futures::FutureExt::map(self.corpus.docs(scope, None, watch.clone()), move |docs| {
                (at, docs)
            })
        }));
        let opened = futures::stream::iter(opening).buffered(OPENED_AT_ONCE).collect().await;
        let (this, writing) = (self.clone(), self.index.writing());
        let mut plan = on_thread(move || this.survey(opened)).await?;
        let total = plan.backlogs.iter().map(|one| one.held.len() + one.others.len()).sum();
        (self.report)(Event::Progress(0, total));
        let turns = &LARGE_RUNS[usize::from(self.embedder.is_some())];
        let turn = match total > SMALL_RUN {
            true => match select(pin!(turns.acquire()), pin!(self.urgent.notified())).await {
                Either::Left((turn, _)) => turn.ok(),
                Either::Right(_) => None,
            },
            false => None,
        };
        for backlog in plan.backlogs.iter_mut().filter(|backlog| !backlog.others.is_empty()) {
            backlog.second_walk = self.corpus.docs(&backlog.scope, None, None).await.ok();
            if backlog.second_walk.is_none() {
                plan.kept.insert(backlog.scope.key());
                plan.summary.failed.push(backlog.scope.id);
            }
        }
        let this = self.clone();
        let summary = on_thread(move || this.apply(plan, total)).await?;
        if summary.read < total {
            // A document that could not be found again may still be there.
            self.scopes.iter().flat_map(|(_, watch)| watch).for_each(Watch::poll);
        }
        if total > SMALL_RUN && summary.interruption.is_none() {
            (self.report)(Event::Added);
        }
        drop((writing, turn));
        on_thread(move || self.index.finish(&self.cancel)).await.map(|()| summary)
    }

    /// The text of `doc`, or why it cannot be read. `None` if it is gone.
    fn text(&self, doc: &SearchDoc) -> Option<Result<DocText>> {
        let in_time = self.cancel.until(Instant::now() + self.timeout);
        match doc.text(MAX_INDEXED, &in_time) {
            Err(_) if in_time.check().is_err() => Some(Err(Error::failed(TOO_SLOW))),
            Err(error) if error.is_not_found() => None,
            text => Some(text),
        }
    }

    /// Adds the documents of `batch`, asking the endpoint only for the vectors that the index lacks.
    fn embed(&self, batch: &mut Batch, summary: &mut Summary) -> Result<()> {
        let Some(embedder) = &self.embedder else { return Ok(()) };
        let digests = batch.digests();
        let known = self.index.vectors(&digests, &self.cancel)?;
        let count = digests.len() - known.len();
        let docs = match self.cancel.wait_for(std::mem::take(batch).embed(embedder, known)) {
            Ok(docs) => docs,
            Err(error) => {
                summary.interruption = Some(error);
                return Ok(());
            }
        };
        summary.embedded += count;
        for mut doc in docs {
            if doc.lacks_vectors {
                doc.label.stamp ^= *THIS_PROCESS;
                summary.unembedded.push(doc.entry.pointer.address.uri.clone());
            }
            self.index.add(doc.label, &doc.entry, doc.is_new, &self.cancel)?;
        }
        Ok(())
    }

    fn apply(&self, plan: Plan, total: usize) -> Result<Summary> {
        let (Plan { backlogs, mut obsolete, kept, mut summary }, cancel) = (plan, &self.cancel);
        let has_pointers = self.has_pointers();
        let all =
            backlogs.into_iter().flat_map(|Backlog { scope, held, mut others, second_walk }| {
                let walked = second_walk.into_iter().flat_map(|docs| docs.iter(cancel));
                held.into_iter().chain(walked.filter_map(move |doc| {
                    let label = self.label(&scope, &doc, 0);
                    others.remove(&label.doc).map(|stamp| (doc, Label { stamp, ..label }))
                }))
            });
        let mut batch = Batch::default();
        for (done, (doc, mut label)) in (1..).zip(all) {
            let Some(text) = self.text(&doc) else { continue };
            cancel.check()?;
            if text.as_ref().is_err_and(|error| error.kind() == ErrorKind::Failed) {
                label.stamp ^= *THIS_PROCESS;
            }
            let mut entry = Entry::new(&doc, label.scope, &text);
            if doc.is_walked() && !has_pointers {
                entry.file = Some(text.as_ref().ok().and_then(|text| doc.signature(text, cancel)));
            }
            let is_new = obsolete.remove(&label.doc).is_none() || !has_pointers;
            match self.embedder {
                None => self.index.add(label, &entry, is_new, cancel)?,
                Some(_) => batch.push(label, entry, is_new),
            }
            if batch.is_full() {
                self.embed(&mut batch, &mut summary)?;
            }
            if summary.interruption.is_some() {
                return self.index.commit(cancel).map(|()| summary);
            }
            summary.read += 1;
            (self.report)(Event::Progress(done, total));
        }
        self.embed(&mut batch, &mut summary)?;
        if summary.interruption.is_none() {
            obsolete.retain(|_, label| !kept.contains(&label.scope));
            summary.removed = obsolete.len();
            self.index.remove(obsolete.into_keys().filter(|_| has_pointers), cancel)?;
        }
        self.index.commit(cancel).map(|()| summary)
    }
}
