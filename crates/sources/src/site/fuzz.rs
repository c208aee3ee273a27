//! The way in for `scripts/fuzz`, which would otherwise need a server and a copy on disk.

use super::scope::Scope;
use super::{anchor, links, lists};

/// Reads `text` as a list of pages and as a page, and `address` as a link and as an anchor.
pub fn parse(address: &str, text: &str) {
    let Ok(scope) = Scope::new("https://example.com/docs/", &[]) else { return };
    let _ = lists::parse(&scope.root, text.as_bytes());
    links::rewrite(text, &scope.root, &scope, None);
    anchor::section(text, address);
    if let Some(path) = scope.root.join(address).ok().and_then(|url| scope.path(&url)) {
        assert!(scope.guesses(&path).iter().all(|guess| scope.has_host(guess)), "{path}");
    }
}
