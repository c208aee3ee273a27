//! Saying what a missing resource might have been meant to be.
//!
//! Suggestions come from what can be listed and completed, so they show nothing that is hidden.

use std::time::Duration;

use super::Catalog;
use super::complete::Typing;
use super::router::{Endpoint, Target};
use super::trail::Trail;
use crate::nearest::distance;
use crate::task::guarded;
use crate::{Error, Result, Uri, Value, Vars};

const MAX_SUGGESTIONS: usize = 3;
/// A miss should be quick, even when a source is slow to say what it does have.
const PATIENCE: Duration = Duration::from_millis(500);

/// A URI, and how far it is from the one that was asked for.
type Near = (usize, String);

impl Catalog {
    pub(super) async fn describe_miss(&self, spelled: &str, uri: &Uri, miss: Error) -> Error {
        let mut near = guarded(PATIENCE, self.near_values(uri)).await.unwrap_or_default();
        near.extend(self.near_routes(uri));
        near.retain(|(_, uri)| {
            uri.contains('{') || Uri::parse(uri).is_ok_and(|uri| self.sight(&uri).is_visible())
        });
        near.sort_by_key(|(distance, _)| *distance);
        let asked = [uri.key(), uri.clone().with_query(Vec::new()).key()];
        let mut suggestions: Vec<String> = Vec::new();
        for (_, candidate) in near {
            let is_same = Uri::parse(&candidate).is_ok_and(|other| asked.contains(&other.key()));
            if suggestions.len() < MAX_SUGGESTIONS && !is_same && !suggestions.contains(&candidate)
            {
                suggestions.push(candidate);
            }
        }

        miss.map_message(|detail| {
            let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
            let advice = match suggestions.is_empty() {
                true => "List the resources and templates to see what there is.".to_owned(),
                false => format!("Did you mean: {}", suggestions.join(" or ")),
            };
            format!("Resource not found: {spelled}{detail}. {advice}")
        })
    }

    /// The URI with one variable changed to a value that exists.
    async fn near_values(&self, uri: &Uri) -> Result<Vec<Near>> {
        let mut near = Vec::new();
        for (endpoint, found) in self.routes(uri, &Trail::default()) {
            for (variable, _) in found.vars.iter() {
                near.extend(
                    self.near_value(endpoint, &found.vars, variable).await.unwrap_or_default(),
                );
            }
        }
        Ok(near)
    }

    async fn near_value(
        &self,
        endpoint: &Endpoint,
        known: &Vars,
        variable: &str,
    ) -> Result<Vec<Near>> {
        let trail = Trail::default();
        let mut items = known.items(variable);
        // In a path, the slip may be in any segment: go up until a folder exists.
        while let Some((_, above)) = items.split_last() {
            let typed = items.join("/");
            let candidates = self
                .candidates(endpoint, Typing { variable, typed: &typed, known }, &trail)
                .await?;
            let near = |candidate: &String| {
                let (candidate, mut vars) = (candidate.trim_end_matches('/'), known.clone());
                let distance = path_distance(&typed, candidate)?;
                vars.set(variable, Value::One(candidate.to_owned()));
                Some((distance, endpoint.template.expand(&vars)))
            };
            if !candidates.is_empty() {
                return Ok(candidates.iter().filter_map(near).collect());
            }
            items = above;
        }
        Ok(Vec::new())
    }

    /// Fixed URIs and mounts that are spelled alike, and templates that start alike.
    fn near_routes(&self, uri: &Uri) -> Vec<Near> {
        const FAR: usize = 100;
        let flatten = |uri: &Uri| [vec![uri.scheme().to_owned()], uri.segments()].concat();
        let asked = flatten(uri);
        let is_routed = !self.routes(uri, &Trail::default()).is_empty();
        let near = |endpoint: &Endpoint| {
            let template = &endpoint.template;
            let fixed = flatten(&template.sample().ok()?.truncated(template.fixed_depth()));
            if template.is_fixed() {
                return Some((
                    path_distance(&asked.join("/"), &fixed.join("/"))?,
                    template.to_string(),
                ));
            }
            let start = asked.get(..fixed.len()).filter(|_| !is_routed)?;
            let distance = path_distance(&start.join("/"), &fixed.join("/"))?;
            Some(match endpoint.target {
                Target::Source(index, _) if distance > 0 => {
                    (distance, self.sources[index].mount.join(&asked[fixed.len()..]))
                }
                _ => (FAR + distance, template.to_string()),
            })
        };
        self.router
            .endpoints()
            .iter()
            .filter(|endpoint| self.is_shown(endpoint))
            .filter_map(near)
            .collect()
    }
}

/// Compares segment by segment, so that a long shared start does not make two paths alike.
fn path_distance(asked: &str, candidate: &str) -> Option<usize> {
    let (asked, candidate) = (asked.split('/'), candidate.split('/'));
    if asked.clone().count() != candidate.clone().count() {
        return None;
    }
    asked
        .zip(candidate)
        .map(|(a, b)| if a == b { Some(0) } else { Some(distance(a, b)? + 1) })
        .sum()
}
