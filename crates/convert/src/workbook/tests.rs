//! Sheets that no writer makes by itself. In tests, a piece has only a few rows.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use resourcery_core::{Body, BulkScan, Cancel, Place, Query, Result, Scan, Table};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::table::SheetTable;
use super::{read, to_document};

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default()).expect("a member");
        zip.write_all(bytes).expect("its bytes");
    }
    zip.finish().expect("an archive").into_inner()
}

/// An xlsx file with this sheet. Its style 1 is a date, and its only shared string is `shared`.
fn xlsx(sheet: &str) -> Vec<u8> {
    archive(&[
        ("xl/workbook.xml", br#"<workbook><sheet name="A" r:id="1"/></workbook>"#),
        (
            "xl/_rels/workbook.xml.rels",
            br#"<Relationship Id="1" Type="/worksheet" Target="a.xml"/>"#,
        ),
        ("xl/styles.xml", br#"<cellXfs><xf/><xf numFmtId="14"/></cellXfs>"#),
        ("xl/sharedStrings.xml", b"<si><r><t>sha</t></r><r><t>red</t></r><rPh><t>x</t></rPh></si>"),
        ("xl/a.xml", sheet.as_bytes()),
    ])
}

/// A sheet with these rows, in which cells have no references, and `after` them.
fn sheet(rows: impl IntoIterator<Item = String>, after: &str) -> String {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(_) => format!("<c><v>{text}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |row: String| format!("<row>{}</row>", String::from_iter(row.split(',').map(cell)));
    let rows = String::from_iter(rows.into_iter().map(row));
    format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>")
}

fn open(file: Vec<u8>) -> Result<SheetTable> {
    let cancel = &Cancel::default();
    SheetTable::open(read::open(Body::bytes(file).reader_at(0), cancel)?, None, cancel)
}

/// Each row as JSON, with a scan of its own that starts where the last one ended.
fn scanned(table: &SheetTable) -> Result<Vec<String>> {
    let (query, cancel) = (&Query::default(), &Cancel::default());
    let (mut all, mut from) = (Vec::new(), None);
    loop {
        let start = from.take();
        let mut rows =
            table.scan(Scan { query, from: start.as_ref(), room: 0, is_whole: false, cancel })?;
        all.extend(rows.iter.next().transpose()?.map(|row| row.into_json(&rows.columns)));
        from = (rows.finish)(rows.iter.next().transpose()?.map(|row| row.place))?.next;
        if from.is_none() {
            return Ok(all);
        }
    }
}

/// Each row as JSON from the chunks, and the rows in the sheet of the last totals.
fn chunked(table: &SheetTable) -> Result<(Vec<String>, Vec<u64>)> {
    let (names, cancel) = (&table.schema().columns, &Cancel::default());
    let columns = &Vec::from_iter(0..names.len());
    let may_match = &|_, _: &resourcery_core::Bounds| true;
    let scan = BulkScan { columns, filters: &[], from: None, is_sample: false, may_match, cancel };
    let (mut rows, mut totals) = (Vec::new(), Vec::new());
    for chunk in table.chunks(scan)? {
        (chunk?.decode)(&mut |batch| {
            rows.extend((0..batch.len).map(|index| {
                let cells = batch.columns.iter().map(|cells| cells.get(index).to_value());
                resourcery_core::Row::new(Place::default(), cells.collect()).into_json(names)
            }));
            let last = batch.totals.iter().filter(|total| total.is_last);
            totals.extend(last.map(|total| batch.numbers[total.index]));
            Ok(true)
        })?;
    }
    Ok((rows, totals))
}

fn rows_of(sheet: &str) -> Result<Vec<String>> {
    scanned(&open(xlsx(sheet))?)
}

#[test]
fn any_spelling_of_the_xml_is_read() -> Result<()> {
    let row = r#"<x:row><x:c t='s'><x:v>0</x:v></x:c> <x:c s='1'><x:v>59</x:v></x:c>
        <x:c t='str'><x:f>1</x:f><x:v><![CDATA[<row >]]>&amp;&#65;_x0042_</x:v></x:c>
        <x:c t='d'><x:v>2024-01-15T09:30:00Z</x:v></x:c><x:c><x:v>0.30000000000000004</x:v></x:c></x:row>"#;
    let xml = sheet(["a,b,c,d,e".to_owned()], "")
        .replace("</sheetData>", &(row.repeat(40) + "</sheetData>"));
    let expected =
        r#"{"a":"shared","b":"1900-02-28","c":"<row >&AB","d":"2024-01-15T09:30:00","e":0.3}"#;
    assert_eq!(rows_of(&xml)?, vec![expected; 40]);
    Ok(())
}

#[test]
fn a_column_that_starts_far_down_is_found() -> Result<()> {
    let row = |row: u32| {
        let column = if row == 700 { "D" } else { "A" };
        format!(r#"<row r="{row}"><c r="{column}{row}"><v>1</v></c><c r="F{row}" s="1"/></row>"#)
    };
    let rows = String::from_iter((2..800).map(row)) + "</sheetData>";
    let (rows, _) =
        chunked(&open(xlsx(&sheet(["a".to_owned()], "").replace("</sheetData>", &rows)))?)?;
    assert_eq!(rows[697..699], [r#"{"a":1}"#, r#"{"a":null,"column_4":1}"#]);
    Ok(())
}

#[test]
fn a_total_is_last_only_if_no_data_follows_in_any_piece() -> Result<()> {
    for (after, expected) in
        [("", vec![3]), ("Source: us", vec![3]), ("Total,9", vec![3, 204]), ("b,2", vec![])]
    {
        let rows = ["name,n", "a,1", "Total,1"].into_iter().chain([""; 200]).chain([after]);
        let table = open(xlsx(&sheet(rows.map(String::from), "")))?;
        assert_eq!(chunked(&table)?.1, expected, "{after}");
    }
    Ok(())
}

#[test]
fn a_sheet_that_is_broken_or_boundless_is_refused() {
    let cells = |cells: &str| format!("<sheetData><row>{cells}</row></sheetData>");
    let spread = r#"<mergeCell ref="A2:ZZ2"/>"#;
    let late_rows =
        r#"<row r="900"><c><v>1</v></c></row>"#.repeat(50) + r#"<row r="1"><c><v>1</v></c></row>"#;
    for (xml, cause) in [
        ("<sheetData><row><c><v>1</v></c></row>".to_owned(), "has no end"),
        (cells(r#"<c t="s"><v>7</v></c>"#), "text of a cell is missing"),
        (cells(r#"<c r="A99999999999"><v>1</v></c>"#), "outside its sheet"),
        (cells(r#"<c r="ZZZZZZZZZ1"><v>1</v></c>"#), "outside its sheet"),
        (format!("<sheetData>{late_rows}</sheetData>"), "out of order"),
        (sheet(["a,".repeat(500), "x".repeat(40_000)], spread), "text in one row"),
    ] {
        let error = rows_of(&xml).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_merged_cell_as_large_as_the_sheet_adds_no_cells() -> Result<()> {
    let rows = ["a,b", "x,1", ",2"].map(String::from);
    let merges = r#"<mergeCell ref="A2:A1048576"/><mergeCell ref="C1:XFD1048576"/>"#;
    assert_eq!(rows_of(&sheet(rows, merges))?, [r#"{"a":"x","b":1}"#, r#"{"a":"x","b":2}"#]);
    Ok(())
}

#[test]
fn repeats_in_an_open_document_are_limited() {
    let content = br#"<spreadsheet><table><table-row number-rows-repeated="1000000">
        <table-cell number-columns-repeated="1000"><p>x</p></table-cell></table-row></table></spreadsheet>"#;
    let error = open(archive(&[("content.xml", content)])).map(drop).expect_err("a refusal");
    assert!(error.to_string().contains("4,000,000 cells"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn merged_cells_reach_across_pieces(heights in prop::collection::vec(1..25usize, 1..8)) {
        let (mut rows, mut merges, mut expected) = (vec!["group,n".to_owned()], String::new(), Vec::new());
        for (group, height) in heights.into_iter().enumerate() {
            merges += &format!(r#"<mergeCell ref="A{}:A{}"/>"#, rows.len() + 1, rows.len() + height);
            for index in 0..height {
                rows.push(if index == 0 { format!("g{group},0") } else { format!(",{index}") });
                expected.push(format!(r#"{{"group":"g{group}","n":{index}}}"#));
            }
        }
        let table = open(xlsx(&sheet(rows, &merges)))?;
        prop_assert_eq!(&scanned(&table)?, &expected);
        prop_assert_eq!(&chunked(&table)?.0, &expected);
    }

    #[test]
    fn no_damage_to_a_sheet_panics(edits in prop::collection::vec((any::<usize>(), "[<>/\"=&:A-C0-9crv ]{0,3}"), 1..6)) {
        let row = r#"<row r="2" hidden="0"><c r="A2" t="s"><v>0</v></c><c r="B2" s="1"><v>1e9</v></c></row></sheetData>"#;
        let mut xml = sheet(["a,b".to_owned()], r#"<mergeCell ref="A1:B2"/>"#).replace("</sheetData>", row);
        for (at, text) in edits {
            let at = at % xml.len();
            xml.replace_range(at..=at, &text);
        }
        if let Ok(table) = open(xlsx(&xml)) {
            prop_assert_eq!(scanned(&table).ok(), chunked(&table).ok().map(|(rows, _)| rows));
        }
        let _ = to_document(xlsx(&xml), None);
    }

    #[test]
    fn no_binary_records_panic(records in prop::collection::vec((0..20u8, prop::collection::vec(0..3u8, 0..24)), 0..12)) {
        let (mut xlsb, mut xls) = (Vec::new(), b"\x09\x08\x02\0\0\x06\x85\0\x08\0\x16\0\0\0\0\0\0\0\x0a\0\0\0\x09\x08\0\0".to_vec());
        for (kind, fields) in records {
            xlsb.extend([kind, fields.len() as u8].iter().chain(&fields));
            let kind = [6u16, 0x3c, 0x5d, 0xbd, 0xe5, 0xec, 0xfd, 0x1b6, 0x204, 0x207][usize::from(kind) % 10];
            xls.extend(kind.to_le_bytes().iter().chain(&[fields.len() as u8, 0]).chain(&fields));
        }
        let xlsb = archive(&[
            ("_rels/.rels", br#"<Relationship Id="1" Type="/officeDocument" Target="b.bin"/>"#),
            ("_rels/b.bin.rels", br#"<Relationship Id="" Type="/worksheet" Target="a.bin"/>"#),
            ("b.bin", &[b"\x9c\x01\x10".as_slice(), &[0; 16]].concat()),
            ("a.bin", &[&xlsb, b"\x92\x01\0".as_slice()].concat()),
        ]);
        let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new()))?;
        file.create_stream("Workbook")?.write_all(&[&xls, b"\x0a\0\0\0".as_slice()].concat())?;
        for file in [xlsb, file.into_inner().into_inner()] {
            let error = to_document(file, None).err().map(|error| error.to_string());
            prop_assert!(error.as_ref().is_none_or(|error| error.contains("damaged")), "{error:?}");
        }
    }
}
