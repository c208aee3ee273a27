//! `robots.txt`, as RFC 9309 describes it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use moka::future::Cache;
use resourcery_core::{Error, ErrorKind, Result};
use robotxt::Robots;
use url::Url;

use crate::fetch::{AGENT, Fetcher, Gate, host};

const KEPT_FOR: Duration = Duration::from_secs(60 * 60);
const MOST_HOSTS: u64 = 100;
/// The least that the RFC asks to be read.
const LARGEST: usize = 500 * 1024;
const WAY_OUT: &str = "to ignore it, set `robots = false` on the source";

/// The rules of the hosts that were asked of late.
#[derive(Default)]
pub(super) struct RobotRules(OnceLock<Cache<Url, Arc<Robots>>>);

impl RobotRules {
    pub(super) async fn check(&self, url: &Url, fetcher: &Fetcher, gate: &dyn Gate) -> Result<()> {
        let Ok(file) = url.join("/robots.txt") else { return Ok(()) };
        let known = self.0.get_or_init(|| {
            Cache::builder().max_capacity(MOST_HOSTS).time_to_live(KEPT_FOR).build()
        });
        let rules = known
            .try_get_with(file.clone(), Box::pin(fetch(file, fetcher, gate)))
            .await
            .map_err(Arc::unwrap_or_clone)?;
        match rules.is_url_allowed(url) {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "the robots.txt of {} forbids this page; {WAY_OUT}",
                host(url)
            ))),
        }
    }
}

async fn fetch(file: Url, fetcher: &Fetcher, gate: &dyn Gate) -> Result<Arc<Robots>> {
    let rules = match fetcher.get(file.clone(), gate).await {
        Ok(response) if response.status.is_success() => {
            Robots::parse(&response.body[..response.body.len().min(LARGEST)], AGENT)
        }
        Ok(response) if response.status.is_server_error() => {
            let (host, status) = (host(&file), response.status);
            return Err(Error::failed(format!(
                "the robots.txt of {host} gives {status}, so nothing there is fetched; {WAY_OUT}"
            )));
        }
        Err(error) if error.kind() == ErrorKind::Failed => return Err(error),
        // It is missing, or has moved to where we may not go.
        _ => Robots::allow_all(),
    };
    Ok(Arc::new(rules))
}
