//! Documents as the entries of a log, for tables and patterns.

use std::sync::Arc;

use resourcery_core::{Cancel, Column, Error, Figures, Log, LogChunks, LogQuestion, Query, Result};

use super::figures::figures;
use super::grouping::Grouping;
use super::groups::GroupLog;
use super::hits::{Order, PAGE_SIZE, Selection};
use super::names::check_names;
use super::pages::Pages;
use super::plan::Plan;
use super::survey::Settled;

/// Documents in some order.
pub(super) struct HitLog {
    selection: Selection,
    order: Order,
    /// How many documents the first request asks for.
    first_size: usize,
    /// Whether a next-URI may hold sort values. A text could be a secret, or be forged to guess one.
    tells_starts: bool,
    pages: Pages,
    pages_from_end: Pages,
}

impl HitLog {
    pub(super) fn new(selection: Selection) -> Self {
        let (order, pages, pages_from_end) = Default::default();
        Self { selection, order, first_size: PAGE_SIZE, tells_starts: true, pages, pages_from_end }
    }

    fn forward<'a>(&'a self, first: Option<Vec<u8>>, cancel: &'a Cancel) -> LogChunks<'a> {
        self.pages.chunks(first, self.tells_starts, move |from| {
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
        self.pages_from_end.chunks(None, false, move |from| {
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
        question.cancel.wait_for(delegate(&self.selection, question)).map(Some)
    }

    fn figures(&self, question: LogQuestion) -> Result<Option<(Arc<dyn Log>, Figures)>> {
        question.cancel.wait_for(figures(&self.selection, question))
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        self.selection.notices(is_empty)
    }
}

async fn delegate(
    selection: &Selection,
    question: LogQuestion<'_>,
) -> Result<(Arc<dyn Log>, Query)> {
    let query = question.query;
    check_names(selection, query).await?;
    let shown = query.columns.iter().filter(|_| query.is_grouped());
    let used = shown
        .chain(query.filters.iter().map(|own| &own.term))
        .chain(query.order.iter().map(|own| &own.term));
    let mut plan = Plan::new(selection, question, Vec::from_iter(used)).await?;
    if query.is_grouped() && !question.needs_entries && selection.is_exact() {
        // Each turn takes a field with arrays from the cluster.
        while let Some(grouping) = Grouping::new(&plan) {
            match grouping.settle(&mut plan).await? {
                Settled::Grouped(grouping) => {
                    return Ok((Arc::new(GroupLog::new(grouping, plan.selection)), plan.rest));
                }
                Settled::HasArrays(name) => _ = plan.verified.remove(&name),
                Settled::NeedsEntries => break,
            }
            plan.push_filters(selection);
        }
    }
    let order = if query.is_grouped() { None } else { plan.order().await? };
    let mut log = HitLog::new(plan.selection);
    if let Some((order, has_text)) = order {
        (log.order, log.tells_starts) = (order, !has_text);
        plan.rest.order.clear();
        let is_all_done =
            plan.rest.filters.is_empty() && !question.needs_entries && selection.is_exact();
        log.first_size = query
            .limit
            .filter(|_| is_all_done)
            .map_or(PAGE_SIZE, |limit| limit.min(PAGE_SIZE as u64) as usize);
    }
    Ok((Arc::new(log), plan.rest))
}
