//! One search of the shared index.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use resourcery_core::{Cancel, Error, Result, lock, with_timeout};
use serde_json::{Value, json};

use super::documents::hex;
use super::query::{self, BM25_FACTOR};
use super::reader::Reader;
use super::response::{Hit, unreadable};
use super::status::not_ours;
use super::{Cluster, Status};
use crate::index::score::{Near, Scored, nearest_first, rarity};
use crate::index::{ChunkId, Filter, Mark, Match, Matches, Pointer, Snapshot, Stored};
use crate::paths::PathFilter;
use crate::question::Question;
use crate::vector::Vector;

/// How many hits the first request asks for, and any later one at most.
const BATCH_SIZES: (usize, usize) = (100, 1600);
/// OpenSearch refuses a list of over 65,536 terms.
const MAX_DOCS: usize = 60_000;
/// How many passages the k-NN plugin is asked for.
const NEIGHBORS: usize = 200;
/// Without the plugin, so many of the best chunks are ranked by meaning, with at most so many passages.
const RERANKED: (usize, usize) = (60, 2000);

#[derive(Clone)]
pub(crate) struct RemoteSearch(Arc<Shared>);

struct Shared {
    reader: Reader,
    /// The name of the model that the query's vector is from, if any.
    model: Option<String>,
    cancel: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By [`ChunkId`]. Most are never decoded.
    pointers: Vec<Vec<u8>>,
    /// The first hits for some marks, by their terms, which came with the ranking.
    marked: HashMap<String, Vec<Hit>>,
    /// The digests of the best chunks.
    best: Vec<u64>,
    words: Option<Status>,
    vectors: Option<Status>,
}

impl RemoteSearch {
    pub(crate) fn new(
        cluster: &Arc<Cluster>,
        model: Option<String>,
        query: &str,
        deadline: Instant,
        cancel: Cancel,
    ) -> Self {
        let reader = Reader::new(cluster.clone(), query, deadline);
        Self(Arc::new(Shared { reader, model, cancel, state: Mutex::default() }))
    }

    /// After [`Snapshot::rank`], the status of the index of words, and of the index of vectors.
    pub(crate) fn statuses(&self) -> (Option<Status>, Option<Status>) {
        let state = lock(&self.0.state);
        (state.words.clone(), state.vectors.clone())
    }

    /// Why hits may be missing, if so.
    pub(crate) fn shortfall(&self) -> Option<String> {
        lock(&self.0.reader.shortfall).clone()
    }

    /// The first `size` hits of `search` in the index of words.
    fn hits(&self, search: &Value, size: usize) -> Result<Vec<Hit>> {
        let Shared { reader, cancel, .. } = &*self.0;
        Ok(cancel.wait_for(reader.one(&reader.cluster.name, &sized(search, size)))?.hits.hits)
    }

    /// The document of `hit` and an id for its pointer, unless its path is not wanted.
    fn keep(&self, hit: &Hit, paths: &PathFilter) -> Result<Option<(u64, ChunkId)>> {
        let pointer = hit.bytes("data")?;
        if !paths.is_all() && !paths.admits(hit.id("group")?, &decoded(&pointer)?.address.title) {
            return Ok(None);
        }
        let pointers = &mut lock(&self.0.state).pointers;
        pointers.push(pointer);
        Ok(Some((hit.id("doc")?, pointers.len() as ChunkId - 1)))
    }

    /// The documents of a batch of hits, best first.
    fn matches(&self, hits: &[Hit], roles: &[f32], paths: &PathFilter) -> Result<Vec<Match>> {
        let mut docs = HashMap::<u64, Vec<(ChunkId, &Hit)>>::new();
        for hit in hits {
            if let Some((doc, id)) = self.keep(hit, paths)? {
                docs.entry(doc).or_default().push((id, hit));
            }
        }
        let score = |(doc, chunks): (u64, Vec<(ChunkId, &Hit)>)| {
            let (mut strongest, mut best) = (BTreeMap::<&str, f32>::new(), 0.0_f32);
            for (_, hit) in &chunks {
                let factor = BM25_FACTOR * role_weight(hit, roles);
                for (term, score) in &hit.matched_queries {
                    let greatest = strongest.entry(term).or_default();
                    *greatest = greatest.max(factor * score);
                }
                best = best.max(factor * hit.matched_queries.values().sum::<f32>());
            }
            let mut scored = Scored::new(doc, strongest.values().sum::<f32>() - best);
            // A hit of a mark has no score.
            let score = |hit: &Hit| BM25_FACTOR * hit.score.unwrap_or(1.0).max(f32::EPSILON);
            chunks.into_iter().for_each(|(id, hit)| scored.offer(id, score(hit)));
            scored
        };
        let mut all = Vec::from_iter(docs.into_iter().map(score));
        all.sort_by_key(|one| std::cmp::Reverse(one.order()));
        Ok(all.iter().map(Scored::to_match).collect())
    }

    /// All documents of `search`, whose first batch is `hits`. Each further request leaves out the documents
    /// so far, so that the chunks of one long document cannot fill page after page.
    fn all(&self, mut search: Value, hits: Vec<Hit>, roles: &[f32], filter: &Filter) -> Matches {
        let (this, roles, paths) = (self.clone(), roles.to_vec(), filter.paths.clone());
        let (mut first, mut size, mut seen) = (Some(hits), BATCH_SIZES.0, Vec::new());
        let mut next_batch = move || {
            let hits = match first.take() {
                Some(hits) => hits,
                None => {
                    size = BATCH_SIZES.1.min(2 * size);
                    search
                        .pointer_mut(query::EXCLUDED)
                        .into_iter()
                        .for_each(|docs| *docs = json!(seen));
                    this.hits(&search, size)?
                }
            };
            for hit in &hits {
                seen.push(hex(hit.id("doc")?));
            }
            seen.sort_unstable();
            seen.dedup();
            if seen.len() > MAX_DOCS {
                let why = format!("only its best {MAX_DOCS} documents are looked at");
                *lock(&this.0.reader.shortfall) = Some(why);
            }
            Ok((this.matches(&hits, &roles, &paths)?, hits.len() == size && seen.len() <= MAX_DOCS))
        };
        let mut has_more = true;
        let batches = std::iter::from_fn(move || {
            let batch: Result<_> = std::mem::take(&mut has_more).then(&mut next_batch)?;
            has_more = batch.as_ref().is_ok_and(|(_, has_more)| *has_more);
            Some(batch.map_or_else(
                |error| vec![Err(error)],
                |(all, _)| all.into_iter().map(Ok).collect(),
            ))
        });
        Box::new(batches.flatten())
    }
}

fn decoded(pointer: &[u8]) -> Result<Pointer> {
    postcard::from_bytes(pointer).map_err(|_| unreadable())
}

fn sized(search: &Value, size: usize) -> Value {
    let mut search = search.clone();
    search["size"] = size.into();
    search.get_mut("rescore").into_iter().for_each(|rescore| rescore["window_size"] = size.into());
    search
}

fn role_weight(hit: &Hit, roles: &[f32]) -> f32 {
    hit.id("role").ok().and_then(|role| roles.get(role as usize)).copied().unwrap_or(1.0)
}

impl Snapshot for RemoteSearch {
    /// All that a usual search needs comes in two requests at once.
    fn rank(&self, question: &Question, filter: &Filter) -> Result<(Matches, Vec<f32>)> {
        let Shared { reader, model, cancel, .. } = &*self.0;
        let (clause, marks) = (query::filter(filter), [Mark::Skipped, Mark::Cut]);
        let search = query::words(question, &clause);
        let marked = marks.map(|mark| sized(&query::marked(mark, &clause), BATCH_SIZES.0));
        let counts = [None].into_iter().chain(question.terms.iter().map(Some)).map(query::count);
        let facts = Vec::from_iter([Status::query()].into_iter().chain(marked).chain(counts));
        let (best, facts) = cancel.wait_for(futures::future::try_join(
            reader.one(&reader.cluster.name, &sized(&search, BATCH_SIZES.0)),
            reader.many(&facts, model.is_some().then(Status::query)),
        ))?;

        let (hits, mut facts) = (best.hits.hits, facts.into_iter());
        let mut next = || facts.next().unwrap_or_default();
        let words = Some(Status::of(&next())?.ok_or_else(not_ours)?);
        let marked = marks.map(|mark| (mark.term(), next().hits.hits));
        let total = next().hits.total.value.max(1);
        let rarities =
            question.terms.iter().map(|_| rarity(next().hits.total.value, total)).collect();
        let reranked = hits.iter().take(if model.is_some() { RERANKED.0 } else { 0 });
        let best =
            reranked.map(|hit| Ok(decoded(&hit.bytes("data")?)?.digest)).collect::<Result<_>>()?;
        let vectors = Status::of(&next()).ok().flatten();
        let state = &mut *lock(&self.0.state);
        (state.words, state.vectors, state.marked, state.best) =
            (words, vectors, marked.into(), best);
        Ok((self.all(search, hits, &question.roles, filter), rarities))
    }

    fn nearest(&self, vector: &Vector, roles: &[f32], filter: &Filter) -> Result<Matches> {
        let meta = self.statuses().1.map(|status| status.meta).unwrap_or_default();
        let model = meta.model.filter(|model| Some(&model.name) == self.0.model.as_ref());
        let refuse = |why| Err(Error::failed(format!("the shared index has {why}")));
        match model.map(|model| model.dimensions == vector.values().len()) {
            None => return refuse("no vectors of this model; run `resourcery index`"),
            Some(false) => {
                return refuse("vectors of another length; run `resourcery index --rebuild`");
            }
            Some(true) => {}
        }
        let search = match meta.has_knn {
            true => query::nearest(vector, NEIGHBORS, &query::filter(filter)),
            false => {
                query::passages_of(&lock(&self.0.state).best, RERANKED.1, &query::filter(filter))
            }
        };
        let Shared { reader, cancel, .. } = &*self.0;
        let alias = reader.cluster.vectors_alias();
        let answer = with_timeout(reader.time_left() / 4, reader.one(&alias, &search));
        let answer = cancel.wait_for(answer)?;
        let mut all = Vec::new();
        for hit in &answer.hits.hits {
            let Some((doc, chunk)) = self.keep(hit, &filter.paths)? else { continue };
            let cosine = Vector::from_bytes(&hit.bytes("vector")?).cosine(vector);
            all.extend(cosine.map(|cosine| Near {
                doc,
                chunk,
                cosine,
                weight: role_weight(hit, roles),
            }));
        }
        Ok(nearest_first(all))
    }

    fn marked(&self, mark: Mark, filter: &Filter) -> Result<Matches> {
        let search = query::marked(mark, &query::filter(filter));
        let fetched = lock(&self.0.state).marked.remove(&mark.term());
        let hits = fetched.map_or_else(|| self.hits(&search, BATCH_SIZES.0), Ok)?;
        Ok(self.all(search, hits, &[], filter))
    }

    fn stored(&self, chunk: ChunkId) -> Result<Stored> {
        let pointers = &lock(&self.0.state).pointers;
        decoded(pointers.get(chunk as usize).ok_or_else(unreadable)?).map(Stored::Pointer)
    }
}
