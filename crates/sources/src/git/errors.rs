//! Turns gix errors into errors that are safe to show to a client.

use resourcery_core::Error;

/// Shows the cause only to the operator, because it may name paths and hidden files.
pub(super) fn repo_error(error: impl std::fmt::Display) -> Error {
    let message = "the repository cannot be read here; it may be damaged, a partial clone, or have a sparse index or an object over the limit of 512 MiB";
    Error::failed(message).because(format!("{message}: {error}"))
}
