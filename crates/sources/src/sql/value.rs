//! One value of a row, or one that is bound to a statement.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

/// Many JSON readers hold numbers as doubles, which lose the digits of integers past this.
const LARGEST_EXACT: u64 = 1 << 53;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Value {
    Null,
    Integer(i64),
    Real(f64),
    /// Text, a decimal, a time, or the engine's text for any other type.
    Text(String),
    Bytes(Vec<u8>),
    /// Valid JSON, kept as text so that no number in it loses a digit.
    Json(String),
}

impl Value {
    /// `Json` if `text` is that, and otherwise `Text`.
    pub(super) fn json_or_text(text: String) -> Self {
        match serde_json::from_str::<serde::de::IgnoredAny>(&text) {
            Ok(_) => Self::Json(text),
            Err(_) => Self::Text(text),
        }
    }

    pub(super) fn from_base64(text: &str) -> Option<Self> {
        STANDARD.decode(text).ok().map(Self::Bytes)
    }

    pub(super) fn write_json(&self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail.
        let _ = match self {
            Self::Null => serde_json::to_writer(out, &()),
            Self::Integer(number) if number.unsigned_abs() <= LARGEST_EXACT => {
                serde_json::to_writer(out, number)
            }
            Self::Real(number) if number.is_finite() => serde_json::to_writer(out, number),
            Self::Text(text) => serde_json::to_writer(out, text),
            Self::Json(json) => {
                // In valid JSON a line end is only ever white space, and a row must stay one line.
                return out.extend(json.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
            }
            other => serde_json::to_writer(out, &other.text()),
        };
    }

    /// As it is written in a key or a filter.
    pub(super) fn text(&self) -> Option<String> {
        Some(match self {
            Self::Null => return None,
            Self::Integer(number) => number.to_string(),
            Self::Real(number) => number.to_string().replace("inf", "Infinity"),
            Self::Text(text) | Self::Json(text) => text.clone(),
            Self::Bytes(bytes) => STANDARD.encode(bytes),
        })
    }

    /// For the catalog, where one engine's `1` is another's `true`.
    pub(super) fn is_true(&self) -> bool {
        matches!(self.text().as_deref(), Some("1" | "true"))
    }

    /// The least that it takes in JSON.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) | Self::Real(_) => 1,
            Self::Text(text) | Self::Json(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}
