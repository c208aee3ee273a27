//! `mode=literal` and `mode=regex`: every line that matches.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{Cancel, Hit, Pattern, Result, blocking};
use unicode_normalization::UnicodeNormalization;

use crate::answer::Found;
use crate::corpus::{SearchDoc, TextKind};
use crate::indexer::Indexer;
use crate::query::{Job, Mode};
use crate::question::typed_parts;
use crate::scan::{self, Matcher};
use crate::snippet;

const NOT_RANKED: &str =
    "Logs are not ranked: a line matches if it has every word as typed. The oldest come first.";

/// What a line must have.
#[derive(Clone)]
struct Filter {
    pattern: Pattern,
    /// The other words of a `ranked` query, in lower case.
    words: Vec<String>,
    too_slow: Duration,
}

impl Filter {
    fn new(job @ Job { query, corpus, .. }: &Job) -> Result<Self> {
        let parts =
            if query.mode == Mode::Ranked { typed_parts(&query.text) } else { vec![&*query.text] };
        let pattern = corpus.pattern(&match query.mode {
            Mode::Regex => query.text.clone(),
            _ => {
                // An accented letter may be stored as one character or as two.
                let forms =
                    [parts[0].to_owned(), parts[0].nfc().collect(), parts[0].nfd().collect()];
                let forms = BTreeSet::from_iter(forms.map(|form| regex_syntax::escape(&form)));
                format!("(?i){}", Vec::from_iter(forms).join("|"))
            }
        })?;
        let words = parts[1..].iter().map(|word| word.to_lowercase()).collect();
        Ok(Self { pattern, words, too_slow: job.too_slow() })
    }

    fn has_words(&self, line: &str) -> bool {
        let lower = std::cell::LazyCell::new(|| line.to_lowercase());
        self.words.iter().all(|word| lower.contains(word))
    }
}

pub(crate) async fn search(job: Arc<Job>, indexer: Option<Arc<Indexer>>) -> Result<Found> {
    // A large pattern takes a while to compile.
    let own = job.clone();
    let filter = blocking(move |_| Filter::new(&own)).await?;
    let scopes = scan::open(&job, &job.query.from, indexer).await;
    blocking(move |cancel| {
        let (mut found, coverage) = scan::run(scopes, &filter, &job.query.from, &job, cancel);
        coverage.report(&job.query, &mut found);
        found.notices.extend((job.query.mode == Mode::Ranked).then(|| NOT_RANKED.to_owned()));
        Ok(found)
    })
    .await
}

impl Matcher for Filter {
    fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The matching lines, and then the description if it matches.
    fn hits(
        &self,
        doc: &SearchDoc,
        passed: u64,
        room: usize,
        cancel: &Cancel,
    ) -> (Vec<Hit>, Result<TextKind>) {
        if passed == u64::MAX {
            return (Vec::new(), Ok(TextKind::None));
        }
        let (mut lines, has_lines, pattern) = (Vec::new(), doc.has_lines(), &self.pattern);
        let outcome = doc.matches(pattern, self.too_slow, cancel, &mut |number, line| {
            if number > passed && self.has_words(line) {
                lines.push((
                    has_lines.then_some(number),
                    snippet::around(line, pattern.find(line).unwrap_or(0)),
                ));
            }
            lines.len() < room
        });
        let mut about = doc.about.lines().filter(|line| self.has_words(line));
        let described = about.find_map(|line| Some(snippet::around(line, pattern.find(line)?)));
        lines.extend(described.map(|snippet| (None, snippet)));
        let is_converted = outcome.as_ref().is_ok_and(|kind| kind.is_converted());
        let hit = |(line, snippet)| {
            let uri = if is_converted {
                snippet::with_view(&doc.uri, "as=text")
            } else {
                doc.uri.clone()
            };
            Hit::new(uri, doc.title.clone(), snippet, line)
        };
        (lines.into_iter().map(hit).collect(), outcome)
    }
}
