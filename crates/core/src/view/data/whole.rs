//! Data that has to be read whole, with the values that a view wants of it.

use std::ops::Range;
use std::sync::Arc;

use super::{Findings, Select, json, table};
use crate::view::params::{Form, Views};
use crate::view::subject::{Subject, decode};
use crate::view::{Request, print};
use crate::{Converted, DataFormat, Result, Syntax, hash};

pub(in crate::view) struct Whole {
    /// Compact and masked.
    pub(super) json: String,
    pub(super) checksum: u32,
    pub(super) notices: Vec<String>,
    /// `None` if the answer is `json` itself, and no list.
    values: Option<Vec<Range<usize>>>,
}

impl Whole {
    /// An answer that has come to a second part is kept, or each part would cost as much as all.
    pub(super) fn open(
        mut subject: Subject,
        format: DataFormat,
        select: Option<Select>,
        views: &Views,
        request: &Request,
    ) -> Result<Arc<Self>> {
        let encoding = subject.encoding(views, format == DataFormat::Xml)?;
        let item = &mut subject.item;
        let version = request.resume.map(|_| print::version_of(item, true)).transpose()?;
        let asked = (encoding.name(), format!("{format:?} {views:?}"), request.masker.is_some());
        let key = version.map(|version| hash((version, &item.name, item.modified, asked)));
        let read = move || {
            let mut subject = subject;
            let (text, notice) =
                decode(&subject.bytes(Converted::LARGEST, "use `lines` or `grep`")?, encoding);
            // In JSON, an alias or an attribute may no longer stand beside the name that gives it away.
            let text = match format {
                DataFormat::Yaml => request.masked(text, &Syntax::Yaml),
                DataFormat::Xml => request.masked(text, &Syntax::Prose),
                _ => text,
            };
            let Converted { json, notices } =
                request.conversions.converter()?.json(format, text)?;
            let json = request.masked(json::compact(&json)?, &Syntax::Json);
            Self::new(json, select, views, Findings(notices.into_iter().chain(notice).collect()))
        };
        match key {
            Some(key) => request.conversions.data.get(key, request.cancel, read),
            None => read().map(Arc::new),
        }
    }

    pub(super) fn new(
        json: String,
        select: Option<Select>,
        views: &Views,
        mut findings: Findings,
    ) -> Result<Self> {
        let matches = select.map(|select| select.find(&json)).transpose()?;
        let values = match (views.form, matches) {
            (Some(Form::Outline), matches) => matches,
            (Some(Form::Table), Some(one)) if one.len() == 1 && one[0].starts_with('[') => {
                Some(table::rows_in(one[0])?.0)
            }
            (Some(Form::Table), None) => {
                let (rows, path) = table::rows_in(&json)?;
                findings.0.extend(path.map(|path| {
                    format!("These are the rows at {path}. `as=json` gives the rest too.")
                }));
                Some(rows)
            }
            (_, None) if json.starts_with('[') => Some(table::rows_in(&json)?.0),
            (_, matches) => matches,
        };
        let values =
            values.map(|values| values.iter().map(|value| json::place_of(value, &json)).collect());
        Ok(Self { checksum: crc32fast::hash(json.as_bytes()), json, notices: findings.0, values })
    }

    pub(super) fn values(&self) -> Option<Vec<&str>> {
        Some(self.values.as_ref()?.iter().map(|place| &self.json[place.clone()]).collect())
    }

    /// Roughly the memory that it takes.
    pub(in crate::view) fn size(&self) -> usize {
        self.json.len() + self.values.as_deref().map_or(0, size_of_val) + 1024
    }
}
