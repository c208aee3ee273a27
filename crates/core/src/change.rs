//! Change tracking, done once for every kind of URI.
//!
//! A watcher reads its URI through the ordinary pipeline, with a [`Watch`]. Each source on the way
//! registers what its answer depends on, *before* it reads. When one of those things changes, the
//! watcher reads again and compares fingerprints. So events may be vague or needless, and aliases,
//! bundles, globs and views need no code of their own.

use crate::catalog::Target;
use crate::pager::{Continuation, Fingerprint, Pager};
use crate::uri::PAGE_PARAM;
use crate::views::Plan;
use crate::{Catalog, ErrorKind, ReadContext, Resource, Result, Uri, Watch, blocking};

/// What can be watched.
#[derive(Clone)]
pub enum Subject {
    Resource(Uri),
    /// The list. Unless `is_thorough`, only what needs no connection or polling is watched.
    List {
        is_thorough: bool,
    },
}

impl Subject {
    /// Reads the subject. `cx` holds `watch`, and collects what the subject depends on.
    pub async fn fingerprint(
        &self,
        catalog: &Catalog,
        cx: &ReadContext,
        watch: &Watch,
        previous: Option<Fingerprint>,
    ) -> Fingerprint {
        let uri = match self {
            Self::Resource(uri) => uri,
            Self::List { is_thorough } => {
                let lister = catalog.lister();
                let page = lister.page(None, catalog.limits().listed, cx, *is_thorough).await;
                if *is_thorough {
                    catalog.resolver().rediscover().await;
                }
                let all =
                    page.into_iter().map(|(_, listed)| listed).chain(lister.known_templates());
                // A new size or time is no change to the list.
                let label = |Resource { uri, metadata, .. }| {
                    (uri, metadata.name, metadata.title, metadata.description)
                };
                return Fingerprint::of(Vec::from_iter(all.map(label)));
            }
        };
        let read = async {
            let resolved = catalog.resolver().resolve(uri, cx).await?;
            let pager = Pager::whole(uri.clone(), catalog.inventory().formats.clone());
            blocking(move |cancel| pager.fingerprint(resolved, previous.as_ref(), cancel)).await
        };
        catalog.resolver().in_time(read).await.unwrap_or_else(|error| {
            // The read may have failed before it had registered for all events.
            if error.kind() == ErrorKind::Failed {
                watch.poll();
            }
            Fingerprint::of_error(&error)
        })
    }
}

/// The URI to watch for a subscription to `uri`. It need not exist, or even have a route yet, but a
/// URI that can never be read is refused. This touches no source.
pub fn subscribable(catalog: &Catalog, uri: &str) -> Result<Uri> {
    let mut uri = Uri::parse(uri)?;
    Continuation::take_from(&mut uri)?;
    uri.take_param(PAGE_PARAM);
    if catalog.resolver().may_gain_route(&uri) {
        return Ok(uri);
    }
    let routes = catalog.resolver().routes(&uri, &ReadContext::default());
    let declared = &catalog.inventory().declared;
    let checks = routes.into_iter().map(|(endpoint, found)| {
        let plan = Plan::parse(&uri, &found.rest, &endpoint.template.query_variables(), None)?;
        plan.check_patterns()?;
        match &endpoint.target {
            Target::Declared(index) => declared[*index].bind(found.vars).map(drop),
            Target::Source(_, route) => (route.check)(&found.vars),
        }
    });
    checks.min_by_key(Result::is_err).unwrap_or(Ok(())).map(|()| uri)
}
