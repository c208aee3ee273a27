//! Converting the pages of a site as they are fetched.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use encoding_rs::{Encoding, UTF_8};
use resourcery_core::{Error, Result, blocking, lock};

use crate::definition::declared_encoding;
use crate::document::html::page::WebPage;
use crate::job::{Job, JobOutput};
use crate::pool::{self, Pool};

/// How far into a page its encoding may be declared.
const HEAD_BYTES: usize = 4096;

/// Has child processes of its own, so that a read of a document never waits behind a whole site.
/// Clones share them.
#[derive(Clone, Default)]
pub struct PageConverter(Arc<Mutex<Option<Arc<Pool>>>>);

impl PageConverter {
    /// From now on, converts in child processes of `program`, as [`formats`](crate::formats) does.
    pub fn use_program(&self, program: PathBuf) {
        *lock(&self.0) = Some(Arc::new(Pool::new(program)));
    }

    /// Reads the HTML that was served at `address`. `encoding` is the response's charset.
    pub async fn convert(
        &self,
        html: &[u8],
        encoding: Option<&'static Encoding>,
        address: String,
    ) -> Result<WebPage> {
        let encoding = encoding.or_else(|| declared_encoding(&html[..html.len().min(HEAD_BYTES)]));
        let html = encoding.unwrap_or(UTF_8).decode(html).0.into_owned();
        let (job, pool) = (Job::WebPage { html, address }, lock(&self.0).clone());
        let outcome = match pool {
            Some(pool) => pool.run(job).await?,
            None => blocking(|_| Ok(job.run())).await?,
        };
        match outcome.map_err(Error::invalid)? {
            JobOutput::WebPage(page) => Ok(page),
            _ => Err(pool::malformed_response()),
        }
    }
}
