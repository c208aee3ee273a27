//! A ranked search of the embedded index, which is brought up to date first.

use std::time::{Duration, Instant};

use resourcery_core::{Error, Result};

use super::candidates::Lookup;
use super::{Ranking, by_words_alone, embed};
use crate::answer::Found;
use crate::coverage::Coverage;
use crate::indexer::{IndexView, Indexers};
use crate::query::Job;
use crate::question::Question;
use crate::services::Services;

/// How long a search waits for the index before it answers with what is there.
const INDEX_WAIT: Duration = Duration::from_secs(5);

/// Never 100, since the work is not done until it is committed.
fn percentage((done, total): (usize, usize)) -> usize {
    (100 * done).checked_div(total).unwrap_or(0).min(99)
}

pub(super) async fn search(
    indexers: &Indexers,
    services: &Services,
    job: &Job,
    question: &Question,
) -> Result<Found> {
    let (wait, within) = (
        INDEX_WAIT.min(job.deadline.saturating_duration_since(Instant::now()) / 2),
        job.query.within.as_ref(),
    );
    for _ in 0..2 {
        let (mut found, mut coverage, until) =
            (Found::default(), Coverage::default(), Instant::now() + wait);
        let vectors = async {
            let (embedder, vector) = embed(services, job, question, &mut found).await?;
            let indexer = indexers.of_vectors(embedder);
            Some((indexer.caught_up(job, until).await, indexer, vector))
        };
        let (words, vectors) =
            futures::future::join(indexers.words.caught_up(job, until), vectors).await;
        let IndexView { snapshot, groups, mut gaps, progress, .. } = words;
        if let Some(snapshot) = snapshot {
            let meaning = vectors.as_ref().and_then(|(view, _, vector)| {
                Some((
                    Lookup::new(job, view.snapshot.clone()?, view.groups.clone()),
                    vector.clone(),
                ))
            });
            let words = Lookup::new(job, snapshot.clone(), groups);
            let ranking = Ranking { job, question, masked_question: None, words, meaning };
            match (ranking.find(&mut found, &mut coverage).await, &vectors, &ranking.meaning) {
                (Err(error), ..) => {
                    tracing::warn!("the search index is built again: {error}");
                    indexers.words.discard(&snapshot);
                    continue;
                }
                (Ok(Some(error)), Some((_, indexer, _)), Some((lookup, _))) => {
                    tracing::warn!("the embeddings are made again: {error}");
                    indexer.discard(&lookup.snapshot);
                    by_words_alone(
                        &Error::failed("the embeddings are being made again"),
                        &mut found,
                    );
                    found.is_indexing = true;
                }
                _ => {}
            }
        }
        for scope in job.searched_scopes() {
            coverage
                .add_gaps(scope.visible_gaps(gaps.remove(&scope.id).unwrap_or_default(), within));
        }
        let vectors = vectors.map(|(view, ..)| view);
        let building = match (progress, vectors.as_ref().and_then(|view| view.progress)) {
            (Some(words), _) => Some(format!(
                "The index is still being built ({}%). Search again soon, or use mode=literal, which needs none.",
                percentage(words)
            )),
            (None, Some(vectors)) => Some(format!(
                "Embeddings are still being made ({}%), so some text was searched by its words alone.",
                percentage(vectors)
            )),
            (None, None) => None,
        };
        found.is_indexing |= building.is_some();
        found.gaps.extend(building);
        let interruption = vectors.and_then(|view| view.interruption);
        found.notices.extend(
            interruption.map(|error| format!("Some text was searched by its words alone: {error}")),
        );
        coverage.report(&job.query, &mut found);
        return Ok(found);
    }
    Err(Error::failed("the search index cannot be used; search with mode=literal"))
}
