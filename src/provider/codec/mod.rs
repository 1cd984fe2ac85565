//! The three wire formats. Nothing here does I/O.

mod chat;
mod draft;
mod messages;
mod responses;
mod think;

use std::borrow::Cow;

use serde_json::Value;

pub(super) use draft::Draft;

use super::{
    Request, Tool,
    dialect::{Dialect, Feature},
    failure::Failure,
    history::{self, Turn},
    plain,
};
use crate::config::{Provider, ProviderSettings, provider::WireApi};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Codec {
    Chat,
    Responses,
    Messages,
}

/// Reads one answer into a draft.
pub(super) trait Decoder {
    /// One event of a stream.
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure>;
    /// A whole answer that was not streamed.
    fn whole(&mut self, body: &Value, draft: &mut Draft) -> Result<(), Failure>;
    /// Adds what was held back, and gives the data that later requests must echo.
    fn finish(self: Box<Self>, draft: &mut Draft) -> Option<Value>;
}

/// All that goes into a request's body.
struct Prompt<'a> {
    settings: &'a ProviderSettings,
    model: &'a str,
    dialect: Dialect,
    system: Cow<'a, str>,
    turns: Vec<Turn<'a>>,
    tools: &'a [Tool],
    effort: Option<&'a str>,
}

impl Codec {
    pub fn of(settings: &ProviderSettings) -> Self {
        match (settings.provider, settings.wire_api) {
            (Provider::Anthropic, _) => Self::Messages,
            (Provider::OpenAi, None) | (_, Some(WireApi::Responses)) => Self::Responses,
            _ => Self::Chat,
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "chat/completions",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }

    /// Tags reasoning data with who can read it.
    pub fn origin(self, provider: Provider, model: &str) -> String {
        format!("{provider} {} {model}", self.path())
    }

    pub fn encode(
        self,
        settings: &ProviderSettings,
        model: &str,
        dialect: Dialect,
        request: &Request,
    ) -> Value {
        let tools = if dialect.has(Feature::Tools) { request.tools } else { &[] };
        let origin = dialect.has(Feature::Replay).then(|| self.origin(settings.provider, model));
        let turns = match tools {
            [] => history::as_text(request.messages),
            _ => history::with_tools(request.messages, origin.as_deref()),
        };
        let mut system = Cow::from(request.system.as_str());
        if tools.is_empty() && plain::offers_commands(request) {
            system.to_mut().extend(["\n\n", plain::INSTRUCTION]);
        }
        let effort = settings.reasoning_effort.as_deref().filter(|_| dialect.has(Feature::Effort));
        let prompt = Prompt { settings, model, dialect, system, turns, tools, effort };
        let mut body = match self {
            Self::Chat => chat::encode(&prompt),
            Self::Responses => responses::encode(&prompt),
            Self::Messages => messages::encode(&prompt),
        };
        body["stream"] = settings.streaming.into();
        if !model.is_empty() {
            body["model"] = model.into();
        }
        body
    }

    pub fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Self::Chat => Box::<chat::Reader>::default(),
            Self::Responses => Box::<responses::Reader>::default(),
            Self::Messages => Box::<messages::Reader>::default(),
        }
    }
}

impl Prompt<'_> {
    /// Steers requests that begin alike to the same cache at OpenAI.
    fn add_cache_key(&self, body: &mut Value) {
        if self.settings.provider == Provider::OpenAi && self.dialect.has(Feature::CacheHints) {
            body["prompt_cache_key"] = "whysh".into();
        }
    }
}

/// A string, or nothing for a field that is missing or null.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Adds a fragment to a string field of an object.
fn append(object: &mut Value, field: &str, fragment: &str) {
    match &mut object[field] {
        Value::String(text) => text.push_str(fragment),
        other => *other = fragment.into(),
    }
}

/// Arguments are JSON in a string, but some servers send the object itself.
pub(super) fn arguments(value: &Value) -> Cow<'_, str> {
    if value.is_object() { value.to_string().into() } else { text(value).into() }
}
