//! Decodes a commit's author, date and message.

use encoding_rs::{Encoding, UTF_8};
use gix::bstr::BStr;
use gix::objs::CommitRef;
use gix::{Commit, ObjectId};
use resourcery_core::{Column, ColumnType, Result};

use super::errors::repo_error;

/// The columns of a table of commits or references. A tag such as `1.10` is text, not a number.
pub(super) fn columns(names: [&str; 5]) -> Vec<Column> {
    let kind = |name| if name == "date" { ColumnType::Time } else { ColumnType::Text };
    names.map(|name| Column::new(name.into()).of_type(kind(name))).into()
}

pub(super) struct CommitInfo {
    pub(super) author: String,
    pub(super) email: String,
    pub(super) date: String,
    pub(super) message: String,
}

impl CommitInfo {
    pub(super) fn of(commit: &Commit) -> Result<Self> {
        Self::decode(commit.id, &commit.data)
    }

    pub(super) fn decode(id: ObjectId, data: &[u8]) -> Result<Self> {
        let commit = CommitRef::from_bytes(data, id.kind()).map_err(repo_error)?;
        let encoding =
            commit.encoding.and_then(|label| Encoding::for_label(label)).unwrap_or(UTF_8);
        let decode = |bytes: &BStr| encoding.decode_without_bom_handling(bytes).0.into_owned();
        let author = commit.author().map_err(repo_error)?.trim();
        let time = author.time().unwrap_or_default();
        let offset = jiff::tz::Offset::from_seconds(time.offset).unwrap_or(jiff::tz::Offset::UTC);
        let date = jiff::Timestamp::from_second(time.seconds)
            .unwrap_or_default()
            .display_with_offset(offset)
            .to_string();
        Ok(Self {
            author: decode(author.name),
            email: decode(author.email),
            date,
            message: decode(commit.message),
        })
    }

    /// The first paragraph, on one line.
    pub(super) fn subject(&self) -> String {
        let lines = self
            .message
            .trim_start()
            .lines()
            .map(str::trim_end)
            .take_while(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join(" ")
    }
}
