//! Asking sources for the routes that they must fetch something to know.

use std::time::Duration;

use futures::future::join_all;

use super::Resolver;
use crate::catalog::inventory::Inventory;
use crate::catalog::read_context::ReadContext;
use crate::{Result, Uri, with_timeout};

/// How long a list of all templates waits for one source to discover its routes.
const DISCOVERY_WAIT: Duration = Duration::from_secs(5);

impl Resolver<'_> {
    /// Discovers the routes of the sources that `uri` lies in, if this read may use them.
    pub(super) async fn discover_at(self, uri: &Uri, cx: &ReadContext) -> Result<()> {
        for index in self.inventory.router.discovering() {
            let source = &self.inventory.sources[index];
            let is_open =
                !cx.is_direct() || (source.expose && self.policy().permission(uri).is_visible());
            if is_open && uri.starts_with(source.mount.uri()) {
                cx.require_searched(|_| source.is_searched(false))?;
                Box::pin(self.inventory.router.discover(index, source, true)).await?;
            }
        }
        Ok(())
    }

    /// Discovers the routes of every source that answers soon. The rest are retried next time.
    pub(in crate::catalog) async fn discover_all(self) {
        let Inventory { router, sources, .. } = &**self.inventory;
        let discover = async |index: usize| {
            if let Err(error) = self.discover_briefly(index).await {
                tracing::warn!("the routes of {} are left out: {error}", sources[index].mount);
            }
        };
        join_all(router.discovering().map(discover)).await;
    }

    /// Brings the routes that come and go up to date. A source that fails keeps its own.
    pub(crate) async fn rediscover(self) {
        let Inventory { router, sources, .. } = &**self.inventory;
        let changing = router.discovering().filter(|index| {
            let source = &sources[*index];
            self.policy().shows_source(source)
                && source.source.info().discovery.is_some_and(|one| one.routes_change())
        });
        join_all(changing.map(|index| self.discover_briefly(index))).await;
    }

    async fn discover_briefly(self, index: usize) -> Result<()> {
        let Inventory { router, sources, limits, .. } = &**self.inventory;
        let discover = router.discover(index, &sources[index], false);
        with_timeout(DISCOVERY_WAIT.min(limits.timeout), discover).await
    }

    /// Whether `uri` lies in a source that may yet discover a route for it.
    pub(crate) fn may_gain_route(self, uri: &Uri) -> bool {
        let Inventory { router, sources, .. } = &**self.inventory;
        let is_in = |index: usize| uri.starts_with(sources[index].mount.uri());
        router.discovering().any(|index| is_in(index) && router.is_undiscovered(index))
    }
}
