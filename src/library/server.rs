use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use resourcery_core::{self as core, Problem};
use resourcery_server::parse_origin;
use resourcery_sources::Context;
use tokio::net::{TcpListener, ToSocketAddrs};

use crate::config::{Commands, Setup};
use crate::{Caller, Error, Handle, Handler, HttpService, Limits, Resource, Source};

/// A builder for a server.
///
/// Errors, such as a bad template or a handler that needs a variable its template lacks, are
/// collected and returned together by the method that starts the server.
#[must_use]
pub struct Server {
    setup: Setup,
    /// Built when the server starts, since sources need the final limits.
    sources: Vec<(String, Source)>,
    handle: Handle,
}

impl Server {
    /// An empty server. `name` is reported to clients.
    pub fn new(name: impl Into<String>) -> Self {
        let mut setup = Setup::default();
        setup.options.name = name.into();
        Self { setup, sources: Vec::new(), handle: Handle::default() }
    }

    /// A server loaded from a `resourcery.toml`, which code can extend. The file is never reloaded.
    ///
    /// This names the config as `--config` does, so the `command` of an `mcp` source in it may run.
    pub fn from_config(path: impl AsRef<Path>) -> Self {
        Self {
            setup: Setup::load(path.as_ref(), Commands::Allowed(Default::default())),
            sources: Vec::new(),
            handle: Handle::default(),
        }
    }

    /// Serves a fixed URI or a template from `handler`.
    pub fn resource<Args>(
        self,
        resource: impl Into<Resource>,
        handler: impl Handler<Args>,
    ) -> Self {
        let declared = resource.into().declare(handler.erase());
        self.try_add(declared, |setup, declared| setup.catalog.declared.push(declared))
    }

    /// Serves a built-in source at `name:///`.
    pub fn source(mut self, name: &str, source: impl Into<Source>) -> Self {
        self.sources.push((name.to_owned(), source.into()));
        self
    }

    /// A handle for announcing changes and adding or removing resources while the server runs.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Replaces the limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.setup.set_limits(limits.0);
        self
    }

    /// Also masks what matches the regular expression `pattern`, as `[REDACTED:kind]`.
    pub fn redact_pattern(mut self, kind: &str, pattern: &str) -> Self {
        let added = self.setup.catalog.masker.add_pattern(kind, pattern);
        self.try_add(added, |_, ()| {})
    }

    /// Converts documents and images in child processes, so that a crash, a hang or running out of
    /// memory fails only one request. `program` is a `resourcery` binary of the same version as
    /// this library. By default, conversion runs in this process.
    #[cfg(feature = "convert")]
    pub fn converter(mut self, program: impl Into<std::path::PathBuf>) -> Self {
        self.setup.convert_with(program.into());
        self
    }

    /// Whether to offer tools, such as `list` and `read`. True by default.
    pub fn tools(mut self, tools: bool) -> Self {
        self.setup.options.tools = tools;
        self
    }

    /// Whether to offer SQL across sources, as `query:///` and the `query` tool. True by default
    /// if the server has a source or a config, and false if it has only handlers.
    #[cfg(feature = "sql")]
    pub fn query(mut self, query: bool) -> Self {
        self.setup.query = Some(query);
        self
    }

    /// Accepts HTTP requests for `host`, with or without a port. By default, only loopback hosts
    /// are accepted.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.setup.options.hosts.push(host.into());
        self
    }

    /// Accepts HTTP requests from pages at `origin`, such as `https://app.example.com`. By default,
    /// only loopback origins are accepted.
    pub fn allow_origin(self, origin: &str) -> Self {
        self.try_add(parse_origin(origin), |setup, origin| setup.options.origins.push(origin))
    }

    /// Requires authentication over HTTP. `authenticate` receives the bearer token of each request,
    /// unless the config's `[auth]` recognizes the token, and returns `None` to reject it.
    pub fn authenticator<Fut>(
        mut self,
        authenticate: impl Fn(String) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Option<Caller>> + Send + 'static,
    {
        let auth = Arc::make_mut(self.setup.guard.auth.get_or_insert_default());
        auth.authenticator = Some(Arc::new(move |token| {
            authenticate(token).map(|caller| caller?.0.map(Arc::unwrap_or_clone)).boxed()
        }));
        self
    }

    /// Lets [`Server::serve_http`] listen beyond loopback without authentication.
    pub fn allow_unauthenticated(mut self) -> Self {
        self.setup.options.allows_unauthenticated = true;
        self
    }

    /// Appends one JSON line for each access to the file at `path`.
    pub fn audit(mut self, path: impl AsRef<Path>) -> Self {
        let opened = self.setup.audit_to(path.as_ref());
        self.try_add(opened, |_, ()| {})
    }

    /// Serves one client on standard input and output, until the input ends. Nothing else in the
    /// program may write to standard output.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        Ok(self.build()?.serve_stdio().await?)
    }

    /// Serves Streamable HTTP at `/mcp`, until the future is dropped. Listening beyond loopback
    /// requires authentication.
    pub async fn serve_http(self, address: impl ToSocketAddrs) -> Result<(), Error> {
        let server = self.build()?;
        Ok(server.serve_http(TcpListener::bind(address).await?, std::future::pending()).await?)
    }

    /// Streamable HTTP as a service to mount, at any path, in an axum or tower application.
    pub fn into_service(self) -> Result<HttpService, Error> {
        Ok(HttpService(self.build()?.http_service()))
    }

    /// Applies `add` to a successful `part`. An error is kept, to be reported at startup.
    fn try_add<T>(mut self, part: core::Result<T>, add: impl FnOnce(&mut Setup, T)) -> Self {
        match part {
            Ok(part) => add(&mut self.setup, part),
            Err(error) => self.setup.errors.push(Problem::error(None, error.to_string())),
        }
        self
    }

    fn build(mut self) -> Result<resourcery_server::Server, Error> {
        let context = Context { base: Default::default(), ..self.setup.context.clone() };
        for (name, source) in std::mem::take(&mut self.sources) {
            let mounted = source.into_mounted(&name, &context, &mut self.setup.catalog.masker);
            self = self.try_add(mounted, |setup, mounted| setup.catalog.sources.push(mounted));
        }
        #[cfg(feature = "search")]
        {
            let identity = (
                &self.setup.options.name,
                std::env::current_exe().ok(),
                std::env::current_dir().ok(),
            );
            self.setup.search_with(&resourcery_search::Search::new(format!("{identity:?}")));
        }
        #[cfg(feature = "sql")]
        self.setup.add_query();
        self.handle.start(self.setup)
    }
}
