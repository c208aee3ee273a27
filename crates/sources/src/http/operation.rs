//! One GET route, and how the values of its variables go into a request.

use resourcery_core::{Error, Needs, Result, Route, Template, Uri, Vars, uri_data, uri_text};

/// Templates need a scheme, which is no part of a request.
const SCHEME: &str = "x:";

pub(super) struct Operation {
    pub(super) route: Route,
    /// The path, and any query that is not in `parameters`.
    template: Template,
    parameters: Vec<Parameter>,
}

/// A parameter that an OpenAPI document describes.
pub(super) struct Parameter {
    /// As the API spells it, which a variable may not be able to.
    pub(super) name: String,
    pub(super) variable: String,
    pub(super) is_in_query: bool,
    pub(super) is_required: bool,
    /// Present if the API requires it, and yet has a value for it.
    pub(super) default: Option<String>,
    /// Whether it is given once for each of several values.
    pub(super) repeats: bool,
    pub(super) choices: Vec<String>,
}

impl Operation {
    /// One of `paths`.
    pub(super) fn of_path(path: &str) -> Result<Self> {
        let path = path.trim();
        let path =
            format!("/{}", path.strip_prefix("GET ").unwrap_or(path).trim_start_matches('/'));
        let refuse = |why: String| Error::invalid(format!("`paths` has `{path}`: {why}"));
        if path.contains("://")
            || path.contains("/:")
            || path.contains([' ', '#'])
            || path.contains("/*") && !path.contains("{/")
        {
            return Err(refuse(
                "write a path below `url`, with its variables in braces, as in /articles/{id}"
                    .to_owned(),
            ));
        }
        Self::new(&path, path.clone(), format!("GET {path}"), Vec::new())
            .map_err(|error| refuse(error.to_string().replace(SCHEME, "")))
    }

    pub(super) fn new(
        path: &str,
        name: String,
        description: String,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let in_query = parameters.iter().filter(|parameter| parameter.is_in_query);
        let query: Vec<String> = in_query
            .map(|own| format!("{}{}", own.variable, if own.repeats { "*" } else { "" }))
            .collect();
        let query =
            if query.is_empty() { String::new() } else { format!("{{?{}}}", query.join(",")) };
        let route = Route {
            path: format!("{path}{query}").into(),
            description: Some(description.into()),
            name: Some(name),
            needs: Needs::Itself,
        };
        Template::parse(&format!("{SCHEME}{}", route.path))?;
        Ok(Self { route, template: Template::parse(&format!("{SCHEME}{path}"))?, parameters })
    }

    /// Its segments, if it can be read without giving any value.
    pub(super) fn fixed_path(&self) -> Option<Vec<String>> {
        let needs_value = !self.template.required_variables().is_empty()
            || self.parameters.iter().any(|own| own.is_required);
        let uri = self.template.expand(&Vars::default());
        Some(Uri::parse(&uri).ok().filter(|_| !needs_value && !uri.contains('?'))?.segments())
    }

    pub(super) fn choices(&self, variable: &str) -> Vec<String> {
        self.parameters
            .iter()
            .filter(|own| own.variable == variable)
            .flat_map(|own| own.choices.clone())
            .collect()
    }

    /// The path and query to ask for.
    pub(super) fn target(&self, vars: &Vars) -> Result<String> {
        let mut target = self.template.expand(vars).split_off(SCHEME.len());
        // Many servers decode a slash, or drop what follows a semicolon, before they resolve dots.
        let path = uri_text(target.split('?').next().unwrap_or_default());
        if path.split(['/', '\\']).any(|piece| matches!(piece.split(';').next(), Some("." | "..")))
        {
            return Err(Error::not_found().because("`.` and `..` are not allowed as segments"));
        }
        for Parameter { name, variable, is_required, default, .. } in
            self.parameters.iter().filter(|own| own.is_in_query)
        {
            // Hosts send an empty value for a field of a form that was left blank.
            let values: Vec<&String> =
                vars.items(variable).iter().filter(|value| !value.is_empty()).collect();
            if *is_required && values.is_empty() {
                return Err(Error::invalid(format!(
                    "this route needs `{variable}`; add ?{variable}=VALUE"
                )));
            }
            for value in values.iter().copied().chain(default.iter().filter(|_| values.is_empty()))
            {
                let separator = if target.contains('?') { '&' } else { '?' };
                target += &format!(
                    "{separator}{}={}",
                    uri_data(name),
                    uri_data(value).replace("%2C", ",")
                );
            }
        }
        Ok(target)
    }
}
