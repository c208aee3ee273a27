//! Shared types for building a source from its config settings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, marker::PhantomData};

use encoding_rs::Encoding;
use resourcery_core::{Error, Limits, Masker, Result, Source, encoding_for, plain_path};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::OwnFiles;

/// A kind of source that a config can name.
pub trait Configure: Source + Sized {
    /// The source's own config keys, in addition to the keys that every source accepts.
    type Settings: DeserializeOwned + JsonSchema;

    /// Builds the source without connecting to anything.
    fn configure(settings: Self::Settings, context: &Context) -> Result<Self>;

    /// Secret values from the settings, which are masked wherever they appear.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// An obvious problem to warn about at start-up. Must return quickly.
    fn warning(&self) -> Option<String> {
        None
    }
}

/// What a source needs to know about the config that it is part of.
#[derive(Clone, Default)]
pub struct Context {
    /// The folder that relative paths are resolved against.
    pub base: PathBuf,
    /// The files that no source may serve as files.
    pub own_files: OwnFiles,
    /// The variables loaded from `env_file`.
    pub variables: HashMap<String, String>,
    /// The configured limits.
    pub limits: Limits,
    /// What the config masks. It is set once every source has given its secrets.
    pub masker: Arc<OnceLock<Masker>>,
    /// Converts the pages of all sites.
    #[cfg(feature = "site")]
    pub page_converter: resourcery_convert::PageConverter,
}

impl Context {
    /// Resolves a path from the config. A leading `~` is the home folder.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        // A path that expands to nothing must not silently serve the whole project.
        if path.as_os_str().is_empty() {
            return Err(Error::invalid("the path is empty; write `.` for the config's own folder"));
        }
        if path.to_string_lossy().contains(char::is_control) {
            return Err(Error::invalid(format!(
                "the path {path:?} has a control character; between double quotes a backslash \
                 starts an escape, so use `/` or single quotes"
            )));
        }
        Ok(match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.base.join(plain_path(path)),
        })
    }
}

/// The value of an `encoding` key.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct EncodingLabel(pub &'static Encoding);

impl TryFrom<String> for EncodingLabel {
    type Error = Error;

    fn try_from(label: String) -> Result<Self> {
        encoding_for(&label).map(Self)
    }
}

/// Deserializes a list that may also be written as a single value: `"a"` means `["a"]`.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    // An untagged enum would also work, but would lose an error's position and cause.
    struct OneOrMany<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string or a list")
        }

        fn visit_str<E: serde::de::Error>(self, one: &str) -> Result<Vec<T>, E> {
            T::deserialize(one.into_deserializer()).map(|one| vec![one])
        }

        fn visit_map<A: MapAccess<'de>>(self, one: A) -> Result<Vec<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(one)).map(|one| vec![one])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, many: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(many))
        }
    }

    deserializer.deserialize_any(OneOrMany(PhantomData))
}
