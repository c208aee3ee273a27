//! A ranked search of the shared index, which is as recent as the last run of `resourcery index`.

use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result};

use super::candidates::Lookup;
use super::{Ranking, by_words_alone, embed};
use crate::answer::Found;
use crate::corpus::Extent;
use crate::coverage::Coverage;
use crate::index::opensearch::{Cluster, RemoteSearch};
use crate::query::Job;
use crate::question::Question;
use crate::services::Services;

/// Ends the requests to the cluster when the search is dropped.
struct StopOnDrop(Cancel);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

pub(super) async fn search(
    cluster: &Arc<Cluster>,
    services: &Services,
    job: &Job,
    question: &Question,
) -> Result<Found> {
    let (mut found, mut coverage) = (Found::default(), Coverage::default());
    let (within, stop) = (job.query.within.as_ref(), StopOnDrop(Cancel::default()));
    let scopes = Vec::from_iter(job.searched_scopes());
    let mut groups = Vec::from_iter(scopes.iter().map(|scope| scope.group));
    groups.dedup();
    let (model, vector) = embed(services, job, question, &mut found)
        .await
        .map(|(one, vector)| (one.model.clone(), vector))
        .unzip();
    let search = RemoteSearch::new(cluster, model, &job.query.text, job.deadline, stop.0.clone());
    let words = Lookup::new(job, Arc::new(search.clone()), groups);
    let meaning = vector.map(|vector| (words.clone(), vector));
    let masked = job.corpus.masked(&job.query.text);
    let masked_question = (masked != job.query.text).then(|| question.clone().limited_to(&masked));
    let ranking = Ranking { job, question, masked_question, words, meaning };
    let unusable = |error: Error| {
        let (name, reason) = (&cluster.name, error.explain());
        Error::failed(format!(
            "the shared index `{name}` cannot be searched: {reason}. mode=literal, regex and symbol need no index"
        ))
    };
    let failure = ranking.find(&mut found, &mut coverage).await.map_err(unusable)?;
    failure.iter().for_each(|error| by_words_alone(error, &mut found));

    let (words, vectors) = search.statuses();
    let (mut unindexed, mut lacks_vectors) = (Vec::new(), false);
    for scope in scopes {
        match words.as_ref().and_then(|status| status.scopes.get(&scope.key())) {
            Some((extent, gaps)) if *extent == scope.extent => {
                coverage.add_gaps(scope.visible_gaps(gaps.clone(), within));
            }
            _ if scope.extent == Extent::Disabled => {}
            _ => unindexed.push(&*scope.name),
        }
        lacks_vectors |= vectors.as_ref().is_some_and(|all| !all.scopes.contains_key(&scope.key()));
    }
    // Sources come after declared resources, but matter more.
    if let Some(name) = unindexed.pop() {
        let others = if unindexed.is_empty() { "" } else { " and others" };
        coverage.add_gap(format!(
            "The shared index is not up to date for {name}{others}. Run `resourcery index`, or use mode=literal."
        ));
    } else if lacks_vectors && failure.is_none() {
        found.notices.push(
            "Some text has no embeddings yet, and was searched by its words alone.".to_owned(),
        );
    }
    if let Some(why) = search.shortfall() {
        coverage.add_gap(format!("The shared index was not searched in full: {why}."));
    }
    coverage.report(&job.query, &mut found);
    if let Some(status) = words.filter(|status| found.hits.is_empty() && !status.updated.is_empty())
    {
        let time = status.updated;
        found
            .notices
            .push(format!("The shared index is from {time}. mode=literal finds newer text too."));
    }
    Ok(found)
}
