//! Listing what matches a glob.

use futures::future::join;

use super::{Lister, notice};
use crate::catalog::guess::Guesser;
use crate::catalog::read_context::ReadContext;
use crate::views::Opens;
use crate::{FOLDER_TYPE, Globs, Metadata, Mounted, Resource, Result, Uri, blocking};

/// The most listed resources that a glob is tried on.
const MAX_TRIED: usize = 200_000;

impl Lister<'_> {
    /// Up to `limit` files and folders that match `pattern` below `base`, or else the templates and
    /// listed resources that do. Also returns what may be missing.
    pub async fn matching(
        self,
        base: &str,
        pattern: &str,
        limit: usize,
    ) -> Result<(Vec<Resource>, Vec<String>)> {
        let files = self.matching_files(base, pattern, limit).await;
        let has_files = files.as_ref().is_ok_and(|(files, _)| !files.is_empty());
        let Some(base) = Uri::parse(base).ok().filter(|_| !has_files) else { return files };
        let (mut found, notices) = self.matching_listed(&base, pattern).await?;
        found.truncate(limit);
        match files {
            Ok((_, left_out)) => Ok((found, [left_out, notices].concat())),
            // A source may fail to read `base` itself, and still list what is below it.
            Err(_) if !found.is_empty() => Ok((found, notices)),
            Err(error) => Err(error),
        }
    }

    /// The templates and listed resources that match, and what may be missing. This ignores the
    /// `listed` limit, since a glob is the way to find what that limit leaves out.
    async fn matching_listed(
        self,
        base: &Uri,
        pattern: &str,
    ) -> Result<(Vec<Resource>, Vec<String>)> {
        let (globs, depth) = (Globs::exact([pattern.to_owned()])?, base.segments().len());
        let is_match = |uri: Uri| {
            uri.starts_with(base)
                && uri.segments().len() > depth
                && globs.matches(&uri.segments()[depth..].join("/"))
        };
        // The files of the source that `base` is in have been walked already.
        let may_match = |source: &Mounted| match base.starts_with(source.mount.uri()) {
            true => !source.holds_files(),
            false => source.mount.uri().starts_with(base),
        };
        let cx = ReadContext::default();
        let (templates, listed) =
            join(self.templates(), self.page_of(&may_match, None, MAX_TRIED, &cx, true)).await;
        let cut = (listed.len() == MAX_TRIED)
            .then(|| format!("The glob was tried on only the first {MAX_TRIED} resources."));
        let all = templates.into_iter().chain(listed.into_iter().map(|(_, resource)| resource));
        let found = all.filter(|one| Uri::parse(&one.uri).is_ok_and(is_match)).collect();
        let lacking = notice(self.0.policy().sources().filter(|one| may_match(one)), &cx);
        Ok((found, lacking.into_iter().chain(cut).collect()))
    }

    /// Up to `limit` files and folders that match `pattern` below `base`, which is a URI or a path, from shallow to
    /// deep. Also returns what the walk left out.
    async fn matching_files(
        self,
        base: &str,
        pattern: &str,
        limit: usize,
    ) -> Result<(Vec<Resource>, Vec<String>)> {
        let globs = Globs::exact([pattern.trim_end_matches('/').to_owned()])?;
        let wants_files = !pattern.ends_with('/');
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let (mut found, mut notices) = (Vec::new(), Vec::new());
        for base in Guesser(self.0).find_all(base).await {
            let (base, cx) =
                (Uri::parse(&base)?, ReadContext::default().opening(Opens::Containers));
            let resolved = self.0.in_time(self.0.resolve(&base, &cx)).await?;
            let Some(root) = resolved.into_folder() else { continue };
            let (globs, room) = (globs.clone(), limit.saturating_sub(found.len()));
            let walk = blocking(move |cancel| {
                let (mut walk, mut files) = (root.walk(depth, cancel), Vec::new());
                while let Some(folder) = walk.next_folder()?.filter(|_| files.len() < room) {
                    let children =
                        folder.children.iter().filter(|child| wants_files || !child.is_file());
                    let matches = children.filter_map(|child| {
                        let path = Some(folder.path_of(child))
                            .filter(|path| globs.matches(&path.join("/")))?;
                        let mime_type = (!child.is_file()).then(|| FOLDER_TYPE.to_owned());
                        let metadata = Metadata { mime_type, ..Metadata::default() };
                        Some(Resource {
                            uri: walk.uri_of(&path)?,
                            metadata,
                            facts: folder.facts(child)?,
                        })
                    });
                    files.extend(Vec::from_iter(matches.take(room - files.len())));
                }
                Ok((files, walk.notices()))
            });
            let (files, left_out) = self.0.in_time(walk).await?;
            found.extend(files);
            notices.extend(left_out);
        }
        Ok((found, notices))
    }
}
