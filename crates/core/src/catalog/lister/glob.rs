//! Listing the files that match a glob.

use super::Lister;
use crate::catalog::guess::Guesser;
use crate::catalog::read_context::ReadContext;
use crate::views::Opens;
use crate::{FOLDER_TYPE, Globs, Metadata, Resource, Result, Uri, blocking};

impl Lister<'_> {
    /// Up to `limit` files and folders that match `pattern` below `base`, which is a URI or a path, from shallow to
    /// deep. Also returns what the walk left out.
    pub async fn matching(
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
