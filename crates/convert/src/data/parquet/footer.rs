//! The footer, which has the schema and says where each column of each row group is.

use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use resourcery_core::{Error, Result, format_size};

use super::damage::{damaged, guarded};
use super::schema_size;
use super::window::File;

/// Decoded, a footer takes several times its size.
const MAX_FOOTER: u64 = 32 * 1024 * 1024;
/// A file ends with the length of its footer, and four magic bytes. It starts with those too.
const TAIL: u64 = 8;
const MAGIC: u64 = 4;

pub(super) fn read(file: &dyn File) -> Result<ParquetMetaData> {
    let end = file.size().saturating_sub(TAIL);
    let length = match *file.read(end..file.size())? {
        [a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])),
        [.., b'P', b'A', b'R', b'E'] => {
            return Err(Error::invalid("it is encrypted Parquet; write it without encryption"));
        }
        _ => return Err(damaged("it has no footer, so it is cut short or still being written")),
    };
    if length + MAGIC > end {
        return Err(damaged("its footer is longer than the file"));
    } else if length > MAX_FOOTER {
        return Err(Error::invalid(format!(
            "its Parquet footer is over the limit of {}; write it with larger row groups, or as several files",
            format_size(MAX_FOOTER)
        )));
    }
    let footer = file.read(end - length..end)?;
    schema_size::check(&footer)?;
    guarded(|| {
        // Given a schema, the crate skips any further one, which has not been checked.
        let options = ParquetMetaDataOptions::new()
            .with_schema(ParquetMetaDataReader::decode_schema(&footer)?)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))
    })
}
