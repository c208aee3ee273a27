//! The requests of one search. They need no right but to read, and no elected cluster manager.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Error, Result, lock};
use resourcery_fetch::{Method, Payload};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cluster;
use super::admin::is_transient;
use super::response::{Answer, reason, unreadable};

const RETRY_DELAY: Duration = Duration::from_millis(100);

pub(super) struct Reader {
    pub(super) cluster: Arc<Cluster>,
    /// Sends each page of a search to the same copy of a shard, whose scores can differ from another's.
    preference: String,
    deadline: Instant,
    /// Why hits may be missing, if so.
    pub(super) shortfall: Mutex<Option<String>>,
}

#[derive(Deserialize)]
struct Answers {
    responses: Vec<Answer>,
}

impl Reader {
    pub(super) fn new(cluster: Arc<Cluster>, query: &str, deadline: Instant) -> Self {
        // One byte tells the cluster nothing about a query that may hold a secret.
        let preference = format!("q{}", crate::digest::digest(&[query]) as u8);
        Self { cluster, preference, deadline, shortfall: Mutex::default() }
    }

    pub(super) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Only a search on its own can give the scores of named queries.
    pub(super) async fn one(&self, alias: &str, search: &Value) -> Result<Answer> {
        let (endpoint, preference) = (&self.cluster.endpoint, &self.preference);
        let target =
            format!("/{alias}/_search?include_named_queries_score&preference={preference}");
        let send = async || {
            let body = Payload::Json(search);
            let response = endpoint.send(Method::POST, &target, body, self.deadline).await?;
            let failure =
                (!response.status.is_success()).then(|| serde_json::from_slice(&response.body));
            match failure {
                Some(Ok(answer @ Answer { status: 404 | 500.., error: Some(_), .. })) => {
                    Ok(vec![answer])
                }
                _ => endpoint.json(response).map(|answer| vec![answer]),
            }
        };
        self.checked(1, send).await?.pop().ok_or_else(unreadable)
    }

    /// Runs `searches` on the index of words, and then `optional` on the index of vectors, whose failure
    /// gives an empty answer.
    pub(super) async fn many(
        &self,
        searches: &[Value],
        optional: Option<Value>,
    ) -> Result<Vec<Answer>> {
        let Cluster { endpoint, name } = &*self.cluster;
        let lines = |index: &str, search: &Value| {
            format!("{}\n{search}\n", json!({ "index": index, "preference": self.preference }))
        };
        let last = optional.map(|search| lines(&self.cluster.vectors_alias(), &search));
        let body = String::from_iter(searches.iter().map(|search| lines(name, search)).chain(last));
        let (target, body) = (format!("/{name}/_msearch"), Payload::Lines(body.into()));
        let send = async || {
            let response =
                endpoint.send(Method::POST, &target, body.clone(), self.deadline).await?;
            endpoint.json::<Answers>(response).map(|all| all.responses)
        };
        self.checked(searches.len(), send).await
    }

    /// Fails unless the first `required` answers are good.
    async fn checked<F: Future<Output = Result<Vec<Answer>>>>(
        &self,
        required: usize,
        send: impl Fn() -> F,
    ) -> Result<Vec<Answer>> {
        let mut answers = send().await?;
        // A node may have just left, or a rebuild may have just replaced the index.
        let may_pass = |answer: &Answer| {
            is_transient(answer.status) || answer.status == 404 || answer.shortfall().is_some()
        };
        if answers.iter().take(required).any(may_pass) {
            tokio::time::sleep(RETRY_DELAY).await;
            answers = send().await?;
        }
        for answer in answers.get(..required).ok_or_else(unreadable)? {
            match (&answer.error, answer.shortfall()) {
                (Some(_), _) if answer.status == 404 => {
                    return Err(Error::failed("it does not exist yet; run `resourcery index`"));
                }
                (Some(error), _) => return Err(Error::failed(reason(error))),
                (None, Some(why)) => *lock(&self.shortfall) = Some(why),
                (None, None) => {}
            }
        }
        Ok(answers)
    }
}
