//! Putting documents in their final order, and making the hits of one page.

use std::collections::{HashSet, VecDeque};
use std::time::Instant;

use futures::StreamExt;
use resourcery_core::{Error, Hit, Result};
use tokio::time::timeout_at;

use super::candidates::{Candidate, Candidates, Lookup};
use super::fusion::{self, ByWords, FUSED, Ranked};
use super::hit::{self, Chunk};
use super::reading;
use super::scorer::Scorer;
use crate::answer::Found;
use crate::coverage::{self, Coverage, OUT_OF_TIME};
use crate::query::{Cursor, Job};

/// So many of the best documents are put in order again by their passages. It does not depend on
/// `limit`, so that all pages agree.
const REORDERED: usize = 10;
/// Of so many of the best documents, more than one chunk is read and more than one passage is shown.
const THOROUGH: usize = 3;
/// How many documents are read at once. Each may have to be converted or fetched.
const READ_AT_ONCE: usize = 4;

pub(super) struct Page<'a> {
    pub(super) job: &'a Job,
    /// The index of words.
    pub(super) lookup: &'a Lookup,
    pub(super) scorer: Scorer,
    pub(super) coverage: &'a mut Coverage,
}

/// The chunks of `candidate`, or its URI and why its source failed.
type Read = Result<Vec<Chunk>, (String, Error)>;

async fn read(
    job: &Job,
    lookup: &Lookup,
    one: Candidate,
    is_thorough: bool,
) -> Result<(f32, Read)> {
    let (score, uri) = (one.found.score, one.stored.uri().to_owned());
    let chunks = timeout_at(job.deadline.into(), reading::chunks(job, lookup, one, is_thorough));
    let chunks = chunks.await.unwrap_or_else(|_| Ok(Ok(Vec::new())))?;
    Ok((score, chunks.map_err(|error| (uri, error))))
}

impl Page<'_> {
    /// Only visible documents are counted, or a next-URI would reveal how many others there are. `near` are
    /// the documents by meaning.
    pub(super) async fn fill(
        mut self,
        mut rest: Candidates,
        near: Vec<Candidate>,
        found: &mut Found,
    ) -> Result<()> {
        let job = self.job;
        let (limit, passed) = (job.query.limit, job.query.from.passed as usize);
        let is_by_meaning = !near.is_empty();
        if job.query.from.is_by_meaning && !is_by_meaning {
            let gap = "Earlier pages went by meaning too, so this one may repeat or skip hits. Search again.";
            found.gaps.push(gap.to_owned());
        }
        let head = rest.take(REORDERED, job).await?;
        let mut order = match passed < REORDERED || is_by_meaning {
            true => self.reordered(head).await?,
            false => head.into_iter().map(Ranked::unread).collect(),
        };
        let has_words = !order.is_empty();
        if is_by_meaning {
            order.extend(rest.take(FUSED - REORDERED, job).await?.into_iter().map(Ranked::unread));
            order = fusion::fuse(order, near, &self.scorer.question);
        }
        let known = HashSet::<u64>::from_iter(order.iter().map(|one| one.doc));

        let after =
            |rank: usize| Cursor { passed: rank as u64, is_by_meaning, ..Cursor::default() };
        let (mut order, mut rank) = (VecDeque::from(order), 0);
        loop {
            while order.is_empty()
                && let Some(next) = rest.next(job).await?
            {
                order.extend((!known.contains(&next.found.doc)).then(|| Ranked::unread(next)));
            }
            let Some(one) = order.pop_front_if(|_| found.hits.len() < limit) else { break };
            if rank >= passed
                && Instant::now() >= job.deadline
                && !matches!(one.by_words, ByWords::Hit(_))
            {
                break;
            }
            rank += 1;
            if rank > passed
                && let Some(mut hit) = self.hit(one).await?
            {
                hit.also.retain(|_| rank <= THOROUGH);
                found.hits.push((hit, after(rank)));
            }
        }
        let is_late = Instant::now() >= job.deadline;
        found.rest = (!order.is_empty() || is_late).then(|| after(rank)).filter(|_| rank > passed);
        found.gaps.extend(is_late.then(|| OUT_OF_TIME.to_owned()));
        if !has_words && !found.hits.is_empty() {
            let notice = "No text has a word of the query. These hits are only near it in meaning.";
            found.notices.push(notice.to_owned());
        }
        Ok(())
    }

    async fn reordered(&mut self, head: Vec<Candidate>) -> Result<Vec<Ranked>> {
        let docs = Vec::from_iter(head.iter().map(|one| one.found.doc));
        let reads = head.into_iter().enumerate();
        let reads =
            Vec::from_iter(reads.map(|(at, one)| read(self.job, self.lookup, one, at < THOROUGH)));
        let (mut reads, mut all) =
            (futures::stream::iter(reads).buffered(READ_AT_ONCE), Vec::new());
        while let Some(read) = reads.next().await {
            all.push((docs[all.len()], self.scored(read?)));
        }
        let score = |hit: &Option<(Hit, f32)>| hit.as_ref().map_or(0.0, |(_, score)| *score);
        all.sort_by(|a, b| score(&b.1).total_cmp(&score(&a.1)));
        let by_words =
            |hit: Option<(Hit, _)>| hit.map_or(ByWords::None, |(hit, _)| ByWords::Hit(hit));
        Ok(all.into_iter().map(|(doc, hit)| Ranked::new(doc, by_words(hit))).collect())
    }

    /// The hit with its final score. `None` if the document can no longer be read, or no longer matches.
    fn scored(&mut self, (score, chunks): (f32, Read)) -> Option<(Hit, f32)> {
        let mut chunks = chunks.inspect_err(|(uri, error)| self.unreadable(uri, error)).ok()?;
        chunks.retain(|chunk| !chunk.is_changed || !self.scorer.lacks_phrase(&chunk.text));
        let role = self.scorer.question.roles[chunks.first()?.record.role as usize];
        hit::best(&chunks, &mut self.scorer).map(|(hit, passage)| (hit, score + role * passage))
    }

    fn unreadable(&mut self, uri: &str, error: &Error) {
        self.coverage
            .add_gap(format!("{uri} may match, but cannot be read: {}", coverage::reason(error)));
    }

    async fn hit(
        &mut self,
        Ranked { by_words, by_meaning, is_nearer, .. }: Ranked,
    ) -> Result<Option<Hit>> {
        let by_words = match by_words {
            ByWords::None => None,
            ByWords::Hit(hit) => Some(hit),
            ByWords::Unread(candidate) => {
                let read = read(self.job, self.lookup, candidate, false).await?;
                self.scored(read).map(|(hit, _)| hit)
            }
        };
        // Every hit must have a quoted phrase.
        let Some(candidate) = by_meaning.filter(|_| self.scorer.question.phrases.is_empty()) else {
            return Ok(by_words);
        };
        let uri = candidate.stored.uri().to_owned();
        let passage = timeout_at(self.job.deadline.into(), reading::passage(self.job, candidate));
        let passage =
            passage.await.unwrap_or(Ok(None)).inspect_err(|error| self.unreadable(&uri, error));
        let by_meaning =
            passage.ok().flatten().map(|(chunk, at)| hit::at(&chunk, at, &mut self.scorer));
        Ok(match (by_words, by_meaning) {
            (Some(words), Some(meaning)) if is_nearer => Some(hit::merged(meaning, words)),
            (Some(words), Some(meaning)) => Some(hit::merged(words, meaning)),
            (words, meaning) => words.or(meaning),
        })
    }
}
