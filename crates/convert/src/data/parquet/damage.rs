//! Errors for a file that is not what it claims to be.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::ParquetError;
use resourcery_core::{Error, Result};

pub(super) fn damaged(why: impl Display) -> Error {
    Error::invalid(format!("it cannot be read as Parquet: {why}; write or copy the file again"))
}

/// Wraps one of our errors, so that it passes through the crate unchanged.
pub(super) fn carried(error: Error) -> ParquetError {
    ParquetError::External(Box::new(error))
}

/// Runs a call into the crate, which panics on some damaged files.
pub(super) fn guarded<T>(call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(ParquetError::External(error))) => Err(match error.downcast::<std::io::Error>() {
            Ok(error) => error.downcast().unwrap_or_else(damaged),
            Err(error) => error.downcast().map_or_else(damaged, |own| *own),
        }),
        Ok(Err(ParquetError::General(why) | ParquetError::EOF(why))) => Err(damaged(why)),
        Ok(Err(other)) => Err(damaged(other)),
        Err(_) => Err(damaged("it is damaged")),
    }
}
