use resourcery_core::{Data, Item, JSON_TYPE, valid_uri};
use serde::Serialize;

use crate::Error;

/// One item in the result of a read. A handler may return several.
#[derive(Debug)]
pub struct Content {
    data: Data,
    mime_type: Option<String>,
    uri: Option<String>,
}

impl Content {
    /// Text content. The media type is `text/plain` by default.
    pub fn text(text: impl Into<String>) -> Self {
        Self { data: Data::Text(text.into()), mime_type: None, uri: None }
    }

    /// Binary content. By default the media type is detected from the first bytes.
    pub fn blob(bytes: impl Into<Vec<u8>>) -> Self {
        Self { data: Data::Blob(bytes.into()), mime_type: None, uri: None }
    }

    /// Serializes `value` as JSON content.
    pub fn json(value: &impl Serialize) -> Result<Self, Error> {
        let json = serde_json::to_string(value).map_err(Error::from_any)?;
        Ok(Self::text(json).mime_type(JSON_TYPE))
    }

    /// Sets the media type.
    #[must_use]
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), ..self }
    }

    /// Gives the item a URI other than the one that was read. Do not set this on the first item:
    /// some hosts use only the first item, and only if it has the URI that they asked for.
    #[must_use]
    pub fn uri(self, uri: impl Into<String>) -> Self {
        Self { uri: Some(uri.into()), ..self }
    }

    pub(crate) fn into_item(self) -> Item {
        let item = match self.data {
            Data::Text(text) => Item::text(text),
            Data::Blob(bytes) => Item::blob(bytes),
        };
        Item { mime_type: self.mime_type, uri: self.uri.as_deref().map(valid_uri), ..item }
    }
}

/// Wraps a handler's return value to serialize it as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Json<T>(pub T);

/// What a handler can return: text, bytes, [`Json`], one or several [`Content`], and an `Option`
/// or a `Result` of any of those.
pub trait IntoContent {
    /// The media type that all values of this type share, if any. Shown in the resource list.
    const MIME_TYPE: Option<&'static str> = None;

    /// Converts into content items. An empty list means that the resource is not found.
    fn into_content(self) -> Result<Vec<Content>, Error>;
}

macro_rules! impl_into_content {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl IntoContent for $from {
            fn into_content(self) -> Result<Vec<Content>, Error> {
                Ok(vec![$make(self)])
            }
        }
    )*};
}

impl_into_content! {
    Content => std::convert::identity,
    String => Content::text,
    &str => Content::text,
    Vec<u8> => Content::blob,
    &[u8] => Content::blob,
}

impl<const N: usize> IntoContent for &[u8; N] {
    fn into_content(self) -> Result<Vec<Content>, Error> {
        self.as_slice().into_content()
    }
}

impl IntoContent for Vec<Content> {
    fn into_content(self) -> Result<Vec<Content>, Error> {
        Ok(self)
    }
}

impl<const N: usize> IntoContent for [Content; N] {
    fn into_content(self) -> Result<Vec<Content>, Error> {
        Ok(self.into())
    }
}

impl<T: Serialize> IntoContent for Json<T> {
    const MIME_TYPE: Option<&'static str> = Some(JSON_TYPE);

    fn into_content(self) -> Result<Vec<Content>, Error> {
        Content::json(&self.0).into_content()
    }
}

impl<T: IntoContent> IntoContent for Option<T> {
    const MIME_TYPE: Option<&'static str> = T::MIME_TYPE;

    fn into_content(self) -> Result<Vec<Content>, Error> {
        self.map_or(Ok(Vec::new()), T::into_content)
    }
}

impl<T: IntoContent, E: Into<Box<dyn std::error::Error + Send + Sync>>> IntoContent
    for Result<T, E>
{
    const MIME_TYPE: Option<&'static str> = T::MIME_TYPE;

    fn into_content(self) -> Result<Vec<Content>, Error> {
        self.map_err(Error::from_any)?.into_content()
    }
}
