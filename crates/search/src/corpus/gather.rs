//! Gathering the documents of one source or declared resource.

use std::sync::Arc;

use futures::StreamExt;
use resourcery_core::{
    Backing, Contents, DocMeta, Error, ErrorKind, Limits, MaskedFile, Mounted, PLAIN_TYPE,
    ReadContext, Result, Searchable, Unsearched, Uri, blocking, count_markers, format_size,
    uri_data,
};

use super::Docs;
use super::doc::{DocBody, DocReader, SearchDoc};
use super::gatherer::Gatherer;
use super::listing::{self, Listing};
use super::tree::{Files, Naming, Tree, is_within};

/// How many resources of one scope are read at once.
const READ_AT_ONCE: usize = 8;

/// The documents that one resource gave, and what it lacks.
#[derive(Default)]
pub(super) struct Outcome {
    docs: Vec<SearchDoc>,
    gaps: Vec<String>,
    /// Whether some of the content is missing, or may not be searched.
    is_unsearched: bool,
    /// See [`Docs::failed`].
    failed: Option<(String, bool)>,
}

impl Gatherer<'_> {
    pub(super) async fn source(&self, index: usize) -> Result<Docs> {
        let mounted = &self.catalog.inventory().configured()[index];
        let (mount, info) = (&mounted.mount, mounted.source.info());
        let has_content = mounted.is_searched(self.within.is_some());
        let unsearched = if has_content { info.never_searched } else { Some(info.unsearched) };
        let unsearched = unsearched.map(|Unsearched { what, how }| Unsearched {
            what: format!("{what} of {mount}").into(),
            how: if !has_content && mounted.is_searched(true) {
                "name it in `in`".into()
            } else {
                how
            },
        });
        let mut docs = if let Contents::Files = info.contents {
            let (base, path) = self.start_in(mounted);
            let files = Files {
                base: base.clone(),
                naming: self.naming_of(mounted, path.clone()),
                has_content,
                reader: self.reader(self.catalog.resolver().mask(mounted.redact)),
            };
            self.files(index, path, listing::root_of(mounted), files).await?
        } else {
            // If `in` names a row, its table must be read.
            let is_above = |uri: &str| {
                Uri::parse(uri)
                    .is_ok_and(|uri| self.within.is_some_and(|within| within.starts_with(&uri)))
            };
            let mut listing = self.list_source(mounted).await?;
            listing.entries.retain(|(uri, _)| is_within(uri, self.within) || is_above(uri));
            self.read_all(listing).await.0
        };
        docs.gaps.unsearched = unsearched;
        Ok(docs)
    }

    fn naming_of(&self, source: &Mounted, path: Vec<String>) -> Naming {
        let (inventory, mount) = (self.catalog.inventory(), source.mount.uri());
        let mounts = inventory
            .configured()
            .iter()
            .filter(|other| other.expose)
            .map(|other| other.mount.uri().clone());
        let fixed = inventory
            .declared
            .iter()
            .filter(|one| one.template.is_fixed())
            .filter_map(|one| one.template.sample().ok());
        let shadows = mounts
            .chain(fixed)
            .filter(|other| other.starts_with(mount) && !mount.starts_with(other))
            .collect();
        Naming::Source { spelling: source.mount.join(&path), path, shadows }
    }

    /// The folder or the file at `path` in the source at `index`.
    async fn files(
        &self,
        index: usize,
        path: Vec<String>,
        root: DocMeta,
        files: Files,
    ) -> Result<Docs> {
        let (mount, mut docs) =
            (&self.catalog.inventory().configured()[index].mount, Docs::default());
        let resolved = match self.catalog.resolver().source_at(index, &files.base, self.cx).await {
            // A missing folder must look the same as a folder in which everything is forbidden.
            Err(error) if error.is_not_found() && !path.is_empty() => return Ok(docs),
            Err(error) if error.is_not_found() => return Err(Error::failed("it is missing")),
            outcome => outcome?,
        };
        match resolved.into_searchable() {
            Ok(Searchable::Folder(folder)) => {
                docs.listed.extend(
                    (!root.about.is_empty())
                        .then(|| labelled(mount.to_string(), &root, &files.reader)),
                );
                docs.tree = Some(Tree { folder, depth: usize::MAX, files });
            }
            Ok(Searchable::File(file)) => {
                let meta =
                    if path.is_empty() { root } else { DocMeta { path, ..DocMeta::default() } };
                let mut doc = labelled(mount.join(&meta.path), &meta, &files.reader);
                if files.has_content {
                    let (own, formats) = (file.clone(), files.reader.formats.clone());
                    let members = blocking(move |cancel| own.members(&formats, cancel)).await?;
                    let (folder, entered) = members.unzip();
                    doc.body = DocBody::File(file);
                    doc.set_entered(Ok(entered));
                    docs.tree = folder.map(|folder| Tree { folder, depth: usize::MAX, files });
                }
                docs.listed.push(doc);
            }
            _ => {}
        }
        Ok(docs)
    }

    pub(super) async fn declared(&self, index: usize) -> Result<Docs> {
        let declared = &self.catalog.inventory().declared[index];
        let unsearched = || Unsearched::new(declared.template.to_string());
        let Some(mut listing) = self.list_declared(index).await? else {
            let mut docs = Docs { tree: self.files_behind(index).await, ..Docs::default() };
            docs.gaps.unsearched =
                docs.tree.as_ref().is_none_or(|tree| !tree.files.has_content).then(unsearched);
            return Ok(docs);
        };
        listing.entries.retain(|(uri, _)| is_within(uri, self.within));
        let (mut docs, is_unsearched) = self.read_all(listing).await;
        docs.gaps.reasons.extend(self.cx.unlisted_notice());
        docs.gaps.unsearched = (is_unsearched || declared.search == Some(false)).then(unsearched);
        Ok(docs)
    }

    /// The files behind a template such as `notes://{topic}`, unless their source is searched itself.
    async fn files_behind(&self, index: usize) -> Option<Tree> {
        let (inventory, alias) =
            (self.catalog.inventory(), &self.catalog.inventory().declared[index]);
        let Backing::Alias(target) = &alias.backing else { return None };
        let base = target
            .sample()
            .ok()
            .filter(|uri| uri.query().is_empty())?
            .truncated(target.fixed_depth());
        let mut sources = inventory.configured().iter().enumerate();
        let (at, source) = sources.find(|(_, one)| {
            base.starts_with(one.mount.uri()) && !one.expose && one.holds_files()
        })?;
        let cx = self.cx.through(index, alias).ok()?;
        let folder = self.catalog.resolver().source_at(at, &base, &cx).await.ok()?.into_folder()?;
        let restricted =
            self.catalog.policy().restricts(&alias.template).then(|| self.catalog.clone());
        let files = Files {
            base,
            naming: Naming::Alias {
                alias: alias.clone(),
                within: self.within.cloned(),
                restricted,
            },
            has_content: alias.search.unwrap_or(source.is_searched(false)),
            reader: self.reader(self.catalog.resolver().mask(alias.redact && source.redact)),
        };
        Some(Tree { folder, depth: target.variable_depth(), files })
    }

    /// Reads each resource. Also returns whether any content was left unsearched.
    async fn read_all(&self, listing: Listing) -> (Docs, bool) {
        let Listing { entries, reader, search, cut } = listing;
        let reader = &reader;
        let read = |(uri, meta): (String, DocMeta)| async move {
            let (mut doc, mut outcome) = (labelled(uri, &meta, reader), Outcome::default());
            let cx = self.cx.for_search(search, self.within.is_some());
            if meta.has_content
                && let Err(error) = self.read(&mut doc, &meta.row_key, &cx, &mut outcome).await
            {
                outcome.is_unsearched |= error.is_not_found();
                let may_pass = error.kind() == ErrorKind::Failed;
                outcome.failed = may_pass.then(|| (doc.uri.clone(), !meta.row_key.is_empty()));
                outcome.gaps.extend(
                    (!error.is_not_found())
                        .then(|| format!("{} could not be searched: {error}", doc.uri)),
                );
            }
            (doc, outcome)
        };
        let mut all = futures::stream::iter(entries).map(read).buffered(READ_AT_ONCE);
        let (mut docs, mut is_unsearched) = (Docs::default(), false);
        while let Some((doc, outcome)) = all.next().await {
            docs.listed.extend([doc].into_iter().chain(outcome.docs));
            docs.gaps.reasons.extend(outcome.gaps);
            docs.failed.extend(outcome.failed);
            is_unsearched |= outcome.is_unsearched;
        }
        docs.gaps.reasons.extend(cut);
        (docs, is_unsearched)
    }

    /// Gives `doc` its body, or with a `row_key`, adds a document for each of its rows to `outcome`.
    pub(super) async fn read(
        &self,
        doc: &mut SearchDoc,
        row_key: &[String],
        cx: &ReadContext,
        outcome: &mut Outcome,
    ) -> Result<()> {
        // A caller may be allowed some rows but not their table. The other rows are dropped later.
        let catalog =
            if row_key.is_empty() { self.catalog.clone() } else { self.catalog.unrestricted() };
        let uri = Uri::parse(&doc.uri)?;
        let resolved = catalog.resolver().resolve(&uri, cx).await?;
        let mut gaps = Vec::from_iter(
            resolved.next_page().map(|_| "only its first page is searched.".to_owned()),
        );
        (doc.reader, outcome.is_unsearched) =
            (self.reader(resolved.mask()), resolved.has_unsearched_member());
        doc.body = match resolved.into_searchable() {
            Ok(Searchable::File(file)) => DocBody::File(file),
            Ok(Searchable::Folder(_)) => DocBody::None,
            Ok(Searchable::Log(log)) => {
                let mut file = blocking(move |cancel| log.open(cancel)).await?;
                // A log's notices name the files that it lacks. An empty log's last notice says only that.
                let notices = file.take_notices();
                gaps.extend_from_slice(
                    &notices[..notices.len().saturating_sub(usize::from(file.size() == 0))],
                );
                DocBody::File(Box::new(file))
            }
            // The members are found under their own URIs.
            Err(resolved) if resolved.is_bundle_of_exposed() => DocBody::None,
            Err(resolved) => {
                let text = catalog.resolver().whole_text(*resolved, uri).await.map_err(
                    |error| match error.is_too_large() {
                        true => Error::invalid(format!(
                            "it is over the limit of {} for that",
                            format_size(Limits::MAX_WHOLE as u64)
                        )),
                        false => error,
                    },
                )?;
                if row_key.is_empty() {
                    DocBody::File(Box::new(MaskedFile::generated(text, PLAIN_TYPE)))
                } else {
                    outcome.docs.extend(text.lines().filter_map(|line| row(doc, line, row_key)));
                    DocBody::None
                }
            }
        };
        outcome.gaps.extend(gaps.iter().map(|why| format!("{}: {why}", doc.uri)));
        Ok(())
    }
}

/// A document without a body.
pub(super) fn labelled(uri: String, meta: &DocMeta, reader: &Arc<DocReader>) -> SearchDoc {
    let title = meta
        .title
        .as_deref()
        .map_or_else(|| meta.path.join("/"), |title| reader.mask.message(title));
    SearchDoc {
        about: reader.mask.message(&meta.about),
        ..SearchDoc::new(uri, title, DocBody::None, reader)
    }
}

/// The document for one line of a JSON array of rows.
fn row(table: &SearchDoc, line: &str, key: &[String]) -> Option<SearchDoc> {
    let json = line.get(line.find('{')?..=line.rfind('}')?)?;
    let fields: serde_json::Value = serde_json::from_str(json).ok()?;
    let values =
        Vec::from_iter(key.iter().map(|name| {
            fields[name].as_str().map_or_else(|| fields[name].to_string(), str::to_owned)
        }));
    // A masked key cannot be read back, so such a row gets its table's URI.
    let uri = match values.iter().any(|value| count_markers(value.as_bytes()) > 0) {
        true => table.uri.clone(),
        false => format!(
            "{}/{}",
            table.uri,
            Vec::from_iter(values.iter().map(|value| uri_data(value))).join(",")
        ),
    };
    Some(SearchDoc::new(
        uri,
        format!("{}/{}", table.title, values.join(",")),
        DocBody::Row(json.to_owned()),
        &table.reader,
    ))
}
