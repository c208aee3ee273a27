//! Applies the policy to paths that need not exist on disk, such as paths in git history.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resourcery_core::Result;

use super::gitignore::Rules;
use super::policy::Policy;

pub(crate) struct Visibility {
    policy: Arc<Policy>,
    root: PathBuf,
    /// Caches each visited folder's ignore rules, or the error that says why it is hidden.
    folders: HashMap<PathBuf, Result<Arc<Rules>>>,
}

impl Visibility {
    /// `root` must be canonical. Ignore rules come from the ignore files currently on disk.
    pub(crate) fn new(policy: Arc<Policy>, root: PathBuf) -> Result<Self> {
        let folders = HashMap::from([(PathBuf::new(), Ok(policy.rules_at_root(&root, None)?))]);
        Ok(Self { policy, root, folders })
    }

    /// Fails with "not found" if `path` is hidden. `path` must be relative and not empty.
    pub(crate) fn admit(&mut self, path: &Path, is_dir: bool) -> Result<()> {
        let rules = self.rules_in(path.parent().unwrap_or(Path::new("")))?;
        self.policy.admit(&self.root, path, is_dir, &rules)
    }

    /// The origin of the file at `path`, which carries these rules to its members.
    #[cfg(feature = "git")]
    pub(crate) fn origin_of(&self, path: &Path) -> resourcery_core::FileOrigin {
        resourcery_core::FileOrigin::new(self.policy.clone(), path.to_owned())
    }

    fn rules_in(&mut self, folder: &Path) -> Result<Arc<Rules>> {
        if let Some(known) = self.folders.get(folder) {
            return known.clone();
        }
        let (mut rules, mut path) = (self.folders[Path::new("")].clone()?, PathBuf::new());
        for name in folder {
            path.push(name);
            let enter = || {
                self.policy
                    .admit(&self.root, &path, true, &rules)
                    .map(|()| rules.for_subfolder(name))
            };
            rules = self.folders.entry(path.clone()).or_insert_with(enter).clone()?;
        }
        Ok(rules)
    }
}
