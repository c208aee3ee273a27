//! Search as a mounted source.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use async_trait::async_trait;
use resourcery_core::{
    Catalog, Content, DerivedSource, Error, FairPool, Hits, Info, JSON_TYPE, Mount, Mounted,
    Request, RequiredAccess, Result, Root, Route, Source, WeakCatalog,
};

use crate::command::Indexing;
use crate::copies::Copies;
use crate::corpus::{CatalogCorpus, Corpus, Failures};
use crate::indexer::Indexers;
use crate::query::{Job, Mode, Query};
use crate::services::Services;
use crate::{exact, narrow, ranked, symbol, text_form};

/// After this fraction of `timeout`, a search answers with what it has.
const DEADLINE_FRACTION: f64 = 0.8;
/// How many scans, and how many ranked searches, run at once. Others wait without holding a thread.
const MAX_AT_ONCE: usize = 8;
static SCANS: LazyLock<FairPool> = LazyLock::new(|| FairPool::new(MAX_AT_ONCE));
static RANKINGS: LazyLock<FairPool> = LazyLock::new(|| FairPool::new(MAX_AT_ONCE));

/// The search of one server. It does nothing until its first use.
#[derive(Clone)]
pub struct Search(Arc<Indexers>);

struct SearchSource {
    catalog: WeakCatalog,
    indexers: Arc<Indexers>,
    services: Services,
    failures: Arc<Failures>,
}

impl Search {
    /// Servers with the same `identity` reuse one another's embedded index.
    pub fn new(identity: String) -> Self {
        Self(Arc::new(Indexers::new(identity)))
    }

    /// The source for one catalog of the server.
    pub fn source(&self, services: Services) -> DerivedSource {
        let indexers = self.0.clone();
        Arc::new(move |catalog| {
            indexers.pause_vectors();
            let (indexers, services) = (indexers.clone(), services.clone());
            let source = SearchSource { catalog, indexers, services, failures: Arc::default() };
            let mounted = Mounted::new(Hits::SOURCE, Mount::named(Hits::SOURCE)?, Arc::new(source));
            // Hits are made from masked text.
            Ok(Mounted { redact: false, ..mounted })
        })
    }

    /// For indexing `catalog` ahead of any search. If it `rebuilds`, the first update starts from nothing.
    pub fn indexing(
        &self,
        catalog: Catalog,
        services: &Services,
        rebuilds: bool,
    ) -> Result<Indexing> {
        Indexing::new(catalog, self.0.identity.clone(), services, rebuilds)
    }
}

impl SearchSource {
    fn corpus(&self, request: &Request) -> Result<CatalogCorpus> {
        Ok(CatalogCorpus::new(self.catalog.for_call(request.call.clone())?, self.failures.clone()))
    }
}

#[async_trait]
impl Source for SearchSource {
    fn info(&self) -> Info<'_> {
        Info::new("Search", Root::Typed(JSON_TYPE))
    }

    fn routes(&self) -> Vec<Route> {
        let description = "Search everything here for `q`. `in` is the start of a URI, and `mode` is ranked, literal, regex or symbol";
        let route = |path, description| Route {
            name: Some(Hits::SOURCE.to_owned()),
            mime_type: Some(JSON_TYPE.into()),
            access: RequiredAccess::Nothing,
            check: |vars| Query::parse(vars, None).map(drop),
            ..Route::new(path, description)
        };
        // Some hosts ask their user for every variable, so the listed template has only the main ones.
        vec![
            route("/{?q,in,mode,limit,glob,exclude,form,size}", None),
            route("/{?q,in,mode,limit}", Some(description)),
        ]
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let (mut query, corpus) =
            (Query::parse(request.vars, request.paging.page.as_deref())?, self.corpus(&request)?);
        let (scopes, timeout) = (corpus.scopes(), corpus.catalog.limits().timeout);
        narrow::apply(&mut query, request.vars, &corpus.catalog, &scopes).await?;
        let names_log = |within| scopes.iter().any(|scope| scope.is_scanned_for(within));
        let is_scan = query.mode != Mode::Ranked || query.within.as_ref().is_some_and(names_log);
        let deadline = Instant::now() + timeout.mul_f64(DEADLINE_FRACTION);
        let is_named = |source: &&Mounted| {
            query.within.as_ref().is_some_and(|within| within.starts_with(source.mount.uri()))
        };
        let starts = corpus.catalog.sources().filter(is_named).map(Mounted::wait_for_start);
        let _ = tokio::time::timeout(timeout / 2, futures::future::join_all(starts)).await;
        let (corpus, call) = (Arc::new(corpus), request.call.clone());
        let job = Arc::new(Job { query, corpus: corpus.clone(), scopes, call, timeout, deadline });
        let copies = Copies::of(&job, &corpus).await;
        let turn = if is_scan { SCANS.acquire(1) } else { RANKINGS.acquire(1) };
        let Ok(_turn) = tokio::time::timeout_at(deadline.into(), turn).await else {
            return Err(Error::failed("too many searches are running; try again soon"));
        };

        let embedded = self.services.cluster.is_none().then(|| self.indexers.words.clone());
        let mut found = match job.query.mode {
            Mode::Symbol => symbol::search(job.clone(), embedded).await?,
            _ if is_scan => exact::search(job.clone(), embedded).await?,
            _ => ranked::search(&self.indexers, &self.services, &job).await?,
        };
        copies.report(&mut found);
        if job.query.within.as_ref().is_some_and(|within| !within.query().is_empty()) {
            found.notices.push(
                "The query in `in` is ignored. To use it, read that URI with `grep` added."
                    .to_owned(),
            );
        }
        match job.query.text_size {
            Some(size) => text_form::write(found, size, request.uri, &job.query.from),
            None => Ok(found.into_content()),
        }
    }

    async fn complete(&self, request: Request<'_>, variable: &str, _: &str) -> Result<Vec<String>> {
        Ok(match variable {
            "mode" => Hits::MODES.map(String::from).into(),
            "in" => crate::corpus::places(&self.corpus(&request)?.scopes()),
            _ => Vec::new(),
        })
    }
}
