//! The outside services that `[search]` names. Without any, nothing leaves the process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use resourcery_core::{Error, Problem, Result};

use crate::embeddings::Embedder;
use crate::index::opensearch::{Cluster, Status};

/// Each is an error if the config names it, but with a variable that is not set.
#[derive(Clone, Default)]
pub struct Services {
    pub(crate) cluster: Option<Result<Arc<Cluster>>>,
    pub(crate) embedder: Option<Result<Arc<Embedder>>>,
}

impl Services {
    /// Uses the shared index at `urls`, which differ only in the node. Returns the values to mask.
    pub fn share_index(
        &mut self,
        urls: &[String],
        headers: &BTreeMap<String, String>,
        timeout: Duration,
    ) -> Result<Vec<String>> {
        let cluster = Arc::new(Cluster::new(urls, headers, timeout)?);
        self.cluster = Some(Ok(cluster.clone()));
        Ok(cluster.endpoint.credentials())
    }

    /// Ranks by meaning too. Returns the values to mask.
    pub fn embed_with(
        &mut self,
        url: &str,
        headers: &BTreeMap<String, String>,
        model: String,
    ) -> Result<Vec<String>> {
        let embedder = Arc::new(Embedder::new(url, headers, model)?);
        self.embedder = Some(Ok(embedder.clone()));
        Ok(embedder.endpoint.credentials())
    }

    /// Reaches each service, for `resourcery check`.
    pub async fn check(&self, timeout: Duration) -> Vec<Problem> {
        let (mut problems, deadline) = (Vec::new(), || Instant::now() + timeout);
        if let Some(Ok(cluster)) = &self.cluster {
            let about = |what: &str| format!("the shared index `{}` {what}", cluster.name);
            problems.extend(match Status::read(cluster, deadline()).await {
                Ok(Some(_)) => None,
                Ok(None) => Some(Problem::warning(None, about("is empty; run `resourcery index`"))),
                Err(error) => {
                    Some(Problem::error(None, about(&format!("cannot be searched: {error}"))))
                }
            });
        }
        if let Some(Ok(embedder)) = &self.embedder
            && let Err(error) = embedder.dimensions(deadline()).await
        {
            problems.push(Problem::error(None, format!("embeddings: {error}")));
        }
        problems
    }

    /// Makes ranked search fail, since it would be slow to build an embedded index in place of the shared.
    pub fn disable_index(&mut self, why: String) {
        self.cluster = Some(Err(Error::failed(why)));
    }

    /// Makes ranked search go by words, and say so.
    pub fn disable_embeddings(&mut self, why: String) {
        self.embedder = Some(Err(Error::failed(why)));
    }
}
