//! Completing the variables of templates.

mod fuzzy;
mod paths;
mod suggest;

use std::collections::HashSet;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::inventory::Inventory;
use super::lister::Lister;
use super::read_context::ReadContext;
use super::resolver::Resolver;
use super::router::{Endpoint, Target};
use crate::views::{Needs, Plan};
use crate::{
    Metadata, Result, Syntax, Template, Uri, Value, Vars, blocking, is_container_name, typed_folder,
};

/// How many files and folders are visited for one answer.
const MAX_VISITED: usize = 200_000;
/// A placeholder value that shows where an alias passes a variable. No real value has a NUL.
const PLACEHOLDER: &str = "\0";

/// Completes variables for one caller.
#[derive(Clone, Copy)]
pub struct Completer<'a>(pub(super) Resolver<'a>);

/// Values that a variable could take.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Completion {
    pub values: Vec<String>,
    /// How many values there are in all.
    pub total: usize,
}

/// A variable that is being typed.
#[derive(Clone, Copy)]
pub(super) struct Typing<'a> {
    pub(super) variable: &'a str,
    pub(super) typed: &'a str,
    /// The values of the other variables.
    pub(super) known: &'a Vars,
}

impl<'a> Completer<'a> {
    /// The values for `variable` of a listed template that match `typed`, best first. An unknown
    /// template or variable has none.
    pub async fn complete(
        self,
        template: &str,
        variable: &str,
        typed: &str,
        known: &Vars,
    ) -> Result<Completion> {
        let shape = Template::parse(template).ok().map(|template| template.shape());
        let is_meant =
            |own: &Template| own.variables().contains(&variable) && Some(own.shape()) == shape;
        let known_endpoint = || {
            let mut meant =
                self.0.inventory.router.endpoints().filter(|one| is_meant(&one.template));
            meant.find(|endpoint| self.0.policy().is_shown(endpoint))
        };
        // A source's own route does not depend on other sources, which may be slow.
        if known_endpoint().is_none_or(|endpoint| endpoint.source().is_none()) {
            self.0.discover_all().await;
        }
        let Some(endpoint) = &known_endpoint() else { return Ok(Completion::default()) };
        let is_path = endpoint.template.ends_in_segments();
        let typed = if is_path { typed.trim_start_matches('/') } else { typed };
        let find = async {
            let typing = Typing { variable, typed, known };
            let near = self.candidates(endpoint, typing, &ReadContext::default()).await?;
            // With nothing typed after a folder, only that folder's children are wanted.
            let is_browsing = !near.is_empty() && (typed.is_empty() || typed.ends_with('/'));
            let far = if is_browsing { None } else { self.all_paths(endpoint, typing).await? };
            let named = if near.is_empty() {
                Vec::new()
            } else {
                self.named_values(endpoint, typing).await?
            };
            let typed = typed.to_owned();
            let rank = blocking(move |_| {
                let far = far.iter().flat_map(|paths| paths.split_terminator('\0'));
                let offered = HashSet::<&str>::from_iter(near.iter().map(String::as_str));
                let named =
                    named.iter().map(String::as_str).filter(|value| offered.contains(value));
                Ok(fuzzy::best(&typed, near.iter().map(String::as_str).chain(far), named))
            });
            rank.await
        };
        self.0.in_time(find).await
    }

    /// The variable's values in those listed resources whose name or title has what was typed.
    async fn named_values(self, endpoint: &Endpoint, typing: Typing<'_>) -> Result<Vec<String>> {
        let Target::Declared(index) = endpoint.target else { return Ok(Vec::new()) };
        let typed = typing.typed.to_lowercase();
        if typed.is_empty() || self.0.inventory.declared[index].list.is_none() {
            return Ok(Vec::new());
        }
        let is_named = |Metadata { name, title, .. }: &Metadata| {
            name.iter().chain(title).any(|label| label.to_lowercase().contains(&typed))
        };
        self.listed_values(index, typing, is_named).await
    }

    /// The variable's values in the resources that a template's `list` gives.
    async fn listed_values(
        self,
        index: usize,
        Typing { variable, known, .. }: Typing<'_>,
        is_wanted: impl Fn(&Metadata) -> bool,
    ) -> Result<Vec<String>> {
        let listed = Lister(self.0).enumerate(index, &ReadContext::default()).await?;
        let wanted = listed.iter().filter(|resource| is_wanted(&resource.metadata));
        let uris = wanted.filter_map(|resource| Uri::parse(&resource.uri).ok());
        let matches =
            uris.filter_map(|uri| self.0.inventory.declared[index].template.matches(&uri));
        Ok(matches.filter_map(|found| consistent_value(&found.vars, variable, known)).collect())
    }

    /// The values that the variable could take, not yet narrowed to what was typed.
    pub(super) fn candidates(
        self,
        endpoint: &'a Endpoint,
        typing: Typing<'a>,
        cx: &'a ReadContext,
    ) -> BoxFuture<'a, Result<Vec<String>>> {
        async move {
            cx.step()?;
            let Typing { variable, typed, known } = typing;
            let (template, policy) = (&endpoint.template, self.0.policy());
            let is_exempt = template.ends_in_segments() || endpoint.is_public();
            let others = || known.filtered(|name, _| name != variable);
            if cx.is_direct() && !is_exempt && !policy.could_allow(template, &others()) {
                return Ok(Vec::new());
            }
            let found = match endpoint.target {
                Target::Declared(index) => self.declared_candidates(index, typing, cx).await,
                Target::Source(index, ref route) => {
                    let request = self.0.request(index, route, known, cx);
                    let is_path = template.segments_variable() == Some(variable);
                    // A source knows nothing of what is in its archives.
                    let root = self.0.inventory.sources[index].source.info().disk_path;
                    let is_inside = root
                        .is_some_and(|root| is_container_name(&root.to_string_lossy()))
                        || typed_folder(typed).iter().any(|name| is_container_name(name));
                    if is_path && cx.is_direct() && (request.is_restricted() || is_inside) {
                        self.visible_paths(endpoint, typing).await
                    } else {
                        let Inventory { sources, masker, .. } = &**self.0.inventory;
                        // The key of a row may be a secret.
                        let is_shown = |value: &String| {
                            !sources[index].redact || !masker.finds_secret(value, &Syntax::Prose)
                        };
                        let values = sources[index].source.complete(request, variable, typed).await;
                        values.map(|values| values.into_iter().filter(is_shown).collect())
                    }
                }
            };
            let mut values = found
                .or_else(|error| if error.is_not_found() { Ok(Vec::new()) } else { Err(error) })?;
            if cx.is_direct() {
                values.retain(|value| policy.may_suggest(endpoint, known, variable, value));
            }
            Ok(values)
        }
        .boxed()
    }

    async fn declared_candidates(
        self,
        index: usize,
        typing: Typing<'_>,
        cx: &ReadContext,
    ) -> Result<Vec<String>> {
        let Typing { variable, typed, known } = typing;
        let declared = &self.0.inventory.declared[index];
        let param = declared.param(variable).cloned().unwrap_or_default();
        let completer = declared.completers.iter().find(|(name, _)| name == variable);
        let target = declared.targets().iter().find(|one| one.variables().contains(&variable));
        let mut values = if let Some((_, complete)) = completer {
            complete(typed.to_owned(), known.clone()).await?
        } else if !param.choices().is_empty() {
            param.choices()
        } else if declared.list.is_some() {
            self.listed_values(index, typing, |_| true).await?
        } else if let Some(target) = target {
            self.target_candidates(target, typing, &cx.through(index, declared)?).await?
        } else {
            Vec::new()
        };
        values.retain(|value| param.check(variable, value).is_ok());
        Ok(values)
    }

    /// Asks whatever the target of an alias leads to.
    async fn target_candidates(
        self,
        target: &Template,
        typing: Typing<'_>,
        cx: &ReadContext,
    ) -> Result<Vec<String>> {
        let mut vars = typing.known.clone();
        vars.set(typing.variable, Value::One(PLACEHOLDER.to_owned()));
        for name in target.required_variables() {
            if vars.items(name).iter().all(String::is_empty) {
                vars.set(name, Value::One("~".to_owned()));
            }
        }
        let uri = target.target(&vars)?;
        let mut values = self.matching_paths(target, &uri, typing, cx).await?;
        for (endpoint, found) in self.0.routes(&uri, cx) {
            let passed_as = found.vars.iter().find(|(_, value)| value.items() == [PLACEHOLDER]);
            // `matching_paths` has covered the routes that are trees of files.
            let is_tree = endpoint.template.ends_in_segments();
            let Some((variable, _)) = passed_as.filter(|_| !is_tree) else { continue };
            let known = &found.vars.filtered(|name, value| name != variable && value != "~");
            let typing = Typing { variable, known, ..typing };
            values.extend(self.candidates(&endpoint, typing, cx).await?);
        }
        Ok(values)
    }

    /// The values that make `target` name something in a folder.
    async fn matching_paths(
        self,
        target: &Template,
        sample: &Uri,
        typing: Typing<'_>,
        cx: &ReadContext,
    ) -> Result<Vec<String>> {
        let base = sample.truncated(target.fixed_depth());
        let Ok(root) = self.0.folder_at(&base, cx).await else { return Ok(Vec::new()) };
        // `as=stats` takes a table too, which a target such as `{name}.csv` means.
        let names_files =
            sample.segments().last().is_some_and(|name| crate::type_of_name(name).is_some());
        let wants_files = names_files
            || !Plan::parse(sample, sample.query(), &[], None)
                .is_ok_and(|plan| plan.needs(Needs::Folder));
        let (target, variable, known) =
            (target.clone(), typing.variable.to_owned(), typing.known.clone());
        let walk = blocking(move |cancel| {
            let mut walk = root.walk(target.variable_depth(), cancel);
            let (mut values, mut visited) = (Vec::new(), 0);
            while let Some(folder) = walk.next_folder()?.filter(|_| visited < MAX_VISITED) {
                visited += folder.children.len();
                let wanted = folder.children.iter().filter(|child| child.is_file() == wants_files);
                let uris = wanted.map(|child| base.join(&folder.path_of(child)));
                let value_in = |uri| consistent_value(&target.match_path(&uri)?, &variable, &known);
                values.extend(uris.filter_map(value_in));
            }
            Ok(values)
        });
        walk.await
    }
}

/// The value of `variable` in `vars`, unless another variable there contradicts what is `known`.
fn consistent_value(vars: &Vars, variable: &str, known: &Vars) -> Option<String> {
    let agrees = |(name, value): (&str, &Value)| {
        let text = value.text();
        name == variable || text.is_empty() || vars.get(name).is_none_or(|own| own.text() == text)
    };
    known.iter().all(agrees).then(|| vars.get(variable).map(Value::text))?
}
