//! Subscribing to a resource or to the list, with the method that the server's revision has.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use resourcery_core::{Error, Progress, Result, lock};
use rmcp::model::{
    ClientRequest, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::Subscription;
use tokio::sync::{Notify, watch};

use super::Client;

/// In a session, a ping is the only way to notice that the server has gone.
const PING_INTERVAL: Duration = Duration::from_secs(2);

/// The updates of one resource, or of the list.
pub struct Updates<'a> {
    client: &'a Client,
    channel: Channel,
}

#[expect(clippy::large_enum_variant, reason = "there are few subscriptions")]
enum Channel {
    /// Notifications come to the client's handler. The URI is `None` for the list.
    Session(Arc<Notify>, Option<String>),
    Stream(Subscription),
}

impl Client {
    /// The latest progress that the server reported, for any request.
    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.service.service().progress.subscribe()
    }

    /// Whether the server declares subscriptions to resources.
    pub fn offers_subscriptions(&self) -> bool {
        let server = self.service.peer_info();
        server.and_then(|server| server.capabilities.resources.as_ref()?.subscribe) == Some(true)
    }

    fn has_session(&self) -> bool {
        self.service.peer_info().is_some_and(|server| server.protocol_version.has_initialize())
    }

    /// Subscribes to `uri`. A client supports one subscription to each URI.
    pub fn subscribe<'a>(&'a self, uri: &'a str) -> BoxFuture<'a, Result<Updates<'a>>> {
        Box::pin(async move {
            if !self.offers_subscriptions() {
                return Err(Error::failed(
                    "the server offers no subscriptions; use `read` instead",
                ));
            } else if !self.has_session() {
                let filter = SubscriptionFilter::builder().resource_subscription(uri).build();
                return self.listen(filter, uri).await;
            }
            let updated = Arc::<Notify>::default();
            lock(&self.service.service().updated).insert(uri.to_owned(), updated.clone());
            let channel = Channel::Session(updated, Some(uri.to_owned()));
            let updates = Updates { client: self, channel };
            #[expect(deprecated, reason = "it is the only way before 2026-07-28")]
            self.request(self.service.subscribe(SubscribeRequestParams::new(uri))).await?;
            Ok(updates)
        })
    }

    /// Subscribes to the lists of resources and templates.
    pub fn subscribe_to_list(&self) -> BoxFuture<'_, Result<Updates<'_>>> {
        Box::pin(async move {
            if self.has_session() {
                let changed = self.service.service().list_changed.clone();
                return Ok(Updates { client: self, channel: Channel::Session(changed, None) });
            }
            let filter = SubscriptionFilter::builder().resources_list_changed().build();
            self.listen(filter, "its list").await
        })
    }

    async fn listen(&self, filter: SubscriptionFilter, subject: &str) -> Result<Updates<'_>> {
        let refused =
            || Error::invalid(format!("the server does not take a subscription to {subject}"));
        // A server that only refuses this request must not count as lost.
        let stream = super::with_timeout(self.limits.timeout, self.service.listen(filter.clone()));
        let stream = stream.await?.map_err(super::from_service_error)?;
        let is_accepted = filter.is_subset_of(stream.acknowledged());
        is_accepted
            .then(|| Updates { client: self, channel: Channel::Stream(stream) })
            .ok_or_else(refused)
    }
}

fn gone() -> Error {
    Error::failed("the server has gone away")
}

impl Updates<'_> {
    /// Waits for the next update. Fails if the server has ended the subscription.
    pub fn receive(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            match &mut self.channel {
                Channel::Stream(stream) => {
                    stream.next().await.ok().flatten().map(drop).ok_or_else(gone)
                }
                Channel::Session(updated, _) => {
                    updated.notified().await;
                    Ok(())
                }
            }
        })
    }

    /// As [`Self::receive`], and also fails if the server of a session has gone away.
    pub fn wait(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let client = self.client;
            loop {
                match tokio::time::timeout(PING_INTERVAL, self.receive()).await {
                    Ok(outcome) => return outcome,
                    Err(_) if client.has_session() => {
                        let ping = ClientRequest::PingRequest(Default::default());
                        client
                            .request(client.service.send_request(ping))
                            .await
                            .map_err(|_| gone())?;
                    }
                    Err(_) => {}
                }
            }
        })
    }

    /// Tells the server that the subscription has ended, unless a newer one has taken its place.
    pub async fn end(self) {
        let client = self.client;
        let Channel::Session(_, Some(uri)) = &self.channel else { return };
        let uri = uri.clone();
        drop(self);
        if !lock(&client.service.service().updated).contains_key(&uri) {
            #[expect(deprecated, reason = "it is the only way before 2026-07-28")]
            let unsubscribe = client.service.unsubscribe(UnsubscribeRequestParams::new(uri));
            let _ = client.request(unsubscribe).await;
        }
    }
}

impl Drop for Updates<'_> {
    fn drop(&mut self) {
        if let Channel::Session(own, Some(uri)) = &self.channel {
            let mut all = lock(&self.client.service.service().updated);
            if all.get(uri).is_some_and(|current| Arc::ptr_eq(current, own)) {
                all.remove(uri);
            }
        }
    }
}
