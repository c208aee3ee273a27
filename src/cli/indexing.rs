//! Waiting for a server to build its search index, with a progress bar.

use indicatif::{ProgressBar, ProgressStyle};
use resourcery_core::{Error, Hits, Progress, Reply};
use resourcery_sources::mcp_client::Client;

use super::style::printable;

/// Repeats a search until the index is built. A command exits afterwards, so it cannot leave
/// indexing to the background.
pub(super) async fn read_when_indexed(client: &Client, uri: &str) -> Result<Reply, Error> {
    // The bar draws on standard error, and only if that is a terminal.
    let bar = ProgressBar::no_length();
    let search = async {
        loop {
            let reply = client.read(uri).await?;
            if !Hits::of(&reply).is_ok_and(|hits| hits.indexing) {
                return Ok(reply);
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    let drawing = async {
        let mut reports = client.progress();
        while reports.changed().await.is_ok() {
            draw(&bar, &reports.borrow());
        }
        std::future::pending().await
    };
    let outcome = tokio::select! { outcome = search => outcome, never = drawing => never };
    bar.finish_and_clear();
    outcome
}

pub(super) fn draw(bar: &ProgressBar, Progress { done, total, message }: &Progress) {
    let template = if total.is_some() {
        "{msg} {wide_bar} {human_pos}/{human_len}"
    } else {
        "{spinner} {msg} {human_pos}"
    };
    ProgressStyle::with_template(template).into_iter().for_each(|style| bar.set_style(style));
    total.iter().for_each(|total| bar.set_length(*total));
    bar.set_message(printable(message));
    bar.set_position(*done);
}
