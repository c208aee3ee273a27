//! `ranked`: an index finds the best documents, and their passages are then read and scored.

mod candidates;
mod embedded;
mod fusion;
mod hit;
mod page;
mod reading;
mod scorer;
mod shared;

use std::time::Instant;

use candidates::{Candidate, Lookup};
use page::Page;
use resourcery_core::{Error, Result, format_size};
use scorer::Scorer;

use crate::answer::Found;
use crate::corpus::TextKind;
use crate::coverage::Coverage;
use crate::embeddings::Embedder;
use crate::index::{Mark, Stored};
use crate::indexer::Indexers;
use crate::query::Job;
use crate::question::Question;
use crate::services::Services;
use crate::update::MAX_INDEXED;
use crate::vector::Vector;

pub(crate) async fn search(indexers: &Indexers, services: &Services, job: &Job) -> Result<Found> {
    let question = &Question::parse(&job.query.text);
    match services.cluster.clone().transpose()? {
        Some(cluster) => shared::search(&cluster, services, job, question).await,
        None => embedded::search(indexers, services, job, question).await,
    }
}

/// The embedder and the vector of the query. `None` if this search is by words alone, with a notice if it
/// was meant not to be.
async fn embed<'a>(
    services: &'a Services,
    job: &Job,
    question: &Question,
    found: &mut Found,
) -> Option<(&'a std::sync::Arc<Embedder>, Vector)> {
    let keeps_order = job.query.from.passed == 0 || job.query.from.is_by_meaning;
    let embedder = services.embedder.as_ref().filter(|_| keeps_order && question.has_meaning())?;
    let embedded = async {
        let (embedder, now) = (embedder.as_ref().map_err(Error::clone)?, Instant::now());
        let deadline = now + job.deadline.saturating_duration_since(now) / 4;
        Ok((embedder, embedder.query(&job.corpus.masked(&job.query.text), deadline).await?))
    };
    embedded.await.inspect_err(|error| by_words_alone(error, found)).ok()
}

fn by_words_alone(error: &Error, found: &mut Found) {
    found.notices.push(format!("This search went by words alone, and not by meaning: {error}"));
}

/// One search of an index of words, and perhaps one of vectors.
struct Ranking<'a> {
    job: &'a Job,
    question: &'a Question,
    /// What the index of words is asked instead, if it may not see a secret in the query.
    masked_question: Option<Question>,
    words: Lookup,
    meaning: Option<(Lookup, Vector)>,
}

impl Ranking<'_> {
    /// Fails if the index of words does. Returns the error of the index of vectors, which was then not used.
    async fn find(&self, found: &mut Found, coverage: &mut Coverage) -> Result<Option<Error>> {
        let (job, query) = (self.job, &self.job.query);
        let (question, masked) = (self.question.clone(), self.masked_question.clone());
        let ranked = self.words.ask(move |lookup, filter| {
            lookup.snapshot.check()?;
            let (best, weights) =
                lookup.snapshot.rank(masked.as_ref().unwrap_or(&question), filter)?;
            let [skipped, cut] = [Mark::Skipped, Mark::Cut].map(|mark| lookup.marked(mark));
            Ok((lookup.load(best)?, skipped?, cut?, Scorer::new(question, weights)))
        });
        let (best, mut skipped, mut cut, scorer) = ranked.await?;
        while let Some(stored) = match coverage.names_more_skipped() {
            true => skipped.next_existing(job).await?,
            false => skipped.next(job).await?.map(|candidate| candidate.stored),
        } {
            coverage.skip(stored.uri(), stored.failure().unwrap_or_default());
        }
        if let Some(first) = cut.next_existing(job).await? {
            let (uri, limit) = (first.uri(), format_size(MAX_INDEXED as u64));
            let others = cut.next(job).await?.map_or("", |_| " and others");
            found.notices.push(format!(
                "Only the first {limit} of {uri}{others} are ranked. mode=literal searches it all."
            ));
        }
        found.notices.extend(scorer.question.notice.clone());
        if scorer.question.terms.is_empty() {
            let advice = "The query has no words. To find punctuation, use mode=literal.";
            found.notices.push(advice.to_owned());
            coverage.has_text = true;
            return Ok(None);
        }
        let (near, failure) = match self.near(scorer.question.roles.clone()).await {
            Ok(near) => (near, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        Page { job, lookup: &self.words, scorer, coverage }.fill(best, near, found).await?;
        if found.hits.is_empty() {
            for kind in TextKind::INCOMPLETE {
                let first = self.first_marked(Mark::Incomplete(kind)).await?;
                coverage.incomplete.extend(first.map(|first| (kind, first.uri().to_owned())));
            }
            let is_all = query.within.is_none() && query.paths.is_all();
            coverage.has_text = is_all || self.first_marked(Mark::HasText).await?.is_some();
        }
        Ok(failure)
    }

    /// The documents that are nearest in meaning.
    async fn near(&self, roles: Vec<f32>) -> Result<Vec<Candidate>> {
        let Some((lookup, vector)) = self.meaning.clone() else { return Ok(Vec::new()) };
        let nearest = lookup.ask(move |lookup, filter| {
            lookup.snapshot.check()?;
            lookup.load(lookup.snapshot.nearest(&vector, &roles, filter)?)
        });
        nearest.await?.take(fusion::FUSED, self.job).await
    }

    async fn first_marked(&self, mark: Mark) -> Result<Option<Stored>> {
        self.words.ask(move |lookup, _| lookup.marked(mark)).await?.next_existing(self.job).await
    }
}
