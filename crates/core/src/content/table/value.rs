//! The value of one cell.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::Json;

/// Many JSON readers hold numbers as doubles, which lose the digits of integers past this.
pub(super) const MAX_EXACT_INTEGER: u64 = 1 << 53;

/// A cell of a row, or a value that is bound to a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    /// Text, a decimal, a time, or a database's text for any other type.
    Text(String),
    /// Binary data, written as base64.
    Bytes(Vec<u8>),
    /// Valid JSON, kept as text so that no number in it loses a digit.
    Json(String),
}

impl Value {
    pub fn json_or_text(text: String) -> Self {
        if Json::is_valid(&text) { Self::Json(text) } else { Self::Text(text) }
    }

    pub fn from_base64(text: &str) -> Option<Self> {
        STANDARD.decode(text).ok().map(Self::Bytes)
    }

    pub fn write_json(&self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail.
        let _ = match self {
            Self::Null => serde_json::to_writer(out, &()),
            Self::Integer(number) if number.unsigned_abs() <= MAX_EXACT_INTEGER => {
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

    /// The value as it is written in a key or a filter, unless it is null.
    pub fn text(&self) -> Option<String> {
        Some(match self {
            Self::Null => return None,
            Self::Integer(number) => number.to_string(),
            Self::Real(number) => number.to_string().replace("inf", "Infinity"),
            Self::Text(text) | Self::Json(text) => text.clone(),
            Self::Bytes(bytes) => STANDARD.encode(bytes),
        })
    }

    /// Whether the value is `true`, or `1` as some databases write that.
    pub fn is_true(&self) -> bool {
        matches!(self.text().as_deref(), Some("1" | "true"))
    }

    /// A lower bound for its size in JSON.
    pub fn size(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) | Self::Real(_) => 1,
            Self::Text(text) | Self::Json(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}
