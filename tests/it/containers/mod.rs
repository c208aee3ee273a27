//! Looking inside files: archives, compressed files and mail.

mod access;
mod archives;
mod compressed;
mod mail;
mod refusals;
mod search;
mod written;

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::behaviour::{Fixture, HIDDEN, PART, long_text};
use crate::harness::*;

const SALES: &str = "region,total\nnorth,10\nsouth,5\nnorth,7\n";
const SUMS: &str = "?columns=region,sum(total)";

fn sums() -> Value {
    json!([{ "region": "north", "sum(total)": 17 }, { "region": "south", "sum(total)": 5 }])
}

pub(crate) fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    zip_with(files, CompressionMethod::Deflated)
}

pub(crate) fn zip_with(files: &[(&str, impl AsRef<[u8]>)], method: CompressionMethod) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn tar(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        builder.append_data(&mut header, name, content.as_ref()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A message with one line of text, and these attachments.
fn message(subject: &str, text: &str, files: &[(&str, &[u8])]) -> String {
    use base64::prelude::*;
    let part = |headers: &str, content: &[u8]| {
        let content = BASE64_STANDARD.encode(content);
        format!("--b\n{headers}\nContent-Transfer-Encoding: base64\n\n{content}\n")
    };
    let attach = |(name, content): &(&str, &[u8])| {
        part(&format!("Content-Disposition: attachment; filename=\"{name}\""), content)
    };
    format!(
        "From: sales@example.com\nSubject: {subject}\nContent-Type: multipart/mixed; boundary=b\n\n{}{}--b--\n",
        part("Content-Type: text/plain; charset=utf-8", text.as_bytes()),
        files.iter().map(attach).collect::<String>()
    )
}

fn mailbox(messages: &[String]) -> String {
    messages.iter().map(|one| format!("From - Mon Jan 15 09:30:00 2024\n{one}\n")).collect()
}

/// A folder `docs` with these files. `extra_config` starts within that source.
fn folder(extra_config: &str, files: &[(&str, Vec<u8>)]) -> Scratch {
    let scratch = Scratch::with(&format!("{DOCS}{extra_config}"), &[]);
    files.iter().for_each(|(name, content)| scratch.write(&format!("docs/{name}"), content));
    scratch
}

fn tool_text(session: &mut Session, name: &str, uri: &str) -> String {
    column(&session.tool(name, json!({ "uri": uri }))["content"], "text").join("\n")
}

fn hit_uris(session: &mut Session, query: &str) -> Vec<String> {
    eventually(|| session.json("search:///?q=ready")["complete"] == true);
    column(&session.json(&format!("search:///?q={query}"))["hits"], "uri")
}

/// A source that is one container, with a long text and some hidden members.
fn fixture(name: &str, pack: fn(&[(&str, String)]) -> Vec<u8>, hidden: &[&str]) -> Fixture {
    let config = format!(
        "[limits]\nread = {PART}\n[sources.one]\nkind = 'files'\npath = '{name}'\nexclude = '*-excluded.md'"
    );
    let scratch = Scratch::with(&config, &[]);
    let mut files = Vec::from_iter(hidden.iter().map(|name| (*name, HIDDEN.to_owned())));
    files.push(("long.md", long_text()));
    scratch.write(name, pack(&files));
    let hidden = hidden.iter().map(|name| format!("one:///{name}")).collect();
    let long = ("one:///long.md", long_text());
    Fixture { session: scratch.serve(), listed: 1, long, hidden, _scratch: Some(scratch) }
}

const HIDDEN_MEMBERS: [&str; 5] = [
    ".env.classified.md",
    ".git/classified.md",
    "a/classified.key",
    "a/classified.env.gz",
    "classified-excluded.md",
];

pub(crate) fn zip_fixture() -> Fixture {
    fixture("all.zip", |all| zip_with(all, CompressionMethod::Deflated), &HIDDEN_MEMBERS)
}

pub(crate) fn tar_fixture() -> Fixture {
    fixture("all.tgz", |files| gzip(tar(files)), &HIDDEN_MEMBERS)
}

/// The mail is compressed, since its source has the names of all of its attachments.
pub(crate) fn mail_fixture() -> Fixture {
    let pack = |files: &[(&str, String)]| {
        let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes())));
        gzip(message("Files", "Here they are.", &files))
    };
    fixture("all.eml.gz", pack, &[".env.classified.md", "classified.key"])
}

#[test]
fn a_bundle_from_a_truncated_archive_says_that_members_may_be_missing() {
    let whole = tar(&[("a.md", "tea"), ("b.md", "milk")]);
    let bundle = "[[resources]]\nuri = 'all://notes'\nfrom = ['docs:///cut.tar/*.md']";
    let scratch = Scratch::with(&format!("{DOCS}{bundle}"), &[]);
    scratch.write("docs/cut.tar", &whole[..1024]);
    let read = scratch.serve().read("all://notes").to_string();
    assert_has(&read, "tea");
    assert_has(&read, "truncated");
}
