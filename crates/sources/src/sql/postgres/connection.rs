//! Running statements on one connection.
//!
//! Settings are local to a transaction, never the session's, since a pooler such as PgBouncer
//! hands that session on to others.

use std::collections::HashMap;

use async_trait::async_trait;
use futures::TryStreamExt;
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Row, Statement, Transaction};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::text;
use crate::sql::dialect::Dialect;
use crate::sql::engine::{Connection, Fault, Fetched, MAX_ROW, Origin, Patience, Query, Take};
use crate::sql::statement::is_query;
use crate::sql::value::Value;
use crate::with_causes;

/// The most rows asked for at once.
const MAX_BATCH: u64 = 10_000;
/// The most prepared lookups that one connection keeps.
const MAX_LOOKUPS: usize = 64;
/// Bytes take twice their size as text.
const MAX_ROW_TEXT: usize = 2 * MAX_ROW + 1;

pub(super) struct Client {
    client: tokio_postgres::Client,
    driver: AbortHandle,
    tls: MakeRustlsConnect,
    patience: Patience,
    lookups: HashMap<String, Prepared>,
    is_running: bool,
}

/// The driver asks for values in binary, of which it can read only the types that it knows. So a
/// query is wrapped to give each row as one text, which holds the server's own text of each value.
struct Prepared {
    /// For its columns.
    plain: Statement,
    /// `None` for `EXPLAIN` and `SHOW`, which cannot be wrapped and give text anyway.
    wrapped: Option<Statement>,
}

impl Prepared {
    async fn new(client: &tokio_postgres::Client, sql: &str) -> Result<Self, Fault> {
        let plain = client.prepare(sql).await?;
        if !is_query(sql, Dialect::Postgres) {
            return Ok(Self { plain, wrapped: None });
        }
        let sql =
            format!("SELECT pg_catalog.left(ROW(q.*)::text, {MAX_ROW_TEXT}) FROM ({sql}\n) AS q");
        let wrapped = client.prepare_typed(&sql, plain.params()).await.map_err(|error| {
            // It prepared on its own, so it is one that may only stand alone: one that writes.
            match error.code() {
                Some(&SqlState::FEATURE_NOT_SUPPORTED | &SqlState::SYNTAX_ERROR) => writes(),
                _ => error.into(),
            }
        })?;
        Ok(Self { plain, wrapped: Some(wrapped) })
    }

    fn statement(&self) -> &Statement {
        self.wrapped.as_ref().unwrap_or(&self.plain)
    }

    fn collector(&self, query: &Query) -> Result<Fetched, Fault> {
        if self.plain.params().len() != query.params.len() {
            return Err(Fault::Rejected(
                "the statement has a placeholder that nothing is bound to".into(),
            ));
        }
        let names = self.plain.columns().iter().map(|column| column.name().to_owned());
        Ok(Fetched::new(names.collect(), query.take))
    }

    fn values(&self, row: &Row) -> Result<Vec<Value>, Fault> {
        if self.wrapped.is_none() {
            return texts(row);
        }
        let record: &str = row.try_get(0)?;
        if record.len() >= MAX_ROW_TEXT {
            return Err(Fault::row_too_large());
        }
        let fields = text::fields(record).into_iter().zip(self.plain.columns());
        Ok(fields.map(|(field, column)| text::value(field, column.type_())).collect())
    }
}

fn texts(row: &Row) -> Result<Vec<Value>, Fault> {
    let value = |(index, column): (usize, &tokio_postgres::Column)| {
        Ok(text::value(row.try_get::<_, text::Raw>(index)?.0, column.type_()))
    };
    row.columns().iter().enumerate().map(value).collect()
}

impl Client {
    pub(super) fn new(
        client: tokio_postgres::Client,
        driver: AbortHandle,
        tls: MakeRustlsConnect,
        patience: Patience,
    ) -> Self {
        Self { client, driver, tls, patience, lookups: HashMap::new(), is_running: false }
    }

    async fn read_catalog(&self, query: &Query) -> Result<Fetched, Fault> {
        let params: Vec<_> =
            query.params.iter().map(|value| (value as &(dyn ToSql + Sync), Type::TEXT)).collect();
        // Sent together, these take one round trip. Compiling such queries costs more than it saves.
        let begin = format!("BEGIN READ ONLY; {}; SET LOCAL jit = off", self.limits());
        let (begun, rows, ended) = futures::join!(
            self.client.batch_execute(&begin),
            self.client.query_typed(&query.sql, &params),
            self.client.batch_execute("ROLLBACK"),
        );
        let mut fetched = Fetched::default();
        fetched.rows = begun.and(rows)?.iter().map(texts).collect::<Result<_, _>>()?;
        Ok(ended.map(|()| fetched)?)
    }

    async fn look_up(&mut self, query: &Query) -> Result<Fetched, Fault> {
        // One that fails is not put back, and so is prepared anew.
        let (sql, prepared) = match self.lookups.remove_entry(&query.sql) {
            Some(entry) => entry,
            None => (query.sql.clone(), Prepared::new(&self.client, &query.sql).await?),
        };
        let mut fetched = prepared.collector(query)?;
        let rows = self.client.query_raw(prepared.statement(), &query.params).await?;
        for row in rows.try_collect::<Vec<_>>().await? {
            fetched.push(prepared.values(&row)?)?;
        }
        if self.lookups.len() >= MAX_LOOKUPS {
            self.lookups.clear();
        }
        self.lookups.insert(sql, prepared);
        Ok(fetched)
    }

    async fn run_read_only(&mut self, query: &Query) -> Result<Fetched, Fault> {
        let limits = self.limits();
        let transaction = self.client.build_transaction().read_only(true).start().await?;
        let outcome = fetch(&transaction, &limits, query).await;
        let ended = transaction.rollback().await;
        if matches!(query.origin, Origin::Caller { .. }) {
            // Advisory locks outlast the transaction, and closing takes a moment to free them.
            let _ = self.client.batch_execute("DISCARD ALL").await;
        }
        outcome.and_then(|fetched| Ok(ended.map(|()| fetched)?))
    }

    fn limits(&self) -> String {
        let (statement, lock) =
            (self.patience.statement.as_millis(), self.patience.wait.as_millis());
        format!("SET LOCAL statement_timeout = {statement}; SET LOCAL lock_timeout = {lock}")
    }
}

/// Asks for rows in batches, so that the server makes few more than are wanted.
async fn fetch(
    transaction: &Transaction<'_>,
    limits: &str,
    query: &Query,
) -> Result<Fetched, Fault> {
    transaction.batch_execute(limits).await?;
    let prepared = Prepared::new(transaction.client(), &query.sql).await?;
    let mut fetched = prepared.collector(query)?;
    if matches!(query.take, Take::Columns) {
        return Ok(fetched);
    }
    let portal = transaction.bind_raw(prepared.statement(), &query.params).await?;
    loop {
        let mut left = fetched.appetite().saturating_add(2).min(MAX_BATCH) as i32;
        let mut batch = std::pin::pin!(transaction.query_portal_raw(&portal, left).await?);
        while let Some(row) = batch.try_next().await? {
            left -= 1;
            if !fetched.push(prepared.values(&row)?)? {
                return Ok(fetched);
            }
        }
        if left > 0 {
            return Ok(fetched);
        }
    }
}

#[async_trait]
impl Connection for Client {
    async fn run(&mut self, query: &Query) -> Result<Fetched, Fault> {
        self.is_running = true;
        let outcome = match query.origin {
            Origin::Catalog => self.read_catalog(query).await,
            Origin::Lookup => self.look_up(query).await,
            Origin::Server | Origin::Caller { .. } => self.run_read_only(query).await,
        };
        self.is_running = false;
        outcome
    }

    fn is_usable(&self) -> bool {
        !self.client.is_closed()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| self.is_running)
        else {
            return;
        };
        let (token, tls, driver) =
            (self.client.cancel_token(), self.tls.clone(), self.driver.clone());
        let wait = self.patience.wait;
        runtime.spawn(async move {
            let _ = tokio::time::timeout(wait, token.cancel_query(tls)).await;
            driver.abort();
        });
    }
}

fn writes() -> Fault {
    Fault::Rejected("the database is read-only here, and this statement writes".to_owned())
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else { return Self::Lost(with_causes(&error)) };
        // Its hint and detail are left out, since they may name a hidden column.
        let message = refusal.message().to_owned();
        match refusal.code().code() {
            "42P18" => {
                Self::Rejected(format!("{message}; give the variable a type, as in :name::text"))
            }
            "55P03" => Self::locked(),
            "22P02" | "22003" | "22007" | "22008" | "22009" | "22021" | "22P05" => {
                Self::BadValue(message)
            }
            code if code.starts_with("08") || code.starts_with("57P") => Self::Lost(message),
            code if ["0A", "2", "3", "42", "P0"].iter().any(|class| code.starts_with(class)) => {
                Self::Rejected(message)
            }
            _ => Self::Failed(format!("PostgreSQL failed: {message}")),
        }
    }
}
