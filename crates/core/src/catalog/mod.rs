//! The catalog: everything that is served, and the path of each request through it.
//!
//! The [`Inventory`] is what a config declares. The other types are views of it for one request:
//! [`Policy`] says what the caller may see, [`Resolver`] finds the content of a URI, [`Lister`]
//! lists resources, [`Completer`] completes variables, and [`Guesser`] turns paths into URIs.

mod build;
mod cache;
mod check;
mod completer;
mod declared_index;
mod describe;
mod disk;
mod guess;
mod inventory;
mod lister;
mod policy;
mod prompts;
mod read_context;
mod resolver;
mod router;
mod skills;
mod sql;
mod sql_engine;
mod summary;
mod validate;

use std::sync::{Arc, Weak};
use std::time::Instant;

pub use build::{CatalogBuilder, DerivedSource};
pub use completer::{Completer, Completion};
pub use describe::describe_declared;
pub use guess::Guesser;
pub use inventory::Inventory;
pub use lister::{Lister, Page};
pub use policy::Policy;
pub use prompts::Prompt;
pub use read_context::ReadContext;
pub use resolver::Resolver;
pub(crate) use router::Target;
pub use skills::{Skill, SkillPage, Skills};
pub use sql::Queries;
pub use sql_engine::{SqlEngine, Tables};
pub use summary::SummaryLine;

use crate::pager::{Continuation, Pager};
use crate::uri::{PAGE_PARAM, escape};
use crate::views::Opens;
use crate::{
    Budget, Call, Caller, Error, Limits, Mounted, Paging, Problem, Reply, Resource, Result, Syntax,
    Uri,
};

/// Sources and declared resources, as one request sees them. Clones are cheap.
#[derive(Clone)]
pub struct Catalog {
    inventory: Arc<Inventory>,
    call: Call,
}

/// A handle by which a [`DerivedSource`] reaches the catalog that it is part of.
pub struct WeakCatalog(Weak<Inventory>);

impl WeakCatalog {
    pub fn for_call(&self, call: Call) -> Result<Catalog> {
        Ok(Catalog { inventory: self.0.upgrade().ok_or_else(Error::not_found)?, call })
    }
}

impl Catalog {
    /// The same catalog for another request. The default call is the operator's, who sees all.
    pub fn for_call(&self, call: Call) -> Self {
        Self { inventory: self.inventory.clone(), call }
    }

    /// The same catalog without the caller's restrictions.
    pub fn unrestricted(&self) -> Self {
        self.for_call(Call { always_masks: self.call.always_masks, ..Call::default() })
    }

    /// Everything that is served, whoever is calling.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn policy(&self) -> Policy<'_> {
        self.resolver().policy()
    }

    pub fn resolver(&self) -> Resolver<'_> {
        Resolver { inventory: &self.inventory, call: &self.call }
    }

    pub fn lister(&self) -> Lister<'_> {
        Lister(self.resolver())
    }

    pub fn completer(&self) -> Completer<'_> {
        Completer(self.resolver())
    }

    pub fn guesser(&self) -> Guesser<'_> {
        Guesser(self.resolver())
    }

    pub fn queries(&self) -> Queries<'_> {
        Queries(self)
    }

    pub fn skills(&self) -> Skills<'_> {
        Skills(self.resolver())
    }

    /// Who is calling, unless it is the operator.
    pub fn caller(&self) -> Option<&Arc<Caller>> {
        self.call.caller.as_ref()
    }

    pub fn limits(&self) -> &Limits {
        &self.inventory.limits
    }

    /// The configured sources that the caller can see.
    pub fn sources(&self) -> impl Iterator<Item = &Mounted> {
        self.policy().sources()
    }

    /// The declared resources and templates that the caller can see. This touches no source.
    pub fn declared(&self) -> impl Iterator<Item = Resource> {
        self.policy().declared().map(|declared| describe_declared(declared))
    }

    /// The prompts that the caller can see.
    pub fn prompts(&self) -> impl Iterator<Item = Prompt> {
        let offered = self.policy().declared().filter(|declared| declared.is_prompt);
        offered.map(|declared| Prompt::of(declared))
    }

    /// Whether the [`DerivedSource`] with this name is mounted.
    pub fn has_derived(&self, name: &str) -> bool {
        let derived = &self.inventory.sources[self.inventory.configured_count..];
        derived.iter().any(|source| source.name == name)
    }

    /// `uri` without any secret that it quotes.
    pub fn masked_uri(&self, uri: &str) -> String {
        let uri = &uri[..uri.floor_char_boundary(crate::limits::MAX_URI)];
        let decoded = escape::decode(uri);
        let masked = self.inventory.masker.mask(&decoded, &Syntax::Log);
        if masked == decoded { uri.to_owned() } else { masked }
    }

    /// Reaches every source and tries every declared resource. For the operator only.
    pub async fn check(&self) -> Vec<Problem> {
        check::Checker(self).check().await
    }

    /// Reads one part of a resource. If `uri` is a path, the error has the URI that it
    /// [means](Error::meant).
    pub async fn read(&self, uri: &str, budget: Budget) -> Result<Reply> {
        let opens = if budget.is_preview { Opens::Archives } else { Opens::Nothing };
        self.read_opening(uri, budget, opens).await
    }

    /// As [`Catalog::read`], but an archive or a mail gives its entries, as a folder does.
    pub async fn read_as_folder(&self, uri: &str, budget: Budget) -> Result<Reply> {
        self.read_opening(uri, budget, Opens::Containers).await
    }

    async fn read_opening(&self, uri: &str, budget: Budget, opens: Opens) -> Result<Reply> {
        let error = match Uri::parse(uri) {
            Err(error) => error,
            Ok(mut parsed) => {
                let from = Continuation::take_from(&mut parsed)?;
                let mut pager = self.inventory.pager(parsed, budget);
                pager.from = from;
                match self.resolver().in_time(self.read_part(pager, uri, opens)).await {
                    Err(miss) if miss.is_not_found() => miss,
                    outcome => return outcome,
                }
            }
        };
        Err(Box::pin(self.completer().describe_miss(uri, error)).await)
    }

    async fn read_part(&self, mut pager: Pager, spelled: &str, opens: Opens) -> Result<Reply> {
        let mut target = pager.uri.clone();
        let mut cx = ReadContext::default();
        let page = target.take_param(PAGE_PARAM);
        cx.opens = opens;
        cx.paging = Paging { page, is_later_part: pager.from.is_some() };
        let resolved = self.resolver().resolve(&target, &cx).await?;
        let is_composite = resolved.is_composite();
        // A bundle would report a refused blob as a member's failure, and could be cached with it.
        pager.reserve_blob = self.call.reserve_blob.clone().filter(|_| !is_composite);
        let (reply, expires) = match cx.freshness() {
            None => return pager.reply(resolved).await,
            Some((expires, _)) if !is_composite => (pager.reply(resolved).await?, expires),
            Some((expires, generations)) => {
                let caller = self.caller().map(|caller| caller.key());
                let (uri, budget) = (spelled.to_owned(), pager.budget);
                let key = cache::Key::Reply { uri, budget, generations, caller };
                let make = Box::pin(pager.reply(resolved));
                Box::pin(self.inventory.cache.reply(key, expires, make)).await?
            }
        };
        Ok(Reply { fresh_for: expires.saturating_duration_since(Instant::now()), ..reply })
    }
}
