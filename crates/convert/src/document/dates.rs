//! Dates as an `.xlsx` sheet shows them.
//!
//! anydoc writes every date as ISO 8601. So each date format that the workbook spells out is swapped
//! for one that gives its index and the bare number, which is then formatted here.

use quick_xml::escape::unescape;
use regex::Captures;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::package::Package;
use crate::pattern;

const STYLES: &str = "xl/styles.xml";
/// Excel's built-in formats of dates and times, but for those that follow the reader's region.
const BUILT_IN: [u32; 9] = [15, 16, 17, 18, 19, 20, 21, 45, 47];

#[derive(Default)]
pub(super) struct Dates {
    formats: Vec<NumberFormat>,
    options: FormatOptions,
}

impl Dates {
    /// The formats of a workbook, and the workbook with others in their place, if it has any.
    pub(super) fn swap(mut package: Package, workbook: &str) -> Option<(Self, Vec<u8>)> {
        let mut formats = Vec::new();
        let swap = |found: &Captures| {
            let format = unescape(&found[1]).ok().and_then(|code| NumberFormat::parse(&code).ok());
            let Some(format) = format.filter(NumberFormat::is_date_format) else {
                return found[0].to_owned();
            };
            formats.push(format);
            format!(r#"formatCode="&quot;⟦{}⟧&quot;0.0000000000""#, formats.len() - 1)
        };
        let styles = pattern!(r#"formatCode="([^"]*)""#)
            .replace_all(&with_built_in(&package.text(STYLES)?), swap)
            .into_owned();
        if formats.is_empty() {
            return None;
        }
        let is_1904 = pattern!(r#"date1904="(1|true)""#).is_match(workbook);
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let dates =
            Self { formats, options: FormatOptions { date_system, ..FormatOptions::default() } };
        Some((dates, package.rewritten(|name| name == STYLES, |_| styles.clone())?))
    }

    pub(super) fn show(&self, cell: String) -> String {
        let shown = || {
            let (sign, rest) = cell.split_once('⟦')?;
            let (index, number) = rest.split_once('⟧')?;
            let format = self.formats.get(index.parse::<usize>().ok()?)?;
            let date = format.try_format(number.parse().ok()?, &self.options).ok();
            // What is out of range for a date is still a number.
            Some(date.filter(|date| sign.is_empty() && !date.is_empty()).unwrap_or_else(|| {
                format!("{sign}{}", number.trim_end_matches('0').trim_end_matches('.'))
            }))
        };
        shown().unwrap_or(cell)
    }
}

/// Spells out the built-in formats that `styles` use.
fn with_built_in(styles: &str) -> String {
    let used =
        BUILT_IN.into_iter().filter(|id| styles.contains(&format!(r#"<xf numFmtId="{id}""#)));
    let spell = |id| {
        Some(format!(
            r#"<numFmt numFmtId="{id}" formatCode="{}"/>"#,
            ssfmt::format_code_from_id(id)?
        ))
    };
    let added: String = used.filter_map(spell).collect();
    let place =
        pattern!(r"(<styleSheet[^>]*>)\s*(?:<numFmts[^>]*/>|<numFmts[^>]*>((?s:.*?))</numFmts>)?");
    place.replace(styles, format!("$1<numFmts>{added}$2</numFmts>")).into_owned()
}
