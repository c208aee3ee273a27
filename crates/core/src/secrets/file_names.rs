//! The usual names of files and folders that hold secrets.

use std::path::Path;

use crate::without_compression_suffix;

const NAMES: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".boto",
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".gnupg",
    ".htpasswd",
    ".kube",
    ".my.cnf",
    ".mysql_history",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".psql_history",
    ".pypirc",
    ".s3cfg",
    ".ssh",
    ".terraformrc",
    ".vault-token",
    ".zsh_history",
    "_netrc",
    "credentials.json",
    "kubeconfig",
    "secring.gpg",
];

/// Pairs of folder and name, for names that are secret only inside that folder.
const NAMES_IN_FOLDER: &[(&str, &str)] = &[
    (".cargo", "credentials"),
    (".cargo", "credentials.toml"),
    (".config", "gcloud"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    ("gh", "hosts.yml"),
];

const EXTENSIONS: &[&str] =
    &["jks", "kdbx", "key", "keystore", "p12", "p8", "pem", "pfx", "ppk", "tfstate"];
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
/// Suffixes that editors and people add to a backup copy.
const BACKUP_SUFFIXES: &[&str] = &["~", ".backup", ".bak", ".old", ".orig", ".swp"];
/// Words that mark a template without real values, as in `.env.example`.
const EXAMPLE_WORDS: &[&str] = &["dist", "example", "sample", "template"];

/// Whether the file name of `path` is typical of a secret, or of a backup or a compressed copy of
/// one. Case-insensitive.
pub fn is_secret_file(path: &Path) -> bool {
    let Some(name) = path.file_name() else { return false };
    let mut name = name.to_string_lossy().to_ascii_lowercase();
    while let Some(original) = original_of(&name) {
        name = original;
    }
    let name = name.as_str();
    let is_in = |folder: &str| {
        path.parent()
            .and_then(Path::file_name)
            .is_some_and(|parent| parent.eq_ignore_ascii_case(folder))
    };

    NAMES.contains(&name)
        || NAMES_IN_FOLDER.iter().any(|(folder, secret)| name == *secret && is_in(folder))
        || name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || (SSH_KEYS.iter().any(|key| name.starts_with(key)) && !name.ends_with(".pub"))
        || is_environment_file(name)
}

/// The name of the file that `name` is a backup or a compressed copy of.
fn original_of(name: &str) -> Option<String> {
    let backed_up = BACKUP_SUFFIXES.iter().find_map(|ending| name.strip_suffix(ending));
    backed_up.map(str::to_owned).or_else(|| without_compression_suffix(name).map(String::from))
}

fn is_environment_file(name: &str) -> bool {
    let has_env_name = name.ends_with(".env")
        || name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']));
    has_env_name && !name.split(['.', '-', '_']).any(|word| EXAMPLE_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_secrets_from_their_lookalikes() {
        for secret in [
            ".env",
            ".ENV.local",
            "prod.env",
            ".env~",
            "prod.env.zst",
            "tls.key.bak.GZ.old",
            "a/id_rsa",
            "tls.KEY",
            "x.tfstate.backup",
            ".docker/config.json",
        ] {
            assert!(is_secret_file(Path::new(secret)), "{secret}");
        }
        for harmless in [
            ".env.example",
            "example.env",
            ".environment",
            "env.rs",
            "id_rsa.pub",
            "key",
            "config.json",
            ".gitignore",
        ] {
            assert!(!is_secret_file(Path::new(harmless)), "{harmless}");
        }
    }
}
