//! Reads the line-ending settings that git keeps outside a repository.
//!
//! Git for Windows sets `core.autocrlf` for the whole system. Without that setting, every line of a
//! checked-out file would differ from its commit. gix could load these files itself, but it runs
//! `git` to find them.

use std::env::{self, var_os};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gix::Repository;
use gix::config::file::{Metadata, includes, init};
use gix::config::{Boolean, File, Source};

const KEYS: [&str; 2] = ["core.autocrlf", "core.eol"];

/// The system's config file, then the user's. A later file wins.
static FILES: LazyLock<Vec<Metadata>> = LazyLock::new(|| {
    let users = [Source::Git, Source::User].into_iter().filter_map(|source| {
        Some(Metadata::from(source).at(source.storage_location(&mut |name| var_os(name))?))
    });
    system_file()
        .map(|path| Metadata::from(Source::System).at(path))
        .into_iter()
        .chain(users)
        .collect()
});

/// `key=value` for each setting that the repository leaves to the user or the system.
pub(super) fn inherited_settings(git: &Repository) -> Vec<String> {
    let (home, head) = (env::home_dir(), git.head_name().ok().flatten());
    let includes = includes::Options::follow(
        gix::config::path::interpolate::Context { home_dir: home.as_deref(), ..Default::default() },
        includes::conditional::Context {
            git_dir: Some(git.git_dir()),
            branch_name: head.as_ref().map(AsRef::as_ref),
        },
    );
    let options = init::Options { includes, lossy: true, ignore_io_errors: true };
    let read = |file: &Metadata| File::from_paths_metadata([file.clone()], options).ok().flatten();
    let files = Vec::from_iter(FILES.iter().rev().filter_map(read));
    let own = git.config_snapshot();
    let inherit = |key: &str| {
        let value = files.iter().find_map(|file| file.string(key))?;
        own.string(key).is_none().then(|| format!("{key}={value}"))
    };
    KEYS.into_iter().filter_map(inherit).collect()
}

fn system_file() -> Option<PathBuf> {
    let is_true = |value| Boolean::try_from(value).is_ok_and(|value| value.0);
    if var_os("GIT_CONFIG_NOSYSTEM").is_some_and(is_true) {
        return None;
    }
    var_os("GIT_CONFIG_SYSTEM").map(PathBuf::from).or_else(|| match cfg!(windows) {
        true => git_for_windows_file(),
        false => Some("/etc/gitconfig".into()),
    })
}

/// Looks above the `git.exe` on `PATH`, which is in `cmd` or `mingw64\bin`, and then where the
/// installer puts Git.
fn git_for_windows_file() -> Option<PathBuf> {
    let on_path = env::split_paths(&var_os("PATH").unwrap_or_default())
        .find(|folder| folder.join("git.exe").is_file());
    let above = on_path.iter().flat_map(|folder| folder.ancestors().take(3).map(Path::to_owned));
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")]
        .into_iter()
        .filter_map(|(variable, folder)| Some(Path::new(&var_os(variable)?).join(folder)));
    above.chain(usual).map(|folder| folder.join(r"etc\gitconfig")).find(|file| file.is_file())
}
