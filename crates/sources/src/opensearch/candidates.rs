//! Finding the documents that may pass a `like`, or an `eq` that the cluster cannot decide. The
//! executor tests them once they are masked.

use resourcery_core::{Filter, Mask, Operator, dotted_member};
use resourcery_json::unquote;
use serde_json::{Value, json};

use super::dsl::{all, any, exists, not};
use super::mapping::{Field, Kind};
use super::verdict::{Verdict, Verified};

/// How many pieces of a pattern are looked for, and how much of each.
const MAX_LITERALS: usize = 6;
const MAX_LITERAL_BYTES: usize = 48;

/// The texts that every passing value has, in lower case. None has a character that a wildcard, JSON
/// or masking gives a meaning.
#[derive(Clone)]
pub(super) struct Literals {
    texts: Vec<String>,
    /// The value is in the first of these that a document has.
    fields: Vec<Field>,
    /// A message is only ever a string, and without any of its fields it is the whole line.
    is_message: bool,
}

fn pieces(text: &str, punctuation: &str, mask: &Mask) -> Vec<String> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !punctuation.contains(c));
    let pieces = pieces.map(|piece| piece[..piece.len().min(MAX_LITERAL_BYTES)].to_lowercase());
    let mut pieces =
        Vec::from_iter(pieces.filter(|piece| !piece.is_empty() && !mask.may_insert(piece)));
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    pieces.truncate(MAX_LITERALS);
    pieces
}

fn has_all(field: &str, texts: &[String]) -> Value {
    let has = |text| json!({ "wildcard": { field: { "value": format!("*{text}*"), "case_insensitive": true } } });
    all([exists(field)].into_iter().chain(texts.iter().map(has)))
}

impl Literals {
    pub(super) fn new(
        filter: &Filter,
        fields: &[&Field],
        is_message: bool,
        mask: &Mask,
    ) -> Option<Self> {
        let text = match filter.operator {
            _ if filter.is_negated || filter.term.unit.is_some() => return None,
            Operator::Like => filter.pattern(" ", " ", String::from),
            // A time equals others that are spelled differently, and so does a number.
            Operator::Eq if !filter.value.starts_with(|c: char| c.is_ascii_digit()) => {
                filter.value.clone()
            }
            _ => return None,
        };
        let fields = fields.iter().map(|field| (*field).clone()).collect();
        Some(Self { texts: pieces(&text, "./-_@", mask), fields, is_message })
    }

    /// At least the documents that have the literals, if the cluster can find those.
    pub(super) fn query(&self, verified: &Verified, mask: &Mask) -> Option<Value> {
        let words = pieces(&self.texts.join(" "), "", mask);
        let in_field = |field: &Field| {
            let sample =
                verified.get(&field.name).filter(|own| own.verdict >= Verdict::Faithful)?;
            let in_text = if sample.has_words { has_all(&field.name, &words) } else { all([]) };
            match field.kind {
                Kind::Text => Some(all([exists(&field.name), in_text])),
                Kind::Keyword => {
                    let too_long = field.overflow().map(|overflow| all([overflow, in_text]));
                    Some(any(too_long.into_iter().chain([has_all(&field.indexed, &self.texts)])))
                }
                _ => None,
            }
        };
        let mut choices = self.fields.iter().map(in_field).collect::<Option<Vec<_>>>()?;
        choices.extend(
            self.is_message.then(|| not(any(self.fields.iter().map(|own| exists(&own.name))))),
        );
        Some(any(choices))
    }

    /// Whether they are still in `line` once it is masked. A document that was found by a piece of a
    /// secret must leave no trace, not even in a notice.
    pub(super) fn are_shown(&self, line: &str, mask: &Mask) -> bool {
        let mut values =
            self.fields.iter().filter_map(|field| Some((field, dotted_member(line, &field.name)?)));
        let Some((field, json)) =
            values.find(|(_, json)| !self.is_message || json.starts_with('"'))
        else {
            return true;
        };
        let text = if json.starts_with('"') { unquote(json) } else { json.into() };
        let masked = mask.field(&field.name, &text).to_lowercase();
        self.texts.iter().all(|literal| masked.contains(literal))
    }
}
