//! When an update is sent, and when it is not.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::*;

const CLOCK: &str = "clock://now";
/// Append this to any config used with [`Watched`].
pub(crate) const CLOCK_RESOURCE: &str = "\n[[resources]]\nuri = 'clock://now'\nfile = 'clock'\n";

/// A subscribed session that can show, without waiting a fixed time, that no update is coming.
pub(crate) struct Watched {
    pub(crate) session: Session,
    pub(crate) scratch: Scratch,
    ticks: usize,
}

impl Watched {
    pub(crate) fn new(config: &str, files: &[(&str, &str)], uris: &[&str]) -> Self {
        Self::start(Scratch::with(&format!("{config}{CLOCK_RESOURCE}"), files), MODERN, uris)
    }

    pub(crate) fn start(scratch: Scratch, revision: &'static str, uris: &[&str]) -> Self {
        scratch.write("clock", "");
        let mut session = Session::stdio(scratch.command(&["serve"]), revision);
        session.subscribe(&[uris, &[CLOCK]].concat());
        Self { session, scratch, ticks: 0 }
    }

    /// Asserts that the changes so far cause exactly these updates. It then changes the clock file,
    /// whose updates prove that the server has processed every earlier change.
    #[track_caller]
    pub(crate) fn expect_updates(&mut self, expected: &[&str]) {
        for subject in expected {
            match *subject {
                "list" => self.session.list_changed(),
                uri => self.session.updated(uri),
            };
        }
        assert_eq!(self.wait_for_pending_updates(), [""; 0]);
    }

    fn wait_for_pending_updates(&mut self) -> Vec<String> {
        for _ in 0..3 {
            self.ticks += 1;
            self.scratch.save("clock", &self.ticks.to_string());
            self.session.updated(CLOCK);
        }
        self.session.unclaimed_updates()
    }
}

#[test]
fn updates_arrive_in_every_era_on_both_transports() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "old")]);
    let server = scratch.listen();
    for revision in ERAS {
        let stdio = Session::stdio(scratch.command(&["serve"]), revision);
        for (number, mut session) in
            [stdio, Session::http(&server.url, revision)].into_iter().enumerate()
        {
            let expected = json!({ "subscribe": true, "listChanged": true });
            assert_eq!(session.greeting["capabilities"]["resources"], expected);
            // Not the canonical spelling of the URI.
            session.subscribe_with_list(&["DOCS://a.md/"]);
            let text = format!("{revision}-{number}");
            scratch.save("docs/a.md", &text);
            session.updated("DOCS://a.md/");
            assert_eq!(session.text("docs:///a.md"), text);

            scratch.write(&format!("docs/{text}.md"), "");
            session.list_changed();
        }
    }
}

#[test]
fn a_file_appears_changes_and_goes() {
    const URI: &str = "docs:///not/yet/a.md";
    let mut watched = Watched::new(DOCS, &[], &[URI]);
    watched.scratch.write("docs/not/other.md", "");
    watched.expect_updates(&[]);
    watched.scratch.write("first", "one");
    std::fs::create_dir(watched.scratch.path("docs/not/yet")).unwrap();
    watched.scratch.rename("first", "docs/not/yet/a.md");
    watched.expect_updates(&[URI]);
    for text in ["two", "six", "ten"] {
        watched.scratch.save("docs/not/yet/a.md", text);
        watched.expect_updates(&[URI]);
        assert_eq!(watched.session.text(URI), text);
    }
    watched.scratch.save("docs/not/yet/a.md", "ten");
    watched.expect_updates(&[]);
    watched.scratch.remove("docs/not/yet/a.md");
    watched.expect_updates(&[URI]);
    watched.session.miss(URI);
}

#[test]
fn a_replaced_folder_or_root_is_followed() {
    const URI: &str = "docs:///in/a.md";
    let mut watched = Watched::new(DOCS, &[("docs/in/a.md", "first")], &[URI]);
    for (folder, file) in [("docs/in", "new/a.md"), ("docs", "new/in/a.md")] {
        watched.scratch.write(file, folder);
        watched.scratch.rename(folder, &format!("old {}", folder.len()));
        watched.scratch.rename("new", folder);
        watched.session.follow(URI, Some(folder));
        watched.scratch.append("docs/in/a.md", "!");
        watched.session.follow(URI, Some(&format!("{folder}!")));
    }
}

/// As Kubernetes updates a mounted ConfigMap.
#[test]
#[cfg(unix)]
fn a_link_that_is_pointed_elsewhere_is_followed() {
    let files = [("docs/v1/a.md", "one"), ("docs/v2/a.md", "two")];
    let scratch = Scratch::with(&format!("{DOCS}{CLOCK_RESOURCE}"), &files);
    scratch.link("docs/data", "v1");
    scratch.link("docs/a.md", "data/a.md");
    let mut watched = Watched::start(scratch, MODERN, &["docs:///a.md"]);
    watched.scratch.link("docs/next", "v2");
    watched.scratch.rename("docs/next", "docs/data");
    watched.expect_updates(&["docs:///a.md"]);
    watched.scratch.append("docs/v1/a.md", "!");
    watched.expect_updates(&[]);
    watched.scratch.append("docs/v2/a.md", "!");
    watched.expect_updates(&["docs:///a.md"]);
}

#[test]
fn each_uri_hears_only_of_its_own_content() {
    let config = format!(
        "{DOCS}
        [[resources]]
        uri = 'alias://{{name}}'
        from = 'docs:///{{name}}.md?lines=1'
        [[resources]]
        uri = 'all://md'
        from = ['docs:///**/*.md']"
    );
    let uris @ [folder, tree, stats, alias, bundle] =
        ["docs:///", "docs:///?as=tree", "docs:///?as=stats", "alias://a", "all://md"];
    let files = [("docs/a.md", "one\n"), ("docs/sub/b.txt", "b")];
    let mut watched = Watched::new(&config, &files, &uris);
    watched.scratch.append("docs/a.md", "two\n");
    watched.expect_updates(&[folder, stats, bundle]);
    watched.scratch.write("new", "ONE\ntwo\n");
    watched.scratch.rename("new", "docs/a.md");
    watched.expect_updates(&[alias, bundle]);
    watched.scratch.append("docs/sub/b.txt", "b");
    watched.expect_updates(&[stats]);
    watched.scratch.rename("docs/sub/b.txt", "docs/sub/b.md");
    watched.expect_updates(&[tree, stats, bundle]);
}

#[test]
fn grep_sleeps_through_other_lines_in_a_small_and_a_large_log() {
    const ERRORS: &str = "docs:///app.log?grep=ERROR";
    for lines in [10, 300_000] {
        let mut watched = Watched::new(DOCS, &[("docs/app.log", &numbered(lines))], &[ERRORS]);
        for (appended, expected) in [
            ("INFO fine\n", &[][..]),
            ("ERROR one\n", &[ERRORS]),
            ("INFO fine\nERR", &[]),
            ("OR two", &[ERRORS]),
            (" and more\nINFO fine\n", &[ERRORS]),
            ("INFO fine\n", &[]),
        ] {
            watched.scratch.append("docs/app.log", appended);
            watched.expect_updates(expected);
        }
        watched.scratch.save("docs/app.log", &numbered(lines * 2));
        watched.expect_updates(&[ERRORS]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_file_is_not_read_again_to_check_it() {
    let log = numbered(2_000_000);
    let uris = ["docs:///app.log", "docs:///app.log?tail=5", "docs:///app.log?grep=ERROR"];
    let mut watched = Watched::new(DOCS, &[("docs/app.log", &log)], &uris);
    let before = watched.session.process().bytes_read();
    watched.scratch.append("docs/app.log", "ERROR\n");
    uris.iter().for_each(|uri| drop(watched.session.updated(uri)));
    assert!(watched.session.process().bytes_read() - before < log.len() / 10);
}

#[test]
fn a_burst_is_coalesced_and_its_last_change_is_not_lost() {
    let mut watched = Watched::new(DOCS, &[("docs/a.log", "")], &["docs:///a.log"]);
    (0..2000).for_each(|_| watched.scratch.append("docs/a.log", "x"));
    let mut updates = 0;
    while updates == 0 || watched.session.text("docs:///a.log").len() < 2000 {
        watched.session.updated("docs:///a.log");
        updates += 1;
    }
    assert!(updates + watched.wait_for_pending_updates().len() < 200);
}

#[test]
fn a_file_that_never_rests_still_gives_updates() {
    let Watched { mut session, scratch, .. } =
        Watched::new(DOCS, &[("docs/a.log", "")], &["docs:///a.log"]);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let started = std::time::Instant::now();
        let (scratch, is_done) = (&scratch, &is_done);
        scope.spawn(move || {
            while !is_done.load(Ordering::Relaxed) && started.elapsed() < PATIENCE * 2 {
                scratch.append("docs/a.log", "x");
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        (0..3).for_each(|_| drop(session.updated("docs:///a.log")));
        is_done.store(true, Ordering::Relaxed);
    });
}

#[test]
fn hidden_files_give_no_events_until_they_show() {
    let files = [("docs/.gitignore", "*.tmp\nlate.md\n"), ("docs/.env", ""), ("docs/late.md", "")];
    let uris = ["docs:///.env", "docs:///late.md", "docs:///?as=tree", "docs:///.git/config"];
    let mut watched = Watched::new(DOCS, &files, &uris);
    watched.session.subscribe_with_list(&[]);
    for hidden in [".env", "late.md", ".git/config", "id_rsa"] {
        watched.scratch.write(&format!("docs/{hidden}"), "changed");
    }
    watched.expect_updates(&[]);
    watched.scratch.save("docs/.gitignore", "*.tmp\n");
    watched.expect_updates(&["docs:///late.md", "docs:///?as=tree", "list"]);
}

#[test]
fn the_list_changes_when_resources_come_or_go_and_not_when_they_are_edited() {
    for revision in [LEGACY, MODERN] {
        let scratch = Scratch::with(&format!("{DOCS}{CLOCK_RESOURCE}"), &[("docs/in/a.md", "")]);
        let mut watched = Watched::start(scratch, revision, &[]);
        watched.session.subscribe_with_list(&[]);
        watched.scratch.append("docs/in/a.md", "edited");
        watched.expect_updates(&[]);
        (0..300).for_each(|number| watched.scratch.write(&format!("docs/new/{number}.md"), ""));
        watched.session.list_changed();
        assert!(watched.wait_for_pending_updates().len() < 30);
        while watched.session.uris().len() < 303 {
            watched.session.list_changed();
        }

        watched.scratch.remove("docs/in/a.md");
        watched.session.list_changed();
    }
}

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str, u8),
    Append(&'static str),
    Rename(&'static str, &'static str),
    Remove(&'static str),
    /// The client rereads each resource that it has received an update for.
    CatchUp,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let file = || prop::sample::select(&["a", "b", "x/a", "x/b", "y/a", "x/y/a"][..]);
    let folder = || prop::sample::select(&["x", "y", "x/y"][..]);
    let step = prop_oneof![
        3 => (file(), 0..3u8).prop_map(|(file, text)| Step::Write(file, text)),
        1 => file().prop_map(Step::Append),
        2 => (file(), file()).prop_map(|(from, to)| Step::Rename(from, to)),
        2 => (folder(), folder()).prop_map(|(from, to)| Step::Rename(from, to)),
        2 => prop_oneof![file(), folder()].prop_map(Step::Remove),
        3 => Just(Step::CatchUp),
    ];
    prop::collection::vec(step, 40)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_client_that_rereads_on_each_update_ends_up_with_the_truth(steps in steps()) {
        let config = format!("{DOCS}[[resources]]\nuri = 'all://'\nfrom = ['docs:///**']");
        let uris = [
            "docs:///a", "docs:///x/a", "docs:///y/a?grep=1", "docs:///x/y/a?tail=1", "docs:///x",
            "docs:///?as=tree", "all://",
        ];
        let Watched { mut session, scratch, .. } = Watched::new(&config, &[("docs/a", "")], &uris);
        let mut held = HashMap::from(uris.map(|uri| (uri.to_owned(), session.text_or_miss(uri))));
        let path = |name: &str| scratch.path(&format!("docs/{name}"));

        for step in steps {
            // An impossible step, such as moving a missing file, does nothing.
            match step {
                Step::Write(file, text) => scratch.write(&format!("docs/{file}"), format!("{text}\n")),
                Step::Append(file) if path(file).exists() => scratch.append(&format!("docs/{file}"), "1\n"),
                Step::Append(_) => {}
                Step::Rename(from, to) => drop(std::fs::rename(path(from), path(to))),
                Step::Remove(name) => {
                    drop(std::fs::remove_file(path(name)).or_else(|_| std::fs::remove_dir_all(path(name))))
                }
                Step::CatchUp => {
                    // Only for pacing: lets the server check for changes between steps.
                    std::thread::sleep(std::time::Duration::from_millis(12));
                    for uri in session.unclaimed_updates() {
                        held.insert(uri.clone(), session.text_or_miss(&uri));
                    }
                }
            }
        }

        // Read the expected text from a second server, so that the read cannot refresh the first.
        let mut oracle = scratch.serve();
        for uri in uris {
            let truth = oracle.text_or_miss(uri);
            if held[uri] != truth {
                session.follow(uri, truth.as_deref());
            }
        }
    }
}
