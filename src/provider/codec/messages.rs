//! Anthropic's Messages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Decoder, Draft, Prompt, append, arguments, count, list, text};
use crate::provider::{Usage, dialect::Feature, failure::Failure, history::Turn};

/// The format demands an output limit. This one leaves room for thinking.
const LONG_OUTPUT: u64 = 32_000;
/// Every model accepts this one.
const SHORT_OUTPUT: u64 = 4096;

pub(super) fn encode(prompt: &Prompt) -> Value {
    let limit = if prompt.dialect.has(Feature::LongOutput) { LONG_OUTPUT } else { SHORT_OUTPUT };
    let mut body = json!({"max_tokens": limit});
    body["messages"] = messages(&prompt.turns);
    if !prompt.system.is_empty() {
        body["system"] = prompt.system.as_ref().into();
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
        });
        body["tools"] = tools.collect();
    }
    if prompt.dialect.has(Feature::CacheHints) {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    match prompt.effort {
        None => {}
        Some("none") => body["thinking"] = json!({"type": "disabled"}),
        Some(effort) if prompt.dialect.has(Feature::AdaptiveThinking) => {
            body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            body["output_config"] =
                json!({"effort": if effort == "minimal" { "low" } else { effort }});
        }
        Some(effort) => {
            let budget = match effort {
                "minimal" | "low" => 1024,
                "medium" => limit / 4,
                _ => limit / 2,
            };
            body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
        }
    }
    body
}

/// Tool results and the user's next words share one message.
fn messages(turns: &[Turn]) -> Value {
    let role =
        |turn: &Turn| if matches!(turn, Turn::Assistant { .. }) { "assistant" } else { "user" };
    let runs = turns.chunk_by(|one, next| role(one) == role(next));
    runs.map(|run| json!({"role": role(&run[0]), "content": Value::from_iter(run.iter().flat_map(blocks))}))
        .collect()
}

fn blocks(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![json!({"type": "text", "text": text})],
        Turn::Assistant { replay: Some(blocks), .. } => list(blocks).to_vec(),
        Turn::Assistant { text, calls, .. } => {
            let text = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
            let calls = calls.iter().map(|call| {
                json!({"type": "tool_use", "id": portable(&call.id), "name": call.name, "input": call.input()})
            });
            text.into_iter().chain(calls).collect()
        }
        Turn::Result { call_id, text } => {
            vec![json!({"type": "tool_result", "tool_use_id": portable(call_id), "content": text})]
        }
    }
}

/// Another provider's ids may hold characters that this format forbids.
fn portable(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[derive(Default)]
pub(super) struct Reader {
    blocks: BTreeMap<u64, Value>,
    fresh_tokens: u64,
    cache_writes: u64,
}

impl Decoder for Reader {
    fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => self.usage(&event["message"]["usage"], draft),
            "content_block_start" => self.start(index, &event["content_block"], draft),
            "content_block_delta" => self.delta(index, &event["delta"], draft),
            "message_delta" => {
                self.usage(&event["usage"], draft);
                stop(&event["delta"], draft)?;
            }
            "message_stop" => draft.close(),
            _ if !event["error"].is_null() => return Err(Failure::stated(event)),
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, message: &Value, draft: &mut Draft) -> Result<(), Failure> {
        self.event(message, draft)?;
        for (index, block) in (0..).zip(message["content"].as_array().ok_or(Failure::Garbled)?) {
            self.start(index, block, draft);
        }
        self.usage(&message["usage"], draft);
        stop(message, draft)
    }

    fn finish(self: Box<Self>, draft: &mut Draft) -> Option<Value> {
        let mut blocks: Vec<_> = self.blocks.into_values().collect();
        for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
            let streamed = block.as_object_mut()?.remove("partial_json").filter(|json| json != "");
            let input = arguments(streamed.as_ref().unwrap_or(&block["input"]));
            draft.call(text(&block["id"]), text(&block["name"]), &input);
            block["input"] = draft.reply.calls.last()?.input();
        }
        blocks.retain(|block| match text(&block["type"]) {
            "thinking" => !text(&block["signature"]).is_empty(),
            "text" => !text(&block["text"]).trim().is_empty(),
            _ => true,
        });
        let has_thinking = blocks.iter().any(|block| text(&block["type"]).ends_with("thinking"));
        has_thinking.then(|| blocks.into())
    }
}

impl Reader {
    fn start(&mut self, index: u64, block: &Value, draft: &mut Draft) {
        if block.is_object() {
            draft.reasoning(text(&block["thinking"]));
            draft.text(text(&block["text"]));
            self.blocks.insert(index, block.clone());
        }
    }

    fn delta(&mut self, index: u64, delta: &Value, draft: &mut Draft) {
        draft.reasoning(text(&delta["thinking"]));
        draft.text(text(&delta["text"]));
        let Some(block) = self.blocks.get_mut(&index) else { return };
        for field in ["text", "thinking", "signature", "partial_json"] {
            if let Some(fragment) = delta[field].as_str() {
                append(block, field, fragment);
            }
        }
    }

    /// Counts are cumulative, and `input_tokens` leaves out the cache.
    fn usage(&mut self, counts: &Value, draft: &mut Draft) {
        if !counts.is_object() {
            return;
        }
        let usage: &mut Usage = draft.reply.usage.get_or_insert_default();
        for (field, total) in [
            ("input_tokens", &mut self.fresh_tokens),
            ("cache_creation_input_tokens", &mut self.cache_writes),
            ("cache_read_input_tokens", &mut usage.cached_tokens),
            ("output_tokens", &mut usage.output_tokens),
        ] {
            *total = counts[field].as_u64().unwrap_or(*total);
        }
        usage.input_tokens =
            self.fresh_tokens.saturating_add(self.cache_writes).saturating_add(usage.cached_tokens);
    }
}

fn stop(message: &Value, draft: &mut Draft) -> Result<(), Failure> {
    match text(&message["stop_reason"]) {
        "refusal" => return Err(Failure::Filtered),
        reason @ "model_context_window_exceeded" => return Err(Failure::stated(&reason.into())),
        "max_tokens" => draft.reply.truncated = true,
        _ => {}
    }
    Ok(())
}
