//! What a URL asks of TLS.

use std::path::{Path, PathBuf};

use resourcery_core::{Error, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::address::Server;
use crate::Context;

const MODE: &[&str] = &["sslmode", "ssl", "tls", "requiressl", "usessl"];
const ROOT: &[&str] = &["sslrootcert", "sslca"];
const CERTIFICATE: &[&str] = &["sslcert"];
const KEY: &[&str] = &["sslkey"];
/// These change no check, so it is safe not to know them everywhere.
const HARMLESS: &[&str] = &["sslnegotiation", "sslcompression", "sslsni"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    /// Encrypted if the server can, with no check of who it is.
    Prefer,
    /// Encrypted, with no check of who it is.
    Require,
    /// The certificate must come from a trusted authority.
    VerifyAuthority,
    /// It must also name the host.
    VerifyHost,
}

pub(super) struct Tls {
    pub(super) mode: Mode,
    /// The trusted authorities, unless they are the system's.
    root: Option<PathBuf>,
    /// Our own certificate, and its key.
    pub(super) identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub(super) fn of(server: &Server, context: &Context) -> Result<Self> {
        let known = [MODE, ROOT, CERTIFICATE, KEY, HARMLESS].concat();
        let is_about_tls =
            |name: &str| ["ssl", "tls", "verify"].iter().any(|word| name.contains(word));
        let mut names = server.options.iter().map(|(name, _)| name.as_str());
        // Other drivers' options are ignored, but not one that may ask for a check.
        if let Some(name) = names.find(|name| is_about_tls(name) && !known.contains(name)) {
            return Err(Error::invalid(format!(
                "`url` has the unknown TLS option `{name}`; use sslmode, sslrootcert, sslcert and sslkey"
            )));
        }

        let path = |names| {
            let given = server.option(names).filter(|path| *path != "system");
            given.map(|path| context.resolve(Path::new(path))).transpose()
        };
        let (root, certificate, key) = (path(ROOT)?, path(CERTIFICATE)?, path(KEY)?);
        let mode = match server.option(MODE).map_or(Ok(Mode::Prefer), mode)? {
            _ if server.is_socket() => Mode::Disable,
            Mode::Disable => Mode::Disable,
            _ if server.option(ROOT) == Some("system") => Mode::VerifyHost,
            mode if root.is_some() => mode.max(Mode::VerifyAuthority),
            Mode::VerifyAuthority => {
                return Err(Error::invalid(
                    "`url` asks for verify-ca, which needs sslrootcert=FILE; for the system's \
                     authorities, use verify-full",
                ));
            }
            mode => mode,
        };
        if certificate.is_some() != key.is_some() {
            return Err(Error::invalid("`url` must have both of sslcert and sslkey, or neither"));
        }
        key.iter().for_each(|key| context.own_files.add(key));
        Ok(Self { mode, root, identity: certificate.zip(key) })
    }

    /// The trusted authorities. They are read for each connection, so that they can be renewed.
    pub(super) fn authorities(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        match &self.root {
            _ if self.mode < Mode::VerifyAuthority => Ok(Vec::new()),
            Some(path) => certificates(path),
            None => Ok(rustls_native_certs::load_native_certs().certs),
        }
    }
}

pub(super) fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{} has no PEM certificate", path.display())),
        read => read.map_err(|error| format!("cannot read {}: {error}", path.display())),
    }
}

fn mode(word: &str) -> Result<Mode> {
    Ok(match word.to_ascii_lowercase().replace('_', "-").as_str() {
        "disable" | "disabled" | "false" | "0" => Mode::Disable,
        "allow" | "prefer" | "preferred" => Mode::Prefer,
        "require" | "required" | "no-verify" | "skip-verify" => Mode::Require,
        "verify-ca" => Mode::VerifyAuthority,
        "verify-full" | "verify-identity" | "true" | "1" => Mode::VerifyHost,
        _ => {
            return Err(Error::invalid(
                "`url` has an unknown sslmode; it is one of disable, prefer, require, verify-ca and verify-full",
            ));
        }
    })
}
