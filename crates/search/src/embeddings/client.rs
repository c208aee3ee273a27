//! Asking the endpoint for vectors.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use futures::{StreamExt, TryStreamExt};
use resourcery_core::{Error, Result, lock};
use resourcery_fetch::{Endpoint, Method, PATIENT_BACKOFF, Payload, Response};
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
        let deadline = deadline.min(Instant::now() + QUERY_TIME);
        let outcome = self.one(text, deadline).await;
        if outcome.is_err() && Instant::now() >= deadline {
            *lock(&self.timed_out) = Some(Instant::now());
            return Err(too_slow());
        }
        let (vector, mut queries) = (outcome?, lock(&self.queries));
        queries.push_front((text.to_owned(), vector.clone()));
        queries.truncate(CACHED_QUERIES);
        Ok(vector)
    }

    /// The vector of one text, from one request.
    async fn one(&self, text: &str, deadline: Instant) -> Result<Vector> {
        let mut vectors = self.vectors(self.send(&[text], deadline).await?, 1)?;
        let unusable = || Error::failed(format!("{} gave no usable vector", self.endpoint.host()));
        vectors.pop().flatten().ok_or_else(unusable)
    }

    /// Tries the endpoint, and returns the length of its vectors.
    pub(crate) async fn dimensions(&self, deadline: Instant) -> Result<usize> {
        self.one("dimensions", deadline).await.map(|vector| vector.values().len())
    }

    /// A vector for each of `texts`, which are masked, or `None` if the endpoint fails on that text alone.
    pub(crate) async fn all(&self, texts: &[&str]) -> Result<Vec<Option<Vector>>> {
        let batches = Vec::from_iter(texts.chunks(BATCH_TEXTS).map(|texts| self.batch(texts)));
        futures::stream::iter(batches).buffered(BATCHES_AT_ONCE).try_concat().await
    }

    /// Endpoints differ in how much they take, and some refuse a long text instead of cutting it. So what
    /// is refused is sent again in halves.
    async fn batch(&self, texts: &[&str]) -> Result<Vec<Option<Vector>>> {
        let deadline = || Instant::now() + BATCH_TIME;
        let (mut delays, mut response) =
            (PATIENT_BACKOFF.build(), self.send(texts, deadline()).await?);
        while let Some(delay) = delays.next().filter(|_| response.status == 429) {
            tokio::time::sleep(delay).await;
            response = self.send(texts, deadline()).await?;
        }
        let vectors = match (response.status.as_u16(), texts) {
            (400 | 413 | 422 | 500, [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len() / 2);
                let first = Box::pin(self.batch(first)).await?;
                return Ok([first, Box::pin(self.batch(second)).await?].concat());
            }
            (400 | 413 | 422 | 500, [text]) if text.len() > MIN_CUT_BYTES => {
                return Box::pin(self.batch(&[&text[..text.floor_char_boundary(text.len() / 2)]]))
                    .await;
            }
            (400 | 413 | 422 | 500, _) => vec![None],
            _ => self.vectors(response, texts.len())?,
        };
        if vectors.contains(&None) {
            // The text is to blame only if the endpoint takes another.
            self.dimensions(deadline()).await?;
        }
        Ok(vectors)
    }

    async fn send(&self, texts: &[&str], deadline: Instant) -> Result<Response> {
        let body = json!({ "model": self.model, "input": texts });
        self.endpoint.send(Method::POST, "/embeddings", Payload::Json(&body), deadline).await
    }

    fn vectors(&self, response: Response, count: usize) -> Result<Vec<Option<Vector>>> {
        let (host, model) = (self.endpoint.host(), &self.model);
        if response.status == 404 {
            return Err(Error::failed(format!(
                "{host} answered 404; check that `url` ends as in /v1, and that it has the model `{model}`"
            )));
        }
        let Embeddings { mut data } = self.endpoint.json(response)?;
        if data.len() != count {
            return Err(Error::failed(format!(
                "{host} gave {} vectors for {count} texts",
                data.len()
            )));
        }
        data.sort_by_key(|one| one.index);
        Ok(data.iter().map(|one| Vector::quantize(&one.embedding)).collect())
    }
}
