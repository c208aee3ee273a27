//! `resourcery check`: finding out, by trying, why a resource would not be listed or read.

use std::collections::BTreeSet;

use super::Catalog;
use super::completer::Typing;
use super::read_context::ReadContext;
use super::router::Endpoint;
use crate::views::Plan;
use crate::{Backing, Error, Mounted, Problem, Resource, Result, Template, Vars, did_you_mean};

const BACKING_KEYS: &[&str] = &["from", "file", "text", "json", "sql"];

#[derive(Clone, Copy)]
pub(super) struct Checker<'a>(pub(super) &'a Catalog);

impl Checker<'_> {
    pub(super) async fn check(self) -> Vec<Problem> {
        let inventory = self.0.inventory();
        let mut problems = Vec::<Problem>::new();
        for source in inventory.configured() {
            problems.extend(self.check_source(source).await);
        }
        self.0.resolver().discover_all().await;
        for endpoint in inventory.router.fixed_endpoints() {
            let Some(index) = endpoint.declared() else { continue };
            let mut found = self.check_declared(index, endpoint).await;
            // A missing `file` has been reported already, as a source.
            found.retain(|new| {
                new.location.is_none() || problems.iter().all(|old| old.location != new.location)
            });
            problems.extend(found);
        }
        problems.extend(self.check_listed_limit().await);
        problems
    }

    async fn check_source(self, source: &Mounted) -> Vec<Problem> {
        let location = source.origin.of(&["path", "file", "url", "command", "streams", "groups"]);
        let named = |message: String| format!("{}: {message}", source.name);
        let warn = |message| Problem::warning(location.clone(), named(message));
        let check = async {
            let mut warnings = self.0.resolver().in_time(source.source.check()).await?;
            if source.expose && source.holds_skills() {
                warnings.extend(Box::pin(self.0.skills().check(source)).await?);
            }
            Ok::<_, Error>(warnings)
        };
        match check.await {
            Ok(warnings) => warnings.into_iter().map(warn).collect(),
            Err(error) => vec![Problem::error(location, named(error.explain()))],
        }
    }

    async fn check_declared(self, index: usize, endpoint: &Endpoint) -> Vec<Problem> {
        let (inventory, resolver) = (self.0.inventory(), self.0.resolver());
        let declared = &inventory.declared[index];
        let about = |message: &str| format!("{}: {message}", declared.template);
        let error = |keys, text: &str| Problem::error(declared.origin.of(keys), about(text));
        let warning = |keys, text: &str| Problem::warning(declared.origin.of(keys), about(text));
        let mut problems = Vec::new();
        if let Backing::Inline(inline) = &declared.backing {
            for (word, name) in inline.typos(&declared.template.variables()) {
                let message = format!(
                    "{{{word}}} is not a variable, so it stays as it is; did you mean {{{name}}}?"
                );
                problems.push(warning(BACKING_KEYS, &message));
            }
        } else if let Backing::Sql(query) = &declared.backing {
            let prepare = async { inventory.database(&query.source)?.1.prepare(&query.sql).await };
            match resolver.in_time(prepare).await {
                Ok(texts) => problems.extend(texts.iter().map(|text| warning(BACKING_KEYS, text))),
                Err(failure) => return vec![error(BACKING_KEYS, &failure.explain())],
            }
        }
        for target in declared.targets() {
            let failure = resolver.in_time(self.check_target(index, target)).await.err();
            problems.extend(failure.map(|failure| error(BACKING_KEYS, &failure.explain())));
        }
        let listed = self.0.lister().enumerate(index, &ReadContext::default()).await;
        let problem = match listed.as_deref() {
            Err(why) => Some(error(&["list"], &format!("`list` failed: {}", why.explain()))),
            Ok([Resource { uri, .. }, ..]) => {
                let failure = self.0.read(uri, inventory.limits.read_budget()).await.err();
                let message = |why| format!("{uri} is listed, but does not resolve: {why}");
                failure.map(|failure| error(BACKING_KEYS, &message(failure.explain())))
            }
            Ok([]) if declared.list.is_some() => Some(warning(&["list"], "`list` gives nothing")),
            Ok([]) if problems.is_empty() => {
                let message =
                    "no visible file matches; check the pattern, and whether git ignores the files";
                let is_unmatched = self.matches_no_file(index, endpoint).await == Some(true);
                is_unmatched.then(|| warning(BACKING_KEYS, message))
            }
            Ok([]) => None,
        };
        problems.extend(problem);
        problems
    }

    /// Reads a fixed target. Of one with variables, checks what does not depend on their values.
    async fn check_target(self, index: usize, target: &Template) -> Result<()> {
        let (inventory, resolver) = (self.0.inventory(), self.0.resolver());
        let uri = target.sample()?;
        let cx = &ReadContext::default().through(index, &inventory.declared[index])?;
        if !inventory.router.has_scheme(uri.scheme()) {
            let public = inventory.configured().iter().filter(|source| !source.mount.is_private());
            let mut schemes = BTreeSet::from_iter(public.map(|source| source.mount.uri().scheme()));
            schemes.extend(inventory.declared.iter().map(|declared| declared.template.scheme()));
            let hint = did_you_mean(uri.scheme(), &Vec::from_iter(schemes));
            Err(Error::invalid(format!("nothing serves the scheme of {target}; {hint}")))
        } else if !target.is_fixed() {
            let Some((route, mut found)) = resolver.routes(&uri, cx).pop() else { return Ok(()) };
            found.rest.retain(|(_, value)| !value.contains('~'));
            Plan::parse(&uri, &found.rest, &route.template.query_variables(), None).map(drop)
        } else if uri.is_glob() {
            let (found, _) = resolver.expand_glob(uri, cx).await?;
            let nothing = || Error::invalid(format!("nothing matches {target}"));
            found.first().map(drop).ok_or_else(nothing)
        } else {
            let pager = inventory.pager(uri.clone(), inventory.limits.read_budget());
            let read = async { pager.reply(resolver.resolve(&uri, cx).await?).await };
            let message = |error: Error| format!("{target} does not resolve: {}", error.explain());
            read.await.map(drop).map_err(|error| Error::failed(message(error)))
        }
    }

    /// Whether a template points into a folder in which no file fits it. `None` for others.
    async fn matches_no_file(self, index: usize, endpoint: &Endpoint) -> Option<bool> {
        let (declared, direct) = (&self.0.inventory.declared[index], ReadContext::default());
        let [target] = declared.targets() else { return None };
        let sample = target.sample().ok().filter(|sample| !sample.is_glob())?;
        let variable =
            *target.required_variables().first().filter(|_| target.fixed_path().is_none())?;
        let base = sample.truncated(target.fixed_depth());
        self.0.resolver().folder_at(&base, &direct.through(index, declared).ok()?).await.ok()?;
        let typing = Typing { variable, typed: "", known: &Vars::default() };
        Some(self.0.completer().candidates(endpoint, typing, &direct).await.ok()?.is_empty())
    }

    async fn check_listed_limit(self) -> Option<Problem> {
        let (lister, limit) = (self.0.lister(), self.0.limits().listed);
        let mut page = lister.list(None).await.ok().filter(|_| limit < usize::MAX)?;
        while let Some(cursor) = page.next {
            page = lister.list(Some(&cursor)).await.ok()?;
        }
        let message = format!(
            "only the first {limit} resources are listed; the rest can be read, and `listed` under [limits] lists more"
        );
        page.is_capped.then(|| Problem::warning(None, message))
    }
}
