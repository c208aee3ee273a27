//! Properties that each parser must keep for any input. The variable `FUZZ` selects the parser.
#![no_main]

mod files;
mod served;

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use crc32fast::Hasher;
use iri_string::types::UriStr;
use resourcery_core::{Allow, Masker, SkillText, Syntax, Template, Uri, query_uri, uri_data};
use resourcery_sources::{git, http, mcp, site};
use serde_json::value::RawValue;
use served::SERVED;

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ").unwrap_or_default());

libfuzzer_sys::fuzz_target!(init: allow_guarded_panics(), |bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    match NAME.as_str() {
        "uri" => uri(&text),
        "template" => template(first, rest),
        "cursor" => cursor(bytes),
        "filter" => filter(&text),
        "cells" => cells(&text),
        "log" => log(first, rest),
        "mask" => mask(first, rest),
        "select" => select(first, rest),
        "sql" => sql(&text),
        "search" => search(&text),
        "git" => git(first, rest),
        "skill" => skill(&text),
        "openapi" => SERVED.load_openapi(&text),
        "api" => http::fuzz::parse(first, rest),
        "site" => site::fuzz::parse(first, rest),
        "mcp" => mcp::fuzz_address(&text),
        other => match files::TARGETS.iter().find(|(name, _)| *name == other) {
            Some((_, views)) => files::read(views, bytes),
            None => panic!("nothing is named `{other}`"),
        },
    }
});

/// Other crates panic on some damaged files, which the server catches for these formats. Each such
/// place is printed once. A panic in our own crates or in `std` is always a finding.
fn allow_guarded_panics() {
    if ["parquet", "document"].contains(&NAME.as_str()) {
        let (abort, seen) = (std::panic::take_hook(), Mutex::new(HashSet::new()));
        std::panic::set_hook(Box::new(move |panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            if !place.contains("/registry/src/") {
                abort(panic);
            } else if seen.lock().is_ok_and(|mut seen| seen.insert(place)) {
                eprintln!("Tolerated: {panic}");
            }
        }));
    }
}

/// A printed URI is valid, and parses back to the same resource.
fn uri(text: &str) {
    let _ = Allow::parse(text);
    let Ok(uri) = Uri::parse(text) else { return };
    let emitted = uri.to_string();
    assert!(UriStr::new(&emitted).is_ok(), "{emitted}");
    let again = Uri::parse(&emitted).expect("what we emit parses");
    assert_eq!((again.segments(), again.to_string()), (uri.segments(), emitted));
}

/// Matching is the inverse of expansion.
fn template(template: &str, uri: &str) {
    let (Ok(template), Ok(uri)) =
        (Template::parse(&format!("x://{template}")), Uri::parse(&format!("x://{uri}")))
    else {
        return;
    };
    // Skip templates that repeat a variable: matching tries only one way to split the path.
    if template
        .variables()
        .iter()
        .any(|name| template.to_string()["x:".len()..].matches(name).count() > 1)
    {
        return;
    }
    let Some(found) = template.matches(&uri) else { return };
    // Expansion treats empty and `.` segments as the current folder.
    let is_current_folder = |piece: &str| ["", "."].contains(&piece);
    if found.vars.iter().any(|(_, value)| value.text().split('/').any(is_current_folder)) {
        return;
    }
    let expanded = template.expand(&found.vars);
    let again = template.matches(&Uri::parse(&expanded).expect("an expansion parses"));
    assert!(again.is_some(), "{template} does not match its own {expanded}");
}

/// Changes bytes of a real cursor, for each kind of paged answer, and repairs its checksum.
fn cursor(bytes: &[u8]) {
    let Some((which, changes)) = bytes.split_first() else { return };
    let (start, token) = &SERVED.continuations[*which as usize % SERVED.continuations.len()];
    let token = BASE64_URL_SAFE_NO_PAD.decode(token).expect("a cursor is base64");
    let (old, sum) = token.split_last_chunk().expect("a cursor ends in a checksum");
    let mut new = old.to_vec();
    new.resize(old.len().max(changes.len()), 0);
    new.iter_mut().zip(changes).for_each(|(byte, change)| *byte ^= change);

    // CRCs are linear, so the new CRC follows from the old without the other bytes it covers.
    let mut crc = Hasher::new_with_initial(u32::from_le_bytes(*sum) ^ crc32fast::hash(old));
    crc.combine(&Hasher::new_with_initial_len(0, (new.len() - old.len()) as u64));
    new.extend((crc.finalize() ^ crc32fast::hash(&new)).to_le_bytes());
    let token = BASE64_URL_SAFE_NO_PAD.encode(new);
    if start.is_empty() {
        SERVED.list(&token)
    } else {
        drop(SERVED.read(&format!("{start}{token}")))
    }
}

/// No query reveals a hidden column.
fn filter(query: &str) {
    for uri in
        ["db:///items?", "db:///items/", "docs:///app.log?", "docs:///items.csv?", "logs:///app?"]
    {
        let answer = SERVED.read(&format!("{uri}{query}")).unwrap_or_default();
        assert!(!answer.contains(served::HIDDEN), "{uri}{query}");
    }
}

/// Any cell is read as a number or a time, or is refused or left out.
fn cells(text: &str) {
    SERVED.write("other.csv", format!("a;b\n{text}"));
    for query in
        ["as=stats", "columns=minute(a),sum(b),median(b)", "order=a,-b&dates=dmy&decimal=comma"]
    {
        SERVED.read(&format!("docs:///other.csv?{query}"));
    }
}

/// Any text can be read as a log, and any time is either parsed or refused.
fn log(time: &str, text: &str) {
    SERVED.write("other.log", text);
    for query in [format!("since={}", uri_data(time)), "until=2024-06-01&level=warn".to_owned()] {
        SERVED.read(&format!("logs:///other?{query}"));
    }
    for uri in [
        "logs:///*?tail=3",
        "logs:///*?as=csv",
        "logs:///other?as=stats",
        "docs:///other.log?as=patterns",
    ] {
        SERVED.read(uri);
    }
}

/// Masking keeps line numbers, and keeps valid JSON valid.
fn mask(name: &str, text: &str) {
    let syntaxes = [Syntax::Prose, Syntax::Log, Syntax::Json, Syntax::of(name, "")];
    for syntax in syntaxes {
        let masked = Masker::default().mask(text, &syntax);
        assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        let is_json = |text: &str| serde_json::from_str::<serde_json::Value>(text).is_ok();
        assert!(syntax != Syntax::Json || !is_json(text) || is_json(&masked), "{masked}");
    }
}

/// Any JSONPath on any text gives JSON, or is refused.
fn select(path: &str, json: &str) {
    SERVED.write("other.json", json);
    let answer = SERVED.read_whole(&format!("docs:///other.json?select={}", uri_data(path)));
    // A raw value may have what a `Value` may not, such as a lone surrogate or a huge number.
    let is_json = |text: &str| serde_json::from_str::<&RawValue>(text).is_ok();
    assert!(!is_json(json) || answer.as_deref().is_none_or(is_json), "{answer:?}");
}

/// No statement across sources reveals a hidden column.
fn sql(statement: &str) {
    let answer = SERVED.read(&query_uri(statement, Some("db"))).unwrap_or_default();
    assert!(statement.contains(served::HIDDEN) || !answer.contains(served::HIDDEN), "{statement}");
}

/// Any words, phrases and globs are searched for, or are refused.
fn search(query: &str) {
    for mode in ["ranked", "literal", "regex", "symbol"] {
        SERVED.read(&format!("search:///?mode={mode}&in=skill&q={query}"));
    }
}

/// A repaired skill has the same front matter, and needs no second repair.
fn skill(text: &str) {
    let Some(SkillText { front_matter, repaired: Some(repaired) }) = SERVED.parse_skill(text)
    else {
        return;
    };
    let again = SERVED.parse_skill(&repaired).expect("a repaired skill parses");
    assert_eq!((again.front_matter, again.repaired), (front_matter, None), "{repaired}");
}

/// Any revision, range or filter is used or refused, and any text is a `.mailmap`.
fn git(query: &str, mailmap: &str) {
    for route in ["commits?", "commits/", "diff?", "files/a.txt?"] {
        SERVED.read(&format!("git:///{route}{query}"));
    }
    git::fuzz_mailmap(mailmap);
}
