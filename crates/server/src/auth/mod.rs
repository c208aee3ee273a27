//! Finding out who is calling, from the bearer token of a request.

mod keys;
mod oauth;

use std::sync::Arc;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{Digest, SHA256, digest};
use futures::future::BoxFuture;
use http::HeaderMap;
pub use oauth::OAuth;
use resourcery_core::Caller;

/// Code that knows whose a token is.
type Authenticator = Arc<dyn Fn(String) -> BoxFuture<'static, Option<Caller>> + Send + Sync>;

/// The ways in which callers prove who they are.
#[derive(Clone, Default)]
pub struct Auth {
    /// Tokens are compared by their digests, so that not even their length shows in the time taken.
    tokens: Vec<(Digest, Arc<Caller>)>,
    /// The issuer whose tokens count.
    pub oauth: Option<Arc<OAuth>>,
    /// Asked about any other token.
    pub authenticator: Option<Authenticator>,
}

/// Why a request is turned away.
#[derive(Debug)]
pub(crate) enum Refusal {
    NoToken,
    /// With a reason that quotes nothing of the token.
    BadToken(&'static str),
    NoScope,
    /// The issuer's keys cannot be had.
    Unavailable,
}

impl Auth {
    /// Lets `token` stand for `caller`. False if it stands for someone already.
    pub fn add_token(&mut self, token: &str, caller: Caller) -> bool {
        let is_new = self.owner_of(token).is_none();
        self.tokens.push((digest(&SHA256, token.as_bytes()), Arc::new(caller)));
        is_new
    }

    fn owner_of(&self, token: &str) -> Option<Arc<Caller>> {
        let given = digest(&SHA256, token.as_bytes());
        let same = self
            .tokens
            .iter()
            .filter(|(known, _)| verify_slices_are_equal(known.as_ref(), given.as_ref()).is_ok());
        same.fold(None, |first, (_, caller)| first.or_else(|| Some(caller.clone())))
    }

    pub(crate) async fn identify(&self, token: Option<&str>) -> Result<Arc<Caller>, Refusal> {
        let token = token.ok_or(Refusal::NoToken)?;
        if let Some(caller) = self.owner_of(token) {
            return Ok(caller);
        }
        let own = match &self.authenticator {
            Some(authenticate) => authenticate(token.to_owned()).await,
            None => None,
        };
        match (own, &self.oauth) {
            (Some(caller), _) if caller.expires.is_some_and(|time| time.elapsed().is_ok()) => {
                Err(Refusal::BadToken("the token has expired"))
            }
            (Some(caller), _) => Ok(Arc::new(caller)),
            (None, Some(oauth)) => Box::pin(oauth.identify(token)).await.map(Arc::new),
            (None, None) => Err(Refusal::BadToken("the token is not known")),
        }
    }
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) =
        headers.get(http::header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}
