//! Tells [`Watch`]es of the operating system's file events.
//!
//! A file is watched as a name in its folder, which survives a save by rename and detects a file
//! that does not exist yet.

mod file_system;
mod router;

use std::path::{Component, Path, PathBuf};

use resourcery_core::Watch;
use router::{Interest, ROUTER};

/// Linux's limit on symlinks in one path.
const MAX_LINKS: usize = 40;

/// Watches `path` and each of its components, following symlinks.
pub fn watch_path(watch: &Watch, path: &Path) {
    match std::path::absolute(path) {
        Ok(absolute) => watch_below(watch, Path::new(""), &absolute),
        Err(_) => watch.poll(),
    }
}

/// Watches a file that its writer keeps open, such as a log. Windows and macOS may report such
/// writes only when the file is flushed or closed.
pub fn watch_open_file(watch: &Watch, path: &Path) {
    watch_path(watch, path);
    if !cfg!(target_os = "linux") {
        watch.poll();
    }
}

/// Lets one recursive watch serve all that is watched below the canonical `folder`.
///
/// macOS allows only a few watches, and Windows cannot rename a folder with a watch inside it.
/// Linux has no recursive watch: one for every folder would use up its limit on `node_modules`.
pub fn watch_root(watch: &Watch, folder: &Path) {
    watch.set_root(folder, || ROUTER.flush());
    if cfg!(any(windows, target_os = "macos")) {
        ROUTER.register(watch, folder, Interest::Root);
    }
}

/// Like [`watch_path`], but starts at the canonical `folder`, whose own path is already watched.
pub fn watch_below(watch: &Watch, folder: &Path, path: &Path) {
    watch_components(watch, folder.to_owned(), path, &mut 0);
}

/// Watches for entries being added to or removed from the canonical `folder`.
pub fn watch_names(watch: &Watch, folder: &Path) {
    ROUTER.register(watch, folder, Interest::Names);
}

/// Watches for any change to the entries of the canonical `folder`, including edits.
pub fn watch_contents(watch: &Watch, folder: &Path) {
    ROUTER.register(watch, folder, Interest::Contents);
}

/// Returns the resolved `path`, or `None` if it does not exist.
fn watch_components(
    watch: &Watch,
    mut current: PathBuf,
    path: &Path,
    links: &mut usize,
) -> Option<PathBuf> {
    for component in path.components() {
        match component {
            Component::Normal(name) => {
                // Events have the stored spelling of a path, not another case or a short name.
                if !cfg!(target_os = "linux") {
                    current = current.canonicalize().ok()?;
                }
                ROUTER.register(watch, &current, Interest::entry(name));
                let next = current.join(name);
                current = if next.symlink_metadata().ok()?.is_symlink() {
                    *links += 1;
                    watch_components(
                        watch,
                        current,
                        &next.read_link().ok().filter(|_| *links <= MAX_LINKS)?,
                        links,
                    )?
                } else {
                    next
                };
            }
            Component::ParentDir => drop(current.pop()),
            Component::CurDir => {}
            Component::Prefix(_) | Component::RootDir => current.push(component),
        }
    }
    Some(current)
}
