//! Setting object_store up: credentials from where AWS's tools keep them, and listings that survive odd keys.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::path::Path;
use object_store::{ClientOptions, CredentialProvider, RetryConfig};
use regex::{Captures, Regex};
use reqsign::aws::{Credential, DefaultCredentialProvider};
use reqsign::{ProvideCredential, SigningCredential};

use super::Settings;
use crate::aws::{Environment, NO_CREDENTIALS};

const DEFAULT_REGION: &str = "us-east-1";

pub(super) fn connect(
    bucket: &str,
    settings: &Settings,
    variables: &HashMap<String, String>,
    timeout: Duration,
) -> object_store::Result<AmazonS3> {
    let environment = Environment::with(variables);
    let builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        .with_region(
            environment.region(settings.region.as_ref()).as_deref().unwrap_or(DEFAULT_REGION),
        )
        .with_skip_signature(settings.anonymous)
        .with_credentials(Arc::new(Credentials {
            context: environment.into_context(),
            known: Default::default(),
        }))
        .with_client_options(
            ClientOptions::new().with_timeout(timeout).with_allow_http(settings.endpoint.is_some()),
        )
        .with_retry(RetryConfig {
            max_retries: 3,
            retry_timeout: timeout,
            ..RetryConfig::default()
        })
        .with_http_connector(Tolerant);
    settings
        .endpoint
        .iter()
        .fold(builder, |builder, url| builder.with_endpoint(url.trim_end_matches('/')))
        .build()
}

/// object_store's own do not read profiles, nor heed `AWS_EC2_METADATA_DISABLED`.
#[derive(Debug)]
struct Credentials {
    context: reqsign::Context,
    known: tokio::sync::Mutex<Option<Credential>>,
}

#[async_trait]
impl CredentialProvider for Credentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut known = self.known.lock().await;
        if !known.as_ref().is_some_and(SigningCredential::is_valid) {
            *known = DefaultCredentialProvider::new()
                .provide_credential(&self.context)
                .await
                .ok()
                .flatten();
        }
        let none = || object_store::Error::Generic {
            store: "S3",
            source: format!("no AWS credentials were found; {NO_CREDENTIALS}").into(),
        };
        let Credential { access_key_id, secret_access_key, session_token, .. } =
            known.clone().ok_or_else(none)?;
        Ok(Arc::new(AwsCredential {
            key_id: access_key_id,
            secret_key: secret_access_key,
            token: session_token,
        }))
    }
}

/// object_store fails a whole listing over one key that is no path, such as `a//b`. This leaves those out.
#[derive(Debug)]
struct Tolerant;

#[derive(Debug)]
struct TolerantClient(HttpClient, Regex);

impl HttpConnector for Tolerant {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let entry = Regex::new(
            r"(?s)<Contents>.*?<Key>([^<]*)</Key>.*?</Contents>|<CommonPrefixes>\s*<Prefix>([^<]*)</Prefix>\s*</CommonPrefixes>",
        );
        let entry = entry
            .map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        Ok(HttpClient::new(TolerantClient(ReqwestConnector::default().connect(options)?, entry)))
    }
}

#[async_trait]
impl HttpService for TolerantClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_listing = request.uri().query().is_some_and(|query| query.contains("list-type=2"));
        let response = self.0.execute(request).await?;
        if !is_listing {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let keep = |entry: &Captures| {
            let key = entry.get(1).or(entry.get(2)).map_or("", |key| key.as_str());
            let has_control = ["&#x0", "&#x1", "&#9;", "&#10;", "&#13;", "&#xA;", "&#xD;"]
                .iter()
                .any(|escape| key.contains(escape));
            if key.starts_with('/') || has_control || Path::parse(key).is_err() {
                String::new()
            } else {
                entry[0].to_owned()
            }
        };
        let listing =
            self.1.replace_all(&String::from_utf8_lossy(&body.bytes().await?), keep).into_owned();
        Ok(HttpResponse::from_parts(head, listing.into()))
    }
}
