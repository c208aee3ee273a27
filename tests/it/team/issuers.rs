//! The recipes in docs/guides/team.md, against tokens and metadata in the shapes of each service.

use std::sync::LazyLock;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use jsonwebtoken::get_current_timestamp;

use super::*;

const URL: &str = "https://context.example.com/mcp";

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

/// The public key as a JWK, with a service's extra `fields`.
fn jwk(fields: Value) -> Value {
    let public = KEY.public_key();
    let key = json!({
        "kty": "RSA",
        "kid": "key-1",
        "use": "sig",
        "n": BASE64.encode(public.modulus().big_endian_without_leading_zero()),
        "e": BASE64.encode(public.exponent().big_endian_without_leading_zero()),
    });
    merged(&key, fields)
}

/// `object` with `changes`, where null removes a field.
fn merged(object: &Value, changes: Value) -> Value {
    let mut fields = object.as_object().unwrap().clone();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    fields.into()
}

/// A server configured by one recipe, with only the issuer's host replaced by a loopback mock.
struct Recipe {
    issuer: String,
    server: Listening,
    _scratch: Scratch,
}

impl Recipe {
    /// The mock issuer serves only OpenID Connect metadata, and `keys` at `keys_path`.
    fn start(heading: &str, keys_path: &'static str, keys: Value) -> Self {
        let page = std::fs::read_to_string(repository().join("docs/guides/team.md")).unwrap();
        let section = page.split_once(&format!("### {heading}\n")).unwrap().1;
        let config = section.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
        let real = config.split('"').nth(1).unwrap();
        let path = format!("/{}", real.splitn(4, '/').nth(3).unwrap());

        let own_path = path.clone();
        let upstream = Upstream::start(move |asked| {
            let origin = format!("http://{}", asked.headers["host"]);
            let metadata = own_path.trim_end_matches('/').to_owned();
            let body = if asked.target == metadata + "/.well-known/openid-configuration" {
                json!({ "issuer": origin.clone() + &own_path, "jwks_uri": origin + keys_path })
            } else if asked.target == keys_path {
                json!({ "keys": keys })
            } else {
                return answer(404, "", "");
            };
            answer(200, "Content-Type: application/json\n", body.to_string())
        });
        let issuer = upstream.url + &path;
        let sources = format!("{DOCS}[sources.db]\nkind = 'files'\npath = 'db'");
        let config = config.replace(real, &issuer) + &sources;
        let scratch = Scratch::with(&config, &[("docs/a.md", "tea"), ("db/a.md", "tea")]);
        scratch.run(&["check"]).ok();
        Self { issuer, server: scratch.listen(), _scratch: scratch }
    }

    fn token(&self, claims: &Value) -> String {
        let now = get_current_timestamp();
        let claims = merged(claims, json!({ "iss": self.issuer, "iat": now, "exp": now + 600 }));
        let header = json!({ "typ": "JWT", "alg": "RS256", "kid": "key-1" });
        let signed = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let mut signature = vec![0; KEY.public_modulus_len()];
        KEY.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .unwrap();
        format!("{signed}.{}", BASE64.encode(signature))
    }

    /// Each case is a change to `claims`, and the sources that the token reads or its HTTP status.
    #[track_caller]
    fn expect(&self, claims: Value, cases: &[(Value, &str)]) {
        for (changes, expected) in cases {
            let token = self.token(&merged(&claims, changes.clone()));
            let outcomes = ["docs", "db"].map(|source| {
                let request = read(&self.server.url, &format!("{source}:///a.md"));
                let response = request.bearer_auth(&token).send().unwrap();
                match response.status().as_u16() {
                    200 => response.text().unwrap().contains("tea").then(|| source.to_owned()),
                    status => Some(status.to_string()),
                }
            });
            let mut outcomes = Vec::from_iter(outcomes.into_iter().flatten());
            outcomes.dedup();
            assert_eq!(outcomes.join(" "), *expected, "{changes}");
        }
    }

    /// Checks that clients are told to ask the issuer for this server's URL, and for `scope` alone.
    #[track_caller]
    fn tells_clients(&self, scope: &str) {
        let place = self.server.at("/.well-known/oauth-protected-resource/mcp");
        let metadata: Value = get(&place).send().unwrap().json().unwrap();
        assert_eq!(metadata["resource"], URL);
        assert_eq!(metadata["authorization_servers"], json!([self.issuer]));
        assert_eq!(metadata["scopes_supported"], json!([scope]));
        let refused = read(&self.server.url, "docs:///").send().unwrap();
        assert_has(challenge(&refused), &format!("scope=\"{scope}\""));
    }
}

#[test]
fn entra_id() {
    let key = jwk(json!({ "x5t": "key-1", "x5c": ["MIIC"], "issuer": "https://example.com/v2.0" }));
    let recipe = Recipe::start("Entra ID", "/TENANT_ID/discovery/v2.0/keys", json!([key]));
    recipe.tells_clients("api://APPLICATION_ID/read");
    let user = json!({
        "aud": "APPLICATION_ID", "azp": "CLIENT_ID", "oid": "USER_ID", "sub": "pairwise-id",
        "tid": "TENANT_ID", "ver": "2.0", "scp": "profile read",
    });
    let cases = [
        (json!({}), "docs"),
        (json!({ "roles": ["Support"] }), "docs db"),
        (json!({ "scp": null, "roles": ["Support"] }), "db"),
        (json!({ "scp": "Support write", "roles": ["read"] }), "403"),
        (json!({ "scp": null, "scope": "read" }), "403"),
        (json!({ "tid": null }), "403"),
        (json!({ "aud": "CLIENT_ID" }), "401"),
    ];
    recipe.expect(user, &cases);
}

#[test]
fn auth0() {
    let key = jwk(json!({ "alg": "RS256", "x5t": "key-1", "x5c": ["MIIC"] }));
    let recipe = Recipe::start("Auth0", "/.well-known/jwks.json", json!([key]));
    recipe.tells_clients("read:docs");
    let userinfo = recipe.issuer.clone() + "userinfo";
    let user = json!({
        "aud": [URL, userinfo], "azp": "CLIENT_ID", "sub": "auth0|42", "scope": "openid read:docs",
    });
    let cases = [
        (json!({}), "docs"),
        (json!({ "aud": URL, "sub": "CLIENT_ID@clients", "gty": "client-credentials" }), "docs"),
        (json!({ "scope": "openid" }), "403"),
        (json!({ "aud": [userinfo] }), "401"),
    ];
    recipe.expect(user, &cases);
}

#[test]
fn keycloak() {
    let for_encryption = jwk(json!({ "kid": "key-0", "alg": "RSA-OAEP", "use": "enc" }));
    let keys = json!([for_encryption, jwk(json!({ "alg": "RS256", "x5t#S256": "hash" }))]);
    let recipe = Recipe::start("Keycloak", "/realms/REALM/protocol/openid-connect/certs", keys);
    recipe.tells_clients("docs:read");
    let user = json!({
        "aud": [URL, "account"], "azp": "host", "sub": "USER_ID", "typ": "Bearer",
        "scope": "profile docs:read email", "realm_access": { "roles": ["offline_access"] },
        "resource_access": { "account": { "roles": ["support"] } },
    });
    let cases = [
        (json!({}), "docs"),
        (json!({ "realm_access": { "roles": ["support"] } }), "docs db"),
        (json!({ "aud": "account" }), "401"),
        (json!({ "aud": null, "client_id": URL }), "401"),
    ];
    recipe.expect(user, &cases);
}

#[test]
fn cognito() {
    let keys = json!([jwk(json!({ "alg": "RS256" }))]);
    let recipe = Recipe::start("Cognito", "/USER_POOL_ID/.well-known/jwks.json", keys);
    recipe.tells_clients(&format!("{URL}/read"));
    let user = json!({
        "sub": "USER_ID", "client_id": "APP_CLIENT_ID", "token_use": "access", "version": 2,
        "scope": format!("openid {URL}/read"), "username": "ada",
    });
    let id_token = json!({
        "token_use": "id", "aud": "APP_CLIENT_ID", "client_id": null, "scope": null,
        "cognito:groups": ["support"],
    });
    let cases = [
        (json!({}), "docs"),
        (json!({ "cognito:groups": ["support"] }), "docs db"),
        (json!({ "aud": URL }), "docs"),
        (json!({ "aud": "https://other.example.com" }), "401"),
        (json!({ "client_id": "OTHER_CLIENT_ID" }), "401"),
        (json!({ "scope": "https://other.example.com/read" }), "403"),
        (id_token, "403"),
    ];
    recipe.expect(user, &cases);
}
