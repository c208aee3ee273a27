use std::sync::Arc;

use futures::FutureExt;
use resourcery_core::{self as core, Vars};
use serde::de::DeserializeOwned;

use super::params::{self, Wants};
use crate::{Caller, Content, IntoContent, Params};

/// An async function that reads a resource. It may take a [`Caller`] and then [`Params`], and
/// returns anything that is [`IntoContent`].
///
/// It runs on the async threads, so hand blocking work to `tokio::task::spawn_blocking`. If it
/// panics, that one request fails. If the client cancels, its future is dropped.
#[diagnostic::on_unimplemented(
    note = "a handler is an async function that may take `Caller` and then `Params<T>`, and returns text, \
            bytes, `Json`, `Content`, or an `Option` or `Result` of those"
)]
pub trait Handler<Args>: sealed::Erase<Args> {}

impl<H: sealed::Erase<Args>, Args> Handler<Args> for H {}

pub(crate) mod sealed {
    /// A handler without its types.
    pub struct Erased {
        pub(crate) call: resourcery_core::Handler,
        pub(crate) wants: super::Wants,
        pub(crate) is_personal: bool,
        pub(crate) mime_type: Option<&'static str>,
    }

    pub trait Erase<Args> {
        fn erase(self) -> Erased;
    }
}

impl<F, Fut> sealed::Erase<()> for F
where
    F: Fn() -> Fut + Send + Sync + 'static,
    Fut: Future<Output: IntoContent> + Send + 'static,
{
    fn erase(self) -> sealed::Erased {
        erase(Wants::Anything, move |_, _| Ok(self()))
    }
}

impl<F, Fut, T> sealed::Erase<(Params<T>,)> for F
where
    F: Fn(Params<T>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output: IntoContent> + Send + 'static,
    T: DeserializeOwned,
{
    fn erase(self) -> sealed::Erased {
        erase(Wants::of::<T>(), move |vars, _| Ok(self(Params(params::extract(vars)?))))
    }
}

impl<F, Fut> sealed::Erase<(Caller,)> for F
where
    F: Fn(Caller) -> Fut + Send + Sync + 'static,
    Fut: Future<Output: IntoContent> + Send + 'static,
{
    fn erase(self) -> sealed::Erased {
        sealed::Erased {
            is_personal: true,
            ..erase(Wants::Anything, move |_, caller| Ok(self(caller)))
        }
    }
}

impl<F, Fut, T> sealed::Erase<(Caller, Params<T>)> for F
where
    F: Fn(Caller, Params<T>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output: IntoContent> + Send + 'static,
    T: DeserializeOwned,
{
    fn erase(self) -> sealed::Erased {
        let start = move |vars: &Vars, caller| Ok(self(caller, Params(params::extract(vars)?)));
        sealed::Erased { is_personal: true, ..erase(Wants::of::<T>(), start) }
    }
}

fn erase<Fut>(
    wants: Wants,
    start: impl Fn(&Vars, Caller) -> core::Result<Fut> + Send + Sync + 'static,
) -> sealed::Erased
where
    Fut: Future<Output: IntoContent> + Send + 'static,
{
    let call = move |vars: Vars, caller| {
        let started = start(&vars, Caller(caller));
        async move {
            let items = started?.await.into_content().map_err(|error| error.0)?;
            Ok(core::Content::Items(items.into_iter().map(Content::into_item).collect()))
        }
        .boxed()
    };
    sealed::Erased {
        call: Arc::new(call),
        wants,
        is_personal: false,
        mime_type: Fut::Output::MIME_TYPE,
    }
}
