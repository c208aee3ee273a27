//! Refusing a mistyped name at once. The executor would only tell after reading every entry.

use resourcery_core::{Error, Query, Result, did_you_mean, dotted_member};

use super::dsl;
use super::hits::{Order, PAGE_SIZE, Selection};
use super::mapping::Kind;

pub(super) async fn check_names(selection: &Selection, query: &Query) -> Result<()> {
    let mapping = &selection.indices.mapping;
    for field in query.terms().filter_map(|term| term.field.as_ref()) {
        if field.path == ["keyword"] && !mapping.has_members(&field.column) {
            return Err(Error::invalid(format!(
                "write `{}` without `.keyword`, which is used where it helps",
                field.column
            )));
        }
        let is_object = mapping.0.get(&field.column).is_some_and(|own| own.kind == Kind::Object);
        let is_key = field.path.first().is_some_and(|key| key.parse::<usize>().is_err());
        if !is_object || !is_key || !mapping.has_members(&field.column) {
            continue;
        }
        let (name, order) = (field.name(), Order::FROM_END);
        let (latest, _) =
            selection.with(dsl::exists(&field.column)).page(order, None, PAGE_SIZE).await?;
        let text = String::from_utf8_lossy(&latest.text);
        if !text.lines().any(|line| dotted_member(line, &name).is_some()) {
            let hint =
                did_you_mean(&name, &mapping.names(|own| own.name.starts_with(&field.column)));
            return Err(Error::invalid(format!(
                "neither the mapping nor the latest entries have `{name}`; {hint}"
            )));
        }
    }
    Ok(())
}
