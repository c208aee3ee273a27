//! Cursors and next-URI tokens.
//!
//! A token holds all its state, so it survives a restart. The checksum catches a token that was
//! mistyped, invented or moved to another URI. It is not a signature: a token only says where to
//! resume, and a reader of one must make sure that a forged place shows nothing more.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Encodes `state` as a URI-safe token that is valid only for `subject`.
pub fn encode(subject: &str, state: &impl Serialize) -> Result<String> {
    let mut bytes =
        postcard::to_allocvec(state).map_err(|error| Error::failed(error.to_string()))?;
    bytes.extend(checksum(subject, &bytes));
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// Decodes a token that [`encode`] made for `subject`. Returns `None` for any other text.
pub fn decode<T: DeserializeOwned>(subject: &str, token: &str) -> Option<T> {
    let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
    let (state, sum) = bytes.split_last_chunk()?;
    (checksum(subject, state) == *sum).then(|| postcard::from_bytes(state).ok())?
}

/// Decodes the cursor that a client sent to continue a list. An empty one counts as none.
pub(crate) fn decode_cursor<T: DeserializeOwned>(
    subject: &str,
    cursor: Option<&str>,
) -> Result<Option<T>> {
    let foreign =
        || Error::invalid("this server did not give out that cursor; list again without one");
    let cursor = cursor.filter(|cursor| !cursor.is_empty());
    cursor.map(|cursor| decode(subject, cursor).ok_or_else(foreign)).transpose()
}

fn checksum(subject: &str, state: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(subject.as_bytes());
    hasher.update(state);
    hasher.finalize().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_decodes_only_unchanged_and_for_its_subject() {
        let token = encode("a", &(7u64, "x")).unwrap();
        assert_eq!(decode("a", &token), Some((7u64, "x".to_owned())));
        assert_eq!(decode::<(u64, String)>("b", &token), None);
        for cut in 0..token.len() {
            assert_eq!(decode::<(u64, String)>("a", &token[..cut]), None);
        }
    }
}
