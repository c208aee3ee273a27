//! Describing routes, declared resources and the entries of sources to clients.

use super::inventory::Inventory;
use super::router::{Endpoint, Target};
use crate::uri::escape;
use crate::views::Plan;
use crate::{
    Backing, Declared, Entry, Error, Metadata, Mounted, Resource, Result, Template, Uri, media,
};

/// The template to list for `endpoint`, if any.
pub(super) fn describe_template(inventory: &Inventory, endpoint: &Endpoint) -> Option<Resource> {
    let template = Some(&endpoint.template).filter(|template| !template.is_fixed())?;
    let (source, route) = match &endpoint.target {
        Target::Declared(index) => return Some(describe_declared(&inventory.declared[*index])),
        Target::Source(index, route) => (&inventory.sources[*index], route),
    };
    let mut uri = template.to_string();
    let mut description = route.description.as_ref()?.to_string();
    if route.name.is_none() {
        description += &format!(" of {}", source.name);
        // Hosts show every variable as a required field, so leave out optional ones if possible.
        if !template.required_variables().is_empty() {
            uri.truncate(uri.find("{?").unwrap_or(uri.len()));
        }
    }
    let name = route.name.clone().unwrap_or_else(|| source.name.clone());
    let metadata = labelled(name, description, route.mime_type.as_deref().map(str::to_owned));
    Some(Resource { uri, metadata, ..Resource::default() })
}

pub(super) fn describe_entry(source: &Mounted, entry: Entry) -> Resource {
    let (name, description) = match entry.path.split_last() {
        None => (source.name.clone(), source.describe()),
        Some((_, folder)) => {
            let place = [std::slice::from_ref(&source.name), folder].concat().join("/");
            let default = || format!("{} in {place}", entry.noun);
            (entry.path.join("/"), entry.description.unwrap_or_else(default))
        }
    };
    let metadata = labelled(name, description, entry.mime_type);
    Resource { uri: source.mount.join(&entry.path), metadata, facts: entry.facts }
}

fn labelled(name: String, description: String, mime_type: Option<String>) -> Metadata {
    Metadata { name: Some(name), description: Some(description), mime_type, ..Metadata::default() }
}

/// A declared resource or template as it is listed. This touches no source.
pub fn describe_declared(declared: &Declared) -> Resource {
    let (uri, mut metadata) = (declared.template.to_string(), declared.metadata.clone());
    metadata.name.get_or_insert_with(|| default_name(&uri));
    let mime_type = match &declared.backing {
        Backing::Inline(inline) => Some(inline.mime_type()),
        Backing::Bundle(_) => Some(media::MARKDOWN),
        Backing::Alias(target) => type_of_target(target),
        Backing::Sql(_) => Some(media::JSON),
        Backing::Handler(_) => None,
    };
    metadata.mime_type = metadata.mime_type.or(mime_type.map(str::to_owned));
    Resource { uri, metadata, ..Resource::default() }
}

/// Fills in a resource of a template's `list` from `shared`. `None` if `params` would refuse it.
pub(super) fn describe_instance(
    declared: &Declared,
    shared: &Metadata,
    resource: Resource,
) -> Result<Option<Resource>> {
    let Resource { uri, metadata: own, facts } = resource;
    let Some(found) = declared.template.matches(&Uri::parse(&uri)?) else {
        return Err(Error::failed(format!("it gave {uri}, which does not match the template")));
    };
    let metadata = Metadata {
        name: own.name.or_else(|| Some(default_name(&uri))),
        title: own.title,
        description: own.description.or_else(|| shared.description.clone()),
        mime_type: own.mime_type.or_else(|| shared.mime_type.clone()),
        ..shared.clone()
    };
    let uri = escape::make_valid(&uri);
    Ok(declared.bind(found.vars).is_ok().then_some(Resource { uri, metadata, facts }))
}

/// The type of an alias's target, as far as its URI tells.
fn type_of_target(target: &Template) -> Option<&'static str> {
    let uri = target.sample().ok()?;
    let plan = Plan::parse(&uri, uri.query(), &[], None).ok()?;
    plan.output_type().or_else(|| media::type_of_name(uri.segments().last()?))
}

/// A URI without its scheme, or the scheme if that is all there is.
fn default_name(uri: &str) -> String {
    let (scheme, rest) = uri.split_once(':').unwrap_or((uri, ""));
    let name = escape::decode(rest.trim_matches('/'));
    if name.is_empty() { scheme.to_owned() } else { name }
}
