use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::Sender;

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::Value;

static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    Client::builder().no_proxy().tls_certs_only([]).timeout(None).build().unwrap()
});

/// A process that serves HTTP on loopback, until this is dropped.
pub(crate) struct Listening {
    pub(crate) url: String,
    child: Child,
}

impl Listening {
    /// Starts a command that names its URL on standard error.
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line[line.find("http://")?..].to_owned()));
        std::thread::spawn(move || lines.count());
        Self { url: url.expect("the server did not start"), child }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A POST with the headers that every one needs.
pub(crate) fn post(url: &str) -> RequestBuilder {
    CLIENT
        .post(url)
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
}

/// Passes on the messages in a response, which is either JSON or a stream of events.
pub(super) fn forward(response: Response, messages: &Sender<Value>) {
    for line in BufReader::new(response).lines().map_while(Result::ok) {
        if let Ok(message) = serde_json::from_str(line.strip_prefix("data:").unwrap_or(&line))
            && messages.send(message).is_err()
        {
            return;
        }
    }
}
