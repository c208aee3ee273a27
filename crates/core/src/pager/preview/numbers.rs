//! The named numbers in some content, which the explorer charts as they change.

use super::Body;
use super::data::Value;

const MAX_NUMBERS: usize = 500;
/// A longer table is data, and not a list of measures.
const MAX_ROWS: usize = 20;

pub(super) type Numbers = Vec<(String, f64)>;

pub(super) fn of(body: &Body) -> Numbers {
    let mut found = Vec::new();
    match body {
        Body::Json { root } => collect(root, "", &mut found),
        Body::Lines(lines) => found = measures(&lines.text).unwrap_or_default(),
        Body::Table(table) => {
            let names = table.cells("name").filter(|names| names.len() <= MAX_ROWS);
            for (name, row) in names.into_iter().flatten().zip(&table.rows) {
                let cells = table.columns.iter().zip(row).filter(|(column, _)| column.is_numeric);
                found.extend(cells.filter_map(|(column, cell)| {
                    Some((format!("{}.{}", name?, column.name), number(cell.as_ref()?)?))
                }));
            }
        }
        _ => {}
    }
    found.truncate(MAX_NUMBERS);
    found
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn collect(value: &Value, path: &str, found: &mut Numbers) {
    let below =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    match value {
        _ if found.len() >= MAX_NUMBERS => {}
        Value::Scalar(json) => {
            let name = if path.is_empty() { "value" } else { path };
            found.extend(number(json).map(|number| (name.to_owned(), number)));
        }
        Value::Object { members } => {
            members.iter().for_each(|(key, member)| collect(member, &below(key), found));
        }
        Value::Array { items } => {
            for (index, item) in items.iter().enumerate() {
                // Objects can change places in a list, so they go by their names.
                let name = match item {
                    Value::Object { members } => members.iter().find_map(|member| match member {
                        (key, Value::Scalar(name)) if key == "name" => {
                            Some(name.trim_matches('"').to_owned())
                        }
                        _ => None,
                    }),
                    _ => Some(index.to_string()),
                };
                name.inspect(|name| collect(item, &below(name), found));
            }
        }
    }
}

/// `None` unless each line is a number, alone or after a name as in Prometheus's text format.
fn measures(text: &str) -> Option<Numbers> {
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let measure = |line: &str| {
        let (name, value) = line.rsplit_once(' ').unwrap_or(("value", line));
        let is_name = name.ends_with('}') || !name.trim_end().contains(' ');
        // Prometheus writes `NaN` for a measure that has no value yet.
        Some((name.trim_end().to_owned(), value.parse::<f64>().ok().filter(|_| is_name)?))
    };
    let all: Numbers = lines.take(MAX_NUMBERS).map(measure).collect::<Option<_>>()?;
    Some(all.into_iter().filter(|(_, number)| number.is_finite()).collect())
}
