//! Parsing database URLs, in the forms that common drivers and tools use.
//!
//! Errors never quote the URL: in a malformed URL, any piece may be part of a password.

use resourcery_core::{Error, Result, uri_text, without_verbatim_prefix};
use url::{Host, Url};

/// Where a database is.
pub(super) enum Address {
    /// Candidate paths. The first that exists is used.
    Sqlite(Vec<String>),
    Postgres(Server),
    Mysql(Server),
}

/// A database server, and how to log in.
#[derive(Clone)]
pub(super) struct Server {
    /// A name, an address, or the path of a socket.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) database: Option<String>,
    /// Names are lowercased and stripped of `-` and `_`, since drivers spell them differently.
    pub(super) options: Vec<(String, String)>,
}

/// Whether a target on the command line is meant as a database URL rather than a path.
pub fn is_url(target: &str) -> bool {
    target.contains("://")
        || target.split_once(':').is_some_and(|(scheme, _)| is_sqlite(&engine_of(scheme)))
}

/// Drops the driver from a SQLAlchemy scheme such as `postgresql+psycopg`.
fn engine_of(scheme: &str) -> String {
    scheme.split('+').next().unwrap_or_default().to_ascii_lowercase()
}

fn is_sqlite(engine: &str) -> bool {
    matches!(engine, "sqlite" | "sqlite3")
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match engine_of(scheme).as_str() {
            "postgres" | "postgresql" => Server::parse(rest, 5432).map(Self::Postgres),
            "mysql" | "mysql2" | "mariadb" => Server::parse(rest, 3306).map(Self::Mysql),
            "file" => Ok(Self::Sqlite(vec![sqlite_path(rest)?])),
            engine if is_sqlite(engine) => {
                // To SQLAlchemy, `sqlite:///a.db` is relative, and `sqlite:////a.db` is absolute.
                let path = sqlite_path(rest)?;
                let relative = path
                    .strip_prefix('/')
                    .filter(|relative| rest.starts_with("///") && !relative.starts_with('/'));
                let relative = relative.map(str::to_owned);
                Ok(Self::Sqlite([path].into_iter().chain(relative).collect()))
            }
            _ if url.is_empty() || url.contains("://") || looks_like_login(url) => {
                Err(Error::invalid(
                    "`url` must be sqlite:PATH, postgres://USER:PASSWORD@HOST/DATABASE or \
                     mysql://USER:PASSWORD@HOST/DATABASE",
                ))
            }
            _ => Ok(Self::Sqlite(vec![url.to_owned()])),
        }
    }
}

/// Detects `host=h password=p` and `user:p@tcp(h)/d`. Taken for a SQLite path, such text would be
/// printed in the error for a missing file.
fn looks_like_login(text: &str) -> bool {
    let is_keywords = text.contains('=') && text.contains([' ', ';']);
    is_keywords
        || text.split_once('@').is_some_and(|(login, _)| login.chars().skip(2).any(|c| c == ':'))
}

fn sqlite_path(rest: &str) -> Result<String> {
    let rest = without_verbatim_prefix(rest);
    let path = rest.split('?').next().unwrap_or_default();
    let path = uri_text(path.strip_prefix("//").unwrap_or(path));
    if matches!(path.trim_start_matches('/'), "" | ":memory:") {
        return Err(Error::invalid("`url` must name a file, as in sqlite:shop.db"));
    }
    let has_drive = cfg!(windows) && path.starts_with('/') && path.get(2..3) == Some(":");
    Ok(path[usize::from(has_drive)..].to_owned())
}

impl Server {
    fn parse(rest: &str, default_port: u16) -> Result<Self> {
        let is_misread = |url: &Url| {
            url.cannot_be_a_base()
                || url.fragment().is_some()
                || url.path().contains('@')
                || url.query_pairs().any(|(name, _)| name.contains('@'))
        };
        // `postgres://u@/d?host=/run/pg` has a user but no host, which `Url` rejects.
        let url = Url::parse(&format!("db:{rest}"))
            .or_else(|_| Url::parse(&format!("db:{}", rest.replacen("@/", "@localhost/", 1))));
        let url = url.ok().filter(|url| !is_misread(url)).ok_or_else(|| {
            Error::invalid(
                "`url` is not of the form SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, with one \
                 host; in a password, write / as %2F, ? as %3F and # as %23",
            )
        })?;

        let normalize = |name: &str| name.to_ascii_lowercase().replace(['-', '_'], "");
        let pairs =
            url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        let options: Vec<_> =
            pairs.map(|(name, value)| (normalize(name), uri_text(value))).collect();
        let option_or = |names: &[&str], fallback: &str| {
            let given = options.iter().rfind(|(name, _)| names.contains(&name.as_str()));
            let value = given.map_or_else(|| uri_text(fallback), |(_, value)| value.clone());
            Some(value).filter(|value| !value.is_empty())
        };
        let host = match url.host() {
            Some(Host::Ipv6(address)) => address.to_string(),
            host => host.map(|host| host.to_string()).unwrap_or_default(),
        };
        let port = option_or(&["port"], "").map(|port| port.parse()).transpose();
        let port = port.map_err(|_| Error::invalid("`url` has a `port` that is not a number"))?;
        Ok(Self {
            host: option_or(&["host", "socket", "unixsocket"], &host).unwrap_or("localhost".into()),
            port: port.or(url.port()).unwrap_or(default_port),
            user: option_or(&["user"], url.username()),
            password: option_or(&["password"], url.password().unwrap_or_default()),
            database: option_or(&["dbname"], url.path().trim_matches('/')),
            options,
        })
    }

    /// The value of whichever of `names` is given last.
    pub(super) fn option(&self, names: &[&str]) -> Option<&str> {
        let found = self.options.iter().rfind(|(name, _)| names.contains(&name.as_str()));
        found.map(|(_, value)| value.as_str())
    }

    pub(super) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The message for a failed connection. The password is masked if `cause` quotes it.
    pub(super) fn connect_error_message(&self, engine: &str, cause: &str) -> String {
        let cause = explain_connect_error(cause);
        let cause = match &self.password {
            Some(password) => cause.replace(password, "***"),
            None => cause.to_owned(),
        };
        let Self { host, port, .. } = self;
        let endpoint = if self.is_socket() { host.clone() } else { format!("{host}:{port}") };
        format!(
            "cannot connect to {engine} at {endpoint}: {cause}; check the server and the source's `url`"
        )
    }
}

/// Replaces rustls's error for an X.509 version 1 certificate with advice.
pub(super) fn explain_connect_error(cause: &str) -> &str {
    match cause.contains("UnsupportedCertVersion") {
        true => {
            "the server's certificate is X.509 version 1, which cannot be checked; give the server \
             a version 3 certificate, which is one with a subjectAltName"
        }
        false => cause,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn summary(url: &str) -> String {
        match Address::parse(url) {
            Ok(Address::Sqlite(paths)) => paths.join(" or "),
            Ok(Address::Postgres(server) | Address::Mysql(server)) => {
                let Server { host, port, user, password, database, .. } = server;
                let [user, password, database] =
                    [user, password, database].map(Option::unwrap_or_default);
                format!("{user}|{password}|{host}|{port}|{database}")
            }
            Err(_) => "refused".to_owned(),
        }
    }

    #[test]
    fn reads_the_usual_spellings() {
        for (url, expected) in [
            ("shop.db", "shop.db"),
            (r"C:\data\a@b.db", r"C:\data\a@b.db"),
            (" SQLite:my%20shop.db?mode=ro\n", "my shop.db"),
            ("sqlite:///var/shop.db", "/var/shop.db or var/shop.db"),
            ("sqlite+aiosqlite:///./shop.db", "/./shop.db or ./shop.db"),
            ("sqlite:////var/shop.db", "//var/shop.db"),
            ("sqlite:/var/shop.db", "/var/shop.db"),
            ("file:///var/shop.db", "/var/shop.db"),
            ("file:./dev.db", "./dev.db"),
            ("postgresql+psycopg://u:p%2F@ss@h/d?schema=public", "u|p/@ss|h|5432|d"),
            ("jdbc:postgresql://[::1]:6/d?user=u&password=a+b", "u|a+b|::1|6|d"),
            ("postgres://u@/d?host=/run/pg", "u||/run/pg|5432|d"),
            ("mariadb://root@h", "root||h|3306|"),
            ("sqlite::memory:", "refused"),
            ("oracle://u:p@h/d", "refused"),
            ("host=h password=p", "refused"),
            ("user:p@tcp(h:3306)/d", "refused"),
        ] {
            assert_eq!(summary(url), expected, "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_password_is_read_whole_or_the_url_is_refused(password in "[a-c1-2/?#@:]{1,8}") {
            let read = summary(&format!("postgres://u:{password}@h/d"));
            prop_assert!(read == "refused" || read == format!("u|{password}|h|5432|d"), "{read}");
        }
    }
}
