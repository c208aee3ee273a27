//! Search goes inside archives, compressed files and mail, or says that it did not.

use super::*;

fn files() -> [(&'static str, Vec<u8>); 5] {
    let attached = zip(&[("c.md", "oolong, zipped and attached")]);
    [
        ("a.zip", zip(&[("z/a.md", "oolong in a zip"), (".env", "oolong=classified")])),
        ("b/plain.md", b"oolong in a folder".to_vec()),
        ("c.txt.gz", gzip("compressed oolong")),
        ("d.eml", message("Offer", "encoded oolong", &[("c.zip", &attached)]).into()),
        ("e.mbox", mailbox(&[message("One", "sencha", &[]), message("Two", "oolong", &[])]).into()),
    ]
}

const HITS: [&str; 6] = [
    "docs:///c.txt.gz",
    "docs:///d.eml?as=text",
    "docs:///b/plain.md",
    "docs:///e.mbox/2.eml?as=text",
    "docs:///a.zip/z/a.md",
    "docs:///d.eml/c.zip/c.md",
];

#[test]
fn every_mode_finds_each_once_and_each_hit_reads() {
    let scratch = folder("", &files());
    let mut session = scratch.serve();
    for mode in ["ranked", "literal", "regex"] {
        let found = hit_uris(&mut session, &format!("oolong&mode={mode}"));
        let place = |uri: &str| uri.split('?').next().unwrap().to_owned();
        let mut places = Vec::from_iter(found.iter().map(|uri| place(uri)));
        let mut expected = HITS.map(place);
        places.sort();
        expected.sort();
        assert_eq!(places, expected, "{mode}");
        found.iter().for_each(|uri| assert_has(tool_text(&mut session, "read", uri), "oolong"));
        for (within, count) in
            [("a.zip", 1), ("a.zip/z", 1), ("d.eml", 2), ("e.mbox", 1), ("c.txt.gz", 1)]
        {
            let found = hit_uris(&mut session, &format!("oolong&mode={mode}&in=docs:///{within}"));
            assert_eq!(found.len(), count, "{mode} in {within}: {found:?}");
        }
    }
    let pages = session.parts("search:///?q=oolong&mode=literal&limit=1");
    let hits = pages
        .iter()
        .flat_map(|page| column(&serde_json::from_str::<Value>(page).unwrap()["hits"], "uri"));
    assert_eq!(Vec::from_iter(hits), HITS);
}

#[test]
fn the_index_follows_an_archive_that_changes() {
    let scratch = folder("", &[("a.zip", zip(&[("old.md", "oolong")]))]);
    let mut session = scratch.serve();
    assert_has(hit_uris(&mut session, "oolong").concat(), "a.zip/old.md");
    scratch.write("docs/a.zip", zip(&[("new.md", "more oolong")]));
    eventually(
        || matches!(&hit_uris(&mut session, "oolong")[..], [only] if only.contains("new.md")),
    );
}

#[test]
fn a_large_archive_is_searched_when_it_is_named() {
    let files = [("a.md", b"oolong".to_vec()), ("filler.bin", vec![0; 33 << 20])];
    let scratch = folder("", &[("large.tar", tar(&files))]);
    let mut session = scratch.serve();
    for query in ["oolong", "oolong&mode=literal", "oolong&in=docs:///large.tar"] {
        assert!(hit_uris(&mut session, query).is_empty());
        let notices = notices(&session.read(&format!("search:///?q={query}")));
        assert_has(
            notices,
            "only if `in` names one, with mode=literal or regex, as in docs:///large.tar",
        );
    }
    let found = hit_uris(&mut session, "oolong&mode=literal&in=docs:///large.tar");
    assert_eq!(found, ["docs:///large.tar/a.md"]);
}
