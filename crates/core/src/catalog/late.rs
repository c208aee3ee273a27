//! Routes that a source knows only once it has read something, such as an OpenAPI document.

use std::time::Duration;

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::Catalog;
use super::router::{Endpoint, Router, Target};
use super::trail::Trail;
use crate::task::guarded;
use crate::template::Match;
use crate::{Mounted, Result, Uri};

/// How long a list of all templates waits for one source.
const LIST_WAIT: Duration = Duration::from_secs(5);

/// Those of one source. Once found, they stay for as long as the config does.
pub(super) struct LateRoutes {
    source: usize,
    router: OnceCell<Router>,
}

impl LateRoutes {
    pub(super) fn of(sources: &[Mounted]) -> Vec<Self> {
        let late =
            sources.iter().enumerate().filter(|(_, mounted)| mounted.source.has_late_routes());
        late.map(|(source, _)| Self { source, router: OnceCell::new() }).collect()
    }
}

impl Catalog {
    /// The routes known so far that `uri` matches, most specific first.
    pub(super) fn matches(&self, uri: &Uri) -> Vec<(&Endpoint, Match)> {
        let mut all = self.router.matches(uri);
        let early = all.len();
        all.extend(self.late_routers().flat_map(|router| router.matches(uri)));
        if all.len() > early {
            all.sort_by_cached_key(|(endpoint, _)| endpoint.template.specificity());
        }
        all
    }

    /// Every route known so far.
    pub(super) fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        std::iter::once(&self.router).chain(self.late_routers()).flat_map(Router::endpoints)
    }

    fn late_routers(&self) -> impl Iterator<Item = &Router> {
        self.late.iter().filter_map(|late| late.router.get())
    }

    /// Finds the routes of the sources that `uri` lies within. A caller hears only of those exposed.
    pub(super) async fn discover_at(&self, uri: &Uri, trail: &Trail) -> Result<()> {
        for late in &self.late {
            let mounted = &self.sources[late.source];
            let is_open = !trail.is_callers() || (mounted.expose && self.sight(uri).is_visible());
            if is_open
                && uri.starts_with(mounted.mount.uri())
                && trail.may_reach(mounted.is_searched())
            {
                Box::pin(self.discover(late)).await?;
            }
        }
        Ok(())
    }

    /// Finds the routes of every source that answers soon. The others are tried again next time.
    pub(super) async fn discover_all(&self) {
        let wait = LIST_WAIT.min(self.limits.timeout);
        join_all(self.late.iter().map(|late| async move {
            if let Err(error) = guarded(wait, self.discover(late)).await {
                tracing::warn!(
                    "the routes of {} are left out: {error}",
                    self.sources[late.source].mount
                );
            }
        }))
        .await;
    }

    async fn discover(&self, late: &LateRoutes) -> Result<()> {
        let Mounted { source, mount, .. } = &self.sources[late.source];
        let find = || async {
            let endpoints = source.late_routes().await?.into_iter().map(|route| {
                let template = mount.template(&route.path)?;
                Ok(Endpoint { template, target: Target::Source(late.source, route) })
            });
            endpoints.collect::<Result<_>>().map(Router::new)
        };
        late.router.get_or_try_init(find).await.map(drop)
    }
}
