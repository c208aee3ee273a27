//! Recognising an API's answer that is one page of a list.

use crate::value::{children, unquote};

/// The usual keys for a next page, in lower case and with only their letters.
const NEXT_KEYS: &str = "continuationtoken hasmore hasnext hasnextpage next nextcursor nextlink \
    nextmarker nextoffset nextpage nextpagetoken nextpageuri nextpageurl nextrecordsurl nexttoken \
    nexturl odatanextlink";
const LIST_KEYS: [&str; 5] = ["data", "items", "records", "results", "value"];

/// The key by which `json` says that it has a next page, within two levels of objects.
pub fn next_page_key(json: &str) -> Option<String> {
    find_next(json, true, |value| !matches!(value, "null" | "false" | "0" | "\"\""))
}

/// The key and the value of the list, if `json` looks like a page whose list is empty.
pub fn empty_page_list(json: &str) -> Option<(String, &str)> {
    let is_paged = find_next(json, true, |_| true).is_some();
    let empty = children(json).filter(|child| child.value == "[]");
    let mut empty = empty.filter_map(|child| Some((unquote(child.key?).into_owned(), child.value)));
    empty.find(|(key, _)| is_paged || LIST_KEYS.contains(&key.as_str()))
}

fn find_next(json: &str, looks_deeper: bool, accepts: fn(&str) -> bool) -> Option<String> {
    let mut members = children(json).take(100).map_while(|child| Some((child.key?, child.value)));
    members.find_map(|(key, value)| {
        let letters = key.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
        let is_found = NEXT_KEYS.split(' ').any(|own| own == letters) && accepts(value);
        let below = || looks_deeper.then(|| find_next(value, false, accepts))?;
        is_found.then(|| unquote(key).into_owned()).or_else(below)
    })
}
