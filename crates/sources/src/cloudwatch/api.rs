//! A client for the two CloudWatch Logs actions that are needed. The AWS SDK is very large.

use std::collections::HashMap;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqsign::SignRequest;
use reqsign::aws::RequestSigner;
use resourcery_core::{Error, ErrorKind, Result, is_loopback_url, with_causes};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::Context;
use crate::aws::{Account, check_endpoint};

const MAX_ATTEMPTS: usize = 7;
/// Waits 50 to 100 ms, then twice as long each time. Jitter keeps throttled requests apart.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_jitter()
    .with_max_times(MAX_ATTEMPTS - 1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// AWS sends at most 1 MB of events, but JSON escapes can make that several times larger.
const MAX_RESPONSE_BYTES: usize = 32 * 1024 * 1024;
/// The largest page size that `DescribeLogStreams` accepts.
const STREAMS_PER_PAGE: usize = 50;

pub(super) struct Api {
    region: Option<String>,
    endpoint: Option<String>,
    variables: HashMap<String, String>,
    session: OnceCell<Session>,
}

struct Session {
    client: reqwest::Client,
    account: Account,
    region: String,
    url: String,
}

#[derive(Deserialize)]
pub(super) struct Stream {
    #[serde(rename = "logStreamName")]
    pub(super) name: String,
    #[serde(rename = "firstEventTimestamp")]
    pub(super) first: Option<i64>,
    #[serde(rename = "lastEventTimestamp")]
    pub(super) last: Option<i64>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Event {
    pub(super) timestamp: i64,
    pub(super) message: String,
    #[serde(default, rename = "logStreamName")]
    pub(super) stream: String,
}

#[derive(Deserialize)]
struct Page<T> {
    #[serde(default = "Vec::new", alias = "events", alias = "logStreams")]
    items: Vec<T>,
    #[serde(rename = "nextToken")]
    next: Option<String>,
}

/// Why one attempt failed.
enum Failure {
    Transient(String),
    Permanent(Error),
}

impl Api {
    pub(super) fn new(
        region: Option<String>,
        endpoint: Option<String>,
        context: &Context,
    ) -> Result<Self> {
        check_endpoint(endpoint.as_deref())?;
        Ok(Self {
            region,
            endpoint,
            variables: context.variables.clone(),
            session: OnceCell::new(),
        })
    }

    /// Up to `limit` streams: by name if `prefix` is given, otherwise the most recent first.
    pub(super) async fn streams(
        &self,
        group: &str,
        prefix: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Stream>> {
        let mut request = match prefix {
            // No stream name can match such a prefix, and AWS would reject the request.
            Some(prefix) if prefix.contains([':', '*']) || prefix.len() > 512 => {
                return Ok(Vec::new());
            }
            Some(prefix) => json!({ "logStreamNamePrefix": prefix }),
            None => json!({ "orderBy": "LastEventTime", "descending": true }),
        };
        request["limit"] = limit.min(STREAMS_PER_PAGE).into();
        let (mut streams, mut token) = (Vec::new(), None);
        loop {
            let page;
            (page, token) =
                self.page("DescribeLogStreams", group, &request, token.as_deref()).await?;
            streams.extend(page);
            if streams.len() >= limit || token.is_none() {
                streams.truncate(limit);
                return Ok(streams);
            }
        }
    }

    /// One page of the events in `start..=end`, and the token of the next.
    pub(super) async fn events(
        &self,
        group: &str,
        stream: Option<&str>,
        (start, end): (i64, i64),
        token: Option<&str>,
    ) -> Result<(Vec<Event>, Option<String>)> {
        let mut request = json!({ "startTime": start, "endTime": end });
        if let Some(stream) = stream {
            request["logStreamNames"] = json!([stream]);
        }
        self.page("FilterLogEvents", group, &request, token).await
    }

    /// An empty page is not the end: only a missing or repeated `nextToken` is.
    async fn page<T: DeserializeOwned>(
        &self,
        action: &str,
        group: &str,
        request: &Value,
        token: Option<&str>,
    ) -> Result<(Vec<T>, Option<String>)> {
        let mut request = request.clone();
        request["logGroupName"] = group.into();
        token.iter().for_each(|token| request["nextToken"] = (*token).into());
        let page: Page<T> =
            serde_json::from_slice(&self.call(action, &request).await?).map_err(|error| {
                Error::failed(format!("CloudWatch's answer makes no sense: {error}"))
            })?;
        Ok((page.items, page.next.filter(|next| token != Some(next))))
    }

    async fn call(&self, action: &str, request: &Value) -> Result<Vec<u8>> {
        let session = self.session.get_or_try_init(|| self.new_session()).await?;
        let send = || session.send(action, request);
        let sent =
            send.retry(BACKOFF).when(|failure| matches!(failure, Failure::Transient(_))).await;
        sent.map_err(|failure| match failure {
            Failure::Permanent(error) => error,
            Failure::Transient(why) => Error::failed(format!(
                "CloudWatch failed {MAX_ATTEMPTS} times ({why}); try again later"
            )),
        })
    }

    async fn new_session(&self) -> Result<Session> {
        let account = Account::new(&self.variables);
        let region = account.region(self.region.as_ref()).await.ok_or_else(|| {
            Error::failed("no region is known; set `region` on the source, as in eu-west-1")
        })?;
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let url =
            self.endpoint.clone().unwrap_or_else(|| format!("https://logs.{region}.{domain}/"));

        let client = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        let client = if is_loopback_url(&url) { client.no_proxy() } else { client };
        let client = client.build().map_err(|error| Error::failed(with_causes(&error)))?;
        Ok(Session { client, account, region, url })
    }
}

impl Session {
    async fn send(&self, action: &str, request: &Value) -> Result<Vec<u8>, Failure> {
        let (body, fail) =
            (request.to_string(), |message: String| Failure::Permanent(Error::failed(message)));
        let unsigned = http::Request::post(&self.url)
            .header("content-type", "application/x-amz-json-1.1")
            .header("x-amz-target", format!("Logs_20140328.{action}"))
            .header("x-amz-content-sha256", reqsign::hash::hex_sha256(body.as_bytes()))
            .body(body);
        let (mut head, body) =
            unsigned.map_err(|error| fail(format!("`endpoint` is no URL: {error}")))?.into_parts();
        let credential = self.account.credential().await.map_err(Failure::Permanent)?;
        RequestSigner::new("logs", &self.region)
            .sign_request(&self.account.context, &mut head, Some(&credential), None)
            .await
            .map_err(|error| fail(format!("cannot sign with the AWS credentials: {error}")))?;

        let transport_failure = |error: reqwest::Error| match error.is_connect() {
            true => fail(format!("cannot reach CloudWatch: {}", with_causes(&error.without_url()))),
            false => Failure::Transient(with_causes(&error.without_url())),
        };
        let signed = http::Request::from_parts(head, body).try_into().map_err(transport_failure)?;
        let (mut response, mut body) =
            (self.client.execute(signed).await.map_err(transport_failure)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(transport_failure)? {
            body.extend(chunk);
            if body.len() > MAX_RESPONSE_BYTES {
                return Err(fail(
                    "the answer is over the limit of 32 MiB, unlike any of CloudWatch's; check `endpoint`".into(),
                ));
            }
        }
        let status = response.status();
        if status.is_success() {
            return Ok(body);
        }

        let error_body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let kind = error_body["__type"]
            .as_str()
            .and_then(|kind| kind.rsplit('#').next())
            .unwrap_or(status.as_str());
        // Keep the first line only: a signature error goes on to echo the session token.
        let message = error_body["message"]
            .as_str()
            .or(error_body["Message"].as_str())
            .and_then(|text| text.lines().next());
        let why = format!("{kind}: {}", message.unwrap_or("no reason given"));
        Err(match kind {
            "ResourceNotFoundException" => {
                let detail = format!("this AWS account has no such log group in {}", self.region);
                let message_for_client =
                    format!("{detail}; check the source's `groups` and `region`");
                let reason = format!("{}: {detail} ({why})", request["logGroupName"]);
                Failure::Permanent(
                    Error::new(ErrorKind::NotFound, message_for_client).because(reason),
                )
            }
            _ if kind.starts_with("Throttl") || status == 429 || status.is_server_error() => {
                Failure::Transient(why)
            }
            _ => fail(format!("CloudWatch refused: {why}")),
        })
    }
}
