//! An archive is a folder, though a plain read still gives its bytes.

use super::*;

const FILES: [(&str, &str); 4] = [
    ("2024/sales.csv", SALES),
    ("2024/app.ini", "password = hunter2hunter2\n"),
    ("src/cart.py", "def add(item):\n    return item\n"),
    ("README.md", "# Export\n"),
];
const TREE: &str = "2024/\n  app.ini\n  sales.csv\nREADME.md\nsrc/\n  cart.py\n";

fn archives() -> [(&'static str, Vec<u8>); 5] {
    [
        ("a.zip", zip(&FILES)),
        ("stored.ZIP", zip_with(&FILES, CompressionMethod::Stored)),
        ("a.tar", tar(&FILES)),
        ("a.tar.gz", gzip(tar(&FILES))),
        ("padded.tgz", [gzip(tar(&FILES)), vec![0; 10_000]].concat()),
    ]
}

#[test]
fn every_view_works_on_an_archive_and_its_members() {
    let scratch = folder("", &archives());
    let mut session = scratch.serve();
    for (name, bytes) in archives() {
        let uri = format!("docs:///{name}");
        assert_eq!(scratch.run(&["read", &uri]).bytes, bytes);
        assert_has(notices(&session.read(&uri)), "`as=tree` lists its files");
        assert_eq!(session.json(&format!("{uri}?as=meta"))["size"], bytes.len());
        assert_eq!(session.text(&format!("{uri}?as=tree")), TREE);
        assert_eq!(session.json(&format!("{uri}?as=stats"))["files"], 4);
        assert_has(session.text(&format!("{uri}?as=map")), "def add(item)");
        assert_eq!(session.json(&format!("{uri}?columns=count()")), json!([{ "count()": 3 }]));
        let entries = session.json(&format!("{uri}/2024"))["entries"].take();
        let sales = format!("{uri}/2024/sales.csv");
        assert_eq!((&entries[1]["uri"], &entries[1]["size"]), (&json!(sales), &json!(SALES.len())));
        assert_eq!(session.json(&format!("{sales}{SUMS}")), sums());
        assert_eq!(session.text(&format!("{uri}/2024/app.ini")), "password = [REDACTED:secret]\n");
        assert_has(
            session.miss(&format!("{uri}/2024/sale.csv")),
            &format!("Did you mean: {sales}"),
        );
        session.miss(&format!("{sales}/more"));
        for view in ["grep=north", "as=text"] {
            assert_has(session.refusal(&format!("{uri}?{view}")), "`as=tree`");
        }
    }
    let sql = "SELECT sum(total) AS sum FROM \"docs:///a.tar.gz/2024/sales.csv\"";
    assert_has(scratch.run(&["query", sql]).ok(), "22");
}

#[test]
fn the_tools_completion_and_bundles_go_inside() {
    let bundle = "[[resources]]\nuri = 'all://csv'\nfrom = ['docs:///a.zip/**/*.csv']";
    let scratch = folder(bundle, &archives());
    let mut session = scratch.serve();
    assert_has(tool_text(&mut session, "list", "docs:///a.zip"), "docs:///a.zip/README.md");
    assert_has(tool_text(&mut session, "list", "a.tar/**/*.py"), "docs:///a.tar/src/cart.py");
    assert_has(tool_text(&mut session, "read", "docs/a.zip/2024/sales.csv:2"), "north,10");
    assert_has(tool_text(&mut session, "read", "docs:///a.zip"), "`as=tree`");
    assert_eq!(
        session.complete("docs://{/path*}", "path", "a.zip/2024/s")[0],
        "a.zip/2024/sales.csv"
    );
    assert_has(scratch.run(&["list", "docs:///a.zip"]).ok(), "docs:///a.zip/README.md");
    assert_has(session.text("all://csv"), SALES);
    // A folder's own listings do not unpack anything.
    assert_lacks(session.text("docs:///?as=tree"), "sales");
}

#[test]
fn archives_nest_and_a_real_folder_or_an_office_file_is_not_one() {
    let inner = gzip(tar(&[("sales.csv.gz", gzip(SALES))]));
    let files = [
        ("outer.zip", zip(&[("inner.tgz", inner)])),
        ("package.whl", zip(&FILES)),
        ("report.docx", zip(&FILES)),
        ("folder.zip/a.md", b"plain".to_vec()),
    ];
    let scratch = folder("", &files);
    let mut session = scratch.serve();
    assert_eq!(session.json(&format!("docs:///outer.zip/inner.tgz/sales.csv.gz{SUMS}")), sums());
    assert_eq!(session.text("docs:///outer.zip/inner.tgz?as=tree"), "sales.csv.gz\n");
    assert_eq!(session.text("docs:///package.whl/README.md"), "# Export\n");
    assert_eq!(session.text("docs:///folder.zip/a.md"), "plain");
    session.miss("docs:///report.docx/README.md");
}

#[test]
fn a_large_member_comes_in_parts_and_a_change_is_announced() {
    let text = numbered(200_000);
    let pack = |text: &str| {
        let files = [("a.log", text)];
        [
            ("a.zip", zip(&files)),
            ("b.zip", zip_with(&files, CompressionMethod::Stored)),
            ("c.tar", tar(&files)),
        ]
    };
    let scratch = folder("", &pack(&text));
    let mut session = scratch.serve();
    for (name, changed) in pack(&format!("{text}more\n")) {
        let uri = format!("docs:///{name}/a.log");
        assert!(session.parts(&uri).concat() == text);
        let last = format!("{uri}?tail=1");
        session.subscribe(&[&last]);
        scratch.write("docs/new.tmp", changed);
        scratch.rename("docs/new.tmp", &format!("docs/{name}"));
        session.follow(&last, Some("more\n"));
    }
}

#[test]
fn names_are_found_however_their_writer_spelled_them() {
    let names = ["./dot.md", "/absolute.md", "windows\\path.md", "cafe\u{301}.md", "20% #1?.md"];
    let scratch = folder("", &[("a.zip", zip(&names.map(|name| (name, name))))]);
    let mut session = scratch.serve();
    let paths = ["dot.md", "absolute.md", "windows/path.md", "caf\u{e9}.md", "20%25%20%231%3F.md"];
    for (path, name) in paths.into_iter().zip(names) {
        assert_eq!(session.text(&format!("docs:///a.zip/{path}")), name);
    }
}
