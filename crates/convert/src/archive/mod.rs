//! Zip and tar files. Only their indexes are read here, and a member when it is asked for.

pub(crate) mod tar;
pub(crate) mod zip;

use std::time::{Duration, SystemTime};

use encoding_rs::{Encoding, UTF_8};
use oem_cp::code_table::DECODING_TABLE_CP437;
use resourcery_core::{Evidence, Probe};

/// The evidence of a binary file's name that it is an archive, so that damage is reported as such.
fn is_named(probe: &Probe, extension: &str) -> Option<Evidence> {
    let own = probe.name.rsplit_once('.')?.1;
    (!probe.is_text && own.eq_ignore_ascii_case(extension)).then_some(Evidence::Name)
}

/// A name is usually UTF-8, even without zip's flag for that. Any other is in the source's
/// `encoding`, or in code page 437, which is zip's default and keeps different names apart.
fn name_text(name: &[u8], encoding: &'static Encoding) -> String {
    match str::from_utf8(name) {
        Ok(name) => name.to_owned(),
        Err(_) if encoding != UTF_8 => encoding.decode(name).0.into_owned(),
        Err(_) => oem_cp::decode_string_complete_table(name, &DECODING_TABLE_CP437),
    }
}

/// A time in seconds since 1970. Reproducible builds write 0, which means that there is none.
fn unix_time(seconds: impl TryInto<u64>) -> Option<SystemTime> {
    let seconds = seconds.try_into().ok().filter(|seconds| *seconds > 0)?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}
