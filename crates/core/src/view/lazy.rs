//! Telling a lazy text how much of it the views need.

use super::params::Views;
use super::part::Position;
use super::witness::{LOOKAHEAD, changed};
use super::{Request, item};
use crate::{Lazy, Opened, Reply, Result, Wanted};

pub(super) fn render(lazy: &dyn Lazy, views: &Views, request: &Request) -> Result<Reply> {
    let (offset, anchor) = match request.resume {
        None => (0, None),
        Some(Position::Text(mark)) => (mark.offset(), Some(mark.anchor.as_slice())),
        Some(_) => return Err(changed()),
    };
    let wanted = match views.only_tail() {
        Some(lines) => Wanted::last(lines),
        None if views.is_plain() => {
            let part = (request.budget.text as u64).saturating_mul(2);
            Wanted::first(offset.saturating_add(part).saturating_add(LOOKAHEAD))
        }
        None => Wanted::ALL,
    };
    let Opened { item, anchor, .. } = lazy.open(wanted, anchor, request.cancel)?;
    item::render(item, views, &Request { anchor, ..request.clone() })
}
