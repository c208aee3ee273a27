//! The one error type.

use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Nothing is there, or nothing that the caller may see.
    NotFound,
    /// The request has to change.
    Invalid,
    /// The request is fine, but could not be carried out.
    Failed,
}

/// A failure, with a message that says what to do next.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    private_reason: Option<String>,
    detail: Option<Detail>,
    is_final: bool,
}

/// Causes that the pipeline itself reacts to.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Detail {
    TooLarge,
    NotSearched,
    Unreachable,
    /// What was not found is this URI, which a statement names as a table.
    MissingTable(String),
    /// What was asked for is another way to write this URI.
    Meant(String),
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), private_reason: None, detail: None, is_final: false }
    }

    /// A missing resource. The catalog writes the message, so that hidden and missing look alike.
    pub fn not_found() -> Self {
        Self::new(ErrorKind::NotFound, "")
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// A request for all of something that is too large to hold.
    pub(crate) fn too_large(message: impl Into<String>) -> Self {
        Self { detail: Some(Detail::TooLarge), ..Self::invalid(message) }
    }

    /// Whether something was too large to hold in memory at once.
    pub fn is_too_large(&self) -> bool {
        self.detail == Some(Detail::TooLarge)
    }

    /// A failure to connect to a server.
    pub fn unreachable(message: impl Into<String>) -> Self {
        Self { detail: Some(Detail::Unreachable), ..Self::failed(message) }
    }

    pub fn is_unreachable(&self) -> bool {
        self.detail == Some(Detail::Unreachable)
    }

    /// What a read for search gets from a source or resource that is not searched.
    pub(crate) fn not_searched() -> Self {
        Self { detail: Some(Detail::NotSearched), ..Self::not_found() }
    }

    /// Whether this miss only means that search may not read the resource.
    pub fn is_not_searched(&self) -> bool {
        self.detail == Some(Detail::NotSearched)
    }

    /// Says that this miss is that of a statement's table, unless it is of one further in.
    pub(crate) fn of_table(mut self, uri: &str) -> Self {
        self.detail.get_or_insert_with(|| Detail::MissingTable(uri.to_owned()));
        self
    }

    pub(crate) fn missing_table(&self) -> Option<&str> {
        if let Some(Detail::MissingTable(uri)) = &self.detail { Some(uri) } else { None }
    }

    pub fn with_meant(self, uri: String) -> Self {
        Self { detail: Some(Detail::Meant(uri)), ..self }
    }

    /// The URI to read instead, if what was asked for is a path or ends in a line number.
    pub fn meant(&self) -> Option<&str> {
        if let Some(Detail::Meant(uri)) = &self.detail { Some(uri) } else { None }
    }

    /// The next-URI no longer fits the content.
    pub fn changed() -> Self {
        Self::invalid(
            "the content has changed since the previous part was read; start again without `_part`",
        )
    }

    /// Adds a reason for the operator, such as why a file is hidden. No client is ever sent it.
    pub fn because(mut self, reason: impl Into<String>) -> Self {
        self.private_reason = Some(reason.into());
        self
    }

    /// Says that the source's other routes for the same URI must not be tried.
    pub fn into_final(self) -> Self {
        Self { is_final: true, ..self }
    }

    pub fn is_final(&self) -> bool {
        self.is_final
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn is_not_found(&self) -> bool {
        self.kind == ErrorKind::NotFound
    }

    /// Whether the resource was not found, with no reason for the caller.
    pub fn is_bare(&self) -> bool {
        self.is_not_found() && self.message.is_empty()
    }

    pub fn private_reason(&self) -> Option<&str> {
        self.private_reason.as_deref()
    }

    /// The private reason, or else the message. For the operator only.
    pub fn explain(&self) -> String {
        self.private_reason.clone().unwrap_or_else(|| self.to_string())
    }

    pub(crate) fn map_message(mut self, change: impl FnOnce(&str) -> String) -> Self {
        self.message = change(&self.message);
        self
    }
}

/// An error's message, followed by the message of each cause that it does not already include.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        if !text.contains(&cause.to_string()) {
            text += &format!(": {cause}");
        }
    }
    text
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.message.is_empty() { "not found" } else { &self.message })
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::failed(format!("could not be read: {error}")))
    }
}
