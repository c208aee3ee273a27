//! Numbers such as `1,200.75`, `1.200,75`, `$ 12`, `(40.00)` and `12%`.

use super::{Read, Remark};
use crate::{DecimalMark, Number};

/// Only known currencies count, or a code such as `SKU 12` would be a number. Longer ones first.
const CURRENCIES: &[&str] = &[
    "AED", "AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD", "HUF", "ILS",
    "INR", "JPY", "KRW", "MXN", "NOK", "NZD", "PLN", "RON", "RUB", "SEK", "SGD", "TRY", "USD",
    "ZAR", "US$", "CA$", "HK$", "NZ$", "A$", "C$", "R$", "Fr.", "kr.", "kr", "Kč", "zł", "$", "€",
    "£", "¥", "￥", "円", "元", "₹", "₩", "₽", "₺", "₪", "₫", "₱", "₴", "₦", "฿",
];
const MINUS: [char; 3] = ['-', '−', '–'];
/// What may group thousands, besides the point or the comma.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const MAX_BYTES: usize = 80;

#[inline]
pub(in crate::execute) fn parse(text: &str, mark: DecimalMark) -> Read<Number> {
    let byte = if mark == DecimalMark::Point { b'.' } else { b',' };
    match Number::parse_short(text, byte) {
        Some(number) => Some((number, None)),
        None => parse_decorated(text, byte.into()),
    }
}

fn parse_decorated(text: &str, mark: char) -> Read<Number> {
    if text.len() > MAX_BYTES || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Spreadsheets keep a number as text with `'12` or `="12"`, and `12,-` is a whole amount.
    let mut rest = around(text, "=\"", "\"").or(text.strip_prefix('\'')).unwrap_or(text);
    let (mut is_negative, mut remark) = (None, None);
    loop {
        rest = rest.trim();
        rest = rest.strip_suffix(MINUS).and_then(|rest| rest.strip_suffix(mark)).unwrap_or(rest);
        let negated =
            around(rest, "(", ")").or(rest.strip_prefix(MINUS)).or(rest.strip_suffix('-'));
        let signed = negated.or(rest.strip_prefix('+')).filter(|_| is_negative.is_none());
        if let Some(unsigned) = signed {
            (rest, is_negative) = (unsigned, Some(negated.is_some()));
        } else if let Some((bare, unit)) = without_unit(rest).filter(|_| remark.is_none()) {
            (rest, remark) = (bare, Some(unit));
        } else {
            break;
        }
    }
    let sign = if is_negative == Some(true) { "-" } else { "" };
    let number = Number::parse(&(sign.to_owned() + &ungrouped(rest, mark)?))?;
    Some((if remark == Some(Remark::Percent) { number.shifted(2)? } else { number }, remark))
}

fn around<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn without_unit(text: &str) -> Option<(&str, Remark)> {
    let is_digit = |c: char| c.is_ascii_digit();
    if text.starts_with(is_digit) && text.ends_with(is_digit) {
        return None;
    }
    let without = |currency: &&'static str| {
        let bare = text.strip_prefix(currency).or(text.strip_suffix(currency))?;
        Some((bare, Remark::Currency(currency)))
    };
    let percent = text.strip_suffix('%').map(|bare| (bare, Remark::Percent));
    percent.or_else(|| CURRENCIES.iter().find_map(without))
}

/// The number as a program writes it, if its thousands are grouped properly.
fn ungrouped(text: &str, mark: char) -> Option<String> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let other_mark = if mark == '.' { ',' } else { '.' };
    let Some(grouper) = whole.chars().find(|c| *c == other_mark || GROUPERS.contains(c)) else {
        let is_unsigned = text.starts_with(|c: char| c.is_ascii_digit() || c == mark);
        return is_unsigned.then(|| text.replacen(mark, ".", 1));
    };
    let groups = Vec::from_iter(whole.split(grouper));
    let [first, middle @ .., last] = &groups[..] else { return None };
    let all_have = |length| middle.iter().all(|group| group.len() == length);
    // India writes 12,34,567.
    let is_regular = all_have(3) || (all_have(2) && grouper == ',');
    let digits = groups.concat();
    let is_valid = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && digits.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (is_regular && is_valid).then(|| format!("{digits}.{fraction}"))
}

/// The seconds in a duration or a time of day, such as `9:30` or `100:00:00.5`.
pub(in crate::execute) fn seconds(text: &str) -> Option<Number> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (hours, rest) = unsigned.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let sixtieths = |text: &str| {
        let has_two_digits = text.bytes().take_while(u8::is_ascii_digit).count() == 2;
        text.parse::<f64>().ok().filter(|value| has_two_digits && *value < 60.0)
    };
    let hours = f64::from(hours.parse::<u32>().ok()?);
    Some(Number::Real(sign * (hours * 3600.0 + sixtieths(minutes)? * 60.0 + sixtieths(seconds)?)))
}

/// Whether `text` would lose something as a number: the zero of a postcode, the plus of a phone
/// number, or the last digits of a long id.
pub(in crate::execute) fn is_code(text: &str) -> bool {
    let (digits, may_be_code) = match text.as_bytes() {
        [b'+', rest @ ..] => (rest, rest.len() >= 8),
        all => (all, all.len() > 19 || (all.len() > 1 && all[0] == b'0')),
    };
    may_be_code && digits.iter().all(|byte| byte.is_ascii_digit() || *byte == b' ')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::DecimalMark::{Comma, Point};
    use super::*;

    fn read(text: &str, mark: DecimalMark) -> String {
        parse(text, mark).map_or("-".into(), |(number, _)| number.to_string())
    }

    #[test]
    fn each_spelling_has_its_readings() {
        for (text, with_point, with_comma) in [
            ("1,200.75", "1200.75", "-"),
            ("1.200,75", "-", "1200.75"),
            ("1,200", "1200", "1.200"),
            ("0,200", "-", "0.200"),
            ("1\u{202f}200,5 €", "-", "1200.5"),
            ("CHF 1'200.-", "1200", "-"),
            ("12,34,567", "1234567", "-"),
            ("$ 12", "12", "12"),
            ("-$0.50", "-0.50", "-"),
            ("($1,200.00)", "-1200.00", "-"),
            ("40,5-", "-", "-40.5"),
            ("−3", "-3", "-3"),
            ("12.5%", "0.125", "-"),
            ("1.5E+03", "1500", "-"),
            ("=\"007\"", "7", "7"),
            ("123456789012345678901234.5", "123456789012345678901234.5", "-"),
        ] {
            assert_eq!([read(text, Point), read(text, Comma)], [with_point, with_comma], "{text}");
        }
        for text in
            ["", ".", "-", "--1", "1-2", "1.2.3", "1 2", "SKU 12", "12 kg", "inf", "10.0.0.1"]
        {
            assert_eq!([read(text, Point), read(text, Comma)], ["-", "-"], "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn swapping_the_marks_swaps_the_readings(text in r"[-+(]?[$€]?[0-9., 'e]{1,24}[)%-]?") {
            let swapped = text.replace('.', "\0").replace(',', ".").replace('\0', ",");
            let is_indian = |text: &str| text.split(',').skip(1).any(|group| group.len() == 2);
            prop_assume!(!is_indian(&text) && !is_indian(&swapped));
            prop_assert_eq!(read(&text, Point), read(&swapped, Comma));
        }
    }
}
