//! What a scope lists, before any content is read. The files of a folder are walked instead.

use std::sync::Arc;

use resourcery_core::{
    Contents, DocMeta, List, ListPosition, Mounted, Resource, Result, Uri, describe_declared,
};

use super::doc::DocReader;
use super::gatherer::Gatherer;

pub(super) struct Listing {
    /// Each with its URI.
    pub(super) entries: Vec<(String, DocMeta)>,
    pub(super) reader: Arc<DocReader>,
    /// The `search` key of a declared resource.
    pub(super) search: Option<bool>,
    /// A sentence, if there are more entries than these.
    pub(super) cut: Option<String>,
}

/// The source itself, which is found by its name and description.
pub(super) fn root_of(source: &Mounted) -> DocMeta {
    let about = source.description.clone().unwrap_or_default();
    DocMeta { title: Some(source.name.clone()), about, ..DocMeta::default() }
}

fn only_first(count: usize, place: &impl std::fmt::Display) -> String {
    format!("Only the first {count} entries of {place} are searched.")
}

impl Gatherer<'_> {
    /// Where the search starts in `source`, and the path of that below the mount.
    pub(super) fn start_in<'a>(&'a self, source: &'a Mounted) -> (&'a Uri, Vec<String>) {
        let mount = source.mount.uri();
        let base = self.within.filter(|within| within.starts_with(mount)).unwrap_or(mount);
        (base, base.segments().split_off(mount.segments().len()))
    }

    pub(super) async fn list_source(&self, source: &Mounted) -> Result<Listing> {
        let (has_content, (_, path)) =
            (source.is_searched(self.within.is_some()), self.start_in(source));
        let watch = || self.catalog.resolver().watch_source(source, self.cx);
        let contents = source.source.info().contents;
        let is_files = matches!(contents, Contents::Files);
        let mut all = match contents {
            // The source is one file, or only its description is listed.
            Contents::Files => Vec::new(),
            // `in` may name one day of a log, which is not listed.
            Contents::Logs if has_content && !path.is_empty() => {
                vec![DocMeta { path, has_content, ..DocMeta::default() }]
            }
            Contents::Docs(docs) => docs.search_docs(has_content, watch().as_ref()).await?,
            Contents::Entries | Contents::Logs => {
                let (start, watch) = (ListPosition::default(), watch());
                let entries = source.source.list(start, DocMeta::MAX, watch.as_ref()).await?;
                entries.into_iter().map(|entry| DocMeta::of(entry, has_content)).collect()
            }
        };
        let cut = (all.len() == DocMeta::MAX).then(|| only_first(DocMeta::MAX, &source.mount));
        let cut = cut.or_else(|| source.partial_list_notice());
        let root = DocMeta { has_content: has_content && all.is_empty(), ..root_of(source) };
        all.extend((is_files || root.has_content || !root.about.is_empty()).then_some(root));
        Ok(Listing {
            entries: all.into_iter().map(|meta| (source.mount.join(&meta.path), meta)).collect(),
            reader: self.reader(self.catalog.resolver().mask(source.redact)),
            search: None,
            cut,
        })
    }

    /// `None` for a template without a `list`.
    pub(super) async fn list_declared(&self, index: usize) -> Result<Option<Listing>> {
        let declared = &self.catalog.inventory().declared[index];
        let resources = match &declared.list {
            _ if declared.template.is_fixed() => vec![describe_declared(declared)],
            Some(_) => self.catalog.lister().enumerate(index, self.cx).await?,
            None => return Ok(None),
        };
        let is_cut = resources.len() > self.catalog.limits().listed
            && matches!(declared.list, Some(List::From(_)));
        let has_content = declared.search != Some(false);
        let describe = |Resource { uri, metadata, .. }| {
            let (title, name) = (
                metadata.title.clone().or(metadata.name.clone()),
                metadata.title.and(metadata.name),
            );
            let about = Vec::from_iter(name.into_iter().chain(metadata.description)).join("\n");
            (uri, DocMeta { title, about, has_content, ..DocMeta::default() })
        };
        Ok(Some(Listing {
            cut: is_cut.then(|| only_first(resources.len(), &declared.template)),
            entries: resources.into_iter().map(describe).collect(),
            reader: self.reader(self.catalog.resolver().mask(declared.redact)),
            search: declared.search,
        }))
    }
}
