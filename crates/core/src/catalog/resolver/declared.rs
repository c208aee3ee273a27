//! Reading a declared resource: inline content, a handler, a query, an alias or a bundle.

use std::sync::Arc;

use super::Resolver;
use crate::catalog::cache::Subject;
use crate::catalog::read_context::{Dependency, ReadContext};
use crate::masked::{EntryUris, Masked};
use crate::pager::Found;
use crate::views::Opens;
use crate::watch::Topic;
use crate::{Backing, Caller, Content, Error, MaskedFolder, Resolved, Result, Uri, Vars, Watch};

impl Resolver<'_> {
    pub(super) async fn read_declared(
        self,
        index: usize,
        vars: Vars,
        uri: &Uri,
        cx: &ReadContext,
    ) -> Result<Resolved> {
        let declared = &self.inventory.declared[index];
        let vars = &declared.bind(vars)?;
        cx.require_searched(|_| declared.search != Some(false))?;
        let refresh = declared.refresh;
        let own = |has_events| Dependency { topic: Topic::resource(uri), refresh, has_events };
        let caller = self.call.caller.as_ref().filter(|_| declared.is_personal);
        let subject = || Some(Subject::Declared { index, caller: caller.map(|one| one.key()) });
        let mask = |redact| self.mask(redact && declared.redact && !cx.is_unmasked);
        let mut resolved = match &declared.backing {
            // Inline content changes only with the config, and a reload wakes every watcher.
            Backing::Inline(inline) => {
                let render = |_| async {
                    Ok(Content::Bytes(inline.render(&declared.template.variables(), vars)))
                };
                Resolved::new(self.fetch(own(true), subject, vars, cx, render).await?, &mask(true))?
            }
            // One caller's answer must not get into the index, which all callers share.
            Backing::Handler(_) if declared.is_personal && cx.search.is_some() => {
                return Err(Error::not_found());
            }
            Backing::Handler(handler) => {
                let read = |_| handler(vars.clone(), caller.cloned());
                Resolved::new(self.fetch(own(false), subject, vars, cx, read).await?, &mask(true))?
            }
            Backing::Sql(query) => {
                let (source, database) = self.inventory.database(&query.source)?;
                let arguments = &declared.arguments(vars);
                cx.require_searched(|is_named| source.is_searched(is_named))?;
                let refresh = refresh.or(source.refresh);
                let dependency = Dependency { refresh, ..Dependency::source(source) };
                let read = |watch: Option<Watch>| async move {
                    database.read_query(query, arguments, watch.as_ref()).await
                };
                let content = self.fetch(dependency, subject, vars, cx, read).await?;
                let mut resolved = Resolved::new(content, &mask(source.redact))?;
                resolved.is_unexposed = !source.expose;
                resolved
            }
            Backing::Alias(target) => {
                let mut resolved =
                    self.resolve(&target.target(vars)?, &cx.through(index, declared)?).await?;
                if let Found::One(Masked::Folder(folder)) = &mut resolved.found
                    && !self.reaches_entries(folder, cx)
                {
                    let alias = declared.clone();
                    let caller = self.call.caller.clone().filter(|_| cx.is_direct());
                    let is_allowed = move |uri: &String| {
                        let is_for = |caller: &Arc<Caller>| {
                            Uri::parse(uri).is_ok_and(|uri| caller.permission(&uri).is_allowed)
                        };
                        caller.as_ref().is_none_or(is_for)
                    };
                    let uri_for =
                        move |own: &str| alias.uri_for(&Uri::parse(own).ok()?).filter(&is_allowed);
                    folder.entry_uris = EntryUris::Alias(Box::new(uri_for));
                }
                resolved
            }
            Backing::Bundle(members) => {
                let mut cx = cx.through(index, declared)?;
                (cx.paging.page, cx.opens) = (None, Opens::Nothing);
                self.read_bundle(members, vars, &cx).await?
            }
        };
        declared.metadata.mime_type.iter().for_each(|mime_type| resolved.set_type(mime_type));
        Ok(resolved)
    }

    /// Whether this read could follow the URIs that `folder` gives its entries so far.
    fn reaches_entries(self, folder: &MaskedFolder, cx: &ReadContext) -> bool {
        let is_allowed =
            || Uri::parse(&folder.uri).is_ok_and(|uri| self.policy().permission(&uri).is_whole);
        !matches!(folder.entry_uris, EntryUris::None) && (!cx.is_direct() || is_allowed())
    }
}
