//! Rules for the value of a variable.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Result};

/// What the value of a variable must look like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ParamType {
    /// Anything.
    #[default]
    String,
    /// A whole number that fits in 64 bits.
    Integer,
    /// A finite number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// `YYYY-MM-DD`.
    Date,
}

/// The rules under `params.NAME`.
#[derive(Clone, Debug, Default)]
pub struct Param {
    /// Its type.
    pub kind: ParamType,
    /// The only values allowed, unless there are none.
    pub values: Vec<String>,
    /// Its value when an optional variable is left out.
    pub default: Option<String>,
    /// As written, and compiled to match the whole value.
    pattern: Option<(String, Regex)>,
}

impl Param {
    /// Requires the whole value to match a regular expression.
    pub fn set_pattern(&mut self, pattern: &str) -> Result<()> {
        // Compiling it bare first keeps a stray `)` from pairing up with ours.
        let regex = Regex::new(pattern)
            .and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\z")))
            .map_err(|error| Error::invalid(format!("`pattern` is not valid: {error}")))?;
        self.pattern = Some((pattern.to_owned(), regex));
        Ok(())
    }

    /// Fails, naming what is allowed, unless `value` keeps the rules.
    pub(crate) fn check(&self, name: &str, value: &str) -> Result<()> {
        let allowed = if !self.values.is_empty() && !self.values.iter().any(|one| one == value) {
            format!("be one of {}", self.values.join(", "))
        } else if let Some(expected) = self.kind.expectation_broken_by(value) {
            format!("be {expected}")
        } else if let Some((pattern, _)) =
            self.pattern.as_ref().filter(|(_, regex)| !regex.is_match(value))
        {
            format!("match the pattern {pattern}")
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("`{name}` must {allowed}, but is `{value}`")))
    }

    /// All the values allowed, where they are few.
    pub(crate) fn choices(&self) -> Vec<String> {
        match self.kind {
            ParamType::Boolean if self.values.is_empty() => vec!["true".into(), "false".into()],
            _ => self.values.clone(),
        }
    }
}

impl ParamType {
    fn expectation_broken_by(self, value: &str) -> Option<&'static str> {
        let (holds, expected) = match self {
            Self::String => return None,
            Self::Integer => {
                (value.parse::<i64>().is_ok() || value.parse::<u64>().is_ok(), "an integer")
            }
            Self::Number => (value.parse().is_ok_and(f64::is_finite), "a number"),
            Self::Boolean => (value.parse::<bool>().is_ok(), "true or false"),
            Self::Date => (
                value.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == value),
                "a date such as 2024-01-15",
            ),
        };
        (!holds).then_some(expected)
    }
}
