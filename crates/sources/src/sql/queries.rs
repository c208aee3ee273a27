//! User-written SQL: queries declared in the config, and statements sent to the `query` tool.

use std::sync::Mutex;

use async_trait::async_trait;
use resourcery_core::{
    Argument, Cell, Content, Database, DeclaredQuery, Error, Item, ParamType, Result, Rows, Scan,
    ScanEnd, Schema, Table, Watch, format_size, lock,
};

use super::declared::QueryRows;
use super::dialect::Dialect;
use super::encode::Layout;
use super::engine::{EngineError, Fetched, Origin, Query, Take};
use super::statement::Statement;
use super::{Db, Sql};

#[async_trait]
impl Database for Sql {
    fn variables(&self, sql: &str) -> Result<Vec<String>> {
        Ok(Statement::declared(sql, self.0.dialect)?.variables)
    }

    async fn prepare(&self, sql: &str) -> Result<Vec<String>> {
        let query = Query { take: Take::Columns, ..self.0.bind(sql, &[])? };
        let columns = self.0.pool.run(&query).await?.columns;
        let hidden = columns.iter().filter(|column| self.0.scope.hides_in_query(sql, column));
        Ok(hidden
            .map(|column| format!("the column `{column}` is left out, as `hide` asks"))
            .collect())
    }

    async fn read_query(
        &self,
        declared: &DeclaredQuery,
        arguments: &[Argument],
        watch: Option<&Watch>,
    ) -> Result<Content> {
        self.0.watch(watch).await?;
        let rows = QueryRows::new(&self.0, self.0.bind(&declared.sql, arguments)?);
        if !declared.is_one {
            return Ok(Content::table(rows));
        }
        let (fetched, layout) = rows.fetch(0, 0).await.map_err(EngineError::or_not_found)?;
        let row = fetched
            .rows
            .first()
            .ok_or_else(|| Error::not_found().because("the query gave no row"))?;
        let mut item = Item::json(layout.object(row));
        item.notices = layout.notices;
        item.notices
            .extend(fetched.has_more.then(|| "More rows match; this is the first.".to_owned()));
        Ok(Content::Bytes(item))
    }

    fn has_query_tool(&self) -> bool {
        self.0.has_query_tool
    }

    async fn query(&self, sql: &str, room: usize) -> Result<Content> {
        let db = &self.0;
        let sql = Statement::literal(sql, db.dialect)?;
        let _permit = db.query_tool_permits.acquire(1).await;
        db.refuse_privileged().await?;
        let only = if db.scope.is_restricted() { Some(db.tables().await?.into()) } else { None };
        let (origin, take) = (Origin::Caller { only }, Take::Rows { skip: 0, bytes: room });
        let fetched = db.pool.run(&Query { sql, params: Vec::new(), origin, take }).await?;

        let layout = Layout::new(&fetched, |_, _| true);
        let first_size =
            fetched.rows.first().map_or(0, |row| layout.object(row).len() + "[]".len());
        if first_size > room {
            return Err(Error::invalid(format!(
                "the first row is {}, over the `tool` limit; select fewer columns, or a substring",
                format_size(first_size as u64)
            )));
        }
        Ok(Content::table(StatementRows(Mutex::new(Some((fetched, layout))), Schema::default())))
    }
}

impl Db {
    fn bind(&self, sql: &str, arguments: &[Argument]) -> Result<Query> {
        let Statement { sql, variables } = Statement::declared(sql, self.dialect)?;
        let value = |name: &String| {
            let argument = arguments.iter().find(|argument| argument.name == *name);
            argument.map_or(Cell::Null, |argument| argument_value(argument, self.dialect))
        };
        Ok(Query {
            sql,
            params: variables.iter().map(value).collect(),
            origin: Origin::Server,
            take: Take::ALL,
        })
    }

    /// A read-only transaction does not stop a privileged account from using the server's files.
    pub(super) async fn refuse_privileged(&self) -> Result<()> {
        let privilege = self.introspection().privilege.filter(|_| !self.allows_privileged);
        let Some((sql, find_privilege)) = privilege else { return Ok(()) };
        let rows = self.pool.run(&Query::catalog(sql, &[])).await?.rows;
        match rows.iter().find_map(|row| find_privilege(&row.first()?.text()?)) {
            None => Ok(()),
            Some(privilege) => Err(Error::invalid(format!(
                "`query` is refused, because the account has {privilege}, which reaches past a read-only \
                 transaction; connect as one with only SELECT grants, or set `allow_privileged = true`"
            ))),
        }
    }
}

fn argument_value(Argument { kind, value, .. }: &Argument, dialect: Dialect) -> Cell {
    let parsed = match kind {
        // PostgreSQL converts a text parameter to whatever type the statement needs.
        _ if dialect == Dialect::Postgres => None,
        ParamType::Integer => value.parse().ok().map(Cell::Integer),
        ParamType::Number => {
            value.parse().map(Cell::Integer).or(value.parse().map(Cell::Real)).ok()
        }
        ParamType::Boolean => Some(Cell::Integer((value == "true").into())),
        ParamType::String | ParamType::Date => None,
    };
    parsed.unwrap_or_else(|| Cell::Text(value.clone()))
}

/// The result of a caller's statement. It has no URI, so it has no later parts, and is scanned once.
struct StatementRows(Mutex<Option<(Fetched, Layout)>>, Schema);

impl Table for StatementRows {
    fn schema(&self) -> &Schema {
        &self.1
    }

    fn scan<'a>(&'a self, _: Scan<'a>) -> Result<Rows<'a>> {
        let (fetched, layout) = lock(&self.0).take().ok_or_else(Error::not_found)?;
        Ok(layout.scan(fetched, 0, |count, has_more, mut notices| {
            notices.extend(has_more.then(|| format!(
                "These are only the first {count} rows, as more do not fit the `tool` limit. Narrow \
                 the statement, or page with ORDER BY, LIMIT and OFFSET."
            )));
            Ok(ScanEnd { notices, ..ScanEnd::default() })
        }))
    }
}
