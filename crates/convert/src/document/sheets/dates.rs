//! Dates as a sheet shows them.
//!
//! anydoc writes every date as ISO 8601. So each date format of a workbook is swapped for one that
//! gives its index and the bare number, which is then formatted here.

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// Excel's built-in formats of dates and times, but for those that follow the reader's region.
const BUILT_IN: [u16; 9] = [15, 16, 17, 18, 19, 20, 21, 45, 47];

/// Those formats, each with its number. A workbook uses them without spelling them out.
pub(super) fn built_in() -> impl Iterator<Item = (u16, &'static str)> {
    BUILT_IN.into_iter().filter_map(|id| Some((id, ssfmt::format_code_from_id(id.into())?)))
}

#[derive(Default)]
pub(super) struct Dates {
    formats: Vec<NumberFormat>,
    pub(super) is_1904: bool,
}

impl Dates {
    /// The format to put in place of `code`, if that is one of dates.
    pub(super) fn stand_in(&mut self, code: &str) -> Option<String> {
        self.formats.push(NumberFormat::parse(code).ok().filter(NumberFormat::is_date_format)?);
        Some(format!(r#""⟦{}⟧"0.0000000000"#, self.formats.len() - 1))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.formats.is_empty()
    }

    pub(super) fn show(&self, cell: String) -> String {
        let shown = || {
            let (sign, rest) = cell.split_once('⟦')?;
            let (index, number) = rest.split_once('⟧')?;
            let format = self.formats.get(index.parse::<usize>().ok()?)?;
            let date_system =
                if self.is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
            let options = FormatOptions { date_system, ..FormatOptions::default() };
            let date = format.try_format(number.parse().ok()?, &options).ok();
            // What is out of range for a date is still a number.
            Some(date.filter(|date| sign.is_empty() && !date.is_empty()).unwrap_or_else(|| {
                format!("{sign}{}", number.trim_end_matches('0').trim_end_matches('.'))
            }))
        };
        shown().unwrap_or(cell)
    }
}
