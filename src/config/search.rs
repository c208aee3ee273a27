//! `[search]` and `[search.embeddings]`.

use std::collections::BTreeMap;

use resourcery_core::Problem;
use resourcery_sources::one_or_many;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Setup;
use super::document::Table;
use super::environment::Environment;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Keys {
    /// An OpenSearch index that all replicas share, such as `https://search.example.com/resourcery`. A list
    /// names it on several nodes.
    #[serde(deserialize_with = "one_or_many")]
    url: Vec<String>,
    /// Headers sent to OpenSearch, such as `Authorization`.
    headers: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EmbeddingsKeys {
    /// An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`.
    url: String,
    /// The endpoint's name for the model.
    model: String,
    /// Headers sent to the endpoint, such as `Authorization`.
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

/// Whether `url` is empty. With `${SEARCH_URL:-}`, one config serves both a laptop and a deployment.
fn is_off(table: &Table, environment: &Environment) -> bool {
    let expanded = environment.expand(table.clone().split_off(&["url"]), &[]);
    expanded.is_ok_and(|table| table.text("url").is_some_and(|url| url.trim().is_empty()))
}

impl Setup {
    pub(super) fn apply_search(&mut self, mut table: Table, environment: &Environment) {
        if table.entries.contains_key("embeddings") {
            let applied = table.take_table("embeddings").and_then(|table| {
                if is_off(&table, environment) {
                    Ok(())
                } else {
                    self.apply_embeddings(table, environment)
                }
            });
            self.errors.extend(applied.err());
        }
        let unknown = table.unknown_keys(&["url", "headers", "embeddings"]);
        if unknown.is_empty() && !table.entries.is_empty() && !is_off(&table, environment) {
            let applied = self.apply_index(table, environment);
            self.errors.extend(applied.err());
        }
        self.errors.extend(unknown);
    }

    fn apply_index(&mut self, table: Table, environment: &Environment) -> Result<(), Problem> {
        let Keys { url, headers } = match environment.expand(table.clone(), &[]) {
            Ok(expanded) => expanded.decode(&[])?,
            Err(unset) => {
                let why = self.disable("ranked search", unset);
                self.search.disable_index(why);
                return Ok(());
            }
        };
        if url.is_empty() {
            return Err(table.error("headers", "the key `url` is missing"));
        }
        let secrets = self.search.share_index(&url, &headers, self.context.limits.timeout);
        let secrets = secrets.map_err(|error| table.error_at_named_key("url", &error))?;
        self.catalog.masker.add_secrets(&secrets);
        Ok(())
    }

    fn apply_embeddings(&mut self, table: Table, environment: &Environment) -> Result<(), Problem> {
        let EmbeddingsKeys { url, model, headers } = match environment.expand(table.clone(), &[]) {
            Ok(expanded) => expanded.decode(&[])?,
            Err(unset) => {
                let why = self.disable("search by meaning", unset);
                self.search.disable_embeddings(why);
                return Ok(());
            }
        };
        let secrets = self.search.embed_with(&url, &headers, model);
        let secrets = secrets.map_err(|error| table.error_at_named_key("url", &error))?;
        self.catalog.masker.add_secrets(&secrets);
        Ok(())
    }
}
