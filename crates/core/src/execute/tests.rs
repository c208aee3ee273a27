//! The executor against SQLite.
