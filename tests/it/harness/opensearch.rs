//! The OpenSearch node that `scripts/test` starts.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::blocking::Client;

use super::{ReceivedRequest, Upstream, Value, answer};

static CLIENT: LazyLock<Client> = LazyLock::new(|| Client::builder().no_proxy().build().unwrap());

/// One test's share of the node: the indices whose names start with `name`. They are deleted at the end.
pub(crate) struct OpenSearch {
    pub(crate) name: String,
}

impl OpenSearch {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Self { name: format!("t{}x{}x", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)) }
    }

    pub(crate) fn port() -> u16 {
        let port = std::env::var("RESOURCERY_TEST_OPENSEARCH_PORT");
        port.expect("scripts/test starts OpenSearch").parse().unwrap()
    }

    pub(crate) fn url() -> String {
        format!("http://127.0.0.1:{}", Self::port())
    }

    /// The status and the body of the response.
    pub(crate) fn send(method: &str, target: &str, body: &str) -> (u16, String) {
        let request = CLIENT.request(method.parse().unwrap(), Self::url() + target);
        let request = request.header("content-type", "application/json").body(body.to_owned());
        let response = request.send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    /// The body of a response that must be a success.
    #[track_caller]
    pub(crate) fn ok(method: &str, target: &str, body: &str) -> Value {
        let (status, text) = Self::send(method, target, body);
        assert!(status < 300, "{method} {target}: {text}");
        serde_json::from_str(&text).unwrap()
    }

    /// A proxy that records each request, and passes it on unless `script` answers it.
    pub(crate) fn proxy(
        script: impl Fn(&ReceivedRequest) -> Option<(u16, String)> + Send + Sync + 'static,
    ) -> Upstream {
        Upstream::start(move |asked| {
            let (status, body) = script(asked)
                .unwrap_or_else(|| Self::send(&asked.method, &asked.target, &asked.body));
            answer(status, "Content-Type: application/json\n", body)
        })
    }
}

impl Drop for OpenSearch {
    fn drop(&mut self) {
        let _ = CLIENT.delete(format!("{}/{}*", Self::url(), self.name)).send();
    }
}
