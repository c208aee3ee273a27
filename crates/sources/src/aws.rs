//! Finds the region and credentials the same way as the AWS tools.

use std::collections::HashMap;
use std::time::Duration;

use reqsign::aws::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, DefaultCredentialProvider,
    ECSCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider, SharedConfig,
};
use reqsign::{ProvideCredential, SigningCredential, StaticEnv};
use resourcery_core::{Error, Result, with_causes};
use tokio::sync::Mutex;

/// Outside EC2, a request to the instance metadata service may never be answered.
const IMDS_TIMEOUT: Duration = Duration::from_secs(3);
/// A provider's error is cut to this length, since it may quote a program's output.
const MAX_CAUSE_CHARS: usize = 500;

/// Checks the key `endpoint`.
pub(crate) fn check_endpoint(endpoint: Option<&str>) -> Result<()> {
    if endpoint.is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://")) {
        return Err(Error::invalid(
            "`endpoint` must be a URL that starts with https:// or http://",
        ));
    }
    Ok(())
}

/// The region and credentials of one source.
///
/// Providers are tried one by one here, because reqsign's chain drops most of their errors.
#[derive(Debug)]
pub(crate) struct Account {
    pub(crate) context: reqsign::Context,
    /// Environment variables, a profile's keys or role, and SSO. Keeps a refreshed SSO token.
    configured: DefaultCredentialProvider,
    instance: IMDSv2CredentialProvider,
    cached: Mutex<Option<Credential>>,
}

impl Account {
    /// Uses the process environment, then the variables from `env_file`. With a desktop MCP host,
    /// the credentials are in `env_file`.
    pub(crate) fn new(from_file: &HashMap<String, String>) -> Self {
        let from_process = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let envs = from_file.clone().into_iter().chain(from_process);
        let envs = envs.filter(|(_, value)| !value.is_empty()).collect();
        let variables = StaticEnv { home_dir: std::env::home_dir(), envs };
        Self::with_context(reqsign::default_context().with_env(variables))
    }

    fn with_context(context: reqsign::Context) -> Self {
        let builder = DefaultCredentialProvider::builder();
        let configured = builder.no_web_identity().no_process().no_ecs().no_imds().build();
        Self { context, configured, instance: Default::default(), cached: Mutex::default() }
    }

    /// The source's `region`, or else the region from the environment or the AWS profile.
    pub(crate) async fn region(&self, configured: Option<&String>) -> Option<String> {
        let region = match configured {
            Some(region) => region.clone(),
            None => SharedConfig::new().resolve_region(&self.context).await.ok()??,
        };
        region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-').then_some(region)
    }

    pub(crate) async fn credential(&self) -> Result<Credential> {
        let mut cached = self.cached.lock().await;
        if let Some(credential) = cached.as_ref().filter(|credential| credential.is_valid()) {
            return Ok(credential.clone());
        }
        let credential = match self.try_provider(&self.configured).await? {
            // Keys in a file have no expiry and login tools rewrite them, so they are not cached.
            Some(credential) if credential.expires_in.is_none() => return Ok(credential),
            Some(credential) => credential,
            None => self.temporary_credential().await?,
        };
        Ok(cached.insert(credential).clone())
    }

    /// Tries web identity, `credential_process`, the ECS container, then the EC2 instance.
    async fn temporary_credential(&self) -> Result<Credential> {
        let mut found =
            self.try_provider(&AssumeRoleWithWebIdentityCredentialProvider::new()).await?;
        if found.is_none() {
            found = self.try_provider(&ProcessCredentialProvider::new()).await?;
        }
        if found.is_none() {
            found = self.try_provider(&ECSCredentialProvider::new()).await?;
        }
        if let Some(credential) = found {
            return Ok(credential);
        }
        let instance = self.instance.provide_credential(&self.context);
        let instance = match tokio::time::timeout(IMDS_TIMEOUT, instance).await {
            Ok(Ok(Some(credential))) => return Ok(credential),
            Ok(Err(error)) => format!(" (as an EC2 instance: {error})"),
            _ => String::new(),
        };
        let profile = match SharedConfig::new().load(&self.context).await {
            Ok(profile) => format!("the profile `{}` has none", profile.name()),
            Err(error) => error.to_string(),
        };
        Err(Error::failed(format!(
            "no AWS credentials were found: {profile}{instance}; set AWS_PROFILE, or \
             AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )))
    }

    /// An error from a configured provider is final: the next might give a different identity.
    async fn try_provider(
        &self,
        provider: &impl ProvideCredential<Credential = Credential>,
    ) -> Result<Option<Credential>> {
        provider.provide_credential(&self.context).await.map_err(|error| {
            let cause: String = with_causes(&error).trim().chars().take(MAX_CAUSE_CHARS).collect();
            Error::failed(format!("cannot get AWS credentials: {cause}"))
        })
    }
}

/// The SSO refresh endpoint is not configurable, so an integration test cannot cover this.
#[cfg(all(test, feature = "cloudwatch", feature = "s3"))]
mod tests {
    use std::sync::Arc;

    use bytes::Bytes;
    use serde_json::json;

    use super::*;

    /// Replaces the network and records the path of each request.
    #[derive(Clone, Debug, Default)]
    struct FakeSso(Arc<std::sync::Mutex<Vec<String>>>);

    impl reqsign::HttpSend for FakeSso {
        async fn http_send(
            &self,
            request: http::Request<Bytes>,
        ) -> reqsign::Result<http::Response<Bytes>> {
            resourcery_core::lock(&self.0).push(request.uri().path().to_owned());
            // The role's credentials are about to expire, so each use asks for new ones.
            let soon = jiff::Timestamp::now().as_millisecond() + 60_000;
            let answer = json!({
                "accessToken": "new", "expiresIn": 3600, "refreshToken": "next",
                "roleCredentials": {
                    "accessKeyId": "id", "secretAccessKey": "key", "sessionToken": "token", "expiration": soon,
                },
            });
            Ok(http::Response::new(answer.to_string().into()))
        }
    }

    #[tokio::test]
    async fn a_refreshed_sso_token_is_kept() {
        let home = tempfile::tempdir().unwrap();
        let config = "[default]\nsso_session = work\nsso_account_id = 1\nsso_role_name = reader\n\
            [sso-session work]\nsso_region = eu-west-1\nsso_start_url = https://sso.invalid\n";
        let token = json!({
            "accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": "first",
            "clientId": "id", "clientSecret": "secret", "registrationExpiresAt": "2999-01-01T00:00:00Z",
        });
        let cache = home.path().join(".aws/sso/cache");
        std::fs::create_dir_all(&cache).unwrap();
        std::fs::write(home.path().join(".aws/config"), config).unwrap();
        // The file is named by the SHA-1 of `work`.
        std::fs::write(
            cache.join("e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json"),
            token.to_string(),
        )
        .unwrap();

        let envs = [("AWS_EC2_METADATA_DISABLED".to_owned(), "true".to_owned())].into();
        let (variables, sso) =
            (StaticEnv { home_dir: Some(home.path().into()), envs }, FakeSso::default());
        let context = reqsign::default_context().with_env(variables).with_http_send(sso.clone());
        let account = Account::with_context(context);
        for _ in 0..2 {
            assert_eq!(account.credential().await.unwrap().access_key_id, "id");
        }
        let role = "/federation/credentials";
        assert_eq!(*sso.0.lock().unwrap(), ["/token", role, role]);
    }
}
