//! Scratch folders, and a bare JSON-RPC client that shows exactly what is on the wire.

mod aws;
mod database;
mod http;
mod opensearch;
mod process;
mod relay;
mod scratch;
mod session;
mod trace;
mod updates;
mod upstream;

pub(crate) use aws::moto;
pub(crate) use database::{Database, Engine};
pub(crate) use http::{Listening, get, options, post, post_as, put, stateless};
pub(crate) use opensearch::OpenSearch;
#[cfg(unix)]
pub(crate) use process::signal;
#[cfg(target_os = "linux")]
pub(crate) use process::suspend;
pub(crate) use process::{Lines, Process};
pub(crate) use relay::Relay;
pub(crate) use scratch::{CACHES, Run, Scratch, repository};
pub(crate) use serde_json::{Value, json};
pub(crate) use session::{ERAS, LEGACY, MODERN, PATIENCE, Session, next_uri, notices};
pub(crate) use trace::Trace;
pub(crate) use upstream::{Nginx, ReceivedRequest, Upstream, answer};

/// A PNG of one pixel.
pub(crate) const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\
    \0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01\x48\xaf\xa4\x71\0\0\0\0IEND\xaeB`\x82";

/// A config with the folder `docs` as a source. Keys appended to it belong to that source.
pub(crate) const DOCS: &str = "[sources.docs]\nkind = 'files'\npath = 'docs'\n";

/// `name` without the characters that this system forbids in a file's name.
pub(crate) fn file_name(name: &str) -> String {
    name.replace(|one| cfg!(windows) && r#"<>:"|?*"#.contains(one), "")
}

/// `line 1` to `line COUNT`, each with its line end.
pub(crate) fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

/// The text of `key` in each object of an array.
pub(crate) fn column(array: &Value, key: &str) -> Vec<String> {
    array.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// Polls until `holds` is true. For state changes that send no event.
#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[track_caller]
pub(crate) fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected `{part}` in:\n{}", text.as_ref());
}

#[track_caller]
pub(crate) fn assert_lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "did not expect `{part}` in:\n{}", text.as_ref());
}
