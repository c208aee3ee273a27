//! The way in for `scripts/fuzz`, which would otherwise need a server.

use std::sync::Arc;
use std::time::Duration;

use http::header::{CONTENT_RANGE, CONTENT_TYPE, LINK};
use http::{HeaderMap, HeaderValue, StatusCode};
use resourcery_core::Cancel;
use resourcery_fetch::Response;
use url::Url;

use super::next::{BodyPaging, Next, Start, next_link};

/// Reads a response with this `body`, and with `header` as the value of each header that we parse.
pub fn parse(header: &str, body: &str) {
    let Ok(url) = Url::parse("https://api.invalid/v1/items?page=1") else { return };
    let value = HeaderValue::from_bytes(header.as_bytes()).unwrap_or(HeaderValue::from_static(""));
    let names = [LINK, CONTENT_RANGE, CONTENT_TYPE];
    let response = Response {
        url: url.clone(),
        status: StatusCode::OK,
        headers: HeaderMap::from_iter(names.map(|name| (name, value.clone()))),
        body: body.to_owned().into(),
        fresh_for: Duration::ZERO,
    };
    next_link(&response);
    for keys in [
        [None, None, None],
        [Some("links.next"), None, None],
        [Some("$.data[-1].id"), Some("page"), Some("has_more")],
    ] {
        let [next, param, condition] = keys.map(|key| key.map(str::to_owned));
        let paging = BodyPaging::new(next, param, condition).expect("fixed keys").map(Arc::new);
        let start = Start { url: url.clone(), collection: Some("items".into()), paging };
        if let Ok(Next::Page(next)) = start.next_in_body(&response, &Cancel::default()) {
            assert!(keys[1].is_none() || next.path() == url.path(), "a cursor leads to {next}");
        }
    }
    response.into_item();
}
