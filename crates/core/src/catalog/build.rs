//! Putting a catalog together, and refusing one that cannot work.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::cache::Cache;
use super::glob::is_glob;
use super::late::LateRoutes;
use super::router::{Endpoint, Router, Target};
use super::{Catalog, Shared};
use crate::search::SEARCH_TEMPLATE;
use crate::view::Conversions;
use crate::{
    Backing, Converter, Declared, Limits, Location, Masker, Mounted, Problem, SearchEngine,
    Template, did_you_mean,
};

/// The makings of a [`Catalog`].
#[derive(Clone, Default)]
pub struct CatalogBuilder {
    /// Sources, in the order that they are listed.
    pub sources: Vec<Mounted>,
    /// Declared resources, in the order that they are listed.
    pub declared: Vec<Declared>,
    /// The limits.
    pub limits: Limits,
    /// What is masked besides the built-in kinds.
    pub masker: Masker,
    /// What reads documents, media and structured data.
    pub converter: Option<Arc<dyn Converter>>,
    /// What answers `search:///`.
    pub engine: Option<Arc<dyn SearchEngine>>,
}

impl CatalogBuilder {
    /// Builds the catalog, or gives every reason why it cannot work. Touches no source.
    pub fn build(self) -> Result<Catalog, Vec<Problem>> {
        let mut problems: Vec<Problem> = self.declared.iter().flat_map(mistakes_in).collect();
        problems
            .extend(self.limits.check().err().map(|(_, message)| Problem::error(None, message)));
        let mut endpoints = Vec::new();
        let mut declared = Vec::new();
        for (index, mut resource) in self.declared.into_iter().enumerate() {
            if let Backing::Alias(target) = &resource.backing
                && target.sample().is_ok_and(|uri| is_glob(&uri))
            {
                resource.backing = Backing::Bundle(vec![target.clone()]);
            }
            endpoints.push(Endpoint {
                template: resource.template.clone(),
                target: Target::Declared(index),
            });
            declared.push(Arc::new(resource));
        }
        for (index, mounted) in self.sources.iter().enumerate() {
            for route in mounted.source.routes() {
                match mounted.mount.template(&route.path) {
                    Ok(template) => {
                        endpoints.push(Endpoint { template, target: Target::Source(index, route) })
                    }
                    Err(error) => problems
                        .push(Problem::error(mounted.origin.of(&["mount"]), error.to_string())),
                }
            }
        }

        let search = Template::parse(SEARCH_TEMPLATE).ok().filter(|_| self.engine.is_some());
        endpoints.extend(search.map(|template| Endpoint { template, target: Target::Search }));

        static BUILT: AtomicU64 = AtomicU64::new(1);
        let router = Router::new(endpoints);
        let (cache, topics) = (Cache::new(self.limits.cache), Default::default());
        let shared = Shared {
            serial: BUILT.fetch_add(1, Ordering::Relaxed),
            engine: self.engine,
            paths: Default::default(),
            late: LateRoutes::of(&self.sources),
            conversions: Conversions::new(self.converter, self.limits.cache),
            sources: self.sources,
            declared,
            router,
            limits: self.limits,
            masker: self.masker,
            cache,
            topics,
        };
        let catalog = Catalog { shared: Arc::new(shared), call: Default::default() };
        problems.extend(catalog.collisions());
        problems.extend(catalog.prompt_collisions());
        problems.extend(catalog.cycle());
        problems.extend(catalog.declared.iter().filter_map(|one| catalog.mistake_in_query(one)));
        if problems.is_empty() { Ok(catalog) } else { Err(problems) }
    }
}

/// What is wrong with one declared resource, whatever else is served.
fn mistakes_in(resource: &Declared) -> Vec<Problem> {
    let (uri, known) = (&resource.template, resource.template.variables());
    let mut problems = Vec::new();
    let mut report = |keys: &[&str], message: String| {
        problems.push(Problem::error(resource.origin.of(keys), format!("{uri}: {message}")));
    };

    let in_targets = resource
        .targets()
        .iter()
        .flat_map(Template::variables)
        .map(|name| (name, &["from", "file"][..]));
    let in_params = resource.params.iter().map(|(name, _)| (name.as_str(), &["params"][..]));
    let in_completers = resource.completers.iter().map(|(name, _)| (name.as_str(), &[][..]));
    for (name, keys) in in_targets.chain(in_params).chain(in_completers) {
        if !known.contains(&name) {
            report(
                keys,
                format!("the URI has no variable `{name}`; {}", did_you_mean(name, &known)),
            );
        }
    }
    for (name, param) in &resource.params {
        if let Some(Err(error)) = param.default.as_ref().map(|default| param.check(name, default)) {
            report(&["params"], format!("the default breaks its own rule: {error}"));
        }
    }
    for target in resource.targets() {
        if let Err(error) = target.sample() {
            report(&["from", "file"], error.explain());
        }
    }
    if resource.list.is_some() && uri.is_fixed() {
        report(&["list"], "`list` enumerates a template, and this URI has no variables".into());
    }
    if resource.metadata.priority.is_some_and(|priority| !(0.0..=1.0).contains(&priority)) {
        report(&["priority"], "`priority` must be from 0 to 1".into());
    }
    problems
}

impl Catalog {
    /// Declared resources, or sources, that cannot be told apart.
    fn collisions(&self) -> Vec<Problem> {
        let declared = self.declared.iter().map(|resource| {
            (resource.template.shape(), resource.template.to_string(), resource.origin.of(&["uri"]))
        });
        let sources = self.sources.iter().map(|source| {
            let label = format!("the source `{}` at {}", source.name, source.mount);
            (source.mount.uri().key(), label, source.origin.of(&["mount"]))
        });
        [repeats(declared), repeats(sources)].concat()
    }

    /// A chain of aliases that can only lead back to itself, if there is one.
    ///
    /// An alias never resolves through itself, so `docs://{topic}` may point at
    /// `docs:///{topic}.md` as long as something else answers that too.
    fn cycle(&self) -> Option<Problem> {
        let choices: Vec<Vec<Vec<usize>>> = self
            .declared
            .iter()
            .map(|resource| {
                resource.targets().iter().filter_map(|target| self.only_declared(target)).collect()
            })
            .collect();
        let mut ends = vec![false; choices.len()];
        let stuck_on = |index: usize, ends: &[bool]| {
            choices[index]
                .iter()
                .find(|routes| !routes.iter().any(|route| ends[*route]))
                .map(|routes| routes[0])
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in 0..ends.len() {
                if !ends[index] && stuck_on(index, &ends).is_none() {
                    (ends[index], has_changed) = (true, true);
                }
            }
        }

        let mut chain = vec![ends.iter().position(|ends| !ends)?];
        let start = loop {
            let next = stuck_on(*chain.last()?, &ends)?;
            let seen = chain.iter().position(|index| *index == next);
            chain.push(next);
            if let Some(start) = seen {
                break start;
            }
        };
        let uris: Vec<String> =
            chain[start..].iter().map(|index| self.declared[*index].template.to_string()).collect();
        Some(Problem::error(
            self.declared[chain[start]].origin.of(&["from"]),
            format!("a cycle of aliases: {}; point one of them elsewhere", uris.join(" -> ")),
        ))
    }

    /// The declared resources that answer `target`, if some do and no source does.
    fn only_declared(&self, target: &Template) -> Option<Vec<usize>> {
        let uri = target.sample().ok().filter(|uri| !is_glob(uri))?;
        let may_answer = |mounted: &Mounted| {
            mounted.source.has_late_routes() && uri.starts_with(mounted.mount.uri())
        };
        if self.sources.iter().any(may_answer) {
            return None;
        }
        let declared = |(endpoint, _): &(&Endpoint, _)| match endpoint.target {
            Target::Declared(index) => Some(index),
            Target::Source(..) | Target::Search => None,
        };
        self.router
            .matches(&uri)
            .iter()
            .map(declared)
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    }
}

/// A problem for each of `(key, label, location)` whose key came before.
fn repeats(all: impl Iterator<Item = (String, String, Option<Location>)>) -> Vec<Problem> {
    let mut seen = HashMap::<String, String>::new();
    let mut problems = Vec::new();
    for (key, label, location) in all {
        if let Some(first) = seen.get(&key) {
            let message =
                format!("{label} cannot be told apart from {first}; change or remove one");
            problems.push(Problem::error(location, message));
        } else {
            let line = location.map(|location| format!(" (line {})", location.line));
            seen.insert(key, label + &line.unwrap_or_default());
        }
    }
    problems
}
