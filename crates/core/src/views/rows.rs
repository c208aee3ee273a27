//! Finding the rows in any content, for the views that work on rows.

use std::collections::HashSet;
use std::sync::Arc;

use resourcery_json::{Child, children, empty_page_list, next_page_key, unquote};

use super::input;
use super::shape::child_path;
use crate::content::table::List;
use crate::masked::{Context, Masked, MaskedData, MaskedFile, MaskedJson, MaskedTable, Values};
use crate::{Cancel, Error, Json, Result, format_size};

/// The most pages of a source that one question reads.
const MAX_PAGES: usize = 200;

pub(super) fn table(content: Masked, cx: &mut Context) -> Result<MaskedTable> {
    let data = data(content, cx)?;
    table_of(data, cx)
}

fn data(content: Masked, cx: &mut Context) -> Result<MaskedData> {
    Ok(match content {
        Masked::Folder(folder) => MaskedData::Table(folder.into_table()),
        Masked::Table(table) => MaskedData::Table(table),
        other => input::data(other, cx)?,
    })
}

fn table_of(data: MaskedData, cx: &mut Context) -> Result<MaskedTable> {
    match data {
        MaskedData::Table(table) => Ok(table),
        MaskedData::Json(json) => {
            // The source may have said so already.
            let is_new =
                |key: &String| !cx.notices.iter().any(|it| it.contains(&format!("`{key}`")));
            let key = next_page_key(&json.data.text).filter(|key| !cx.is_one_page && is_new(key));
            cx.notify(key.map(|key| {
                format!("These rows may be only one page of more, since the data has `{key}`. No other page was read.")
            }));
            Ok(json.to_table(rows_in(&json, cx)?))
        }
    }
}

/// The rows of `first` and of the source's later pages, or at least `needed` of them. `prepare`
/// applies the views that come before the question to one page.
pub(super) fn of_all_pages(
    first: MaskedFile,
    needed: Option<u64>,
    prepare: impl Fn(Masked, &mut Context) -> Result<Masked>,
    cx: &mut Context,
) -> Result<MaskedTable> {
    let (mask, read_page) = (first.mask.clone(), first.read_page.clone());
    let (mut page, mut rows, mut size) = (first, Vec::new(), 0);
    // An object without a list of rows is one row, unless other pages show it to be an empty one.
    let (mut objects, mut has_list, mut list_keys) = (Vec::new(), false, HashSet::new());
    for _ in 0..MAX_PAGES {
        let next = page.next_page().cloned();
        cx.notify(page.take_notices());
        let content = prepare(Masked::Bytes(page), cx)?;
        let data = data(content, cx)?;
        let is_list = match &data {
            MaskedData::Json(json)
                if json.selected.is_none() && json.data.text.starts_with('{') =>
            {
                let is_list = !lists_in(&json.data.text, cx.cancel)?.is_empty();
                let keys = children(&json.data.text).filter_map(|member| member.key);
                list_keys.extend(keys.filter(|_| is_list).map(str::to_owned));
                is_list
            }
            _ => true,
        };
        let (array, is_all) = table_of(data, cx)?.first_rows(Json::MAX_SIZE, true, cx)?;
        size += array.len();
        if !is_all || size > Json::MAX_SIZE {
            break;
        }
        has_list |= is_list;
        let found = children(&array).map(|row| row.value.to_owned());
        if is_list {
            rows.extend(found)
        } else {
            objects.extend(found)
        }
        let next = next.filter(|_| needed.is_none_or(|needed| (rows.len() as u64) < needed));
        let Some((next, read_page)) = next.zip(read_page.as_ref()) else {
            (cx.next_page, cx.is_one_page) = (None, false);
            let odd_key = objects.iter().find_map(|page| odd_key(page, &list_keys));
            if !has_list || (rows.is_empty() && odd_key.is_some()) {
                rows = objects;
            } else if !rows.is_empty() {
                cx.notify(odd_key.map(|key| {
                    format!("Rows may be missing: one page has `{key}` and no list of rows. To see it, read the pages without a question.")
                }));
                // An empty page is no news if another had rows.
                cx.notices.retain(|notice| !notice.starts_with("Nothing on this page"));
            }
            cx.notices =
                indexmap::IndexSet::<_>::from_iter(cx.notices.drain(..)).into_iter().collect();
            return Ok(MaskedTable::of_masked(
                Arc::new(List::new(rows.into_iter(), Vec::new())),
                mask,
            ));
        };
        page = read_page(next, cx.cancel)?;
    }
    Err(Error::too_large(format!(
        "this needs every page of the source, and those are over the limit of {MAX_PAGES} pages or {}; narrow them with the API's own parameters",
        format_size(Json::MAX_SIZE as u64)
    )))
}

/// The values that the caller most likely means by "rows".
pub(super) fn rows_in(json: &MaskedJson, cx: &mut Context) -> Result<Arc<Values>> {
    let data = json.data.text.as_str();
    if let Some((_, matches)) = &json.selected {
        let first = matches.iter(data).next();
        let only = first.filter(|value| matches.starts.len() == 1 && value.starts_with('['));
        return only.map_or_else(|| Ok(matches.clone()), |array| json.elements(array, cx));
    } else if data.starts_with('[') {
        return json.elements(data, cx);
    }
    match &lists_in(data, cx.cancel)?[..] {
        [] => Ok(Arc::new(Values { starts: vec![0], ..Values::default() })),
        [(path, array)] => {
            cx.notify([format!("These are the rows at {path}. `as=json` gives the rest too.")]);
            json.elements(array, cx)
        }
        [(first, _), (second, _), ..] => Err(Error::invalid(format!(
            "it holds several lists; name one with `select`, such as {first}[*] or {second}[*]"
        ))),
    }
}

/// A key which shows that `page`, which has no list of rows, is not just empty: it may be an error.
/// `usual` has the keys of the pages with such a list.
fn odd_key(page: &str, usual: &HashSet<String>) -> Option<String> {
    children(page).find_map(|Child { key, value, .. }| {
        let is_empty = matches!(value, "null" | "[]");
        let is_odd = |key: &&str| !is_empty && (value.starts_with('[') || !usual.contains(*key));
        key.filter(is_odd).map(|key| unquote(key).into_owned())
    })
}

/// The first two lists in `object` that could be its rows, each with its path.
fn lists_in<'a>(object: &'a str, cancel: &Cancel) -> Result<Vec<(String, &'a str)>> {
    let mut lists = Vec::new();
    find_lists(object, "$", &mut lists, cancel)?;
    if lists.is_empty() {
        lists.extend(empty_page_list(object).map(|(key, list)| (child_path("$", &key), list)));
    }
    Ok(lists)
}

/// Finds the first two arrays of objects that are nested in objects only, each with its path.
fn find_lists<'a>(
    object: &'a str,
    path: &str,
    lists: &mut Vec<(String, &'a str)>,
    cancel: &Cancel,
) -> Result<()> {
    for Child { key, value } in children(object) {
        cancel.check()?;
        let path = || child_path(path, &unquote(key.unwrap_or_default()));
        match value.as_bytes() {
            _ if lists.len() == 2 => break,
            [b'[', b'{', ..] => lists.push((path(), value)),
            [b'{', ..] => find_lists(value, &path(), lists, cancel)?,
            _ => {}
        }
    }
    Ok(())
}
