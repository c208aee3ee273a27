//! Comments, tracked changes, notes and page headers.

use super::written::written_by;
use crate::harness::*;

fn written(function: &str) -> (Scratch, Session) {
    written_by("comments.py", function, &[])
}

#[test]
#[ignore = "needs Python's document libraries and LibreOffice"]
fn a_text_gives_its_comments_changes_and_page_headers() {
    let (scratch, mut session) = written("texts");
    for name in ["threads.docx", "a.odt"] {
        let contents = session.read(&format!("docs:///{name}?as=text"));
        let text = contents[0]["text"].as_str().unwrap();
        let mut margins = Vec::from_iter(text.split("\n\n").next().unwrap().lines());
        margins.sort_unstable();
        assert_eq!(
            margins,
            ["> Page footer: Tea Ltd", "> Page header: DRAFT", "> Watermark: Do not copy"]
        );
        assert_has(notices(&contents), "as if all were accepted");
        assert_has(
            text,
            "# Fees\n\n> Comment by Legal on “Fees”: Rename?\n\nLate fee is 4 percent.\n\n> ",
        );
        assert_has(text, "| Basic | 10 [Comment by Legal on “10”: Net \\| gross?] |\n");
        assert_has(
            text,
            "- Pay in euros\n  > Comment by Legal on “euros”: Or pounds\n- Pay on time\n",
        );
        assert_has(text, "> Comment by Legal on “[REDACTED:secret]”: Change it");
        assert_lacks(text, "hunter2x");
        assert_has(text, "# Access\n\n> Deleted by Sales: “Keys”\n\nPassword");
        assert_eq!(
            session.text(&format!("docs:///{name}?section=Term")),
            "# Term\n\nThe term is eighteen months.\n\n> Deleted by Sales: “twelve”\n> Inserted by Sales: “eighteen”\n\n"
        );
    }
    assert_has(
        session.text("docs:///threads.docx?section=Fees"),
        "> Comment by Legal on “4 percent” (resolved): It is 2 & no more\n> Reply by Sales: Agreed\n",
    );
    assert_has(session.json("search:///?q=pounds").to_string(), "docs:///a.odt");

    for name in ["a.doc", "a.rtf"] {
        let found = notices(&session.read(&format!("docs:///{name}?as=text")));
        for part in ["comments are left out", "headers and footers are left out", "tracked changes"]
        {
            assert_has(&found, part);
        }
    }
    for extension in ["docx", "odt", "doc", "rtf"] {
        let contents = session.read(&format!("docs:///plain.{extension}?as=text"));
        assert_eq!(
            (&contents[0]["text"], notices(&contents)),
            (&json!("Nothing else.\n"), String::new())
        );
    }
    let damaged = session.read("docs:///damaged.docx?as=text");
    assert_has(damaged[0]["text"].to_string(), "Late fee is 4 percent.");
    assert_has(notices(&damaged), "cannot be read");

    // A comment must not repeat the part of a secret that only its surroundings give away.
    scratch.write("resourcery.toml", format!("{DOCS}[redact.patterns]\nbadge = 'Badge \\d+'\n"));
    assert_lacks(scratch.serve().text("docs:///a.docx?as=text"), "4711");
    scratch.write("resourcery.toml", format!("{DOCS}redact = false\n"));
    assert_has(scratch.serve().text("docs:///a.docx?as=text"), "on “hunter2x”");
}

#[test]
#[ignore = "needs Python's document libraries and LibreOffice"]
fn a_slide_gives_its_notes_and_comments_and_a_footer_comes_once() {
    let (_scratch, mut session) = written("slides");
    for name in ["a.pptx", "a.odp", "b.odp"] {
        let text = session.text(&format!("docs:///{name}?as=text"));
        assert_has(
            &text,
            "First\n\n> Slide master: DRAFT\n> Page footer: Tea Ltd\n\n<!-- page 2 -->",
        );
        assert_eq!((text.matches("DRAFT").count(), text.matches("Tea Ltd").count()), (1, 1));
    }
    for name in ["a.pptx", "a.odp", "a.ppt"] {
        assert_has(
            session.text(&format!("docs:///{name}?section=Second")),
            "\n> Speaker notes:\n> Pause here\n\n",
        );
    }
    for name in ["b.pptx", "b.odp"] {
        assert_has(
            session.text(&format!("docs:///{name}?pages=2")),
            "Second\n\n> Comment by Legal: Too bold\n",
        );
    }
    assert_has(
        session.text("docs:///threads.pptx?pages=2"),
        "> Comment by Legal on “Second”: Too bold\n> Reply by Sales: Agreed\n\
         > Comment by Legal on “con”: Selected\n> Comment by Legal on “Second”: Since changed\n",
    );
    assert_has(notices(&session.read("docs:///b.ppt?as=text")), "comments are left out");
    assert_has(notices(&session.read("docs:///a.ppt?as=text")), "footers are left out");
    for extension in ["pptx", "odp", "ppt"] {
        let contents = session.read(&format!("docs:///plain.{extension}?as=text"));
        assert_lacks(contents[0]["text"].as_str().unwrap(), "> ");
        assert_eq!(notices(&contents), "");
    }
}

#[test]
#[ignore = "needs Python's document libraries and LibreOffice"]
fn a_sheet_gives_its_visible_comments_as_text_and_keeps_its_values_clean() {
    let (_scratch, mut session) = written("sheets");
    // LibreOffice does not keep the authors.
    for (name, by) in [("a.xlsx", " by Legal"), ("a.ods", ""), ("a.xls", "")] {
        assert_eq!(
            session.text(&format!("docs:///{name}?sheet=Fees&as=text")),
            format!(
                "## Fees\n\n> Page header: DRAFT | R&D\n\n> Comment{by} on B1 (Fee): In euros\n\n\
                 | Plan | Fee |\n| --- | --- |\n| Basic | 10 [Comment{by}: It is 12] |\n| Plus | 20 |\n\n\
                 > Comment{by} on F9: Far out\n"
            )
        );
        let uri = format!("docs:///{name}?sheet=Fees");
        assert_eq!(
            session.json(&uri),
            json!([{"Plan": "Basic", "Fee": 10}, {"Plan": "Plus", "Fee": 20}])
        );
        for query in ["", "&columns=sum(Fee)"] {
            assert_has(
                notices(&session.read(&format!("{uri}{query}"))),
                "3 comments and a page header",
            );
        }
        assert_eq!(
            session.text(&format!("{uri}&as=text&grep=Comment")).matches("Comment").count(),
            3
        );
        assert_has(
            notices(&session.read(&format!("docs:///{name}?as=text&grep=withheld"))),
            "No line matches",
        );
    }
    assert_lacks(notices(&session.read("docs:///long.xlsx?columns=count()")), "comment");
    assert_has(
        session.text("docs:///threads.xlsx?sheet=Fees&as=text"),
        "| 10 [Comment by Legal (resolved): It is 12<br>Reply by Sales: Agreed] |",
    );
    let damaged = session.read("docs:///damaged.xlsx?sheet=Fees");
    assert_has(damaged[0]["text"].to_string(), "Basic");
    assert_has(notices(&damaged), "comments cannot be read");
}

#[test]
#[ignore = "needs Python's document libraries"]
fn a_pdf_gives_its_annotations() {
    let (_scratch, mut session) = written("pdfs");
    for name in ["a.pdf", "cropped.pdf"] {
        let page = session.text(&format!("docs:///{name}?pages=2"));
        assert_has(
            &page,
            "of the sum.\n\n> Highlight by Legal on “4 percent”: It is 2, größer nicht\n> Reply by Sales: Agreed\n\nTerms",
        );
        assert_has(&page, "> Comment: Typed on top");
        assert_has(&page, "DRAFT, not for signature");
        assert_lacks(&page, "withheld");
        let columns = session.text(&format!("docs:///{name}?pages=6"));
        assert_has(&columns, "on “Left column, line 0 of it Left column, line 1 of it”\n");
        assert_has(&columns, "> Highlight on “[REDACTED:secret]”\n");
        assert_has(
            session.text(&format!("docs:///{name}?pages=3")),
            "> Highlight by Legal on “[REDACTED:secret]”\n",
        );
    }
}
