//! Change tracking, once, for every URI.
//!
//! A watcher reads its URI through the ordinary pipeline, with a [`Watch`] in hand. Each source on
//! the way uses that to say what its answer depends on, *before* it looks. When one of those things
//! stirs, the watcher reads again, and tells its subscribers only if the answer differs. So events
//! may be vague or needless, and aliases, bundles, globs and views need no code of their own.

mod live;
mod signal;
mod subscriber;
mod topics;
mod watch;
mod watcher;

pub use live::Live;
pub use signal::Signal;
pub use subscriber::{Subscriber, Update};
pub(crate) use topics::{Topic, Topics};
pub use watch::{Observer, Watch};
