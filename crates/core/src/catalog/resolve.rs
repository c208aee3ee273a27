//! The route and source stages: from a URI to content, through any aliases.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};

use super::Catalog;
use super::glob::is_glob;
use super::router::{Endpoint, Target};
use crate::limits::{MAX_MEMBERS, MAX_NESTING, MAX_STEPS};
use crate::template::Match;
use crate::view::{Access, Group, Located, Member, Resolved, Shape, Views};
use crate::{Backing, Content, Error, ErrorKind, Request, Result, Route, Template, Uri, Vars};

/// The declared resources that a read has come through.
#[derive(Clone, Default)]
pub(super) struct Trail {
    declared: Vec<usize>,
    /// Shared by every branch of the read, since bundles of bundles multiply.
    steps: Arc<AtomicUsize>,
}

impl Trail {
    pub(super) fn through(&self, index: usize) -> Result<Self> {
        if self.declared.len() >= MAX_NESTING {
            return Err(Error::failed(format!(
                "aliases and bundles nest deeper than the limit of {MAX_NESTING}; point straight at the content"
            )));
        }
        Ok(Self {
            declared: [self.declared.as_slice(), &[index]].concat(),
            steps: self.steps.clone(),
        })
    }

    pub(super) fn has_passed(&self, index: usize) -> bool {
        self.declared.contains(&index)
    }

    /// Whether the URI at hand is the caller's own, not one that a config built.
    pub(super) fn is_callers(&self) -> bool {
        self.declared.is_empty()
    }

    pub(super) fn step(&self) -> Result<()> {
        if self.steps.fetch_add(1, Ordering::Relaxed) >= MAX_STEPS {
            return Err(Error::failed(format!(
                "one read may consult at most {MAX_STEPS} resources; make the bundle smaller"
            )));
        }
        Ok(())
    }
}

impl Catalog {
    /// The routes of `uri` that are open on this trail, most specific first.
    pub(super) fn routes(&self, uri: &Uri, trail: &Trail) -> Vec<(&Endpoint, Match)> {
        let mut routes = self.router.matches(uri);
        routes.retain(|(endpoint, _)| match endpoint.target {
            Target::Declared(index) => !trail.has_passed(index),
            Target::Source(index, _) => self.sources[index].expose || !trail.is_callers(),
        });
        routes
    }

    /// Tries each route in turn, until one has the resource.
    pub(super) fn resolve<'a>(
        &'a self,
        uri: &'a Uri,
        trail: &'a Trail,
    ) -> BoxFuture<'a, Result<Resolved>> {
        async move {
            let mut misses = Vec::new();
            for (endpoint, found) in self.routes(uri, trail) {
                match self.follow(endpoint, found, uri, trail).await {
                    Err(error) if error.kind() != ErrorKind::Failed => misses.push(error),
                    outcome => return outcome,
                }
            }
            // A refusal says more than a miss, and the most specific route the most.
            let telling = misses.into_iter().min_by_key(Error::is_not_found);
            Err(telling.unwrap_or_else(|| Error::not_found().because(self.why_unrouted(uri))))
        }
        .boxed()
    }

    fn why_unrouted(&self, uri: &Uri) -> String {
        match self
            .sources
            .iter()
            .find(|source| !source.expose && uri.starts_with(source.mount.uri()))
        {
            Some(source) => format!("the source `{}` has `expose = false`", source.name),
            None => format!("no source or declared resource matches {uri}"),
        }
    }

    async fn follow(
        &self,
        endpoint: &Endpoint,
        found: Match,
        uri: &Uri,
        trail: &Trail,
    ) -> Result<Resolved> {
        trail.step()?;
        let views = Views::parse(&found.rest, &endpoint.template.query_variables())?;
        let resolved = match endpoint.target {
            Target::Declared(index) => self.read_declared(index, found.vars, trail).await?,
            Target::Source(index, route) => {
                // A client that fills `{/path*}` with one string sends `a%2Fb`. In a URI that an
                // alias built, the same would let a value pick a folder.
                let respelled = uri
                    .with_slashes_unescaped()
                    .filter(|_| trail.is_callers() && endpoint.template.ends_in_segments());
                match respelled {
                    Some(respelled) => return self.resolve(&respelled, trail).await,
                    None => self.read_source(index, route, &found.vars, uri).await?,
                }
            }
        };
        Ok(resolved.viewed(views))
    }

    async fn read_source(
        &self,
        index: usize,
        route: Route,
        vars: &Vars,
        uri: &Uri,
    ) -> Result<Resolved> {
        let mounted = &self.sources[index];
        let content = mounted.source.read(Request { route: route.path, vars }).await?;
        resolved(content, || {
            let own = mounted.mount.join(&uri.segments()[mounted.mount.uri().segments().len()..]);
            (own, if mounted.expose { Access::Direct } else { Access::None })
        })
    }

    /// The folder that a source has at `uri`, whatever is declared over it.
    pub(super) async fn folder_at(&self, uri: &Uri, trail: &Trail) -> Option<Located> {
        for (endpoint, found) in self.routes(uri, trail) {
            if let Target::Source(index, route) = endpoint.target
                && let Ok(resolved) = self.read_source(index, route, &found.vars, uri).await
                && let Shape::Folder(located) = resolved.shape
            {
                return Some(located);
            }
        }
        None
    }

    async fn read_declared(&self, index: usize, vars: Vars, trail: &Trail) -> Result<Resolved> {
        let declared = &self.declared[index];
        let vars = declared.bind(vars)?;
        let resolved = match &declared.backing {
            Backing::Inline(inline) => {
                Resolved::new(Shape::Item(inline.render(&declared.template.variables(), &vars)))
            }
            Backing::Handler(handler) => {
                resolved(handler(vars).await?, || (String::new(), Access::None))?
            }
            Backing::Alias(target) => {
                let mut resolved =
                    self.resolve(&target.target(&vars)?, &trail.through(index)?).await?;
                if let Shape::Folder(Located { access: access @ Access::None, .. }) =
                    &mut resolved.shape
                {
                    *access = Access::Through(declared.clone());
                }
                resolved
            }
            Backing::Bundle(members) => {
                self.read_bundle(members, &vars, &trail.through(index)?).await?
            }
        };
        Ok(resolved.typed(declared.metadata.mime_type.as_ref()))
    }

    async fn read_bundle(
        &self,
        targets: &[Template],
        vars: &Vars,
        trail: &Trail,
    ) -> Result<Resolved> {
        // Each member's URI as it is shown, and as it is read.
        let mut wanted: Vec<(String, Result<Uri>)> = Vec::new();
        for target in targets {
            match target.target(vars) {
                Ok(uri) if is_glob(&uri) => match self.expand_glob(&uri, trail).await? {
                    found if found.is_empty() => {
                        let nothing = Error::new(ErrorKind::NotFound, "nothing matches this glob");
                        wanted.push((target.expand(vars), Err(nothing)));
                    }
                    found => {
                        wanted.extend(found.into_iter().map(|uri| (uri.clone(), Uri::parse(&uri))))
                    }
                },
                uri => wanted.push((target.expand(vars), uri)),
            }
        }
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|(_, uri)| uri.as_ref().map_or(true, |uri| seen.insert(uri.key())));
        if wanted.len() > MAX_MEMBERS {
            return Err(Error::failed(format!(
                "the bundle has more members than the limit of {MAX_MEMBERS}; narrow its globs"
            )));
        }

        let read = |(shown, uri): (String, Result<Uri>)| async move {
            Member { uri: Some(shown), content: async { self.resolve(&uri?, trail).await }.await }
        };
        let members = join_all(wanted.into_iter().map(read)).await;
        // Running out of steps fails the read, not just the members that happened to come last.
        trail.step()?;
        if members.iter().all(|member| member.content.as_ref().is_err_and(Error::is_not_found)) {
            return Err(Error::not_found().because("none of the bundle's members was found"));
        }
        Ok(Resolved::new(Shape::Group(Group { members, is_joined: true })))
    }
}

/// `locate` gives the URI of a folder, and how its entries can be reached.
fn resolved(content: Content, locate: impl FnOnce() -> (String, Access)) -> Result<Resolved> {
    match content {
        Content::Item(item) => Ok(Resolved::of_items(vec![item])),
        Content::Items(items) if items.is_empty() => Err(Error::not_found()),
        Content::Items(items) => Ok(Resolved::of_items(items)),
        Content::Folder(folder) => {
            let (uri, access) = locate();
            Ok(Resolved::new(Shape::Folder(Located { folder, uri, access })))
        }
    }
}
