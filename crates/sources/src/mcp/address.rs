//! A server's URIs and templates as paths below the mount, and back.
//!
//! `notes://a/b` is the path `notes/a/b`. A path does not say how many slashes followed the scheme,
//! or how it was escaped, so the way back goes through what the server listed or its template.

use resourcery_core::{Error, Mount, Result, Template, Value, Vars, uri_data, uri_text};

/// The scheme, the colon with its slashes, and the rest.
pub(super) fn split(uri: &str) -> Option<(&str, &str, &str)> {
    let colon = uri.find(':').filter(|at| *at > 0 && !uri[..*at].contains(['/', '{', '?']))?;
    let rest = uri[colon + 1..].trim_start_matches('/');
    Some((&uri[..colon], &uri[colon..uri.len() - rest.len()], rest))
}

/// The decoded segments for `uri`. A query is part of the last one, so that it is not taken for views.
pub(super) fn path_of(uri: &str) -> Option<Vec<String>> {
    let (scheme, _, rest) = split(uri)?;
    let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
    let whole = format!("{}{}", path.trim_end_matches('/'), query.replace('/', "%2F"));
    let segments = whole.split('/').filter(|_| !whole.is_empty()).map(uri_text);
    Some([scheme.to_owned()].into_iter().chain(segments).collect())
}

/// The URI for `path`, with `separator` after its scheme.
pub(super) fn uri_of(path: &[String], separator: &str) -> String {
    let Some((scheme, rest)) = path.split_first() else { return String::new() };
    let segments = Vec::from_iter(rest.iter().map(|segment| escape_segment(segment)));
    format!("{}{separator}{}", uri_data(scheme), segments.join("/"))
}

/// Escapes only what cannot stand in a segment, so `h:8080` and `a@b` stay as they are.
fn escape_segment(segment: &str) -> String {
    let escape = |letter: char| match ":@!$&'()*+,;=".contains(letter) {
        true => letter.to_string(),
        false => uri_data(&letter.to_string()).into_owned(),
    };
    segment.chars().map(escape).collect()
}

/// The literals of a template, each with the expression that follows it, without its braces.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split_inclusive('}').map(|piece| {
        let parts = piece.strip_suffix('}').and_then(|piece| piece.split_once('{'));
        parts.map_or((piece, None), |(literal, expression)| (literal, Some(expression)))
    })
}

/// The operator of an expression and its variables. To FastMCP, `{path*}` means `{+path}`.
fn parse_expression(expression: &str) -> (&str, &str) {
    match expression.strip_suffix('*').map(|name| name.trim_start_matches('+')) {
        Some(name) if name.starts_with(|first: char| first.is_alphanumeric() || first == '_') => {
            ("+", name)
        }
        _ => expression.split_at(usize::from(expression.starts_with(['+', '/', '.', '?', '&']))),
    }
}

/// The route for a server's template: `/notes/{id}` for `notes://{id}`.
pub(super) fn route_of(template: &str) -> Result<String> {
    let (scheme, _, rest) =
        split(template).ok_or_else(|| Error::invalid("it does not start with a fixed scheme"))?;
    let mut route = format!("/{}", uri_data(scheme));
    if !rest.is_empty()
        && !rest.starts_with('?')
        && !rest.starts_with("{/")
        && !rest.starts_with("{?")
    {
        route.push('/');
    }
    for (literal, expression) in pieces(rest) {
        route += literal;
        if let Some((operator, names)) = expression.map(parse_expression) {
            route += &format!("{{{operator}{names}}}");
        }
    }
    // The server's own spelling makes the better message.
    let parsed = Mount::named("mcp")?.template(&route);
    parsed.map_err(|error| Template::parse(template).err().unwrap_or(error)).map(|_| route)
}

/// Fills in a template that [`route_of`] accepts, and keeps its literals exactly as they are. Unlike
/// in RFC 6570, `{+x}` escapes `?`, `#` and `%`, so that a value cannot change the URI's structure.
pub(super) fn expand(template: &str, vars: &Vars) -> String {
    let (mut uri, mut is_in_query) = (String::new(), false);
    for (literal, expression) in pieces(template) {
        // In `{?a}&b=1` without `a`, the `&` must become the `?`.
        let starts_query = is_in_query && !uri.contains('?');
        uri += &literal.replacen('&', "?", usize::from(starts_query));
        let Some((operator, names)) = expression.map(parse_expression) else { continue };
        is_in_query |= matches!(operator, "?" | "&");
        for name in names.split(',').map(|name| name.trim_end_matches('*')) {
            for value in vars.get(name).map_or(&[][..], Value::items) {
                let has_query = uri.contains('?');
                uri += &match operator {
                    "?" | "&" => {
                        format!("{}{name}={}", if has_query { '&' } else { '?' }, uri_data(value))
                    }
                    "+" if has_query => uri_data(value).into_owned(),
                    "+" => Vec::from_iter(value.split('/').map(escape_segment)).join("/"),
                    _ => format!("{operator}{}", uri_data(value)),
                };
            }
        }
    }
    uri
}
