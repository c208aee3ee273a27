//! The keys of an `mcp` source, and the server that they name.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use http::header::ACCEPT;
use resourcery_core::{Error, Result, hash, is_secret_name};
use resourcery_fetch::Upstream;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::Context;
use crate::mcp_client::{Output, Program, Target};

/// The variables that a command gets from this process: what a program needs to run at all.
const PASSED_ON: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"]
};

/// Tells a Resourcery that is started as a `command` which commands have led to it.
const ANCESTORS_VARIABLE: &str = "RESOURCERY_ANCESTORS";
const MAX_ANCESTORS: usize = 4;

/// The keys of an `mcp` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The program that serves MCP on stdio, and its arguments, such as `["python3", "notes.py"]`.
    #[serde(deserialize_with = "words")]
    pub command: Option<Vec<String>>,
    /// Environment variables for `command`.
    pub env: BTreeMap<String, String>,
    /// The URL of a server on Streamable HTTP, instead of `command`.
    pub url: Option<String>,
    /// Request headers for `url`.
    pub headers: BTreeMap<String, String>,
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    let advice = "expected a list of strings, as in [\"python3\", \"notes.py\"]";
    Option::deserialize(deserializer).map_err(|_| serde::de::Error::custom(advice))
}

/// The configured values that must not be shown.
#[derive(Default)]
pub(super) struct Secrets {
    /// These are masked everywhere.
    pub(super) credentials: Vec<String>,
    /// These are masked in errors too, longest first.
    pub(super) in_errors: Vec<String>,
}

impl Settings {
    pub(super) fn target(self, context: &Context) -> Result<(Target, Secrets)> {
        match self {
            Self { command: Some(words), url: None, env, headers } if headers.is_empty() => {
                let secret = env.iter().filter(|(name, _)| is_secret_name(name));
                let credentials = secret.map(|(_, value)| value.clone()).collect();
                let target =
                    Target::Program(program(&words, env, context)?, Some(Output::default()));
                Ok((target, Secrets { credentials, ..Secrets::default() }))
            }
            Self { command: None, url: Some(url), env, headers } if env.is_empty() => {
                let (url, upstream) = (url.trim().to_owned(), Upstream::new(&url, &headers)?);
                let mut headers = upstream.headers().clone();
                headers.remove(ACCEPT);
                // The HTTP client's errors quote the URL, whose query may be escaped.
                let query = url.split_once('?').map(|(_, query)| query.to_owned());
                let in_errors = query.into_iter().filter(|query| !query.is_empty());
                let secrets = Secrets {
                    credentials: upstream.credentials().collect(),
                    in_errors: in_errors.chain(upstream.secrets).collect(),
                };
                let refusal = "the server refuses the request; check the token in `headers`".into();
                Ok((Target::Http { url, headers, refusal }, secrets))
            }
            Self { command: Some(_), url: None, .. } => {
                Err(Error::invalid("`headers` go with `url`; a `command` takes `env`"))
            }
            Self { command: None, url: Some(_), .. } => {
                Err(Error::invalid("`env` goes with `command`; a `url` takes `headers`"))
            }
            _ => Err(Error::invalid(
                "`command` or `url`, and not both, must name the server, as in command = [\"python3\", \"notes.py\"]",
            )),
        }
    }
}

fn program(words: &[String], env: BTreeMap<String, String>, context: &Context) -> Result<Program> {
    let Some((name, arguments)) = words.split_first().filter(|(name, _)| !name.is_empty()) else {
        return Err(Error::invalid(
            "`command` must start with a program, as in [\"python3\", \"notes.py\"]",
        ));
    };
    if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(Error::invalid(format!("`env` has `{name}`, which is not a variable's name")));
    }
    let absolute =
        |path: &str| Ok::<_, Error>(std::path::absolute(context.resolve(Path::new(path))?)?);
    // Systems differ in which folder a relative program is looked for.
    let path = if name.contains(std::path::is_separator) { absolute(name)? } else { name.into() };
    let folder = absolute(".")?;
    let ancestors = format!("{} {}", ancestors(), fingerprint(&path, arguments, &folder));

    let passed_on =
        PASSED_ON.iter().filter_map(|name| Some((name.to_string(), std::env::var_os(name)?)));
    let own = env.into_iter().chain([(ANCESTORS_VARIABLE.to_owned(), ancestors)]);
    let env = passed_on.chain(own.map(|(name, value)| (name, OsString::from(value)))).collect();
    Ok(Program { path, arguments: arguments.to_vec(), env: Some(env), folder: Some(folder) })
}

fn ancestors() -> String {
    std::env::var(ANCESTORS_VARIABLE).unwrap_or_default()
}

fn fingerprint(path: &Path, arguments: &[String], folder: &Path) -> String {
    format!("{:08x}", hash((path, arguments, folder.canonicalize().ok())) as u32)
}

/// Fails if starting `program` would go on for ever, as when a config's `command` serves that config.
pub fn check_nesting(program: &Program) -> Result<()> {
    let folder = program.folder.clone().unwrap_or_default();
    let (own, ancestors) = (fingerprint(&program.path, &program.arguments, &folder), ancestors());
    let ancestors = Vec::from_iter(ancestors.split_whitespace());
    if ancestors.contains(&own.as_str()) {
        Err(Error::failed("its `command` started this server, which would mount itself for ever"))
    } else if ancestors.len() >= MAX_ANCESTORS {
        Err(Error::failed(format!(
            "commands nest deeper than the limit of {MAX_ANCESTORS} servers"
        )))
    } else {
        Ok(())
    }
}
