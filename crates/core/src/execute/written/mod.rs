//! Reading numbers and times as people write them.

pub(super) mod number;
pub(super) mod time;

/// Something that was assumed or dropped in reading a cell, and that the caller may need to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remark {
    Currency(&'static str),
    Percent,
    ShortYear,
    NumberAsTime,
}

/// A value, and the remark on how it was read.
pub(super) type Read<T> = Option<(T, Option<Remark>)>;
