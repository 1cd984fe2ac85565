//! The conversation in the shape that every server accepts.

use std::{borrow::Cow, collections::HashMap};

use serde_json::{Map, Value};

use super::{Message, Reply, ToolCall, plain};

const NO_RESULT: &str = "This call was not carried out.";
const EMPTY_RESULT: &str = "(no output)";

pub(super) enum Turn<'a> {
    User(Cow<'a, str>),
    Assistant { text: Cow<'a, str>, calls: &'a [ToolCall], replay: Option<&'a Value> },
    Result { call_id: &'a str, text: &'a str },
}

/// Joins neighbouring user messages, drops empty ones, and puts exactly one result straight after
/// each call. Reasoning data is kept only if it came from `origin`.
pub(super) fn with_tools<'a>(messages: &'a [Message], origin: Option<&str>) -> Vec<Turn<'a>> {
    let mut turns = Vec::new();
    for run in messages.chunk_by(|_, next| !matches!(next, Message::Assistant(_))) {
        if let Message::Assistant(reply) = &run[0] {
            let replay = reply.replay.as_ref().filter(|it| Some(it.origin.as_str()) == origin);
            push_assistant(
                &mut turns,
                reply.text.as_str().into(),
                &reply.calls,
                replay.map(|it| &it.data),
            );
            push_results(&mut turns, reply, run);
        }
        for message in run {
            if let Message::User(text) = message {
                push_user(&mut turns, text.as_str().into());
            }
        }
    }
    turns
}

/// The same conversation for a request without tools: calls and results become prose.
pub(super) fn as_text(messages: &[Message]) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    for message in messages {
        match message {
            Message::User(text) => push_user(&mut turns, text.as_str().into()),
            Message::Assistant(reply) => {
                push_assistant(&mut turns, plain::retell(reply).into(), &[], None)
            }
            Message::ToolResult { text, .. } => {
                push_user(&mut turns, format!("Result:\n{}", text.as_str()).into());
            }
        }
    }
    turns
}

fn push_user<'a>(turns: &mut Vec<Turn<'a>>, text: Cow<'a, str>) {
    match turns.last_mut() {
        _ if text.trim().is_empty() => {}
        Some(Turn::User(earlier)) => earlier.to_mut().extend(["\n\n", &text]),
        _ => turns.push(Turn::User(text)),
    }
}

fn push_assistant<'a>(
    turns: &mut Vec<Turn<'a>>,
    text: Cow<'a, str>,
    calls: &'a [ToolCall],
    replay: Option<&'a Value>,
) {
    if !text.trim().is_empty() || !calls.is_empty() {
        turns.push(Turn::Assistant { text, calls, replay });
    }
}

fn push_results<'a>(turns: &mut Vec<Turn<'a>>, reply: &'a Reply, following: &'a [Message]) {
    let mut results = HashMap::new();
    for message in following {
        if let Message::ToolResult { call_id, text } = message {
            let text = if text.as_str().trim().is_empty() { EMPTY_RESULT } else { text.as_str() };
            results.insert(call_id, text);
        }
    }
    turns.extend(reply.calls.iter().map(|call| Turn::Result {
        call_id: &call.id,
        text: results.get(&call.id).copied().unwrap_or(NO_RESULT),
    }));
}

impl ToolCall {
    /// Servers refuse a history that holds broken arguments, so those go back as none.
    pub(super) fn sound_arguments(&self) -> &str {
        match serde_json::from_str::<Map<String, Value>>(&self.arguments) {
            Ok(_) => &self.arguments,
            Err(_) => "{}",
        }
    }

    pub(super) fn input(&self) -> Value {
        Value::Object(serde_json::from_str(&self.arguments).unwrap_or_default())
    }
}
