//! What anydoc does not tell of an `.xlsx` file.

use quick_xml::escape::{escape, unescape};
use regex::Captures;

use super::Workbook;
use super::dates::{self, Dates};
use crate::document::package::Package;
use crate::pattern;

const STYLES: &str = "xl/styles.xml";

pub(super) fn inspect(bytes: &[u8]) -> Option<Workbook> {
    let mut package = Package::open(bytes)?;
    let index = package.text("xl/workbook.xml")?;
    let (hidden, shown): (Vec<&str>, Vec<&str>) = pattern!(r"<(?:\w+:)?sheet\s[^>]*")
        .find_iter(&index)
        .map(|tag| tag.as_str())
        .partition(|tag| pattern!(r#"state="(hidden|veryHidden)""#).is_match(tag));
    let name_in = |tag: &&str| {
        unescape(&pattern!(r#"\sname="([^"]*)""#).captures(tag)?[1]).ok().map(String::from)
    };
    let mut workbook = Workbook {
        first_name: shown.first().and_then(name_in),
        has_hidden_sheets: !hidden.is_empty(),
        ..Workbook::default()
    };
    for name in package.names().iter().filter(|name| name.starts_with("xl/worksheets/sheet")) {
        let sheet = package.text(name).unwrap_or_default();
        workbook.has_hidden_cells |= pattern!(r#" hidden="(1|true)""#).is_match(&sheet);
        workbook.has_unsaved_values |= pattern!(r"</f>(<v\s*/>|<v></v>)?</c>").is_match(&sheet);
    }
    workbook.dates.is_1904 = pattern!(r#"date1904="(1|true)""#).is_match(&index);
    workbook.swapped = swap_dates(package, &mut workbook.dates);
    Some(workbook)
}

fn swap_dates(mut package: Package, dates: &mut Dates) -> Option<Vec<u8>> {
    let swap = |found: &Captures| {
        let other = unescape(&found[1]).ok().and_then(|code| dates.stand_in(&code));
        other
            .map_or_else(|| found[0].to_owned(), |code| format!(r#"formatCode="{}""#, escape(code)))
    };
    let styles = pattern!(r#"formatCode="([^"]*)""#)
        .replace_all(&with_built_in(&package.text(STYLES)?), swap)
        .into_owned();
    (!dates.is_empty()).then(|| package.rewritten(|name| name == STYLES, |_| styles.clone()))?
}

/// Spells out the built-in formats that `styles` use.
fn with_built_in(styles: &str) -> String {
    let added: String = dates::built_in()
        .filter(|(id, _)| styles.contains(&format!(r#"<xf numFmtId="{id}""#)))
        .map(|(id, code)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#))
        .collect();
    let place =
        pattern!(r"(<styleSheet[^>]*>)\s*(?:<numFmts[^>]*/>|<numFmts[^>]*>((?s:.*?))</numFmts>)?");
    place.replace(styles, format!("$1<numFmts>{added}$2</numFmts>")).into_owned()
}
