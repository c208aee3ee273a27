//! The `http` and `web` sources.

mod api;
mod openapi;
mod paging;
mod proxy;
mod transfer;
mod web;

use crate::behaviour::{Fixture, HIDDEN, PART, long_text};
use crate::harness::*;

const JSON: &str = "Content-Type: application/json\n";
const HTML: &str = "Content-Type: text/html\n";

/// Keys at the start of `extra_config` belong to the source.
fn api(url: &str, extra_config: &str) -> Scratch {
    Scratch::with(&format!("[sources.api]\nkind = 'http'\nurl = '{url}'\n{extra_config}"), &[])
}

pub(crate) fn fixture() -> Fixture {
    let upstream = Upstream::start(|asked| match asked.target.as_str() {
        "/v1/long" => answer(200, "", long_text()),
        target if target.starts_with("/v1/items/") && !target.contains("..") => {
            answer(200, JSON, "{}")
        }
        _ => answer(200, "", HIDDEN),
    });
    let scratch = api(
        &format!("{}/v1", upstream.url),
        &format!("paths = ['/long', '/items/{{id}}']\n[limits]\nread = {PART}"),
    );
    let hidden =
        ["api:///admin", "api:///items/..", "api:///items/..%2Fadmin", "api:///items/%2E%2E;"];
    Fixture {
        session: scratch.serve(),
        listed: 2,
        long: ("api:///long", long_text()),
        hidden: hidden.map(String::from).into(),
        _scratch: Some(scratch),
    }
}
