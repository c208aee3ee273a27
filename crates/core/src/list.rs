//! Rows that are all in memory already.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Content, Error, Masker, Result, Rows, RowsPart};

struct List {
    rows: Vec<String>,
    notices: Vec<String>,
}

impl Content {
    /// A JSON array, each part of which is valid JSON.
    pub fn list(rows: impl IntoIterator<Item = serde_json::Value>, notices: Vec<String>) -> Self {
        Self::Rows(Arc::new(List {
            rows: rows.into_iter().map(|row| row.to_string()).collect(),
            notices,
        }))
    }
}

#[async_trait]
impl Rows for List {
    async fn part(
        &self,
        after: Option<&[u8]>,
        budget: usize,
        _: Option<&Masker>,
    ) -> Result<RowsPart> {
        // A part continues after the row that has the same first field, which says what it is about.
        let identity = |row: &String| {
            crc32fast::hash(row.split(',').next().unwrap_or(row).as_bytes()).to_le_bytes()
        };
        let start = match after {
            None => 0,
            Some(last) => {
                1 + self.rows.iter().position(|row| identity(row) == last).ok_or_else(|| {
                    Error::invalid(
                        "the list has changed since the previous part; start again without `_part`",
                    )
                })?
            }
        };
        let (rest, mut size) = (&self.rows[start..], 0);
        let fitting = rest.iter().take_while(|row| {
            size += row.len() + 2;
            size <= budget
        });
        let (sent, left) = rest.split_at(fitting.count().max(1).min(rest.len()));
        Ok(RowsPart {
            json: format!("[{}]", sent.join(",\n")),
            next: sent.last().filter(|_| !left.is_empty()).map(|last| identity(last).to_vec()),
            notices: self.notices.clone(),
        })
    }

    async fn version(&self) -> Result<u64> {
        Ok(crc32fast::hash(self.rows.concat().as_bytes()).into())
    }
}
