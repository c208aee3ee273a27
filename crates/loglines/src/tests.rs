//! Reads the sample of every row, and lines that need no row.

use jiff::Timestamp;
use proptest::prelude::*;

use crate::formats::{LINES, TIME, TIMES};
use crate::keys::KEYS;
use crate::level::Level::{self, Debug, Error, Fatal, Info, Notice, Warn};
use crate::line::Format;
use crate::pattern::Patterns;
use crate::zone::Zone;
use crate::{FieldValue, Layout, Splitter};

const SAMPLE_TIME: &str = "2024-01-15T09:30:00Z";

/// Parses `line` at UTC+1, as part of a file last modified on 2024-02-01.
fn parse_line(line: &str, format: Option<&str>) -> (Option<String>, Option<Level>) {
    let format = Format::new(Zone::named("+01:00").unwrap(), format.map(Into::into)).unwrap();
    let info =
        format.line_parser("2024-02-01T00:00:00Z".parse().unwrap()).parse(line.as_bytes(), true);
    (info.time.map(|time| format!("{time:.0}")), info.level)
}

/// Whether `pattern` matches at the start of `text`, or if `is_anywhere`, at any offset.
fn is_match(pattern: &'static str, codes: &'static str, text: &str, is_anywhere: bool) -> bool {
    let patterns = Patterns::new([(pattern, codes, ())].into_iter());
    let starts = 0..if is_anywhere { text.len() } else { 1 };
    starts.into_iter().any(|start| patterns.find(&text.as_bytes()[start..]).is_some())
}

#[test]
fn every_row_reads_its_sample() {
    let time = Some(SAMPLE_TIME.to_owned());
    for (pattern, sample) in TIMES {
        assert!(is_match(pattern, "", sample, false), "{sample}");
        for line in [format!("{sample} WARN x"), format!("WARN [{sample}] x")] {
            assert_eq!(parse_line(&line, None), (time.clone(), Some(Warn)), "{line}");
        }
    }
    for row in LINES {
        let ((level, sample), pattern) = (row.sample, row.pattern.trim_start_matches(TIME));
        assert!(is_match(pattern, row.codes, sample, pattern != row.pattern), "{sample}");
        let has_time = sample.contains("30:00") || sample.contains("1705311000");
        assert_eq!(
            parse_line(sample, None),
            (time.clone().filter(|_| has_time), level),
            "{sample}"
        );
    }
    for (level, sample) in KEYS.iter().map(|key| key.sample) {
        assert_eq!(parse_line(sample, None), (time.clone(), Some(level)), "{sample}");
    }
}

#[test]
fn a_written_zone_counts() {
    for line in [
        "2024-01-15 11:30:00 EET x",
        "2024-01-15 04:30:00EST",
        "2024-01-15 11:30:00 (EET) x",
        "2024-01-15 09:30:00 [UTC] x",
        "2024-01-15 09:30:00 Z x",
        "2024-01-15 15:00:00 UTC+5:30 x",
        "2024-01-15 12:30:00 +03 x",
        "2024-01-15 09:30:00.1234567890123Z",
        "2024-01-15 11:30:00.5 +0200 EET",
        "Jan 15 18:30:00 JST: x",
        "Mon Jan 15 11:30:00 2024 +0200",
        "Mon, 15 Jan 2024 09:30:00 GMT",
        "[15-Jan-2024 04:30:00 America/New_York] x",
        // These are no zones.
        "2024-01-15 10:30:00 GET /",
        "2024-01-15 10:30:00 ESTABLISHED",
        "2024-01-15 10:30:00 src/main.rs",
        "Jan 15 10:30:00 EST-2 app: x",
    ] {
        assert_eq!(parse_line(line, None).0.as_deref(), Some(SAMPLE_TIME), "{line}");
    }
    let custom = parse_line("01/15/2024 04:30 EST x", Some("%m/%d/%Y %H:%M"));
    assert_eq!(custom.0.as_deref(), Some(SAMPLE_TIME));
}

#[test]
fn time_format_overrules_a_row() {
    let (time, level) = parse_line("15/01/24 10:30:00 WARN Shop: x", Some("%d/%m/%y %T"));
    assert_eq!((time.as_deref(), level), (Some(SAMPLE_TIME), Some(Warn)));
}

#[test]
fn prefixes_are_taken_off_only_so_deep() {
    let line = format!("{}{{\"level\":50}}", "2024-01-15T09:30:00Z ".repeat(50_000));
    assert_eq!(parse_line(&line, None).1, None);
}

#[test]
fn reads_the_times_and_levels_of_real_logs() {
    for (line, level) in [
        ("2024-01-15T09:30:00.123456Z  INFO shop: an error page", Some(Info)),
        ("2024-01-15T04:30:00-05:00\terror\tmain.go:1", Some(Error)),
        ("2024-01-15 10:30:00,123 [main] WARN  c.e.App - slow", Some(Warn)),
        ("2024-01-15 10:30:00,123 - app - CRITICAL - down", Some(Fatal)),
        ("2024-01-15 09:30:00.000 UTC [77] ERROR:  syntax", Some(Error)),
        ("[2024-01-15 10:30:00] production.DEBUG: x", Some(Debug)),
        ("E, [2024-01-15T10:30:00.1 #1] ERROR -- : x", Some(Error)),
        ("web-1  | WARN 2024-01-15 10:30:00 x", Some(Warn)),
        ("2024/01/15 10:30:00 [error] 7#7: *1 open() failed", Some(Error)),
        ("[Mon Jan 15 10:30:00.123456 2024] [core:warn] [pid 1] x", Some(Warn)),
        (r#"::1 - alex [15/Jan/2024:02:30:00 -0700] "GET /error HTTP/1.1" 200 5"#, Some(Info)),
        (r#"10.0.0.1 - - [15/Jan/2024:09:30:00 +0000] "GET / HTTP/1.1" 502 5"#, Some(Error)),
        ("Jan 15 10:30:00 host sshd[1]: error: no such user", Some(Error)),
        ("2024-01-15 10:30:00 job finished with 0 ERROR lines", None),
        ("[Mon Jan 15 10:30:00.123456 2024] [rewrite:trace3] [pid 1] x", Some(Level::Trace)),
        ("Jan 15 10:30:00 host app: showed an error page", None),
        ("<34>1 2024-01-15T09:30:00Z host su - x", Some(Fatal)),
        (r#"msg="a level=error b" level=warning time="2024-01-15T09:30:00Z""#, Some(Warn)),
        (
            r#"level=error ts=2024-01-15T09:30:00Z msg="no INFO since [2020-01-01T00:00:00Z]""#,
            Some(Error),
        ),
        (r#"2024-01-15T09:30:00Z level=error msg="no INFO here""#, Some(Error)),
        ("[2024-01-15 10:30:00,123: ERROR/ForkPoolWorker-1] x", Some(Error)),
        ("2024-01-15 10:30:00,123 [uvicorn.error] INFO x", Some(Info)),
        ("FATA[2024-01-15T09:30:00Z] x", Some(Fatal)),
        ("\x1b[2m2024-01-15T09:30:00Z\x1b[0m \x1b[1;31mERROR\x1b[0m x", Some(Error)),
        (
            r#"{"log":"ERROR boom\n","stream":"stderr","time":"2024-01-15T09:30:00.1Z"}"#,
            Some(Error),
        ),
        ("2024-01-15T10:30:00.123+01:00  INFO 77 --- [main] c.e.Shop : Spring", Some(Info)),
        ("15-Jan-2024 10:30:00.123 SEVERE [main] o.a.c.Tomcat.start failed", Some(Error)),
        ("[2024-01-15T10:30:00,123][WARN ][o.e.c.Elasticsearch] [n1] x", Some(Warn)),
        ("INFO  [2024-01-15 10:30:00,123] io.dropwizard.Server: x", Some(Info)),
        ("[2024-01-15T09:30:00.123+0000][0.004s][info][gc] Using G1", Some(Info)),
        ("Jan-15 10:30:00.123 [main] DEBUG nextflow.Session - x", Some(Debug)),
        ("2024-01-15 10:30:00.123 +01:00 [WRN] Serilog", Some(Warn)),
        ("2024-01-15 10:30:00.1234|ERROR|Shop.NLog|x", Some(Error)),
        ("[2024-01-15 09:30:00 +0000] [7] [CRITICAL] WORKER TIMEOUT", Some(Fatal)),
        ("[15-Jan-2024 09:30:00 UTC] PHP Warning:  x", Some(Warn)),
        ("[15-Jan-2024 10:30:00] NOTICE: fpm is running", Some(Notice)),
        ("[2024-01-15T09:30:00Z WARN  shop::env_logger] x", Some(Warn)),
        ("[2024-01-15 10:30:00.123] [spdlog] [critical] x", Some(Fatal)),
        ("[2024/01/15 10:30:00] [ warn] [fluent-bit] x", Some(Warn)),
        ("[7] 2024/01/15 10:30:00.000123 [ERR] NATS", Some(Error)),
        ("[Jan 15 10:30:00] WARNING[77] asterisk.c: x", Some(Warn)),
        ("2024-01-15 10:30:00.000123+01:00 [notice] <0.44.0> RabbitMQ", Some(Notice)),
        ("2024-01-15  9:30:00 UTC 0 [Warning] MariaDB", Some(Warn)),
        ("# Time: 2024-01-15T09:30:00.000123Z", None),
        ("2024-01-15 10:30:00 status installed dpkg:amd64 1.22", None),
        ("[ERROR]\t2024-01-15T09:30:00.123Z\t1a2b\tLambda", Some(Error)),
        ("2024-01-15T09:30:00.1Z stderr F E0115 10:30:00.000123 1 a.go:9] x", Some(Error)),
        ("cache-1  | 1:M 15 Jan 2024 10:30:00.123 # slow", Some(Warn)),
        (
            "Jan 15 10:30:00 lb haproxy[7]: ::1:4711 [15/Jan/2024:10:30:00.1] a b/c 0/0/1/2/3 404 9",
            Some(Warn),
        ),
        (r#"{"@timestamp":"2024-01-15T09:30:00Z","log":{"level":"warn"}}"#, Some(Warn)),
        (r#"{"status":500,"PRIORITY":1,"t":1705311000,"level":"info"}"#, Some(Info)),
        (
            r#"{"a":{"level":"fatal"},"@timestamp":"2024-01-15T09:30:00Z","severity":"INFO","m":"cut"#,
            Some(Info),
        ),
    ] {
        assert_eq!(parse_line(line, None), (Some("2024-01-15T09:30:00Z".into()), level), "{line}");
    }
    assert_eq!(parse_line("Dec  3 01:00:00 host x", None).0.unwrap(), "2023-12-03T00:00:00Z");
    assert_eq!(
        parse_line("[15.01.2024 10:30] x", Some("%d.%m.%Y %H:%M")).0.unwrap(),
        "2024-01-15T09:30:00Z"
    );
}

#[test]
fn a_stack_trace_starts_no_entry() {
    for line in [
        "\tat a.b.Error(Error.java:1)",
        "Error: boom",
        "a.BadException: 2019-03-01 10:00:00 is no date",
        "Invalid value [2019-03-01T10:00:00Z]",
        "java.lang.Error: x",
        "Traceback (most recent call last):",
        "Caused by: late since 2024-01-15 10:30:00",
        r#"{"status":500,"error":"Internal Server Error"}"#,
        r#"Response: {"time":"2019-03-01T10:00:00Z","level":"error"}"#,
        "error: could not compile",
        "12 | let level = 1;",
        "E       assert 1 == 2",
        "ValueError: got the status ERROR",
    ] {
        assert_eq!(parse_line(line, None), (None, None), "{line}");
    }
}

/// The message of `line`, and its fields that do not repeat its time, level or message.
fn take_apart(line: &str) -> (String, String) {
    let (format, mut fields) = (Format::in_zone(Zone::utc()), Vec::new());
    let mut add = |field: crate::Field| {
        let value = match field.value {
            FieldValue::Text(text) | FieldValue::Json(text) => text.to_owned(),
            FieldValue::Integer(number) => format!("#{number}"),
        };
        fields.extend((!field.is_repeat).then(|| format!("{}={value}", field.name)));
    };
    let parser = format.line_parser(Timestamp::constant(1_706_745_600, 0));
    let (message, _) = parser.message(line, true, Some(&mut add));
    assert_eq!(message, parser.message(line, true, None).0);
    (message.into_owned(), fields.join("|"))
}

#[test]
fn the_message_follows_the_time_and_the_level() {
    for (line, message) in [
        ("2024-01-15T09:30:00Z ERROR checkout failed", "checkout failed"),
        ("2024-01-15 10:30:00,123 [main] WARN  c.e.App - slow", "c.e.App - slow"),
        ("2024-01-15 10:30:00,123 - app - CRITICAL - down", "down"),
        ("2024-01-15 10:30:00.123 | INFO     | shop:pay:7 - paid", "shop:pay:7 - paid"),
        ("[2024-01-15 10:30:00] production.DEBUG: x", "x"),
        ("E, [2024-01-15T10:30:00.1 #1] ERROR -- : x", "x"),
        ("WARN [2024-01-15 10:30:00] größer", "größer"),
        ("2024-01-15 09:30:00.000 UTC [77] ERROR:  syntax", "syntax"),
        ("E0115 10:30:00.000123       1 sync.go:40] lost", "sync.go:40] lost"),
        ("1:M 15 Jan 2024 10:30:00.123 # lost", "lost"),
        ("[2024-01-15 10:30:00,123: ERROR/Worker-1] x", "x"),
        ("ERROR:root:boom", "root:boom"),
        ("\x1b[2m2024-01-15T09:30:00Z\x1b[0m \x1b[1;31mERROR\x1b[0m x", "x"),
        (r#"time=2024-01-15T09:30:00Z level=warn msg="a \"b\"""#, r#"a "b""#),
        (r#"{"ts":1705311000,"level":"info","msg":"a\nb\n"}"#, "a\nb"),
        (r#"{"log":"2024-01-15 10:30:00 ERROR boom\n","time":"2024-01-15T09:30:00Z"}"#, "boom"),
        (r#"2024-01-15T09:30:00.1Z stdout F {"level":"warn","message":"x"}"#, "x"),
        ("2024-01-15T09:30:00.123Z 2024-01-15 10:30:00,123 WARN x", "x"),
        ("Jan 15, 2024 10:30:00 AM shop.Cart add\r\nSEVERE: lost\n\tat a", "lost"),
        (r#"{"event":"paid","level":"info"}"#, "paid"),
        (r#"{"event":"order","msg":"paid"}"#, "paid"),
        (r#"{"level":"INFO","fields":{"message":"paid"}}"#, "paid"),
        (" 2024-01-15 10:30:00 INFO padded", "padded"),
        // Nothing of these is a header.
        ("panic: runtime error", "panic: runtime error"),
        ("Jan 15 10:30:00 host sshd[1]: error: no such user", "host sshd[1]: error: no such user"),
        ("2024-01-15 10:30:00 Error opening a file", "Error opening a file"),
        ("2024-01-15 10:30:00 the disk has ERROR 5", "the disk has ERROR 5"),
        ("2024-01-15 10:30:00 INFO sent msg=7", "sent msg=7"),
        (r#"{"time":1705311000,"path":"/"}"#, r#"{"time":1705311000,"path":"/"}"#),
        ("- plain text", "- plain text"),
    ] {
        assert_eq!(take_apart(line).0, message, "{line}");
    }
}

#[test]
fn fields_come_from_json_pairs_and_positions() {
    for (line, fields) in [
        (
            r#"{"ts":1705311000,"level":30,"msg":"x","a":{"b":1},"time":"5ms"}"#,
            r#"a={"b":1}|time="5ms""#,
        ),
        (r#"{"log":"ERROR lost user=7\n","time":"2024-01-15T09:30:00Z"}"#, "user=7"),
        (r#"ts=2024-01-15T09:30:00Z level=warn msg="a b=c" err="no \"x\"" n="#, r#"err=no "x"|n="#),
        ("2024-01-15T09:30:00Z\tINFO\tpaid\t{\"sum\": 5}", "sum=5"),
        (r#"{"level":"AUDIT","msg":"x"}"#, r#"level="AUDIT""#),
        ("2024-01-15T09:30:00Z INFO user='a b' n=1", "user=a b|n=1"),
        ("2024-01-15T09:30:00Z WARN low (sku=M-1, level=3) at /a?b=c x==y", "sku=M-1|level=3"),
        (
            "2024-01-15T09:30:00Z INFO user=ann,db=shop ids=1,2 f=g(1)",
            "user=ann|db=shop|ids=1,2|f=g(1)",
        ),
        (
            r#"web-1 | ::1 - ann [15/Jan/2024:09:30:00 +0000] "GET /a b?c=d HTTP/1.1" 502 - "-" "x \"y""#,
            r#"client=::1|user=ann|method=GET|path=/a b?c=d|status=#502|agent=x \"y"#,
        ),
        (
            r#"10.0.0.1 - - [15/Jan/2024:09:30:00 +0000] "-" 400 0"#,
            "client=10.0.0.1|status=#400|bytes=#0",
        ),
    ] {
        assert_eq!(take_apart(line).1, fields, "{line}");
    }
}

#[test]
fn every_access_log_gives_the_same_fields() {
    for (level, sample) in LINES
        .iter()
        .filter(|row| row.fields.is_some() && row.sample.0.is_some())
        .map(|row| row.sample)
    {
        let wrapped = format!("2024-01-15T09:30:00.1Z stdout F {sample}");
        for (_, fields) in [take_apart(sample), take_apart(&wrapped)] {
            let get = |name| fields.split('|').find_map(|field| field.strip_prefix(name));
            let status = get("status=#").map(|status| status.parse().unwrap());
            assert_eq!(status.map(Level::from_http_status), level, "{fields}");
            assert_eq!(get("method="), Some("GET"), "{fields}");
            assert!(matches!(get("client="), Some("10.0.0.1" | "::1")), "{fields}");
            let paths = ["/", "/a", "/cart", "http://example.com/"];
            assert!(paths.contains(&get("path=").unwrap()), "{fields}");
        }
    }
}

#[test]
fn lines_are_grouped_into_entries() {
    let cri = |second: u8, text: &str| format!("2024-01-15T09:30:0{second}Z stderr F {text}\n");
    let wrapped =
        [(0, "ERROR a"), (0, "b"), (3, "  c"), (3, "d"), (3, "e")].map(|(a, b)| cri(a, b));
    for (text, lengths) in [
        ("2024-01-15 09:30:00 ERROR a\nSELECT 1\n\n  b\nWARN c\n", &[4, 1][..]),
        ("ERROR:root:a\nTraceback (most recent call last):\n  b\nValueError: c\nd\n", &[5]),
        ("a\nb\nERROR c\nd\n  e\nx.BadException: f\ng\nh\n", &[1, 1, 1, 3, 1, 1]),
        ("Jan 15, 2024 10:30:00 AM shop.Cart add\nSEVERE: a\nINFO: b\n", &[2, 1]),
        ("20240115-09:30:00|a\n20240115-9:30:1|b\nlate since 9:30:01\n", &[1, 2]),
        (&wrapped.concat(), &[3, 1, 1]),
        ("2024-01-15 09:30:00 INFO a\npanic: b\n\ngoroutine 1 [running]:\nmain.c()\n", &[1, 4]),
        (
            "{\"level\":\"info\"}\n{\"a\":1}\n{\"level\":30}\nTraceback (most recent):\n  b\n",
            &[1, 1, 1, 2],
        ),
        (&[cri(0, "INFO a"), cri(0, "Traceback (most recent):"), cri(0, "  b")].concat(), &[1, 2]),
        ("Jan 15 10:30:00 h java[1]: ERROR a\nJan 15 10:30:00 h java[1]: #011at b\n", &[2]),
        ("web-1 | 2024-01-15 09:30:00 ERROR a\nweb-1 |   at b\ndb-1  | ready\n", &[2, 1]),
    ] {
        let format = Format::in_zone(Zone::utc());
        let parser = format.line_parser(Timestamp::UNIX_EPOCH);
        let mut splitter = Splitter::new(Layout::of(text.as_bytes(), &parser));
        text.split_inclusive('\n').for_each(|line| splitter.add(line.as_bytes(), 0..0, &parser));
        let found = Vec::from_iter(splitter.entries.iter().map(|entry| entry.lines));
        assert_eq!(found, lengths, "{text}");
    }
}

fn seeded() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(4);
    ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_sample_is_no_panic(row: prop::sample::Index, at: prop::sample::Index, junk in "[ -~é\u{1b}]{0,3}") {
        let samples = LINES.iter().map(|row| row.sample.1).chain(KEYS.iter().map(|key| key.sample.1));
        let sample = *row.get(&samples.collect::<Vec<_>>());
        let (start, end) = sample.split_at(at.index(sample.len()));
        parse_line(&format!("{start}{junk}"), None);
        take_apart(&format!("{start}{junk}"));
        take_apart(&format!("{start}{junk}{end}"));
        let (time, _) = parse_line(&format!("{start}{junk}{end}"), None);
        prop_assert!(time.is_none_or(|time| time.parse::<Timestamp>().is_ok()));
    }

    #[test]
    fn the_short_ways_change_nothing(lines in prop::collection::vec(
        r"\[?(2024-01-15[T ]09:3[01]|Jan 15 9:30|Mon Jan 15 09:30):[056]0(,5|\.123456)?(Z| PM|\+01:00| CST| CET| 2023)?\]?( {1,2}| \[)(INFO|WARNING|WARN|ERRORS|x)( |\] |: )[a-z]{0,3}",
        1..8,
    )) {
        let format = Format::in_zone(Zone::utc());
        let parser = || format.line_parser(Timestamp::constant(1_706_745_600, 0));
        let shared = parser();
        for line in lines.iter().map(String::as_bytes) {
            prop_assert_eq!(shared.parse(line, true), parser().parse_at(line, true, 0));
        }
    }

    #[test]
    fn any_time_reads_back_in_every_spelling(second in 1_000_000_000i64..4_000_000_000, cut in 0..40usize) {
        let time = Timestamp::from_second(second).unwrap();
        let local = time.to_zoned_datetime(jiff::tz::TimeZone::fixed(jiff::tz::offset(1)));
        for format in ["%FT%T%:z", "%F %T,000", "%Y/%m/%d %T", "[%d/%b/%Y:%T %z]", "[%a %b %d %T %Y]", "t=%s", "%b %-d, %Y %-I:%M:%S %p", "%a %b %e %T CET %Y", "I%Y%m%d %T.000000 1 a.cc:1]"] {
            let line = local.strftime(format).to_string();
            prop_assert_eq!(parse_line(&line, None).0, Some(time.to_string()));
            parse_line(&line[..cut.min(line.len())], None);
        }
    }
}

#[test]
fn each_listed_spelling_names_its_level() {
    for level in Level::ALL {
        level.spellings().for_each(|word| assert_eq!(Level::named(word.as_bytes()), Some(level)));
    }
}
