//! The JSON Schema of the config, made from the types that read it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use super::{RedactKeys, ServerKeys, guard, limits, resources, sources};

pub(crate) fn schema() -> Value {
    let table = |properties| json!({ "type": "object", "additionalProperties": false, "properties": properties });
    let tables = |item| json!({ "type": "array", "items": item });
    let auth =
        json!({ "tokens": tables(of::<guard::TokenKeys>()), "oauth": of::<guard::OAuthKeys>() });
    let kinds: Vec<Value> = sources::KINDS.iter().map(source).collect();
    let mut schema = table(json!({
        "server": of::<ServerKeys>(),
        "limits": of::<limits::Keys>(),
        "redact": of::<RedactKeys>(),
        "auth": table(auth),
        "audit": of::<guard::AuditKeys>(),
        "sources": { "type": "object", "additionalProperties": { "oneOf": kinds } },
        "resources": tables(of::<resources::Keys>()),
    }));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "resourcery.toml".into();
    schema
}

fn source(kind: &sources::Kind) -> Value {
    let (mut schema, mut properties) = ((kind.schema)(), Map::new());
    for part in [&of::<sources::Common>(), &schema] {
        properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
    }
    properties.insert("kind".to_owned(), json!({ "const": kind.name }));
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = required.chain(["kind".into()]).collect();
    schema["properties"] = properties.into();
    schema
}

pub(super) fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let generator = settings.with_transform(RecursiveTransform(as_in_toml)).into_generator();
    generator.into_root_schema_for::<T>().into()
}

/// TOML has no null, and where a key takes a list, a single value works too.
fn as_in_toml(schema: &mut Schema) {
    for key in ["title", "default", "format"] {
        schema.remove(key);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    let mut types = match schema.remove("type") {
        Some(Value::Array(types)) => types,
        one => Vec::from_iter(one),
    };
    types.retain(|name| name != "null");
    match schema.get("items").filter(|_| types == ["array"]).map(|item| item["type"].as_str()) {
        Some(Some(single)) => types.push(single.into()),
        Some(None) if schema.get("items") != Some(&Value::Bool(true)) => {
            types.push("string".into())
        }
        _ => {}
    }
    match &types[..] {
        [] => None,
        [one] => schema.insert("type".to_owned(), one.clone()),
        _ => schema.insert("type".to_owned(), types.into()),
    };
}
