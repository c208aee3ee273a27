//! An HTTP response, and its conversion to an item or an error.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::header::{CONTENT_RANGE, CONTENT_TYPE, HeaderName, LAST_MODIFIED, LOCATION, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use resourcery_core::{
    Body, CONFIGURED_MARKER, Error, ErrorKind, Item, Masker, PLAIN_TYPE, Result, Syntax,
    encoding_for,
};
use url::Url;

use crate::host;

/// How much of the response body an error message quotes.
const MAX_EXCERPT_CHARS: usize = 300;
/// These types say nothing about the content, so they are ignored.
const GENERIC_MIME_TYPES: [&str; 5] = [
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/zip",
    "application/force-download",
];

#[derive(Clone)]
pub struct Response {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// How much longer the cache headers allow the response to be reused.
    pub fresh_for: Duration,
}

impl Response {
    pub fn header(&self, name: HeaderName) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Approximate size in memory, in bytes.
    pub(crate) fn weight(&self) -> u32 {
        u32::try_from(self.body.len() + 4096).unwrap_or(u32::MAX)
    }

    pub fn redirect_target(&self) -> Option<Url> {
        let is_redirect = matches!(self.status.as_u16(), 301..=303 | 307 | 308);
        self.url.join(self.header(LOCATION).filter(|_| is_redirect)?).ok()
    }

    /// The range of a partial response, such as `bytes 0-99/500` or `0-24/3573`.
    /// APIs such as PostgREST use the second form for rows, even with status 200.
    fn partial_range(&self) -> Option<&str> {
        let range = self.header(CONTENT_RANGE).map(str::trim).filter(|_| self.status.is_success());
        let is_whole = range.and_then(|range| {
            let (span, total) = range.rsplit([' ', '=']).next()?.split_once('/')?;
            let (first, last) = span.split_once('-')?;
            let [first, last, total] =
                [first, last, total].map(|number| number.parse::<u64>().ok());
            Some(first? == 0 && last?.saturating_add(1) >= total?)
        });
        let is_partial =
            is_whole.map_or(self.status == StatusCode::PARTIAL_CONTENT, |whole| !whole);
        is_partial.then(|| range.unwrap_or("bytes unknown"))
    }

    /// Fails on a partial byte range. A partial range of rows is usable and only gets a notice.
    pub(crate) fn reject_partial_bytes(&self) -> Result<()> {
        match self.partial_range().filter(|range| range.to_ascii_lowercase().starts_with("bytes")) {
            Some(range) => Err(Error::failed(format!(
                "{} answered {} with only a part ({range:.80}), though the whole was asked for; try again",
                host(&self.url),
                self.status
            ))),
            None => Ok(()),
        }
    }

    /// A warning if a successful response may be incomplete.
    fn notice(&self) -> Option<String> {
        match self.partial_range() {
            Some(range) => Some(format!(
                "The server sent only a part ({range:.80}). For the rest, use its own parameters for paging."
            )),
            None => (self.status == StatusCode::ACCEPTED).then(|| {
                "The server answered 202 Accepted, so the result may not be ready; read it again later.".to_owned()
            }),
        }
    }

    /// Fails unless the status is 2xx. Servers echo requests, so the error masks `secrets`.
    pub fn error_for_status(self, secrets: &[String], masker: Option<&Masker>) -> Result<Self> {
        if self.status.is_success() {
            return Ok(self);
        }
        let status = format!("{} answered {}", host(&self.url), self.status);
        if matches!(self.status, StatusCode::NOT_FOUND | StatusCode::GONE) {
            let detail = format!("the server behind it answered {}", self.status);
            return Err(Error::new(ErrorKind::NotFound, detail).because(status));
        }
        let body = String::from_utf8_lossy(&self.body).replace("\\/", "/");
        let body =
            secrets.iter().fold(body, |body, secret| body.replace(secret, CONFIGURED_MARKER));
        let body = masker.map(|masker| masker.mask(&body, &Syntax::Prose)).unwrap_or(body);
        let is_html = self.header(CONTENT_TYPE).is_some_and(|value| value.contains("html"));
        let body = if is_html { strip_html(&body) } else { body };
        let words =
            body.split(|character: char| character.is_whitespace() || character.is_control());
        let excerpt = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let excerpt = match excerpt.char_indices().nth(MAX_EXCERPT_CHARS) {
            Some((end, _)) => format!(": {}…", &excerpt[..end]),
            None if excerpt.is_empty() => String::new(),
            None => format!(": {excerpt}"),
        };
        let wait = retry_after(&self.headers)
            .map(|wait| format!(", and asks to be tried again in {} s", wait.as_secs()));
        Err(Error::failed(format!("{status}{}{excerpt}", wait.unwrap_or_default())))
    }

    pub fn into_item(self) -> Item {
        let content_type = self.header(CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
        let mut parts = content_type.split(';').map(str::trim);
        let mime_type = parts.next().filter(|value| !GENERIC_MIME_TYPES.contains(value));
        let charset = parts.find_map(|part| part.strip_prefix("charset="));
        // Ignore the file name of an HTML response: a web page at `notes.md` is not Markdown.
        let name = self.url.path_segments().and_then(|mut segments| segments.next_back());
        let name = name.filter(|_| {
            mime_type.is_none_or(|value| value == PLAIN_TYPE || !value.contains("html"))
        });
        let mut address = self.url.clone();
        let _ = (address.set_username(""), address.set_password(None), address.set_query(None));
        Item {
            name: name.unwrap_or_default().to_owned(),
            mime_type: mime_type.map(str::to_owned),
            encoding: charset.and_then(|label| encoding_for(label.trim_matches(['"', '\''])).ok()),
            modified: self
                .header(LAST_MODIFIED)
                .and_then(|date| httpdate::parse_http_date(date).ok()),
            address: Some(address.into()),
            fresh_for: self.fresh_for,
            notices: Vec::from_iter(self.notice()),
            ..Item::new(Body::bytes(self.body))
        }
    }
}

/// The delay in `Retry-After`, which holds either seconds or a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || {
        Some(
            httpdate::parse_http_date(value)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// The approximate visible text of an HTML error page.
fn strip_html(html: &str) -> String {
    let tagged = html.split('<').map(|piece| piece.split_once('>').unwrap_or(("", piece)));
    let visible = tagged.filter(|(tag, _)| !tag.starts_with("style") && !tag.starts_with("script"));
    visible.map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}
