use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use parquet::basic::{CompressionCodec, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, Int32Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use resourcery_core::{Cancel, Number, Query, Result, Scan, Table};

use super::scalar::{Scalar, Scratch, Stored};
use super::table::ParquetTable;
use super::window::File;
use super::{codec, delta};

impl File for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.slice(range.start as usize..range.end as usize))
    }
}

/// A file of one row group, each of whose columns `write` fills.
fn file(
    fields: &str,
    properties: WriterProperties,
    write: impl Fn(&mut SerializedColumnWriter),
) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        write(&mut column);
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn integers(fields: &str, values: &[i32], definitions: &[i16], repetitions: &[i16]) -> Vec<u8> {
    file(fields, WriterProperties::default(), |column| {
        let writer = column.typed::<Int32Type>();
        writer.write_batch(values, Some(definitions), Some(repetitions)).unwrap();
    })
}

/// Up to a thousand rows as JSON, and then the notices.
fn rows(file: Vec<u8>) -> Result<String, String> {
    let read = || {
        let table = ParquetTable::open(String::new(), Arc::new(Bytes::from(file)))?;
        let (query, cancel) = (&Query::default(), &Cancel::default());
        let rows = table.scan(Scan { query, from: None, room: 0, is_whole: false, cancel })?;
        let json = rows.iter.take(1000).map(|row| Ok(row?.into_json(&rows.columns)));
        let json = json.collect::<Result<Vec<_>>>()?;
        Result::<_>::Ok([json, (rows.finish)(None)?.notices].concat().join(" "))
    };
    read().map_err(|error| error.to_string())
}

#[test]
fn lists_of_older_writers_follow_the_rules_of_the_format() {
    for (field, first) in [
        ("repeated int32 a;", "[1,2]"),
        ("required group a (LIST) { repeated int32 element; }", "[1,2]"),
        ("required group a (LIST) { repeated group bag { required int32 x; } }", "[1,2]"),
        (
            "required group a (LIST) { repeated group array { required int32 x; } }",
            r#"[{"x":1},{"x":2}]"#,
        ),
        (
            "required group a (LIST) { repeated group a_tuple { required int32 x; } }",
            r#"[{"x":1},{"x":2}]"#,
        ),
        (
            "repeated group a { required int32 x; required int32 y; }",
            r#"[{"x":1,"y":1},{"x":2,"y":2}]"#,
        ),
        ("required group a (MAP) { repeated group key_value { required int32 key; } }", "[1,2]"),
    ] {
        let expected = format!(r#"{{"a":{first}}} {{"a":[]}}"#);
        assert_eq!(rows(integers(field, &[1, 2], &[1, 1, 0], &[0, 1, 0])), Ok(expected), "{field}");
    }
    let nested =
        "required group a (LIST) { repeated group array (LIST) { repeated int32 array; } }";
    let file = integers(nested, &[1, 2, 3], &[2, 2, 1, 2], &[0, 2, 1, 1]);
    assert_eq!(rows(file).unwrap(), r#"{"a":[[1,2],[],[3]]}"#);
}

#[test]
fn text_that_is_not_utf8_and_a_repeated_name_have_notices() {
    let fields = "required binary a (UTF8); required binary a;";
    let file = file(fields, WriterProperties::default(), |column| {
        column
            .typed::<ByteArrayType>()
            .write_batch(&[vec![b'x', 0xff].into()], None, None)
            .unwrap();
    });
    let read = rows(file).unwrap();
    assert!(read.starts_with("{\"a\":\"x\u{fffd}\",\"a_2\":\"eP8=\"}"), "{read}");
    assert!(read.contains("given as `a_2`") && read.contains("not valid UTF-8"), "{read}");
}

#[test]
fn runaway_sizes_are_refused_by_name() {
    let with_footer =
        |footer: &[u8]| [b"PAR1", footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    // A version, and then 16,384 elements that each have a name and one child.
    let deep = [&b"\x15\x02\x19\xfc\x80\x80\x01"[..], &b"\x48\x01a\x15\x02\x00".repeat(1 << 14)];
    // The count of values in the header of the dictionary, from 1 to 2^31 - 1.
    let mut dictionary = integers("required int32 a;", &[7; 9], &[0; 9], &[0; 9]);
    let at = dictionary.windows(3).position(|bytes| bytes == b"\x4c\x15\x02").unwrap();
    dictionary.splice(at + 2..at + 3, *b"\xfe\xff\xff\xff\x0f");
    let long_row = file("repeated binary a;", WriterProperties::default(), |column| {
        let (values, levels) = (vec![ByteArray::from(vec![0; 1 << 20]); 20], [1; 20]);
        let repetitions = [&[0], &levels[1..]].concat();
        let writer = column.typed::<ByteArrayType>();
        writer.write_batch(&values, Some(&levels), Some(&repetitions)).unwrap();
    });
    for (file, cause) in [
        (with_footer(&deep.concat()), "nests deeper than the limit of 60"),
        (with_footer(b"\x15\x02\x19\xfc\xff\xff\xff\x7f"), "more fields than the limit"),
        (with_footer(b"\x15\x02\x19\x1c\x18\x01a\x00"), "schema is malformed"),
        (b"PAR1\xff\xff\xff\x7fPAR1".to_vec(), "footer is longer than the file"),
        (b"PARE\0\0\0\0PARE".to_vec(), "encrypted"),
        (b"PAR1".to_vec(), "cut short"),
        (dictionary, "a page is malformed"),
        (long_row, "over the limit of 16 MiB"),
    ] {
        let error = rows(file).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn delta_encodings_are_measured_before_they_are_decoded() {
    // Blocks of 128 in one part, and then the count and the first length.
    let lengths = |count: &[u8], first: u8| [b"\x80\x01\x01", count, &[2 * first]].concat();
    let billions = lengths(b"\xff\xff\xff\xff\x07", 0);
    assert_eq!(delta::expansion(Encoding::DELTA_LENGTH_BYTE_ARRAY, &billions, 100), None);
    let in_suffixes = [lengths(&[1], 0), billions].concat();
    assert_eq!(delta::expansion(Encoding::DELTA_BYTE_ARRAY, &in_suffixes, 100), None);
    // Each of 100 prefixes is 60 longer than the one before.
    let growing = [lengths(&[100], 0), vec![120, 0], lengths(&[1], 0)].concat();
    assert_eq!(delta::expansion(Encoding::DELTA_BYTE_ARRAY, &growing, 100), Some(800 + 60 * 4950));
}

#[test]
fn a_page_decompresses_only_up_to_the_limit() {
    let content = vec![7; 10_000];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, &content).unwrap();
    let mut lz4 = vec![0; 20_000];
    let length = lz4_flex::block::compress_into(&content[..5000], &mut lz4).unwrap();
    let hadoop = [&5000u32.to_be_bytes(), &(length as u32).to_be_bytes(), &lz4[..length]].concat();
    let zstd = ruzstd::encoding::compress_to_vec(
        &content[..5000],
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    for (codec, packed) in [
        (CompressionCodec::GZIP, gzip.finish().unwrap()),
        (CompressionCodec::SNAPPY, snap::raw::Encoder::new().compress_vec(&content).unwrap()),
        (CompressionCodec::LZ4, hadoop.repeat(2)),
        (CompressionCodec::ZSTD, zstd.repeat(2)),
    ] {
        let mut page = Vec::new();
        assert!(codec::decompress(codec, &packed, &mut page, 10_000).unwrap() && page == content);
        assert!(!codec::decompress(codec, &packed, &mut Vec::new(), 9_999).unwrap(), "{codec:?}");
    }
}

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let fields = "repeated group a { optional binary x (UTF8); optional binary y (DECIMAL(9,2)); }";
    let properties = WriterProperties::builder()
        .set_column_dictionary_enabled(vec!["a".to_owned(), "x".to_owned()].into(), false)
        .set_encoding(Encoding::DELTA_BYTE_ARRAY);
    file(fields, properties.build(), |column| {
        let (values, writer) =
            (["tea", "team", "mug"].map(Into::into), column.typed::<ByteArrayType>());
        writer.write_batch(&values, Some(&[2, 1, 2, 0, 2]), Some(&[0, 1, 1, 0, 0])).unwrap();
    })
});

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_gives_rows_or_an_error(
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..3),
    ) {
        let mut file = SOUND.clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut file) = *byte);
        match rows(file) {
            Ok(read) => prop_assert!(!changes.is_empty() || read.contains("team")),
            Err(error) => prop_assert!(!changes.is_empty() && error.contains("; "), "{error}"),
        }
    }

    #[test]
    fn a_decimal_keeps_its_digits_in_any_width(digits: i128, shift in 0..128u32, scale in 0..39u8) {
        let (digits, mut scratch): (i128, _) = (digits >> shift, Scratch::default());
        let bytes = digits.to_be_bytes();
        let cell = Scalar::Decimal { scale }.cell(Stored::Bytes(&bytes), &mut scratch);
        prop_assert_eq!(cell.to_value().text(), Some(Number::Exact(digits, scale).to_string()));
    }
}
