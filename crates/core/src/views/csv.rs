//! `as=csv`: rows as CSV.

use super::rows;
use super::view::{Args, View};
use crate::masked::{Context, Masked, RowFormat};
use crate::{Result, media};

pub(super) static VIEW: View = View::conversion("csv", media::CSV, apply);

fn apply(content: Masked, _: &Args, cx: &mut Context) -> Result<Masked> {
    let mut table = rows::table(content, cx)?;
    table.empty_notice.get_or_insert_with(|| format!("There are no rows{}.", cx.page_scope()));
    table.format = RowFormat::Csv;
    Ok(Masked::Table(table))
}
