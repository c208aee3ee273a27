//! Reads the GET routes from an OpenAPI 3 or Swagger 2 document.

mod files;
mod parameters;
mod servers;
mod text;

use std::collections::BTreeSet;

use files::{Loader, Location, Node, Progress, Refs};
use parameters::{Parameters, variable_name};
use resourcery_core::{Cancel, Error, Result, blocking};
use resourcery_fetch::{Fetcher, Upstream};
use servers::{Server, Servers};
use text::{first_paragraph, scalar};
use url::Url;

use super::Api;
use super::operation::Operation;
use crate::{Context, OwnFiles};

pub(super) struct OpenApi {
    location: Location,
    own_files: OwnFiles,
    progress: Progress,
}

impl OpenApi {
    pub(super) fn new(location: &str, context: &Context) -> Result<Self> {
        let location = match Url::parse(location) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Location::Url(url),
            _ => Location::File(context.resolve(location.as_ref())?),
        };
        Ok(Self { location, own_files: context.own_files.clone(), progress: Progress::default() })
    }

    pub(super) fn warning(&self) -> Option<String> {
        let Location::File(path) = &self.location else { return None };
        (!path.is_file()).then(|| format!("{} does not exist", path.display()))
    }

    /// Most files of a large document describe responses, which no route needs. So this makes the
    /// routes, loads the files that they turn out to need, and repeats until none is missing.
    pub(super) async fn load(&self, upstream: Option<&Upstream>, fetcher: &Fetcher) -> Result<Api> {
        let Self { location, own_files, progress } = self;
        let loader = Loader { location, upstream, fetcher, own_files, progress };
        let load = async {
            let mut files = loader.load_root().await?;
            loop {
                let upstream = upstream.cloned();
                let round = blocking(move |cancel| {
                    let refs = Refs::new(&files);
                    let api = api_of(&refs, upstream, cancel);
                    let missing = refs.into_missing()?;
                    Ok((api, missing, files))
                });
                let (api, missing, loaded) = round.await?;
                if missing.is_empty() {
                    return api;
                }
                files = loaded;
                loader.load(&mut files, missing).await?;
            }
        };
        let outcome = load.await;
        progress.clear();
        outcome.map_err(|error: Error| {
            Error::failed(format!("its OpenAPI document cannot be used: {}", error.explain()))
        })
    }
}

fn api_of(refs: &Refs, configured: Option<Upstream>, cancel: &Cancel) -> Result<Api> {
    let document = refs.root();
    let has_version =
        |key, major| scalar(&document.value[key]).is_some_and(|v| v.starts_with(major));
    if !has_version("openapi", '3') && !has_version("swagger", '2') {
        return Err(Error::failed(
            "it is neither OpenAPI 3 nor Swagger 2; name the routes in `paths`",
        ));
    }
    let (mut routes, mut warnings) = (Vec::new(), Vec::new());
    let mut leave_out =
        |path, error: Error| warnings.push(format!("{path} is left out: {}", error.explain()));
    let paths = refs.resolve(document.get("paths"))?.members();
    for (path, item) in paths.filter(|(path, _)| path.starts_with('/')) {
        cancel.check()?;
        match route(refs, path, item) {
            Ok(route) => routes.extend(route.map(|route| (path, route))),
            Err(error) => leave_out(path, error),
        }
    }

    // If every route has its own servers, the first of those is the main one.
    let named = servers::named(document.value, document.value, refs.url());
    let all_have_own = routes.iter().all(|(_, (_, own))| !own.is_empty());
    let first_own = routes.first().and_then(|(_, (_, own))| own.first()).filter(|_| all_have_own);
    let main = named.first().or(first_own).map(String::as_str);
    let servers = Servers::new(configured, main, refs.url())?;
    let (mut operations, mut elsewhere) = (Vec::new(), BTreeSet::new());
    for (path, (mut operation, own)) in routes {
        match servers.of_route(&own) {
            Ok(Server::Main) => {}
            Ok(Server::Own(server)) => operation.server = Some(*server),
            Ok(Server::Avoided(url)) => elsewhere.extend([url]),
            Err(error) => {
                leave_out(path, error);
                continue;
            }
        }
        operations.push(operation);
    }
    warnings.extend(elsewhere.iter().map(|url| {
        format!(
            "some routes name the server {url}, but are sent to `url`, which the credentials are \
             for; to use that server, add a source with it as `url`"
        )
    }));
    warnings.extend(operations.is_empty().then(|| "its OpenAPI document has no GET route".into()));
    Ok(Api { upstream: servers.upstream, operations, warnings })
}

/// The GET operation of a Path Item, and the servers that either of them names.
fn route<'a>(
    refs: &Refs<'a>,
    path: &str,
    written: Node<'a>,
) -> Result<Option<(Operation, Vec<String>)>> {
    // A Path Item may have fields beside its `$ref`.
    let item = refs.resolve(written)?;
    let field =
        |key| if written.value.get(key).is_some() { written.get(key) } else { item.get(key) };
    let get = refs.resolve(field("get"))?;
    if get.value.is_null() {
        return Ok(None);
    }
    let texts = [get.get("summary"), get.get("description"), field("summary")].into_iter();
    let mut description =
        Vec::from_iter(texts.filter_map(|one| first_paragraph(one.value)).take(2));
    description.dedup();
    if description.is_empty() {
        description.push(format!("GET {path}"));
    }

    // The operation's parameters come first, because they override the path's.
    let (own, shared) = (refs.resolve(get.get("parameters"))?, refs.resolve(field("parameters"))?);
    let Parameters { all: parameters, lines } =
        Parameters::of(refs, own.items().chain(shared.items()))?;
    description.extend(lines);

    let mut pieces = path.split('{');
    let start = pieces.next().unwrap_or_default().to_owned();
    let template = pieces.fold(start, |template, piece| {
        let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
        let declared = parameters.iter().find(|other| other.name == name && !other.is_in_query);
        format!(
            "{template}{{{}}}{rest}",
            declared.map_or_else(|| variable_name(name), |other| other.variable.clone())
        )
    });
    let name = get.value["operationId"].as_str().unwrap_or(path).to_owned();
    let operation = Operation::new(&template, name, description.join("\n"), parameters)?;
    let levels = [get, written, item].into_iter();
    let mut servers =
        levels.map(|level| servers::named(level.value, refs.root().value, refs.url()));
    Ok(Some((operation, servers.find(|own| !own.is_empty()).unwrap_or_default())))
}
