//! Following a path into an archive or a mail, as in `docs:///export.zip/2024/sales.csv`.
//!
//! The container is read from its source as any file is, so whoever may not read it finds nothing
//! in it.

use super::links::literal_start;
use super::{Resolver, SourceRoute};
use crate::catalog::read_context::ReadContext;
use crate::limits::MAX_DEPTH;
use crate::masked::{Inside, MemberFolder};
use crate::views::Opens;
use crate::{Content, Error, Item, Result, Template, Uri, blocking, is_container_name, uri_data};

impl Resolver<'_> {
    /// What a container has at `uri`, where the source itself has nothing. Fails with `miss` if
    /// no container is above `uri`.
    pub(super) async fn find_member(
        self,
        at: SourceRoute<'_>,
        uri: &Uri,
        cx: &ReadContext,
        miss: Error,
    ) -> Result<Content> {
        if at.template.depth().is_some() {
            return Err(miss);
        }
        // On disk, a look costs so little that a file's content can decide, whatever its name.
        let tries_all = self.inventory.sources[at.index].source.info().disk_path.is_some();
        let path = uri.segments();
        let read_above = |depth: usize| async move {
            let above = uri.truncated(depth).with_query(uri.query().to_vec());
            let found = at.template.matches(&above)?;
            Some(self.read_stored(at, &found.vars, &above, cx).await)
        };
        // Most misses are in a folder that exists, which spares a look at each folder above it.
        if tries_all
            && let Some(Ok(Content::Folder(_))) = read_above(path.len().saturating_sub(1)).await
        {
            return Err(miss);
        }
        for depth in (at.template.fixed_depth()..path.len()).take(MAX_DEPTH) {
            let is_named = path[..depth].last().is_some_and(|name| is_container_name(name));
            if !is_named && !tries_all {
                continue;
            }
            let Some(outcome) = read_above(depth).await else { continue };
            match outcome {
                Ok(Content::Folder(_)) => {}
                Ok(Content::Bytes(item)) => {
                    return self.look_inside(at, item, uri, &path[depth..], cx).await?.ok_or(miss);
                }
                Err(error) if is_named && !error.is_not_found() => return Err(error),
                _ => break,
            }
        }
        Err(miss)
    }

    /// What `item` has at the path `below`, which is the end of `uri`. A container at that path is
    /// given as a folder if the read asks for one. `None` if the path leads through anything else.
    pub(super) async fn look_inside(
        self,
        at: SourceRoute<'_>,
        item: Item,
        uri: &Uri,
        below: &[String],
        cx: &ReadContext,
    ) -> Result<Option<Content>> {
        let start = uri.segment_units().count() - below.len();
        let may_enter = |depth| self.may_enter(&uri.truncated(start + depth), cx);
        let may_enter = Vec::from_iter((0..=below.len().min(MAX_DEPTH)).map(may_enter));
        let query = own_query(at.template, uri);
        let (below, formats, opens) = (below.to_vec(), self.inventory.formats.clone(), cx.opens);
        blocking(move |cancel| {
            let enter = |item: &Item, depth: usize| match may_enter.get(depth) {
                Some(true) => MemberFolder::of_item(item.clone(), &query, &formats, cancel),
                _ => Ok(None),
            };
            let mut found = Inside::File(Box::new(item));
            for (depth, name) in below.iter().enumerate() {
                let folder = match found {
                    Inside::Folder(folder) => Some(folder),
                    Inside::File(item) => enter(&item, depth)?,
                };
                let Some(folder) = folder else { return Ok(None) };
                found = folder.child(name, cancel)?;
            }
            Ok(Some(match found {
                Inside::Folder(folder) => Content::Folder(Box::new(folder)),
                Inside::File(item) if !opens.covers(&item.name) => Content::Bytes(*item),
                Inside::File(item) => match enter(&item, below.len())? {
                    // A question to a workbook is about its cells, even if it is named `a.zip`.
                    Some(folder) if opens == Opens::Containers || !folder.is_document() => {
                        Content::Folder(Box::new(folder))
                    }
                    _ => Content::Bytes(*item),
                },
            }))
        })
        .await
    }

    /// Whether the declared resources that the read came through give the caller `container` too,
    /// or were written to look inside it. Otherwise `docs:///{+name}.md` would open every archive.
    fn may_enter(self, container: &Uri, cx: &ReadContext) -> bool {
        let mut uri = container.clone();
        for declared in cx.aliases.iter().rev().map(|index| &self.inventory.declared[*index]) {
            if declared.targets().iter().any(|target| spells_out(target, &uri)) {
                return true;
            }
            match declared.uri_for(&uri).and_then(|outer| Uri::parse(&outer).ok()) {
                Some(outer) => uri = outer,
                None => return false,
            }
        }
        // A caller's own read of the container has been checked as that of any file.
        cx.is_direct() || self.policy().permission(&uri).is_allowed
    }
}

/// Whether `target` names `container`, as `docs:///a.zip/{+path}` and `docs:///{year}.zip/b.csv` do.
fn spells_out(target: &Template, container: &Uri) -> bool {
    let is_literal = literal_start(target).is_some_and(|start| start.starts_with(container));
    let has_suffix = || {
        let (sample, depth) = (target.sample().ok()?.segments(), container.segments().len());
        let name = sample.get(depth.checked_sub(1)?)?;
        Some(depth < sample.len() && is_container_name(name))
    };
    is_literal || has_suffix() == Some(true)
}

/// The parameters of `uri` that `template` takes, such as `?rev=v1`.
fn own_query(template: &Template, uri: &Uri) -> String {
    let names = template.query_variables();
    let own = uri.query().iter().filter(|(name, _)| names.contains(&name.as_str()));
    let pairs = Vec::from_iter(own.map(|(name, value)| format!("{name}={}", uri_data(value))));
    if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
}
