//! Declared resources: the ones that a config or a program names one by one.

mod enumeration;
mod inline;
mod param;

use std::sync::Arc;

pub use enumeration::Enumeration;
use futures::future::BoxFuture;
pub use inline::Inline;
pub use param::{Param, ParamType};

use crate::{
    Argument, Caller, Content, DeclaredQuery, Metadata, Origin, Refresh, Resource, Result,
    Template, Value, Vars,
};

/// Code that reads a resource, given its variables and the caller.
pub type Handler =
    Arc<dyn Fn(Vars, Option<Arc<Caller>>) -> BoxFuture<'static, Result<Content>> + Send + Sync>;
/// Code that enumerates a template.
pub type Lister = Arc<dyn Fn() -> BoxFuture<'static, Result<Vec<Resource>>> + Send + Sync>;
/// Code that gives candidates for a variable, given what was typed and the other variables.
pub type Completer =
    Arc<dyn Fn(String, Vars) -> BoxFuture<'static, Result<Vec<String>>> + Send + Sync>;

/// A fixed URI or a template, and what stands behind it.
#[derive(Clone)]
pub struct Declared {
    /// Its URI.
    pub template: Template,
    /// Where its content comes from.
    pub backing: Backing,
    /// What its author says about it.
    pub metadata: Metadata,
    /// Rules for its variables, by name.
    pub params: Vec<(String, Param)>,
    /// How to list what the template stands for.
    pub list: Option<List>,
    /// How to complete its variables, by name.
    pub completers: Vec<(String, Completer)>,
    /// How it, and what it is made from, is cached and polled.
    pub refresh: Refresh,
    /// Whether secrets are masked in it. If not, neither are they in what it is made from.
    pub redact: bool,
    /// Whether its content is searched. By default it is, as far as that of its sources is.
    pub search: Option<bool>,
    /// Whether its handler looks at the caller.
    pub is_personal: bool,
    /// Whether it is offered as a prompt too.
    pub is_prompt: bool,
    /// Where it was written.
    pub origin: Origin,
}

/// Where the content of a [`Declared`] resource comes from.
#[derive(Clone)]
pub enum Backing {
    /// Content written in the config.
    Inline(Inline),
    /// Code.
    Handler(Handler),
    /// A statement that a source runs.
    Sql(DeclaredQuery),
    /// Another URI, with the variables passed on.
    Alias(Template),
    /// Several other URIs, each of which may be a glob.
    Bundle(Vec<Template>),
}

/// How to list the resources that a template stands for.
#[derive(Clone)]
pub enum List {
    /// From the JSON objects in another resource.
    From(Arc<Enumeration>),
    /// By calling code.
    Callback(Lister),
}

impl Declared {
    /// A resource with nothing said about it yet.
    pub fn new(template: Template, backing: Backing) -> Self {
        Self {
            template,
            backing,
            metadata: Metadata::default(),
            params: Vec::new(),
            list: None,
            completers: Vec::new(),
            refresh: Refresh::default(),
            redact: true,
            search: None,
            is_personal: false,
            is_prompt: false,
            origin: Origin::default(),
        }
    }

    /// The other URIs that it is made from.
    pub(crate) fn targets(&self) -> &[Template] {
        match &self.backing {
            Backing::Alias(target) => std::slice::from_ref(target),
            Backing::Bundle(members) => members,
            Backing::Inline(_) | Backing::Handler(_) | Backing::Sql(_) => &[],
        }
    }

    pub(crate) fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|(key, _)| key == name).map(|(_, param)| param)
    }

    /// `vars`, each with the type that `params` gives it.
    pub(crate) fn arguments(&self, vars: &Vars) -> Vec<Argument> {
        let argument = |(name, value): (&str, &Value)| Argument {
            name: name.to_owned(),
            kind: self.param(name).map(|param| param.kind).unwrap_or_default(),
            value: value.text(),
        };
        vars.iter().map(argument).collect()
    }

    /// Checks `vars` against `params`, and fills in defaults.
    pub(crate) fn bind(&self, mut vars: Vars) -> Result<Vars> {
        for (name, param) in &self.params {
            match (vars.get(name), &param.default) {
                (Some(value), _) => param.check(name, &value.text())?,
                (None, Some(default)) => vars.set(name, Value::One(default.clone())),
                (None, None) => {}
            }
        }
        Ok(vars)
    }
}
