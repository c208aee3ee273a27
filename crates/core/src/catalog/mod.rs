//! The catalog: everything that is served, and the way that each request takes through it.

mod build;
mod check;
mod complete;
mod describe;
mod glob;
mod list;
mod resolve;
mod router;
mod suggest;

use std::sync::Arc;

pub use build::CatalogBuilder;
pub use complete::Completion;
pub use list::Page;
use resolve::Trail;
use router::Router;

use crate::task::guarded;
use crate::view::Continuation;
use crate::{Budget, Declared, Limits, Mounted, Reply, Result, Uri};

/// Sources and declared resources, ready to be served.
pub struct Catalog {
    sources: Vec<Mounted>,
    declared: Vec<Arc<Declared>>,
    router: Router,
    limits: Limits,
}

impl Catalog {
    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The sources that callers can see.
    pub fn sources(&self) -> impl Iterator<Item = &Mounted> {
        self.sources.iter().filter(|source| source.expose)
    }

    /// Reads one part of a resource.
    pub async fn read(&self, uri: &str, budget: Budget) -> Result<Reply> {
        let mut parsed = Uri::parse(uri)?;
        let resume = Continuation::take_from(&mut parsed)?;
        let read = async {
            let resolved = self.resolve(&parsed, &Trail::default()).await?;
            resolved.part(parsed.clone(), budget, resume).await
        };
        match guarded(self.limits.timeout, read).await {
            Err(error) if error.is_not_found() => {
                Err(self.describe_miss(uri, &parsed, error).await)
            }
            outcome => outcome,
        }
    }
}
