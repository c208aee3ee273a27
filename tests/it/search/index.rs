//! The index is disposable: damaging or deleting it changes no answer.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{answer_to, ranked, with_cache};
use crate::harness::*;

fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(path) } else { vec![path] }).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn it_is_built_on_first_use_private_never_served_and_reused() {
    use std::os::unix::fs::MetadataExt;
    let scratch = Scratch::with(
        "[sources.docs]\nkind = 'files'\npath = '.'",
        &[("a.md", "tea"), ("b.md", "tea")],
    );
    let mut session = scratch.serve();
    session.uris();
    assert!(!scratch.path(CACHES).exists());
    assert_eq!(ranked(&mut session, "tea").len(), 2);
    session.miss("docs:///.cache/resourcery");
    session.finish();
    let files = files_below(scratch.path(CACHES));
    assert!(
        files.len() > 3
            && files.iter().chain([&scratch.path(CACHES).join("resourcery")]).all(|file| file
                .metadata()
                .unwrap()
                .mode()
                & 0o77
                == 0)
    );

    scratch.write("c.md", "tea");
    assert_eq!(ranked(&mut scratch.serve(), "tea").len(), 3);
    scratch.remove("a.md");
    scratch.write("b.md", "tee");
    assert_eq!(ranked(&mut scratch.serve(), "tea"), ["docs:///c.md"]);
}

#[test]
fn damage_causes_no_wrong_answer_whether_the_server_is_off_or_on() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |_| Vec::new(),
        |bytes| bytes.into_iter().rev().collect(),
        |bytes| {
            bytes.iter().enumerate().map(|(at, byte)| if at == 9 { !byte } else { *byte }).collect()
        },
    ];
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("docs/b.md", "coffee")]);
    let mut session = with_cache(&scratch, "cache");
    ranked(&mut session, "tea");
    for (damage, restarts) in
        damages.into_iter().flat_map(|damage| [(damage, true), (damage, false)])
    {
        if restarts {
            std::mem::replace(&mut session, with_cache(&scratch, "cache")).finish();
        }
        let mut damaged_files = 0;
        for file in files_below(scratch.path("cache"))
            .iter()
            .filter(|file| file.extension().is_some_and(|end| end != "json"))
        {
            // A running server may have deleted the file since it was listed.
            let Ok(intact) = std::fs::read(file) else { continue };
            let damaged = damage(intact.clone());
            std::fs::write(file, &damaged).unwrap();
            damaged_files += usize::from(damaged != intact);
        }
        assert!(damaged_files > 0, "no index file was damaged");
        assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
    }
    // Windows may refuse to remove a folder whose files are open.
    assert!(std::fs::remove_dir_all(scratch.path("cache")).is_ok() || cfg!(windows));
    scratch.write("docs/c.md", "milk");
    eventually(|| ranked(&mut session, "milk") == ["docs:///c.md"]);
}

#[test]
fn two_servers_at_once_and_one_without_a_cache_folder_all_answer() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("file", "")]);
    let mut sessions = ["cache", "cache", "file/cache"].map(|cache| with_cache(&scratch, cache));
    for word in ["milk", "sugar"] {
        scratch.write("docs/a.md", word);
        sessions
            .iter_mut()
            .for_each(|session| eventually(|| ranked(session, word) == ["docs:///a.md"]));
    }
}

#[test]
fn it_follows_a_new_config() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("more/b.md", "tea")]);
    let mut session = scratch.serve();
    assert_eq!(ranked(&mut session, "tea"), ["docs:///a.md"]);
    scratch.save("resourcery.toml", &DOCS.replace("'docs'", "'more'"));
    eventually(|| ranked(&mut session, "tea") == ["docs:///b.md"]);
}

proptest! {
    #![proptest_config(Config { cases: 4, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn one_that_was_updated_answers_as_a_fresh_one_does(
        steps in prop::collection::vec(("[ab]/[a-d]\\.md", 0..6u8, "((tea|milk|green|hot|cup)[ \n]){1,12}", any::<bool>()), 25),
    ) {
        let scratch = Scratch::with(DOCS, &[("docs/a/a.md", "tea")]);
        let mut session = with_cache(&scratch, "kept");
        for (name, action, text, searches) in steps {
            let path = format!("docs/{name}");
            match action {
                0 => drop(std::fs::remove_file(scratch.path(&path))),
                1 => drop(std::fs::rename(scratch.path(&path), scratch.path("docs/a/moved.md"))),
                2 => scratch.write(&path, text.repeat(400)),
                _ => scratch.save(&path, &text),
            }
            if searches {
                ranked(&mut session, "tea");
            }
            if action == 5 {
                std::mem::replace(&mut session, with_cache(&scratch, "kept")).finish();
            }
        }
        let mut fresh = with_cache(&scratch, "fresh");
        for query in ["tea", "hot green tea", "milk cup", "%22green tea%22", "moved"] {
            let uri = format!("search:///?q={query}");
            let expected = answer_to(&mut fresh, &uri);
            eventually(|| answer_to(&mut session, &uri) == expected);
        }
    }
}
