//! Finding the routes that a URI matches, most specific first.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::template::Match;
use crate::uri::escape::Unit;
use crate::{Mounted, RequiredAccess, Result, Route, Template, Uri, lock};

/// What answers a route.
pub(crate) enum Target {
    /// An index into the declared resources.
    Declared(usize),
    /// An index into the sources, and the source's route.
    Source(usize, Route),
}

pub(crate) struct Endpoint {
    pub(crate) template: Template,
    pub(crate) target: Target,
}

impl Endpoint {
    pub(super) fn of_source(index: usize, source: &Mounted, route: Route) -> Result<Self> {
        let template = source.mount.template(&route.path)?;
        Ok(Self { template, target: Target::Source(index, route) })
    }

    /// The index of the source that answers, unless a declared resource does.
    pub(super) fn source(&self) -> Option<usize> {
        if let Target::Source(index, _) = self.target { Some(index) } else { None }
    }

    /// The index of the declared resource that answers, unless a source does.
    pub(super) fn declared(&self) -> Option<usize> {
        if let Target::Declared(index) = self.target { Some(index) } else { None }
    }

    /// Whether every caller may use the endpoint.
    pub(super) fn is_public(&self) -> bool {
        matches!(&self.target, Target::Source(_, route) if route.access == RequiredAccess::Nothing)
    }
}

pub(super) struct Router {
    /// The routes that are known from the start.
    fixed: RouteTable,
    /// The routes that each source discovers, by its index.
    discovered: Vec<(usize, Mutex<Discovered>)>,
}

/// A source's routes with their version, once they are known.
type Discovered = Option<(u64, Arc<RouteTable>)>;

struct RouteTable {
    endpoints: Vec<Arc<Endpoint>>,
    by_scheme: HashMap<String, Scheme>,
}

/// Indexes into the endpoints, each list from specific to general.
#[derive(Default)]
struct Scheme {
    /// By path, so that thousands of fixed URIs cost what one does.
    fixed: HashMap<Vec<Unit>, Vec<usize>>,
    /// By the segments before the first variable. Each index comes with its overall rank.
    variable: HashMap<Vec<Unit>, Vec<(usize, usize)>>,
    longest_start: usize,
}

impl Router {
    /// On a tie, the earlier of `endpoints` wins.
    pub(super) fn new(endpoints: Vec<Endpoint>, sources: &[Mounted]) -> Self {
        let discovering =
            (0..sources.len()).filter(|index| sources[*index].source.info().discovery.is_some());
        let discovered = discovering.map(|index| (index, Mutex::default())).collect();
        Self { fixed: RouteTable::new(endpoints), discovered }
    }

    /// The indexes of the sources that discover routes.
    pub(super) fn discovering(&self) -> impl Iterator<Item = usize> {
        self.discovered.iter().map(|(index, _)| *index)
    }

    fn slot(&self, index: usize) -> Option<&Mutex<Discovered>> {
        self.discovered.iter().find(|(own, _)| *own == index).map(|(_, slot)| slot)
    }

    /// Whether the source at `index` has routes that are still to be discovered.
    pub(super) fn is_undiscovered(&self, index: usize) -> bool {
        self.slot(index).is_some_and(|slot| lock(slot).is_none())
    }

    /// Discovers the routes of the source at `index`, unless their version is already known. See
    /// [`routes_version`](crate::DiscoverRoutes::routes_version) for `is_needed`.
    pub(super) async fn discover(
        &self,
        index: usize,
        source: &Mounted,
        is_needed: bool,
    ) -> Result<()> {
        let Some((slot, discovery)) = self.slot(index).zip(source.source.info().discovery) else {
            return Ok(());
        };
        let version = discovery.routes_version(is_needed).await?;
        if lock(slot).as_ref().is_none_or(|(known, _)| *known != version) {
            let routes = discovery.discover_routes().await?.into_iter();
            let endpoints = routes.map(|route| Endpoint::of_source(index, source, route));
            let table = endpoints.collect::<Result<_>>().map(RouteTable::new)?;
            *lock(slot) = Some((version, Arc::new(table)));
        }
        Ok(())
    }

    fn discovered_tables(&self) -> impl Iterator<Item = Arc<RouteTable>> {
        self.discovered.iter().filter_map(|(_, slot)| Some(lock(slot).as_ref()?.1.clone()))
    }

    /// Every route known so far: those of declared resources first, in the config's order.
    pub(super) fn endpoints(&self) -> impl Iterator<Item = Arc<Endpoint>> {
        let discovered = self.discovered_tables().flat_map(|table| table.endpoints.clone());
        self.fixed.endpoints.iter().cloned().chain(discovered)
    }

    /// The routes that are known without discovery.
    pub(super) fn fixed_endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.fixed.endpoints.iter().map(Arc::as_ref)
    }

    pub(super) fn has_scheme(&self, scheme: &str) -> bool {
        self.fixed.by_scheme.contains_key(scheme)
    }

    pub(super) fn matches(&self, uri: &Uri) -> Vec<(Arc<Endpoint>, Match)> {
        let mut all = self.fixed.matches(uri);
        let count = all.len();
        all.extend(self.discovered_tables().flat_map(|table| table.matches(uri)));
        if all.len() > count {
            // Of a source's routes with one path, the one whose variables take the query comes first.
            all.sort_by_cached_key(|(endpoint, found)| {
                (endpoint.template.specificity(), endpoint.source().map(|_| found.rest.len()))
            });
        }
        all
    }
}

impl RouteTable {
    fn new(endpoints: Vec<Endpoint>) -> Self {
        let mut order: Vec<usize> = (0..endpoints.len()).collect();
        order.sort_by_cached_key(|index| endpoints[*index].template.specificity());
        let mut by_scheme = HashMap::<String, Scheme>::new();
        for (rank, index) in order.into_iter().enumerate() {
            let template = &endpoints[index].template;
            let scheme = by_scheme.entry(template.scheme().to_owned()).or_default();
            match template.fixed_path() {
                Some(path) => scheme.fixed.entry(canonical(path)).or_default().push(index),
                None => {
                    let start = canonical(template.fixed_start());
                    scheme.longest_start = scheme.longest_start.max(start.len());
                    scheme.variable.entry(start).or_default().push((rank, index));
                }
            }
        }
        Self { endpoints: endpoints.into_iter().map(Arc::new).collect(), by_scheme }
    }

    fn matches(&self, uri: &Uri) -> Vec<(Arc<Endpoint>, Match)> {
        let Some(scheme) = self.by_scheme.get(uri.scheme()) else { return Vec::new() };
        let path = canonical(uri.path());
        let ends = (0..=path.len().min(scheme.longest_start))
            .filter(|end| path.get(*end).is_none_or(|unit| *unit == Unit::SLASH));
        let mut variable =
            Vec::from_iter(ends.filter_map(|end| scheme.variable.get(&path[..end])).flatten());
        variable.sort_unstable();
        let fixed = scheme.fixed.get(&path).into_iter().flatten();
        let indexes = fixed.chain(variable.into_iter().map(|(_, index)| index));
        let endpoints = indexes.map(|index| &self.endpoints[*index]);
        endpoints
            .filter_map(|one| one.template.matches(uri).map(|found| (one.clone(), found)))
            .collect()
    }
}

fn canonical(path: &[Unit]) -> Vec<Unit> {
    path.iter().map(|unit| unit.canonical()).collect()
}
