//! The work that a child process may be given.

use std::panic::{AssertUnwindSafe, catch_unwind};

use resourcery_core::Document;
use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::definition::{Original, Reader};
use crate::document::html::page::{self, WebPage};
use crate::mail::attachments::{self, Attachment};
use crate::picture::{self, FittedImage};
use crate::registry::FORMATS;

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// `format` is an index into [`FORMATS`].
    Document {
        format: usize,
        original: Original,
    },
    Image {
        bytes: Vec<u8>,
        room: usize,
    },
    Attachments(Vec<u8>),
    WebPage {
        html: String,
        address: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum JobOutput {
    Document(Document),
    Image(FittedImage),
    Attachments(Vec<Attachment>),
    WebPage(WebPage),
}

impl Job {
    pub(crate) fn run(self) -> Outcome<JobOutput> {
        let work = || match self {
            Self::Document { format, original } => {
                match FORMATS.get(format).map(|format| &format.reader) {
                    Some(Reader::Binary(convert) | Reader::Text(convert, _)) => {
                        convert(original).map(JobOutput::Document)
                    }
                    _ => Err("its converter is from another build; restart the server".to_owned()),
                }
            }
            Self::Image { bytes, room } => picture::fit(&bytes, room).map(JobOutput::Image),
            Self::Attachments(mail) => attachments::find(&mail).map(JobOutput::Attachments),
            Self::WebPage { html, address } => page::read(&html, &address).map(JobOutput::WebPage),
        };
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err("its converter crashed on it, so it is probably damaged; save it afresh".to_owned())
        })
    }
}
