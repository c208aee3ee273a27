//! A JSON service that the config names, such as OpenSearch.
//!
//! Nothing is cached and no redirect is followed. A request may be sent twice, so it must be
//! idempotent.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use backon::ExponentialBuilder;
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method};
use resourcery_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use crate::transfer::Transfer;
use crate::{Response, Upstream, host};

/// How background work waits for a service that is busy or has lost a node: about three minutes in all.
pub const PATIENT_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(10))
    .with_max_times(24);

/// The body of a request.
#[derive(Clone)]
pub enum Payload<'a> {
    None,
    Json(&'a Value),
    /// JSON values, each followed by a line break.
    Lines(Bytes),
}

pub struct Endpoint {
    /// Addresses of the same service. There is at least one.
    nodes: Vec<Upstream>,
    /// The index of the node that is tried first.
    preferred: AtomicUsize,
    transfer: Transfer,
}

impl Endpoint {
    /// Connects to nothing. `timeout` is the usual time of a request, and bounds a stalled answer.
    pub fn new(
        urls: &[String],
        headers: &BTreeMap<String, String>,
        timeout: Duration,
    ) -> Result<Self> {
        if urls.is_empty() {
            return Err(Error::invalid("`url` is empty"));
        }
        let nodes = urls.iter().map(|url| Upstream::new(url, headers)).collect::<Result<_>>()?;
        Ok(Self { nodes, preferred: AtomicUsize::new(0), transfer: Transfer::new(timeout) })
    }

    /// The first address's host and port, for messages.
    pub fn host(&self) -> &str {
        host(&self.nodes[0].base)
    }

    /// The configured values to mask wherever they appear.
    pub fn credentials(&self) -> Vec<String> {
        self.nodes.iter().flat_map(Upstream::credentials).collect()
    }

    /// Returns the response whatever its status. `target` is an encoded path below the URL, with any
    /// query. If a node fails, the next one is asked, and is preferred from then on.
    pub async fn send(
        &self,
        method: Method,
        target: &str,
        payload: Payload<'_>,
        deadline: std::time::Instant,
    ) -> Result<Response> {
        let (mime_type, body) = match payload {
            Payload::None => (None, Bytes::new()),
            Payload::Json(json) => (Some("application/json"), json.to_string().into()),
            Payload::Lines(lines) => (Some("application/x-ndjson"), lines),
        };
        let (mut at, mut left) = (self.preferred.load(Ordering::Relaxed), self.nodes.len() as u32);
        loop {
            let (node, now) = (&self.nodes[at], Instant::now());
            let mut headers = node.headers.clone();
            headers.entry(ACCEPT).or_insert(HeaderValue::from_static("application/json"));
            headers.extend(mime_type.map(|name| (CONTENT_TYPE, HeaderValue::from_static(name))));
            // A node that hangs must leave time for the others.
            let share = now + Instant::from(deadline).saturating_duration_since(now) / left;
            let sent = self.transfer.send(&method, &node.url(target), &headers, &body, share).await;
            left -= 1;
            if sent.as_ref().is_ok_and(|response| !matches!(response.status.as_u16(), 502..=504)) {
                self.preferred.store(at, Ordering::Relaxed);
                return sent;
            } else if left == 0 {
                return sent;
            }
            at = (at + 1) % self.nodes.len();
        }
    }

    /// The body of a successful response. An error quotes the response, without configured values.
    pub fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let secrets = Vec::from_iter(self.nodes.iter().flat_map(|node| node.secrets.clone()));
        let response = response.error_for_status(&secrets, None)?;
        serde_json::from_slice(&response.body).map_err(|error| {
            Error::failed(format!(
                "the answer of {} is not the expected JSON, at byte {} of line {}; check `url`",
                host(&response.url),
                error.column(),
                error.line()
            ))
        })
    }
}
