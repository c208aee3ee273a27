//! Sets up object_store with the standard AWS credentials, and with listings that skip bad keys.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::path::Path;
use object_store::{ClientOptions, CredentialProvider, RetryConfig};
use regex::{Captures, Regex};
use reqsign::aws::Credential;
use resourcery_core::{Error, is_loopback_url};

use super::Settings;
use crate::aws::Account;

const DEFAULT_REGION: &str = "us-east-1";

pub(super) async fn connect(
    bucket: &str,
    settings: &Settings,
    variables: &HashMap<String, String>,
    timeout: Duration,
) -> object_store::Result<AmazonS3> {
    let account = Account::new(variables);
    let region = account.region(settings.region.as_ref()).await.unwrap_or(DEFAULT_REGION.into());
    let mut options =
        ClientOptions::new().with_timeout(timeout).with_allow_http(settings.endpoint.is_some());
    if let Some(local) = settings.endpoint.as_ref().filter(|url| is_loopback_url(url)) {
        // object_store cannot turn proxies off, but a proxy of our own replaces the system's.
        options = options.with_proxy_url(local).with_proxy_excludes("localhost,127.0.0.0/8,::1");
    }
    let builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        .with_region(&region)
        .with_skip_signature(settings.anonymous)
        .with_credentials(Arc::new(account))
        .with_client_options(options)
        .with_retry(RetryConfig {
            max_retries: 3,
            retry_timeout: timeout,
            ..RetryConfig::default()
        })
        .with_http_connector(FilteringConnector { region });
    settings
        .endpoint
        .iter()
        .fold(builder, |builder, url| builder.with_endpoint(url.trim_end_matches('/')))
        .build()
}

/// object_store's providers ignore AWS profiles and `AWS_EC2_METADATA_DISABLED`.
#[async_trait]
impl CredentialProvider for Account {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let failed =
            |error: Error| object_store::Error::Generic { store: "S3", source: error.into() };
        let Credential { access_key_id, secret_access_key, session_token, .. } =
            self.credential().await.map_err(failed)?;
        Ok(Arc::new(AwsCredential {
            key_id: access_key_id,
            secret_key: secret_access_key,
            token: session_token,
        }))
    }
}

/// Marks a listing page from which invalid keys were removed.
#[derive(Clone)]
pub(super) struct HasSkippedKeys;

/// Removes keys such as `a//b` from listings: object_store fails a whole listing on one such key.
/// Also reports a wrong region from `x-amz-bucket-region`, which object_store's errors omit.
#[derive(Debug)]
struct FilteringConnector {
    region: String,
}

#[derive(Debug)]
struct FilteringClient {
    client: HttpClient,
    entry: Regex,
    region: String,
}

impl HttpConnector for FilteringConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let entry = Regex::new(
            r"(?s)<Contents>.*?<Key>([^<]*)</Key>.*?</Contents>|<CommonPrefixes>\s*<Prefix>([^<]*)</Prefix>\s*</CommonPrefixes>",
        );
        let entry = entry
            .map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        let client = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(FilteringClient { client, entry, region: self.region.clone() }))
    }
}

#[async_trait]
impl HttpService for FilteringClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_listing = request.uri().query().is_some_and(|query| query.contains("list-type=2"));
        let response = self.client.execute(request).await?;
        let region =
            response.headers().get("x-amz-bucket-region").and_then(|name| name.to_str().ok());
        if let Some(region) = region.filter(|region| *region != self.region)
            && matches!(response.status().as_u16(), 301 | 400)
        {
            let error = Error::failed(format!(
                "the bucket is in {region}, not {}; set `region = \"{region}\"` on the source",
                self.region
            ));
            return Err(HttpError::new(HttpErrorKind::Unknown, error));
        }
        if !is_listing {
            return Ok(response);
        }
        let (mut head, body) = response.into_parts();
        let keep_if_valid = |entry: &Captures| {
            let key = entry.get(1).or(entry.get(2)).map_or("", |key| key.as_str());
            let has_control = ["&#x0", "&#x1", "&#9;", "&#10;", "&#13;", "&#xA;", "&#xD;"]
                .iter()
                .any(|escape| key.contains(escape));
            if key.starts_with('/') || has_control || Path::parse(key).is_err() {
                head.extensions.insert(HasSkippedKeys);
                String::new()
            } else {
                entry[0].to_owned()
            }
        };
        let listing = self
            .entry
            .replace_all(&String::from_utf8_lossy(&body.bytes().await?), keep_if_valid)
            .into_owned();
        Ok(HttpResponse::from_parts(head, listing.into()))
    }
}
