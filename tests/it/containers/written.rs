//! Archives and mail from real writers.

use std::process::Command;

use super::*;

fn written(function: &str) -> (Scratch, Session) {
    let scratch = Scratch::with(DOCS, &[("docs/.keep", "")]);
    let script = repository().join("tests/writers/containers.py");
    Run::of(Command::new("python").arg(script).arg(function).current_dir(scratch.path("docs")))
        .ok();
    let session = scratch.serve();
    (scratch, session)
}

#[test]
#[ignore = "needs zip, tar, git and the compressors"]
fn the_archives_of_common_tools_open() {
    let (_scratch, mut session) = written("archives");
    let names = "a.zip bzip2.zip zip64.zip streamed.zip prefixed.zip git.zip git.tar gnu.tar pax.tar.gz a.tar.xz a.tar.bz2 a.tar.zst";
    for name in names.split(' ') {
        let uri = format!("docs:///{name}/{}/größer.csv{SUMS}", "long".repeat(40));
        assert_eq!(session.json(&uri), sums(), "{name}");
    }
    for suffix in ["gz", "bz2", "xz", "zst"] {
        assert_eq!(session.json(&format!("docs:///sales.csv.{suffix}{SUMS}")), sums(), "{suffix}");
    }
    assert_eq!(session.text("docs:///dos.zip?as=tree"), "Süd.txt\n");
    assert_has(session.miss("docs:///a.zip/link"), "it is a link");
    assert_has(session.refusal("docs:///locked.zip/sales.csv"), "encrypted");
    for name in ["sparse-gnu.tar", "sparse-pax.tar"] {
        assert_has(session.refusal(&format!("docs:///{name}/holes")), "sparse");
    }
}

#[test]
#[ignore = "needs Python's document libraries"]
fn mail_has_its_html_its_forwards_and_its_attachments() {
    let (_scratch, mut session) = written("mail");
    let text = session.text("docs:///offer.eml?as=text");
    assert_has(&text, "# Größeres Angebot 茶\n");
    assert_has(&text, "| Sencha | 8.50 |");
    assert_has(&text, "## Forwarded: 見積もり\n");
    assert_has(&text, "抹茶は来週届きます。");
    assert_has(&text, "message.eml/sales.csv");
    assert!(!text.contains("in your browser") && !text.contains("color"), "{text}");
    for mail in ["offer.eml", "inbox.mbox/1.eml"] {
        let prices =
            session.json(&format!("docs:///{mail}/Preise für 2024.xlsx?columns=sum(price)"));
        assert_eq!(prices, json!([{ "sum(price)": 20.5 }]));
        assert_eq!(session.json(&format!("docs:///{mail}/message.eml/sales.csv{SUMS}")), sums());
        assert_has(session.text(&format!("docs:///{mail}/latin.txt")), "Süd");
    }
    assert_has(session.text("docs:///inbox.mbox?pages=2"), "\nFrom Monday on\n");
}
