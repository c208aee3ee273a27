//! Structured data that is held whole, as masked JSON.

use std::sync::Arc;

use bytes::Bytes;
use resourcery_json::{Caveat, Indented, children, offset_of, value_at};

use super::context::Context;
use super::file::MaskedFile;
use super::table::MaskedTable;
use crate::{
    Body, Cancel, Error, Item, Json, Mask, Place, Result, Row, Rows, Scan, ScanEnd, Schema, Syntax,
    Table, Version, format_size, hash, media,
};

/// One JSON value, or the values that `select` found in it.
pub(crate) struct MaskedJson {
    pub(crate) data: Arc<JsonData>,
    pub(crate) mask: Mask,
    /// The path of `select`, and its matches.
    pub(crate) selected: Option<(String, Arc<Values>)>,
}

/// Compact, masked JSON.
pub(crate) struct JsonData {
    pub(crate) text: String,
    pub(crate) is_all_text: bool,
    pub(super) notices: Vec<String>,
    pub(super) checksum: u32,
    /// The cache key, if the data is cached.
    pub(super) key: Option<u64>,
}

/// Values within a [`JsonData`]. Only their starts are kept, since a value can be one byte long.
#[derive(Default)]
pub(crate) struct Values {
    pub(crate) starts: Vec<u32>,
    pub(crate) longest: usize,
    /// Why a filter that chose the values may have misled.
    pub(crate) caveat: Option<Caveat>,
}

impl JsonData {
    /// Masks `json`, which came from the file `name`.
    pub(super) fn new(json: Json, name: &str, mask: &Mask, cancel: &Cancel) -> Result<Self> {
        let text = mask.text(Json::compact(json.text)?, &Syntax::Json.in_file(name), cancel)?;
        let notices = json.notices.iter().map(|notice| mask.message(notice)).collect();
        Ok(Self { notices, ..Self::of_masked(text, json.is_all_text) })
    }

    pub(super) fn of_masked(text: String, is_all_text: bool) -> Self {
        let checksum = crc32fast::hash(text.as_bytes());
        Self { text, is_all_text, notices: Vec::new(), checksum, key: None }
    }

    pub(super) fn size(&self) -> usize {
        self.text.len()
    }
}

impl Values {
    /// Adds `value`, which must be a slice of `json`.
    pub(crate) fn push(&mut self, value: &str, json: &str) {
        self.starts.push(offset_of(value, json) as u32);
        self.longest = self.longest.max(value.len());
    }

    pub(crate) fn iter<'a>(&'a self, json: &'a str) -> impl Iterator<Item = &'a str> {
        self.starts.iter().map(|start| value_at(json, *start as usize))
    }

    fn to_array(&self, json: &str) -> Result<String> {
        let mut array = "[".to_owned();
        for value in self.iter(json) {
            if array.len() + value.len() > 2 * Json::MAX_SIZE {
                return Err(MaskedJson::too_many_matches());
            }
            array.extend([if array.len() > 1 { "," } else { "" }, value]);
        }
        Ok(array + "]")
    }
}

impl MaskedJson {
    pub(super) fn new(data: Arc<JsonData>, mask: Mask) -> Self {
        Self { data, mask, selected: None }
    }

    /// All rows of `table` as one array, for a `select` that cannot take them one at a time.
    pub(crate) fn of_rows(table: &MaskedTable, cx: &mut Context) -> Result<Self> {
        let (text, true) = table.first_rows(Json::MAX_SIZE, true, cx)? else {
            return Err(Error::too_large(format!(
                "this `select` needs all rows at once, and they are over the limit of {} for that; \
                 start it with $[*], $[?FILTER] or a range such as $[0:100]",
                format_size(Json::MAX_SIZE as u64)
            )));
        };
        let data = JsonData::of_masked(text, table.schema().is_all_text);
        Ok(Self::new(data.into(), table.mask.clone()))
    }

    /// The values that `find` picks. If the data is cached, so are they, under `name`.
    pub(crate) fn values(
        &self,
        name: &str,
        cx: &Context,
        find: impl FnOnce(&mut Values) -> Result<()>,
    ) -> Result<Arc<Values>> {
        let key = self.data.key.map(|key| hash((key, name)));
        let size = |values: &Values| size_of_val(&values.starts[..]);
        cx.formats.data.get(key, size, cx.cancel, || {
            // Capacity that is never written takes no memory, whereas growing would copy the list.
            let starts = Vec::with_capacity(self.data.size() / 2 + 1);
            let mut values = Values { starts, ..Values::default() };
            find(&mut values)?;
            values.starts.shrink_to_fit();
            Ok(Arc::new(values))
        })
    }

    /// The elements of `array`, which must be a slice of the data.
    pub(crate) fn elements(&self, array: &str, cx: &Context) -> Result<Arc<Values>> {
        let json = &self.data.text;
        self.values(&offset_of(array, json).to_string(), cx, |values| {
            children(array).for_each(|element| values.push(element.value, json));
            Ok(())
        })
    }

    /// A table with one row for each of `values`.
    pub(crate) fn to_table(&self, values: Arc<Values>) -> MaskedTable {
        let schema = Schema { is_all_text: self.data.is_all_text, ..Schema::default() };
        let table = ValueTable { data: self.data.clone(), values, schema };
        MaskedTable::of_masked(Arc::new(table), self.mask.clone())
    }

    /// The data as indented text, which can be cut between any two lines. With `values`, the text
    /// is an array of those.
    pub(crate) fn to_indented(&self, values: Option<&Values>) -> Result<MaskedFile> {
        struct Shared(Arc<JsonData>);
        impl AsRef<[u8]> for Shared {
            fn as_ref(&self) -> &[u8] {
                self.0.text.as_bytes()
            }
        }
        let json = match values {
            Some(values) => values.to_array(&self.data.text)?.into(),
            None => Bytes::from_owner(Shared(self.data.clone())),
        };
        let version = Version { file: 0, content: crc32fast::hash(&json) };
        let text = Indented::new(json);
        let size = text.size();
        let item = Item::new(Body::reader(text, size, version)).with_type(media::JSON);
        Ok(MaskedFile::of_masked(item, Mask::default()))
    }

    pub(crate) fn too_many_matches() -> Error {
        Error::too_large("the matches of `select` repeat too much of the data; narrow it")
    }
}

struct ValueTable {
    data: Arc<JsonData>,
    values: Arc<Values>,
    schema: Schema,
}

impl Table for ValueTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let key = self.data.checksum.to_le_bytes();
        if scan.from.is_some_and(|from| from.key != key) {
            return Err(Error::changed());
        }
        let first = scan.from.map_or(0, |from| from.place.row);
        let starts = self.values.starts.get(first as usize..).ok_or_else(Error::changed)?;
        let iter = Box::new(starts.iter().zip(first..).map(|(start, index)| {
            let json = value_at(&self.data.text, *start as usize);
            Ok(Row::from_json(Place::of_row(index), json.to_owned()))
        }));
        let finish = Box::new(move |unused| Ok(ScanEnd::at(unused, key.into(), Vec::new())));
        Ok(Rows { columns: Vec::new(), iter, finish })
    }
}
