//! With an index, a scan reads fewer files and gives the same answer.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{ranked, with_cache};
use crate::containers::zip;
use crate::harness::*;

/// With `poll`, file events are not trusted, as on Windows, on macOS and on a network disk.
const SETTINGS: [&str; 2] = ["", "poll = '1h'"];

fn indexed(scratch: &Scratch) -> Session {
    let mut session = with_cache(scratch, "indexed");
    ranked(&mut session, "tea");
    session
}

#[test]
fn every_kind_of_file_gives_the_same_hits_and_notices() {
    for setting in SETTINGS {
        let scratch = Scratch::with(
            &format!("{DOCS}{setting}"),
            &[
                ("docs/a/plain.md", "# Tea\n\nSteep the Darjeeling.\r\nЗаварите чай\n"),
                ("docs/a/page.html", "<p class=\"darjeeling\">Dar<b>jeel</b>ing &amp; milk</p>"),
                ("docs/b/app.ini", "password=hunter2hunter2\nſteep = 80 K\n"),
                ("docs/b/cart.py", "def steep_tea():\n    pass\n"),
                ("docs/b/note.rtf", r"{\rtf1 Darj\'65eling}"),
                ("docs/é/other.md", "darjeeling"),
            ],
        );
        let wide = "\u{feff}Darjeeling".encode_utf16().flat_map(u16::to_le_bytes);
        scratch.write("docs/b/wide.txt", Vec::from_iter(wide));
        scratch.write("docs/b/latin.txt", b"caf\xe9 darjeeling");
        scratch.write("docs/b/broken.pdf", "%PDF-1.4 and no more");
        ["docs/c/z.png", "docs/c/d/a.png"].iter().for_each(|path| scratch.write(path, PNG));
        scratch.write("docs/c/all.zip", zip(&[("in/x.md", "darjeeling"), ("y.md", "milk")]));
        #[cfg(unix)]
        scratch.link("docs/linked", "a");

        let (mut with, mut without) = (indexed(&scratch), with_cache(&scratch, "none"));
        let queries = [
            "q=DARJEELING&mode=literal",
            "q=заварите&mode=literal",
            "q=steep&mode=literal",
            "q=%26amp;&mode=literal",
            "q=REDACTED&mode=literal",
            "q=hunter2&mode=literal",
            "q=is nowhere é&mode=literal",
            "q=(Darj|nowhere)\\w%2B&mode=regex",
            "q=^.$&mode=regex",
            "q=steep_tea&mode=symbol",
            "q=nowhere&mode=symbol",
        ];
        let places = ["", "&in=docs:///c", "&in=docs:///c/all.zip", "&glob=*.md", "&exclude=z.png"];
        let linked = cfg!(unix).then_some("&in=docs:///linked");
        for query in queries {
            for place in places.into_iter().chain(linked) {
                let uri = format!("search:///?{query}{place}");
                assert_eq!(with.read(&uri), without.read(&uri), "{uri}");
            }
        }
        let hits = with.json("search:///?q=darjeeling&mode=literal")["hits"].clone();
        assert_eq!(column(&hits, "title").len(), 7, "{hits}");
        assert!(!scratch.path("none/resourcery").exists(), "a scan made an index");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn files_that_cannot_match_are_not_read_even_after_an_edit_or_a_restart() {
    for setting in SETTINGS {
        let scratch = Scratch::with(&format!("{DOCS}{setting}"), &[("docs/a.md", "Darjeeling")]);
        let text = "green tea\n".repeat(1000);
        (0..100).for_each(|at| scratch.write(&format!("docs/{}/{at}.md", at % 10), &text));
        let is_spared = |session: &mut Session, hits: usize| {
            let before = session.process().bytes_read();
            let answer = session.json("search:///?q=darjeeling&mode=literal");
            assert_eq!(answer["hits"].as_array().unwrap().len(), hits, "{answer}");
            session.process().bytes_read() - before < 30 * text.len()
        };
        assert!(!is_spared(&mut with_cache(&scratch, "none"), 1));

        let mut session = indexed(&scratch);
        eventually(|| is_spared(&mut session, 1));
        scratch.append("docs/3/13.md", "darjeeling");
        assert!(is_spared(&mut session, 2));
        session.finish();

        scratch.write("docs/new.md", "darjeeling");
        let mut session = with_cache(&scratch, "indexed");
        eventually(|| is_spared(&mut session, 3));
    }
}

#[test]
#[cfg(unix)]
fn an_edit_through_a_link_from_elsewhere_is_seen() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("outside.md", "tea")]);
    std::fs::hard_link(scratch.path("outside.md"), scratch.path("docs/hard.md")).unwrap();
    let mut session = indexed(&scratch);
    scratch.append("outside.md", " darjeeling");
    let hits = &session.json("search:///?q=darjeeling&mode=literal")["hits"];
    assert_eq!(column(hits, "title"), ["hard.md"]);
}

#[test]
#[cfg(unix)]
fn a_glob_finds_files_in_a_folder_that_the_index_could_not_enter() {
    // The folder is too deep for a walk from the root, but not for one from `a`.
    let deep = format!("a/{}z.md", "d/".repeat(127));
    let scratch = Scratch::with(DOCS, &[("docs/a/a.md", "tea")]);
    scratch.write(&format!("docs/{deep}"), "darjeeling");
    let uri = "search:///?q=darjeeling&mode=literal&in=docs:///a&glob=*.md";
    assert_eq!(column(&indexed(&scratch).json(uri)["hits"], "title"), [&*deep]);
}

proptest! {
    #![proptest_config(Config { cases: 4, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_answer_is_the_same_just_after_any_change(
        setting in prop::sample::select(&SETTINGS[..]),
        steps in prop::collection::vec(("[abc](/[ab])?", "[a-d]\\.md", 0..10u8, "((oolong|sencha|milk)[ \n]){1,3}"), 40),
    ) {
        let scratch = Scratch::with(&format!("{DOCS}{setting}"), &[("docs/a/a.md", "oolong"), ("docs/b/b/b.md", "milk")]);
        #[cfg(unix)]
        scratch.link("docs/link.md", "a/a.md");
        let (mut with, mut without) = (indexed(&scratch), with_cache(&scratch, "none"));
        for (at, (folder, name, action, text)) in steps.into_iter().enumerate() {
            let (folder, file) = (format!("docs/{folder}"), format!("docs/{folder}/{name}"));
            match action {
                0 => drop(std::fs::remove_file(scratch.path(&file))),
                1 => drop(std::fs::rename(scratch.path(&folder), scratch.path(&format!("docs/{at}")))),
                2 => scratch.write("docs/.gitignore", &name),
                3 | 4 => drop(ranked(&mut with, "milk")),
                5 | 6 => scratch.save(&file, &text),
                _ => scratch.write(&file, &text),
            }
            for query in ["q=oolong&mode=literal", "q=sencha|milk o&mode=regex"] {
                let uri = format!("search:///?{query}");
                prop_assert_eq!(with.read(&uri), without.read(&uri), "step {}: {}", at, uri);
            }
        }
    }
}
