//! Asking the endpoint for vectors.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use resourcery_core::{Error, Result, lock};
use resourcery_fetch::{Endpoint, Method, Payload};
use serde::Deserialize;
use serde_json::json;

use crate::vector::Vector;

/// The most that Hugging Face's server takes by default.
const BATCH_TEXTS: usize = 32;
/// More would keep a search waiting at an endpoint that serves one request at a time.
const BATCHES_AT_ONCE: usize = 2;
const BATCH_TIME: Duration = Duration::from_secs(120);
/// How long a search waits for its query's vector, and how long searches then go without the endpoint.
const QUERY_TIME: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_secs(10);
/// Later pages of a search need the same vector.
const CACHED_QUERIES: usize = 64;
/// A text that is refused is cut in half, until it is so short that its length cannot be the cause.
const MIN_CUT_BYTES: usize = 200;

pub(crate) struct Embedder {
    pub(crate) endpoint: Endpoint,
    pub(crate) model: String,
    queries: Mutex<VecDeque<(String, Vector)>>,
    /// When a query last took too long.
    timed_out: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Embedder {
    pub(crate) fn new(
        url: &str,
        headers: &BTreeMap<String, String>,
        model: String,
    ) -> Result<Self> {
        if model.trim().is_empty() {
            return Err(Error::invalid("`model` is empty"));
        }
        // People paste the endpoint's whole address as often as its base.
        let (base, query) = url.trim().split_at(url.trim().find('?').unwrap_or(url.trim().len()));
        let base = base.trim_end_matches('/');
        let base =
            base.strip_suffix("/embeddings").filter(|rest| !rest.ends_with('/')).unwrap_or(base);
        let endpoint = Endpoint::new(&[[base, query].concat()], headers, BATCH_TIME)?;
        Ok(Self { endpoint, model, queries: Mutex::default(), timed_out: Mutex::default() })
    }

    /// The vector of a masked query, by `deadline` at the latest.
    pub(crate) async fn query(&self, text: &str, deadline: Instant) -> Result<Vector> {
        if let Some((_, vector)) = lock(&self.queries).iter().find(|(own, _)| own == text) {
            return Ok(vector.clone());
        }
        let too_slow =
            || Error::failed(format!("{} does not answer in time", self.endpoint.host()));
        if lock(&self.timed_out).is_some_and(|then| then.elapsed() < PAUSE) {
            return Err(too_slow());
        }
        let (texts, deadline) = ([text], deadline.min(Instant::now() + QUERY_TIME));
        let outcome = self.batch(&texts, deadline).await;
        if outcome.is_err() && Instant::now() >= deadline {
            *lock(&self.timed_out) = Some(Instant::now());
            return Err(too_slow());
        }
        let (vector, mut queries) = (outcome?.remove(0), lock(&self.queries));
        queries.push_front((text.to_owned(), vector.clone()));
        queries.truncate(CACHED_QUERIES);
        Ok(vector)
    }

    /// A vector for each of `texts`, which are masked.
    pub(crate) async fn all(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let batches = Vec::from_iter(
            texts
                .chunks(BATCH_TEXTS)
                .map(|texts| async move { self.batch(texts, Instant::now() + BATCH_TIME).await }),
        );
        futures::stream::iter(batches).buffered(BATCHES_AT_ONCE).try_concat().await
    }

    /// Endpoints differ in how much they take, and some refuse a long text instead of cutting it. So what
    /// is refused is sent again in halves.
    pub(crate) async fn batch(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Vector>> {
        let body = json!({ "model": self.model, "input": texts });
        let sent = self.endpoint.send(Method::POST, "/embeddings", Payload::Json(&body), deadline);
        let (response, host) = (sent.await?, self.endpoint.host());
        match (response.status.as_u16(), texts) {
            (400 | 413 | 422 | 500, [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len() / 2);
                let first = Box::pin(self.batch(first, deadline)).await?;
                return Ok([first, Box::pin(self.batch(second, deadline)).await?].concat());
            }
            (400 | 413 | 422 | 500, [text]) if text.len() > MIN_CUT_BYTES => {
                let half = [&text[..text.floor_char_boundary(text.len() / 2)]];
                return Box::pin(self.batch(&half, deadline)).await;
            }
            (404, _) => {
                return Err(Error::failed(format!(
                    "{host} answered 404; check that `url` ends as in /v1, and that it has the model `{}`",
                    self.model
                )));
            }
            _ => {}
        }
        let Embeddings { mut data } = self.endpoint.json(response)?;
        data.sort_by_key(|one| one.index);
        let vectors =
            data.iter().map(|one| Vector::quantize(&one.embedding)).collect::<Option<Vec<_>>>();
        vectors.filter(|all| all.len() == texts.len()).ok_or_else(|| {
            Error::failed(format!("{host} did not give a usable vector for each text"))
        })
    }
}
