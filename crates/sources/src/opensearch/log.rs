//! Pages from the cluster as the chunks of a log, for tables and patterns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use resourcery_core::{
    Cancel, Column, Entries, Error, Figures, Log, LogChunk, LogChunks, LogQuestion, Query, Result,
    lock,
};

use super::hits::{Order, PAGE_SIZE, Page, Selection};
use super::{figures, plan};

/// A question reads its first pages several times, to find the columns and their types.
const MAX_KEPT_BYTES: usize = 16 * 1024 * 1024;

/// The first pages of a log, by where they start.
#[derive(Default)]
pub(super) struct Pages(Mutex<HashMap<Option<Vec<u8>>, Arc<Page>>>);

struct Chunk {
    page: Arc<Page>,
    start: Option<Vec<u8>>,
}

impl LogChunk for Chunk {
    fn read(&self, _: bool, _: &Cancel) -> Result<Entries> {
        Ok(self.page.0.clone())
    }

    fn start(&self) -> Option<Vec<u8>> {
        self.start.clone()
    }
}

impl Pages {
    /// The pages from `first` on. With `tells_starts`, a later part may start at any of them.
    pub(super) fn chunks<'a>(
        &'a self,
        first: Option<Vec<u8>>,
        tells_starts: bool,
        fetch: impl Fn(Option<&[u8]>) -> Result<Page> + 'a,
    ) -> LogChunks<'a> {
        let mut next = Some(first);
        Box::new(std::iter::from_fn(move || {
            let from = next.take()?;
            let kept = lock(&self.0).get(&from).cloned();
            Some(kept.map_or_else(|| fetch(from.as_deref()).map(Arc::new), Ok).map(|page| {
                let pages = &mut *lock(&self.0);
                if pages.values().map(|own| own.0.text.len().max(4096)).sum::<usize>()
                    < MAX_KEPT_BYTES
                {
                    pages.insert(from.clone(), page.clone());
                }
                next = page.1.clone().map(Some);
                Arc::new(Chunk { page, start: from.filter(|_| tells_starts) }) as Arc<dyn LogChunk>
            }))
        }))
    }
}

/// Documents in some order.
pub(super) struct HitLog {
    pub(super) selection: Selection,
    pub(super) order: Order,
    /// How many documents the first request asks for.
    pub(super) first_size: usize,
    /// Whether a next-URI may hold sort values. A text could be a secret, or be forged to guess one.
    pub(super) tells_starts: bool,

    pub(super) pages: [Pages; 2],
}

impl HitLog {
    pub(super) fn new(selection: Selection) -> Self {
        let (order, pages) = Default::default();
        Self { selection, order, first_size: PAGE_SIZE, tells_starts: true, pages }
    }

    fn forward<'a>(&'a self, first: Option<Vec<u8>>, cancel: &'a Cancel) -> LogChunks<'a> {
        self.pages[0].chunks(first, self.tells_starts, move |from| {
            let size = if from.is_none() { self.first_size } else { PAGE_SIZE };
            cancel.wait_for(self.selection.page(&self.order, from, size))
        })
    }
}

impl Log for HitLog {
    fn chunks<'a>(&'a self, is_from_end: bool, cancel: &'a Cancel) -> LogChunks<'a> {
        if !is_from_end {
            return self.forward(None, cancel);
        }
        self.pages[1].chunks(None, false, move |from| {
            cancel.wait_for(self.selection.page(Order::FROM_END, from, PAGE_SIZE))
        })
    }

    fn chunks_from<'a>(&'a self, start: &[u8], cancel: &'a Cancel) -> Result<LogChunks<'a>> {
        self.tells_starts
            .then(|| self.forward(Some(start.to_vec()), cancel))
            .ok_or_else(Error::changed)
    }

    fn fields(&self) -> Option<Vec<Column>> {
        let indices = &self.selection.indices;
        let message = indices.messages().first().map(|field| &field.name);
        let column = |name: &String| {
            let repeats = *name == indices.clock.name
                || Some(name) == message
                || indices.levels.repeats(name);
            if repeats || name.contains('.') {
                Column::sparse(name.clone())
            } else {
                Column::new(name.clone())
            }
        };
        Some(indices.mapping.0.keys().map(column).collect())
    }

    fn delegate(&self, question: LogQuestion) -> Result<Option<(Arc<dyn Log>, Query)>> {
        question.cancel.wait_for(plan::delegate(&self.selection, question)).map(Some)
    }

    fn figures(&self, question: LogQuestion) -> Result<Option<(Arc<dyn Log>, Figures)>> {
        question.cancel.wait_for(figures::figures(&self.selection, question))
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        self.selection.notices(is_empty)
    }
}
