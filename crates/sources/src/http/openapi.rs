//! Reads the GET routes from an OpenAPI 3.0 or 3.1 document.

use std::path::PathBuf;
use std::time::Duration;

use resourcery_core::{Error, Json, Result, blocking, format_size, uri_text};
use resourcery_fetch::{Fetcher, Upstream};
use serde_json::Value;
use url::Url;

use super::Api;
use super::operation::{Operation, Parameter};
use crate::Context;

/// How long `resources/list` waits for the document to load.
pub(super) const LIST_TIMEOUT: Duration = Duration::from_secs(5);
/// The longest chain of `$ref`s, and the deepest nesting searched for a schema's allowed values.
const MAX_DEPTH: usize = 4;
/// Descriptions go into prompts, so each is cut to this many characters.
const MAX_DESCRIPTION_CHARS: usize = 300;

pub(super) struct OpenApi {
    location: Location,
}

enum Location {
    File(PathBuf),
    Url(Url),
}

impl OpenApi {
    pub(super) fn new(location: &str, context: &Context) -> Result<Self> {
        let location = match Url::parse(location) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Location::Url(url),
            _ => Location::File(context.resolve(location.as_ref())?),
        };
        Ok(Self { location })
    }

    pub(super) fn warning(&self) -> Option<String> {
        let Location::File(path) = &self.location else { return None };
        (!path.is_file()).then(|| format!("{} does not exist", path.display()))
    }

    pub(super) async fn load(&self, upstream: Option<&Upstream>, fetcher: &Fetcher) -> Result<Api> {
        let load = async {
            let (bytes, document_url) = self.read(upstream, fetcher).await?;
            let upstream = upstream.cloned();
            blocking(move |cancel| {
                let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
                let parser = if text.trim_start().starts_with('{') {
                    resourcery_convert::JSON
                } else {
                    resourcery_convert::YAML
                };
                let document = serde_json::from_str(&parser.parse(text, cancel)?.text);
                Document(document.map_err(|error| Error::failed(error.to_string()))?)
                    .api(upstream, document_url)
            })
            .await
        };
        load.await.map_err(|error: Error| {
            let why = error.explain().replace("; `lines` shows it as text", "");
            Error::failed(format!("its OpenAPI document cannot be used: {why}"))
        })
    }

    async fn read(
        &self,
        upstream: Option<&Upstream>,
        fetcher: &Fetcher,
    ) -> Result<(Vec<u8>, Option<Url>)> {
        match &self.location {
            Location::File(path) => {
                let path = path.clone();
                let read = move |_: &_| match std::fs::metadata(&path)? {
                    metadata if metadata.is_file() && metadata.len() <= Json::MAX_SIZE as u64 => {
                        Ok(std::fs::read(path)?)
                    }
                    _ => Err(Error::failed(format!(
                        "it is no file of up to {}",
                        format_size(Json::MAX_SIZE as u64)
                    ))),
                };
                Ok((blocking(read).await?, None))
            }
            Location::Url(url) => {
                let anonymous = Upstream::new(url.as_str(), &Default::default())?;
                let policy =
                    upstream.filter(|upstream| upstream.is_same_origin(url)).unwrap_or(&anonymous);
                let response = fetcher
                    .get(policy.with_credentials(url.clone()), policy)
                    .await?
                    .error_for_status(&policy.secrets, None)?;
                if response.body.len() > Json::MAX_SIZE {
                    return Err(Error::failed(format!(
                        "it is over the limit of {}",
                        format_size(Json::MAX_SIZE as u64)
                    )));
                }
                Ok((response.body.into(), Some(response.url)))
            }
        }
    }
}

struct Document(Value);

impl Document {
    fn api(&self, upstream: Option<Upstream>, document_url: Option<Url>) -> Result<Api> {
        if !scalar(&self.0["openapi"]).is_some_and(|version| version.starts_with('3')) {
            return Err(Error::failed(
                "it is not OpenAPI 3.0 or 3.1; convert a Swagger 2 document, or name the routes in `paths`",
            ));
        }
        let upstream = upstream.map_or_else(|| self.server(document_url), Ok)?;
        let (mut operations, mut warnings) = (Vec::new(), Vec::new());
        let paths = self.0["paths"].as_object().into_iter().flatten();
        for (path, item) in paths.filter(|(path, _)| path.starts_with('/')) {
            match self.operation(path, item) {
                Ok(operation) => operations.extend(operation),
                Err(error) => warnings.push(format!("{path} is left out: {error}")),
            }
        }
        warnings.extend(
            operations.is_empty().then(|| "its OpenAPI document has no GET route".to_owned()),
        );
        Ok(Api { upstream, operations, warnings })
    }

    /// The first entry of `servers`. Its URL may be relative to `document_url`.
    fn server(&self, document_url: Option<Url>) -> Result<Upstream> {
        let server = &self.0["servers"][0];
        let variables = server["variables"].as_object().into_iter().flatten();
        let expanded = variables.fold(
            server["url"].as_str().unwrap_or("/").to_owned(),
            |url, (name, variable)| {
                url.replace(
                    &format!("{{{name}}}"),
                    &scalar(&variable["default"]).unwrap_or_default(),
                )
            },
        );
        let url = Url::options().base_url(document_url.as_ref()).parse(&expanded);
        Upstream::new(
            url.map_err(|_| Error::failed("it names no server; set `url`"))?.as_str(),
            &Default::default(),
        )
    }

    fn operation(&self, path: &str, item: &Value) -> Result<Option<Operation>> {
        let item = self.resolve(item)?;
        let Some(get) = item.get("get") else { return Ok(None) };
        let mut description = [&get["summary"], &get["description"], &item["summary"]]
            .into_iter()
            .filter_map(first_paragraph)
            .take(2)
            .collect::<Vec<_>>();
        description.dedup();
        if description.is_empty() {
            description.push(format!("GET {path}"));
        }

        let mut parameters: Vec<Parameter> = Vec::new();
        // The operation's parameters come first, because they override the path's.
        for declared in [&get["parameters"], &item["parameters"]]
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
        {
            let declared = self.resolve(declared)?;
            let Some(mut parameter) = self.parameter(declared) else { continue };
            if parameters.iter().any(|other| {
                (&other.name, other.is_in_query) == (&parameter.name, parameter.is_in_query)
            }) {
                continue;
            }
            while parameters.iter().any(|other| other.variable == parameter.variable) {
                parameter.variable.push('_');
            }
            description
                .extend(describe_parameter(&parameter, first_paragraph(&declared["description"])));
            parameters.push(parameter);
        }

        let mut pieces = path.split('{');
        let start = pieces.next().unwrap_or_default().to_owned();
        let template = pieces.fold(start, |template, piece| {
            let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let declared = parameters.iter().find(|other| other.name == name && !other.is_in_query);
            format!(
                "{template}{{{}}}{rest}",
                declared.map_or_else(|| variable_name(name), |other| other.variable.clone())
            )
        });
        let name = get["operationId"].as_str().unwrap_or(path).to_owned();
        Operation::new(&template, name, description.join("\n"), parameters).map(Some)
    }

    /// `None` for a header or cookie parameter, which callers may not set.
    fn parameter(&self, declared: &Value) -> Option<Parameter> {
        let location =
            declared["in"].as_str().filter(|location| matches!(*location, "path" | "query"))?;
        let (name, schema) =
            (declared["name"].as_str()?, self.resolve(&declared["schema"]).unwrap_or(&Value::Null));
        let is_exploded = declared["explode"]
            .as_bool()
            .unwrap_or(declared["style"].as_str().is_none_or(|style| style == "form"));
        let is_list = |schema: &Value| schema.get("items").is_some();
        let mut alternatives =
            ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let default = scalar(&schema["default"]).filter(|_| declared["required"] == true);
        Some(Parameter {
            name: name.to_owned(),
            variable: variable_name(name),
            is_in_query: location == "query",
            is_required: location == "path" || (declared["required"] == true && default.is_none()),
            default,
            repeats: is_exploded && (is_list(schema) || alternatives.any(is_list)),
            choices: self.choices(schema, 0),
        })
    }

    fn choices(&self, schema: &Value, depth: usize) -> Vec<String> {
        let Some(schema) = self.resolve(schema).ok().filter(|_| depth < MAX_DEPTH) else {
            return Vec::new();
        };
        if let Some(values) = schema["enum"].as_array() {
            return values.iter().filter_map(scalar).collect();
        }
        if schema["type"] == "boolean" {
            return vec!["true".to_owned(), "false".to_owned()];
        }
        let parts = ["allOf", "anyOf", "oneOf"]
            .into_iter()
            .filter_map(|key| schema[key].as_array())
            .flatten();
        let nested =
            parts.chain(schema.get("items")).flat_map(|part| self.choices(part, depth + 1));
        scalar(&schema["const"]).into_iter().chain(nested).collect()
    }

    fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value> {
        for _ in 0..=MAX_DEPTH {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            let pointer = reference.strip_prefix('#').map(uri_text);
            let target = pointer.and_then(|pointer| self.0.pointer(&pointer));
            value = target.ok_or_else(|| {
                Error::failed(format!("`{reference}` is not within the document"))
            })?;
        }
        Err(Error::failed(format!(
            "more `$ref`s lead one to another than the limit of {MAX_DEPTH}"
        )))
    }
}

/// `page[size]` becomes `page_size`.
fn variable_name(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { "value".to_owned() } else { words.join("_") }
}

/// The parameter's line in the route description, or `None` if there is nothing to say.
fn describe_parameter(parameter: &Parameter, description: Option<String>) -> Option<String> {
    let required = (parameter.is_required && parameter.is_in_query).then(|| "Required.".to_owned());
    let choices = (!parameter.choices.is_empty())
        .then(|| format!("One of: {}", parameter.choices.join(", ")));
    let facts: Vec<String> =
        [required, description, choices.and_then(|choices| first_paragraph(&choices.into()))]
            .into_iter()
            .flatten()
            .collect();
    (!facts.is_empty()).then(|| format!("- {}: {}", parameter.variable, facts.join(" ")))
}

/// The first paragraph of `text` on one line, cut to [`MAX_DESCRIPTION_CHARS`].
fn first_paragraph(text: &Value) -> Option<String> {
    let line = text
        .as_str()?
        .trim()
        .split("\n\n")
        .next()?
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let cut =
        line.char_indices().nth(MAX_DESCRIPTION_CHARS).map(|(end, _)| format!("{}…", &line[..end]));
    cut.or(Some(line)).filter(|line| !line.is_empty())
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
