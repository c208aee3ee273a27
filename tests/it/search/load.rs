//! Searches that take too long, or come too many at once.

use super::search_uri;
use crate::harness::*;

/// In random text, this pattern overflows the regex engine's state cache, so every byte is slow.
const COSTLY: &str = r"a\w{90}[^\w\s]";

/// A folder in which [`COSTLY`] takes minutes for the first file, and matches in the second.
fn slow_folder(extra_config: &str) -> Scratch {
    let mut state = 7u32;
    let letter = |at: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if at % 500 == 499 { b'\n' } else { b'a' + (state >> 31) as u8 }
    };
    let scratch = Scratch::with(
        &format!("{DOCS}{extra_config}"),
        &[("docs/z.md", &format!("{}!", "a".repeat(91)))],
    );
    scratch.write("docs/a.txt", Vec::from_iter((0..32 << 20).map(letter)));
    scratch
}

fn costly_search() -> Value {
    json!({ "uri": search_uri(COSTLY, None, Some("regex"), None) })
}

/// Waits until the work has begun.
fn wait_until_busy(process: &Process) {
    let before = process.cpu_ticks();
    eventually(|| process.cpu_ticks() > before + 150);
}

#[test]
fn a_file_that_takes_too_long_is_named_and_the_next_part_goes_on_after_it() {
    let scratch = slow_folder("[limits]\ntimeout = '8s'");
    let mut session = scratch.serve();
    let first = session.call("resources/read", costly_search())["contents"].take();
    assert_has(notices(&first), "ran out of time");
    assert_has(notices(&first), "docs:///a.txt was skipped: it takes too long");
    session.process().wait_until_idle();
    assert_eq!(column(&session.json(&next_uri(&first).unwrap())["hits"], "uri"), ["docs:///z.md"]);
}

#[test]
fn a_cancelled_search_stops_using_the_cpu() {
    let scratch = slow_folder("[limits]\ntimeout = '10m'");
    let mut session = scratch.serve();
    let id = session.send("resources/read", costly_search());
    wait_until_busy(session.process());
    session.notify("notifications/cancelled", json!({ "requestId": id }));
    session.text("docs:///z.md");
    let before = session.process().cpu_ticks();
    session.process().wait_until_idle();
    assert!(session.process().cpu_ticks() - before < 100);
}

#[test]
fn many_searches_of_one_caller_take_few_threads_and_leave_room_for_another() {
    let token = |name| format!("[[auth.tokens]]\nname = '{name}'\ntoken = '{name}-token'\n");
    let scratch =
        slow_folder(&format!("[limits]\ntimeout = '10m'\n{}{}", token("greedy"), token("modest")));
    let server = scratch.listen();
    let threads =
        || std::fs::read_dir(format!("/proc/{}/task", server.process.child.id())).unwrap().count();
    let idle = threads();
    for _ in 0..30 {
        let request =
            stateless(&server.url, "resources/read", costly_search()).bearer_auth("greedy-token");
        std::thread::spawn(move || request.send().and_then(|response| response.text()));
    }
    wait_until_busy(&server.process);
    let mut modest = Session::http_as(&server.url, MODERN, Some("modest-token"));
    assert_has(modest.text("docs:///z.md"), "a!");
    assert_eq!(
        column(&modest.json("search:///?q=a!&mode=literal&in=docs:///z.md")["hits"], "uri"),
        ["docs:///z.md"]
    );
    let cores = std::thread::available_parallelism().unwrap().get();
    assert!(threads() < idle + 20 + 2 * cores, "{} threads, from {idle}", threads());
}
