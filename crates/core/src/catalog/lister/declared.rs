//! Listing templates and declared resources.

use std::sync::Arc;
use std::time::Instant;

use super::Lister;
use crate::catalog::describe::{describe_declared, describe_instance, describe_template};
use crate::catalog::inventory::Inventory;
use crate::catalog::read_context::{Dependency, ReadContext};
use crate::watch::Topic;
use crate::{Backing, Declared, Enumeration, List, Mounted, Resource, Result, Template, blocking};

/// How many pages of a source one `list` reads.
const MAX_PAGES: usize = 100;

impl<'a> Lister<'a> {
    /// The declared templates, and then those of each source.
    pub async fn templates(self) -> Vec<Resource> {
        self.0.discover_all().await;
        self.known_templates()
    }

    /// As [`Lister::templates`], without discovering routes.
    pub(crate) fn known_templates(self) -> Vec<Resource> {
        let inventory = self.0.inventory;
        let shown = inventory.router.endpoints().filter(|one| self.0.policy().is_shown(one));
        let mut shown = Vec::from_iter(shown);
        shown.sort_by_key(|one| one.source().is_some_and(|index| inventory.is_derived(index)));
        shown.into_iter().filter_map(|endpoint| describe_template(inventory, &endpoint)).collect()
    }

    /// The resources that the `list` of the declared template at `index` gives.
    pub async fn enumerate(self, index: usize, cx: &ReadContext) -> Result<Vec<Resource>> {
        let declared = &self.0.inventory.declared[index];
        let resources = async {
            match &declared.list {
                None => Ok(Vec::new()),
                Some(List::From(from)) => {
                    self.enumerate_from(from, declared, cx.branch().through(index, declared)?).await
                }
                Some(List::Callback(list)) => {
                    let (topic, refresh) = (Topic::LISTS, declared.refresh);
                    let dependency = Dependency { topic, refresh, has_events: false };
                    cx.depend_on(dependency, &self.0.inventory.topics);
                    list().await
                }
            }
        };
        let resources = self.0.in_time(resources).await?;
        let shared = std::cell::LazyCell::new(|| describe_declared(declared).metadata);
        let describe = |resource| describe_instance(declared, &shared, resource).transpose();
        resources.into_iter().filter_map(describe).collect()
    }

    /// Reads each page of the resource that holds the objects, while there is room and time.
    async fn enumerate_from(
        self,
        list: &Arc<Enumeration>,
        declared: &Arc<Declared>,
        mut cx: ReadContext,
    ) -> Result<Vec<Resource>> {
        let limits = &self.0.inventory.limits;
        let (mut resources, started) = (Vec::new(), Instant::now());
        for _ in 0..MAX_PAGES {
            let resolved = self.0.resolve(&list.from, &cx).await?;
            cx.paging.page = resolved.next_page();
            let text = self.0.whole_text(resolved, list.from.clone()).await?;
            let (list, declared) = (list.clone(), declared.clone());
            let found = blocking(move |cancel| list.resources(&declared.template, text, cancel));
            resources.extend(found.await?);
            if cx.paging.page.is_none() || resources.len() > limits.listed {
                return Ok(resources);
            } else if started.elapsed() > limits.timeout / 6 {
                break;
            }
        }
        cx.note_unlisted(&declared.template);
        Ok(resources)
    }

    /// The fixed resources that the caller sees, from the one at position `start` among all.
    pub(super) fn fixed_from(self, start: usize) -> impl Iterator<Item = &'a Arc<Declared>> {
        let rest = self.0.inventory.declared_index().fixed.iter().skip(start);
        rest.filter(move |declared| self.0.policy().shows(&declared.template))
    }

    /// The position among all fixed resources of the one with this key, if the caller sees it.
    pub(super) fn fixed_position(self, key: &str) -> Option<usize> {
        let index = self.0.inventory.declared_index();
        let position = index.by_key.get(key).copied();
        position.filter(|at| self.0.policy().shows(&index.fixed[*at].template))
    }

    /// Describes a fixed resource, with the size of inline content or the facts of a single file.
    pub(super) async fn describe_fixed(self, declared: &Declared) -> Resource {
        let mut resource = describe_declared(declared);
        if let Backing::Inline(inline) = &declared.backing {
            resource.facts.size = Some(inline.render(&[], &Default::default()).body.size());
        } else if let Backing::Alias(target) = &declared.backing
            && let Some(source) = self.source_rooted_at(target)
            && let Ok(root) = self.root_of(source).await
        {
            resource.facts = root.facts;
            resource.metadata.mime_type = resource.metadata.mime_type.or(root.mime_type);
        }
        resource
    }

    fn source_rooted_at(self, target: &Template) -> Option<&'a Mounted> {
        let uri = target.sample().ok().filter(|uri| uri.query().is_empty())?;
        let Inventory { router, sources, .. } = &**self.0.inventory;
        let source = &sources[router.matches(&uri).first()?.0.source()?];
        (source.mount.uri().key() == uri.key()).then_some(source)
    }
}
