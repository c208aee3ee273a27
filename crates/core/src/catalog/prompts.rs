//! Declared resources that are offered as prompts too.

use std::collections::HashMap;

use super::Catalog;
use super::describe::describe_declared;
use crate::{Declared, Error, Metadata, Problem, Result, Template, Value, Vars, did_you_mean};

/// A declared resource, as a command whose arguments are its variables.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// One word, since hosts make a slash command of it.
    pub name: String,
    /// The resource's URI.
    pub template: Template,
    /// What its author says about it.
    pub metadata: Metadata,
}

impl Prompt {
    fn of(declared: &Declared) -> Self {
        let uri = declared.template.to_string();
        let (scheme, path) = uri.split_once(':').unwrap_or_default();
        let fixed = path.split(['{', '}']).step_by(2).collect::<Vec<_>>().join("-");
        let name = [declared.metadata.name.as_deref().unwrap_or(&fixed), scheme]
            .map(|text| {
                let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
            })
            .into_iter()
            .find(|name| !name.is_empty());
        Self {
            name: name.unwrap_or_default(),
            template: declared.template.clone(),
            metadata: describe_declared(declared).metadata,
        }
    }

    /// The URI to read. Hosts send an empty text for an argument that was left out.
    pub fn uri(&self, arguments: impl IntoIterator<Item = (String, String)>) -> Result<String> {
        let (known, mut vars) = (self.template.variables(), Vars::default());
        for (name, text) in arguments.into_iter().filter(|(_, text)| !text.is_empty()) {
            if !known.contains(&name.as_str()) {
                let hint = did_you_mean(&name, &known);
                return Err(Error::invalid(format!("unknown argument `{name}`; {hint}")));
            }
            let value = match self.template.segments_variable() == Some(&name) {
                true => Value::Many(text.split('/').map(str::to_owned).collect()),
                false => Value::One(text),
            };
            vars.set(&name, value);
        }
        match self.template.required_variables().into_iter().find(|name| vars.get(name).is_none()) {
            Some(name) => {
                Err(Error::invalid(format!("`{}` needs the argument `{name}`", self.name)))
            }
            None => Ok(self.template.expand(&vars)),
        }
    }
}

impl Catalog {
    /// The prompts that the caller may know of.
    pub fn prompts(&self) -> impl Iterator<Item = Prompt> {
        let offered = self.declared.iter().filter(|one| one.is_prompt && self.shows(one));
        offered.map(|declared| Prompt::of(declared))
    }

    /// The one of [`Catalog::prompts`] that has this name.
    pub fn prompt(&self, name: &str) -> Result<Prompt> {
        let missing = || Error::invalid(format!("there is no prompt `{name}`; see prompts/list"));
        self.prompts().find(|prompt| prompt.name == name).ok_or_else(missing)
    }

    pub(super) fn prompt_collisions(&self) -> impl Iterator<Item = Problem> {
        let mut seen = HashMap::new();
        self.declared.iter().filter(|one| one.is_prompt).filter_map(move |declared| {
            let name = Prompt::of(declared).name;
            let other = seen.insert(name.clone(), &declared.template)?;
            let message =
                format!("{other} is the prompt `{name}` already; give this one another `name`");
            Some(Problem::error(declared.origin.of(&["name", "prompt"]), message))
        })
    }
}
