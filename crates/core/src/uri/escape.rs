//! Percent-encoding, in the forms that URIs here need.

use std::borrow::Cow;
use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const NOT_UNRESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What may stand unescaped in a path, and so can carry structure.
const DELIMITERS: &[u8] = b"/:@!$&'()*+,;=";

/// One byte of a path. A delimiter that was escaped is data, which keeps `a%2Fb` one segment.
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

    /// The same, forgetting how it was spelled wherever clients disagree about that.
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

/// The byte that an escape at the start of `bytes` stands for.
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

/// The text that `units` stand for.
pub(crate) fn text(units: &[Unit]) -> String {
    String::from_utf8_lossy(&units.iter().map(|unit| unit.byte()).collect::<Vec<u8>>()).into_owned()
}

/// Undoes percent-encoding, once.
pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Escapes all but unreserved characters, so that the result is data wherever it is put.
pub fn encode(value: &str) -> Cow<'_, str> {
    utf8_percent_encode(value, NOT_UNRESERVED).into()
}

/// Escapes only what no URI may hold, and keeps the rest as it is spelled.
pub(crate) fn tidy(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut tidied = String::with_capacity(text.len());
    for (at, &byte) in bytes.iter().enumerate() {
        if DELIMITERS.contains(&byte) || byte == b'?' || escape_at(&bytes[at..]).is_some() {
            tidied.push(byte.into());
        } else {
            let _ = write!(tidied, "{}", Unit::Data(byte));
        }
    }
    tidied
}

/// Makes a URI valid under RFC 3986 with the least change to its spelling.
pub fn make_valid(uri: &str) -> String {
    let uri = tidy(uri);
    let Some((scheme, rest)) = uri.split_once(':') else { return uri };
    let Some(rest) = rest.strip_prefix("//") else { return uri };
    // After two slashes, the first segment is read as `user@host:port`, which not every name is.
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.split_once('@').map_or(authority, |(_, host)| host);
    let port = host.split_once(':').map_or("", |(_, port)| port);
    if host.contains('@') || !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("{scheme}:///{rest}");
    }
    uri
}
