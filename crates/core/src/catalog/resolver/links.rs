//! Where a link on disk may lead, for a caller who came through a declared resource.
//!
//! A caller who is allowed a bundle of `docs:///pub/**` gets what is in `pub`. A link from there
//! into `priv` is followed only if the caller could also read its target without the link.

use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Resolver;
use super::glob::{Glob, depth_before_star};
use crate::catalog::read_context::ReadContext;
use crate::{Call, Caller, Declared, Template, Uri, Vars};

/// The link targets that one caller may reach through one chain of declared resources.
pub(super) struct LinkScope {
    caller: Arc<Caller>,
    /// The declared resources with their globs, outermost first.
    chain: Vec<Step>,
    /// The URI that the chain has led to.
    uri: Uri,
    /// Paths that the config spells out, such as `docs:///current`, each with its real location.
    /// The config's author chose those links, so they are followed.
    named: Vec<(Uri, Uri)>,
}

type Step = (Arc<Declared>, Vec<Glob>);

/// The URI of `path`, which is relative to the root of the source at `mount`.
pub(super) fn uri_below(mount: &Uri, path: &Path) -> Uri {
    mount.join(&Vec::from_iter(path.iter().map(|name| name.to_string_lossy().into_owned())))
}

impl LinkScope {
    /// The scope for reading `uri` of the source at `index`.
    pub(super) fn new<'a>(
        resolver: Resolver<'a>,
        caller: Arc<Caller>,
        index: usize,
        uri: &'a Uri,
        cx: &'a ReadContext,
    ) -> BoxFuture<'a, Self> {
        async move {
            let (inventory, policy) = (resolver.inventory, resolver.policy());
            let declared = Vec::from_iter(cx.aliases.iter().map(|at| &inventory.declared[*at]));
            // A variable in a glob may stand for anything, unless something narrows its values.
            let is_free = policy.caller.is_some()
                && matches!(declared[..], [only] if !policy.restricts(&only.template));
            let step = |declared: &&Arc<Declared>| {
                let targets = declared.targets().iter().filter(|one| is_free || one.is_fixed());
                (Arc::clone(declared), targets.filter_map(glob_of).collect())
            };
            let chain = declared.iter().map(step).collect();

            let targets = declared.last().into_iter().flat_map(|declared| declared.targets());
            let starts = targets.filter_map(literal_start).filter(|start| uri.starts_with(start));
            let operator = Resolver { inventory, call: &Call::default() };
            let mount = inventory.sources[index].mount.uri();
            let mut named = Vec::new();
            for start in Vec::from_iter(starts) {
                let found = operator.source_at(index, &start, &ReadContext::default()).await.ok();
                let real = found.and_then(|found| Some(uri_below(mount, found.real_path()?)));
                named.extend(real.map(|real| (start, real)));
            }
            Self { caller, chain, uri: uri.clone(), named }
        }
        .boxed()
    }

    /// Whether a link to `target` is followed.
    pub(super) fn admits(&self, target: &Uri) -> bool {
        let as_named = self.named.iter().filter(|(_, real)| target.starts_with(real));
        let as_named =
            as_named.map(|(name, real)| name.join(&target.segments()[real.segments().len()..]));
        as_named.chain([target.clone()]).any(|target| {
            self.reaches(&self.chain, &target)
                || (target.starts_with(&self.uri) && self.reaches(&self.chain, &self.uri))
        })
    }

    /// Whether the config spells out a path that leads to `folder`.
    pub(super) fn is_named(&self, folder: &Uri) -> bool {
        self.named.iter().any(|(_, real)| real.segments() == folder.segments())
    }

    /// Whether the caller is allowed `uri`, or a URI that leads to it through `chain`.
    fn reaches(&self, chain: &[Step], uri: &Uri) -> bool {
        let is_own = self.caller.permission(uri).is_allowed;
        let Some(((declared, globs), outer)) = chain.split_last() else { return is_own };
        let is_target = |target: &Template| {
            let vars = target.match_path(uri).and_then(|vars| declared.bind(vars).ok());
            let alias = vars.and_then(|vars| Uri::parse(&declared.template.expand(&vars)).ok());
            alias.is_some_and(|alias| target.is_fixed() || self.reaches(outer, &alias))
        };
        is_own
            || globs.iter().any(|glob| glob.matches(uri))
            || declared.targets().iter().any(is_target)
    }
}

/// The segments of `target` before its first variable or star.
pub(super) fn literal_start(target: &Template) -> Option<Uri> {
    let sample = target.sample().ok()?;
    Some(sample.truncated(target.fixed_depth().min(depth_before_star(&sample))))
}

/// If `target` is a glob, that glob with a star for each variable.
fn glob_of(target: &Template) -> Option<Glob> {
    target.sample().ok().filter(Uri::is_glob)?;
    // A star would be escaped, so use a NUL, which no real value has.
    let vars: Vars = target.required_variables().into_iter().map(|name| (name, "\0")).collect();
    Glob::new(Uri::parse(&target.expand(&vars).replace("%00", "*")).ok()?).ok()
}
