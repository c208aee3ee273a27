//! JSONPath's `match` and `search`. The crate's own compile their pattern anew for every value.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;
use serde_json_path::functions::{LogicalType, ValueType};

const MOST_KEPT: usize = 8;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
}

#[serde_json_path::function(name = "match")]
fn matches_whole(text: ValueType, pattern: ValueType) -> LogicalType {
    test(&text, &pattern, ("^", "$")).into()
}

#[serde_json_path::function]
fn search(text: ValueType, pattern: ValueType) -> LogicalType {
    test(&text, &pattern, ("", "")).into()
}

fn test(text: &ValueType, pattern: &ValueType, (start, end): (&str, &str)) -> bool {
    let (Some(Value::String(text)), Some(Value::String(pattern))) =
        (text.as_value(), pattern.as_value())
    else {
        return false;
    };
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > MOST_KEPT {
            compiled.clear();
        }
        let regex = compiled
            .entry(format!("(?R){start}(?:{pattern}){end}"))
            .or_insert_with_key(|whole| Regex::new(whole).ok());
        regex.as_ref().is_some_and(|regex| regex.is_match(text))
    })
}
