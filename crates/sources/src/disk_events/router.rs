//! Keeps the operating system's watches on folders, and routes their events to [`Watch`]es.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
};
use resourcery_core::{Signal, Watch, lock};

use super::file_system::reports_every_change;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Interest {
    Entry(OsString),
    Names,
    Contents,
    /// No event of its own. The folder's watch is recursive, and serves the folders below it.
    Root,
}

impl Interest {
    /// Ignores case, as many file systems do. On the others, that costs at most a needless read.
    pub(super) fn entry(name: &OsStr) -> Self {
        Self::Entry(name.to_ascii_lowercase())
    }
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
    fn is_root(&self) -> bool {
        self.interests.contains_key(&Interest::Root)
    }

    fn signals(&self, interest: &Interest) -> impl Iterator<Item = &Signal> {
        self.interests.get(interest).into_iter().flat_map(HashMap::values)
    }

    fn invalidate(&mut self) {
        (self.is_watched, self.replacements) = (false, self.replacements + 1);
        self.interests.values().flat_map(HashMap::values).for_each(Signal::raise);
    }
}

/// Shared by the whole process, because the OS allows each user only a few event queues.
pub(super) static ROUTER: LazyLock<EventRouter> = LazyLock::new(EventRouter::default);

#[derive(Default)]
pub(super) struct EventRouter {
    /// Lock before `folders`, never after: watcher calls wait for the thread that delivers events.
    watcher: Mutex<Option<RecommendedWatcher>>,
    folders: Mutex<BTreeMap<PathBuf, WatchedFolder>>,
    has_overflowed: AtomicBool,
    has_warned: AtomicBool,
}

impl EventRouter {
    pub(super) fn register(&'static self, watch: &Watch, path: &Path, interest: Interest) {
        let mut folders = lock(&self.folders);
        let folder = folders.entry(path.to_owned()).or_default();
        if interest == Interest::Root && !folder.is_root() {
            // A watch that is not recursive must be replaced.
            folder.invalidate();
        }
        let signals = folder.interests.entry(interest.clone()).or_default();
        if signals.insert(watch.id(), watch.signal().clone()).is_some() {
            return;
        }
        let is_watched = folder.is_watched;
        let is_root = |above: &&Path| folders.get(*above).is_some_and(WatchedFolder::is_root);
        let root = path.ancestors().skip(1).find(is_root);
        drop(folders);

        if interest == Interest::Names && !reports_every_change(path) {
            watch.may_miss_changes();
        }
        watch.keep(Registration { router: self, path: path.to_owned(), interest, id: watch.id() });
        if let Some(root) = root.filter(|root| !is_on_other_volume(path, root)) {
            // That keeps the recursive watch for as long as this `Watch` needs it.
            return self.register(watch, root, Interest::Root);
        }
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
        let if_unwatched = |folder: &WatchedFolder| {
            (!folder.is_watched).then_some((folder.replacements, folder.is_root()))
        };
        let Some((replacements, is_root)) = lock(&self.folders).get(path).and_then(if_unwatched)
        else {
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
        let mode = if is_root { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        watcher.watch(path, mode)?;
        if let Some(folder) = lock(&self.folders).get_mut(path) {
            folder.is_watched = folder.replacements == replacements;
        }
        Ok(())
    }

    /// Waits until the events of all changes so far are delivered. Only inotify can do that.
    pub(super) fn flush(&self) -> bool {
        // An update empties the kernel's queue, but delivers those events after its reply.
        let update = |watcher: &mut RecommendedWatcher| watcher.update_paths(Vec::new()).is_ok();
        lock(&self.watcher).as_mut().is_some_and(|watcher| update(watcher) && update(watcher))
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
            matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        for path in &event.paths {
            if let Some((folder, name)) =
                path.parent().and_then(|parent| folders.get(parent)).zip(path.file_name())
            {
                // An entry may be a link or an ignore file, whose change reaches other paths.
                folder.signals(&Interest::entry(name)).for_each(Signal::raise);
                let names = folder.signals(&Interest::Names).filter(|_| !is_edit);
                let signals = folder.signals(&Interest::Contents).chain(names);
                signals.for_each(|signal| signal.raise_for(path));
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

/// A recursive watch does not reach into a volume that is mounted below it.
#[cfg(unix)]
fn is_on_other_volume(path: &Path, root: &Path) -> bool {
    let device = |path: &Path| path.metadata().map(|one| std::os::unix::fs::MetadataExt::dev(&one));
    device(path).is_ok_and(|own| device(root).is_ok_and(|other| own != other))
}

/// A mounted volume is a link, whose target has another canonical path.
#[cfg(windows)]
fn is_on_other_volume(_: &Path, _: &Path) -> bool {
    false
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

    #[test]
    #[cfg(target_os = "linux")]
    fn a_flush_delivers_the_change_that_was_just_made() {
        let (router, scratch) =
            (Box::leak(Box::<EventRouter>::default()), tempfile::tempdir().unwrap());
        for _ in 0..200 {
            let mut observer = Observer::default();
            router.register(&observer.begin(true), scratch.path(), Interest::Contents);
            assert!(router.flush() && !observer.is_stale());
            std::fs::write(scratch.path().join("a.md"), "tea").unwrap();
            assert!(router.flush() && observer.is_stale());
        }
    }

    #[tokio::test]
    async fn one_recursive_watch_serves_a_root_for_as_long_as_a_folder_in_it_is_watched() {
        let (router, scratch) =
            (Box::leak(Box::<EventRouter>::default()), tempfile::tempdir().unwrap());
        let root = scratch.path().canonicalize().unwrap();
        let folders = Vec::from_iter((0..50).map(|at| root.join(format!("{at}/deep"))));
        folders.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let watched = || lock(&router.watcher).as_ref().unwrap().watched_paths().unwrap().len();

        let (mut outer, mut inner) = (Observer::default(), Observer::default());
        let watch = outer.begin(true);
        router.register(&watch, &root, Interest::Names);
        router.register(&watch, &root, Interest::Root);
        let inner_watch = inner.begin(true);
        folders.iter().for_each(|one| router.register(&inner_watch, one, Interest::Contents));
        // On a runtime's thread, an observer would be released later.
        std::thread::spawn(move || drop((outer, watch))).join().unwrap();
        assert_eq!(watched(), 1);

        std::fs::write(folders[7].join("a.md"), "tea").unwrap();
        tokio::time::timeout(Duration::from_secs(30), inner.changed()).await.unwrap();
        std::thread::spawn(move || drop((inner, inner_watch))).join().unwrap();
        assert_eq!(watched(), 0);
    }
}
