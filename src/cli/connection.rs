//! The server that the commands talk to.
//!
//! The local catalog is reached through MCP too, so that local and `--remote` commands share one
//! code path, and what is printed is what a host would get.

use resourcery_core::{Catalog, Data, Error, Hits, Part, Reply, Uri};
use resourcery_server::Server;
use resourcery_sources::mcp_client::Client;
use serde_json::json;

use super::args::Common;
use super::indexing::read_when_indexed;
use super::{Failure, Outcome, targets};

pub(super) struct Connection {
    pub(super) client: Client,
    /// The server behind the client, unless it is remote.
    local: Option<Server>,
}

impl Connection {
    /// Connects, runs `work`, and closes the connection even if `work` fails.
    pub(super) async fn with<T>(
        common: &Common,
        work: impl AsyncFnOnce(&Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let connection = match &common.remote {
            Some(remote) => Self { client: Client::remote(remote).await?, local: None },
            None => {
                let server = targets::start(common.config.as_deref(), &common.source, false)?;
                let (to_server, from_server) = server.serve_in_process();
                Self {
                    client: Client::in_process(to_server, from_server).await?,
                    local: Some(server),
                }
            }
        };
        let outcome = work(&connection).await;
        connection.client.close().await;
        outcome
    }

    /// As [`Self::read`], for a URI or a path. Also returns the URI that was read.
    pub(super) async fn read_meant(&self, typed: &str) -> (String, Result<Reply, Error>) {
        let outcome = self.read(typed).await;
        match outcome.as_ref().err().and_then(Error::meant) {
            Some(uri) => (uri.to_owned(), self.read(uri).await),
            None => (typed.to_owned(), outcome),
        }
    }

    /// Reads the first part of a resource, or all parts of a folder. A folder's parts are merged
    /// here, since each is a JSON document and they cannot be concatenated.
    async fn read(&self, uri: &str) -> Result<Reply, Error> {
        if Uri::parse(uri).is_ok_and(|uri| uri.scheme() == "search") {
            // A search's `limit` says how many hits are wanted, so do not follow its next part.
            let mut reply = read_when_indexed(&self.client, uri).await?;
            if Hits::of(&reply).is_ok() {
                reply.parts.iter_mut().for_each(|part| part.next = None);
            }
            return Ok(reply);
        }
        let mut reply = self.client.read(uri).await?;
        let Some(mut entries) = reply.next().and_then(|_| reply.folder_entries()) else {
            return Ok(reply);
        };
        while let Some(next) = reply.next() {
            reply = self.client.read(next).await?;
            entries.extend(
                reply
                    .folder_entries()
                    .ok_or_else(|| Error::failed("a part of the folder has no entries"))?,
            );
        }
        let data = Data::Text(json!({ "entries": entries }).to_string());
        Ok(Reply { parts: vec![Part { data, ..reply.parts.remove(0) }], ..reply })
    }

    pub(super) fn local_catalog(&self) -> Option<Catalog> {
        self.local.as_ref().map(Server::catalog)
    }

    /// Whether the server is known to lack the built-in source `name`.
    pub(super) fn lacks_derived(&self, name: &str) -> bool {
        self.local.as_ref().is_some_and(|server| !server.catalog().has_derived(name))
    }

    /// Adds the private reason to a "not found" error. Clients are never told that reason, but the
    /// local user can read the config anyway.
    pub(super) async fn explain(&self, uri: &str, error: Error) -> Failure {
        if let Some(catalog) = self.local_catalog().filter(|_| error.is_not_found())
            && let Err(miss) = catalog.read(uri, catalog.limits().read_budget()).await
            && let Some(reason) = miss.private_reason()
        {
            return Failure::new(format!("{error}\n  ({reason})"));
        }
        error.into()
    }
}
