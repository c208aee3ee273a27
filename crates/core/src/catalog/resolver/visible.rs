//! Narrowing a source's answer for a caller who may see only part of the source.

use std::sync::Arc;

use super::Resolver;
use super::links::{LinkScope, uri_below};
use crate::catalog::read_context::ReadContext;
use crate::{
    Backing, Caller, Cancel, Child, ChildKind, Children, Content, Error, Facts, Folder, Permission,
    RequiredAccess, Result, StoredFile, Uri,
};

impl Resolver<'_> {
    /// What the caller may see of `content`, which the source at `index` gave for `uri`.
    pub(super) async fn visible_part(
        self,
        mut content: Result<Content>,
        index: usize,
        access: RequiredAccess,
        uri: &Uri,
        cx: &ReadContext,
    ) -> Result<Content> {
        let source = &self.inventory.sources[index];
        let is_folder = matches!(content, Ok(Content::Folder(_)));
        let caller = self.policy().restricted_in(source).cloned();
        let caller = caller.or_else(|| self.index_reader(is_folder, cx));
        let Some(caller) = caller.filter(|_| access == RequiredAccess::Uri) else { return content };
        // A link is just another name for its target, so the target's URI is checked too.
        let mount = source.mount.uri();
        let paths = match &mut content {
            Ok(Content::Folder(folder)) => Vec::from_iter(folder.real_path()),
            Ok(other) => other.items().iter().filter_map(|one| one.real_path.as_deref()).collect(),
            Err(_) => Vec::new(),
        };
        let real = Vec::from_iter(paths.into_iter().map(|path| uri_below(mount, path)));
        let filter = if let Some(first) = cx.aliases.first() {
            let is_linked = |real: &&Uri| real.segments() != uri.segments();
            let may_have_links = real.iter().any(|real| is_folder || is_linked(&real));
            // The folder behind a `file` key belongs to that resource alone.
            let has_all = source.mount.is_private()
                && !self.policy().restricts(&self.inventory.declared[*first].template);
            if has_all || !may_have_links {
                return content;
            }
            let scope = LinkScope::new(self, caller, index, uri, cx).await;
            let admits = |real| scope.admits(real) || (is_folder && scope.is_named(real));
            if !real.iter().filter(is_linked).all(admits) {
                return Err(Error::not_found());
            }
            Filter::Links(Arc::new(scope))
        } else {
            let mut permissions = real.iter().chain([uri]).map(|uri| caller.permission(uri));
            if !permissions.all(|one| one.is_allowed || (is_folder && one.is_visible())) {
                return Err(Error::not_found());
            }
            Filter::Allow(caller)
        };
        let Ok(Content::Folder(folder)) = content else { return content };
        let (uri, mount) = (uri.clone(), mount.clone());
        Ok(Content::Folder(Box::new(Visible { folder, uri, mount, filter })))
    }

    /// The caller that the index reads a bundle or a declared folder as. All callers share the
    /// index, so it may follow only the links that any caller of that resource may follow.
    fn index_reader(self, is_folder: bool, cx: &ReadContext) -> Option<Arc<Caller>> {
        let mut backings = cx.aliases.iter().map(|index| &self.inventory.declared[*index].backing);
        let is_combined =
            backings.any(|backing| is_folder || matches!(backing, Backing::Bundle(_)));
        (is_combined && cx.search.is_some() && self.call.caller.is_none())
            .then(|| Arc::new(Caller::new("")))
    }
}

/// A folder without what one caller may not see. Every walk goes through this, so the same things
/// are hidden from lists, trees, statistics and searches.
struct Visible {
    folder: Box<dyn Folder>,
    uri: Uri,
    mount: Uri,
    filter: Filter,
}

#[derive(Clone)]
enum Filter {
    /// The caller asked for the folder itself, and sees what their `allow` covers.
    Allow(Arc<Caller>),
    /// A declared resource gives the caller the folder, except for links that lead elsewhere.
    Links(Arc<LinkScope>),
}

impl Visible {
    fn shows(&self, child: &Child, cancel: &Cancel) -> bool {
        let place =
            self.folder.real_path().map(|own| uri_below(&self.mount, &own.join(&child.name)));
        let target =
            place.as_ref().and(child.stored_at.as_ref()).map(|path| uri_below(&self.mount, path));
        let caller = match &self.filter {
            Filter::Allow(caller) => caller,
            Filter::Links(scope) => {
                let is_in_place =
                    |target: &Uri| place.is_some_and(|place| place.key() == target.key());
                return target.is_none_or(|target| is_in_place(&target) || scope.admits(&target));
            }
        };
        let spellings = [Some(self.uri.join(std::slice::from_ref(&child.name))), target.or(place)];
        let mut permissions = spellings.iter().flatten().map(|uri| caller.permission(uri));
        // `**/*.md` could match below any folder, but must not reveal the names of all folders.
        permissions.clone().all(|one| one.is_allowed)
            || (child.kind == ChildKind::Folder
                && permissions.all(Permission::is_visible)
                && self.enter(child).has_visible_child(cancel))
    }

    fn shown<'a>(&'a self, from: &str, cancel: &'a Cancel) -> Result<Children<'a>> {
        Ok(Box::new(self.folder.children(from, cancel)?.filter_map(|child| {
            let is_shown = child.as_ref().map_or(true, |child| self.shows(child, cancel));
            // A cancelled look into a subfolder must not pass for a hidden one.
            cancel.check().and(child).map(|child| is_shown.then_some(child)).transpose()
        })))
    }

    fn has_visible_child(&self, cancel: &Cancel) -> bool {
        self.shown("", cancel).is_ok_and(|mut all| all.next().is_some_and(|first| first.is_ok()))
    }

    fn enter(&self, child: &Child) -> Self {
        let folder = self.folder.subfolder(child);
        let uri = self.uri.join(std::slice::from_ref(&child.name));
        Self { folder, uri, mount: self.mount.clone(), filter: self.filter.clone() }
    }
}

impl Folder for Visible {
    fn children<'a>(&'a self, from: &str, cancel: &'a Cancel) -> Result<Children<'a>> {
        let mut children = self.shown(from, cancel)?.peekable();
        let is_root = self.uri.segments().len() == self.mount.segments().len();
        let is_allowed = match &self.filter {
            Filter::Allow(caller) => caller.permission(&self.uri).is_allowed,
            Filter::Links(_) => true,
        };
        let is_there = is_root
            || is_allowed
            || children.peek().is_some()
            || (!from.is_empty() && self.has_visible_child(cancel));
        if is_there { Ok(Box::new(children)) } else { Err(Error::not_found()) }
    }

    /// The folder's own notice may name what is hidden.
    fn notice(&self) -> Option<String> {
        self.gap().map(str::to_owned)
    }

    fn gap(&self) -> Option<&'static str> {
        self.folder.gap()
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(self.enter(child))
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
