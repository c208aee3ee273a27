//! What becomes of a conversion whose process hangs or dies.

use std::process::Command;

use super::{GUIDE, shop};
use crate::harness::*;

fn children(session: &Session) -> Vec<String> {
    let parent = session.process().child.id().to_string();
    let child = |entry: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        (fields[1] == parent && fields[0] != "Z")
            .then(|| entry.file_name().to_string_lossy().into_owned())
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(child).collect()
}

fn signal(name: &str, process: &str) {
    Run::of(Command::new("sh").args(["-c", &format!("kill -{name} {process}")])).ok();
}

#[test]
fn a_hang_or_a_crash_costs_one_request_and_later_pages_need_no_conversion() {
    let scratch = shop("[limits]\ntimeout = '4s'");
    let mut session = scratch.serve();
    assert!(children(&session).is_empty());
    session.read(&format!("{GUIDE}?pages=1"));
    let hung = children(&session).remove(0);
    signal("STOP", &hung);
    assert_has(session.text(&format!("{GUIDE}?pages=2")), "airtight");
    assert_has(session.refusal("docs:///stock.xlsx?as=text"), "timed out");
    eventually(|| children(&session).is_empty());
    assert_has(session.text("docs:///stock.xlsx?as=text"), "Sencha");

    let doomed = children(&session).remove(0);
    signal("STOP", &doomed);
    scratch.write("docs/a.html", "<p>Still here");
    let id = session.send("resources/read", json!({ "uri": "docs:///a.html?as=text" }));
    session.read("docs:///logo.png");
    signal("KILL", &doomed);
    // Unless it died before it was given the job.
    let reply = session.wait_for(|message| message["id"] == id).to_string();
    assert!(reply.contains("its converter stopped") || reply.contains("Still here"), "{reply}");
    assert_eq!(session.text("docs:///a.html?as=text"), "Still here\n");
}
