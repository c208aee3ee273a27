//! PostgreSQL.

mod cancel;
mod connection;
mod cursor;
mod record;
mod text;
mod tls;

use async_trait::async_trait;
use cancel::Canceller;
use connection::Client;
use resourcery_core::{Error, Result, with_causes};
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use super::address::Server;
use super::dialect::Dialect;
use super::engine::{Connection, Engine, EngineError, Query, Timeouts};
use super::introspection::Introspection;
use super::table::Table;
use super::tls::{Mode, Tls};
use crate::Context;

pub(super) const INTROSPECTION: Introspection = Introspection {
    tables: include_str!("tables.sql"),
    views: include_str!("views.sql"),
    columns: include_str!("columns.sql"),
    indexes: include_str!("indexes.sql"),
    foreign_keys: include_str!("foreign_keys.sql"),
    estimates: |table| vec![Query::catalog(include_str!("estimate.sql"), &[&quoted_name(table)])],
    version: Some(version),
    privilege: Some((include_str!("privilege.sql"), |privilege| Some(privilege.to_owned()))),
};

fn quoted_name(table: &Table) -> String {
    table.quoted_name(Dialect::Postgres)
}

fn version(table: Option<&Table>) -> Query {
    match table {
        Some(table) => Query::catalog(include_str!("version.sql"), &[&quoted_name(table)]),
        None => Query::catalog("SELECT pg_catalog.txid_current_snapshot()::text", &[]),
    }
}

pub(super) struct Postgres {
    server: Server,
    config: Config,
    tls: Tls,
    timeouts: Timeouts,
}

impl Postgres {
    pub(super) fn new(mut server: Server, context: &Context, timeouts: Timeouts) -> Result<Self> {
        server.password = server.password.or_else(|| std::env::var("PGPASSWORD").ok());
        server.password.take_if(|password| password.is_empty());
        let (tls, mut config) = (Tls::of(&server, context)?, Config::new());
        config.host(&server.host).port(server.port);
        config.application_name(server.option(&["applicationname"]).unwrap_or("resourcery"));
        server.user.iter().for_each(|user| _ = config.user(user));
        server.password.iter().for_each(|password| _ = config.password(password));
        server.database.iter().for_each(|database| _ = config.dbname(database));
        server.option(&["options"]).iter().for_each(|options| _ = config.options(*options));
        config.ssl_mode(match tls.mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        });
        config.channel_binding(match server.option(&["channelbinding"]) {
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("disable") => ChannelBinding::Disable,
            Some("require") => ChannelBinding::Require,
            Some(_) => {
                return Err(Error::invalid(
                    "`url` must have disable, prefer or require for channel_binding",
                ));
            }
        });
        if server.option(&["sslnegotiation"]) == Some("direct") {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        Ok(Self { server, config, tls, timeouts })
    }
}

#[async_trait]
impl Engine for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn connect(&self) -> Result<Box<dyn Connection>, EngineError> {
        let tls = tls::connector(&self.tls).map_err(|cause| self.connect_error(&cause))?;
        let mut connected = self.config.connect(tls.clone()).await;
        let is_tls_failure = |error: &tokio_postgres::Error| error.to_string().contains("TLS");
        if self.tls.mode == Mode::Prefer
            && let Some(error) = connected.as_ref().err().filter(|error| is_tls_failure(error))
        {
            self.tls.warn_unencrypted(&self.server, &with_causes(error));
            connected = self.config.clone().ssl_mode(SslMode::Disable).connect(tls.clone()).await;
        }
        let (client, driver) = connected.map_err(|error| match error.as_db_error() {
            Some(db_error) => self.connect_error(db_error.message()),
            None => self.connect_error(&with_causes(&error)),
        })?;
        let (host, port) = (self.server.host.clone(), self.server.port);
        let canceller = Canceller { token: client.cancel_token(), host, port, tls };
        Ok(Box::new(Client::new(client, tokio::spawn(driver), canceller, self.timeouts)))
    }

    fn password(&self) -> Option<String> {
        self.server.password.clone()
    }

    fn connect_error(&self, cause: &str) -> EngineError {
        EngineError::Failed(self.server.connect_error_message("PostgreSQL", cause))
    }
}
