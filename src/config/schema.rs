//! The JSON Schema of the config, generated from the types that deserialize it.

use serde_json::{Map, Value, json};

use super::type_schema::schema_of;
use super::{RedactKeys, ServerKeys, guard, limits, resources, search, sources};

pub(crate) fn schema() -> Value {
    let table = |properties| json!({ "type": "object", "additionalProperties": false, "properties": properties });
    let tables = |item| json!({ "type": "array", "items": item });
    let auth = json!({ "tokens": tables(schema_of::<guard::TokenKeys>()), "oauth": schema_of::<guard::OAuthKeys>() });
    let kinds: Vec<Value> = sources::KINDS.iter().map(source_schema).collect();
    let mut search = schema_of::<search::Keys>();
    search["properties"]["embeddings"] = schema_of::<search::EmbeddingsKeys>();
    let mut schema = table(json!({
        "server": schema_of::<ServerKeys>(),
        "limits": schema_of::<limits::Keys>(),
        "redact": schema_of::<RedactKeys>(),
        "auth": table(auth),
        "audit": schema_of::<guard::AuditKeys>(),
        "search": search,
        "sources": { "type": "object", "additionalProperties": { "oneOf": kinds } },
        "resources": tables(schema_of::<resources::Keys>()),
    }));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "resourcery.toml".into();
    schema
}

fn source_schema(kind: &sources::Kind) -> Value {
    let (mut schema, mut properties) = ((kind.schema)(), Map::new());
    for part in [&schema_of::<sources::CommonKeys>(), &schema] {
        properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
    }
    properties.insert("kind".to_owned(), json!({ "const": kind.name }));
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = required.chain(["kind".into()]).collect();
    schema["properties"] = properties.into();
    schema
}
