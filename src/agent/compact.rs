//! Keeps a conversation within the model's window by putting a summary in place of its start.

use super::excerpt::excerpt;
use super::{Agent, Event};
use crate::provider::{Client, Message, Request};
use crate::redact::Redacted;
use crate::store::Record;

const BYTES_PER_TOKEN: usize = 3;
/// Assumed when the provider does not say; an overflow error corrects it.
const USUAL_WINDOW: u64 = 100_000;
const FULL_PERCENT: u64 = 75;
const SUMMARY_BYTES: usize = 4000;
const INSTRUCTION: &str = "Summarise this conversation in a terminal, for your own later use, in under 200 \
    words: the user's goal, the facts found, what was run or refused, and what is still to do.";

fn size(message: &Message) -> usize {
    match message {
        Message::User(text) | Message::ToolResult { text, .. } => text.as_str().len(),
        Message::Assistant(reply) => {
            reply.text.len() + reply.calls.iter().map(|c| c.arguments.len()).sum::<usize>()
        }
    }
}

/// The model's summary of `digest`, or the digest itself if the model cannot give one.
async fn summarise(client: &Client, digest: Redacted) -> String {
    let (system, messages) = (Redacted::literal(INSTRUCTION), [Message::User(digest.clone())]);
    let reply = client
        .send(&Request { system: &system, messages: &messages, tools: &[] }, &mut |_| {})
        .await;
    reply
        .ok()
        .map(|reply| reply.text)
        .filter(|text| !text.trim().is_empty())
        .unwrap_or(digest.to_string())
}

impl Agent {
    /// Where the latest question stands. What is before it can be summarised.
    fn last_question(&self) -> usize {
        self.conversation
            .messages
            .iter()
            .rposition(|message| matches!(message, Message::User(_)))
            .unwrap_or(0)
    }

    /// The first `count` messages as one text of about `budget` bytes.
    fn digest(&mut self, count: usize, budget: usize) -> Redacted {
        let mut digest = Redacted::default();
        for message in &self.conversation.messages[..count] {
            let (speaker, text) = match message {
                Message::User(text) => ("User: ", text.clone()),
                Message::ToolResult { text, .. } => ("Result: ", text.clone()),
                Message::Assistant(reply) => ("Assistant: ", self.redactor.redact(&reply.text)),
            };
            digest.push_literal(speaker);
            digest.push(&excerpt(&text, (2 * budget / count).max(1000)));
        }
        excerpt(&digest, budget)
    }

    pub(super) fn compact_in_background(&mut self) {
        let Some(client) = self.client.as_ref().map(|(client, _)| client.clone()) else { return };
        let bytes: usize = self.conversation.messages.iter().map(size).sum();
        let tokens = self.conversation.context_tokens.max((bytes / (BYTES_PER_TOKEN + 1)) as u64);
        let is_full = tokens * 100 > client.context_window().unwrap_or(USUAL_WINDOW) * FULL_PERCENT;
        let count = self.last_question();
        if is_full && count > 1 && self.conversation.compaction.is_none() {
            let digest = self.digest(count, bytes / 2);
            let task = tokio::task::spawn_local(async move { summarise(&client, digest).await });
            self.conversation.compaction = Some((task, count));
        }
    }

    /// Takes up a summary that is ready. A question never waits for one.
    pub(super) async fn adopt_summary(&mut self) {
        if let Some((task, count)) =
            self.conversation.compaction.take_if(|(task, _)| task.is_finished())
            && let Ok(summary) = task.await
        {
            self.replace_start(count, &summary, SUMMARY_BYTES);
        }
    }

    /// The provider has refused the conversation as too long, so each call must make it much shorter.
    pub(super) async fn compact_now(&mut self, client: &Client) {
        self.emit(Event::Activity("Summarising the conversation to make room".into()));
        self.conversation.compaction.take().inspect(|(task, _)| task.abort());
        let count = self.last_question();
        if count > 1 {
            let bytes: usize = self.conversation.messages[..count].iter().map(size).sum();
            let room = client
                .context_window()
                .map_or(usize::MAX, |tokens| tokens as usize * BYTES_PER_TOKEN / 2);
            let digest = self.digest(count, room.min(bytes / 2));
            self.replace_start(
                count,
                &summarise(client, digest).await,
                SUMMARY_BYTES.min(bytes / 2).max(1000),
            );
            return;
        }
        for message in &mut self.conversation.messages {
            if let Message::User(text) | Message::ToolResult { text, .. } = message {
                *text = excerpt(text, (text.as_str().len() / 2).max(1200));
            }
        }
        self.conversation.drop_signed_reasoning();
    }

    fn replace_start(&mut self, count: usize, summary: &str, budget: usize) {
        let summary = excerpt(&self.redactor.redact(summary), budget);
        let text = Redacted::fill("Summary of the conversation so far:\n{}", &[&summary]);
        let conversation = &mut self.conversation;
        let kept = conversation.messages.len() - count;
        conversation.unsaved.push(Record::Summary { text: text.clone(), kept });
        conversation.messages.splice(..count, [Message::User(text)]);
        conversation.drop_signed_reasoning();
        conversation.seen.forget_contents();
        (conversation.context_tokens, conversation.knows_system) = (0, false);
    }
}
