//! Opens a repository so that gix neither runs a program nor writes to the repository.

use std::path::Path;

use gix::Repository;
use gix::config::Source;
use gix::discover::upwards;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use resourcery_core::{Error, ErrorKind, Result};

use super::errors::repo_error;
use super::line_endings;

/// gix's allocation limit per object. The default is 16 MiB if another user owns the repository.
const MAX_OBJECT_BYTES: u64 = 512 * 1024 * 1024;
const OBJECT_CACHE_BYTES: usize = 4 * 1024 * 1024;
/// Without this cache, each version of a file is rebuilt from a chain of up to fifty deltas.
const DELTA_CACHE_BYTES: usize = 16 * 1024 * 1024;

/// Opens the repository that contains the canonical `folder`.
pub(super) fn discover(folder: &Path) -> Result<Repository> {
    // Trust only our own settings, so that no program named in the repository's config is run.
    let options = |_, _| {
        gix::open::Options::isolated()
            .filter_config_section(|section| section.source == Source::Api)
            .config_overrides([format!("gitoxide.objects.allocLimit={MAX_OBJECT_BYTES}")])
    };
    let mut git = gix::ThreadSafeRepository::discover_opts(folder, Default::default(), options)
        .map_err(|error| match error.downcast_any_ref::<upwards::Error>() {
            Some(_) => {
                Error::new(ErrorKind::NotFound, "this source's `path` is in no git repository")
                    .because(format!("{} is in no git repository: {error}", folder.display()))
            }
            None => repo_error(error),
        })?
        .to_thread_local();
    if git.common_dir().join("reftable").is_dir() {
        return Err(Error::failed(
            "the repository keeps its references in a reftable, which cannot be read; run `git refs migrate --ref-format=files`",
        ));
    }

    // Without a trusted `core.symlinks`, gix probes by creating a link in the work tree.
    let has_links = git.config_snapshot().boolean("core.symlinks").unwrap_or(true);
    add_settings(&mut git, vec![format!("core.symlinks={has_links}")])?;
    Ok(git)
}

/// Must come before any file of the work tree is compared. It reads up to three config files.
pub(super) fn inherit_line_endings(git: &mut Repository) -> Result<()> {
    let settings = line_endings::inherited_settings(git);
    if settings.is_empty() { Ok(()) } else { add_settings(git, settings) }
}

/// Also sets the caches, which gix resets whenever its config changes.
fn add_settings(git: &mut Repository, settings: Vec<String>) -> Result<()> {
    let mut config = git.config_snapshot_mut();
    config.append_config(settings, Source::Api).map_err(repo_error)?;
    config.commit().map_err(repo_error)?;
    git.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
    git.objects.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
    Ok(())
}
