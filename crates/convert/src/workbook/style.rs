//! The number formats of a workbook, which are also all that tells a date from a number.

use std::collections::HashMap;

/// Excel's own limit. A longer code is ignored.
const MAX_CODE_CHARS: usize = 255;

/// What a number stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Meaning {
    #[default]
    Number,
    Date,
    DateTime,
    TimeOfDay,
    Duration,
}

#[derive(Default)]
pub(super) struct Styles {
    /// The formats that the workbook defines, by their IDs.
    codes: HashMap<u32, (String, Meaning)>,
    /// The ID and the meaning of each style's format.
    formats: Vec<(u32, Meaning)>,
}

impl Styles {
    /// `ids` has the ID of each style's format.
    pub(super) fn new(codes: Vec<(u32, String)>, ids: Vec<u32>) -> Self {
        let codes = codes.into_iter().filter(|(_, code)| code.chars().count() <= MAX_CODE_CHARS);
        let codes = HashMap::<_, _>::from_iter(codes.map(|(id, code)| {
            let meaning = meaning_of_code(&code);
            (id, (code, meaning))
        }));
        let format = |id| (id, codes.get(&id).map_or(built_in_meaning(id), |(_, own)| *own));
        Self { formats: ids.into_iter().map(format).collect(), codes }
    }

    pub(super) fn meaning(&self, style: u32) -> Meaning {
        self.formats.get(style as usize).map_or(Meaning::Number, |(_, meaning)| *meaning)
    }

    /// The format code, unless it is `General` or depends on the reader's region.
    pub(super) fn code(&self, style: u32) -> Option<&str> {
        let (id, _) = self.formats.get(style as usize)?;
        let built_in = || ssfmt::format_code_from_id(*id).filter(|_| !matches!(id, 14 | 22));
        let code = self.codes.get(id).map(|(code, _)| &**code).or_else(built_in)?;
        (!code.eq_ignore_ascii_case("general") && code != "@").then_some(code)
    }
}

/// The IDs from 27 to 36 and from 50 on are East Asian and Thai formats.
fn built_in_meaning(id: u32) -> Meaning {
    match id {
        14..=17 | 27..=31 | 34..=36 | 50..=58 | 71..=74 | 81 => Meaning::Date,
        22 | 77 => Meaning::DateTime,
        18..=21 | 32 | 33 | 45 | 47 | 75 | 76 | 78 | 80 => Meaning::TimeOfDay,
        46 | 79 => Meaning::Duration,
        _ => Meaning::Number,
    }
}

fn meaning_of_code(code: &str) -> Meaning {
    let code = code.to_ascii_lowercase();
    // Quoted and escaped text, padding, colours, conditions and regions say nothing of the value.
    let inert = crate::pattern!(r#""[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm"#);
    let code = inert.replace_all(&code, "");
    let code = code.split(';').next().unwrap_or_default();
    let has_time = code.contains(['h', 's']);
    // `m` is a minute beside an hour or a second, and otherwise a month.
    let has_date = code.contains(['y', 'd']) || (code.contains('m') && !has_time);
    // Digits belong to a time only as parts of a second, so `0.00 USD` is a number.
    let has_digits = code.split("s.").next().is_some_and(|code| code.contains(['0', '#', '?']));
    match (has_date, has_time) {
        _ if has_digits => Meaning::Number,
        _ if code.contains('[') => Meaning::Duration,
        (true, true) => Meaning::DateTime,
        (true, false) => Meaning::Date,
        (false, true) => Meaning::TimeOfDay,
        (false, false) => Meaning::Number,
    }
}

#[cfg(test)]
mod tests {
    use super::Meaning::*;
    use super::*;

    #[test]
    fn a_code_tells_dates_from_numbers() {
        for (meaning, codes) in [
            (Number, &["General", "0.00E+00", r#"0 "days""#, r"[Red]\d0", "0.00 USD", "@"][..]),
            (Number, &["[$€-407]#,##0.00", "[Magenta]General", r#"_(* "-"_)"#]),
            (Date, &["DD.MM.YYYY", "mmm", r#"[$-411]yyyy"年"m"月";@"#, "[$-F800]dddd"]),
            (DateTime, &["yyyy-mm-dd hh:mm:ss.000", "m/d/yy h:mm AM/PM"]),
            (TimeOfDay, &["h:mm AM/PM", "mm:ss.0", "[$-F400]h:mm:ss"]),
            (Duration, &["[h]:mm", "[mm]:ss"]),
        ] {
            codes.iter().for_each(|code| assert_eq!(meaning_of_code(code), meaning, "{code}"));
        }
    }
}
