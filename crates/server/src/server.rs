//! What all connections share.

use std::sync::Arc;

use resourcery_core::{Catalog, Live};

/// The keys under `[server]` that concern the protocol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The name that clients are told.
    pub name: String,
    /// Whether tools mirror the resources.
    pub tools: bool,
    /// The values of `Host` that are accepted over HTTP, besides loopback.
    pub hosts: Vec<String>,
    /// The values of `Origin` that are accepted over HTTP, besides loopback, from [`crate::parse_origin`].
    pub origins: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self { name: "resourcery".to_owned(), tools: true, hosts: Vec::new(), origins: Vec::new() }
    }
}

/// A catalog that speaks the protocol. Clones share it.
#[derive(Clone)]
pub struct Server {
    live: Arc<Live>,
    options: Arc<Options>,
}

impl Server {
    /// A server that is not yet connected to anything.
    pub fn new(live: Arc<Live>, options: Options) -> Self {
        Self { live, options: Arc::new(options) }
    }

    /// What it serves, which may be replaced at any time.
    pub fn live(&self) -> &Arc<Live> {
        &self.live
    }

    /// What it serves now.
    pub fn catalog(&self) -> Catalog {
        self.live.catalog()
    }

    /// How it serves.
    pub fn options(&self) -> &Options {
        &self.options
    }
}
