//! The `system` source: the state of this machine, or of the container that the server is in.

mod cgroup;
mod measures;

use std::time::Instant;

use async_trait::async_trait;
use resourcery_core::{
    Content, Entry, Error, Item, JSON_TYPE, Rank, Request, Result, Route, Source, Watch, blocking,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Configure, Context};

/// In order of their names.
const ROUTES: [&str; 6] = ["/cpu", "/disks", "/memory", "/network", "/processes", "/status"];

/// A `system` source has no keys of its own.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {}

/// This machine.
pub struct System {
    started: Instant,
}

impl Configure for System {
    type Settings = Settings;

    fn configure(_: Settings, _: &Context) -> Result<Self> {
        // A new config makes a new source, but not a new server.
        static STARTED: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
        Ok(Self { started: *STARTED })
    }
}

#[async_trait]
impl Source for System {
    fn summary(&self) -> String {
        "This machine's status. Below it are cpu, memory, disks, network and processes".to_owned()
    }

    fn routes(&self) -> Vec<Route> {
        [""].into_iter().chain(ROUTES).map(|path| Route::new(path, None)).collect()
    }

    async fn root(&self) -> Result<Entry> {
        Ok(Entry::typed(JSON_TYPE))
    }

    async fn list(&self, after: Rank, limit: usize, _: Option<&Watch>) -> Result<Vec<Entry>> {
        Ok(after.take(ROUTES.map(|route| Entry::named(&route[1..], "Measures", JSON_TYPE)), limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let (route, running) = (request.route.to_owned(), self.started.elapsed());
        let object = |json: serde_json::Value| Content::Item(Item::json(json.to_string()));
        let array = |rows| Content::list(rows, Vec::new());
        blocking(move |_| {
            let content = match route.as_str() {
                "/cpu" => measures::cpu().map(object),
                "/memory" => measures::memory().map(object),
                "/disks" => measures::disks().map(array),
                "/network" => measures::network().map(array),
                "/processes" => measures::processes().map(array),
                _ => measures::status(running).map(object),
            };
            content.map_err(|error| Error::failed(format!("this system does not tell: {error}")))
        })
        .await
    }

    async fn complete(&self, _: Request<'_>, _: &str, _: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
