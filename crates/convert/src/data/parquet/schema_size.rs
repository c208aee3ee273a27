//! Measures the schema in a footer before it is decoded. The crate recurses once for each level of
//! nesting, and copies the whole path of each column.
//!
//! The footer is in Thrift's compact protocol. It starts with a version and the schema, which is a
//! flat list of elements, each followed by its children.

use resourcery_core::{Error, Result, format_size};

use super::damage::damaged;
use super::varint;

/// A level can be an array of objects, so twice this must stay within the depth allowed for JSON.
const MAX_DEPTH: usize = 60;
const MAX_FIELDS: u64 = 100_000;
const MAX_PATH_BYTES: u64 = 64 * 1024 * 1024;
/// What a name in a path takes besides its text.
const NAME_OVERHEAD: u64 = 32;

// Thrift's types.
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

#[derive(Default)]
struct Element {
    name_bytes: u64,
    children: u64,
}

pub(super) fn check(mut footer: &[u8]) -> Result<()> {
    let malformed = || damaged("its schema is malformed");
    let past = |what| Error::invalid(format!("its Parquet schema {what}; write a simpler one"));
    let count = element_count(&mut footer).ok_or_else(malformed)?;
    if count > MAX_FIELDS {
        return Err(past(format!("has more fields than the limit of {MAX_FIELDS}")));
    }
    // For each group above the next element: its children that are left, and the size of its path.
    let (mut groups, mut path_bytes) = (Vec::<(u64, u64)>::new(), 0);
    for _ in 0..count {
        let mut element = Element::default();
        element.read(&mut footer, &mut Vec::new()).ok_or_else(malformed)?;
        while groups.pop_if(|(left, _)| *left == 0).is_some() {}
        let above = groups.last_mut().map_or(0, |(left, path)| {
            *left -= 1;
            *path
        });
        let path = above + element.name_bytes + NAME_OVERHEAD;
        path_bytes += path;
        if groups.len() > MAX_DEPTH {
            return Err(past(format!("nests deeper than the limit of {MAX_DEPTH} levels")));
        } else if path_bytes > MAX_PATH_BYTES {
            return Err(past(format!(
                "has names over the limit of {}",
                format_size(MAX_PATH_BYTES)
            )));
        }
        groups.push((element.children, path));
    }
    Ok(())
}

/// Reads up to the first element.
fn element_count(bytes: &mut &[u8]) -> Option<u64> {
    (field(bytes, 0)? == (1, I32)).then(|| varint::signed(bytes))??;
    let header = (field(bytes, 1)? == (2, LIST)).then(|| bytes.split_off_first())??;
    match header >> 4 {
        15 => varint::unsigned(bytes),
        short => Some(short.into()),
    }
}

/// The id and type of the field after `previous`. The type is zero at the end of a struct.
fn field(bytes: &mut &[u8], previous: i16) -> Option<(i16, u8)> {
    let header = *bytes.split_off_first()?;
    let id = match (header >> 4, header & 15) {
        (_, 0) => 0,
        (0, _) => varint::signed(bytes)?.try_into().ok()?,
        (step, _) => previous.checked_add(step.into())?,
    };
    Some((id, header & 15))
}

/// Whether the field at a path of ids in an element has the type that the format gives it. The crate
/// reads a known field as that type whatever the file says, and must not see other elements than we do.
fn has_right_type(path: &[i16], kind: u8) -> bool {
    match path {
        [4] | [10, 17 | 18, 1] => kind == BINARY,
        [1..=9] | [10, 5, 1 | 2] | [10, 18, 2] => kind == I32,
        [10] | [10, _] | [10, 7 | 8, 2] | [10, 7 | 8, 2, _] => kind == STRUCT,
        [10, 7 | 8, 1] | [10, 10, 2] => kind == TRUE || kind == FALSE,
        [10, 10 | 16, 1] => kind == BYTE,
        _ => path.len() < 8,
    }
}

impl Element {
    /// Reads the struct at `path` in an element.
    fn read(&mut self, bytes: &mut &[u8], path: &mut Vec<i16>) -> Option<()> {
        let mut previous = 0;
        while let (id, kind @ 1..) = field(bytes, previous)? {
            path.push(id);
            match kind {
                _ if !has_right_type(path, kind) => return None,
                TRUE | FALSE => {}
                BYTE => _ = bytes.split_off_first()?,
                I32 if *path == [5] => {
                    self.children = i32::try_from(varint::signed(bytes)?).ok()?.try_into().ok()?;
                }
                I16 | I32 | I64 => _ = varint::signed(bytes)?,
                BINARY => {
                    let length = varint::unsigned(bytes)?;
                    bytes.split_off(..length.try_into().ok()?)?;
                    self.name_bytes += length;
                }
                STRUCT => self.read(bytes, path)?,
                _ => return None,
            }
            previous = path.pop()?;
        }
        Some(())
    }
}
