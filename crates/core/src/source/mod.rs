//! The trait that every kind of source implements, and the types that it is called with.

mod database;
mod entry;
mod info;
mod local_copy;
mod mounted;
mod request;

use async_trait::async_trait;
pub use database::{Argument, Database, DeclaredQuery};
pub use entry::{Entry, ListPosition, list_files};
pub use info::{
    Contents, DiscoverRoutes, DocMeta, Info, ProbeRoot, Root, SKILL_FILE, SearchDocs, SkillText,
    Unsearched,
};
pub use local_copy::{CopyStatus, LocalCopy};
pub use mounted::{Mounted, Refresh};
pub use request::{Paging, Request, RequiredAccess, Route};

use crate::{Content, Result, Watch};

/// A place that resources come from.
///
/// A source knows nothing of views, masking or list cursors, and its paths are relative to its
/// mount. It must not connect to anything before its first use.
#[async_trait]
pub trait Source: Send + Sync + 'static {
    /// What kind of source this is, and what else it can do. It is called often, so keep it cheap.
    fn info(&self) -> Info<'_>;

    fn routes(&self) -> Vec<Route>;

    /// Up to `limit` of the entries below the root that come after `after`, in that order.
    async fn list(
        &self,
        _after: ListPosition,
        _limit: usize,
        _watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        Ok(Vec::new())
    }

    async fn read(&self, request: Request<'_>) -> Result<Content>;

    /// Candidates for a half-typed variable. The catalog filters and ranks them.
    async fn complete(
        &self,
        _request: Request<'_>,
        _variable: &str,
        _typed: &str,
    ) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Reaches the source for `resourcery check`, and returns any warnings.
    async fn check(&self) -> Result<Vec<String>> {
        self.info().root.describe().await.map(|_| Vec::new())
    }
}
