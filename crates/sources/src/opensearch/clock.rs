//! The field that holds an entry's time: asking about it, and sorting by it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::dsl;

/// The last second that `date_nanos` can hold, in 2262.
const MAX_NANOS_SECOND: i64 = i64::MAX / 1_000_000_000;

pub(super) struct Clock {
    pub(super) name: String,
    /// Whether any index has nanoseconds. Then all are sorted by those.
    pub(super) has_nanos: bool,
    /// Whether any index has the field.
    pub(super) is_mapped: bool,
}

impl Clock {
    /// The entries from `since` on, and before `until`.
    pub(super) fn between(&self, since: Option<Timestamp>, until: Option<Timestamp>) -> Value {
        let mut range = json!({ "format": "strict_date_optional_time_nanos" });
        for (operator, bound) in [("gte", since), ("lt", until)] {
            if let Some(time) = bound {
                range[operator] = self.bound(time).to_string().into();
            }
        }
        json!({ "range": { &self.name: range } })
    }

    /// The first time from `time` on that the field can hold. The cluster would round down.
    fn bound(&self, time: Timestamp) -> Timestamp {
        let (first, last, step) = match self.has_nanos {
            true => (0, MAX_NANOS_SECOND, 1),
            false => (-62_135_596_800_i64, Timestamp::MAX.as_second(), 1_000_000),
        };
        let nanos = time
            .as_nanosecond()
            .clamp(i128::from(first) * 1_000_000_000, i128::from(last) * 1_000_000_000);
        Timestamp::from_nanosecond(nanos + (-nanos).rem_euclid(step)).unwrap_or(time)
    }

    /// The entries up to and at `time`, and those without a time.
    pub(super) fn not_after(&self, time: Timestamp) -> Value {
        let next = time.checked_add(jiff::SignedDuration::from_millis(1)).unwrap_or(time);
        dsl::not(self.between(Some(next), None))
    }

    /// An entry without a time sorts as 0, since `date_nanos` has no lower value to continue from.
    pub(super) fn sort(&self, is_descending: bool) -> Value {
        let kind = if self.has_nanos { "date_nanos" } else { "date" };
        let order = if is_descending { "desc" } else { "asc" };
        let mut sort = json!({ "order": order, "missing": 0, "unmapped_type": kind });
        if self.has_nanos {
            sort["numeric_type"] = kind.into();
        }
        json!({ &self.name: sort })
    }

    /// The time in a hit's sort value.
    pub(super) fn time(&self, sorted: &Value) -> Option<Timestamp> {
        let number = i128::from(sorted.as_i64().filter(|number| *number != 0)?);
        Timestamp::from_nanosecond(if self.has_nanos { number } else { number * 1_000_000 }).ok()
    }

    /// The aggregation for the first or the last time. `min` and `max` give only milliseconds.
    pub(super) fn extreme(&self, is_last: bool) -> Value {
        if !self.has_nanos {
            return dsl::metric(if is_last { "max" } else { "min" }, &self.name);
        }
        let hit =
            json!({ "top_hits": { "size": 1, "_source": false, "sort": [self.sort(is_last)] } });
        json!({ "filter": dsl::exists(&self.name), "aggs": { "hit": hit } })
    }

    /// The time in the answer to [`Clock::extreme`].
    pub(super) fn extreme_time(&self, answer: &Value) -> Option<Timestamp> {
        match self.has_nanos {
            true => self.time(&answer["hit"]["hits"]["hits"][0]["sort"][0]),
            false => millisecond(&answer["value"]),
        }
    }
}

pub(super) fn millisecond(value: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(value.as_f64()? as i64).ok()
}
