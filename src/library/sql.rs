use resourcery_sources::sql;

use crate::Source;

/// A SQLite, PostgreSQL, MySQL or MariaDB database, which is only ever read.
///
/// In the names given to [`Sql::table`] and [`Sql::hide`], case is ignored and `*` is any text.
#[derive(Clone)]
#[must_use]
pub struct Sql(sql::Settings);

impl Sql {
    /// The database at `url`, such as `sqlite:shop.db` or `postgres://user:password@host/shop`.
    pub fn new(url: impl Into<String>) -> Self {
        Self(sql::Settings { url: url.into(), ..Default::default() })
    }

    /// Serves only the tables and views that are named this way.
    pub fn table(mut self, name: impl Into<String>) -> Self {
        self.0.tables.get_or_insert_default().push(name.into());
        self
    }

    /// Hides a column, such as `users.password_hash`.
    pub fn hide(mut self, column: impl Into<String>) -> Self {
        self.0.hide.push(column.into());
        self
    }

    /// Whether callers may send read-only statements through the `query` tool.
    pub fn query_tool(mut self, query_tool: bool) -> Self {
        self.0.query_tool = query_tool;
        self
    }

    /// Whether the `query` tool works for an account that can reach the server's files or programs.
    pub fn allow_privileged(mut self, allow_privileged: bool) -> Self {
        self.0.allow_privileged = allow_privileged;
        self
    }
}

impl From<Sql> for Source {
    fn from(Sql(settings): Sql) -> Self {
        Self::of::<sql::Sql>(settings)
    }
}
