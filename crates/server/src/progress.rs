//! Progress notifications, for a request that asks for them and takes long.

use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{Call, Progress};
use rmcp::model::ProgressNotificationParam;
use tokio::sync::watch;

use crate::exchange::Exchange;

/// Quicker work sends none.
const EVERY: Duration = Duration::from_millis(250);

/// Does `work`, and tells the client of the progress that it reports.
pub(crate) async fn reported<T, F: Future<Output = T>>(
    exchange: &Exchange<'_>,
    work: impl FnOnce(Call) -> F,
) -> T {
    let Exchange { context, call, .. } = exchange;
    let Some(token) = context.meta.get_progress_token() else { return work(call.clone()).await };
    let (report, mut reports) = watch::channel(Progress::default());
    let call = Call {
        on_progress: Some(Arc::new(move |progress| drop(report.send_replace(progress)))),
        ..call.clone()
    };
    let tell = async {
        // The protocol wants each to be greater than the last.
        let mut told = None;
        while reports.changed().await.is_ok() {
            tokio::time::sleep(EVERY).await;
            let Progress { done, total, message } = reports.borrow_and_update().clone();
            if told < Some(done) {
                told = Some(done);
                let mut notice = ProgressNotificationParam::new(token.clone(), done as f64)
                    .with_message(message);
                notice.total = total.map(|total| total as f64);
                let _ = context.peer.notify_progress(notice).await;
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        outcome = work(call) => outcome,
        never = Box::pin(tell) => never,
    }
}
