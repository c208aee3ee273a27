//! Commits, branches and tags as tables.

use super::Repo;
use super::gaps::with_commits;
use crate::harness::*;

#[test]
#[ignore = "needs git"]
fn a_question_covers_all_of_history_before_any_limit() {
    let repo = with_commits(10_050);
    let mut session = repo.serve("repo", "");
    for (query, answer) in [
        ("columns=author,count()", json!([{ "author": "T", "count()": 10_050 }])),
        ("columns=author,count()&limit=1", json!([{ "author": "T", "count()": 10_050 }])),
        ("columns=count()&message=change 1.$", json!([{ "count()": 10 }])),
        ("columns=count()&where=date.lt.2023-11-14T22:13:50Z", json!([{ "count()": 30 }])),
        ("columns=subject&order=date&limit=1", json!([{ "subject": "Change 0" }])),
        ("columns=subject&where=subject.like.* 3", json!([{ "subject": "Change 3" }])),
    ] {
        let contents = session.read(&format!("git:///commits?{query}"));
        let text = contents[0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), answer, "{query}");
        assert_eq!(notices(&contents), "", "{query}");
    }
    assert_eq!(session.json("git:///commits?as=stats")["rows"], 10_050);
    assert_eq!(session.parts("git:///commits?as=csv").concat().matches("Change").count(), 10_050);
    assert_eq!(session.text("git:///commits?as=csv&limit=3").lines().count(), 4);
    let count = session.json(r#"query:///?sql=SELECT count(*) n FROM "git:///commits""#);
    assert_eq!(count, json!([{ "n": 10_050 }]));

    let hash = repo.git("rev-parse HEAD");
    assert_eq!(
        session.text("git:///commits?limit=1"),
        format!(
            r#"[{{"hash":"{hash}","author":"T","date":"2023-11-15T01:00:49+00:00","subject":"Change 10049","uri":"git:///commits/{hash}"}}]"#
        )
    );
}

#[test]
#[ignore = "needs git"]
fn parts_hold_each_commit_once_even_if_one_is_added() {
    let repo = with_commits(300);
    let mut session = repo.serve("repo", "[limits]\nread = '4 KiB'");
    for (query, arguments) in [("columns=hash", "HEAD"), ("limit=200", "-200 HEAD")] {
        let parts = session.parts(&format!("git:///commits?{query}"));
        let hashes = |part: &String| column(&serde_json::from_str(part).unwrap(), "hash");
        let hashes = Vec::from_iter(parts.iter().flat_map(hashes));
        assert_eq!(hashes.join("\n"), repo.git(&format!("rev-list {arguments}")));
    }
    let next = next_uri(&session.read("git:///commits?columns=hash")).unwrap();
    let before = session.parts(&next);
    repo.commit("Later");
    assert_eq!(session.parts(&next), before);
}

#[test]
#[ignore = "needs git"]
fn an_alias_gives_no_more_commits_than_it_lists() {
    let repo = with_commits(16);
    let alias = |(name, query): (&str, &str)| {
        format!("[[resources]]\nuri = '{name}://'\nfrom = 'git:///commits{query}'\n")
    };
    let aliases = [("ten", ""), ("three", "?limit=3"), ("all", "?columns=subject")];
    let mut session = repo.serve("repo", &aliases.map(alias).concat());
    for (name, count) in [("ten", 10), ("three", 3), ("all", 16)] {
        let answer = json!([{ "count()": count }]);
        assert_eq!(session.json(&format!("{name}://?columns=count()")), answer);
        let sql = format!(r#"query:///?sql=SELECT count() FROM "{name}://""#);
        assert_eq!(session.json(&sql), answer);
    }
    assert_has(notices(&session.read("ten://?columns=count()")), "Only the latest 10");
}

#[test]
#[ignore = "needs git"]
fn branches_and_tags_are_tables() {
    let repo = Repo::new();
    repo.commit("Start");
    let mut session = repo.serve("repo", "");
    assert_eq!(session.json("git:///tags?order=-date"), json!([]));
    for name in ["1.10", "1.1", "1.9"] {
        repo.commit(name);
        repo.git(&format!("tag {name}"));
        repo.git(&format!("branch b{name}"));
    }
    assert_eq!(column(&session.json("git:///tags?order=-date"), "name"), ["1.9", "1.1", "1.10"]);
    assert_eq!(column(&session.json("git:///tags?where=name.eq.1.1"), "name"), ["1.1"]);
    let others = session.json("git:///branches?where=current.eq.false&order=-date&limit=2");
    assert_eq!(column(&others, "name"), ["b1.9", "b1.1"]);
    assert_eq!(others[0]["remote"], false);
}
