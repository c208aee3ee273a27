//! The keys that Resourcery adds to `_meta` and to errors. The server writes them, and the MCP client reads them.

/// On a content item: the URI of the item's next part.
pub const NEXT: &str = "resourcery/next";

/// On a content item: `true` if the item holds notices rather than content.
/// On a page of a list: a message that says what is missing from the list.
/// On the result of reading a skill's file, which must have only one item: the notices.
pub const NOTICE: &str = "resourcery/notice";

/// On the last page of the resource list: `true` if the list was cut off at the `listed` limit.
pub const CAPPED: &str = "resourcery/capped";

/// In the `data` of a read's error: the URI that was meant, if what was read is a path.
pub const MEANT: &str = "resourcery/meant";

/// On a request to read: `true` asks for the explorer's typed content in place of each text.
pub const PREVIEW: &str = "resourcery/preview";

/// On a page of the resource list: a random id of each `mcp` source with a `url` that the list draws on,
/// however indirectly. A source that finds its own id there has mounted itself.
pub const MOUNTS: &str = "resourcery/mounts";
