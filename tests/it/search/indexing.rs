//! `resourcery index`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::ranked;
use super::shared::{Shared, written};
use crate::harness::*;

/// Files that take several bulk requests.
fn many(shared: &Shared) {
    let words = String::from_iter((0..6000).map(|number| format!("w{number} ")));
    (0..200).for_each(|number| {
        shared.scratch.write(&format!("docs/{number}.md"), format!("tea {words}"))
    });
}

fn count(shared: &Shared, query: &str) -> usize {
    let answer = shared
        .scratch
        .serve()
        .json(&format!("search:///?q={query}&limit=1000&select=$.hits[*].title"));
    answer.as_array().unwrap().len()
}

#[test]
fn without_a_url_it_builds_the_embedded_index_for_a_later_server() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea")]);
    assert_has(scratch.run(&["index"]).err, "the embedded index");
    scratch.write("docs/b.md", "tea");
    eventually(|| scratch.run(&["index"]).err.contains(" 0 documents new"));
    assert_eq!(ranked(&mut scratch.serve(), "tea").len(), 2);
    assert_eq!(
        std::fs::read_dir(scratch.path(CACHES).join("resourcery/search")).unwrap().count(),
        2
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn only_what_changed_is_sent_and_what_is_gone_is_removed() {
    let section =
        |number: usize| format!("# Part {number}\n\n{}\n", "Steep the leaves. ".repeat(150));
    let long = String::from_iter((0..12).map(section));
    let shared =
        Shared::new("", &[("docs/a.md", "tea"), ("docs/b.md", "tea"), ("docs/long.md", &long)]);
    let Shared { scratch, proxy, .. } = &shared;
    assert_has(shared.index(), "3 documents new or changed, 0 removed");
    assert!(written(&proxy.asked(), "part") > 5);
    shared.index();
    assert_eq!(written(&proxy.asked(), "part"), 0);

    // A fresh checkout changes every file's time, but no text.
    scratch.save("docs/a.md", "tea");
    scratch.save("docs/long.md", &long.replace("Part 11", "Kettle!"));
    scratch.remove("docs/b.md");
    assert_has(shared.index(), "2 documents new or changed, 1 removed");
    assert_eq!(written(&proxy.asked(), "part"), 1);
    assert_eq!(ranked(&mut scratch.serve(), "tea kettle").len(), 2);

    let before = shared.documents();
    scratch.write("docs/long.md", "short");
    shared.index();
    assert_eq!((before > 6, shared.documents()), (true, 5));
    shared.configure("[sources.other]\nkind = 'files'\npath = 'docs/a.md'");
    shared.index();
    assert_eq!(shared.documents(), 3);
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_source_that_fails_keeps_its_documents_and_holds_back_only_a_rebuild() {
    let is_up = Arc::new(AtomicBool::new(true));
    let answers = is_up.clone();
    let api = Upstream::start(move |_| {
        answer(if answers.load(Ordering::SeqCst) { 200 } else { 500 }, "", "tea")
    });
    let config = format!(
        "[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/a'\nsearch = true\n[sources.new]\nkind = 'files'\npath = 'new'",
        api.url
    );
    let shared = Shared::new(&config, &[("docs/a.md", "tea"), ("new/a.md", "")]);
    shared.index();
    shared.scratch.rename("docs", "away");
    is_up.store(false, Ordering::SeqCst);
    for arguments in [&["index", "--rebuild"][..], &["index"]] {
        let run = shared.scratch.run(arguments);
        assert_eq!(run.code, 1);
        ["docs:/// could not be", "api:///a could not be"]
            .into_iter()
            .for_each(|part| assert_has(&run.err, part));
        shared.scratch.write("new/b.md", "tea");
    }
    shared.scratch.rename("away", "docs");
    is_up.store(true, Ordering::SeqCst);
    assert_eq!(count(&shared, "tea"), 3);
    assert_has(
        notices(&shared.scratch.serve().read("search:///?q=tea")),
        "the last `resourcery index` failed on it",
    );
    shared.scratch.run(&["index", "--rebuild"]).ok();
    assert_eq!(ranked(&mut shared.scratch.serve(), "tea").len(), 3);
}

#[test]
#[ignore = "needs OpenSearch"]
fn an_indexer_whose_config_lets_in_less_causes_no_false_nothing() {
    let shared = Shared::new("", &[("docs/a.md", "tea")]);
    shared.configure(&DOCS.replace("'docs'", "'${R_FOLDER}'"));
    let with_variable = |arguments: &[&str]| {
        let mut command = shared.scratch.command(arguments);
        command.env("R_FOLDER", "docs");
        command
    };
    let search = || Session::stdio(with_variable(&["serve"]), MODERN).json("search:///?q=tea");
    Run::of(&mut with_variable(&["index"])).ok();
    shared.index();
    assert_eq!(column(&search()["hits"], "uri"), ["docs:///a.md"]);
    shared.scratch.run(&["index", "--rebuild"]).ok();
    assert_eq!(search()["complete"], false);

    shared.configure(&format!("{DOCS}search = false"));
    shared.index();
    shared.configure(DOCS);
    assert_eq!(search(), json!({ "hits": [], "complete": false }));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_killed_run_is_resumed_and_servers_say_what_is_missing_meanwhile() {
    let (bulks, is_held) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(true)));
    let (seen, holds) = (bulks.clone(), is_held.clone());
    let shared = Shared::scripted("", &[], move |asked| {
        if !asked.target.contains("_bulk")
            || !holds.load(Ordering::SeqCst)
            || seen.load(Ordering::SeqCst) == 0
        {
            seen.fetch_add(
                usize::from(asked.target.contains("_bulk") && asked.body.len() > 500_000),
                Ordering::SeqCst,
            );
            return None;
        }
        // The request is cut off within a document.
        let lines = Vec::from_iter(asked.body.split_inclusive('\n'));
        OpenSearch::ok("POST", &asked.target, &lines[..lines.len() / 4 * 2].concat());
        seen.fetch_add(1, Ordering::SeqCst);
        eventually(|| !holds.load(Ordering::SeqCst));
        Some((500, String::new()))
    });
    many(&shared);
    let killed = Process::start(shared.scratch.command(&["index"]));
    eventually(|| bulks.load(Ordering::SeqCst) > 1);
    drop(killed);
    is_held.store(false, Ordering::SeqCst);
    let reply = shared.scratch.serve().read("search:///?q=tea");
    assert_has(notices(&reply), "is not up to date for docs:///");

    OpenSearch::ok("POST", &format!("/{}/_refresh", shared.cluster.name), "");
    let kept = shared.documents();
    shared.proxy.asked();
    shared.index();
    let asked = shared.proxy.asked();
    assert!(kept > 100 && written(&asked, "part") + kept <= shared.documents(), "{kept}");
    assert_eq!((count(&shared, "tea"), count(&shared, "w5999")), (200, 200));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_busy_cluster_is_asked_again_for_what_it_refused() {
    let turn = AtomicUsize::new(0);
    let shared = Shared::scripted("", &[], move |asked| {
        let lines = Vec::from_iter(asked.body.split_inclusive('\n'));
        match asked.target.contains("_bulk").then(|| turn.fetch_add(1, Ordering::SeqCst))? {
            0..=5 => Some((429, "{}".to_owned())),
            _ if asked.body.len() > 2_000_000 => Some((413, String::new())),
            // Every second document is refused.
            7..=12 if lines.len() > 2 => {
                let taken = String::from_iter(lines.chunks(2).step_by(2).flatten().copied());
                OpenSearch::ok("POST", &asked.target, &taken);
                let refused =
                    json!({ "status": 429, "error": { "type": "rejected_execution_exception" } });
                let outcomes =
                    [json!({ "status": 201 }), refused].map(|one| json!({ "index": one }));
                let items = Vec::from_iter(outcomes.iter().cycle().take(lines.len() / 2));
                Some((200, json!({ "errors": true, "items": items }).to_string()))
            }
            _ => None,
        }
    });
    many(&shared);
    shared.index();
    assert_has(shared.index(), " 0 documents new");
    assert_eq!(count(&shared, "tea"), 200);
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_document_that_is_refused_for_good_is_reported_and_sent_again_next_time() {
    let is_broken = Arc::new(AtomicBool::new(true));
    let breaks = is_broken.clone();
    let shared =
        Shared::scripted("", &[("docs/a.md", "tea"), ("docs/b.md", "tea mate")], move |asked| {
            let body = asked.body.replace(r#""body":["tea mate "#, r#""unmapped":["tea mate "#);
            breaks
                .load(Ordering::SeqCst)
                .then(|| OpenSearch::send(&asked.method, &asked.target, &body))
        });
    let run = shared.scratch.run(&["index"]);
    assert_eq!(run.code, 1);
    assert_has(run.err, "the cluster refused a document: strict_dynamic_mapping_exception");
    assert_has(
        notices(&shared.scratch.serve().read("search:///?q=tea")),
        "docs:/// could not be searched in full",
    );
    is_broken.store(false, Ordering::SeqCst);
    shared.index();
    assert_eq!(ranked(&mut shared.scratch.serve(), "tea").len(), 2);
    is_broken.store(true, Ordering::SeqCst);
    assert_has(shared.scratch.run(&["index", "--rebuild"]).err, "the old index stays in use");
    assert_eq!(ranked(&mut shared.scratch.serve(), "tea").len(), 2);
}

#[test]
#[ignore = "needs OpenSearch"]
fn searches_succeed_throughout_rebuilds_and_several_indexers_do_no_harm() {
    let shared = Shared::new("", &[]);
    (0..30).for_each(|number| shared.scratch.write(&format!("docs/{number}.md"), "tea"));
    let together = |commands: [&[&str]; 2]| {
        let all = commands.map(|arguments| Process::start(shared.scratch.command(arguments)));
        for (code, log) in all.map(|mut process| process.ended()) {
            assert_eq!(code, 0, "{log}");
        }
    };
    together([&["index"], &["index"]]);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let rebuilds = scope.spawn(|| {
            together([&["index", "--rebuild"], &["index", "--rebuild"]]);
            together([&["index", "--rebuild"], &["index"]]);
            is_done.store(true, Ordering::SeqCst);
        });
        let mut session = shared.scratch.serve();
        while !rebuilds.is_finished() {
            assert_eq!(ranked(&mut session, "tea").len(), 30);
        }
    });
    let indices = OpenSearch::ok("GET", &format!("/{}*", shared.cluster.name), "");
    assert_eq!((indices.as_object().unwrap().len(), shared.documents()), (1, 61));
}

#[test]
#[ignore = "needs OpenSearch"]
fn it_writes_only_to_its_own_indices_and_refuses_another() {
    for (suffix, as_alias) in [("", false), ("", true), ("-1", false)] {
        let shared = Shared::new("", &[("docs/a.md", "tea")]);
        let name = format!("{}{suffix}", shared.cluster.name);
        let (index, aliases) = match as_alias {
            true => (format!("{name}orders"), json!({ &name: {} })),
            false => (name.clone(), json!({})),
        };
        OpenSearch::ok("PUT", &format!("/{index}"), &json!({ "aliases": aliases }).to_string());
        let run = shared.scratch.run(&["index", "--rebuild"]);
        assert_eq!(run.code, 1);
        assert_has(run.err, "is an index that Resourcery did not make");
        assert!(shared.proxy.asked().iter().all(|asked| asked.method == "GET"));
        if suffix.is_empty() {
            assert_has(
                shared.scratch.serve().refusal("search:///?q=tea"),
                "end `url` in another name",
            );
        }
    }

    let shared = Shared::new("", &[("docs/a.md", "tea")]);
    shared.index();
    shared.scratch.run(&["index", "--rebuild"]).ok();
    for asked in shared.proxy.asked() {
        let is_own = asked.target.starts_with(&format!("/{}", shared.cluster.name));
        assert!(is_own || asked.target == "/_aliases", "{}", asked.target);
    }
    let url = format!("{}/{}-3", OpenSearch::url(), shared.cluster.name);
    Scratch::with(&format!("[search]\nurl = '{url}'"), &[]).run(&["index"]).ok();
    shared.index();
    assert_has(shared.scratch.run(&["index", "--rebuild"]).err, "belongs to another index");
}

#[test]
#[ignore = "needs OpenSearch"]
fn watch_follows_files_the_config_and_a_rebuild() {
    let shared = Shared::new("", &[("docs/a.md", "tea")]);
    let watch = Process::start(shared.scratch.command(&["index", "--watch"]));
    watch.wait_for_log("Watching");
    shared.scratch.write("docs/b.md", "tea");
    eventually(|| count(&shared, "tea") == 2);
    shared.scratch.run(&["index", "--rebuild"]).ok();
    shared.scratch.write("docs/c.md", "tea");
    eventually(|| count(&shared, "tea") == 3);
    shared.configure(&format!("{DOCS}exclude = 'b.md'"));
    eventually(|| shared.documents() == 5);
}
