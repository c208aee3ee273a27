//! The `mcp` source: another MCP server's resources, templates, completions and updates.

mod address;
mod directory;
mod read;
mod server;
mod settings;
mod subscriptions;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use directory::{Directory, Listed, PARTIAL};
use resourcery_core::{
    CONFIGURED_MARKER, Content, Contents, DiscoverRoutes, DocMeta, Entry, Error, ErrorKind, Info,
    JSON_TYPE, ListPosition, Mask, Masker, Request, Result, Root, Route, SearchDocs, Source,
    Unsearched, Watch, uri_text,
};
use serde_json::json;
pub use server::Server;
use server::{Connection, Need};
use settings::Secrets;
pub use settings::{Settings, check_nesting};

use crate::dot_segments::has_dot_segment;
use crate::mcp_client::{Output, Program, Target};
use crate::{Configure, Context};

/// The route of what is listed, and of what no template of the server matches.
const ANY_PATH: &str = "/{+path}";
/// How much of a server's error is passed on.
const MAX_ERROR_BYTES: usize = 4096;

/// A source that serves another MCP server.
pub struct Mcp {
    /// A config reload keeps the server of a command, and so its process.
    pub server: Arc<Server>,
    /// What `command` runs. `None` for a `url`.
    pub program: Option<Program>,
    secrets: Secrets,
    masker: Arc<OnceLock<Masker>>,
}

impl Configure for Mcp {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let (target, secrets) = settings.target(context)?;
        let program =
            if let Target::Program(program, _) = &target { Some(program.clone()) } else { None };
        let server = Arc::new(Server::new(target, &context.limits));
        Ok(Self { server, program, secrets, masker: context.masker.clone() })
    }

    fn secrets(&self) -> Vec<String> {
        self.secrets.credentials.clone()
    }
}

impl Server {
    /// A server that runs `program` once it is needed.
    pub fn of_program(program: Program, context: &Context) -> Self {
        Self::new(Target::Program(program, Some(Output::default())), &context.limits)
    }
}

impl Mcp {
    /// The pipeline masks content. This masks the server's other words: descriptions and errors.
    fn mask(&self, text: &str) -> String {
        Mask::new(Some(self.masker.get().cloned().unwrap_or_default())).message(text)
    }

    fn masked_error(&self, error: Error) -> Error {
        let hide = |text: String, secret: &String| text.replace(secret, CONFIGURED_MARKER);
        let mut message = self.mask(&self.secrets.in_errors.iter().fold(error.explain(), hide));
        if message.len() > MAX_ERROR_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_ERROR_BYTES).., "…");
        }
        let masked = match error.kind() {
            // The server's own message might name what the caller may not see.
            ErrorKind::NotFound => Error::not_found().because(message),
            // So might a child's output, which is about all callers' requests.
            kind => match Output::unquoted(&message) {
                Some(own) => Error::new(kind, own).because(&message),
                None => Error::new(kind, message),
            },
        };
        if error.is_final() { masked.into_final() } else { masked }
    }

    async fn connection(&self, need: Need, watch: Option<&Watch>) -> Result<Connection> {
        self.server.connection(need, watch).await.map_err(|error| self.masked_error(error))
    }

    /// Fails if the server could not list its resources.
    async fn directory(&self, need: Need, watch: Option<&Watch>) -> Result<Arc<Directory>> {
        let directory = self.connection(need, watch).await?.directory;
        let failed = |error: Error| Err(self.masked_error(Error::failed(error.to_string())));
        directory.failure.clone().map_or(Ok(directory), failed)
    }

    fn entry(&self, (path, listed): (&Vec<String>, &Listed)) -> Entry {
        Entry {
            path: path.clone(),
            noun: "Resource",
            description: listed.about().map(|about| self.mask(&about)),
            mime_type: listed.mime_type.clone(),
            facts: listed.facts,
        }
    }

    /// A table of the resources and templates that the caller may see.
    async fn overview(&self, request: &Request<'_>) -> Result<Content> {
        self.connection(Need::Read, request.watch).await?;
        let directory = self.directory(Need::List, None).await?;
        let row = |uri: String, one: &Listed| json!({ "uri": uri, "mimeType": one.mime_type, "description": one.about() });
        let resources = directory.after(ListPosition::default());
        let resources =
            resources.filter(|(path, _)| read::allows(request, path)).map(|(path, one)| {
                row(request.mount.map_or_else(|| path.join("/"), |mount| mount.join(path)), one)
            });
        let templates = directory.templates.iter().filter_map(|(route, one)| {
            let fixed = route.split('/').skip(1).take_while(|name| !name.contains(['{', '?']));
            let fixed = Vec::from_iter(fixed.map(uri_text));
            let is_shown = !fixed.is_empty() || !request.is_restricted();
            (is_shown && request.shows(&Vec::from_iter(fixed.iter().map(String::as_str))))
                .then_some(())?;
            let template = request.mount.and_then(|mount| mount.template(route).ok());
            Some(row(template.map_or_else(|| route.clone(), |template| template.to_string()), one))
        });
        // A warning may name what the caller may not see.
        let notices = if request.is_restricted() {
            Vec::from_iter(directory.is_partial.then(|| format!("Of this server, {PARTIAL}")))
        } else {
            let notice = |warning| self.mask(&format!("Of this server, {warning}"));
            directory.warnings.iter().map(notice).collect()
        };
        Ok(Content::list(templates.chain(resources), notices))
    }

    async fn read_resource(&self, request: &Request<'_>) -> Result<Content> {
        let connection = self.server.connection(Need::Read, request.watch).await?;
        match read::read(&connection, request).await {
            // The server may have ended just before this read, and reading twice does no harm.
            Err(_) if connection.client.is_lost() => {
                read::read(&self.server.connection(Need::Read, None).await?, request).await
            }
            outcome => outcome,
        }
    }
}

/// Shows the child's last output, which `error` keeps private, if the caller may read all of the source.
fn with_output(error: Error, request: &Request) -> Error {
    // What a search finds is shared between callers.
    let is_shown = !request.is_restricted() && !request.is_for_search;
    if is_shown && error.kind() == ErrorKind::Failed {
        Error::failed(error.explain())
    } else {
        error
    }
}

#[async_trait]
impl Source for Mcp {
    fn info(&self) -> Info<'_> {
        let how = "fill in a template, and read with ?grep=TEXT".into();
        // The root is only a table of names, so a `grep` there would find nothing.
        let each = "read each resource with ?grep=TEXT".into();
        Info {
            contents: Contents::Docs(self),
            unsearched: Unsearched { what: "content".into(), how: each },
            never_searched: Some(Unsearched { what: "unlisted resources".into(), how }),
            discovery: Some(self),
            lists_only_some: self.server.lists_only_some(),
            mounts: self.server.mounts(),
            ..Info::new("The resources of another MCP server", Root::Typed(JSON_TYPE))
        }
    }

    fn routes(&self) -> Vec<Route> {
        vec![Route::overview(), Route::new(ANY_PATH, None)]
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        let directory = self.directory(Need::List, watch).await?;
        Ok(directory.after(after).take(limit).map(|one| self.entry(one)).collect())
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        if request.route.is_empty() {
            return self.overview(&request).await.map_err(|error| with_output(error, &request));
        }
        let read = Box::pin(self.read_resource(&request));
        let outcome =
            if request.is_for_search { self.server.for_search(read).await } else { read.await };
        outcome.map_err(|error| with_output(self.masked_error(error), &request))
    }

    async fn complete(
        &self,
        request: Request<'_>,
        variable: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        let Connection { client, directory, .. } = self.connection(Need::Read, None).await?;
        let Some(template) = directory.templates.get(request.route) else {
            return Ok(directory
                .after(ListPosition::default())
                .map(|(path, _)| path.join("/"))
                .collect());
        };
        let others = request.vars.iter().filter(|(name, _)| *name != variable);
        let known = Vec::from_iter(others.map(|(name, value)| (name.to_owned(), value.text())));
        if known.iter().any(|(_, value)| has_dot_segment(value)) {
            return Ok(Vec::new());
        }
        let values =
            client.complete(&template.uri, variable, typed, known.into_iter().collect()).await;
        let mut values = values.map_err(|error| self.masked_error(error))?;
        values.retain(|value| !has_dot_segment(value));
        Ok(values)
    }

    /// Starts or reaches the server, and reads its first resource.
    async fn check(&self) -> Result<Vec<String>> {
        let client = self.connection(Need::Read, None).await?.client;
        let directory = self.directory(Need::Read, None).await?;
        let mut warnings = Vec::from_iter(directory.warnings.iter().map(|one| self.mask(one)));
        match directory.after(ListPosition::default()).next() {
            Some((_, first)) => warnings.extend(client.read(&first.uri).await.err().map(|error| {
                let why = self.masked_error(error).explain();
                self.mask(&format!("{} is listed, but does not read: {why}", first.uri))
            })),
            None if directory.templates.is_empty() => {
                warnings.push(
                    "the server has no resources or templates, and its tools are never called"
                        .into(),
                );
            }
            None => {}
        }
        Ok(warnings)
    }
}

#[async_trait]
impl DiscoverRoutes for Mcp {
    fn routes_change(&self) -> bool {
        true
    }

    async fn routes_version(&self, is_needed: bool) -> Result<u64> {
        let need = if is_needed { Need::Read } else { Need::List };
        Ok(self.connection(need, None).await?.directory.routes_version)
    }

    async fn discover_routes(&self) -> Result<Vec<Route>> {
        let directory = self.connection(Need::Read, None).await?.directory;
        let route = |path: &String| Route { path: path.clone().into(), ..Route::new("", None) };
        let templates = directory.templates.iter().map(|(path, template)| Route {
            name: Some(self.mask(&template.name)),
            description: Some(
                self.mask(template.description.as_ref().unwrap_or(&template.name)).into(),
            ),
            mime_type: template.mime_type.clone().map(Into::into),
            ..route(path)
        });
        Ok(directory.query_routes.keys().map(route).chain(templates).collect())
    }
}

#[async_trait]
impl SearchDocs for Mcp {
    async fn search_docs(&self, with_content: bool, watch: Option<&Watch>) -> Result<Vec<DocMeta>> {
        let need = if with_content { Need::Search } else { Need::List };
        let directory = self.directory(need, watch).await?;
        let listed = directory.after(ListPosition::default()).take(DocMeta::MAX);
        Ok(listed.map(|one| DocMeta::of(self.entry(one), with_content)).collect())
    }
}

/// For `scripts/fuzz`: reads `text` as another server's URI, and as its template.
#[cfg(feature = "fuzz")]
pub fn fuzz_address(text: &str) {
    address::uri_of(&address::path_of(text).unwrap_or_default(), "://");
    if address::route_of(text).is_ok() {
        address::expand(text, &resourcery_core::Vars::default());
    }
}
