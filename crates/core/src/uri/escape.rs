//! Percent-encoding and decoding.

use std::borrow::Cow;
use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const NOT_UNRESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The characters that may appear unescaped in a path, and so can act as separators.
const DELIMITERS: &[u8] = b"/:@!$&'()*+,;=";

/// One decoded byte of a path. An escaped delimiter is `Data`, which keeps `a%2Fb` one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    Delimiter(u8),
    Data(u8),
}

impl Unit {
    pub(crate) const SLASH: Self = Self::Delimiter(b'/');
    pub(crate) const COMMA: Self = Self::Delimiter(b',');

    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Delimiter(byte) | Self::Data(byte) => byte,
        }
    }

    /// Treats `,` and `%2C` alike, since clients disagree on escaping. Only `/` stays a delimiter.
    pub(crate) fn canonical(self) -> Self {
        if self == Self::SLASH { self } else { Self::Data(self.byte()) }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Data(byte) if !is_unreserved(byte) => write!(f, "%{byte:02X}"),
            unit => f.write_char(unit.byte().into()),
        }
    }
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)
}

/// Decodes the `%XX` escape at the start of `bytes`, if there is one.
fn escape_at(bytes: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = bytes else { return None };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}

/// Decodes a path once. A stray `%` stands for itself.
pub(crate) fn units(path: &str) -> Vec<Unit> {
    let mut units = Vec::with_capacity(path.len() + 1);
    let mut rest = path.as_bytes();
    while let Some(&byte) = rest.first() {
        let (unit, length) = match escape_at(rest) {
            Some(escaped) => (Unit::Data(escaped), 3),
            None if DELIMITERS.contains(&byte) => (Unit::Delimiter(byte), 1),
            None => (Unit::Data(byte), 1),
        };
        units.push(unit);
        rest = &rest[length..];
    }
    units
}

/// Converts `units` to a string, replacing invalid UTF-8.
pub(crate) fn text(units: &[Unit]) -> String {
    String::from_utf8(units.iter().map(|unit| unit.byte()).collect())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Undoes percent-encoding, once.
pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Escapes all but unreserved characters, so the result is safe in any part of a URI.
pub fn encode(value: &str) -> Cow<'_, str> {
    utf8_percent_encode(value, NOT_UNRESERVED).into()
}

/// Escapes only the characters that are illegal in a URI, and leaves the rest as written.
pub(crate) fn tidy(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut escaped = String::with_capacity(text.len());
    for (at, &byte) in bytes.iter().enumerate() {
        if DELIMITERS.contains(&byte) || byte == b'?' || escape_at(&bytes[at..]).is_some() {
            escaped.push(byte.into());
        } else {
            let _ = write!(escaped, "{}", Unit::Data(byte));
        }
    }
    escaped
}

/// Makes a URI valid under RFC 3986 with the least change to its spelling.
pub fn make_valid(uri: &str) -> String {
    let uri = tidy(uri);
    let Some((scheme, rest)) = uri.split_once(':') else { return uri };
    let Some(rest) = rest.strip_prefix("//") else { return uri };
    // After `//`, the first segment must parse as `user@host:port`. If not, add a third slash.
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.split_once('@').map_or(authority, |(_, host)| host);
    let port = host.split_once(':').map_or("", |(_, port)| port);
    if host.contains('@') || !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("{scheme}:///{rest}");
    }
    uri
}
