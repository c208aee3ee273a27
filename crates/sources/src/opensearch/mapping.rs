//! The fields of some indices, and how the cluster holds each.

use std::collections::{BTreeMap, BTreeSet};

use resourcery_core::Cell;
use serde_json::Value;

use super::api::{Capability, FieldCaps};
use super::dsl::{all, exists, not};

/// The order counts: texts come first, and then numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Keyword,
    /// Only its words are indexed.
    Text,
    Integer,
    Double,
    /// It has 32 bits.
    Float,
    Boolean,
    Ip,
    Date,
    Object,
    /// Anything that the cluster is not asked about.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    pub(super) name: String,
    /// The name under which the whole value is indexed, such as `message.keyword`.
    pub(super) indexed: String,
    /// [`Kind::Other`] if the indices disagree.
    pub(super) kind: Kind,
    /// The kinds under `name` itself.
    pub(super) kinds: BTreeSet<Kind>,
    /// Whether it is a `long` in every index.
    pub(super) is_wide: bool,
}

/// By dotted name, without sub-fields and the cluster's own fields.
pub(super) struct Mapping(pub(super) BTreeMap<String, Field>);

fn kind_of((name, capability): (&String, &Capability)) -> Kind {
    match name.as_str() {
        "object" | "passthrough" => Kind::Object,
        "text" | "match_only_text" if capability.searchable => Kind::Text,
        _ if !capability.searchable || !capability.aggregatable => Kind::Other,
        "keyword" | "constant_keyword" | "wildcard" => Kind::Keyword,
        "long" | "integer" | "short" | "byte" => Kind::Integer,
        "double" => Kind::Double,
        "float" => Kind::Float,
        "boolean" => Kind::Boolean,
        "ip" => Kind::Ip,
        "date" | "date_nanos" => Kind::Date,
        _ => Kind::Other,
    }
}

/// Whether the number `text` is the same after it has been a `float`.
pub(super) fn fits_a_float(text: &str) -> bool {
    text.parse::<f32>()
        .is_ok_and(|short| short.to_string().parse::<f64>().ok() == text.parse().ok())
}

impl Mapping {
    pub(super) fn new(caps: &FieldCaps) -> Self {
        let has_type = |name: &str, wanted: &[&str]| {
            caps.fields.get(name).map(|types| wanted.iter().any(|own| types.contains_key(*own)))
        };
        let mut fields = BTreeMap::<String, Field>::new();
        // A field comes before those within it.
        for (name, types) in &caps.fields {
            let mut parents = name.match_indices('.').map(|(at, _)| &name[..at]);
            let mut kinds = BTreeSet::from_iter(types.iter().map(kind_of));
            let is_leaf = |parent: &&str| {
                has_type(parent, &["object", "passthrough", "nested"]) == Some(false)
            };
            if name == "_doc_count" || types.keys().all(|kind| kind.starts_with('_')) {
                continue;
            } else if let Some(parent) = parents.clone().find(is_leaf) {
                let is_better = |own: &&mut Field| {
                    own.kinds.contains(&Kind::Text)
                        && kinds == [Kind::Keyword].into()
                        && (own.indexed == own.name || name.ends_with(".keyword"))
                };
                if let Some(parent) = fields.get_mut(parent).filter(is_better) {
                    parent.indexed.clone_from(name);
                    parent.kind = if parent.kinds.len() == 1 { Kind::Keyword } else { Kind::Other };
                }
                continue;
            } else if parents.any(|parent| has_type(parent, &["nested"]) == Some(true)) {
                kinds = [Kind::Other].into();
            }
            let kind = kinds.first().filter(|_| kinds.len() == 1).copied().unwrap_or(Kind::Other);
            let is_wide = types.keys().all(|own| own == "long");
            fields.insert(
                name.clone(),
                Field { name: name.clone(), indexed: name.clone(), kind, kinds, is_wide },
            );
        }
        Self(fields)
    }

    pub(super) fn names(&self, is_wanted: impl Fn(&Field) -> bool) -> Vec<&str> {
        self.0.values().filter(|field| is_wanted(field)).map(|field| &*field.name).collect()
    }

    pub(super) fn has_members(&self, name: &str) -> bool {
        let prefix = format!("{name}.");
        self.0.range(prefix.clone()..).next().is_some_and(|(next, _)| next.starts_with(&prefix))
    }
}

impl Field {
    pub(super) fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Integer | Kind::Double | Kind::Float)
    }

    /// Whether the cluster can compare whole values, and group by them.
    pub(super) fn has_values(&self) -> bool {
        self.is_number() || matches!(self.kind, Kind::Keyword | Kind::Boolean | Kind::Ip)
    }

    /// The documents whose text is missing from its sub-field, as it is past `ignore_above`.
    pub(super) fn overflow(&self) -> Option<Value> {
        (self.indexed != self.name).then(|| all([exists(&self.name), not(exists(&self.indexed))]))
    }

    /// A key or a figure from the cluster, as a document would have it.
    pub(super) fn as_written(&self, value: &Value) -> Value {
        match (self.kind, value.as_f64()) {
            (Kind::Boolean, Some(number)) => (number != 0.0).into(),
            (Kind::Integer, Some(number)) if value.is_f64() => (number as i64).into(),
            (Kind::Float, Some(number)) => {
                serde_json::from_str(&(number as f32).to_string()).unwrap_or_default()
            }
            (Kind::Double, Some(number)) => {
                serde_json::from_str(&number.to_string()).unwrap_or_default()
            }
            _ => value.clone(),
        }
    }

    pub(super) fn cell(&self, value: &Value) -> Cell {
        match self.as_written(value) {
            Value::String(text) => Cell::Text(text),
            other => Cell::Json(other.to_string()),
        }
    }

    /// A computed number, without the digits that 32 bits have made up.
    pub(super) fn rounded(&self, number: f64) -> f64 {
        let short = (self.kind == Kind::Float).then(|| format!("{number:.6e}").parse().ok());
        short.flatten().unwrap_or(number)
    }
}
