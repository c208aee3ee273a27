//! A tool's arguments, as models really send them: under other names, as numbers or lists, or empty.

use resourcery_core::{Error, Result, with_slashes};
use rmcp::model::JsonObject;
use serde_json::Value;

/// The arguments that have a value and are not taken yet.
pub(super) struct Arguments<'a>(Vec<(&'a str, &'a Value)>);

/// The value as text, or each of its items.
fn items(name: &str, value: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(Error::invalid(format!("`{name}` must be a string"))),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text).collect()
}

impl<'a> Arguments<'a> {
    pub(super) fn new(all: &'a JsonObject) -> Self {
        let given = all.iter().filter(|(_, value)| !value.is_null() && *value != "");
        Self(given.map(|(name, value)| (name.as_str(), value)).collect())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| *own == name)
    }

    /// The value of the first of `names` that is given. The items of a list are joined by commas.
    pub(super) fn take(&mut self, names: &[&str]) -> Result<Option<String>> {
        let found = names.iter().find_map(|name| self.0.iter().position(|(own, _)| own == name));
        let value = found.map(|at| self.0.remove(at)).map(|(name, value)| items(name, value));
        Ok(value.transpose()?.map(|items| items.join(",")))
    }

    pub(super) fn take_number(&mut self, name: &str) -> Result<Option<usize>> {
        let number = self.take(&[name])?.map(|text| text.parse()).transpose();
        number.map_err(|_| Error::invalid(format!("`{name}` must be a whole number")))
    }

    /// The URI or the path that the call is about.
    pub(super) fn take_uri(&mut self) -> Result<Option<String>> {
        if self.0.iter().any(|(name, value)| *name == "uri" && !value.is_string()) {
            return Err(Error::invalid("`uri` must be a string"));
        }
        Ok(self.take(&["uri", "path", "file_path", "file"])?.as_deref().map(with_slashes))
    }

    /// All that are left, each with its items.
    pub(super) fn rest(self) -> impl Iterator<Item = Result<(&'a str, Vec<String>)>> {
        self.0.into_iter().map(|(name, value)| Ok((name, items(name, value)?)))
    }

    /// Fails if any is left.
    pub(super) fn finish(self, usage: &str) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| {
            Err(Error::invalid(format!("unknown argument `{name}`; {usage}")))
        })
    }
}
