//! Routes the operating system's file events to the [`Watch`]es that depend on them.
//!
//! A file is watched as a name in its folder, which survives a save by rename and detects a file
//! that does not exist yet. Folders are watched one at a time: a recursive watch would use up the
//! OS watch limit on `node_modules` and other hidden folders.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
};
use resourcery_core::{Signal, Watch, lock};

/// Linux's limit on symlinks in one path.
const MAX_LINKS: usize = 40;

/// Watches `path` and each of its components, following symlinks.
pub fn watch_path(watch: &Watch, path: &Path) {
    match std::path::absolute(path) {
        Ok(absolute) => watch_below(watch, Path::new(""), &absolute),
        Err(_) => watch.poll(),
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
                ROUTER.register(watch, &current, Interest::Entry(name.to_owned()));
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

#[derive(Clone, PartialEq, Eq, Hash)]
enum Interest {
    Entry(OsString),
    Names,
    Contents,
}

#[derive(Default)]
struct WatchedFolder {
    /// The signals to raise for each interest, keyed by watch id.
    interests: HashMap<Interest, HashMap<u64, Signal>>,
    /// Whether the OS watch is on the folder currently at this path, rather than a replaced folder.
    is_watched: bool,
    /// Counts the events that may have replaced the folder at this path.
    replacements: u64,
}

impl WatchedFolder {
    fn raise(&self, interest: &Interest) {
        self.interests.get(interest).into_iter().flat_map(HashMap::values).for_each(Signal::raise);
    }

    fn invalidate(&mut self) {
        (self.is_watched, self.replacements) = (false, self.replacements + 1);
        self.interests.keys().for_each(|interest| self.raise(interest));
    }
}

/// Shared by the whole process, because the OS allows each user only a few event queues.
static ROUTER: LazyLock<EventRouter> = LazyLock::new(EventRouter::default);

#[derive(Default)]
struct EventRouter {
    /// Lock before `folders`, never after: watcher calls wait for the thread that delivers events.
    watcher: Mutex<Option<RecommendedWatcher>>,
    folders: Mutex<BTreeMap<PathBuf, WatchedFolder>>,
    has_overflowed: AtomicBool,
    has_warned: AtomicBool,
}

impl EventRouter {
    fn register(&'static self, watch: &Watch, path: &Path, interest: Interest) {
        let mut folders = lock(&self.folders);
        let folder = folders.entry(path.to_owned()).or_default();
        let signals = folder.interests.entry(interest.clone()).or_default();
        if signals.insert(watch.id(), watch.signal().clone()).is_some() {
            return;
        }
        let is_watched = folder.is_watched;
        drop(folders);

        watch.keep(Registration { router: self, path: path.to_owned(), interest, id: watch.id() });
        if self.has_overflowed.load(Ordering::Relaxed) {
            watch.poll();
        }
        match if is_watched { Ok(()) } else { self.start_watching(path) }
            .map_err(|error| error.kind)
        {
            // If the folder is missing, the watch on its parent reports when it appears.
            Ok(()) | Err(ErrorKind::PathNotFound) => {}
            // A parent folder may be traversable but not readable, and then cannot be watched.
            Err(ErrorKind::Io(error)) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                watch.poll()
            }
            Err(ErrorKind::Io(error)) if error.kind() == std::io::ErrorKind::NotADirectory => {}
            Err(kind) => {
                self.warn_once(&notify::Error::new(kind).to_string());
                watch.poll();
            }
        }
    }

    fn start_watching(&'static self, path: &Path) -> notify::Result<()> {
        let mut watcher = lock(&self.watcher);
        let if_unwatched =
            |folder: &WatchedFolder| (!folder.is_watched).then_some(folder.replacements);
        let Some(replacements) = lock(&self.folders).get(path).and_then(if_unwatched) else {
            return Ok(());
        };
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            // Without the mask, our own reads would come back as events.
            none => none.insert(RecommendedWatcher::new(
                |event| self.deliver(event),
                Config::default().with_event_kinds(EventKindMask::CORE),
            )?),
        };
        if replacements > 0 {
            let _ = watcher.unwatch(path);
        }
        watcher.watch(path, RecursiveMode::NonRecursive)?;
        if let Some(folder) = lock(&self.folders).get_mut(path) {
            folder.is_watched = folder.replacements == replacements;
        }
        Ok(())
    }

    fn deliver(&self, event: notify::Result<Event>) {
        let mut folders = lock(&self.folders);
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.has_overflowed.store(true, Ordering::Relaxed);
            folders.values_mut().for_each(WatchedFolder::invalidate);
            drop(folders);
            return self.warn_once("some were lost");
        };

        let is_edit =
            matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
        for path in &event.paths {
            if let Some((folder, name)) =
                path.parent().and_then(|parent| folders.get(parent)).zip(path.file_name())
            {
                folder.raise(&Interest::Entry(name.to_owned()));
                folder.raise(&Interest::Contents);
                if !is_edit {
                    folder.raise(&Interest::Names);
                }
            }
            if !is_edit {
                let subtree = folders.range_mut(path.clone()..);
                subtree
                    .take_while(|(below, _)| below.starts_with(path))
                    .for_each(|(_, folder)| folder.invalidate());
            }
        }
    }

    fn warn_once(&self, why: &str) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "file events cannot be relied on ({why}), so subscribed files are polled at their `poll` interval"
            );
        }
    }
}

/// One interest of one [`Watch`]. Dropping a folder's last registration removes the OS watch.
struct Registration {
    router: &'static EventRouter,
    path: PathBuf,
    interest: Interest,
    id: u64,
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut watcher = lock(&self.router.watcher);
        let mut folders = lock(&self.router.folders);
        let Some(folder) = folders.get_mut(&self.path) else { return };
        if let Some(signals) = folder.interests.get_mut(&self.interest) {
            signals.remove(&self.id);
            if signals.is_empty() {
                folder.interests.remove(&self.interest);
            }
        }
        if folder.interests.is_empty() {
            folders.remove(&self.path);
            drop(folders);
            watcher.iter_mut().for_each(|watcher| drop(watcher.unwatch(&self.path)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use notify::event::Flag;
    use resourcery_core::Observer;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn lost_events_wake_every_watch_and_turn_on_polling() {
        let (router, folder) =
            (Box::leak(Box::<EventRouter>::default()), tempfile::tempdir().unwrap());
        let mut observer = Observer::default();
        let is_woken = async |observer: &mut Observer| {
            tokio::time::timeout(Duration::from_secs(60), observer.changed()).await.is_ok()
        };

        router.register(&observer.begin(true), folder.path(), Interest::Names);
        assert!(!is_woken(&mut observer).await);
        router.deliver(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)));
        assert!(is_woken(&mut observer).await);
        router.register(&observer.begin(true), folder.path(), Interest::Names);
        assert!(is_woken(&mut observer).await);
    }
}
