//! Turns the parameters of an operation into template variables.

use resourcery_core::{Error, Result, is_view_parameter};
use serde_json::Value;

use super::files::{Node, Refs};
use super::text::{first_paragraph, scalar};
use crate::http::operation::{Parameter, Style};

/// The deepest nesting of `allOf`, `anyOf` and `oneOf` that is searched.
const MAX_SCHEMA_DEPTH: usize = 4;
/// The most levels, and the most members, of an object parameter that get their own variables.
const MAX_OBJECT_DEPTH: usize = 3;
const MAX_MEMBERS: usize = 100;
const MAX_VARIABLES: usize = 1000;
const MAX_CHOICES: usize = 1000;

/// The variables of one operation.
#[derive(Default)]
pub(super) struct Parameters {
    pub(super) all: Vec<Parameter>,
    /// Their lines in the route's description.
    pub(super) lines: Vec<String>,
}

/// A schema and those that it combines.
struct Schemas<'a>(Vec<Node<'a>>);

impl<'a> Schemas<'a> {
    /// A schema that cannot be loaded is taken to allow any text.
    fn of(refs: &Refs<'a>, schema: Node<'a>) -> Self {
        let mut all = Self(Vec::new());
        all.add(refs, schema, 0);
        all
    }

    fn add(&mut self, refs: &Refs<'a>, schema: Node<'a>, depth: usize) {
        let Ok(schema) = refs.resolve(schema) else { return };
        self.0.push(schema);
        let keys = ["allOf", "anyOf", "oneOf"].into_iter().filter(|_| depth < MAX_SCHEMA_DEPTH);
        for part in keys.flat_map(|key| schema.get(key).items()) {
            self.add(refs, part, depth + 1);
        }
    }

    fn has_type(&self, name: &str) -> bool {
        let types = self.0.iter().map(|schema| schema.get("type"));
        types.flat_map(|one| one.items().chain([one])).any(|one| one.value == name)
    }

    fn all(&self, key: &'static str) -> impl Iterator<Item = Node<'a>> {
        self.0.iter().map(move |schema| schema.get(key)).filter(|node| !node.value.is_null())
    }

    fn is_list(&self) -> bool {
        self.has_type("array") || self.all("items").next().is_some()
    }

    fn is_object(&self) -> bool {
        self.has_type("object") || self.members().next().is_some() || self.has_other_members()
    }

    fn is_scalar(&self) -> bool {
        ["string", "integer", "number", "boolean"].iter().any(|name| self.has_type(name))
    }

    fn members(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        self.all("properties").flat_map(Node::members)
    }

    fn has_other_members(&self) -> bool {
        self.all("additionalProperties").any(|allowed| *allowed.value != false)
    }

    fn choices(&self, refs: &Refs<'a>) -> Vec<String> {
        let items = Vec::from_iter(self.all("items").map(|items| Self::of(refs, items)));
        let of_one = |schemas: &Self| {
            let values = schemas.all("enum").flat_map(Node::items).chain(schemas.all("const"));
            let values = values.filter_map(|value| scalar(value.value)).take(MAX_CHOICES);
            let mut values = Vec::from_iter(values);
            if values.is_empty() && schemas.has_type("boolean") {
                values = vec!["true".to_owned(), "false".to_owned()];
            }
            values
        };
        [self].into_iter().chain(&items).flat_map(of_one).take(MAX_CHOICES).collect()
    }
}

impl Parameters {
    /// The first of the `declared` parameters with the same name and place wins.
    pub(super) fn of<'a>(
        refs: &Refs<'a>,
        declared: impl Iterator<Item = Node<'a>>,
    ) -> Result<Self> {
        // Resolve all before failing, so that one round loads every file that they need.
        let declared = Vec::from_iter(declared.map(|one| refs.resolve(one)));
        let (mut parameters, mut seen, mut objects) = (Self::default(), Vec::new(), Vec::new());
        for declared in declared {
            let declared = declared?;
            let key = (&declared.value["name"], &declared.value["in"]);
            if !seen.contains(&key) {
                seen.push(key);
                objects.extend(parameters.add_declared(refs, declared));
            }
            check_count(seen.len())?;
        }
        // Members come last, so that none takes the variable of a declared parameter.
        for object in objects {
            parameters.add_members(refs, object);
            check_count(parameters.all.len())?;
        }
        Ok(parameters)
    }

    /// Ignores a header, a cookie or a body, which callers may not set. Returns the parameter if
    /// its members are sent one by one.
    fn add_declared<'a>(&mut self, refs: &Refs<'a>, node: Node<'a>) -> Option<Object<'a>> {
        let declared = node.value;
        let (Some(name), Some(place @ ("path" | "query"))) =
            (declared["name"].as_str(), declared["in"].as_str())
        else {
            return None;
        };
        // In Swagger 2, a parameter is its own schema.
        let is_swagger = refs.root().value.get("swagger").is_some();
        let schemas = Schemas::of(refs, if is_swagger { node } else { node.get("schema") });
        let style = match is_swagger {
            true => declared["collectionFormat"].as_str().unwrap_or("csv"),
            false => declared["style"].as_str().unwrap_or("form"),
        };
        let is_exploded =
            declared["explode"].as_bool().unwrap_or(matches!(style, "form" | "multi"));
        let (is_in_query, about) = (place == "query", &declared["description"]);
        let is_required = !is_in_query || declared["required"] == true;
        let is_deep = is_in_query && style == "deepObject";
        let is_flat = is_in_query && style == "form" && is_exploded && !schemas.is_list();
        let has_members = (is_deep || is_flat) && schemas.members().next().is_some();
        let own = Member { name, schemas, about, is_required: is_required && !has_members };
        let (name, style) = match style {
            _ if is_deep => own.in_deep_object(),
            _ if is_exploded => (name.to_owned(), own.style(Style::Repeated)),
            "ssv" | "spaceDelimited" => (name.to_owned(), own.style(Style::Joined(" "))),
            "tsv" => (name.to_owned(), own.style(Style::Joined("\t"))),
            "pipes" | "pipeDelimited" => (name.to_owned(), own.style(Style::Joined("|"))),
            _ => (name.to_owned(), Style::Single),
        };
        self.add(refs, &own, (&name, &name), is_in_query, style);
        let variable = self.all.last().filter(|_| has_members)?.variable.clone();
        Some(Object { own: Member { is_required, ..own }, variable, is_deep })
    }

    fn add_members<'a>(&mut self, refs: &Refs<'a>, Object { own, variable, is_deep }: Object<'a>) {
        let start = self.all.len();
        if is_deep {
            self.add_deep(refs, &own, 1, start + MAX_MEMBERS);
        } else {
            // Each member is a query parameter under its own name, but must not hide a view.
            for (name, schema) in own.schemas.members().take(MAX_MEMBERS) {
                let member = Member::of(refs, name, schema, false);
                let is_view = is_view_parameter(&variable_name(name));
                let label = if is_view { &format!("{variable}_{name}") } else { name };
                self.add(refs, &member, (name, label), true, member.style(Style::Repeated));
            }
        }
        self.all[start..].iter_mut().for_each(|member| member.object = Some(variable.clone()));
    }

    /// Adds `filter[status]` and the like, until there are `end` variables. Members without a
    /// variable of their own are sent through their object's, which takes pairs. Returns whether
    /// there are none of those.
    fn add_deep<'a>(
        &mut self,
        refs: &Refs<'a>,
        object: &Member<'a, '_>,
        depth: usize,
        end: usize,
    ) -> bool {
        let Member { name, schemas, .. } = object;
        let required = Vec::from_iter(schemas.all("required").flat_map(Node::items));
        for (key, schema) in schemas.members() {
            if depth > MAX_OBJECT_DEPTH || self.all.len() >= end {
                return false;
            }
            // Only an object without alternatives says for sure which members it needs.
            let is_required = object.is_required
                && schemas.0.len() == 1
                && required.iter().any(|one| one.value == key);
            let (name, start) = (format!("{name}[{key}]"), self.all.len());
            let own = Member::of(refs, &name, schema, is_required);
            let is_complete = self.add_deep(refs, &own, depth + 1, end);
            let has_members = self.all.len() > start;
            if !(has_members && is_complete) || own.schemas.is_scalar() {
                let (name, style) = own.in_deep_object();
                let own = Member { is_required: is_required && !has_members, ..own };
                self.add(refs, &own, (&name, &name), true, style);
            }
        }
        !schemas.has_other_members()
    }

    /// Adds a parameter that is sent as `name`, with a variable that is named after `label`.
    fn add<'a>(
        &mut self,
        refs: &Refs<'a>,
        own: &Member<'a, '_>,
        (name, label): (&str, &str),
        is_in_query: bool,
        style: Style,
    ) {
        if self.all.iter().any(|other| other.name == name && other.is_in_query == is_in_query) {
            return;
        }
        let mut variable = variable_name(label);
        while self.all.iter().any(|other| other.variable == variable) {
            variable.push('_');
        }
        let default = own.schemas.all("default").next().and_then(|default| scalar(default.value));
        let default = default.filter(|_| own.is_required && is_in_query);
        let parameter = Parameter {
            name: name.to_owned(),
            variable,
            object: None,
            is_in_query,
            is_required: own.is_required && default.is_none(),
            default,
            style,
            choices: own.schemas.choices(refs),
        };
        self.lines.extend(describe(&parameter, own.about));
        self.all.push(parameter);
    }
}

fn check_count(count: usize) -> Result<()> {
    if count > MAX_VARIABLES {
        let message = format!("it has more parameters than the limit of {MAX_VARIABLES}");
        return Err(Error::failed(message));
    }
    Ok(())
}

/// A declared parameter whose members get variables of their own.
struct Object<'a> {
    own: Member<'a, 'a>,
    variable: String,
    is_deep: bool,
}

/// A parameter, or a member of one that is an object.
struct Member<'a, 'name> {
    name: &'name str,
    schemas: Schemas<'a>,
    about: &'a Value,
    is_required: bool,
}

impl<'a, 'name> Member<'a, 'name> {
    fn of(refs: &Refs<'a>, name: &'name str, schema: Node<'a>, is_required: bool) -> Self {
        let schemas = Schemas::of(refs, schema);
        let about = schemas.all("description").next().unwrap_or(schema.get("description")).value;
        Self { name, schemas, about, is_required }
    }

    fn style(&self, of_list: Style) -> Style {
        if self.schemas.is_list() { of_list } else { Style::Single }
    }

    /// The name and the style with which this is sent in or as a `deepObject`.
    fn in_deep_object(&self) -> (String, Style) {
        let Self { name, schemas, .. } = self;
        let takes_pairs = match (schemas.is_object(), schemas.is_scalar()) {
            (true, false) => true,
            // A scalar may hold a `=`, so pairs are only for members without a variable.
            (true, true) => schemas.has_other_members() || schemas.members().next().is_none(),
            // Without a type, a parameter is an object, and a member is text.
            (false, is_scalar) => !is_scalar && !schemas.is_list() && !name.contains('['),
        };
        if takes_pairs {
            ((*name).to_owned(), Style::Pairs)
        } else if schemas.is_list() {
            (format!("{}[]", name.trim_end_matches("[]")), Style::Repeated)
        } else {
            ((*name).to_owned(), Style::Single)
        }
    }
}

/// `page[size]` becomes `page_size`.
pub(super) fn variable_name(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { "value".to_owned() } else { words.join("_") }
}

/// The parameter's line in the route description, or `None` if there is nothing to say.
fn describe(parameter: &Parameter, about: &Value) -> Option<String> {
    let Parameter { variable, choices, .. } = parameter;
    let required = (parameter.is_required && parameter.is_in_query).then(|| "Required.".to_owned());
    let pairs = (parameter.style == Style::Pairs).then(|| format!("Write {variable}=KEY=VALUE."));
    let choices = (!choices.is_empty()).then(|| format!("One of: {}", choices.join(", ")));
    let choices = choices.and_then(|choices| first_paragraph(&choices.into()));
    let facts =
        Vec::from_iter([required, pairs, first_paragraph(about), choices].into_iter().flatten());
    (!facts.is_empty()).then(|| format!("- {variable}: {}", facts.join(" ")))
}
