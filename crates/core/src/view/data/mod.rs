//! Rendering structured data: `select`, `as=json`, `as=table` and `as=outline`.
//!
//! Every format becomes JSON, which is masked before anything is selected from it.

mod functions;
mod json;
mod list;
mod select;
mod shape;
mod stream;
mod table;
mod whole;

use std::ops::Range;

pub(super) use list::ListMark;
use list::{ListPlace, Proof, Written};
pub(super) use select::Select;
use stream::{Batch, Stream};
pub(super) use table::Table;
pub(super) use whole::Whole;

use super::params::{Form, Views};
use super::part::Position;
use super::subject::{Subject, decode};
use super::witness::changed;
use super::{Request, item};
use crate::{Converted, Data, DataFormat, Error, Item, Reply, Result, format_size, mask, media};

/// How many bytes of rows an outline is drawn from.
const OUTLINE_SAMPLE: usize = 1024 * 1024;
const ALL_ROWS: Range<u64> = 0..u64::MAX;

/// The notices of one answer, each once.
#[derive(Default)]
struct Findings(Vec<String>);

impl Findings {
    fn note(&mut self, notice: String) {
        if !self.0.contains(&notice) {
            self.0.push(notice);
        }
    }
}

pub(super) fn render(subject: Subject, views: &Views, request: &Request) -> Result<Reply> {
    let format = format_of(&subject, views)?;
    let select = views.select.as_deref().map(Select::parse).transpose()?;
    let mut findings = Findings::default();
    let mut reply = if format.has_rows() {
        let stream = Stream::open(subject, format, views, request)?;
        findings.0 = stream.layout.notices();
        render_rows(stream, select, views, &mut findings, request)?
    } else {
        let whole = Whole::open(subject, format, select, views, request)?;
        render_whole(&whole, views, &mut findings, request)?
    };
    if request.masker.is_some() {
        let markers = reply.parts.iter().map(|part| mask::count_markers(part.data.as_bytes()));
        findings.0.extend(mask::notice(markers.sum()));
    }
    reply.notices.extend(findings.0.iter().map(|notice| request.mask(notice)));
    Ok(reply)
}

fn format_of(subject: &Subject, views: &Views) -> Result<DataFormat> {
    let Subject { item, head, mime_type, is_text, document } = subject;
    let (start, _) = decode(head, subject.encoding(views, false)?);
    DataFormat::of(mime_type, &item.name, &start).filter(|_| *is_text).ok_or_else(|| {
        let advice = if document.is_some() { "`as=text`" } else { "`lines`, `grep` or `as=meta`" };
        Error::invalid(format!(
            "that view applies to JSON, JSON Lines, YAML, TOML, XML, CSV or TSV, and this is {mime_type}; try {advice}"
        ))
    })
}

fn list_mark<'a>(request: &Request<'a>) -> Result<Option<&'a ListMark>> {
    match request.resume {
        None => Ok(None),
        Some(Position::List(mark)) => Ok(Some(mark)),
        Some(_) => Err(changed()),
    }
}

fn render_rows(
    mut stream: Stream,
    select: Option<Select>,
    views: &Views,
    findings: &mut Findings,
    request: &Request,
) -> Result<Reply> {
    let plan = match &select {
        None => Some((0..views.first_rows.unwrap_or(u64::MAX), None)),
        Some(select) => select.by_row().map(|(rows, select)| (rows, Some(select))),
    };
    let Some(plan) = plan else {
        let from = stream.reopen(None)?;
        let all = stream.batch(
            from,
            &(ALL_ROWS, None),
            Converted::LARGEST,
            findings,
            &request.whole(),
        )?;
        if all.rest.is_some() {
            return Err(Error::too_large(format!(
                "this `select` needs all rows at once, and they are over the limit of {} for that; \
                 start it with $[*], $[?FILTER] or a range such as $[0:100]",
                format_size(Converted::LARGEST as u64)
            )));
        }
        let json = list::array(&texts(&all), usize::MAX).text;
        return render_whole(
            &Whole::new(json, select, views, Findings::default())?,
            views,
            findings,
            request,
        );
    };
    if views.form == Some(Form::Outline) {
        let from = stream.reopen(None)?;
        let sample = stream.batch(from, &plan, OUTLINE_SAMPLE, findings, request)?;
        let path = views.select.as_deref().unwrap_or("$[*]");
        return render_outline(path, texts(&sample), sample.rest.is_none(), views, request);
    }

    let mark = list_mark(request)?;
    let from = stream.reopen(mark)?;
    let batch = stream.batch(from, &plan, request.budget.text, findings, request)?;
    let columns = if select.is_none() { stream.layout.columns() } else { &[] };
    let written = write(&texts(&batch), columns, views, request)?;
    let next = batch.values.get(written.count).map(|(_, place)| *place).or(batch.rest);
    let next = next.map(|place| Ok::<_, Error>((place, stream.prove(mark, place)?))).transpose()?;
    finish(written, next, views, request)
}

fn texts(batch: &Batch) -> Vec<&str> {
    batch.values.iter().map(|(value, _)| value.as_str()).collect()
}

fn render_whole(
    whole: &Whole,
    views: &Views,
    findings: &mut Findings,
    request: &Request,
) -> Result<Reply> {
    findings.0.extend_from_slice(&whole.notices);
    let Whole { json, checksum, .. } = whole;
    let values = match (views.form, whole.values()) {
        (Some(Form::Outline), matches) => {
            let path = views.select.as_deref().unwrap_or("$");
            return render_outline(path, matches.unwrap_or(vec![json]), true, views, request);
        }
        (_, Some(values)) => values,
        (_, None) => return item::render_made(Item::json(json::pretty(json)), views, request),
    };

    let is_cut_by_line = match request.resume {
        Some(position) => matches!(position, Position::Text(_)),
        None => {
            views.form != Some(Form::Table)
                && values.iter().any(|value| value.len() + 2 > request.budget.text)
        }
    };
    if is_cut_by_line {
        let all = list::array(&values, 2 * Converted::LARGEST);
        if all.count < values.len() {
            return Err(Error::too_large(
                "the matches of `select` repeat too much of the data; narrow it",
            ));
        }
        return item::render_made(
            Item::json(json::pretty(&json::compact(&all.text)?)),
            views,
            request,
        );
    }

    let from = match list_mark(request)? {
        None => 0,
        Some(ListMark { place, proof: Proof::Whole(then), .. }) if then == checksum => place.row,
        Some(_) => return Err(changed()),
    };
    let rest = values.get(from as usize..).ok_or_else(changed)?;
    let count = list::fitting(rest.iter().map(|value| value.len() + 2), request.budget.text);
    let written = write(&rest[..count], &[], views, request)?;
    let place = ListPlace { row: from + written.count as u64, ..ListPlace::default() };
    let next = (written.count < rest.len()).then_some((place, Proof::Whole(*checksum)));
    finish(written, next, views, request)
}

fn write(values: &[&str], columns: &[String], views: &Views, request: &Request) -> Result<Written> {
    match views.form {
        Some(Form::Table) => list::table(
            values,
            columns,
            list_mark(request)?.map(|mark| mark.header),
            request.budget.text,
        ),
        _ => Ok(list::array(values, request.budget.text)),
    }
}

fn finish(
    written: Written,
    next: Option<(ListPlace, Proof)>,
    views: &Views,
    request: &Request,
) -> Result<Reply> {
    let Written { text, mime_type, count, header } = written;
    let is_empty = count == 0 && next.is_none() && request.resume.is_none();
    let notice = match &views.select {
        Some(path) => {
            Some(format!("Nothing matches `{path}`. `as=outline` shows the paths that there are."))
        }
        None => (views.form == Some(Form::Table)).then(|| "There are no rows.".to_owned()),
    };
    let next =
        next.map(|(place, proof)| request.link(Position::List(ListMark { place, header, proof })));
    let reply = Reply::of(mime_type, Data::Text(text), next.transpose()?);
    Ok(Reply { notices: Vec::from_iter(notice.filter(|_| is_empty)), ..reply })
}

/// The outline of the `values` at `path`, which are all of them or the first.
pub(super) fn render_outline(
    path: &str,
    values: Vec<&str>,
    is_all: bool,
    views: &Views,
    request: &Request,
) -> Result<Reply> {
    let sampled = (!is_all)
        .then(|| format!("This is the shape of the first {} rows. There are more.", values.len()));
    let (text, cut) = shape::outline(path, values, views.links(request))?;
    let item = Item { notices: cut.into_iter().chain(sampled).collect(), ..Item::text(text) };
    item::render_made(item.with_type(media::MARKDOWN), views, request)
}

/// The elements of a JSON array.
pub(super) fn elements(array: &str) -> Result<Vec<&str>> {
    Ok(table::rows_in(array)?.0)
}
