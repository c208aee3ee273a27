//! YAML 1.2 as JSON, straight from the parser's events.
//!
//! Going through serde would round long numbers and drop tags such as CloudFormation's `!Ref`.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use indexmap::IndexMap;
use resourcery_core::Converted;
use serde_json::value::RawValue;

use super::{one_or_array, quoted, too_deep, too_expansive};
use crate::{Outcome, pattern};

struct Composer<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    anchors: HashMap<usize, String>,
    /// The bytes that anchors and aliases have copied.
    copied: usize,
}

pub(super) fn convert(text: &str) -> Outcome<Converted> {
    let mut composer = Composer {
        parser: Parser::new_from_str(text),
        line: 1,
        anchors: HashMap::new(),
        copied: 0,
    };
    let (mut documents, mut notices) = (Vec::new(), Vec::new());
    while let Some(event) = composer.next()? {
        if event.is_node() {
            documents.push(composer.node(event, 0)?);
        }
    }
    documents.retain(|document| document != "null");
    let json =
        one_or_array(&documents, "documents", &mut notices).unwrap_or_else(|| "null".to_owned());
    Ok(Converted { json, notices })
}

impl<'a> Composer<'a> {
    fn next(&mut self) -> Outcome<Option<Event<'a>>> {
        let next = self.parser.next_event().transpose();
        let next =
            next.map_err(|error| format!("{} on line {}", error.info(), error.marker().line()))?;
        Ok(next.map(|(event, span)| {
            self.line = span.start.line();
            event
        }))
    }

    /// The next node within a collection, or `None` at its end.
    fn child(&mut self, depth: usize) -> Outcome<Option<String>> {
        self.next()?.filter(Event::is_node).map(|event| self.node(event, depth + 1)).transpose()
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Outcome<String> {
        if depth >= Converted::DEEPEST {
            return Err(too_deep(Converted::DEEPEST));
        }
        let mut json = if let Some((value, style)) = event.scalar() {
            let is_text = !matches!(style, ScalarStyle::Plain { .. })
                || event.tag().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
            if is_text { quoted(value) } else { plain(value) }
        } else if let Some(anchor) = event.alias_id() {
            let json = self.anchors.get(&anchor).ok_or_else(|| {
                format!("the alias on line {} is within its own anchor", self.line)
            })?;
            self.copied += json.len();
            json.clone()
        } else if matches!(event, Event::SequenceStart { .. }) {
            let items = std::iter::from_fn(|| self.child(depth).transpose())
                .collect::<Outcome<Vec<_>>>()?;
            format!("[{}]", items.join(","))
        } else {
            self.mapping(depth)?
        };
        if let Some(tag) =
            event.tag().filter(|tag| tag.is_custom()).map(Tag::original).filter(|tag| tag != "!")
        {
            json = format!("{{{}:{json}}}", quoted(&tag));
        }
        if let Some(anchor) = event.anchor_id() {
            self.copied += json.len();
            self.anchors.insert(anchor, json.clone());
        }
        if self.copied > Converted::LARGEST {
            return Err(too_expansive("aliases"));
        }
        Ok(json)
    }

    fn mapping(&mut self, depth: usize) -> Outcome<String> {
        let (mut fields, mut own) = (IndexMap::new(), HashSet::new());
        while let Some(key) = self.child(depth)? {
            if key.starts_with(['[', '{']) {
                return Err(format!(
                    "the key on line {} is a list or a mapping, as a template's {{{{ }}}} is",
                    self.line
                ));
            }
            let (name, line) = (serde_json::from_str(&key).unwrap_or(key), self.line);
            let value = self.child(depth)?.unwrap_or_default();
            if let Some(merged) = (name == "<<").then(|| mappings_in(&value)).flatten() {
                merged.into_iter().flatten().for_each(|(name, value)| {
                    fields.entry(name).or_insert_with(|| value.get().to_owned());
                });
            } else if own.insert(name.clone()) {
                fields.insert(name, value);
            } else {
                return Err(format!("the key `{name}` on line {line} is given twice"));
            }
        }
        let fields: Vec<String> =
            fields.into_iter().map(|(name, value)| format!("{}:{value}", quoted(&name))).collect();
        Ok(format!("{{{}}}", fields.join(",")))
    }
}

/// What a merge key brings in.
fn mappings_in(json: &str) -> Option<Vec<IndexMap<String, &RawValue>>> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(json).map(|one| vec![one])).ok()
}

/// The core schema, except that digits after a zero stay text: `007` and `0644` are not 7 and 644.
fn plain(text: &str) -> String {
    let radix = |prefix, radix| u128::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => "null".to_owned(),
        "true" | "True" | "TRUE" => "true".to_owned(),
        "false" | "False" | "FALSE" => "false".to_owned(),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            quoted(text)
        }
        _ => {
            let decimal =
                pattern!(r"^[-+]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?$")
                    .is_match(text)
                    .then(|| {
                        let (sign, digits) = (
                            if text.starts_with('-') { "-" } else { "" },
                            text.trim_start_matches(['+', '-']),
                        );
                        format!("{sign}{}{digits}", if digits.starts_with('.') { "0" } else { "" })
                    });
            let whole =
                || radix("0x", 16).or_else(|| radix("0o", 8)).map(|number| number.to_string());
            decimal.or_else(whole).unwrap_or_else(|| quoted(text))
        }
    }
}
