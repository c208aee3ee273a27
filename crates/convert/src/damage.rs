//! What to say about a file that cannot be read.

use resourcery_core::Error;

pub(crate) const ENCRYPTED_MESSAGE: &str =
    "the document is encrypted; save a copy without its password";

pub(crate) fn damaged_message(error: impl std::fmt::Display) -> String {
    format!("the document is damaged or truncated ({error}); save or download it again")
}

pub(crate) fn damaged(why: impl std::fmt::Display) -> Error {
    Error::invalid(damaged_message(why))
}

pub(crate) fn expansion_message(limit: impl std::fmt::Display) -> String {
    format!("the document expands past a limit ({limit}); split it into several")
}
