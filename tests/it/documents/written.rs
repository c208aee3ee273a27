use std::process::Command;

use crate::harness::*;

/// Serves the files that `function` in `tests/writers/write.py` creates.
fn written(function: &str) -> (Scratch, Session) {
    written_by("write.py", function, &[])
}

/// Serves `files`, and those that a script in `tests/writers` adds to them.
pub(super) fn written_by(
    script: &str,
    function: &str,
    files: &[(&str, &str)],
) -> (Scratch, Session) {
    let scratch = Scratch::with(DOCS, &[files, &[("docs/.keep", "")]].concat());
    let script = repository().join("tests/writers").join(script);
    Run::of(Command::new("python").arg(script).arg(function).current_dir(scratch.path("docs")))
        .ok();
    let session = scratch.serve();
    (scratch, session)
}

#[test]
#[ignore = "needs Python's document libraries"]
fn texts_keep_their_headings_and_tables() {
    let (_scratch, mut session) = written("texts");
    for name in ["a.docx", "a.odt", "a.epub", "a.ipynb", "docx-without-extension"] {
        let section = session.text(&format!("docs:///{name}?section=Prices"));
        assert!(
            section.contains("| Sencha | 8.50 |") && !section.contains("Größer"),
            "{name}: {section}"
        );
        assert_has(session.text(&format!("docs:///{name}?as=text")), "Größer 茶");
    }
    assert_has(
        session.text("docs:///a.ipynb?as=text"),
        "```python\n# show\nprices\n```\n\n```output\nready\n```",
    );
    assert_has(session.text("docs:///token.docx?as=text"), "[REDACTED:");
    let runs = session.text("docs:///runs.docx?as=text");
    assert!(runs.contains("10^6") && runs.contains("**Password:** [REDACTED:secret]\n"), "{runs}");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_power_is_marked_and_an_ordinal_is_not() {
    let (_scratch, mut session) = written("superscripts");
    for name in ["a.docx", "a.pptx", "a.odt", "a.odp"] {
        assert_has(session.text(&format!("docs:///{name}?as=text")), "10^6 on the 1st day");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_slide_is_a_page() {
    let (_scratch, mut session) = written("slides");
    for name in ["a.pptx", "a.odp"] {
        assert_eq!(session.json(&format!("docs:///{name}?as=meta"))["pages"], 3);
        assert_eq!(
            session.text(&format!("docs:///{name}?pages=2")).trim(),
            "<!-- page 2 -->",
            "{name}"
        );
        let last = session.text(&format!("docs:///{name}?pages=3"));
        assert!(last.contains("Third") && !last.contains("First"), "{name}: {last}");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn cells_read_as_the_sheet_shows_them() {
    let (_scratch, mut session) = written("sheets");
    let table = "Stock report\n\n| sku | share | total | day |\n| --- | --- | --- | --- |\n| 007 | 12.5% | 1,234.50 |";
    for name in ["a.xlsx", "mac.xlsx", "a.xls", "a.ods"] {
        assert_eq!(
            session.text(&format!("docs:///{name}?section=Stock")),
            format!("## Stock\n\n{table} 05/03/2024 |\n\n"),
            "{name}"
        );
        assert_has(session.text(&format!("docs:///{name}?pages=2")), "## Notes");
    }
    let contents = session.read("docs:///a.xlsx?pages=2");
    assert_has(contents[0]["text"].to_string(), "Mar-24");
    assert_has(notices(&contents), "without a value");
    assert_has(session.text("docs:///a.xls?pages=2"), "Mar-24");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn what_a_workbook_hides_is_left_out_with_a_notice() {
    let (_scratch, mut session) = written("hidden");
    for name in ["a.xlsx", "a.xls"] {
        let contents = session.read(&format!("docs:///{name}?pages=1"));
        let text = contents[0]["text"].as_str().unwrap();
        assert_has(text, "## Größer 茶\n\n| day |\n| --- |\n| 2024年3月 |\n");
        assert_has(notices(&contents), "hidden rows");
        assert_has(notices(&contents), "hidden sheets");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_scanned_page_is_reported() {
    let (_scratch, mut session) = written("scans");
    let contents = session.read("docs:///mixed.pdf?as=text");
    assert_has(notices(&contents), "Page 2 is scanned");
    for text in [
        "Typed page",
        "<!-- page 2 -->\n\n[This page is scanned",
        "Recognised words",
        "Over a picture",
    ] {
        assert_has(contents[0]["text"].as_str().unwrap(), text);
    }
    assert_eq!(notices(&session.read("docs:///mixed.pdf?pages=1")), "");
    assert_has(session.text("docs:///mixed.pdf?pages=1"), "Amount due:\n\n950");
    assert_eq!(notices(&session.read("docs:///mixed.pdf?pages=3")), "");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn bad_documents_get_an_error_that_names_the_cause() {
    let (_scratch, mut session) = written("bad");
    for (name, cause) in [
        ("locked.pdf", "encrypted"),
        ("locked.xlsx", "encrypted"),
        ("cut.pdf", "truncated"),
        ("cut.docx", "truncated"),
        ("noise.pptx", "damaged"),
        ("bomb.docx", "expands past a limit"),
    ] {
        assert_has(session.refusal(&format!("docs:///{name}?as=text")), cause);
    }
    assert_has(notices(&session.read("docs:///lost-sheet.xlsx?as=text")), "damaged");
    assert_has(notices(&session.read("docs:///locked.pdf?as=meta")), "encrypted");
}

#[test]
#[ignore = "needs Python's media libraries"]
fn metadata_has_dimensions_and_durations() {
    let (_scratch, mut session) = written("media");
    for extension in ["png", "jpg", "gif", "webp", "bmp", "tiff", "svg", "mp4", "webm"] {
        let meta = session.json(&format!("docs:///a.{extension}?as=meta"));
        assert_eq!((&meta["width"], &meta["height"]), (&json!(64), &json!(48)), "{extension}");
    }
    for extension in ["wav", "flac", "mp3", "m4a", "ogg", "mp4", "webm"] {
        let contents = session.read(&format!("docs:///a.{extension}?as=meta"));
        let meta: Value = serde_json::from_str(contents[0]["text"].as_str().unwrap()).unwrap();
        assert!(
            meta["duration"].as_f64().is_some_and(|seconds| (seconds - 2.0).abs() < 0.1),
            "{contents}"
        );
    }
}
