//! The engine behind `query:///`, which runs one SELECT across sources.
//!
//! The statement runs in a SQLite connection that has nothing but virtual tables. Each is a URI that
//! is read through the pipeline, so SQLite sees only masked rows that the caller could read anyway.

mod answer;
mod condition;
mod errors;
mod input;
mod limits;
mod math;
mod memory;
mod run;
mod sandbox;
mod spool;
mod statement;
mod stream;
mod sums;
mod times;
mod vtab;

use std::sync::Arc;

use answer::Answer;
use async_trait::async_trait;
use resourcery_core::{Content, Result, SqlEngine, Tables};
use statement::Statement;

struct Sqlite;

/// The engine. Call this before the process opens any SQLite database, so that the memory of each
/// statement can be counted.
pub fn engine() -> Arc<dyn SqlEngine> {
    memory::install();
    Arc::new(Sqlite)
}

#[async_trait]
impl SqlEngine for Sqlite {
    async fn run(&self, sql: &str, tables: &dyn Tables) -> Result<Content> {
        let (statement, columns) = Statement::open(sql, tables).await?;
        Ok(Content::table(Answer::new(statement, &columns)))
    }
}
