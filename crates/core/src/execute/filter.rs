//! The test of one `where`.

use std::cmp::Ordering;

use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;

use super::operand::CellReader;
use super::plain::PlainCells;
use super::reading::{Choice, Kind, Reading, Typed, as_number, as_time};
use super::survey::Demand;
use super::written::number::is_code;
use crate::{
    Bounds, CellRef, DecimalMark, Error, Filter, Number, Operator, Result, Time, TimeUnit,
};

pub(super) struct Test {
    check: Check,
    is_negated: bool,
}

enum Check {
    /// Equal to any of these values, each with its text.
    Equals(Vec<(Typed<'static>, String)>),
    /// On this side of the value. The flag says whether the value itself passes.
    Beyond(Typed<'static>, Ordering, bool),
    Like(Regex),
    Null,
}

/// The side of its value that a comparison wants, and whether the value itself passes.
fn side(operator: Operator) -> Option<(Ordering, bool)> {
    Some(match operator {
        Operator::Lt => (Ordering::Less, false),
        Operator::Le => (Ordering::Less, true),
        Operator::Gt => (Ordering::Greater, false),
        Operator::Ge => (Ordering::Greater, true),
        _ => return None,
    })
}

/// What `filter` needs of a plain field. As text, `gt.100` would quietly find `9` and not `1000`.
pub(super) fn demand(filter: &Filter) -> Demand {
    let is_number = |text| !matches!(as_number(text), Choice::Neither);
    let is_time = |text| !matches!(as_time(text), Choice::Neither);
    let mut values = filter.list().chain([&*filter.value]).map(str::trim);
    match (filter.operator, side(filter.operator)) {
        (Operator::Like | Operator::Null, _) => Demand::Nothing,
        (_, Some(_)) if is_number(filter.value.trim()) => Demand::NumberOrTime,
        (_, Some(_)) if is_time(filter.value.trim()) => Demand::Time,
        (_, None) if !values.any(|text| is_number(text) || is_time(text)) => Demand::Nothing,
        _ => Demand::Type,
    }
}

/// A filter's value as the type of its column.
fn parse_value(text: &str, kind: Kind) -> Result<Typed<'static>> {
    let read = |kind| Reading { kind, is_trimmed: false }.read(CellRef::Text(text.trim())).0;
    let year = || Time::date(text.parse().ok().filter(|_| text.len() == 4)?, 1, 1).map(Typed::Time);
    let (value, example) = match kind {
        Kind::Text | Kind::Unknown => return Ok(Typed::Text(text.to_owned().into())),
        Kind::Duration => (read(kind), ""),
        Kind::Time(_) => (year().unwrap_or_else(|| read(kind)), "2024-01-31"),
        // In a filter `1.200` is a plain decimal, unless the column would read it otherwise.
        Kind::Number(mark) => match (Number::parse(text), mark, read(Kind::Number(None))) {
            (Some(plain), None | Some(DecimalMark::Point), _) => (Typed::Number(plain), ""),
            (None, Some(_), Typed::Unsettled) => (read(kind), ""),
            (.., only) => (only, "1200 or 1.2"),
        },
    };
    let why = || format!("`{text}` in `where` can be read in two ways; write it like {example}");
    if value == Typed::Unsettled { Err(Error::invalid(why())) } else { Ok(value.into_owned()) }
}

/// `text`, and the other ways in which files write the same value. Excel writes `TRUE`, Python
/// writes `True`, and macOS may store `ü` as `u` and an accent.
fn spellings(text: &str) -> Vec<String> {
    let booleans = [["true", "True", "TRUE"], ["false", "False", "FALSE"]];
    let others = match booleans.into_iter().find(|all| all.contains(&text)) {
        Some(all) => all.map(str::to_owned).into(),
        None if text.is_ascii() => Vec::new(),
        None => vec![text.nfc().collect(), text.nfd().collect()],
    };
    [text.to_owned()].into_iter().chain(others.into_iter().filter(|other| other != text)).collect()
}

impl Test {
    /// The test of `filter` on values of `kind`. With `is_strict`, no value can be of another kind.
    pub(super) fn new(filter: &Filter, kind: Kind, is_strict: bool) -> Result<Self> {
        let Filter { operator, value, term, .. } = filter;
        let mut is_negated = filter.is_negated;
        let parse = |text: &str, is_strict| match parse_value(text, kind)? {
            Typed::Misfit(_) if is_strict => Err(Error::invalid(format!(
                "`{}` is {}, and `{text}` in `where` is not",
                term.label,
                kind.noun()
            ))),
            value => Ok(value),
        };
        let equals = |texts: Vec<&str>| {
            let values = texts.into_iter().flat_map(spellings);
            let values = values.map(|text| Ok((parse(&text, is_strict)?, text)));
            values.collect::<Result<_>>().map(Check::Equals)
        };
        let check = match (operator, side(*operator)) {
            (_, Some((side, is_inclusive))) => {
                Check::Beyond(parse(value, true)?, side, is_inclusive)
            }
            (Operator::In, _) => equals(filter.list().collect())?,
            (Operator::Null, _) => {
                is_negated ^= !filter.wants_null()?;
                Check::Null
            }
            (Operator::Like, _) => {
                let pattern = filter.pattern(".*", ".", |plain| {
                    let forms = spellings(&plain.to_string()).into_iter();
                    let forms = Vec::from_iter(forms.map(|form| regex::escape(&form)));
                    format!("(?:{})", forms.join("|"))
                });
                let too_long = |_| Error::invalid("the pattern of `like` is too long");
                Check::Like(Regex::new(&format!(r"(?is)\A{pattern}\z")).map_err(too_long)?)
            }
            _ => {
                is_negated ^= *operator == Operator::Ne;
                equals(vec![value])?
            }
        };
        Ok(Self { check, is_negated })
    }

    /// Whether `value`, which was read from `cell`, passes. `None` if it cannot be compared.
    #[inline]
    pub(super) fn passes(&self, value: &Typed, cell: CellRef) -> Option<bool> {
        let is_met = match (&self.check, value) {
            (Check::Null, _) => matches!(value, Typed::Null),
            (_, Typed::Null | Typed::Unsettled) => return Some(false),
            (Check::Beyond(..), Typed::Misfit(_)) => return None,
            (Check::Beyond(bound, side, is_inclusive), _) => value
                .compare(bound)
                .map(|order| order == *side || (*is_inclusive && order.is_eq()))?,
            (Check::Equals(values), _) => values.iter().any(|(wanted, text)| match cell {
                // `007` is not `7`, but the month `01` is `1`.
                CellRef::Text(own) if is_code(text) || (own.len() > 2 && is_code(own)) => {
                    own == text
                }
                _ => value.compare(wanted) == Some(Ordering::Equal),
            }),
            (Check::Like(regex), _) => match value.bytes() {
                Some(text) => regex.is_match(text),
                None => regex.is_match(value.to_value().text()?.as_bytes()),
            },
        };
        Some(is_met != self.is_negated)
    }

    /// Keeps the `rows` whose cell for `operand` passes.
    pub(super) fn retain(&self, rows: &mut Vec<usize>, cells: &mut CellReader, operand: usize) {
        let (plain, mut kept, mut has_clock) = (PlainCells::of(cells, operand), 0, false);
        for index in 0..rows.len() {
            let row = rows[index];
            let passes = self.passes_plain(plain, row, &mut has_clock).unwrap_or_else(|| {
                let (value, cell) = cells.read(operand, row);
                has_clock |= matches!(value, Typed::Time(time) if !time.is_midnight());
                self.passes(&value, cell).unwrap_or_else(|| {
                    cells.leave_out(operand, row);
                    false
                })
            });
            // A branch here would often be mispredicted.
            rows[kept] = row;
            kept += usize::from(passes);
        }
        rows.truncate(kept);
        cells.notes.operands[operand].has_clock |= has_clock;
    }

    /// As [`Test::passes`], for a plain cell against a bound. `None` for any other cell or test.
    #[inline(always)]
    fn passes_plain(&self, cells: PlainCells, row: usize, has_clock: &mut bool) -> Option<bool> {
        let Check::Beyond(bound, side, is_inclusive) = &self.check else { return None };
        let order = match bound {
            Typed::Number(bound) => cells.number(row)?.compare(*bound),
            Typed::Time(bound) => {
                let time = cells.time(row)?;
                *has_clock |= !time.is_midnight();
                time.seconds.cmp(&bound.seconds).then(time.nanos.cmp(&bound.nanos))
            }
            _ => return None,
        };
        Some(((order == *side) | (*is_inclusive & order.is_eq())) != self.is_negated)
    }

    /// Whether a cell within `bounds` can pass.
    pub(super) fn may_pass(
        &self,
        reading: Reading,
        unit: Option<TimeUnit>,
        bounds: &Bounds,
    ) -> bool {
        if matches!(self.check, Check::Null) {
            let has_blanks = (reading.is_trimmed || unit.is_some()) && bounds.may_have_values;
            return if self.is_negated {
                bounds.may_have_values
            } else {
                bounds.may_have_nulls || has_blanks
            };
        }
        let Some((min, max)) = bounds.range else { return bounds.may_have_values };
        // The bounds are in the order of what is stored, which another reading would not keep.
        let is_text = matches!(min, CellRef::Text(_));
        let [min, max] = [min, max].map(|end| match (reading.read(end), unit) {
            ((Typed::Time(time), remark), Some(unit)) => {
                (time.to_minute().map_or(Typed::Null, |minute| Typed::Cut(minute, unit)), remark)
            }
            (read, _) => read,
        });
        let is_read =
            [&min, &max].iter().all(|end| end.1.is_none() && !matches!(end.0, Typed::Misfit(_)));
        let is_ordered = is_text == (reading.kind == Kind::Text) && !reading.is_trimmed;
        if !is_ordered || !is_read || self.is_negated {
            return true;
        }
        let reaches = |end: &Typed, value, side: Ordering, is_inclusive: bool| {
            end.compare(value).is_none_or(|order| order == side || (is_inclusive && order.is_eq()))
        };
        match &self.check {
            // A masked cell can have left the bounds, but then only its marker equals it.
            Check::Equals(values) => values.iter().any(|(value, text)| {
                crate::count_markers(text.as_bytes()) > 0
                    || (reaches(&min.0, value, Ordering::Less, true)
                        && reaches(&max.0, value, Ordering::Greater, true))
            }),
            Check::Beyond(value, side, is_inclusive) if !is_text => {
                reaches(if side.is_lt() { &min.0 } else { &max.0 }, value, *side, *is_inclusive)
            }
            _ => true,
        }
    }

    /// Whether the test sets a whole day against a time, and so misses the rest of that day.
    pub(super) fn cuts_a_day(&self) -> bool {
        let is_day = |value: &Typed| matches!(value, Typed::Time(time) if time.style == crate::TimeStyle::Date);
        match &self.check {
            Check::Equals(values) => values.iter().any(|(value, _)| is_day(value)),
            Check::Beyond(value, side, is_inclusive) => {
                is_day(value) && side.is_lt() == *is_inclusive
            }
            _ => false,
        }
    }
}
