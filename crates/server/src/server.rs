//! The state that all connections share.

use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{Catalog, Error, Result};
use tokio::sync::watch;

use crate::audit::Access;
use crate::live::Live;
use crate::metrics::Metrics;
use crate::{Audit, Auth};

/// The protocol settings under `[server]`. A config reload does not change them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The server name that clients see.
    pub name: String,
    /// Whether to offer tools, such as `list` and `read`, that give access to the resources.
    pub tools: bool,
    /// `Host` headers to accept over HTTP, besides loopback.
    pub hosts: Vec<String>,
    /// `Origin` headers to accept over HTTP, besides loopback, as [`crate::parse_origin`] returns
    /// them.
    pub origins: Vec<String>,
    /// Whether the server may listen beyond loopback without `[auth]`.
    pub allows_unauthenticated: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "resourcery".to_owned(),
            tools: true,
            hosts: Vec::new(),
            origins: Vec::new(),
            allows_unauthenticated: false,
        }
    }
}

/// The `[auth]` and `[audit]` settings. A config reload may replace them at any time.
#[derive(Clone, Default)]
pub struct Guard {
    /// Set if HTTP callers must authenticate.
    pub auth: Option<Arc<Auth>>,
    /// Set if accesses are logged.
    pub audit: Option<Arc<Audit>>,
}

/// An MCP server for one catalog. Clones share the same state.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    live: Arc<Live>,
    options: Options,
    guard: watch::Sender<Guard>,
    metrics: Metrics,
}

impl Server {
    /// A server that is not yet connected to anything.
    pub fn new(catalog: Catalog, options: Options, guard: Guard) -> Self {
        Self(Arc::new(Shared {
            live: Live::new(catalog),
            options,
            guard: watch::Sender::new(guard),
            metrics: Metrics::default(),
        }))
    }

    /// The served catalog, with its subscriptions. The handle stays valid across config reloads.
    pub fn live(&self) -> &Arc<Live> {
        &self.0.live
    }

    /// A snapshot of the current catalog.
    pub fn catalog(&self) -> Catalog {
        self.0.live.catalog()
    }

    /// The protocol settings.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// Switches to a new config, and ends the streams of callers whose access has changed.
    pub fn replace(&self, catalog: Catalog, guard: Guard) {
        self.0.guard.send_replace(guard);
        self.0.live.replace(catalog);
    }

    /// Fails unless `[auth]` is configured.
    pub fn require_auth(&self) -> Result<()> {
        self.guard().auth.map(drop).ok_or_else(unauthenticated)
    }

    /// The current authentication and audit settings.
    pub fn guard(&self) -> Guard {
        self.0.guard.borrow().clone()
    }

    /// Changes with each config reload.
    pub fn guard_updates(&self) -> watch::Receiver<Guard> {
        self.0.guard.subscribe()
    }

    pub(crate) fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    pub(crate) fn record(&self, access: &Access, time: Duration) {
        self.0.metrics.record(access, time);
        let Access { caller, issuer, method, outcome, bytes, .. } = access;
        let seconds = time.as_secs_f64();
        tracing::debug!(caller, issuer, method, outcome, bytes, seconds, "request");
        if let Some(audit) = self.guard().audit {
            // The URI may hold a secret, in a search query or a filter.
            let uri = access.uri.map(|uri| self.catalog().masked_uri(uri));
            audit.record(&Access { uri: uri.as_deref(), ..*access });
        }
    }
}

fn unauthenticated() -> Error {
    Error::invalid(
        "beyond loopback, anyone could read everything; add [auth] to the config, or if something \
         else keeps strangers out, pass --allow-unauthenticated",
    )
}
