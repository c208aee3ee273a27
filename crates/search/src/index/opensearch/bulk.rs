//! Sending changes through the bulk API, until each has been taken.

use std::collections::HashMap;

use backon::BackoffBuilder;
use resourcery_core::{Error, Result};
use resourcery_fetch::{Method, PATIENT_BACKOFF, Payload};
use serde::Deserialize;
use serde_json::Value;

use super::RemoteIndex;
use super::admin::is_transient;
use super::response::reason;

/// Amazon's smaller instances take 10 MiB.
pub(super) const MAX_BULK_BYTES: usize = 4 * 1024 * 1024;

/// The lines that write or delete one document.
pub(super) struct Action(String);

impl Action {
    pub(super) fn write(id: &str, json: &str) -> Self {
        Self(format!("{{\"index\":{{\"_id\":\"{id}\"}}}}\n{json}\n"))
    }

    pub(super) fn delete(id: &str) -> Self {
        Self(format!("{}\n", serde_json::json!({ "delete": { "_id": id } })))
    }
}

#[derive(Deserialize)]
struct Outcomes {
    /// Each by the name of its action.
    items: Vec<HashMap<String, Outcome>>,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    error: Option<Value>,
}

/// Sends `actions`, and returns the reason for the first that the cluster refuses on its own account.
pub(super) async fn send(index: &RemoteIndex, mut actions: Vec<Action>) -> Result<Option<String>> {
    let target = format!("/{}/_bulk?require_alias=true", index.write_alias());
    let (mut delays, mut max_bytes, mut refusal) = (PATIENT_BACKOFF.build(), MAX_BULK_BYTES, None);
    let fail =
        |why| Error::failed(format!("{} took no more: {why}", index.cluster.endpoint.host()));
    while !actions.is_empty() {
        let (mut body, mut count) = (String::new(), 0);
        for Action(lines) in &actions {
            if count > 0 && body.len() + lines.len() > max_bytes {
                break;
            }
            (body, count) = (body + lines, count + 1);
        }
        let (size, body) = (body.len(), Payload::Lines(body.into()));
        let response = index.cluster.send_patiently(Method::POST, &target, body).await?;
        if response.status == 413 && count > 1 {
            max_bytes = size / 2;
            continue;
        }
        let Outcomes { items } = index.cluster.endpoint.json(response)?;
        if items.len() != count {
            return Err(fail(format!("it answered for {} of {count} documents", items.len())));
        }
        let (mut again, mut last_reason) = (Vec::new(), String::new());
        for (action, item) in actions.drain(..count).zip(items) {
            let Some(Outcome { status, error: Some(error) }) = item.into_values().next() else {
                continue;
            };
            last_reason = reason(&error);
            match status {
                400 => refusal = refusal.or_else(|| Some(last_reason.clone())),
                _ if is_transient(status) || status == 409 => again.push(action),
                _ => return Err(fail(last_reason)),
            }
        }
        if again.len() < count {
            delays = PATIENT_BACKOFF.build();
        }
        if !again.is_empty() {
            tokio::time::sleep(delays.next().ok_or_else(|| fail(last_reason))?).await;
            actions.splice(..0, again);
        }
    }
    Ok(refusal)
}
