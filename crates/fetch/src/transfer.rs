//! Sends one HTTP request, with retries, and reads its body within size and time limits.

use std::net::IpAddr;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, Method};
use reqwest::Client;
use resourcery_core::{Error, FairPool, Result, format_size, is_loopback_url, with_causes};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use url::{Host, Url};

use crate::address::{self, PublicOnlyResolver};
use crate::response::{Response, retry_after};
use crate::{USER_AGENT, host};

const MAX_BODY_BYTES: usize = 64 * 1024 * 1024;
/// Reading the body of an error or a redirect stops at this size.
const MAX_ERROR_BODY_BYTES: usize = 64 * 1024;
const MAX_STALL_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONCURRENT_REQUESTS: usize = 32;
/// Does not apply while the server sends `Retry-After`: then only the deadline ends the retries.
const MAX_ATTEMPTS: u32 = 4;
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_millis(1600))
    .without_max_times();

/// Which HTTP client to use for a host.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClientKind {
    /// For a host in the config. Uses the proxy from the environment or the system, if one is set.
    Configured,
    Loopback,
    /// Never uses a proxy, which would resolve the name itself and skip the address check.
    PublicOnly,
}

pub(crate) struct Transfer {
    /// One per [`ClientKind`], built on first use because that loads the system certificates.
    clients: [OnceCell<Client>; 3],
    permits: FairPool,
    stall_timeout: Duration,
}

impl Transfer {
    pub(crate) fn new(timeout: Duration) -> Self {
        let (clients, permits) = (Default::default(), FairPool::new(MAX_CONCURRENT_REQUESTS));
        Self { clients, permits, stall_timeout: MAX_STALL_TIMEOUT.min(timeout / 2) }
    }

    pub(crate) async fn get(
        &self,
        url: &Url,
        headers: HeaderMap,
        is_configured_host: bool,
        deadline: Instant,
    ) -> Result<Response> {
        let client = self.client(client_kind(url, is_configured_host)?).await?;
        self.retry(url, deadline, || client.get(url.clone()).headers(headers.clone()).send()).await
    }

    /// Sends `body` to a configured host. The request may be repeated.
    pub(crate) async fn send(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &Bytes,
        deadline: Instant,
    ) -> Result<Response> {
        let client = self.client(client_kind(url, true)?).await?;
        let request = || client.request(method.clone(), url.clone()).headers(headers.clone());
        self.retry(url, deadline, || request().body(body.clone()).send()).await
    }

    /// Repeats `send` while a retry may help and fits before `deadline`. Reads the last response.
    async fn retry<F>(&self, url: &Url, deadline: Instant, send: impl Fn() -> F) -> Result<Response>
    where
        F: Future<Output = reqwest::Result<reqwest::Response>>,
    {
        // The permit goes with the result, so it is held while a body is read but not in a delay.
        let attempt = || async {
            let permit = self.permits.acquire(1).await;
            let sent = timeout_at(deadline, send()).await;
            let is_success = matches!(&sent, Ok(Ok(response)) if response.status().is_success());
            if is_success { Ok((sent, permit)) } else { Err((sent, permit)) }
        };
        let mut attempts = 0;
        let retrying = attempt.retry(BACKOFF).adjust(|(sent, _), backoff| {
            attempts += 1;
            let delay = retry_delay(sent.as_ref().ok()?, attempts, backoff?)?;
            (delay < deadline.saturating_duration_since(Instant::now())).then_some(delay)
        });
        let (Ok((sent, _permit)) | Err((sent, _permit))) = retrying.await;
        let sent = sent.map_err(|_| timeout_error(url, "did not answer"))?;
        self.read(url, sent.map_err(|error| connection_error(url, error))?, deadline).await
    }

    async fn read(
        &self,
        url: &Url,
        mut response: reqwest::Response,
        deadline: Instant,
    ) -> Result<Response> {
        let (status, headers) = (response.status(), response.headers().clone());
        let mut result = Response {
            url: url.clone(),
            status,
            headers,
            body: Default::default(),
            fresh_for: Duration::ZERO,
        };
        let fail = |why: String| Err(Error::failed(format!("the answer of {} {why}", host(url))));
        let too_large = || {
            fail(format!(
                "is over the limit of {}, or has no end",
                format_size(MAX_BODY_BYTES as u64)
            ))
        };
        if status.is_success() {
            if result
                .header(CONTENT_TYPE)
                .is_some_and(|value| value.starts_with("text/event-stream"))
            {
                return fail("is an event stream, which has no end".to_owned());
            }
            if let Some(coding) =
                result.header(CONTENT_ENCODING).filter(|coding| is_compression(coding))
            {
                return fail(format!("is compressed with {coding}, and only gzip is read"));
            }
            if response.content_length().is_some_and(|length| length > MAX_BODY_BYTES as u64) {
                return too_large();
            }
        }

        let mut body = Vec::new();
        while status.is_success() || body.len() < MAX_ERROR_BODY_BYTES {
            let stall_deadline = Instant::now() + self.stall_timeout;
            match timeout_at(stall_deadline.min(deadline), response.chunk()).await {
                Ok(Ok(Some(chunk))) if body.len() + chunk.len() > MAX_BODY_BYTES => {
                    return too_large();
                }
                Ok(Ok(Some(chunk))) => body.extend_from_slice(&chunk),
                Ok(Ok(None)) => break,
                _ if !status.is_success() => break,
                Ok(Err(error)) => {
                    return fail(format!(
                        "is truncated or damaged: {}",
                        with_causes(&error.without_url())
                    ));
                }
                Err(_) if stall_deadline < deadline => {
                    return fail(format!("stalled: nothing came for {:.1?}", self.stall_timeout));
                }
                Err(_) => return Err(timeout_error(url, "did not end its answer")),
            }
        }
        body.shrink_to_fit();
        result.body = body.into();
        Ok(result)
    }

    async fn client(&self, kind: ClientKind) -> Result<&Client> {
        let build = || async move {
            let builder = Client::builder()
                .user_agent(format!("{USER_AGENT}/{}", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT);
            let builder = match kind {
                ClientKind::Configured => builder,
                ClientKind::Loopback => builder.no_proxy(),
                ClientKind::PublicOnly => builder.no_proxy().dns_resolver(PublicOnlyResolver),
            };
            builder.build().map_err(|error| {
                Error::failed(format!("HTTP cannot be set up: {}", with_causes(&error)))
            })
        };
        self.clients[kind as usize].get_or_try_init(build).await
    }
}

/// How long to wait before the next attempt, or `None` to give up.
fn retry_delay(
    sent: &reqwest::Result<reqwest::Response>,
    attempts: u32,
    backoff: Duration,
) -> Option<Duration> {
    let is_transient = match sent {
        // The server may have closed a keep-alive connection just as it was reused.
        Err(error) => !error.is_connect(),
        Ok(response) => match (response.status().as_u16(), retry_after(response.headers())) {
            (403 | 429 | 502..=504, Some(requested)) => return Some(requested.max(backoff)),
            (status, _) => matches!(status, 429 | 502..=504),
        },
    };
    (is_transient && attempts < MAX_ATTEMPTS).then_some(backoff)
}

fn client_kind(url: &Url, is_configured_host: bool) -> Result<ClientKind> {
    // An IP literal never reaches the DNS resolver, so it is checked here.
    let literal = match url.host() {
        Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
        _ => None,
    };
    match literal {
        Some(address) if !is_configured_host && !address::is_public(address) => {
            Err(Error::invalid(address::private_address_message(host(url))))
        }
        _ if !is_configured_host => Ok(ClientKind::PublicOnly),
        _ if is_loopback_url(url.as_str()) => Ok(ClientKind::Loopback),
        _ => Ok(ClientKind::Configured),
    }
}

/// Whether `Content-Encoding` still names a compression after gzip was decoded.
/// Unknown values are ignored, because some servers put a charset there.
fn is_compression(codings: &str) -> bool {
    let known = ["br", "compress", "deflate", "gzip", "zstd"];
    let codings = codings.to_ascii_lowercase();
    codings.split(',').any(|coding| known.contains(&coding.trim().trim_start_matches("x-")))
}

fn connection_error(url: &Url, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let cause = match error.is_connect() && error.is_timeout() {
        true => format!("no connection in {CONNECT_TIMEOUT:?}"),
        false => causes.last().unwrap_or(&error).to_string(),
    };
    Error::unreachable(format!("{} cannot be reached: {cause}", host(url)))
}

fn timeout_error(url: &Url, what: &str) -> Error {
    Error::failed(format!(
        "timed out: {} {what} in time; try again, or raise `timeout` under [limits]",
        host(url)
    ))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use resourcery_core::Limits;

    use super::*;
    use crate::Fetcher;

    /// The delays, in tenths of a second, between the requests to a server that always answers
    /// with `status` and `retry_after`. The deadline is 5 s away.
    async fn delays(status: u16, retry_after: Option<&str>) -> Vec<u128> {
        let times = RefCell::new(Vec::<Instant>::new());
        let send = || {
            times.borrow_mut().push(Instant::now());
            let mut response = http::Response::builder().status(status);
            if let Some(value) = retry_after {
                response = response.header("retry-after", value);
            }
            std::future::ready(Ok(reqwest::Response::from(response.body("").unwrap())))
        };
        let (url, timeout) = (Url::parse("http://api.test").unwrap(), Duration::from_secs(5));
        let last = Transfer::new(timeout).retry(&url, Instant::now() + timeout, send).await;
        assert_eq!(last.unwrap().status.as_u16(), status);
        let times = times.into_inner();
        times.windows(2).map(|pair| (pair[1] - pair[0]).as_millis() / 100).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_retry_waits_for_the_backoff_or_for_retry_after() {
        assert_eq!(delays(503, None).await, [1, 2, 4]);
        assert_eq!(delays(429, Some("1")).await, [10, 10, 10, 10]);
        assert_eq!(delays(403, Some("2")).await, [20, 20]);
        assert_eq!(delays(429, Some("0")).await, [1, 2, 4, 8, 16, 16]);
        for (status, retry_after) in [(429, Some("3600")), (403, None), (500, Some("1"))] {
            assert!(delays(status, retry_after).await.is_empty(), "{status}");
        }
    }

    #[tokio::test]
    async fn a_body_that_stops_arriving_is_reported_as_stalled() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = Url::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let mut request = BufReader::new(&stream).lines().map_while(std::io::Result::ok);
            assert!(request.any(|line| line.is_empty()));
            stream.write_all(b"HTTP/1.1 200 X\r\n\r\nx").unwrap();
            stream
        });
        let client = Client::builder().no_proxy().build().unwrap();
        let response = client.get(url.clone()).send().await.unwrap();
        let _open_connection = server.join().unwrap();

        // Paused only now, since a paused clock jumps ahead while the test waits for a socket.
        tokio::time::pause();
        let fetcher =
            Fetcher::new(&Limits { timeout: Duration::from_secs(4), ..Limits::default() });
        let deadline = Instant::now() + fetcher.timeout;
        let error = fetcher.transfer.read(&url, response, deadline).await.err().unwrap();
        assert!(error.to_string().contains("stalled: nothing came for 1.9s"), "{error}");
    }
}
