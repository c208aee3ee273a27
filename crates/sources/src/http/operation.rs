//! One GET route, and the expansion of its variables into a request.

use resourcery_core::{Error, Result, Route, Template, Uri, Vars, uri_data, uri_text};
use resourcery_fetch::Upstream;

use crate::dot_segments::has_dot_segment;

/// [`Template`] requires a scheme. This one is removed before a request is sent.
const DUMMY_SCHEME: &str = "x:";

pub(super) struct Operation {
    pub(super) route: Route,
    /// The path, and any query that is not in `parameters`.
    template: Template,
    parameters: Vec<Parameter>,
    /// The route's own base URL, if an OpenAPI document gives it one. It has no credentials.
    pub(super) server: Option<Upstream>,
}

/// A parameter that an OpenAPI document describes.
pub(super) struct Parameter {
    /// The API's name, such as `page[size]`, which may not be a valid template variable.
    pub(super) name: String,
    pub(super) variable: String,
    /// The variable of the object parameter that this is a member of.
    pub(super) object: Option<String>,
    pub(super) is_in_query: bool,
    pub(super) is_required: bool,
    /// Set only if the parameter is required and its schema has a default.
    pub(super) default: Option<String>,
    pub(super) style: Style,
    pub(super) choices: Vec<String>,
}

/// How a query parameter is sent. A caller repeats the variable for all but the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// One value, which may be a list with commas.
    Single,
    /// `tag=a&tag=b`.
    Repeated,
    /// `tag=a|b`, with this separator.
    Joined(&'static str),
    /// `filter[color]=red`, for a caller's `filter=color=red`. Any other value is sent as it is.
    Pairs,
}

impl Parameter {
    /// The names and values to send for the caller's `values`.
    fn pairs(&self, values: Vec<&str>) -> Vec<(String, String)> {
        let name = &self.name;
        let pair = |value: &str| match value.split_once('=') {
            // `price[gt]=5` becomes `filter[price][gt]=5`. Some APIs take the object as JSON.
            Some((key, value)) if self.style == Style::Pairs && !key.starts_with('{') => {
                let (first, rest) = key.split_at(key.find('[').unwrap_or(key.len()));
                (format!("{name}[{first}]{rest}"), value.to_owned())
            }
            _ => (name.clone(), value.to_owned()),
        };
        match self.style {
            Style::Joined(separator) if !values.is_empty() => vec![pair(&values.join(separator))],
            _ => values.into_iter().map(pair).collect(),
        }
    }
}

impl Operation {
    /// Parses one entry of `paths` in the config.
    pub(super) fn from_path(path: &str) -> Result<Self> {
        let path = path.trim();
        let path =
            format!("/{}", path.strip_prefix("GET ").unwrap_or(path).trim_start_matches('/'));
        let invalid = |why: String| Error::invalid(format!("`paths` has `{path}`: {why}"));
        if path.contains("://")
            || path.contains("/:")
            || path.contains([' ', '#'])
            || path.contains("/*") && !path.contains("{/")
        {
            return Err(invalid(
                "write a path below `url`, with its variables in braces, as in /articles/{id}"
                    .to_owned(),
            ));
        }
        Self::new(&path, path.clone(), format!("GET {path}"), Vec::new())
            .map_err(|error| invalid(error.to_string().replace(DUMMY_SCHEME, "")))
    }

    pub(super) fn new(
        path: &str,
        name: String,
        description: String,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let in_query = parameters.iter().filter(|parameter| parameter.is_in_query);
        let query: Vec<String> = in_query
            .map(|parameter| {
                format!(
                    "{}{}",
                    parameter.variable,
                    if parameter.style == Style::Single { "" } else { "*" }
                )
            })
            .collect();
        let query =
            if query.is_empty() { String::new() } else { format!("{{?{}}}", query.join(",")) };
        let route = Route {
            path: format!("{path}{query}").into(),
            description: Some(description.into()),
            name: Some(name),
            ..Route::new("", None)
        };
        Template::parse(&format!("{DUMMY_SCHEME}{}", route.path))?;
        let template = Template::parse(&format!("{DUMMY_SCHEME}{path}"))?;
        Ok(Self { route, template, parameters, server: None })
    }

    /// The last segment of the path, unless it has a variable.
    pub(super) fn collection(&self) -> Option<String> {
        let path = self.route.path.split("{?").next()?.split('?').next()?;
        let last = path.trim_end_matches('/').rsplit('/').next();
        last.filter(|last| !last.is_empty() && !last.contains(['{', '}'])).map(uri_text)
    }

    /// The path segments, if the route can be read without setting any variable.
    pub(super) fn fixed_path(&self) -> Option<Vec<String>> {
        let needs_value = !self.template.required_variables().is_empty()
            || self.parameters.iter().any(|parameter| parameter.is_required);
        let uri = self.template.expand(&Vars::default());
        Some(Uri::parse(&uri).ok().filter(|_| !needs_value && !uri.contains('?'))?.segments())
    }

    pub(super) fn choices(&self, variable: &str) -> Vec<String> {
        self.parameters
            .iter()
            .filter(|parameter| parameter.variable == variable)
            .flat_map(|parameter| parameter.choices.clone())
            .collect()
    }

    /// The path and query to request.
    pub(super) fn target(&self, vars: &Vars) -> Result<String> {
        let mut target = self.template.expand(vars).split_off(DUMMY_SCHEME.len());
        if has_dot_segment(target.split('?').next().unwrap_or_default()) {
            return Err(Error::not_found().because("`.` and `..` are not allowed as segments"));
        }
        // MCP hosts send an empty value for a form field that was left blank.
        let values_of = |variable: &str| {
            let values = vars.items(variable).iter().map(String::as_str);
            Vec::from_iter(values.filter(|value| !value.is_empty()))
        };
        for parameter in self.parameters.iter().filter(|parameter| parameter.is_in_query) {
            let Parameter { variable, object, is_required, default, .. } = parameter;
            let mut values = values_of(variable);
            // The object's own value may hold this member.
            if values.is_empty() && object.as_ref().is_some_and(|it| !values_of(it).is_empty()) {
                continue;
            } else if values.is_empty() && *is_required {
                return Err(Error::invalid(format!(
                    "this route needs `{variable}`; add ?{variable}=VALUE"
                )));
            } else if values.is_empty() {
                values.extend(default.as_deref());
            }
            for (name, value) in parameter.pairs(values) {
                let separator = if target.contains('?') { '&' } else { '?' };
                let value = uri_data(&value).replace("%2C", ",");
                target += &format!("{separator}{}={value}", uri_data(&name));
            }
        }
        Ok(target)
    }
}
