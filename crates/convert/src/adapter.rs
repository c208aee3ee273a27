//! A format's definition as a [`Format`], with the child processes that it may need.

use std::path::PathBuf;
use std::sync::Arc;

use resourcery_core::{
    Cancel, Content, Error, Evidence, Format, FormatKind, Input, Item, Probe, Result,
};

use crate::definition::{Original, Reader};
use crate::job::{Job, JobOutput};
use crate::mail::attachments;
use crate::picture::{self, FittedImage};
use crate::pool::{self, Pool};
use crate::registry::FORMATS;

struct Adapter {
    /// An index into [`FORMATS`].
    index: usize,
    pool: Option<Arc<Pool>>,
}

/// Every format. With a `program`, which must answer [`WORKER_COMMAND`](crate::WORKER_COMMAND) with
/// [`run_worker`](crate::run_worker), documents and images are read in child processes.
pub fn formats(program: Option<PathBuf>) -> Vec<Arc<dyn Format>> {
    let pool = program.map(|program| Arc::new(Pool::new(program)));
    (0..FORMATS.len()).map(|index| Arc::new(Adapter { index, pool: pool.clone() }) as _).collect()
}

impl Adapter {
    /// Runs `job`, and adds `notices` to those of its result.
    fn run(&self, job: Job, notices: Vec<String>, cancel: &Cancel) -> Result<Content> {
        let kind = self.kind();
        let (is_image, is_container) = (kind == FormatKind::Image, kind == FormatKind::Container);
        let outcome = match &self.pool {
            Some(pool) => cancel.wait_for(pool.run(job))?,
            None => job.run(),
        };
        match outcome.map_err(Error::invalid)? {
            JobOutput::Document(mut document) if !is_image && !is_container => {
                document.notices.extend(notices);
                Ok(Content::Document(document))
            }
            JobOutput::Image(FittedImage { bytes, mime_type, notice }) if is_image => {
                Ok(Content::Bytes(Item {
                    notices: Vec::from_iter(notice),
                    ..Item::blob(bytes).with_type(mime_type)
                }))
            }
            JobOutput::Attachments(found) if is_container => attachments::to_container(found),
            _ => Err(pool::malformed_response()),
        }
    }
}

impl Format for Adapter {
    fn kind(&self) -> FormatKind {
        FORMATS[self.index].kind
    }

    fn recognise(&self, probe: &Probe) -> Option<Evidence> {
        (FORMATS[self.index].recognise)(probe)
    }

    fn has_sheets(&self) -> bool {
        matches!(FORMATS[self.index].reader, Reader::Sheets(..))
    }

    fn sheets(&self, input: Input, cancel: &Cancel) -> Result<Vec<String>> {
        match FORMATS[self.index].reader {
            Reader::Sheets(_, list) => list(input, cancel),
            _ => Ok(Vec::new()),
        }
    }

    fn open(&self, input: Input, cancel: &Cancel) -> Result<Content> {
        const ADVICE: &str = "split it into several";
        let (bytes, notices) = match FORMATS[self.index].reader {
            Reader::Direct(open) | Reader::Sheets(open, _) => return open(input, cancel),
            Reader::Binary(_) => (input.bytes(Input::MAX_DOCUMENT, ADVICE)?, Vec::new()),
            Reader::Text(_, declared) => {
                let (text, notices) =
                    input.text(declared(&input.probe.head), Input::MAX_DOCUMENT, ADVICE)?;
                (text.into_bytes(), notices)
            }
            Reader::Attachments => {
                let _memory =
                    cancel.reserve_memory(3 * Input::MAX_DOCUMENT.min(input.size() as usize))?;
                let job = Job::Attachments(input.bytes(Input::MAX_DOCUMENT, ADVICE)?);
                return self.run(job, Vec::new(), cancel);
            }
            Reader::Image => {
                let (bytes, room) =
                    (input.bytes(Input::MAX_DOCUMENT, "try `as=meta`")?, input.room);
                return match picture::mime_type_if_acceptable(&bytes, room) {
                    Some(mime_type) => Ok(Content::Bytes(Item::blob(bytes).with_type(mime_type))),
                    None => self.run(Job::Image { bytes, room }, Vec::new(), cancel),
                };
            }
        };
        let address = input.address().map(str::to_owned);
        let original = Original { bytes, address, name: input.probe.name, sheet: input.sheet };
        self.run(Job::Document { format: self.index, original }, notices, cancel)
    }
}
