//! Where a file came from, which decides what may be seen inside it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;

/// A source's rules for hiding files, as they apply to the members of its archives and mail.
pub trait MemberRules: Send + Sync {
    /// Fails if `member` of the file at `container` is hidden. The member's parent is visible.
    fn admit_member(&self, container: &Path, member: &Path, is_dir: bool) -> Result<()>;
}

/// By default, a file is in no container, and only its members with secret names are hidden.
#[derive(Clone, Default)]
pub struct FileOrigin {
    pub(crate) rules: Option<Arc<dyn MemberRules>>,
    /// The path below the source's root, through any containers.
    pub(crate) path: PathBuf,
    /// How many containers the file is in.
    pub(crate) depth: usize,
    /// For a member, the most that it may unpack to. That follows from the outermost file's size.
    pub(crate) unpack_limit: Option<u64>,
}

impl FileOrigin {
    /// A file at `path` in a source with these `rules`.
    pub fn new(rules: Arc<dyn MemberRules>, path: PathBuf) -> Self {
        Self { rules: Some(rules), path, ..Self::default() }
    }
}
