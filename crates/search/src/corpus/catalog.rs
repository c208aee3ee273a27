//! A catalog as a corpus.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use resourcery_core::{
    Budget, Call, Catalog, Data, Declared, Error, LocalCopy, Mounted, Pattern, ReadContext, Result,
    Template, Uri, Watch, lock, with_timeout,
};
use tokio::sync::OnceCell;

use super::failures::Failures;
use super::gatherer::Gatherer;
use super::listing::Listing;
use super::tree::is_within;
use super::{Corpus, DECLARED_GROUP, DocAddress, Docs, Extent, SearchDoc, SearchScope};
use crate::digest::digest;

/// A scope's id is an index into the declared resources, and past those into the sources.
pub(crate) struct CatalogCorpus {
    pub(crate) catalog: Catalog,
    failures: Arc<Failures>,
    /// By the id of a scope, what it lists. Several hits of one search need it.
    listings: Mutex<HashMap<usize, Arc<OnceCell<Listing>>>>,
}

/// Whether the source is searched only if `in` names it.
fn is_scanned(source: &Mounted) -> bool {
    source.is_searched(true) && !source.is_searched(false)
}

impl CatalogCorpus {
    pub(crate) fn new(catalog: Catalog, failures: Arc<Failures>) -> Self {
        Self { catalog, failures, listings: Mutex::default() }
    }

    /// The local copies that the documents of `scope` come from. An alias of what the caller can
    /// search directly has none of its own.
    pub(crate) fn copies(&self, scope: &SearchScope) -> std::vec::IntoIter<&dyn LocalCopy> {
        let inventory = self.catalog.inventory();
        let targets = match inventory.declared.get(scope.id) {
            Some(_) if scope.is_redundant || scope.extent != Extent::Content => Vec::new(),
            Some(declared) => declared.targets().iter().flat_map(Template::sample).collect(),
            None => vec![scope.base.clone()],
        };
        let is_used = |one: &&Mounted| targets.iter().any(|uri| uri.starts_with(one.mount.uri()));
        let sources = inventory.configured().iter().filter(is_used);
        Vec::from_iter(sources.filter_map(|source| source.source.info().copy)).into_iter()
    }

    /// Whether `declared` is an alias or a bundle, made only from sources that pass `test`.
    fn is_made_from(&self, declared: &Declared, test: impl Fn(&Mounted) -> bool) -> bool {
        let sources = self.catalog.inventory().configured();
        let passes = |uri: Uri| {
            sources.iter().any(|source| uri.starts_with(source.mount.uri()) && test(source))
        };
        !declared.targets().is_empty()
            && declared.targets().iter().all(|target| target.sample().is_ok_and(passes))
    }
}

#[async_trait]
impl Corpus for CatalogCorpus {
    fn version(&self) -> u64 {
        self.catalog.inventory().serial
    }

    fn unrestricted(&self, is_sent: bool) -> Arc<dyn Corpus> {
        let call = Call { always_masks: is_sent, ..Call::default() };
        Arc::new(Self::new(self.catalog.for_call(call), self.failures.clone()))
    }

    fn scopes(&self) -> Vec<SearchScope> {
        let (inventory, policy) = (self.catalog.inventory(), self.catalog.policy());
        let is_whole = |uri: &Uri| policy.permission(uri).is_whole;
        let declared = inventory.declared.iter().enumerate().filter_map(|(id, declared)| {
            let template = Some(&declared.template).filter(|template| policy.shows(template))?;
            let base = template.sample().ok()?.truncated(template.fixed_depth());
            let is_redundant =
                self.is_made_from(declared, |source| source.expose && is_whole(source.mount.uri()));
            let is_scanned = declared.search.is_none() && self.is_made_from(declared, is_scanned);
            Some(SearchScope {
                id,
                name: template.to_string(),
                group: DECLARED_GROUP,
                is_whole: is_whole(&base),
                base,
                extent: if declared.search == Some(false) {
                    Extent::Names
                } else {
                    Extent::Content
                },
                is_on_disk: false,
                is_redundant,
                is_scanned,
            })
        });
        let sources = (inventory.declared.len()..)
            .zip(inventory.configured())
            .filter(|(_, source)| policy.shows_source(source));
        let sources = sources.map(|(id, source)| {
            let (name, base) = (source.mount.to_string(), source.mount.uri().clone());
            SearchScope {
                id,
                group: digest(&[&name]),
                name,
                is_whole: is_whole(&base),
                base,
                extent: match source.is_searched(false) {
                    _ if source.source.info().is_disabled => Extent::Disabled,
                    true => Extent::Content,
                    false => Extent::Names,
                },
                is_on_disk: source.is_searched(false)
                    && source.holds_files()
                    && source.source.info().disk_path.is_some(),
                is_redundant: false,
                is_scanned: is_scanned(source),
            }
        });
        declared.chain(sources).collect()
    }

    async fn docs(
        &self,
        scope: &SearchScope,
        within: Option<&Uri>,
        watch: Option<Watch>,
    ) -> Result<Docs> {
        let (catalog, cx) = (&self.catalog, ReadContext::watching(watch));
        let gatherer = Gatherer { catalog, failures: &self.failures, within, cx: &cx };
        let gather = async {
            match scope.id.checked_sub(catalog.inventory().declared.len()) {
                Some(index) => gatherer.source(index).await,
                None => gatherer.declared(scope.id).await,
            }
        };
        let mut docs = with_timeout(catalog.limits().timeout, gather).await?;
        docs.listed.retain(|doc| is_within(&doc.uri, within) && catalog.policy().allows(&doc.uri));
        Ok(docs)
    }

    async fn doc(&self, address: &DocAddress) -> Result<SearchDoc> {
        let scope = self.scopes().into_iter().find(|scope| scope.key() == address.scope);
        let (id, cx) = (scope.ok_or_else(Error::not_found)?.id, ReadContext::default());
        let gatherer =
            Gatherer { catalog: &self.catalog, failures: &self.failures, within: None, cx: &cx };
        let listing = lock(&self.listings).entry(id).or_default().clone();
        address.open(&gatherer, id, &listing).await
    }

    fn visible_patterns(&self) -> Option<Vec<Vec<String>>> {
        self.catalog.policy().visible_patterns()
    }

    fn visible_roots(&self) -> Option<Vec<Uri>> {
        self.catalog.policy().visible_roots()
    }

    async fn check_visible(&self, uri: &str, is_file: bool) -> Result<()> {
        let policy = self.catalog.policy();
        // A file below an allowed one may be a member of that, which only resolving it tells.
        let may_be_member = || Uri::parse(uri).is_ok_and(|uri| policy.permission(&uri).is_below);
        if !(policy.allows(uri) || (is_file && may_be_member())) {
            return Err(Error::not_found());
        }
        // An allowed file may be a link to a forbidden one, which only resolving it tells.
        if self.catalog.caller().is_some() && (is_file || policy.may_be_link(uri)) {
            self.catalog.resolver().resolve(&Uri::parse(uri)?, &ReadContext::default()).await?;
        }
        Ok(())
    }

    async fn is_repeat(&self, uri: &str, within: Option<&Uri>) -> bool {
        let Ok(uri) = Uri::parse(uri) else { return false };
        for (source, path) in self.catalog.inventory().originals_of(&uri) {
            let original = source.mount.uri().join(&path);
            let is_searched = source.is_searched(false)
                && within.is_none_or(|within| original.starts_with(within));
            let cx = ReadContext::default();
            if is_searched && self.catalog.resolver().resolve(&original, &cx).await.is_ok() {
                return true;
            }
        }
        false
    }

    async fn read(&self, uri: &str, limit: usize) -> Option<String> {
        let reply = self.catalog.read(uri, Budget::new(limit, 0)).await.ok()?;
        if let Data::Text(text) = reply.parts.into_iter().next()?.data { Some(text) } else { None }
    }

    fn masked(&self, text: &str) -> String {
        self.catalog.inventory().mask(true).message(text)
    }

    fn pattern(&self, expression: &str) -> Result<Pattern> {
        Pattern::new("q", expression, &self.catalog.inventory().mask(true))
    }
}
