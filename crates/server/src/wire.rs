//! Converts the catalog's types to MCP's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use resourcery_core::meta_keys::{CAPPED, MEANT, MOUNTS, NEXT, NOTICE};
use resourcery_core::{
    Audience, Data, Error, ErrorKind, Icon, Metadata, Part, Reply, Resource, timestamp,
};
use rmcp::ErrorData;
use rmcp::model::{self, Annotations, MetaObject, ResourceContents, ResourceTemplate, Role};
use serde_json::{Value, json};

pub(crate) fn meta(key: &str, value: impl Into<Value>) -> MetaObject {
    MetaObject([(key.to_owned(), value.into())].into_iter().collect())
}

pub(crate) fn list_meta(
    is_capped: bool,
    notice: Option<String>,
    mounts: Vec<u32>,
) -> Option<MetaObject> {
    let capped = is_capped.then(|| (CAPPED.to_owned(), true.into()));
    let notice = notice.map(|notice| (NOTICE.to_owned(), notice.into()));
    let mounts = (!mounts.is_empty()).then(|| (MOUNTS.to_owned(), mounts.into()));
    Some(MetaObject(capped.into_iter().chain(notice).chain(mounts).collect()))
        .filter(|meta| !meta.0.is_empty())
}

pub(crate) fn notice_meta(notices: Vec<String>) -> Option<MetaObject> {
    (!notices.is_empty()).then(|| meta(NOTICE, notices.join("\n")))
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// `uri` is echoed exactly as the client wrote it, since some hosts drop an item whose URI differs.
pub(crate) fn contents(uri: &str, reply: Reply) -> Vec<ResourceContents> {
    let item = |part: Part| {
        let uri = part.uri.unwrap_or_else(|| uri.to_owned());
        let item = match part.data {
            Data::Text(text) => ResourceContents::text(text, uri),
            Data::Blob(bytes) => ResourceContents::blob(base64(&bytes), uri),
        }
        .with_mime_type(part.mime_type);
        match part.next {
            Some(next) => item.with_meta(meta(NEXT, next)),
            None => item,
        }
    };
    let notices = (!reply.notices.is_empty()).then(|| {
        ResourceContents::text(reply.notices.join("\n"), uri).with_meta(meta(NOTICE, true))
    });
    reply.parts.into_iter().map(item).chain(notices).collect()
}

/// The `contents` array of a `resources/read` result, as JSON.
pub fn contents_json(uri: &str, parts: Vec<Part>, notices: Vec<String>) -> Value {
    json!(contents(uri, Reply { parts, notices, ..Reply::default() }))
}

/// rmcp replaces the "not found" code with the one that the client's protocol revision uses.
pub(crate) fn error(error: &Error, uri: Option<&str>) -> ErrorData {
    let data = [("uri", uri.filter(|_| error.is_not_found())), (MEANT, error.meant())];
    let data = data.into_iter().filter_map(|(key, value)| Some((key.to_owned(), json!(value?))));
    let data =
        Some(serde_json::Map::from_iter(data)).filter(|data| !data.is_empty()).map(Into::into);
    match error.kind() {
        ErrorKind::NotFound => ErrorData::resource_not_found(error.to_string(), data),
        ErrorKind::Invalid => ErrorData::invalid_params(error.to_string(), data),
        ErrorKind::Failed => ErrorData::internal_error(error.to_string(), None),
    }
}

pub(crate) fn resource(Resource { uri, metadata, facts }: Resource) -> model::Resource {
    let mut resource = model::Resource::new(uri, metadata.name.clone().unwrap_or_default());
    resource.annotations = annotations(&metadata, facts.modified.and_then(timestamp));
    resource.icons = icons(metadata.icons);
    resource.title = metadata.title;
    resource.description = metadata.description;
    resource.mime_type = metadata.mime_type;
    resource.size = facts.size;
    resource
}

pub(crate) fn template(template: Resource) -> ResourceTemplate {
    let described = resource(template);
    let mut template = ResourceTemplate::new(described.uri, described.name);
    template.annotations = described.annotations;
    template.icons = described.icons;
    template.title = described.title;
    template.description = described.description;
    template.mime_type = described.mime_type;
    template
}

fn annotations(metadata: &Metadata, last_modified: Option<String>) -> Option<Annotations> {
    let role = |audience: &Audience| match audience {
        Audience::User => Role::User,
        Audience::Assistant => Role::Assistant,
    };
    let mut annotations = Annotations::default();
    annotations.audience =
        (!metadata.audience.is_empty()).then(|| metadata.audience.iter().map(role).collect());
    annotations.priority = metadata.priority;
    annotations.last_modified = last_modified;
    (annotations != Annotations::default()).then_some(annotations)
}

pub(crate) fn icons(icons: Vec<Icon>) -> Option<Vec<model::Icon>> {
    (!icons.is_empty()).then(|| icons.into_iter().map(icon).collect())
}

fn icon(Icon { src, mime_type, sizes }: Icon) -> model::Icon {
    let mut icon = model::Icon::new(src);
    icon.mime_type = mime_type;
    icon.sizes = sizes;
    icon
}
