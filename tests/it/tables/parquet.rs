//! Parquet: from real writers, through every view, and with only the needed bytes fetched.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parquet::data_type::Int64Type;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::harness::*;

/// Row groups of `rows` rows each. Every column has the number of its row, in eight bytes.
fn numbered_file(columns: &[&str], groups: i64, rows: i64) -> Vec<u8> {
    let fields = String::from_iter(columns.iter().map(|name| format!("required int64 {name};")));
    let schema = parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
    let properties = WriterProperties::builder().set_dictionary_enabled(false).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    for first in (0..groups).map(|group| group * rows) {
        let (mut group, values) =
            (file.next_row_group().unwrap(), Vec::from_iter(first..first + rows));
        while let Some(mut column) = group.next_column().unwrap() {
            column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn all_rows(session: &mut Session, uri: &str) -> Vec<Value> {
    let parts = session.parts(uri);
    parts.iter().flat_map(|part| serde_json::from_str::<Vec<Value>>(part).unwrap()).collect()
}

/// Asks each file that `function` in `tests/writers/parquet_files.py` writes the questions beside it.
fn assert_answers(function: &str, files: usize) {
    let scratch = Scratch::with(&format!("{DOCS}[limits]\nread = '100KB'"), &[("docs/.keep", "")]);
    let script = repository().join("tests/writers/parquet_files.py");
    Run::of(Command::new("python").arg(script).arg(function).current_dir(scratch.path("docs")))
        .ok();
    let mut session = scratch.serve();
    let names = column(&session.json("docs:///")["entries"], "name");
    let names = Vec::from_iter(names.iter().filter(|name| name.ends_with(".parquet")));
    assert_eq!(names.len(), files);
    for name in names {
        let answers = std::fs::read(scratch.path(&format!("docs/{name}.json"))).unwrap();
        let answers: serde_json::Map<_, _> = serde_json::from_slice(&answers).unwrap();
        for (question, expected) in answers {
            let uri = format!("docs:///{name}?{question}");
            let (rows, expected) = (all_rows(&mut session, &uri), expected.as_array().unwrap());
            assert_eq!(rows.len(), expected.len(), "{uri}");
            rows.iter()
                .zip(expected)
                .for_each(|(row, expected)| assert_eq!(row, expected, "{uri}"));
        }
    }
}

#[test]
#[ignore = "needs pyarrow and DuckDB"]
fn every_type_codec_and_encoding_reads_as_its_writer_reads_it() {
    assert_answers("types", 14);
}

#[test]
#[ignore = "needs pyarrow and DuckDB"]
fn filters_give_what_duckdb_gives_whichever_row_groups_are_skipped() {
    assert_answers("questions", 2);
}

#[test]
fn the_views_of_data_work_and_a_plain_read_gives_the_bytes() {
    let scratch = Scratch::with(&format!("{DOCS}[limits]\nread = 2000\nblob = '20KB'"), &[]);
    scratch.write("docs/a.parquet", numbered_file(&["id", "n"], 3, 200));
    scratch.write("docs/unnamed", numbered_file(&["id", "password"], 1, 20_000));
    scratch.write("docs/cut.parquet", &numbered_file(&["id"], 1, 9)[..100]);
    let mut session = scratch.serve();

    let expected = Vec::from_iter((0..600).map(|n| json!({ "id": n, "n": n })));
    assert_eq!(all_rows(&mut session, "docs:///a.parquet?as=json"), expected);
    assert_eq!(all_rows(&mut session, "docs:///a.parquet?where=n.ge.150"), expected[150..]);
    assert_has(session.text("docs:///a.parquet?as=table"), "| id | n |\n| --- | --- |\n| 0 | 0 |");
    assert_eq!(session.json("docs:///a.parquet?select=$[450].n"), json!([450]));
    assert_has(session.text("docs:///a.parquet?as=outline"), "$[*].id");
    let meta = session.json("docs:///a.parquet?as=meta");
    assert_eq!(
        (&meta["rows"], &meta["columns"][1]),
        (&json!(600), &json!({"name": "n", "type": "integer"}))
    );
    assert_eq!(meta["mimeType"], "application/vnd.apache.parquet");

    let plain = session.read("docs:///a.parquet");
    assert!(plain[0]["blob"].as_str().unwrap().starts_with("UEFSM"));
    assert_has(notices(&plain), "`as=json`");
    assert_has(session.refusal("docs:///unnamed"), "`as=json`");
    assert_has(session.refusal("docs:///a.parquet?grep=1"), "`as=json`");
    assert_eq!(session.json("docs:///unnamed?columns=count()"), json!([{ "count()": 20_000 }]));
    assert_lacks(session.text("docs:///unnamed?columns=max(password)"), "19999");
    assert_has(session.refusal("docs:///cut.parquet?as=json"), "cut short");
}

#[test]
fn a_file_is_read_at_a_git_revision() {
    let scratch = Scratch::with("[sources.git]\nkind = 'git'\npath = 'repo'", &[]);
    scratch.write("repo/a.parquet", numbered_file(&["id"], 2, 50));
    for arguments in ["init -q", "add .", "-c user.name=T -c user.email=t@example.com commit -qm A"]
    {
        let mut git = Command::new("git");
        git.env("HOME", scratch.path(".")).env_remove("GIT_CONFIG_GLOBAL");
        Run::of(git.args(arguments.split(' ')).current_dir(scratch.path("repo"))).ok();
    }
    scratch.remove("repo/a.parquet");
    let answer = scratch.serve().json("git:///files/a.parquet?rev=HEAD&columns=sum(id)");
    assert_eq!(answer, json!([{ "sum(id)": 4950 }]));
}

#[test]
fn a_bucket_gives_only_the_footer_and_the_columns_and_row_groups_that_are_needed() {
    const ROWS: usize = 150_000;
    /// A column of one row group, and the blocks in which a bucket is read.
    const CHUNK: usize = 8 * ROWS;
    const BLOCK: usize = 128 * 1024;
    let file = numbered_file(&["a", "b", "c", "d"], 3, ROWS as i64);
    let fetched = Arc::new(AtomicUsize::new(0));
    let count = fetched.clone();
    let upstream = Upstream::start(move |asked| {
        let (facts, size) =
            ("ETag: \"v1\"\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\n", file.len());
        let Some(range) = asked.headers.get("range") else {
            let head =
                format!("HTTP/1.1 200 OK\n{facts}Content-Length: {size}\nConnection: close\n\n");
            return head.replace('\n', "\r\n").into_bytes();
        };
        let (first, last) = range["bytes=".len()..].split_once('-').unwrap();
        let body = &file[first.parse::<usize>().unwrap()..=last.parse().unwrap()];
        count.fetch_add(body.len(), Ordering::Relaxed);
        answer(206, &format!("{facts}Content-Range: bytes {first}-{last}/{size}\n"), body)
    });
    let config =
        format!("[sources.lake]\nkind = 's3'\nurl = 's3://lake'\nendpoint = '{}'", upstream.url);
    let scratch = Scratch::with(&config, &[]);
    for (question, expected, chunks) in [
        ("columns=count()", json!([{ "count()": 3 * ROWS }]), 0),
        ("columns=max(b)", json!([{ "max(b)": 3 * ROWS - 1 }]), 3),
        ("columns=min(d)&where=b.gt.400000", json!([{ "min(d)": 400_001 }]), 2),
        ("columns=count()&where=b.lt.0", json!([{ "count()": 0 }]), 0),
    ] {
        let answer =
            scratch.serve_with_aws_credentials().json(&format!("lake:///a.parquet?{question}"));
        assert_eq!(answer, expected);
        // The first block tells the type, and the last has the footer.
        let (bytes, most) =
            (fetched.swap(0, Ordering::Relaxed), chunks * (CHUNK + 2 * BLOCK) + 2 * BLOCK);
        assert!((chunks * CHUNK..=most).contains(&bytes), "{question}: {bytes}");
        assert!(upstream.asked().len() <= 4 + chunks, "{question}");
    }
}
