//! Rows by column, from pieces of any size, are the rows that a scan gives.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use resourcery_core::{Batch, Column, Place, Result, Row};

use super::csv::layout::detect;
use super::lines::JsonLines;
use super::pieces::{MAX_ROW, Pieces, TextPlace};
use super::rows::{RowParser, rows_of};

#[derive(Debug, Default, PartialEq)]
struct Read {
    rows: Vec<String>,
    error: Option<String>,
    notices: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
struct Marked {
    lines: Vec<u64>,
    is_lossy: bool,
    /// The label of each total, and whether it is last.
    totals: Vec<(String, bool)>,
}

struct File<'a, P> {
    text: &'a [u8],
    parser: P,
    start: TextPlace,
    columns: Vec<Column>,
}

fn csv(text: &[u8]) -> Result<File<'_, impl RowParser>> {
    let parser = detect(&mut &*text)?;
    Ok(File { text, start: parser.start, columns: parser.columns.clone(), parser })
}

impl<P: RowParser> File<'_, P> {
    fn pieces(&self, at: TextPlace, size: usize) -> Pieces<'_> {
        Pieces::new(Box::new(&self.text[at.offset as usize..]), at, &self.parser, size)
    }

    fn scanned(&self) -> Read {
        let (mut read, notices) = (Read::default(), Rc::new(RefCell::default()));
        let mut rows = rows_of(&self.parser, self.pieces(self.start, 1 << 16), notices.clone());
        let outcome = rows
            .try_for_each(|row| row.map(|(row, _)| read.rows.push(row.into_json(&self.columns))));
        Read {
            error: outcome.err().map(|error| error.to_string()),
            notices: notices.take(),
            ..read
        }
    }

    fn decoded(&self, size: usize) -> (Read, Marked) {
        let (mut read, mut marked) = (Read::default(), Marked::default());
        let mut sink = |batch: &Batch| {
            for index in 0..batch.len {
                let cells = Vec::from_iter(batch.columns.iter().map(|it| it.get(index).to_value()));
                read.rows.push(match self.columns.is_empty() {
                    true => {
                        let mut json = Vec::new();
                        cells[0].write_json(&mut json);
                        String::from_utf8(json).unwrap()
                    }
                    false => Row::new(Place::default(), cells).into_json(&self.columns),
                });
            }
            let (lossy, others): (Vec<_>, _) =
                batch.notices.iter().cloned().partition(|notice| notice.contains("`encoding`"));
            marked.is_lossy |= !lossy.is_empty();
            read.notices.extend(others);
            marked.lines.extend(&batch.numbers);
            marked.totals.extend(batch.totals.iter().map(|it| (it.label.clone(), it.is_last)));
            Ok(true)
        };
        let columns = Vec::from_iter(0..self.columns.len());
        let outcome = self.pieces(self.start, size).try_for_each(|piece| {
            let piece = piece?;
            self.parser.decode(&piece, &columns, &|| Ok(self.pieces(piece.end, size)), &mut sink)
        });
        read.notices.dedup();
        (Read { error: outcome.err().map(|error| error.to_string()), ..read }, marked)
    }
}

#[test]
fn a_total_is_last_unless_data_follows() {
    for (tail, expected) in [
        ("Total,3", &[true][..]),
        ("Total,3\n,\n\n,,,\n", &[true]),
        ("Total,3\n\nSource: the till,\n", &[true]),
        ("Subtotal,3\nGrand total,3\n", &[true, true]),
        ("Total,3\n,\n\nTea,4\nTotal,7\n", &[false, true]),
        ("Total,3\n,4\n", &[false]),
        ("Total,3\nTotal Recall,4\n", &[false, true]),
        ("Total,3\nitem,price\n", &[true]),
    ] {
        let text = format!("item,price\nMug,1\nCup,2\n{tail}");
        for size in [1, 9, 1000] {
            let (_, Marked { totals, .. }) = csv(text.as_bytes()).unwrap().decoded(size);
            assert_eq!(Vec::from_iter(totals.iter().map(|it| it.1)), expected, "{tail:?} {size}");
        }
    }
}

#[test]
fn rows_have_the_lines_that_they_start_on_and_a_repeated_header_is_none() {
    let text = "id,note\r\n1,\"a\r\nb\"\r\n\r\n\u{feff}\"id\",\"note\"\r\n2,c\r\nid,d";
    let (read, marked) = csv(text.as_bytes()).unwrap().decoded(8);
    assert_eq!(marked.lines, [2, 6, 7]);
    assert!(read.notices[0].contains("repeat the header"), "{read:?}");
}

#[test]
fn a_quote_that_is_never_closed_is_refused_at_the_limit_of_a_row() {
    let text = format!("a,b\n{}1,\"{}", "1,2\n".repeat(300), "x".repeat(MAX_ROW as usize));
    let (read, _) = csv(text.as_bytes()).unwrap().decoded(Batch::BYTES);
    assert_eq!(read.rows.len(), 300);
    assert!(read.error.unwrap().contains("line 302 is over the limit of 16 MiB"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    #[test]
    fn csv_gives_the_same_wherever_it_is_cut(
        header in "a,b,,d\n|a, b, c, d\r\n",
        body in prop::string::bytes_regex(
            r#"((( ?"([a,\n\r ]|""){0,3}" ?|[a1ü ]{0,3}|Total|(?-u:\xff)|x"),){0,3}(1|"|)(\n|\r\n|\r)|a,b,,d\n){0,12}"#,
        ).unwrap(),
        size in 1..80usize,
    ) {
        let text = [header.as_bytes(), "1,2,,4\n".repeat(200).as_bytes(), &body].concat();
        let file = csv(&text).unwrap();
        let (read, marked) = file.decoded(size);
        prop_assert_eq!(read, file.scanned());
        for piece in file.pieces(file.start, size).map(Result::unwrap) {
            let resumed = file.pieces(piece.start, size).next().unwrap().unwrap();
            prop_assert_eq!(resumed.bytes, piece.bytes);
        }
        let whole = file.decoded(1 << 16);
        prop_assert_eq!((marked.lines, marked.totals), (whole.1.lines, whole.1.totals));
        prop_assert_eq!(whole.1.is_lossy, str::from_utf8(&body).is_err());
    }

    #[test]
    fn csv_without_flaws_has_the_cells_that_the_csv_crate_finds(
        body in r#"(k(,("([a,\n\r ]|""){0,40}" ?|[a ü]{0,40}|a"+)){2}(\n|\r\n|\r)){0,8}"#,
    ) {
        let text = format!("x,y,z\n{}{body}", "1,2,3\n".repeat(200));
        let records = ::csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
        let expected = records.map(|it| serde_json::json!({"x": it[0], "y": it[1], "z": it[2]}));
        let expected = Vec::from_iter(expected.map(|row| row.to_string()));
        prop_assert_eq!(csv(text.as_bytes()).unwrap().decoded(100).0.rows, expected);
    }

    #[test]
    fn json_lines_give_the_same_wherever_they_are_cut(
        text in r#"((\{"a": [0-9]\},?|\[1, NaN\]|"ü"|null|// note| |\{"b":"\\n"\}|\{)(\n|\r\n|\r)){0,8}1?"#,
        size in 1..40usize,
    ) {
        let (start, columns) = Default::default();
        let file = File { text: text.as_bytes(), parser: JsonLines, start, columns };
        let (read, marked) = file.decoded(size);
        prop_assert_eq!(read, file.scanned());
        prop_assert_eq!(marked, file.decoded(1 << 16).1);
    }
}
