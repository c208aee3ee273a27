//! What the names of rotated files tell about them.

use std::cmp::Reverse;
use std::path::Path;

use resourcery_core::Compression;

const SEPARATORS: [char; 3] = ['.', '_', '-'];

/// A sort key that puts the oldest file first when timestamps cannot: `app.log.2`, `app.log.1`,
/// `app.log`. Dates ascend, small counters descend, and the name without a number comes last.
pub(super) fn rotation_order(path: &Path) -> (usize, Vec<(u64, Reverse<u64>)>) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let numbers: Vec<u64> = name
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect();
    let date_starts = numbers.iter().position(|number| *number >= 1000).unwrap_or(numbers.len());
    let key = |(index, number): (usize, &u64)| {
        if index < date_starts { (0, Reverse(*number)) } else { (*number, Reverse(0)) }
    };
    (usize::MAX - numbers.len(), numbers.iter().enumerate().map(key).collect())
}

/// For each of a stream's files, the name of the log that it is a rotation of, or else its own name.
/// Files with different origins may have been written at the same time.
pub(super) fn origins<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let names = Vec::from_iter(paths.map(|path| {
        let is_packed = path
            .extension()
            .is_some_and(|own| Compression::EXTENSIONS.iter().any(|one| own == *one));
        if is_packed { path.file_stem() } else { path.file_name() }
            .unwrap_or_default()
            .to_string_lossy()
    }));
    let origin = |name: &str| {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let with_extension = |stem: &str| format!("{stem}.{extension}");
        // `app-1.log` may be another writer's, unless there is an `app.log`.
        let counted = || {
            let own = with_extension(without_numbers(stem)?);
            names.iter().any(|name| *name == own).then_some(own)
        };
        let own = without_numbers(name).map(str::to_owned);
        own.or_else(|| before_date(stem).map(with_extension)).or_else(counted)
    };
    names.iter().map(|name| origin(name).unwrap_or_else(|| name.to_string())).collect()
}

/// `app.log` for `app.log.1` and `app.log-20240115`.
fn without_numbers(name: &str) -> Option<&str> {
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit() || SEPARATORS.contains(&c));
    let numbers = &name[rest.len()..];
    numbers.find(SEPARATORS).map(|at| &name[..rest.len() + at])
}

/// `worker-1` for `worker-1-2024-01-15`.
fn before_date(stem: &str) -> Option<&str> {
    let is_year = |four: &[u8]| matches!(four, [b'2', b'0', b'0'..=b'9', b'0'..=b'9']);
    let at = stem.as_bytes().windows(4).position(is_year)?;
    let is_date = stem[at..].bytes().filter(u8::is_ascii_digit).count() >= 6;
    is_date.then(|| stem[..at].trim_end_matches(SEPARATORS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotations_are_told_from_other_writers() {
        for (earlier, later, are_alike) in [
            ("app.log.2.gz", "app.log.1", true),
            ("app-2024-01-15.log.zst", "app.log", true),
            ("app-20240114.log.gz", "app-20240115.log", true),
            ("app-1.log.gz", "app.log", true),
            ("syslog.1", "syslog", true),
            ("worker-1.log.1.gz", "worker-1.log", true),
            ("worker-1.log.1.gz", "worker-2.log.1.gz", false),
            ("worker-1.log.gz", "worker-2.log.gz", false),
            ("worker-1-2024-01-15.log.gz", "worker-2-2024-01-15.log.gz", false),
            ("node1.log.gz", "node2.log.gz", false),
            ("log.node1", "log.node2", false),
        ] {
            let origins = origins([earlier, later].into_iter().map(Path::new));
            assert_eq!(origins[0] == origins[1], are_alike, "{origins:?}");
        }
    }
}
