//! `mode=symbol`: the definitions of a name in code, and then its uses.
//!
//! Only files that have the name as a word are parsed, so it costs little more than a literal search
//! and needs no index.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use resourcery_core::{
    Cancel, CodeRole, Error, Hit, MaskedCode, Pattern, Result, blocking, language_names, lock,
    name_parts,
};

use crate::answer::Found;
use crate::corpus::{SearchDoc, TextKind};
use crate::indexer::Indexer;
use crate::passage::WHOLE_BYTES;
use crate::query::{Cursor, Job};
use crate::scan::{self, Matcher};
use crate::update::MAX_INDEXED;
use crate::{names, snippet};

/// Definitions are always kept.
const MAX_USES: usize = 20_000;
/// How many definitions of one page come with their text.
const WITH_TEXT: usize = 5;

struct Symbol {
    job: Arc<Job>,
    /// As in `["Cart", "add"]`. Uses are those of the last.
    parts: Vec<String>,
    pattern: Pattern,
    found: Mutex<Vec<(Rank, Hit)>>,
    uses: AtomicUsize,
    /// The files that have the word but are not code in a known language.
    others: Mutex<(usize, String)>,
}

/// Hits sort by this.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_use: bool,
    /// Whether a definition has the last part of the name, but not the parts before it.
    is_namesake: bool,
    role: CodeRole,
    is_declaration: bool,
    /// The depth and the path of the file.
    file: (usize, Arc<str>),
    line: u32,
}

pub(crate) async fn search(job: Arc<Job>, indexer: Option<Arc<Indexer>>) -> Result<Found> {
    let words = names::subject(&job.query.text);
    let parts = Vec::from_iter(words.iter().flat_map(|word| name_parts(word)).map(str::to_owned));
    let name = parts.last().filter(|_| words.len() == 1);
    let name = name.ok_or_else(|| {
        Error::invalid("with mode=symbol, the query is one name, such as add_item or Cart.add_item")
    })?;
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let edge = |is_word| if is_word { r"(?-u:\b)" } else { "" };
    let (start, end) = (edge(name.starts_with(is_word)), edge(name.ends_with(is_word)));
    let pattern = job.corpus.pattern(&format!("{start}{}{end}", regex_syntax::escape(name)))?;
    let (found, uses, others) = Default::default();
    let symbol = Symbol { job: job.clone(), parts, pattern, found, uses, others };
    let scopes = scan::open(&job, &Cursor::default(), indexer).await;
    let corpus = job.corpus.clone();
    let scan = blocking(move |cancel| {
        let (mut found, mut coverage) =
            scan::run(scopes, &&symbol, &Cursor::default(), &job, cancel);
        // The index reports other kinds too, but those are not code.
        coverage.incomplete.retain(|kind, _| *kind == TextKind::Packed);
        symbol.answer(&job, &mut found);
        coverage.report(&job.query, &mut found);
        Ok(found)
    });
    let mut found = scan.await?;
    for (hit, _) in found.hits.iter_mut().take(WITH_TEXT) {
        if hit.kind.as_deref() == Some(Hit::DEFINITION) {
            let text = corpus.read(&hit.uri, MAX_INDEXED).await.unwrap_or_default();
            hit.text = snippet::excerpt(text.trim_end(), &hit.snippet, WHOLE_BYTES);
        }
    }
    Ok(found)
}

impl Matcher for &Symbol {
    fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Gives the scan no hits, since a later file may have a better one.
    fn hits(
        &self,
        doc: &SearchDoc,
        _: u64,
        _: usize,
        cancel: &Cancel,
    ) -> (Vec<Hit>, Result<TextKind>) {
        let outcome = doc.with_match(&self.pattern, cancel, |file| {
            match file.language()? {
                _ if self.job.is_repeat(doc, cancel) => {}
                Some(language) => self.add(doc, file.parse_code(language, cancel)?),
                None => {
                    let (count, first) = &mut *lock(&self.others);
                    if *count == 0 || doc.uri < *first {
                        first.clone_from(&doc.uri);
                    }
                    *count += 1;
                }
            }
            Ok(())
        });
        (Vec::new(), outcome)
    }
}

impl Symbol {
    fn add(&self, doc: &SearchDoc, mut code: MaskedCode) {
        code.path.clone_from(&doc.title);
        let (text, all) = (code.text(), &code.parsed().definitions);
        let parts = Vec::from_iter(self.parts.iter().map(String::as_str));
        let file = (doc.title.matches('/').count(), Arc::<str>::from(&*doc.uri));
        let role = if code.is_generated { CodeRole::Generated } else { CodeRole::of(&doc.title) };
        let meant = code.named(&parts, false, false);
        let hit = |is_use: bool, line: u32, snippet: String, within: Option<usize>| {
            let own = within.map(|index| &all[index]);
            let rank = Rank {
                is_use,
                is_namesake: !is_use && within.is_some_and(|at| meant.binary_search(&at).is_err()),
                role: if own.is_some_and(|one| one.is_test) {
                    role.max(CodeRole::Test)
                } else {
                    role
                },
                is_declaration: !is_use && own.is_some_and(|one| one.is_declaration),
                file: file.clone(),
                line,
            };
            let lines = own.map(|one| format!("lines={}-{}", one.lines.start(), one.lines.end()));
            let hit = Hit {
                uri: lines.map_or(doc.uri.clone(), |lines| snippet::with_view(&doc.uri, &lines)),
                kind: Some(if is_use { Hit::USE } else { Hit::DEFINITION }.to_owned()),
                section: within.map(|index| code.path_of(index).join(".")),
                ..Hit::new(String::new(), doc.title.clone(), snippet, Some(line.into()))
            };
            (rank, hit)
        };
        let defined = code.named(&parts[parts.len() - 1..], false, false).into_iter();
        let mut hits = Vec::from_iter(defined.map(|index| {
            hit(false, all[index].name_line, all[index].signature.clone(), Some(index))
        }));

        let (mut line, mut counted, mut last_line) = (1, 0, 0);
        for range in &code.parsed().identifiers {
            let start = range.start as usize;
            if text.get(start..range.end as usize) != parts.last().copied() || start < counted {
                continue;
            }
            line += text[counted..start].matches('\n').count() as u32;
            counted = start;
            let is_new = std::mem::replace(&mut last_line, line) != line;
            if is_new && self.uses.fetch_add(1, Ordering::Relaxed) < MAX_USES {
                let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
                let own = text[line_start..].lines().next().unwrap_or_default();
                let snippet = snippet::around(own, start - line_start);
                hits.push(hit(true, line, snippet, code.enclosing(range.start)));
            }
        }
        lock(&self.found).append(&mut hits);
    }

    /// Puts one page of the hits in `found`, which has the scan's gaps.
    fn answer(&self, job: &Job, found: &mut Found) {
        let mut all = std::mem::take(&mut *lock(&self.found));
        all.sort_by(|(a, _), (b, _)| a.cmp(b));
        let are_namesakes = all.first().is_some_and(|(rank, _)| rank.is_namesake);
        all.retain(|(rank, _)| are_namesakes || !rank.is_namesake);
        let definitions = all.partition_point(|(rank, _)| !rank.is_use);
        let (uses, total) = (self.uses.load(Ordering::Relaxed), all.len() as u64);
        let after = |passed| Cursor { passed, ..Cursor::default() };
        let page = (1..).zip(all).skip(job.query.from.passed as usize).take(job.query.limit);
        found.hits = page.map(|(passed, (_, hit))| (hit, after(passed))).collect();
        found.rest =
            found.hits.last().map(|(_, rest)| rest.clone()).filter(|rest| rest.passed < total);

        let name = self.parts.last().map_or("", String::as_str);
        found.gaps.extend((uses > MAX_USES).then(|| {
            format!("Only {MAX_USES} of the uses are listed. Narrow the search with `in`.")
        }));
        found.notices.push(match total {
            0 => format!("No identifier is `{name}`, in that letter case. mode=literal also finds parts of names, comments and strings."),
            _ => format!("Definitions: {definitions}. Lines that use `{name}`: {uses}. Uses are found by name, and are not resolved by type."),
        });
        found.notices.extend(are_namesakes.then(|| {
            format!(
                "No definition is `{}`, so these are all that are named `{name}`.",
                self.parts.join(".")
            )
        }));
        found.notices.extend((definitions == 0 && total > 0).then(|| {
            "A field, a local variable or an enum's variant is listed as a use where it is declared.".to_owned()
        }));
        let (count, first) = &*lock(&self.others);
        found.notices.extend((*count > 0 && definitions == 0).then(|| {
            format!("The word is also in files that are not code in {} ({count}, such as {first}). mode=literal finds it there.", language_names())
        }));
    }
}
