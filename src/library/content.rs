use resourcery_core::{Data, Item, valid_uri};
use serde::Serialize;

use crate::Error;

const JSON: &str = "application/json";

/// One item of a read. Return several to answer with more than one.
#[derive(Debug)]
pub struct Content {
    data: Data,
    mime_type: Option<String>,
    uri: Option<String>,
}

impl Content {
    /// Text, which is `text/plain` unless said otherwise.
    pub fn text(text: impl Into<String>) -> Self {
        Self { data: Data::Text(text.into()), mime_type: None, uri: None }
    }

    /// Binary content, whose type is told from its first bytes unless said otherwise.
    pub fn blob(bytes: impl Into<Vec<u8>>) -> Self {
        Self { data: Data::Blob(bytes.into()), mime_type: None, uri: None }
    }

    /// A value as JSON.
    pub fn json(value: &impl Serialize) -> Result<Self, Error> {
        let json = serde_json::to_string(value).map_err(Error::from_any)?;
        Ok(Self::text(json).mime_type(JSON))
    }

    /// Sets the media type.
    #[must_use]
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), ..self }
    }

    /// Gives the item a URI other than the one that was read. Leave it off the first item, since
    /// some hosts use only that one, and only if its URI is the one they asked for.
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

/// Answers with a value as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Json<T>(pub T);

/// What a handler can return: text, bytes, [`Json`], one or several [`Content`], and an `Option`
/// or a `Result` of any of those.
pub trait IntoContent {
    /// The media type of every value of this type, if there is one. The resource is listed with it.
    const MIME_TYPE: Option<&'static str> = None;

    /// The items of the answer. None at all means that the resource is not found.
    fn into_content(self) -> Result<Vec<Content>, Error>;
}

macro_rules! converts {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl IntoContent for $from {
            fn into_content(self) -> Result<Vec<Content>, Error> {
                Ok(vec![$make(self)])
            }
        }
    )*};
}

converts! {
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
    const MIME_TYPE: Option<&'static str> = Some(JSON);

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
