//! Counts of requests, in Prometheus's text format. No label holds a URI or a caller.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Duration;

use resourcery_core::lock;

use crate::audit::Access;

/// In seconds.
const BUCKETS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, f64::INFINITY];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<&'static str, Method>>);

#[derive(Default)]
struct Method {
    outcomes: BTreeMap<&'static str, u64>,
    within: [u64; BUCKETS.len()],
    seconds: f64,
    bytes: u64,
}

impl Metrics {
    pub(crate) fn record(&self, access: &Access, time: Duration) {
        let (mut methods, seconds) = (lock(&self.0), time.as_secs_f64());
        let method = methods.entry(access.method).or_default();
        *method.outcomes.entry(access.outcome).or_default() += 1;
        method
            .within
            .iter_mut()
            .zip(BUCKETS)
            .for_each(|(count, most)| *count += u64::from(seconds <= most));
        (method.seconds, method.bytes) =
            (method.seconds + seconds, method.bytes + access.bytes as u64);
    }

    /// `gauges` have a name, a description and a value each.
    pub(crate) fn render(&self, gauges: &[(&str, &str, usize)]) -> String {
        let (methods, mut text) = (lock(&self.0), String::new());
        let mut family = |name: &str, kind: &str, help: &str, samples: Vec<String>| {
            let _ =
                writeln!(text, "# HELP resourcery_{name} {help}\n# TYPE resourcery_{name} {kind}");
            samples.iter().for_each(|sample| text.extend(["resourcery_", name, sample, "\n"]));
        };
        let each = |samples: &dyn Fn(String, &Method) -> Vec<String>| {
            methods
                .iter()
                .flat_map(|(name, method)| samples(format!("method=\"{name}\""), method))
                .collect()
        };

        let requests = each(&|label, method| {
            method
                .outcomes
                .iter()
                .map(|(outcome, count)| format!("{{{label},outcome=\"{outcome}\"}} {count}"))
                .collect()
        });
        family("requests_total", "counter", "Requests that were answered or refused.", requests);
        family(
            "content_bytes_total",
            "counter",
            "Content that was sent.",
            each(&|label, method| vec![format!("{{{label}}} {}", method.bytes)]),
        );
        let times = each(&|label, Method { within, seconds, .. }| {
            let bucket = |(most, count): (&f64, &u64)| {
                format!(
                    "_bucket{{{label},le=\"{}\"}} {count}",
                    most.to_string().replace("inf", "+Inf")
                )
            };
            let totals = [
                format!("_sum{{{label}}} {seconds}"),
                format!("_count{{{label}}} {}", within[BUCKETS.len() - 1]),
            ];
            BUCKETS.iter().zip(within).map(bucket).chain(totals).collect()
        });
        family("request_duration_seconds", "histogram", "How long requests took.", times);
        gauges
            .iter()
            .for_each(|(name, help, value)| family(name, "gauge", help, vec![format!(" {value}")]));
        text
    }
}
