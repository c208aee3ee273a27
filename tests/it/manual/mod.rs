//! The manual's examples and links. Every example runs, unless [`NOT_RUN`] says why it cannot.
//!
//! | Example | Test |
//! |---|---|
//! | A `console` block | Each `$` line prints what is shown below it, where `…` is any text. |
//! | An `sh` block | Each line succeeds. |
//! | A block marked `file=PATH` | It is appended to that file, for the examples after it. |
//! | A `toml` block | It starts a server. |
//! | A `rust` or `python` block | It is an excerpt of a file in [`QUOTED`]. |
//! | Any other block | It fails. |
//! | A URI in backticks | It can be read, and is not empty. |
//!
//! A page's examples run in order, in a copy of `examples/shop`.

mod page;
mod parameters;
#[cfg(unix)]
mod reader;

use page::{Example, Page};

use crate::harness::*;

/// How each example starts that these tests leave out, and why.
const NOT_RUN: [(&str, &str); 8] = [
    ("cargo install", "a release build; scripts/package runs it"),
    ("docker build", "needs Docker; the release workflow runs it"),
    ("export SEARCH_URL", "needs a cluster; examples.rs runs this indexer and these replicas"),
    ("CREATE ROLE", "is for the database's administrator, not for Resourcery"),
    ("api://APPLICATION_ID", "is a scope of Entra ID, not a resource"),
    ("notes://a", "is a made-up URI of a mounted server"),
    ("file:///a/b", "is a made-up URI of a mounted server"),
    ("extra:///", "is what such a URI becomes; mcp/addresses.rs tests those rules"),
];

/// Programs that other tests compile or run.
const QUOTED: [&str; 5] = [
    "src/lib.rs",
    "examples/live.rs",
    "examples/notes.py",
    "examples/orders.rs",
    "tests/it/team/library.rs",
];

/// The pages for users. Those for contributors show commands that build and measure.
fn manual() -> Vec<Page> {
    let for_contributors = ["architecture.md", "performance.md", "releasing.md"];
    let mut pages = Page::all();
    pages.retain(|page| !for_contributors.iter().any(|name| page.path.ends_with(name)));
    pages
}

fn examples_to_run(page: &Page) -> Vec<Example> {
    let mut examples = page.examples();
    examples.retain(|example| !NOT_RUN.iter().any(|(start, _)| example.text().starts_with(start)));
    examples
}

/// Whether `text` is `shown`, with any text in place of each `…`.
fn is_as_shown(text: &str, shown: &str) -> bool {
    let Some((start, later)) = shown.split_once('…') else { return text == shown };
    text.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| is_as_shown(end, later))
    })
}

#[test]
fn every_exception_is_still_needed() {
    let examples = Vec::from_iter(manual().iter().flat_map(Page::examples));
    for (start, reason) in NOT_RUN {
        let is_shown = examples.iter().any(|example| example.text().starts_with(start));
        assert!(is_shown, "no page shows `{start}`, which {reason}");
    }
}

#[test]
fn every_config_starts_a_server() {
    let mut count = 0;
    for page in manual() {
        for example in examples_to_run(&page) {
            let Example::Block { language, text: config, .. } = example else { continue };
            if language != "toml" {
                continue;
            }
            // An excerpt may name a source that its page has shown before.
            let known = if config.contains("[sources.db]") {
                ""
            } else {
                "\n[sources.db]\nkind = 'sql'\nurl = 'shop.db'"
            };
            let scratch = Scratch::with(&(config.clone() + known), &[]);
            let run = Run::of(scratch.command(&["serve"]).env("SUPPORT_TOKEN", "a-token"));
            assert_eq!(run.code, 0, "{:?}\n{config}\n{}", page.path, run.err);
            count += 1;
        }
    }
    assert!(count > 15);
}

#[test]
fn every_other_block_is_an_excerpt_of_a_program() {
    let plain = |code: &str| {
        Vec::from_iter(code.lines().map(|line| line.trim_start_matches("//!").trim())).join("\n")
    };
    let programs =
        QUOTED.map(|path| plain(&std::fs::read_to_string(repository().join(path)).unwrap()));
    for page in manual() {
        for example in examples_to_run(&page) {
            let Example::Block { language, file: None, text } = example else { continue };
            let excerpt = format!("…{}…", plain(&text).replace("\n…\n", "…"));
            let is_run = match language.as_str() {
                "console" | "sh" | "toml" => true,
                "python" | "rust" => programs.iter().any(|program| is_as_shown(program, &excerpt)),
                _ => false,
            };
            assert!(is_run, "{:?}: no test runs this block:\n{text}", page.path);
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for Page { path, text } in Page::all() {
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{path:?}: {link}");
            let text = std::fs::read_to_string(target).unwrap_or_default();
            let mut headings =
                text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
            assert!(
                wanted.is_empty() || headings.any(|(_, heading)| anchor(heading) == wanted),
                "{path:?}: {link}"
            );
        }
    }
}
