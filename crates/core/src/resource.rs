//! How resources and templates are described to clients.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;

/// A listed resource, or a template.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    /// Its URI, or its RFC 6570 template.
    pub uri: String,
    /// What its author says about it.
    pub metadata: Metadata,
    /// What its source knows about it.
    pub facts: Facts,
}

/// What an author says about a resource.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// A short name. The catalog makes one from the URI if there is none.
    pub name: Option<String>,
    /// A name for people.
    pub title: Option<String>,
    /// What it holds.
    pub description: Option<String>,
    /// Its media type.
    pub mime_type: Option<String>,
    /// Who it is for.
    pub audience: Vec<Audience>,
    /// How much it matters, from 0 to 1.
    pub priority: Option<f32>,
    /// Pictures for it.
    pub icons: Vec<Icon>,
}

/// What a source knows about a resource without reading it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Its size in bytes.
    pub size: Option<u64>,
    /// When it last changed.
    pub modified: Option<SystemTime>,
}

/// Who a resource is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// The person.
    User,
    /// The model.
    Assistant,
}

/// A picture that a host may show beside a resource.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Icon {
    /// An `https:` or `data:` URI.
    pub src: String,
    /// Its media type.
    pub mime_type: Option<String>,
    /// Such as `48x48` or `any`.
    pub sizes: Option<Vec<String>>,
}

/// A time in RFC 3339, to the second, or `None` if a file system gave one that no calendar has.
pub fn timestamp(time: SystemTime) -> Option<String> {
    jiff::Timestamp::try_from(time).ok().map(|time| format!("{time:.0}"))
}
