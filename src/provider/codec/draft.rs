//! A reply while it arrives.

use std::collections::HashSet;

use serde_json::Value;

use crate::provider::{Event, OnEvent, Replay, Reply, ToolCall};

pub struct Draft<'a> {
    pub reply: Reply,
    /// The model has said why it stopped, so the reply is whole.
    pub complete: bool,
    /// Nothing more will come.
    pub closed: bool,
    on_event: OnEvent<'a>,
}

impl<'a> Draft<'a> {
    pub fn new(on_event: OnEvent<'a>) -> Self {
        Self { reply: Reply::default(), complete: false, closed: false, on_event }
    }

    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.text.push_str(text);
            (self.on_event)(Event::Text(text.to_owned()));
        }
    }

    pub fn reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.reasoning.push_str(text);
            (self.on_event)(Event::Reasoning(text.to_owned()));
        }
    }

    pub fn call(&mut self, id: &str, name: &str, arguments: &str) {
        self.reply.calls.push(ToolCall {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
        });
    }

    pub fn close(&mut self) {
        self.complete = true;
        self.closed = true;
    }

    pub fn has_shown_anything(&self) -> bool {
        !self.reply.text.is_empty() || !self.reply.reasoning.is_empty()
    }

    pub fn into_reply(self, origin: String, replay: Option<Value>) -> Reply {
        let mut reply = self.reply;
        if reply.truncated {
            reply.calls.clear();
            return reply;
        }
        let mut ids = HashSet::new();
        for call in &mut reply.calls {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = ToolCall::fresh_id();
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
        }
        Reply { replay: replay.map(|data| Replay { origin, data }), ..reply }
    }
}
