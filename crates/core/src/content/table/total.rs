//! Recognising a row that holds the totals of the rows above it.

use super::batch::TotalRow;

/// Words that label a total, in lower case.
const WORDS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "sum",
    "gesamt",
    "gesamtergebnis",
    "gesamtsumme",
    "insgesamt",
    "razem",
    "somme",
    "suma",
    "summa",
    "summe",
    "totaal",
    "totale",
    "totales",
    "totalt",
    "totaux",
    "zwischensumme",
    "всего",
    "итого",
    "合計",
    "合计",
    "総計",
    "总计",
];
/// Words that may stand beside one of those in the label of a total.
const QUALIFIERS: &str = "all amount annual cost costs due expenses final for general général \
    geral grand gross in income monthly net of overall result revenue sales sub the year";
const MAX_LABEL_BYTES: usize = 40;

/// The label of a row that looks like a total: its first text is such as `Total` or `Grand total:`,
/// and no other cell has words in it. `texts` are the row's text cells. Most rows are ruled out by
/// their first cell, so this is cheap enough to ask of every row.
pub fn total_label<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut filled = texts.into_iter().map(str::trim_ascii).filter(|text| !text.is_empty());
    let label = filled.next()?;
    if label.len() > MAX_LABEL_BYTES || label.as_bytes()[0].is_ascii_digit() {
        return None;
    }
    let mut words = words(label);
    let is_labelled = words.next().is_some_and(is_total) || words.next_back().is_some_and(is_total);
    // A few letters may be a currency, as in `12 EUR`.
    let is_figure = |text: &str| {
        let letters = text.chars().filter(|c| c.is_alphabetic()).count();
        let is_currency = text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_uppercase());
        letters == 0 || is_currency || (letters <= 3 && text.contains(|c: char| c.is_ascii_digit()))
    };
    (is_labelled && filled.all(is_figure)).then_some(label)
}

impl TotalRow {
    /// Whether the label says nothing else, as `Total Recall` or `Total Energies` does.
    pub fn is_certain(&self) -> bool {
        let is_qualifier = |word: &str| QUALIFIERS.split(' ').any(|own| own == word.to_lowercase());
        words(&self.label).all(|word| is_total(word) || is_qualifier(word))
    }
}

fn words(label: &str) -> impl DoubleEndedIterator<Item = &str> {
    label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

fn is_total(word: &str) -> bool {
    let is_same = |known: &&str| known.eq_ignore_ascii_case(word);
    WORDS.iter().any(is_same) || (!word.is_ascii() && WORDS.contains(&&*word.to_lowercase()))
}
