//! What is left of a source's answer for a caller who may see only a part of that source.

use std::path::Path;
use std::sync::Arc;

use super::Catalog;
use super::trail::Trail;
use crate::caller::Sight;
use crate::{
    Caller, Child, ChildKind, Content, Error, Facts, Folder, Item, Mounted, Needs, Result,
    StoredFile, Uri,
};

impl Catalog {
    /// What the caller may see of `content`, which `source` gave for `uri`.
    pub(super) fn narrowed(
        &self,
        content: Result<Content>,
        source: &Mounted,
        needs: Needs,
        uri: &Uri,
        trail: &Trail,
    ) -> Result<Content> {
        let caller = match self.restricted_in(source).filter(|_| needs == Needs::Itself) {
            Some(caller) if trail.is_callers() => caller.clone(),
            // A link from there could lead to what another URI of the template stands for.
            Some(caller) if trail.is_confined => Arc::new(caller.with_all_of(uri)),
            _ => return content,
        };
        let mount = source.mount.uri();
        // A link is another spelling of what it points at.
        let leads_elsewhere = |item: &Item| {
            item.real_path
                .as_ref()
                .is_some_and(|real| !caller.sight(&below(mount, real)).is_allowed)
        };
        match content {
            Ok(Content::Folder(folder))
                if folder
                    .real_path()
                    .is_none_or(|real| caller.sight(&below(mount, real)).is_visible()) =>
            {
                Ok(Content::Folder(Box::new(Visible {
                    folder,
                    uri: uri.clone(),
                    mount: mount.clone(),
                    caller: caller.clone(),
                })))
            }
            Ok(Content::Folder(_)) => Err(Error::not_found()),
            _ if !caller.sight(uri).is_allowed => Err(Error::not_found()),
            Ok(Content::Item(item)) if leads_elsewhere(&item) => Err(Error::not_found()),
            Ok(Content::Items(items)) if items.iter().any(leads_elsewhere) => {
                Err(Error::not_found())
            }
            content => content,
        }
    }
}

fn below(mount: &Uri, path: &Path) -> Uri {
    mount.join(&Vec::from_iter(path.iter().map(|name| name.to_string_lossy().into_owned())))
}

/// A folder without what one caller may not see. Since every walk goes through it, so are lists,
/// trees, statistics and searches.
struct Visible {
    folder: Box<dyn Folder>,
    uri: Uri,
    mount: Uri,
    caller: Arc<Caller>,
}

impl Visible {
    fn shows(&self, child: &Child) -> bool {
        let real = self
            .folder
            .real_path()
            .map(|own| child.stored_at.clone().unwrap_or_else(|| own.join(&child.name)));
        let spellings = [
            Some(self.uri.join(std::slice::from_ref(&child.name))),
            real.map(|real| below(&self.mount, &real)),
        ];
        let mut sights = spellings.iter().flatten().map(|uri| self.caller.sight(uri));
        let leads_on = || {
            let below = self.below(child);
            below.folder.children().is_ok_and(|all| all.iter().any(|child| below.shows(child)))
        };
        // A pattern such as `**/*.md` is above every folder, and must not give all their names away.
        sights.clone().all(|sight| sight.is_allowed)
            || (child.kind == ChildKind::Folder && sights.all(Sight::is_visible) && leads_on())
    }

    fn below(&self, child: &Child) -> Self {
        let (folder, uri) =
            (self.folder.subfolder(child), self.uri.join(std::slice::from_ref(&child.name)));
        Self { folder, uri, mount: self.mount.clone(), caller: self.caller.clone() }
    }
}

impl Folder for Visible {
    fn children(&self) -> Result<Vec<Child>> {
        let mut children = self.folder.children()?;
        children.retain(|child| self.shows(child));
        let is_root = self.uri.segments().len() == self.mount.segments().len();
        let is_there = !children.is_empty() || is_root || self.caller.sight(&self.uri).is_allowed;
        is_there.then_some(children).ok_or_else(Error::not_found)
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(self.below(child))
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        self.folder.facts(child)
    }

    fn head(&self, child: &Child, length: usize) -> Option<Vec<u8>> {
        self.folder.head(child, length)
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        self.folder.file(child)
    }

    fn query(&self) -> &str {
        self.folder.query()
    }
}
