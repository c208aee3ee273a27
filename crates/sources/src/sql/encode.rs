//! Rows as JSON objects, with their columns in order.

use std::collections::HashSet;

use resourcery_core::RowsPart;

use super::engine::Fetched;
use super::value::Value;

/// The columns of a result that are shown.
pub(super) struct Layout {
    /// The place of each in a row, and its name as JSON with the colon.
    fields: Vec<(usize, String)>,
    pub(super) notices: Vec<String>,
}

impl Layout {
    pub(super) fn new(fetched: &Fetched, is_shown: impl Fn(usize, &str) -> bool) -> Self {
        let all = fetched.columns.iter().enumerate();
        let shown: Vec<_> = all.filter(|(index, name)| is_shown(*index, name)).collect();
        let mut taken: HashSet<String> = shown.iter().map(|(_, name)| (*name).clone()).collect();
        let (mut seen, mut fields, mut notices) = (HashSet::new(), Vec::new(), Vec::new());
        for (index, name) in shown {
            let mut unique = name.clone();
            if !seen.insert(name) {
                let mut numbered = (2..).map(|number| format!("{name}_{number}"));
                unique = numbered.find(|other| taken.insert(other.clone())).unwrap_or_default();
                notices.push(format!("A further column named `{name}` is given as `{unique}`."));
            }
            fields.push((index, format!("{}:", serde_json::Value::from(unique))));
        }
        if fetched.is_lossy {
            notices.push("Some text is not valid UTF-8, and has U+FFFD for the bad bytes.".into());
        }
        Self { fields, notices }
    }

    pub(super) fn object(&self, row: &[Value]) -> String {
        let mut json = Vec::new();
        self.write_object(row, &mut json);
        String::from_utf8_lossy(&json).into_owned()
    }

    /// As many rows as fit in `budget`, and at least one. Also gives how many that is.
    pub(super) fn array(self, rows: &[Vec<Value>], budget: usize) -> (RowsPart, usize) {
        let (mut json, mut count) = (b"[".to_vec(), 0);
        for row in rows {
            let before = json.len();
            json.extend(if count == 0 { &b""[..] } else { b",\n" });
            self.write_object(row, &mut json);
            if count > 0 && json.len() >= budget {
                json.truncate(before);
                break;
            }
            count += 1;
        }
        json.push(b']');
        let json = String::from_utf8_lossy(&json).into_owned();
        (RowsPart { json, next: None, notices: self.notices }, count)
    }

    fn write_object(&self, row: &[Value], json: &mut Vec<u8>) {
        json.push(b'{');
        for (place, (index, name)) in self.fields.iter().enumerate() {
            json.extend((place > 0).then_some(b','));
            json.extend(name.as_bytes());
            row.get(*index).unwrap_or(&Value::Null).write_json(json);
        }
        json.push(b'}');
    }
}
