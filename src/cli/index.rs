//! `resourcery index`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::join_all;
use indicatif::ProgressBar;
use resourcery_core::{Mounted, Progress, lock};
use resourcery_search::{Indexing, Report};

use super::style::printable;
use super::{Failure, Outcome, count, indexing, targets};

/// Without a terminal, progress is a line this often.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// The least time between two updates under `--watch`, so that a burst of changes is sent together.
const PAUSE: Duration = Duration::from_millis(500);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

pub(super) async fn run(
    config: Option<&Path>,
    sources: &[PathBuf],
    watches: bool,
    rebuilds: bool,
) -> Outcome {
    let (server, services) = targets::start_with_services(config, sources, false)?;
    let (search, mut reloads) = (targets::search_for(config, sources), server.guard_updates());
    join_all(server.catalog().sources().map(Mounted::wait_for_start)).await;
    let mut indexing = search.indexing(server.catalog(), &services, rebuilds)?;
    // A first update that fails outright is likely a mistake in the config, so even `--watch` ends.
    let mut failures = update(&mut indexing, true).await?;
    if !watches {
        return if failures.is_empty() { Ok(()) } else { Err(Failure::Messages(failures)) };
    }
    tracing::info!("Watching for changes. Ctrl-C stops.");
    loop {
        failures.iter().for_each(|failure| tracing::error!("{failure}"));
        tokio::time::sleep(if failures.is_empty() { PAUSE } else { PAUSE_AFTER_FAILURE }).await;
        tokio::select! {
            biased;
            Ok(()) = reloads.changed() => indexing = search.indexing(server.catalog(), &services, false)?,
            () = indexing.changed() => {}
        }
        failures = update(&mut indexing, false).await.or_else(Failure::into_messages)?;
    }
}

/// Returns what failed without ending the update.
async fn update(indexing: &mut Indexing, is_first: bool) -> Outcome<Vec<String>> {
    let (bar, started) = (ProgressBar::no_length(), Instant::now());
    let (shown, last_line) = (bar.clone(), Mutex::new(started));
    let on_progress = move |progress: Progress| {
        let Progress { done, total, message } = &progress;
        if !shown.is_hidden() {
            indexing::draw(&shown, &progress);
        } else if let (Some(total), mut last) = (total, lock(&last_line))
            && last.elapsed() > PROGRESS_INTERVAL
        {
            *last = Instant::now();
            tracing::info!("{}: {done} of {total}", printable(message));
        }
    };
    let report = indexing.update(&(Arc::new(on_progress) as _)).await;
    bar.finish_and_clear();
    let Report { read, removed, embedded, warnings, failures } = report?;
    if is_first || read + removed + embedded > 0 {
        warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        let embedded = (embedded > 0).then(|| format!(", {} embedded", count(embedded, "passage")));
        tracing::info!(
            "Updated {} in {:.1} s: {} new or changed, {removed} removed{}.",
            indexing.place(),
            started.elapsed().as_secs_f64(),
            count(read, "document"),
            embedded.unwrap_or_default()
        );
    }
    Ok(failures.iter().map(|failure| printable(failure).to_string()).collect())
}
