//! Parquet, through the column readers of the `parquet` crate.
//!
//! That crate trusts the sizes that a file declares, and a failed allocation or an overflowed stack
//! would end the process. So `footer` and `pages` check each size before the crate sees it.

mod codec;
mod damage;
mod delta;
mod field;
mod footer;
mod group;
mod leaf;
mod pages;
mod scalar;
mod schema_size;
mod statistics;
mod table;
#[cfg(test)]
mod tests;
mod varint;
mod window;

use std::sync::Arc;

use resourcery_core::{Content, Evidence, FormatKind, Input, Json, Probe, Result};

use crate::definition::{Definition, Reader, essence};
use table::ParquetTable;

pub(crate) static FORMAT: Definition = Definition {
    kind: FormatKind::Table,
    recognise,
    reader: Reader::Direct(|input, _| open(input).map(Content::table)),
};

pub(crate) static METADATA: Definition = Definition {
    kind: FormatKind::Metadata,
    recognise,
    reader: Reader::Direct(|input, _| {
        Ok(Content::Json(Json { text: open(input)?.facts().to_string(), ..Json::default() }))
    }),
};

fn recognise(probe: &Probe) -> Option<Evidence> {
    let is_parquet = |mime_type: &str| essence(mime_type).ends_with("parquet");
    if !probe.is_text && matches!(probe.head.get(..4), Some(b"PAR1" | b"PARE")) {
        return Some(Evidence::Signature);
    }
    let is_named = is_parquet(&probe.mime_type) || probe.type_of_name.is_some_and(is_parquet);
    // The name alone is weak: a CSV file that was saved under it should still be read.
    is_named.then_some(if probe.is_text { Evidence::Guess } else { Evidence::Name })
}

fn open(input: Input) -> Result<ParquetTable> {
    ParquetTable::open(input.probe.name.clone(), Arc::new(input))
}
