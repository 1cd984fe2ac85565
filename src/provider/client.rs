//! The one door to every provider.

use serde_json::Value;

use super::{Error, Event, Model, Reply, Request, server::Server};
use crate::config::{ApiKey, ProviderError, ProviderSettings};

/// Keep a client for as long as its settings hold: it remembers what the server refused.
pub struct Client {
    server: Server,
}

impl Client {
    /// Starts nothing and sends nothing.
    pub fn new(settings: ProviderSettings, key: Option<ApiKey>) -> Result<Self, Error> {
        let url = settings.base_url.clone().ok_or(ProviderError::NoUrl(settings.provider));
        let url = url.map_err(|error| Error::new(error.to_string()))?;
        Ok(Self { server: Server::new(settings, &url, key, None) })
    }

    pub fn settings(&self) -> &ProviderSettings {
        &self.server.settings
    }

    /// The model in the settings, or the server's own once a request has found it.
    pub fn model(&self) -> &str {
        self.server.model()
    }

    /// The body that `send` would send.
    pub fn preview(&self, request: &Request) -> Value {
        self.server.preview(request)
    }

    /// Dropping the future cancels the request.
    pub async fn send(
        &self,
        request: &Request<'_>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Reply, Error> {
        self.server.send(request, on_event).await
    }

    pub async fn models(&self) -> Result<Vec<Model>, Error> {
        self.server.models().await
    }

    /// The setting, or what the server has revealed so far.
    pub fn context_window(&self) -> Option<u64> {
        [self.settings().context_window, self.server.window.get()].into_iter().flatten().min()
    }

    /// What was last heard of the user's allowance.
    pub fn quota(&self) -> Option<String> {
        None
    }
}
