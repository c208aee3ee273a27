//! Files and streams that overlap in time.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const TWO: &str = "[sources.logs]\nkind = 'logs'\ntimezone = 'UTC'\n\
    streams = { api = 'logs/api*', web = 'logs/web.log' }\n";
const START: i64 = 1_705_276_800;

fn line(second: i64, text: &str) -> String {
    format!("{} {text}\n", Timestamp::from_second(START + second).unwrap())
}

fn joined<'a>(entries: impl Iterator<Item = &'a (i64, &'static str, String)>) -> String {
    entries.map(|(.., text)| text.as_str()).collect()
}

#[test]
fn overlapping_files_read_as_their_sorted_entries() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let scratch = Scratch::with(&format!("limits.read = '300 KiB'\n{TWO}"), &[]);
    let mut all = Vec::new();
    // Writers of different speeds, one of which has been rotated. Many times are equal.
    for (stream, file, mut second, count, pause) in [
        ("api", "api-a.log.1.gz", 0, 2000, 3),
        ("api", "api-b.log", 500, 300, 40),
        ("api", "api-a.log", 4100, 9000, 2),
        ("web", "web.log", 1000, 12_000, 2),
    ] {
        let first = all.len();
        for number in 0..count {
            let text = match random.random_range(0..50) {
                0 => format!("ERROR {file} {number}\nBadError: x\n{}", "  at a.b\n".repeat(20)),
                _ => format!("INFO {file} {number:060}"),
            };
            all.push((second, stream, line(second, text.trim_end())));
            second += random.random_range(0..pause);
        }
        let text = joined(all[first..].iter());
        let bytes = if file.ends_with(".gz") { gzip(&text) } else { text.into_bytes() };
        scratch.write(&format!("logs/{file}"), bytes);
    }
    all.sort_by_key(|(second, ..)| *second);
    let mut session = scratch.serve();

    for (name, wanted) in [("*", &["api", "web"][..]), ("api", &["api"])] {
        let own = || all.iter().filter(|(_, stream, _)| wanted.contains(stream));
        let mut read = |query: &str| session.parts(&format!("logs:///{name}?{query}")).concat();
        let (whole, errors) = (joined(own()), joined(own().filter(|one| one.2.contains("ERROR"))));
        assert!(read("") == whole, "{name}");
        assert!(read("level=error") == errors, "{name}");
        for (query, text, count) in
            [("", &whole, 7), ("", &whole, 15_000), ("level=error&", &errors, 900)]
        {
            let lines = Vec::from_iter(text.split_inclusive('\n'));
            let expected = lines[lines.len() - count..].concat();
            assert!(read(&format!("{query}tail={count}")) == expected, "{name} {count}");
        }
        let window = joined(own().filter(|(second, ..)| (1200..4200).contains(second)));
        assert!(read("since=2024-01-15T00:20&until=2024-01-15T01:10") == window, "{name}");
        let streams = Vec::from_iter(own().map(|(_, stream, _)| *stream));
        assert!(read("columns=stream&as=csv").lines().skip(1).eq(streams), "{name}");
    }
}

#[test]
fn large_overlapping_files_are_searched_by_time() {
    let entries = |text: &str, offset: i64| {
        Vec::from_iter((0..100_000).map(|n| line(2 * n + offset, &format!("INFO {text} {n:070}"))))
    };
    let (api, web) = (entries("api", 0), entries("web", 1));
    let files = [("logs/api.log", &*api.concat()), ("logs/web.log", &web.concat())];
    let scratch = Scratch::with(TWO, &files);
    let mut session = scratch.serve();
    let between = |numbers: std::ops::Range<usize>| {
        String::from_iter(numbers.flat_map(|n| [&*api[n], &web[n]]))
    };
    assert_eq!(session.text("logs:///*/2024-01-16?until=00:01"), between(43_200..43_230));
    assert_eq!(session.text("logs:///*?tail=4"), between(99_998..100_000));
    assert_eq!(session.text("logs:///*?grep=web 0*99999$"), format!("200000:{}", web[99_999]));
}

#[test]
fn a_file_keeps_its_own_order_and_one_without_times_is_named() {
    let api = [line(5, "INFO a"), line(1, "INFO b"), line(9, "INFO c")];
    let web = [line(3, "INFO d"), line(7, "INFO e")];
    let files = [("logs/api.log", &*api.concat()), ("logs/web.log", &web.concat())];
    let config =
        TWO.replace(" }", ", all = 'logs/web*', new = 'logs/new.log', raw = 'logs/raw.log' }");
    let scratch = Scratch::with(&config, &files);
    scratch.write("logs/raw.log", "no time");
    let contents = scratch.serve().read("logs:///*");
    assert_eq!(
        contents[0]["text"],
        ["no time\n", &web[0], &api[0], &api[1], &web[1], &api[2]].concat()
    );
    assert_has(notices(&contents), "No time can be read in raw.log, so that is not interleaved");
    assert_has(notices(&contents), "The stream `new` has no file");
}

#[test]
fn a_star_is_the_streams_that_the_caller_may_read() {
    let team = "[[resources]]\nuri = 'team://errors'\nfrom = 'logs:///*?level=error'\n\
        [[auth.tokens]]\nname = 'a'\ntoken = 'a-token'\nallow = ['logs:///web', 'logs:///api/2024-01-15']\n\
        [[auth.tokens]]\nname = 'b'\ntoken = 'b-token'\nallow = ['team://**']";
    let (api, web) = (line(1, "ERROR api"), line(2, "ERROR web"));
    let scratch =
        Scratch::with(&format!("{TWO}{team}"), &[("logs/api.log", &api), ("logs/web.log", &web)]);
    let server = scratch.listen();
    let [mut a, mut b] =
        ["a-token", "b-token"].map(|token| Session::http_as(&server.url, MODERN, Some(token)));
    assert_eq!(a.text("logs:///*"), web);
    assert_eq!(a.text("logs:///%2A?columns=stream,count()"), r#"[{"stream":"web","count()":1}]"#);
    assert_eq!(a.text("logs:///*/2024-01-15"), api);
    a.miss("logs:///*/2024-01-16");
    b.miss("logs:///*?since=soon");
    assert_eq!(b.text("team://errors"), [api, web].concat());
    assert_eq!(column(&b.json("team://errors?columns=stream"), "stream"), ["api", "web"]);
}

#[test]
fn a_stream_that_is_named_with_a_star_wins() {
    let files = [("logs/api.log", SLOW), ("logs/web.log", NEWEST)];
    let scratch = Scratch::with(&TWO.replace("web =", "'*' ="), &files);
    assert_eq!(scratch.serve().text("logs:///*"), NEWEST);
}

#[test]
fn a_timeline_of_streams_can_be_subscribed_to() {
    let scratch = Scratch::with(TWO, &[("logs/api.log", &line(5, "INFO a"))]);
    let (mut session, last, count) =
        (scratch.serve(), "logs:///*?tail=2", "logs:///*?columns=count()");
    session.subscribe(&[last, count]);
    scratch.write("logs/web.log", line(3, "INFO b"));
    session.follow(last, Some(&[line(3, "INFO b"), line(5, "INFO a")].concat()));
    session.follow(count, Some(r#"[{"count()":2}]"#));
}

#[test]
fn one_wrong_clock_moves_only_its_own_entry() {
    let entries = |name: &str, seconds: std::ops::Range<i64>| {
        Vec::from_iter(seconds.map(|second| line(second, &format!("INFO {name} {second:0200}"))))
    };
    for wrong in [-1_000_000_000, 100_000_000] {
        let (mut api, web) = (entries("api", 0..3000), entries("web", 0..2500));
        api[2400] = line(wrong, "INFO wrong");
        api.push(line(wrong, "INFO last"));
        let scratch =
            Scratch::with(TWO, &[("logs/api.log", &api.concat()), ("logs/web.log", &web.concat())]);
        let mut session = scratch.serve();
        assert_eq!(session.text("logs:///*?tail=400"), api[2601..].concat());
        assert!(
            session
                .parts("logs:///*")
                .concat()
                .ends_with(&[&*web[2499], &api[2500..].concat()].concat())
        );
    }
}

#[test]
fn compressed_files_of_several_writers_all_count() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let scratch = Scratch::with(TWO, &[]);
    for node in 1..=2 {
        let entry = |n: i64| line(node + n, &format!("INFO {:x}", random.random::<u128>()));
        scratch.write(
            &format!("logs/api{node}.log.gz"),
            gzip(String::from_iter((0..30_000).map(entry))),
        );
    }
    let count = scratch.serve().text("logs:///api?since=2024-01-15T08:00&columns=count()");
    assert_eq!(count, r#"[{"count()":2403}]"#);
}

#[test]
fn a_private_key_stays_masked_between_other_entries() {
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let entry =
        |second: i64, text: &str| format!("{}\n", json!({ "time": START + second, "msg": text }));
    let api = [entry(0, "-----BEGIN PRIVATE KEY-----"), entry(1, key), entry(3, key)].concat();
    let web = line(2, "ERROR boom\n  at a\n  at b\n  at c");
    let scratch = Scratch::with(TWO, &[("logs/api.log", &api), ("logs/web.log", &web)]);
    for uri in ["logs:///*", "logs:///*?limit=9", "logs:///api?since=2024-01-15T00:00:02"] {
        assert_lacks(scratch.serve().text(uri), key);
    }
}

#[test]
fn a_quiet_file_may_grow_between_parts() {
    let api = String::from_iter((0..200).map(|second| line(second, "INFO api")));
    let files = [("logs/api.log", &*api), ("logs/web.log", &line(0, "INFO web"))];
    let scratch = Scratch::with(&format!("limits.read = 500\n{TWO}"), &files);
    let web = std::fs::File::options().write(true).open(scratch.path("logs/web.log")).unwrap();
    web.set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut session = scratch.serve();
    let first = session.read("logs:///*?columns=stream&as=csv");
    scratch.append("logs/web.log", &line(300, "INFO web"));
    let rest = session.parts(&next_uri(&first).unwrap()).concat();
    assert_eq!((first[0]["text"].as_str().unwrap().to_owned() + &rest).lines().count(), 202);
}

#[test]
fn filtered_parts_join_while_the_log_grows_but_not_after_an_edit() {
    let entry = |second| line(second, ["INFO sent", "WARN slow"][second as usize % 2]);
    let (all, kept) = ((0..24_000).map(entry), (1..24_000).step_by(2).map(entry));
    let (all, kept) = (String::from_iter(all), String::from_iter(kept));
    let files = [("logs/api.log", all.trim_end()), ("logs/web.log", &line(0, "INFO web"))];
    let scratch = Scratch::with(&format!("limits.read = '100 KiB'\n{TWO}"), &files);
    let mut session = scratch.serve();
    let uri = "logs:///*?level=warn";
    assert!(session.parts(uri).concat() == kept.trim_end());

    let first = session.read(uri);
    let (start, next) = (first[0]["text"].as_str().unwrap(), next_uri(&first).unwrap());
    scratch.append("logs/web.log", &line(1, "INFO web"));
    assert!(start.to_owned() + &session.parts(&next).concat() == kept.trim_end());

    // The file keeps its size and its first line.
    scratch.write("logs/api.log", all.trim_end().replacen("slow", "late", 1));
    assert_has(session.refusal(&next), "changed");
}
