//! Finding the routes that a URI matches, most specific first.

use std::collections::HashMap;

use crate::template::Match;
use crate::uri::escape::Unit;
use crate::{Route, Template, Uri};

/// What stands behind a route.
#[derive(Debug)]
pub(super) enum Target {
    /// An index into the declared resources.
    Declared(usize),
    /// An index into the sources, and which of its routes this is.
    Source(usize, Route),
    Search,
}

pub(super) struct Endpoint {
    pub(super) template: Template,
    pub(super) target: Target,
}

pub(super) struct Router {
    /// Declared resources in the order written, then the routes of each source.
    endpoints: Vec<Endpoint>,
    by_scheme: HashMap<String, Scheme>,
}

/// Indexes into the endpoints, each list from specific to general.
#[derive(Default)]
struct Scheme {
    /// A lookup, so that thousands of fixed URIs cost what one does.
    fixed: HashMap<Vec<Unit>, Vec<usize>>,
    /// By the segments before the first variable, each with its rank among all.
    variable: HashMap<Vec<Unit>, Vec<(usize, usize)>>,
    longest_start: usize,
}

impl Router {
    /// On a tie, the earlier of `endpoints` wins.
    pub(super) fn new(endpoints: Vec<Endpoint>) -> Self {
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
        Self { endpoints, by_scheme }
    }

    pub(super) fn endpoints(&self) -> &[Endpoint] {
        &self.endpoints
    }

    pub(super) fn has_scheme(&self, scheme: &str) -> bool {
        self.by_scheme.contains_key(scheme)
    }

    pub(super) fn matches(&self, uri: &Uri) -> Vec<(&Endpoint, Match)> {
        let Some(scheme) = self.by_scheme.get(uri.scheme()) else { return Vec::new() };
        let path = canonical(uri.path());
        let ends = (0..=path.len().min(scheme.longest_start))
            .filter(|end| path.get(*end).is_none_or(|unit| *unit == Unit::SLASH));
        let mut variable: Vec<&(usize, usize)> =
            ends.filter_map(|end| scheme.variable.get(&path[..end])).flatten().collect();
        variable.sort_unstable();
        let fixed = scheme.fixed.get(&path).into_iter().flatten();
        fixed
            .chain(variable.into_iter().map(|(_, index)| index))
            .map(|index| &self.endpoints[*index])
            .filter_map(|endpoint| Some((endpoint, endpoint.template.matches(uri)?)))
            .collect()
    }
}

fn canonical(path: &[Unit]) -> Vec<Unit> {
    path.iter().map(|unit| unit.canonical()).collect()
}
