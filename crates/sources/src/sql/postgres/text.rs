//! Parses PostgreSQL's text format for rows, arrays and single values.

use std::error::Error;
use std::fmt::Write;

use bytes::BytesMut;
use resourcery_core::Cell;
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};

type BoxError = Box<dyn Error + Sync + Send>;

/// Splits a row such as `(1,"a b",)` into fields. An empty, unquoted field is null.
pub(super) fn fields(record: &str) -> Vec<Option<String>> {
    let mut rest = record.strip_prefix('(').unwrap_or(record);
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let (field, is_quoted) = item(&mut rest, &[',', ')']);
        fields.push((is_quoted || !field.is_empty()).then_some(field));
        rest = rest.get(1..).unwrap_or_default();
    }
    fields
}

/// Consumes one item from `rest`, up to any of `ends`. Also returns whether it was quoted.
fn item(rest: &mut &str, ends: &[char]) -> (String, bool) {
    let Some(quoted) = rest.strip_prefix('"') else {
        let (item, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        *rest = after;
        return (item.to_owned(), false);
    };
    let (mut item, mut characters) = (String::new(), quoted.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' if !characters.as_str().starts_with('"') => break,
            '"' | '\\' => item.extend(characters.next()),
            other => item.push(other),
        }
    }
    *rest = characters.as_str();
    (item, true)
}

pub(super) fn value(text: Option<String>, kind: &Type) -> Cell {
    let Some(text) = text else { return Cell::Null };
    let parsed = match (kind, kind.kind()) {
        (_, Kind::Domain(base)) => return value(Some(text), base),
        (&Type::JSON | &Type::JSONB, _) => return Cell::Json(text),
        (_, Kind::Array(element)) => array(&text, element),
        (&Type::BOOL, _) => Some(Cell::Json((text == "t").to_string())),
        (&Type::INT2 | &Type::INT4 | &Type::INT8 | &Type::OID, _) => {
            text.parse().ok().map(Cell::Integer)
        }
        (&Type::FLOAT4 | &Type::FLOAT8, _) => text.parse().ok().map(Cell::Real),
        (&Type::BYTEA, _) => bytes(&text).map(Cell::Bytes),
        _ => None,
    };
    parsed.unwrap_or(Cell::Text(text))
}

/// Converts an array such as `{{1,NULL},{3,4}}` to JSON. Bounds, as in `[0:1]={1,2}`, are skipped.
fn array(text: &str, element: &Type) -> Option<Cell> {
    let separator = if *element == Type::BOX { ';' } else { ',' };
    let (mut rest, mut json) = (&text[text.find('{')?..], Vec::new());
    while let Some(first) = rest.chars().next() {
        json.push(match first {
            '{' => b'[',
            '}' => b']',
            _ if first == separator => b',',
            _ => {
                let (item, is_quoted) = item(&mut rest, &[separator, '}']);
                value((is_quoted || item != "NULL").then_some(item), element).write_json(&mut json);
                continue;
            }
        });
        rest = &rest[1..];
    }
    String::from_utf8(json).ok().map(Cell::Json)
}

/// Decodes `bytea` in the hex or the escape format, since `bytea_output` may select either.
fn bytes(text: &str) -> Option<Vec<u8>> {
    let byte = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    if let Some(hex) = text.strip_prefix(r"\x") {
        return hex.as_bytes().chunks(2).map(|pair| byte(pair, 16)).collect();
    }
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        let (next, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', after @ ..] => (byte(after.get(..3)?, 8)?, 4),
            [plain, ..] => (*plain, 1),
        };
        bytes.push(next);
        rest = &rest[length..];
    }
}

/// Reads a column of a type whose binary format is plain text.
pub(super) struct Raw(pub(super) Option<String>);

impl FromSql<'_> for Raw {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, BoxError> {
        Ok(Self(Some(String::from_utf8_lossy(raw).into_owned())))
    }

    fn from_sql_null(_: &Type) -> Result<Self, BoxError> {
        Ok(Self(None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// A parameter. It is sent as text, which the server converts to whatever type it needs.
#[derive(Debug)]
pub(super) struct Parameter<'a>(pub(super) &'a Cell);

impl ToSql for Parameter<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, BoxError> {
        match self.0 {
            Cell::Null => return Ok(IsNull::Yes),
            Cell::Bytes(bytes) => {
                out.write_str(r"\x")?;
                bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            }
            other => out.write_str(&other.text().unwrap_or_default())?,
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::option;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_bytes_in_both_forms() {
        for text in [r"\x615c00ff", r"a\\\000\377"] {
            assert_eq!(bytes(text).unwrap(), b"a\\\0\xff");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn rows_and_arrays_read_back(items in vec(option::of(r#"[(){},"\\ aü]{0,6}|NULL"#), 1..5)) {
            let written = |quote: &str, null: &str| {
                let quoted = |item: &String| format!("\"{}\"", item.replace('\\', r"\\").replace('"', quote));
                let all = items.iter().map(|item| item.as_ref().map_or(null.to_owned(), quoted));
                all.collect::<Vec<_>>().join(",")
            };
            prop_assert_eq!(&fields(&format!("({})", written("\"\"", ""))), &items);
            let json = Cell::Json(serde_json::to_string(&items).unwrap());
            prop_assert_eq!(array(&format!("{{{}}}", written("\\\"", "NULL")), &Type::TEXT), Some(json));
        }
    }
}
