//! From a URI to its content: trying routes, reading sources, and following aliases.

mod bundle;
mod container;
mod declared;
mod discovery;
mod glob;
mod links;
mod tables;
mod visible;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
pub(super) use glob::escape_route_stars;
use tables::StatementTables;

use super::cache::{Key, SourceRead, Subject};
use super::inventory::Inventory;
use super::policy::Policy;
use super::read_context::{Dependency, ReadContext};
use super::router::{Endpoint, Target};
use crate::masked::{EntryUris, Masked, ReadPage};
use crate::pager::{Found, Pager};
use crate::template::Match;
use crate::views::{Opens, Plan};
use crate::{
    Call, Content, Error, ErrorKind, Mask, MaskedFolder, Mounted, Refresh, Request, RequiredAccess,
    Resolved, Result, Route, Template, UnopenedTable, Uri, Vars, Watch, with_timeout,
};

/// Finds content for one request.
#[derive(Clone, Copy)]
pub struct Resolver<'a> {
    pub(super) inventory: &'a Arc<Inventory>,
    pub(super) call: &'a Call,
}

/// A route of the source at `index`.
#[derive(Clone, Copy)]
struct SourceRoute<'a> {
    index: usize,
    route: &'a Route,
    template: &'a Template,
}

impl<'a> Resolver<'a> {
    pub(super) fn policy(self) -> Policy<'a> {
        Policy { inventory: self.inventory, caller: self.call.caller.as_ref() }
    }

    /// Runs `work` within the configured `timeout`.
    pub(crate) fn in_time<T>(
        self,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        with_timeout(self.inventory.limits.timeout, work)
    }

    /// The routes of `uri` that this read may use, most specific first.
    pub(crate) fn routes(self, uri: &Uri, cx: &ReadContext) -> Vec<(Arc<Endpoint>, Match)> {
        let mut routes = self.inventory.router.matches(uri);
        routes.retain(|(endpoint, _)| match endpoint.target {
            Target::Declared(index) if cx.aliases.contains(&index) => false,
            _ if !cx.is_direct() => true,
            Target::Source(index, _) if !self.inventory.sources[index].expose => false,
            _ => self.policy().is_open(endpoint, uri),
        });
        routes
    }

    /// Tries each route of `uri` in turn, until one has the resource.
    pub fn resolve(self, uri: &'a Uri, cx: &'a ReadContext) -> BoxFuture<'a, Result<Resolved>> {
        async move {
            let (discovered, mut misses) = (self.discover_at(uri, cx).await, Vec::new());
            let mut finished_source = None;
            for (endpoint, found) in self.routes(uri, cx) {
                if finished_source.is_some() && endpoint.source() == finished_source {
                    continue;
                }
                match self.follow(&endpoint, found, uri, cx).await {
                    Err(error) if error.kind() != ErrorKind::Failed => {
                        finished_source =
                            endpoint.source().filter(|_| error.is_final()).or(finished_source);
                        misses.push(error);
                    }
                    outcome => return outcome,
                }
            }
            discovered?;
            // A refusal says more than a miss, and a miss with a reason more than one without.
            let rank = |one: &Error| (one.is_not_found(), !one.is_not_searched(), one.is_bare());
            Err(misses.into_iter().min_by_key(rank).unwrap_or_else(|| self.unrouted(uri)))
        }
        .boxed()
    }

    fn unrouted(self, uri: &Uri) -> Error {
        let is_hiding = |source: &&Mounted| !source.expose && uri.starts_with(source.mount.uri());
        Error::not_found().because(match self.inventory.sources.iter().find(is_hiding) {
            Some(source) => format!("the source `{}` has `expose = false`", source.name),
            None => format!("no source or declared resource matches {uri}"),
        })
    }

    /// All of the text of `resolved`, which `uri` resolved to.
    pub async fn whole_text(self, resolved: Resolved, uri: Uri) -> Result<String> {
        Pager::whole(uri, self.inventory.formats.clone()).text(resolved).await
    }

    /// The rows at `uri`, for another query engine.
    pub async fn table(self, uri: &Uri, cx: &ReadContext) -> Result<UnopenedTable> {
        let resolved = self.resolve(uri, cx).await?;
        Ok(UnopenedTable::new(resolved, uri, self.inventory.formats.clone()))
    }

    async fn follow(
        self,
        endpoint: &Endpoint,
        found: Match,
        uri: &Uri,
        cx: &ReadContext,
    ) -> Result<Resolved> {
        cx.step()?;
        let template = &endpoint.template;
        let plan =
            Plan::parse(uri, &found.rest, &template.query_variables(), cx.paging.page.as_deref())?;
        let opening = plan.opens().filter(|opens| *opens != cx.opens).map(|one| cx.opening(one));
        let cx = opening.as_ref().unwrap_or(cx);
        let resolved = match endpoint.target {
            // A listed resource should not be said not to exist.
            Target::Declared(index) => {
                match Box::pin(self.read_declared(index, found.vars, uri, cx)).await {
                    Err(miss) if miss.is_bare() && template.is_fixed() => {
                        Err(miss.map_message(|_| "it is declared, but has no content now".into()))
                    }
                    outcome => outcome,
                }
            }
            // A client that fills `{/path*}` with one string sends `a%2Fb`. In an alias's target,
            // the same leniency would let a variable's value pick a folder.
            Target::Source(index, ref route) => match uri.with_slashes_unescaped() {
                Some(uri) if cx.is_direct() && template.ends_in_segments() => {
                    return self.resolve(&uri, cx).await;
                }
                _ => {
                    self.read_source(SourceRoute { index, route, template }, &found.vars, uri, cx)
                        .await
                }
            },
        };
        Ok(resolved?.with_plan(plan))
    }

    /// The request for `route` of the source at `index`, without masking or a watch.
    pub(super) fn request(
        self,
        index: usize,
        route: &'a Route,
        vars: &'a Vars,
        cx: &'a ReadContext,
    ) -> Request<'a> {
        let source = &self.inventory.sources[index];
        Request {
            route: &route.path,
            vars,
            uri: source.mount.uri(),
            mount: source.expose.then_some(&source.mount),
            masker: None,
            paging: &cx.paging,
            watch: None,
            is_for_search: cx.search.is_some(),
            call: self.call,
            restricted: self.policy().restricted_in(source).map(|caller| &**caller),
            is_direct: cx.is_direct(),
            mount_depth: source.mount.uri().segment_units().count(),
        }
    }

    /// Records that the read depends on `source`, and returns the watch to list the source with.
    pub fn watch_source(self, source: &Mounted, cx: &ReadContext) -> Option<Watch> {
        cx.depend_on(Dependency::source(source), &self.inventory.topics).watch
    }

    /// What the caller may see of the source's own content at `uri`.
    async fn read_stored(
        self,
        SourceRoute { index, route, template }: SourceRoute<'_>,
        vars: &Vars,
        uri: &Uri,
        cx: &ReadContext,
    ) -> Result<Content> {
        // A route is open below an allowed file, for its members. The source is not asked for those.
        let is_checked = cx.is_direct() && route.access == RequiredAccess::Uri;
        if is_checked && !self.policy().permission(uri).covers_route(template) {
            return Err(Error::not_found());
        }
        let source = &self.inventory.sources[index];
        let mask = self.mask(source.redact && !cx.is_unmasked);
        let request =
            Request { uri, masker: mask.0.as_ref(), ..self.request(index, route, vars, cx) };
        let source_read = || SourceRead {
            index,
            route: route.path.to_string(),
            page: cx.paging.page.clone(),
            last_segment: uri.last_segment_items(),
            is_masked: request.masker.is_some(),
            caller: request.restricted.map(|caller| (caller.key(), request.is_direct)),
        };
        let subject =
            || (!self.inventory.is_derived(index)).then(|| Subject::Source(source_read()));
        let read = |watch: Option<Watch>| async move {
            source.source.read(Request { watch: watch.as_ref(), ..request }).await
        };
        let content = match self.inventory.sql_engine_at(index) {
            Some(engine) => Box::pin(StatementTables::run(self, engine, vars, cx)).await,
            None => self.fetch(Dependency::source(source), subject, vars, cx, read).await,
        };
        self.visible_part(content, index, route.access, uri, cx).await
    }

    async fn read_source(
        self,
        at @ SourceRoute { index, .. }: SourceRoute<'_>,
        vars: &Vars,
        uri: &Uri,
        cx: &ReadContext,
    ) -> Result<Resolved> {
        let source = &self.inventory.sources[index];
        // Search must not search its own results.
        if self.inventory.is_derived(index) && cx.search.is_some() {
            return Err(Error::not_found());
        }
        cx.require_searched(|is_named| source.is_searched(is_named))?;
        let content = match self.read_stored(at, vars, uri, cx).await {
            Err(miss) if miss.is_not_found() => {
                Box::pin(self.find_member(at, uri, cx, miss)).await?
            }
            Ok(Content::Bytes(item)) if cx.opens.covers(&item.name) => {
                let opened = Box::pin(self.look_inside(at, item, uri, &[], cx)).await?;
                opened.ok_or_else(Error::not_found)?
            }
            outcome => outcome?,
        };
        let mask = self.mask(source.redact && !cx.is_unmasked);
        let mut resolved = Resolved::new(content, &mask)?;
        resolved.is_unexposed = !source.expose && !source.mount.is_private();
        if let Found::One(Masked::Folder(folder)) = &mut resolved.found {
            folder.uri = source.mount.join(&uri.segments()[source.mount.uri().segments().len()..]);
            folder.entry_uris = if source.expose { EntryUris::Own } else { EntryUris::None };
        }
        if let Found::One(Masked::Bytes(file)) = &mut resolved.found {
            file.read_page = file.next_page().map(|_| self.page_reader(index, uri, cx));
        }
        Ok(resolved)
    }

    /// The masking that this call gives a source or a resource with this value of `redact`.
    pub fn mask(self, redact: bool) -> Mask {
        self.inventory.mask(redact || self.call.always_masks)
    }

    /// Reads further pages of `uri` from the source at `index`, as this read would.
    fn page_reader(self, index: usize, uri: &Uri, cx: &ReadContext) -> ReadPage {
        let (inventory, call) = (self.inventory.clone(), self.call.clone());
        let (uri, cx) = (uri.clone(), cx.clone());
        Arc::new(move |page, cancel| {
            let (resolver, mut cx) = (Resolver { inventory: &inventory, call: &call }, cx.clone());
            cx.paging.page = Some(page);
            match cancel.wait_for(resolver.source_at(index, &uri, &cx))?.found {
                Found::One(Masked::Bytes(file)) => Ok(file),
                _ => Err(Error::failed("a later page of the source is not like the first")),
            }
        })
    }

    /// Reads `dependency`, or takes it from the cache. Without a `subject`, it is never cached.
    async fn fetch<F: Future<Output = Result<Content>> + Send>(
        self,
        dependency: Dependency,
        subject: impl FnOnce() -> Option<Subject>,
        vars: &Vars,
        cx: &ReadContext,
        read: impl FnOnce(Option<Watch>) -> F + Send,
    ) -> Result<Content> {
        let fetch = cx.depend_on(dependency, &self.inventory.topics);
        let (content, expires) = match fetch.cached.and_then(|cached| Some((cached, subject()?))) {
            Some(((lifetime, generation), subject)) => {
                let key = Key::Content { subject, vars: vars.clone(), lifetime, generation };
                let read = async { read(None).await }.boxed();
                self.inventory.cache.content(key, Instant::now() + lifetime, read).await?
            }
            None => {
                let content = read(fetch.watch).await?;
                let fresh_for = match &content {
                    Content::Bytes(item) => item.fresh_for.min(Refresh::MAX),
                    _ => Duration::ZERO,
                };
                (content, Instant::now() + fresh_for)
            }
        };
        cx.expire_at(expires);
        Ok(content)
    }

    /// What the source at `index` has at `uri`, ignoring anything that is declared over it.
    pub async fn source_at(self, index: usize, uri: &Uri, cx: &ReadContext) -> Result<Resolved> {
        for (endpoint, found) in self.inventory.router.matches(uri) {
            let Target::Source(own, ref route) = endpoint.target else { continue };
            if own == index {
                let at = SourceRoute { index, route, template: &endpoint.template };
                return self.read_source(at, &found.vars, uri, cx).await;
            }
        }
        Err(Error::not_found())
    }

    /// The folder that any source has at `uri`, ignoring anything that is declared over it.
    pub(super) async fn folder_at(self, uri: &Uri, cx: &ReadContext) -> Result<MaskedFolder> {
        let (mut failure, cx) = (Error::not_found(), &cx.opening(Opens::Containers));
        for (endpoint, found) in self.routes(uri, cx) {
            let Target::Source(index, ref route) = endpoint.target else { continue };
            let at = SourceRoute { index, route, template: &endpoint.template };
            let resolved = self.read_source(at, &found.vars, uri, cx).await;
            match resolved.map(Resolved::into_folder) {
                Ok(Some(folder)) => return Ok(folder),
                Err(error) if error.kind() == ErrorKind::Failed || error.is_not_searched() => {
                    failure = error
                }
                _ => {}
            }
        }
        Err(failure)
    }
}
