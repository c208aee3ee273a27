//! The shape of a field, and putting a nested one together from its leaves, as JSON.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;
use resourcery_core::{Cell, Error, Result, format_size};

use super::leaf::Leaf;
use crate::data::pieces::MAX_ROW;
use crate::data::quoted;

pub(super) struct Field {
    pub(super) shape: Shape,
    /// The stored columns below it.
    pub(super) leaves: Range<usize>,
    /// Below this definition level, the field is null.
    defined: i16,
}

pub(super) enum Shape {
    Scalar,
    /// Each member has its name as a key of JSON, with the colon.
    Struct(Vec<(String, Field)>),
    /// The levels are those of an item.
    List(Box<Field>, Levels),
    Map(Box<[Field; 2]>, Levels),
}

/// How many fields on a path are optional or repeated, and how many are repeated.
#[derive(Clone, Copy, Default)]
pub(super) struct Levels {
    definition: i16,
    repetition: i16,
}

fn repetition(node: &Type) -> Repetition {
    let info = node.get_basic_info();
    if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED }
}

fn children(node: &Type) -> &[std::sync::Arc<Type>] {
    if node.is_group() { node.get_fields() } else { &[] }
}

impl Levels {
    fn below(self, node: &Type) -> Self {
        Self {
            definition: self.definition + i16::from(repetition(node) != Repetition::REQUIRED),
            repetition: self.repetition + i16::from(repetition(node) == Repetition::REPEATED),
        }
    }
}

impl Field {
    /// The field for `node`, whose leaves are numbered from `next_leaf` on.
    pub(super) fn new(node: &Type, above: Levels, next_leaf: &mut usize) -> Self {
        let levels = above.below(node);
        let value = Self::value(node, levels, next_leaf);
        if repetition(node) != Repetition::REPEATED {
            return value;
        }
        let leaves = value.leaves.clone();
        Self { shape: Shape::List(Box::new(value), levels), leaves, defined: above.definition }
    }

    /// One value of `node`, even if that is repeated.
    fn value(node: &Type, levels: Levels, next_leaf: &mut usize) -> Self {
        let first_leaf = *next_leaf;
        let shape = match (node.get_basic_info().converted_type(), children(node)) {
            _ if node.is_primitive() => {
                *next_leaf += 1;
                Shape::Scalar
            }
            (
                kind @ (ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE),
                [items],
            ) if repetition(items) == Repetition::REPEATED => {
                let levels = levels.below(items);
                // Older writers have no group around a list's item. These are the format's rules.
                let is_item = |only: &Type| {
                    repetition(only) == Repetition::REPEATED
                        || items.name() == "array"
                        || items.name().strip_suffix("_tuple") == Some(node.name())
                };
                let mut field = |node| Self::new(node, levels, next_leaf);
                match children(items) {
                    [key, value] if kind != ConvertedType::LIST => {
                        Shape::Map(Box::new([field(key), field(value)]), levels)
                    }
                    [only] if !is_item(only) => Shape::List(Box::new(field(only)), levels),
                    _ => Shape::List(Box::new(Self::value(items, levels, next_leaf)), levels),
                }
            }
            (_, members) => Shape::Struct(Vec::from_iter(members.iter().map(|member| {
                (quoted(member.name()) + ":", Self::new(member, levels, next_leaf))
            }))),
        };
        Self { shape, leaves: first_leaf..*next_leaf, defined: levels.definition }
    }

    /// Writes the next value, given the field's own `leaves`.
    pub(super) fn write(&self, leaves: &mut [Leaf], json: &mut Vec<u8>) -> Result<()> {
        if json.len() as u64 > MAX_ROW {
            return Err(row_too_long());
        }
        let definition = leaves.first().map(Leaf::definition);
        let mut empty = |text: &str| {
            json.extend(text.as_bytes());
            leaves.iter_mut().try_for_each(|leaf| leaf.take().map(drop))
        };
        let Some(definition) = definition.filter(|level| *level >= self.defined) else {
            return empty("null");
        };
        match &self.shape {
            Shape::List(_, item) if definition < item.definition => empty("[]")?,
            Shape::Map(_, item) if definition < item.definition => empty("{}")?,
            Shape::Scalar => leaves[0].take()?.to_value().write_json(json),
            Shape::Struct(members) => {
                for (index, (key, member)) in members.iter().enumerate() {
                    json.push(if index == 0 { b'{' } else { b',' });
                    json.extend(key.as_bytes());
                    member.write(self.part(member, leaves), json)?;
                }
                json.push(b'}');
            }
            Shape::List(item, levels) => {
                write_items(*b"[]", *levels, leaves, json, |leaves, json| {
                    item.write(leaves, json)
                })?;
            }
            Shape::Map(pair, levels) => {
                write_items(*b"{}", *levels, leaves, json, |leaves, json| {
                    let ([key, value], start) = (&**pair, json.len());
                    key.write(self.part(key, leaves), json)?;
                    if json[start] != b'"' {
                        let key = String::from_utf8_lossy(&json.split_off(start)).into_owned();
                        Cell::Text(key).write_json(json);
                    }
                    json.push(b':');
                    value.write(self.part(value, leaves), json)
                })?
            }
        }
        Ok(())
    }

    /// Those of the field's `leaves` that belong to `child`.
    fn part<'l>(&self, child: &Self, leaves: &'l mut [Leaf]) -> &'l mut [Leaf] {
        &mut leaves[child.leaves.start - self.leaves.start..][..child.leaves.len()]
    }
}

fn write_items(
    [open, close]: [u8; 2],
    levels: Levels,
    leaves: &mut [Leaf],
    json: &mut Vec<u8>,
    write_item: impl Fn(&mut [Leaf], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    json.push(open);
    write_item(leaves, json)?;
    while leaves[0].repetition() == levels.repetition {
        json.push(b',');
        write_item(leaves, json)?;
    }
    json.push(close);
    Ok(())
}

pub(super) fn row_too_long() -> Error {
    let limit = format_size(MAX_ROW);
    Error::invalid(format!("one of its rows is over the limit of {limit}; ask for fewer `columns`"))
}
