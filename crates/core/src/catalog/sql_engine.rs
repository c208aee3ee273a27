//! What runs statements across sources, and its route.
//!
//! It is not an ordinary source, since its tables are read within the caller's own read. That way
//! they tell a subscription when the answer changes, and the cache how long it lasts.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    Content, Error, Info, JSON_TYPE, Mount, Mounted, QUERY_SOURCE, Request, RequiredAccess, Result,
    Root, Route, Source, SqlText, UnopenedTable,
};

#[async_trait]
pub trait SqlEngine: Send + Sync {
    /// The answer to one SELECT, whose tables are masked already.
    async fn run(&self, sql: &str, tables: &dyn Tables) -> Result<Content>;
}

/// The tables that one statement can name.
#[async_trait]
pub trait Tables: Sync {
    /// How many statements this one is a table of, directly or not.
    fn depth(&self) -> usize;

    /// The URI of the table `name`, which is a URI itself, or else a table of the given `source`.
    async fn uri_of(&self, name: &str) -> Result<String>;

    async fn find(&self, uri: &str) -> Result<UnopenedTable>;
}

struct QueryRoute;

/// Makes `query:///` routed and listed as any source is.
pub(super) fn mounted() -> Result<Mounted> {
    let mounted = Mounted::new(QUERY_SOURCE, Mount::named(QUERY_SOURCE)?, Arc::new(QueryRoute));
    Ok(Mounted { redact: false, ..mounted })
}

#[async_trait]
impl Source for QueryRoute {
    fn info(&self) -> Info<'_> {
        Info::new("SQL across sources", Root::Typed(JSON_TYPE))
    }

    fn routes(&self) -> Vec<Route> {
        let description = "One SELECT, in SQLite's dialect, in which a quoted URI is a table";
        vec![Route {
            name: Some(QUERY_SOURCE.to_owned()),
            mime_type: Some(JSON_TYPE.into()),
            access: RequiredAccess::Nothing,
            check: |vars| SqlText(&vars.text("sql").unwrap_or_default()).check(),
            ..Route::new("/{?sql,source}", Some(description))
        }]
    }

    /// The resolver asks the [`SqlEngine`] instead.
    async fn read(&self, _: Request<'_>) -> Result<Content> {
        Err(Error::not_found())
    }
}
