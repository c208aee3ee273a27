//! Views see through compression, under the rules for the name inside.

use super::*;

#[test]
fn views_and_the_read_tool_see_through_and_a_plain_read_does_not() {
    let joined = [gzip(&SALES[..20]), gzip(&SALES[20..])].concat();
    let guide = std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap();
    let files =
        [("sales.csv.gz", gzip(SALES)), ("joined.CSV.GZ", joined), ("guide.pdf.gz", gzip(guide))];
    let scratch = folder("", &files);
    let mut session = scratch.serve();
    for (name, bytes) in &files[..2] {
        let uri = format!("docs:///{name}");
        assert_eq!(&scratch.run(&["read", &uri]).bytes, bytes);
        assert_has(notices(&session.read(&uri)), "This file is compressed");
        assert!(session.read(&format!("{uri}?as=raw"))[0]["blob"].is_string());
        assert_eq!(session.json(&format!("{uri}?as=meta"))["size"], bytes.len());
        assert_eq!(session.json(&format!("{uri}{SUMS}")), sums());
        assert_eq!(session.text(&format!("{uri}?tail=1")), "north,7\n");
        assert_eq!(session.text(&format!("{uri}?as=text")), SALES);
        assert_eq!(tool_text(&mut session, "read", &uri), SALES);
    }
    assert_has(tool_text(&mut session, "read", "docs:///guide.pdf.gz").to_lowercase(), "water");
}

#[test]
fn the_name_inside_decides_what_is_hidden_and_masked() {
    let secret = gzip("password = hunter2\n");
    let names = [
        "prod.env.gz",
        "tls.key.bak.gz",
        "a.private.gz",
        "app.ini.gz",
        "prod.env.z",
        "shown.pem.gz",
    ];
    let config = "exclude = '*.private'\nreveal = 'shown.pem.gz'";
    let scratch = folder(config, &names.map(|name| (name, secret.clone())));
    let mut session = scratch.serve();
    assert_eq!(session.text("docs:///?as=tree"), "app.ini.gz\nprod.env.z\nshown.pem.gz\n");
    names[..3].iter().for_each(|name| drop(session.miss(&format!("docs:///{name}?tail=1"))));
    assert_eq!(session.text("docs:///app.ini.gz?tail=1"), "password = [REDACTED:secret]\n");
    assert_has(session.refusal("docs:///prod.env.z?tail=1"), "binary");
}

#[test]
fn a_compressed_archive_is_not_read_as_one_text() {
    let scratch = folder("", &[("a.gz", gzip(tar(&[(".env", HIDDEN), ("a.md", "tea")])))]);
    let mut session = scratch.serve();
    assert_eq!(session.text("docs:///a.gz/a.md"), "tea");
    let answer =
        session.request("resources/read", json!({ "uri": "docs:///a.gz?encoding=utf-8&grep=c" }));
    assert_lacks(answer.to_string(), HIDDEN);
}

#[test]
fn a_window_over_the_limit_is_not_called_damage() {
    let frame = b"\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00x".to_vec();
    let refusal = folder("", &[("a.txt.zst", frame)]).serve().refusal("docs:///a.txt.zst?tail=1");
    assert_has(refusal, "a window over the limit of 128 MiB");
}
