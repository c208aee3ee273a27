//! Listing a template from the JSON objects in another resource.

use serde_json::Value as Json;
use serde_json_path::JsonPath;

use super::inline::fill;
use crate::{Error, Metadata, Resource, Result, Template, Uri, Value, Vars};

/// The `list` of a declared resource.
#[derive(Debug)]
pub struct Enumeration {
    /// The resource that holds the objects.
    pub from: Uri,
    /// Where in it they are.
    pub select: Option<JsonPath>,
    /// The name, title and description of each, with `{field}` filled in.
    pub labels: Metadata,
}

impl Enumeration {
    /// Parses `select`, which is RFC 9535 JSONPath.
    pub fn new(from: Uri, select: Option<&str>, labels: Metadata) -> Result<Self> {
        let select = select.map(JsonPath::parse).transpose().map_err(|error| {
            Error::invalid(format!("`select` is not a JSONPath such as $.items[*]: {error}"))
        })?;
        Ok(Self { from, select, labels })
    }

    /// One resource of `template` for each object in `text` that has its variables.
    pub(crate) fn resources(&self, template: &Template, text: &str) -> Result<Vec<Resource>> {
        let json: Json = serde_json::from_str(text)
            .map_err(|error| Error::failed(format!("{} is not JSON: {error}", self.from)))?;
        let objects = self.objects(&json)?;
        let resources: Vec<_> =
            objects.iter().filter_map(|object| self.resource(template, object)).collect();
        if resources.is_empty() && !objects.is_empty() {
            return Err(Error::failed(format!(
                "no object in {} has a value for each of: {}",
                self.from,
                template.required_variables().join(", ")
            )));
        }
        Ok(resources)
    }

    fn objects<'a>(&self, json: &'a Json) -> Result<Vec<&'a Json>> {
        let found = match &self.select {
            Some(select) => select.query(json).all(),
            None if json.is_array() => vec![json],
            // What reading a folder gives.
            None if json["entries"].is_array() => vec![&json["entries"]],
            None => {
                return Err(Error::failed(format!(
                    "{} is not an array; add a `select` such as $.items[*] to say where the objects are",
                    self.from
                )));
            }
        };
        let spread =
            |node: &'a Json| node.as_array().map_or(std::slice::from_ref(node), Vec::as_slice);
        Ok(found.into_iter().flat_map(spread).collect())
    }

    fn resource(&self, template: &Template, object: &Json) -> Option<Resource> {
        let names = template.variables();
        // A bare value stands for the template's first variable.
        let field = |name: &str| match object {
            Json::Object(fields) => scalar(fields.get(name)?),
            bare => scalar(bare).filter(|_| names.first() == Some(&name)),
        };
        let mut vars = Vars::default();
        for name in &names {
            match field(name).filter(|value| !value.is_empty()) {
                Some(value) => vars.set(name, Value::One(value)),
                None if template.required_variables().contains(name) => return None,
                None => {}
            }
        }
        let label = |format: &Option<String>| format.as_ref().map(|format| fill(format, &field));
        let metadata = Metadata {
            name: label(&self.labels.name),
            title: label(&self.labels.title),
            description: label(&self.labels.description),
            ..Metadata::default()
        };
        Some(Resource { uri: template.expand(&vars), metadata, ..Resource::default() })
    }
}

fn scalar(json: &Json) -> Option<String> {
    match json {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}
