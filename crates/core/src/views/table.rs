//! `as=table`: rows as a Markdown table.

use super::view::{Args, View};
use super::{input, rows};
use crate::masked::{Context, Masked, MaskedData, RowFormat};
use crate::{Result, media};

pub(super) static VIEW: View = View::conversion("table", media::MARKDOWN, apply);

fn apply(content: Masked, _: &Args, cx: &mut Context) -> Result<Masked> {
    let (mut table, is_explained) = match input::data(content, cx)? {
        MaskedData::Table(table) => (table, false),
        MaskedData::Json(json) => {
            let no_match = json.selected.as_ref().is_some_and(|(_, found)| found.starts.is_empty());
            (json.to_table(rows::rows_in(&json, cx)?), no_match)
        }
    };
    if !is_explained {
        table.empty_notice.get_or_insert_with(|| format!("There are no rows{}.", cx.page_scope()));
    }
    table.format = RowFormat::Markdown;
    Ok(Masked::Table(table))
}
