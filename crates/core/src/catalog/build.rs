//! Putting a catalog together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::cache::Cache;
use super::inventory::Inventory;
use super::resolver::escape_route_stars;
use super::router::{Endpoint, Router, Target};
use super::sql_engine::{self, SqlEngine};
use super::{Catalog, WeakCatalog, validate};
use crate::{
    Backing, Declared, Format, Formats, Limits, Masker, Mounted, Problem, Result, Template, Uri,
};

/// Makes a source whose content is derived from the rest of the catalog, such as search.
///
/// Such a source reads the catalog as its caller. So it is never cached, listed or searched.
pub type DerivedSource = Arc<dyn Fn(WeakCatalog) -> Result<Mounted> + Send + Sync>;

/// The parts of a [`Catalog`].
#[derive(Clone, Default)]
pub struct CatalogBuilder {
    /// The sources, in the order that they are listed.
    pub sources: Vec<Mounted>,
    pub derived: Vec<DerivedSource>,
    /// What answers `query:///`, unless something else is served there.
    pub sql_engine: Option<Arc<dyn SqlEngine>>,
    /// The declared resources, in the order that they are listed.
    pub declared: Vec<Declared>,
    /// The file formats, besides Markdown.
    pub formats: Vec<Arc<dyn Format>>,
    pub limits: Limits,
    /// What is masked besides the built-in kinds of secret.
    pub masker: Masker,
}

impl CatalogBuilder {
    /// Builds the catalog, or returns every reason why it cannot work. This touches no source.
    pub fn build(self) -> Result<Catalog, Vec<Problem>> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let Self { mut sources, derived, sql_engine, mut declared, formats, limits, masker } = self;
        let mut problems = Vec::from_iter(declared.iter().flat_map(validate::declared));
        problems.extend(limits.check().err().map(|(_, message)| Problem::error(None, message)));
        let configured_count = sources.len();
        let mut endpoints = Vec::new();
        escape_route_stars(&mut declared, &sources);
        for (index, resource) in declared.iter_mut().enumerate() {
            if let Backing::Alias(target) = &resource.backing
                && target.sample().is_ok_and(|uri| uri.is_glob())
            {
                resource.backing = Backing::Bundle(vec![target.clone()]);
            }
            let template = resource.template.clone();
            endpoints.push(Endpoint { template, target: Target::Declared(index) });
        }

        let query = sql_engine.as_ref().and_then(|_| sql_engine::mounted().ok()).filter(|query| {
            let root = query.mount.uri();
            !sources.iter().any(|source| source.mount.uri().key() == root.key())
                && !declared.iter().any(|resource| claims(&resource.template, root))
        });

        let inventory = Arc::new_cyclic(|inventory| {
            for make in derived {
                match make(WeakCatalog(inventory.clone())) {
                    Ok(source) => sources.push(source),
                    Err(error) => problems.push(Problem::error(None, error.to_string())),
                }
            }
            let sql_engine = query.as_ref().and(sql_engine).map(|engine| (sources.len(), engine));
            sources.extend(query);
            for (index, source) in sources.iter().enumerate() {
                for route in source.source.routes() {
                    match Endpoint::of_source(index, source, route) {
                        Ok(endpoint) => endpoints.push(endpoint),
                        Err(error) => problems
                            .push(Problem::error(source.origin.of(&["mount"]), error.to_string())),
                    }
                }
            }
            Inventory {
                serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
                declared: declared.into_iter().map(Arc::new).collect(),
                formats: Arc::new(Formats::new(formats, limits.cache)),
                router: Router::new(endpoints, &sources),
                cache: Cache::new(limits.cache),
                topics: Default::default(),
                path_lists: Default::default(),
                declared_index: Default::default(),
                disk_roots: Default::default(),
                sources,
                configured_count,
                sql_engine,
                limits,
                masker,
            }
        });
        problems.extend(validate::inventory(&inventory));
        let catalog = Catalog { inventory, call: Default::default() };
        if problems.is_empty() { Ok(catalog) } else { Err(problems) }
    }
}

/// Whether `template` answers `root`, with or without a query.
fn claims(template: &Template, root: &Uri) -> bool {
    template.scheme() == root.scheme()
        && (template.depth() == Some(0) || template.matches(root).is_some())
}
