//! Suggesting what a missing URI may have meant.
//!
//! Suggestions come from what can be listed and completed, so they reveal nothing that is hidden.

use std::collections::HashSet;
use std::time::Duration;

use futures::future::join_all;

use super::{Completer, Typing};
use crate::catalog::guess::{Guesser, split_place};
use crate::catalog::read_context::ReadContext;
use crate::catalog::router::{Endpoint, Target};
use crate::limits::MAX_URI;
use crate::nearest::distance;
use crate::{Budget, Error, ErrorKind, Globs, Result, Template, Uri, Value, Vars, with_timeout};

const MAX_SUGGESTIONS: usize = 3;
/// How many of the nearest URIs are tried, to find those that resolve.
const MAX_TRIED: usize = 6;
/// The most routes that a miss names.
const MAX_ROUTES: usize = 12;
/// In how many sources a path that is in none gets suggestions.
const MAX_SOURCES: usize = 4;
/// A miss should be quick, even if a source is slow to list what it has.
const TIMEOUT: Duration = Duration::from_millis(500);
/// How much is read of a suggestion, to see that its views fit.
const TRIAL: Budget = Budget::new(16 * 1024, 0);
/// The distance of a file of the same name in another folder.
const ELSEWHERE: usize = 3;

/// A URI, and how far it is from the one that was asked for.
type Near = (usize, String);

/// `uri` with those parameters of `asked` that it lacks, as they were written.
fn with_views(uri: &str, asked: &str) -> String {
    let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
    let own = uri.split_once('?').map(|(_, query)| Vec::from_iter(query.split('&').map(name)));
    let is_kept = |pair: &&str| {
        !pair.starts_with('_') && own.as_ref().is_none_or(|own| !own.contains(&name(pair)))
    };
    let query = asked.split_once('?').map_or("", |(_, query)| query);
    match Vec::from_iter(query.split('&').filter(is_kept)).join("&") {
        views if views.is_empty() => uri.to_owned(),
        views => format!("{uri}{}{views}", if own.is_some() { '&' } else { '?' }),
    }
}

impl<'a> Completer<'a> {
    /// `miss` says that `asked` is not found, or is not a URI.
    pub(crate) async fn describe_miss(self, asked: &str, miss: Error) -> Error {
        if asked.len() > MAX_URI {
            return miss;
        }
        let spelled = &miss.missing_table().unwrap_or(asked).to_owned();
        let is_uri = miss.is_not_found();
        let miss = miss.map_message(|detail| match detail {
            _ if !is_uri => format!("`{spelled}` is not a URI."),
            "" => format!("Resource not found: {spelled}."),
            _ => format!("Resource not found: {spelled} ({detail})."),
        });
        let guess = match self.0.in_time(Guesser(self.0).resolve(spelled)).await {
            Ok(Some(uri)) if spelled == asked => {
                return miss
                    .map_message(|start| format!("{start} Did you mean: {uri}"))
                    .with_meant(uri);
            }
            Ok(Some(uri)) => format!("Did you mean: {uri}"),
            Ok(None) if is_uri => self.advice(spelled).await,
            Ok(None) => format!("No file has that path either. {}", self.advice(spelled).await),
            Err(error) => error.to_string(),
        };
        miss.map_message(|start| format!("{start} {guess}"))
    }

    /// What to try instead of `asked`, which is a URI or a path.
    async fn advice(self, asked: &str) -> String {
        let (found, uri) = (self.suggestions(asked).await, Uri::parse(asked).ok());
        let routes = uri.iter().flat_map(|uri| self.near_routes(uri)).map(|(_, uri)| uri);
        // A forbidden URI has filled in its template already, and must look like a missing one.
        let fitting = uri.iter().flat_map(|uri| self.0.inventory.router.matches(uri));
        let filled = Vec::from_iter(fitting.map(|(endpoint, _)| endpoint.template.to_string()));
        let templates = routes.filter(|uri| uri.contains('{') && !filled.contains(uri));
        let templates = Vec::from_iter(templates.take(MAX_SUGGESTIONS));
        match uri.as_ref().and_then(|uri| self.routes_around(uri)) {
            _ if !found.is_empty() => format!("Did you mean: {}", found.join(" or ")),
            _ if Globs::split_base(asked).is_some() => {
                "A glob is not read: give it to `list`, or to `search` as `glob`.".to_owned()
            }
            Some(routes) => format!("That source has: {routes}"),
            None if !templates.is_empty() => {
                format!("Fill in a template: {}", templates.join(" or "))
            }
            None => "List the resources and templates to see what there is.".to_owned(),
        }
    }

    /// URIs that can be read and are near `asked`, which is a URI or a path. They keep its views.
    pub async fn suggestions(self, asked: &str) -> Vec<String> {
        let path = asked.split('?').next().unwrap_or_default();
        let (path, asked) = match split_place(path).filter(|(path, _)| path.contains('.')) {
            Some((path, view)) => (path, &with_views(&format!("{path}?{view}"), asked)),
            None => (path, &asked.to_owned()),
        };
        let as_paths = Guesser(self.0).candidates(path).into_iter().take(MAX_SOURCES);
        let mut uris = Vec::from_iter(Uri::parse(asked));
        uris.extend(as_paths.filter(|one| one.uri != path).flat_map(|one| Uri::parse(&one.uri)));
        let mut near = join_all(uris.iter().map(|uri| self.near(uri))).await.concat();
        // A bare word may be the name of a table.
        let is_word = !path.is_empty() && !path.contains(['/', ':']);
        let databases =
            self.0.policy().sources().filter(|one| is_word && one.source.info().database.is_some());
        near.extend(databases.map(|one| (0, one.mount.join(&[path.to_owned()]))));
        near.sort_by_key(|(distance, _)| *distance);
        let mut seen = HashSet::new();
        let near = near.into_iter().map(|(_, uri)| uri).filter(|uri| seen.insert(uri.clone()));
        let near = Vec::from_iter(near.take(MAX_TRIED));
        let tried = join_all(near.iter().map(|uri| self.resolving(uri, asked))).await;
        tried.into_iter().flatten().take(MAX_SUGGESTIONS).collect()
    }

    async fn near(self, uri: &Uri) -> Vec<Near> {
        let mut near = with_timeout(TIMEOUT, self.near_values(uri)).await.unwrap_or_default();
        // A slip in the name is likelier than a wrong folder, and needs no walk.
        if near.is_empty() {
            near = with_timeout(TIMEOUT, self.namesakes(uri)).await.unwrap_or_default();
        }
        near.extend(self.near_routes(uri).into_iter().chain(self.reordered(uri)));
        let asked = [uri.key(), uri.clone().with_query(Vec::new()).key()];
        let is_other =
            |uri: Uri| self.0.policy().permission(&uri).is_visible() && !asked.contains(&uri.key());
        near.retain(|(_, uri)| !uri.contains('{') && Uri::parse(uri).is_ok_and(is_other));
        near
    }

    /// `uri` with the views of `asked`, or else without them, if it can be read so.
    async fn resolving(self, uri: &str, asked: &str) -> Option<String> {
        for uri in [with_views(uri, asked), uri.to_owned()] {
            let (parsed, cx) = (Uri::parse(&uri).ok()?, ReadContext::default());
            let resolved = match with_timeout(TIMEOUT, self.0.resolve(&parsed, &cx)).await {
                Ok(_) if !uri.contains('?') => return Some(uri),
                Ok(resolved) => resolved,
                Err(error) if error.kind() == ErrorKind::Invalid => continue,
                Err(_) => break,
            };
            // Some views are refused only once they meet the content.
            let first_part = self.0.inventory.pager(parsed, TRIAL).reply(resolved);
            let outcome = with_timeout(TIMEOUT, first_part).await;
            if !outcome.is_err_and(|error| error.kind() == ErrorKind::Invalid) {
                return Some(uri);
            }
        }
        None
    }

    /// The fixed URIs and listed templates of the source that `uri` is in, without their queries.
    fn routes_around(self, uri: &Uri) -> Option<String> {
        let is_listed = |one: &&Endpoint| match &one.target {
            Target::Source(_, route) => route.description.is_some() || one.template.is_fixed(),
            Target::Declared(_) => false,
        };
        let routes = self.endpoints_around(uri).filter(is_listed).take(MAX_ROUTES);
        let routes = routes.filter_map(|one| {
            let route = one.template.to_string().split("{?").next()?.to_owned();
            Some(if route.ends_with("://") { route + "/" } else { route })
        });
        Some(Vec::from_iter(routes))
            .filter(|routes| routes.len() > 1)
            .map(|routes| routes.join(" "))
    }

    /// The routes that the caller may know of, of the sources that `uri` is in.
    fn endpoints_around(self, uri: &Uri) -> impl Iterator<Item = &'a Endpoint> {
        self.0.inventory.router.fixed_endpoints().filter(move |one| {
            let source = one.source().map(|index| &self.0.inventory.sources[index]);
            source.is_some_and(|source| uri.starts_with(source.mount.uri()))
                && self.0.policy().is_shown(one)
        })
    }

    /// The files and folders of the same name as `uri`, anywhere in its tree.
    async fn namesakes(self, uri: &Uri) -> Result<Vec<Near>> {
        let mut near = Vec::new();
        for (endpoint, found) in self.0.routes(uri, &ReadContext::default()) {
            let Some(variable) = endpoint.template.segments_variable() else { continue };
            let Some(name) = found.vars.items(variable).last() else { continue };
            let (typed, known) = (&found.vars.items(variable).join("/"), &found.vars);
            let paths = self.all_paths(&endpoint, Typing { variable, typed, known }).await?;
            let paths = paths.iter().flat_map(|paths| paths.split_terminator('\0'));
            let is_namesake = |path: &&str| {
                path.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
            };
            near.extend(
                paths.map(|path| path.trim_end_matches('/')).filter(is_namesake).take(100).map(
                    |path| {
                        let mut vars = known.clone();
                        vars.set(variable, Value::One(path.to_owned()));
                        (
                            ELSEWHERE + usize::from(!path.ends_with(typed)),
                            endpoint.template.expand(&vars),
                        )
                    },
                ),
            );
        }
        Ok(near)
    }

    /// The routes of the same source, filled in with the segments of `uri` that no route has as a fixed
    /// word. So `db:///orders/schema` gives `db:///tables/orders/schema`.
    fn reordered(self, uri: &Uri) -> Vec<Near> {
        let words_of = |one: &Endpoint| {
            let words = one.template.sample().map(|uri| uri.segments()).unwrap_or_default();
            Vec::from_iter(words.into_iter().filter(|word| !word.contains('~')))
        };
        let routes =
            Vec::from_iter(self.endpoints_around(uri).map(|one| (&one.template, words_of(one))));
        let is_word = |name: &String| routes.iter().any(|(_, words)| words.contains(name));
        let (words, values): (Vec<_>, Vec<_>) = uri.segments().into_iter().partition(is_word);
        let fill = |(template, own): &(&Template, Vec<String>)| {
            let names =
                Some(template.required_variables()).filter(|names| names.len() == values.len())?;
            let vars: Vars = names.into_iter().zip(values.iter().map(String::as_str)).collect();
            let missing = words.iter().filter(|word| !own.contains(word)).count();
            let added = own.iter().filter(|word| !words.contains(word)).count();
            // A route that shares none of the words must at least be the plain one.
            let is_alike = missing < words.len() || own.is_empty();
            let filled = Uri::parse(&template.expand(&vars)).ok()?;
            let ends_alike = filled.segments().last() == uri.segments().last();
            (!words.is_empty() && is_alike)
                .then(|| (missing + added + usize::from(!ends_alike), filled.to_string()))
        };
        routes.iter().filter_map(fill).collect()
    }

    /// Variants of the URI in which one variable has a value that exists.
    async fn near_values(self, uri: &Uri) -> Result<Vec<Near>> {
        let mut near = Vec::new();
        for (endpoint, found) in self.0.routes(uri, &ReadContext::default()) {
            for (variable, _) in found.vars.iter() {
                let values = self.near_value(&endpoint, &found.vars, variable).await;
                near.extend(values.unwrap_or_default());
            }
        }
        Ok(near)
    }

    async fn near_value(
        self,
        endpoint: &Endpoint,
        known: &Vars,
        variable: &str,
    ) -> Option<Vec<Near>> {
        let cx = ReadContext::default();
        let mut items = known.items(variable);
        // In a path, the typo may be in any segment: go up until a folder exists.
        while let Some((_, above)) = items.split_last() {
            let typed = items.join("/");
            let typing = Typing { variable, typed: &typed, known };
            let candidates = self.candidates(endpoint, typing, &cx).await.ok()?;
            let near = |candidate: &String| {
                let candidate = candidate.trim_end_matches('/');
                // The caller's own query is added later, as it was written.
                let optional = endpoint.template.query_variables();
                let mut vars = known.filtered(|name, _| !optional.contains(&name));
                let distance = path_distance(&typed, candidate)?;
                vars.set(variable, Value::One(candidate.to_owned()));
                Some((distance, endpoint.template.expand(&vars)))
            };
            if !candidates.is_empty() {
                return Some(candidates.iter().filter_map(near).collect());
            }
            items = above;
        }
        None
    }

    /// Fixed URIs and mounts that are spelled alike, and templates that start alike.
    fn near_routes(self, uri: &Uri) -> Vec<Near> {
        const FAR: usize = 100;
        let flatten = |uri: &Uri| [vec![uri.scheme().to_owned()], uri.segments()].concat();
        let asked = flatten(uri);
        let is_routed = !self.0.routes(uri, &ReadContext::default()).is_empty();
        let near = |endpoint: &Endpoint| {
            let template = &endpoint.template;
            let fixed = flatten(&template.sample().ok()?.truncated(template.fixed_depth()));
            if template.is_fixed() {
                let distance = path_distance(&asked.join("/"), &fixed.join("/"))?;
                return Some((distance, template.to_string()));
            }
            let start = asked.get(..fixed.len()).filter(|_| !is_routed)?;
            let distance = path_distance(&start.join("/"), &fixed.join("/"))?;
            Some(match endpoint.target {
                Target::Source(index, _) if distance > 0 && !endpoint.is_public() => {
                    (distance, self.0.inventory.sources[index].mount.join(&asked[fixed.len()..]))
                }
                _ => (FAR + distance, template.to_string()),
            })
        };
        let endpoints = self.0.inventory.router.fixed_endpoints();
        endpoints.filter(|endpoint| self.0.policy().is_shown(endpoint)).filter_map(near).collect()
    }
}

/// Compares segment by segment, so that a long shared start does not make two paths alike.
fn path_distance(asked: &str, candidate: &str) -> Option<usize> {
    let (asked, candidate) = (asked.split('/'), candidate.split('/'));
    if asked.clone().count() != candidate.clone().count() {
        return None;
    }
    let cost = |(own, other)| if own == other { Some(0) } else { Some(distance(own, other)? + 1) };
    asked.zip(candidate).map(cost).sum()
}
