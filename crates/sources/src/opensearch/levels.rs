//! The level of a document, and the query for the documents that have some levels. The two agree,
//! so that a count by the cluster is that of the entries.

use jiff::Timestamp;
use resourcery_core::dotted_member;
use resourcery_loglines::{Format, Level, LevelKey, Zone, level_keys};
use serde_json::{Value, json};

use super::dsl::{all, any, exists, not, terms};
use super::mapping::{Field, Kind, Mapping};

pub(super) struct Levels {
    /// The fields that tell a level, best first.
    fields: Vec<(Field, LevelKey)>,
    /// Whether some documents have levels that the cluster cannot see, as their index does not map them.
    pub(super) is_unmapped: bool,
}

/// The level that a log file would find in `line`.
pub(super) fn parsed(line: &str) -> Option<Level> {
    Format::in_zone(Zone::utc())
        .line_parser(Timestamp::UNIX_EPOCH)
        .parse(line.as_bytes(), true)
        .level
}

/// The numbers that stand for a level under `key`: those of syslog, pino and Monolog, or statuses.
fn numbers(key: LevelKey) -> Vec<(u64, Level)> {
    match key {
        LevelKey::HttpStatus => {
            (100..600).map(|code| (code as u64, Level::from_http_status(code))).collect()
        }
        _ => (0..100)
            .chain((100..=600).step_by(50))
            .map(|code| (code, Level::from_number(code)))
            .collect(),
    }
}

fn level_in(line: &str, field: &Field, key: LevelKey) -> Option<Level> {
    let text = dotted_member(line, &field.name)?.trim_matches('"');
    match (key, text.parse::<u64>()) {
        (LevelKey::HttpStatus, Ok(code @ 100..600)) => Some(Level::from_http_status(code as i32)),
        (LevelKey::Level, Ok(code)) => {
            (code < 100 || (code <= 600 && code % 50 == 0)).then(|| Level::from_number(code))
        }
        (LevelKey::Level, Err(_)) => Level::named(text.as_bytes()),
        _ => None,
    }
}

/// The documents in which `field` has one of the `levels`.
fn query(field: &Field, key: LevelKey, levels: &[Level]) -> Value {
    let numbers = numbers(key).into_iter().filter(|(_, level)| levels.contains(level));
    let name = if field.kind == Kind::Keyword { &field.indexed } else { &field.name };
    let has_words = key == LevelKey::Level && field.kinds.first() <= Some(&Kind::Text);
    let words = levels.iter().filter(|_| has_words).flat_map(|level| level.spellings());
    let word =
        |word| json!({ "term": { &field.indexed: { "value": word, "case_insensitive": true } } });
    any(words.map(word).chain([terms(name, numbers.map(|(number, _)| number.to_string()))]))
}

impl Levels {
    pub(super) fn new(mapping: &Mapping) -> Self {
        let may_tell = |field: &Field| {
            field.kinds.iter().any(|kind| *kind <= Kind::Float || *kind == Kind::Other)
        };
        let field = |(name, key): (&str, LevelKey)| {
            let field = mapping.0[name].clone();
            // An index that has numbers in the field would refuse a word.
            let is_mixed = field.kinds.first() <= Some(&Kind::Text)
                && field.kinds.last() > Some(&Kind::Text)
                && (field.indexed == field.name || field.kinds.contains(&Kind::Keyword));
            let is_askable = field.kinds.last() <= Some(&Kind::Float) && !is_mixed;
            (field, if is_askable { key } else { LevelKey::Other })
        };
        let mut fields =
            Vec::from_iter(level_keys(&mapping.names(may_tell)).into_iter().map(field));
        fields.sort_by_key(|(_, key)| *key);
        Self { fields, is_unmapped: false }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.fields.is_empty() && !self.is_unmapped
    }

    /// Whether the field of this name holds nothing but the level.
    pub(super) fn repeats(&self, name: &str) -> bool {
        self.fields.iter().any(|(field, key)| field.name == name && *key == LevelKey::Level)
    }

    /// Whether [`Levels::query`] finds no other documents than those with the levels.
    pub(super) fn is_exact(&self) -> bool {
        let is_exact = |(field, key): &(Field, LevelKey)| {
            *key != LevelKey::Other && matches!(field.kind, Kind::Keyword | Kind::Integer)
        };
        !self.is_unmapped && self.fields.iter().all(is_exact)
    }

    pub(super) fn of(&self, line: &str) -> Option<Level> {
        let mapped = self.fields.iter().find_map(|(field, key)| match key {
            LevelKey::Other => {
                let value = dotted_member(line, &field.name)?;
                parsed(line).or_else(|| Level::named(value.trim_matches('"').as_bytes()))
            }
            _ => level_in(line, field, *key),
        });
        mapped.or_else(|| self.is_unmapped.then(|| parsed(line))?)
    }

    /// The documents in which the cluster sees none of the fields.
    pub(super) fn without_fields(&self) -> Value {
        not(any(self.fields.iter().map(|(field, _)| exists(&field.indexed))))
    }

    /// At least the documents that have one of the `levels`.
    pub(super) fn query(&self, levels: &[Level]) -> Value {
        let (mut choices, mut undecided) =
            (Vec::from_iter(self.is_unmapped.then(|| self.without_fields())), Vec::new());
        for (field, key) in &self.fields {
            let own = match key {
                LevelKey::Other => exists(&field.name),
                _ => query(field, *key, levels),
            };
            choices.push(all(undecided.iter().cloned().chain([own])));
            if *key != LevelKey::Other && matches!(field.kind, Kind::Keyword | Kind::Integer) {
                undecided.push(not(query(field, *key, &Level::ALL)));
            }
        }
        any(choices)
    }

    /// A query for each level, and one for the documents without any.
    pub(super) fn each(&self) -> Vec<(Option<Level>, Value)> {
        let each = Level::ALL.map(|level| (Some(level), self.query(&[level])));
        each.into_iter().chain([(None, not(self.query(&Level::ALL)))]).collect()
    }
}
