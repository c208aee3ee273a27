//! Running a statement in a transaction, without a named prepared statement.
//!
//! A named statement belongs to the server's session, which a pooler such as PgBouncer gives to
//! other clients. The driver names every statement that it prepares, and prepares more of its own
//! when a result has a user-defined type. A cursor ends with its transaction, so this module uses
//! cursors, and never lets the driver see the types of a query's columns.

use std::pin::pin;

use futures::TryStreamExt;
use tokio_postgres::types::{Kind, Oid, ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::record;
use super::text::Parameter;
use crate::sql::dialect::Dialect;
use crate::sql::engine::{EngineError, Fetched, Query, Take};
use crate::sql::statement::is_query;

const MAX_BATCH_ROWS: u64 = 10_000;

type Params<'a> = [(&'a (dyn ToSql + Sync), Type)];

/// Fetches in batches, so that the server produces few more rows than are needed.
pub(super) async fn fetch(client: &Client, query: &Query) -> Result<Fetched, EngineError> {
    // The server infers the type of each parameter from the statement.
    let values = Vec::from_iter(query.params.iter().map(Parameter));
    let params: Vec<_> =
        values.iter().map(|value| (value as &(dyn ToSql + Sync), Type::UNKNOWN)).collect();
    if !is_query(&query.sql, Dialect::Postgres) {
        return fetch_text(client, query, &params).await;
    }
    let names = column_names(client, &query.sql, &params).await?;
    let count = names.len();
    let mut fetched = Fetched::new(names, &query.take)?;
    if matches!(query.take, Take::Columns) {
        return Ok(fetched);
    }

    let declare = format!("DECLARE result NO SCROLL CURSOR FOR {}", record::wrap(&query.sql));
    let (declared, types) = futures::join!(
        client.execute_typed(&declare, &params),
        column_types(client, &query.sql, &params, count),
    );
    declared?;
    let types = types?;
    fetched.types.extend(types.iter().map(|kind| match kind.kind() {
        Kind::Array(_) => "array".to_owned(),
        _ => kind.name().to_owned(),
    }));
    loop {
        let mut left = fetched.estimate_rows_wanted().saturating_add(2).min(MAX_BATCH_ROWS);
        let (next, no_params) = (format!("FETCH {left} FROM result"), Vec::<(i32, Type)>::new());
        let mut batch = pin!(client.query_typed_raw(&next, no_params).await?);
        while let Some(row) = batch.try_next().await? {
            left -= 1;
            if !fetched.push(record::unwrap(&row, &types)?)? {
                return Ok(fetched);
            }
            if fetched.has_full_part() {
                fetched.send_part().await?;
            }
        }
        if left > 0 {
            return Ok(fetched);
        }
    }
}

/// Runs a statement to its end. Unlike a cursor, that lets the server use parallel workers.
pub(super) async fn fetch_at_once(client: &Client, query: &Query) -> Result<Fetched, EngineError> {
    let params = query.params.iter().map(|value| (Parameter(value), Type::UNKNOWN));
    let mut rows = pin!(client.query_typed_raw(&record::wrap(&query.sql), params).await?);
    let mut fetched = Fetched::new(Vec::new(), &query.take)?;
    while let Some(row) = rows.try_next().await? {
        if !fetched.push(record::unwrap(&row, std::iter::repeat(&Type::TEXT))?)? {
            break;
        }
    }
    Ok(fetched)
}

/// For `EXPLAIN` and `SHOW`, which cannot run in a cursor and return only a little text.
async fn fetch_text(
    client: &Client,
    query: &Query,
    params: &Params<'_>,
) -> Result<Fetched, EngineError> {
    let rows = client.query_typed(&query.sql, params).await?;
    let columns = rows.iter().take(1).flat_map(|row| row.columns());
    let mut fetched =
        Fetched::new(columns.map(|column| column.name().to_owned()).collect(), &query.take)?;
    for row in &rows {
        if !fetched.push(record::texts(row)?)? {
            break;
        }
    }
    Ok(fetched)
}

/// Plans `sql` without running it. Errors in the statement surface here.
async fn column_names(
    client: &Client,
    sql: &str,
    params: &Params<'_>,
) -> Result<Vec<String>, EngineError> {
    let declare = format!("DECLARE names NO SCROLL CURSOR FOR {sql}");
    let (declared, messages) = futures::join!(
        client.execute_typed(&declare, params),
        client.simple_query("FETCH 0 FROM names"),
    );
    declared.map_err(|error| match error.as_db_error() {
        Some(db_error) if is_write_error(db_error.message()) => EngineError::statement_writes(),
        _ => error.into(),
    })?;
    let names = messages?.into_iter().find_map(|message| match message {
        SimpleQueryMessage::RowDescription(columns) => {
            Some(columns.iter().map(|column| column.name().to_owned()).collect())
        }
        _ => None,
    });
    Ok(names.unwrap_or_default())
}

/// Whether a cursor was refused because its statement writes, as in `WITH x AS (…) UPDATE …`.
fn is_write_error(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    let is_near = |word: &&str| message.ends_with(&format!("near \"{word}\""));
    message.contains("data-modifying")
        || message.contains("select ... into")
        || ["insert", "update", "delete", "merge"].iter().any(is_near)
}

/// Finds column types without running `sql`: `LEFT JOIN ... ON false` gives a row of typed nulls.
async fn column_types(
    client: &Client,
    sql: &str,
    params: &Params<'_>,
    count: usize,
) -> Result<Vec<Type>, EngineError> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let list = |item: fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(", ");
    let sql = format!(
        "SELECT {} FROM (SELECT) AS one LEFT JOIN ({sql}\n) AS q ({}) ON false",
        list(|index| format!("pg_catalog.pg_typeof(c{index})::pg_catalog.oid")),
        list(|index| format!("c{index}")),
    );
    let (row, mut types) = (client.query_typed_one(&sql, params).await?, Vec::new());
    for index in 0..count {
        types.push(type_of(client, row.try_get(index)?).await?);
    }
    Ok(types)
}

/// A domain is read as its base type, and any other user-defined type as text.
async fn type_of(client: &Client, mut oid: Oid) -> Result<Type, EngineError> {
    const LOOKUP: &str = "SELECT typbasetype, typelem FROM pg_catalog.pg_type WHERE oid = $1";
    loop {
        if let Some(built_in) = Type::from_oid(oid) {
            return Ok(built_in);
        }
        let row = client.query_typed_one(LOOKUP, &[(&oid, Type::OID)]).await?;
        match (row.try_get::<_, Oid>(0)?, row.try_get::<_, Oid>(1)?) {
            (0, 0) => return Ok(Type::UNKNOWN),
            (0, element) => {
                let kind = Kind::Array(Box::pin(type_of(client, element)).await?);
                return Ok(Type::new(String::new(), oid, kind, String::new()));
            }
            (base, _) => oid = base,
        }
    }
}
