//! What a Copilot session is told: its options, and the part of the conversation it lacks.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    config::ProviderSettings,
    provider::{
        Message, Request, Tool,
        history::{self, Turn},
    },
    redact::Redacted,
};

/// Each of these would let the CLI read, run or send something that whysh has not seen.
const TURNED_OFF: &[&str] = &[
    "enableConfigDiscovery",
    "enableFileHooks",
    "enableHostGitOperations",
    "enableOnDemandInstructionDiscovery",
    "enableSessionStore",
    "enableSessionTelemetry",
    "enableSkills",
    "requestPermission",
];

/// The parameters of `session.create`, less any key.
pub(super) fn options(settings: &ProviderSettings, request: &Request) -> Value {
    // The CLI need not ask permission for our tools: whysh asks before it carries one out.
    let tools = request.tools.iter().map(|tool| {
        json!({
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "skipPermission": true,
            "overridesBuiltInTool": true,
            "defer": "never",
        })
    });
    let mut options = json!({
        "clientName": "whysh",
        "model": settings.model,
        "streaming": settings.streaming,
        "systemMessage": {"mode": "replace", "content": request.system},
        "tools": Value::from_iter(tools),
        "availableTools": ["custom:*"],
        "infiniteSessions": {"enabled": false},
        "largeOutput": {"enabled": false},
        "memory": {"enabled": false},
        "skipEmbeddingRetrieval": true,
    });
    for option in TURNED_OFF {
        options[option] = false.into();
    }
    if let Some(effort) = &settings.reasoning_effort {
        options["reasoningEffort"] = effort.as_str().into();
    }
    options
}

/// Options that can be set only once the session exists.
pub(super) fn late_options() -> Value {
    json!({"skipCustomInstructions": true, "installedPlugins": [], "includedBuiltinSkills": []})
}

/// A session cannot be given a history, so a new one gets it retold in its first prompt.
pub(super) fn opening(messages: &[Message]) -> String {
    let turns = history::as_text(messages);
    let retold = turns.iter().enumerate().map(|(index, turn)| match turn {
        Turn::User(text) if index + 1 == turns.len() => text.to_string(),
        Turn::User(text) => format!("<earlier_user>\n{text}\n</earlier_user>"),
        Turn::Assistant { text, .. } => {
            format!("<earlier_assistant>\n{text}\n</earlier_assistant>")
        }
        Turn::Result { text, .. } => text.to_string(),
    });
    retold.collect::<Vec<_>>().join("\n\n")
}

/// The request that a session last answered, and the calls that it is waiting on.
pub(super) struct Progress {
    system: Redacted,
    tools: Vec<Tool>,
    messages: Vec<Message>,
    /// The CLI's request id for each call id.
    waiting: HashMap<String, Value>,
}

/// What a session must be told to catch up.
#[derive(Default)]
pub(super) struct News {
    pub prompt: String,
    pub results: Vec<Value>,
}

impl Progress {
    pub fn new(request: &Request, waiting: HashMap<String, Value>) -> Self {
        let (system, tools) = (request.system.clone(), request.tools.to_vec());
        Self { system, tools, messages: request.messages.to_vec(), waiting }
    }

    /// Gives `None` unless the request carries on from the session's last reply.
    pub fn news(&self, request: &Request) -> Option<News> {
        let fresh = request.messages.strip_prefix(self.messages.as_slice())?;
        let (Message::Assistant(_), fresh) = fresh.split_first()? else { return None };
        let (mut prompts, mut results) = (Vec::new(), Vec::new());
        for message in fresh {
            match message {
                Message::User(text) => prompts.push(text.as_str()),
                Message::ToolResult { call_id, text } => {
                    results.push(json!({"requestId": self.waiting.get(call_id)?, "result": text}));
                }
                Message::Assistant(_) => return None,
            }
        }
        let is_same = *request.system == self.system && request.tools == self.tools;
        let is_whole = !fresh.is_empty() && results.len() == self.waiting.len();
        (is_same && is_whole).then(|| News { prompt: prompts.join("\n\n"), results })
    }
}
