//! The `s3` source, against moto, and against a mock that counts requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::behaviour::{Fixture, HIDDEN, MANY, PART, long_text};
use crate::harness::*;

pub(crate) struct Bucket(pub(crate) Listening);

impl Bucket {
    pub(crate) fn new() -> Self {
        let bucket = Self(moto());
        put(&bucket.0.at("/lake")).send().unwrap().error_for_status().unwrap();
        bucket
    }

    pub(crate) fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        let escape = |byte: u8| match byte {
            b'/' => "/".to_owned(),
            byte => format!("%{byte:02X}"),
        };
        let url = self.0.at(&format!("/lake/{}", key.bytes().map(escape).collect::<String>()));
        let scope = "AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0";
        let request = put(&url).header("authorization", scope).body(content.as_ref().to_vec());
        request.send().unwrap().error_for_status().unwrap();
    }
}

fn serve(endpoint: &str, extra_config: &str) -> (Scratch, Session) {
    let config = format!(
        "[sources.lake]\nkind = 's3'\nurl = 's3://lake/data'\nendpoint = '{endpoint}'\n{extra_config}"
    );
    let scratch = Scratch::with(&config, &[]);
    let session = scratch.serve_with_aws_credentials();
    (scratch, session)
}

/// Also returns the moto server, which must outlive the fixture.
pub(crate) fn fixture() -> (Fixture, impl Sized) {
    let bucket = Bucket::new();
    bucket.put("data/long.md", long_text());
    bucket.put("data/pixel.png", PNG);
    (0..MANY).for_each(|number| bucket.put(&format!("data/many/{number}.md"), "tea"));
    let hidden =
        [".env.classified.md", ".git/classified.md", "a/classified.key", "../classified.md"];
    for key in hidden {
        bucket.put(&format!("data/{key}").replace("data/../", ""), HIDDEN);
    }
    let (scratch, session) = serve(&bucket.0.url, &format!("[limits]\nread = {PART}"));
    let hidden = hidden.map(|key| format!("lake:///{key}")).to_vec();
    let long = ("lake:///long.md", long_text());
    (Fixture { session, listed: MANY + 3, long, hidden, _scratch: Some(scratch) }, bucket)
}

#[test]
#[ignore = "needs moto"]
fn a_folder_goes_past_one_page_of_keys() {
    let bucket = Bucket::new();
    let names: Vec<String> = (0..1010).map(|number| format!("{number:04}.txt")).collect();
    names.iter().for_each(|name| bucket.put(&format!("data/{name}"), name));
    let (_scratch, mut session) = serve(&bucket.0.url, "");
    assert_eq!(column(&session.json("lake:///")["entries"], "name"), names);
    assert_eq!(session.json("lake:///?as=stats")["files"], 1010);
    assert_eq!(session.complete("lake://{/path*}", "path", "1009")[0], "1009.txt");
}

#[test]
#[ignore = "needs moto"]
fn awkward_keys_read_back() {
    let bucket = Bucket::new();
    let mut keys =
        ["20% off #1?.md", "a+b c.md", "größer 😀.md", "x%2Fy.md", "<&>'\".md", "~[a]{b}^.md"];
    keys.sort();
    keys.iter().for_each(|key| bucket.put(&format!("data/{key}"), key));
    // A folder marker as the AWS console creates it, and a key that is not a valid path.
    ["data/", "data//odd.md"].iter().for_each(|key| bucket.put(key, ""));
    let (_scratch, mut session) = serve(&bucket.0.url, "");
    let entries = session.json("lake:///")["entries"].take();
    assert_eq!(column(&entries, "name"), keys);
    let texts: Vec<String> = column(&entries, "uri").iter().map(|uri| session.text(uri)).collect();
    assert_eq!(texts, keys);
}

#[test]
#[ignore = "needs moto"]
fn objects_convert_and_are_masked_and_searched() {
    let bucket = Bucket::new();
    let guide = std::fs::read(repository().join("examples/shop/assets/brewing-guide.pdf")).unwrap();
    bucket.put("data/guide.pdf", guide);
    bucket.put("data/stock.csv", "sku;price\n007;4\n");
    bucket.put("data/app.ini", format!("password = {}\n", "hunter2".repeat(2)));
    let (_scratch, mut session) = serve(&bucket.0.url, "search = true");
    assert_has(session.text("lake:///guide.pdf?as=text").to_lowercase(), "water");
    assert_eq!(session.json("lake:///stock.csv?select=$[*].sku"), json!(["007"]));
    assert_has(session.text("lake:///app.ini"), "[REDACTED:");
    let hits = session.json("search:///?q=007&mode=literal")["hits"].take();
    assert_eq!(column(&hits, "uri"), ["lake:///stock.csv"]);
}

#[test]
#[ignore = "needs moto"]
fn a_replaced_object_is_announced_and_never_spliced() {
    let bucket = Bucket::new();
    bucket.put("data/a.log", numbered(1000));
    let (_scratch, mut session) =
        serve(&bucket.0.url, &format!("poll = '50ms'\n[limits]\nread = {PART}"));
    let next = next_uri(&session.read("lake:///a.log")).unwrap();
    session.subscribe(&["lake:///a.log?tail=1"]);
    bucket.put("data/a.log", numbered(1000).to_uppercase());
    session.follow("lake:///a.log?tail=1", Some("LINE 1000\n"));
    assert_has(session.refusal(&next), "changed");
}

#[test]
fn the_tail_of_a_huge_object_is_a_few_ranges_of_one_version() {
    const SIZE: u64 = 1 << 30;
    const LINE: &[u8; 16] = b"a line of a log\n";
    let fetched = Arc::new(AtomicU64::new(0));
    let count = fetched.clone();
    let upstream = Upstream::start(move |asked| {
        let facts = "ETag: \"v1\"\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\n";
        let Some(range) = asked.headers.get("range") else {
            let head =
                format!("HTTP/1.1 200 OK\n{facts}Content-Length: {SIZE}\nConnection: close\n\n");
            return head.replace('\n', "\r\n").into_bytes();
        };
        assert_eq!(asked.headers["if-match"], "\"v1\"");
        let (first, last) = range["bytes=".len()..].split_once('-').unwrap();
        let bytes = first.parse::<u64>().unwrap()..=last.parse().unwrap();
        let body: Vec<u8> = bytes.map(|at| LINE[at as usize % LINE.len()]).collect();
        count.fetch_add(body.len() as u64, Ordering::Relaxed);
        answer(206, &format!("{facts}Content-Range: bytes {first}-{last}/{SIZE}\n"), body)
    });
    let (_scratch, mut session) = serve(&upstream.url, "");
    assert_eq!(session.text("lake:///huge.log?tail=100").as_bytes(), LINE.repeat(100));
    assert!(fetched.load(Ordering::Relaxed) < 1 << 20);
}

#[test]
fn one_member_of_a_zip_costs_about_its_own_bytes() {
    let names = Vec::from_iter((0..2000).map(|number| format!("{number}.log")));
    let text = numbered(2000);
    let files = Vec::from_iter(names.iter().map(|name| (&**name, &text)));
    let zip = crate::containers::zip_with(&files, zip::CompressionMethod::Stored);
    let (size, fetched) = (zip.len(), Arc::new(AtomicU64::new(0)));
    let count = fetched.clone();
    let upstream = Upstream::start(move |asked| {
        let facts = "ETag: \"v1\"\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\n";
        match asked.headers.get("range") {
            _ if asked.target.contains("list-type") => answer(200, "", "<ListBucketResult/>"),
            _ if !asked.target.ends_with("/a.zip") => answer(404, "", ""),
            None => {
                format!("HTTP/1.1 200 OK\n{facts}Content-Length: {size}\nConnection: close\n\n")
                    .replace('\n', "\r\n")
                    .into_bytes()
            }
            Some(range) => {
                let (first, last) = range["bytes=".len()..].split_once('-').unwrap();
                let body = &zip[first.parse::<usize>().unwrap()..=last.parse().unwrap()];
                count.fetch_add(body.len() as u64, Ordering::Relaxed);
                answer(206, &format!("{facts}Content-Range: bytes {first}-{last}/{size}\n"), body)
            }
        }
    });
    let (_scratch, mut session) = serve(&upstream.url, "");
    assert_eq!(session.text("lake:///a.zip/1000.log"), text);
    assert_eq!(session.json("lake:///a.zip?as=stats")["files"], 2000);
    // The first block, the directory and the member, each rounded to blocks of 128 KiB.
    let fetched = fetched.load(Ordering::Relaxed);
    assert!(size > 30 << 20 && fetched <= 6 * (128 << 10), "{fetched} of {size}");
}

#[test]
fn a_refusal_says_what_is_needed_and_echoes_nothing() {
    let denial =
        "<Error><Code>AccessDenied</Code><AWSAccessKeyId>classified</AWSAccessKeyId></Error>";
    let upstream = Upstream::start(move |_| answer(403, "", denial));
    let (_scratch, mut session) = serve(&upstream.url, "");
    assert_has(session.refusal("lake:///a.md"), "s3:GetObject");
    assert_lacks(session.refusal("lake:///"), HIDDEN);
}

#[test]
#[ignore = "needs moto"]
fn what_is_not_there_says_why() {
    let empty = moto();
    let (_scratch, mut session) = serve(&empty.url, "");
    for uri in ["lake:///", "lake:///a.md"] {
        assert_has(session.refusal(uri), "no such bucket");
    }

    let bucket = Bucket::new();
    let (_scratch, mut session) = serve(&bucket.0.url, "");
    assert_has(notices(&session.read("lake:///")), "no object below the prefix");
    bucket.put("data/odd//a.md", "");
    assert_eq!(notices(&session.read("lake:///")), "");
    assert_has(notices(&session.read("lake:///odd")), "Some keys are left out");
}

#[test]
fn a_wrong_region_and_expired_credentials_are_named() {
    for (status, headers, code, expected) in [
        (
            301,
            "x-amz-bucket-region: eu-west-2\n",
            "PermanentRedirect",
            "is in eu-west-2, not us-east-1",
        ),
        (400, "", "AuthorizationHeaderMalformed", "check the source's `region`"),
        (400, "", "ExpiredToken", "ExpiredToken; renew"),
        (403, "", "InvalidAccessKeyId", "InvalidAccessKeyId; renew"),
    ] {
        let document = format!("<Error><Code>{code}</Code></Error>");
        let upstream = Upstream::start(move |_| answer(status, headers, &document));
        let (_scratch, mut session) = serve(&upstream.url, "");
        for uri in ["lake:///", "lake:///a.md"] {
            assert_has(session.refusal(uri), expected);
        }
    }
}
