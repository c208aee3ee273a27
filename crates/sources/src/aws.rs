//! Finding a region and credentials as AWS's own tools do.

use std::collections::HashMap;

use reqsign::StaticEnv;

pub(crate) const NO_CREDENTIALS: &str =
    "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

/// The process's variables, and behind them those of `env_file`, which is where a desktop host's
/// credentials are.
pub(crate) struct Environment(HashMap<String, String>);

impl Environment {
    pub(crate) fn with(from_file: &HashMap<String, String>) -> Self {
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self(from_file.clone().into_iter().chain(own).collect())
    }

    pub(crate) fn region(&self, configured: Option<&String>) -> Option<String> {
        let given = |name: &str| self.0.get(name).filter(|value| !value.is_empty());
        let region =
            configured.or_else(|| given("AWS_REGION")).or_else(|| given("AWS_DEFAULT_REGION"));
        region
            .filter(|region| {
                region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            })
            .cloned()
    }

    pub(crate) fn into_context(self) -> reqsign::Context {
        reqsign::default_context()
            .with_env(StaticEnv { home_dir: std::env::home_dir(), envs: self.0 })
    }
}
