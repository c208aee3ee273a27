//! What a server sends on its own: notifications, which are passed on, and requests, which are
//! declined.
#![expect(deprecated, reason = "older servers still ask for sampling and roots")]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use resourcery_core::{Progress, lock};
use rmcp::model::{
    ClientCapabilities, ClientConfig, CreateMessageRequestParams, CreateMessageResult,
    Implementation, ListRootsResult, ProgressNotificationParam, ResourceUpdatedNotificationParam,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use tokio::sync::{Notify, watch};

#[derive(Default)]
pub(super) struct Handler {
    /// By the URI of each subscription in a session.
    pub(super) updated: Mutex<HashMap<String, Arc<Notify>>>,
    pub(super) list_changed: Arc<Notify>,
    pub(super) progress: watch::Sender<Progress>,
}

fn declined(what: &str) -> ErrorData {
    ErrorData::invalid_request(format!("Resourcery declines a server's request for {what}"), None)
}

impl ClientHandler for Handler {
    /// It declares no capability, so rmcp declines elicitation itself.
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new("resourcery", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), identity)
    }

    async fn create_message(
        &self,
        _: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        Err(declined("sampling"))
    }

    async fn list_roots(
        &self,
        _: RequestContext<RoleClient>,
    ) -> Result<ListRootsResult, ErrorData> {
        Err(declined("roots"))
    }

    async fn on_progress(
        &self,
        params: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let (total, message) =
            (params.total.map(|total| total as u64), params.message.unwrap_or_default().into());
        self.progress.send_replace(Progress { done: params.progress as u64, total, message });
    }

    async fn on_resource_updated(
        &self,
        params: ResourceUpdatedNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let all = lock(&self.updated);
        match all.get(&params.uri) {
            Some(own) => own.notify_one(),
            // A server may spell the URI in another way, or name a part of the resource.
            None => all.values().for_each(|any| any.notify_one()),
        }
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changed.notify_one();
    }
}
