//! Keeping Ollama from silently dropping the start of a request that does not fit.
//!
//! Only its own API can be told to refuse instead. So a request that might not fit is first put to
//! that API for one token; the real request then finds the prompt in Ollama's cache.

use serde_json::{Value, json};

use super::{Error, Usage, failure::Failure, server::Server};

const SUGGESTED_MODEL: &str = "qwen3:4b-instruct";

pub(super) fn no_models() -> Error {
    Error::new("Ollama has no model to chat with; pull one first.")
        .suggesting(Some(format!("ollama pull {SUGGESTED_MODEL}")))
}

pub(super) async fn check_fit(server: &Server, body: &Value) -> Result<(), Failure> {
    // A gateway may pass on only the OpenAI paths.
    if !body["messages"].is_array() || learn_window(server).await.is_none() {
        return Ok(());
    }
    // A token is never shorter than a byte.
    let surely_fits = |window| (body.to_string().len() as u64) < window;
    if server.window.get().is_some_and(surely_fits) {
        return Ok(());
    }
    let trial = async {
        server.open(server.endpoint.beside("api/chat"), Some(&trial(body))).await?.json().await
    };
    let outcome = trial.await;
    learn_window(server).await;
    match outcome {
        Err(Failure::Refused(refusal)) if refusal.is_overflow() => Err(Failure::Refused(refusal)),
        Err(Failure::Silent) => Err(Failure::Silent),
        // The real request will meet any other fault again.
        _ => Ok(()),
    }
}

/// Older versions cannot refuse, but a prompt that fills the window exactly has been cut to it.
pub(super) fn check_usage(
    server: &Server,
    body: &Value,
    usage: Option<Usage>,
) -> Result<(), Failure> {
    let Some(Usage { input_tokens: read, .. }) = usage else { return Ok(()) };
    let is_full = match server.window.get().or(server.settings.context_window) {
        Some(window) => read == window,
        // Windows are powers of two, and no ordinary text has this many bytes to a token.
        None => read >= 512 && read.is_power_of_two() && body.to_string().len() as u64 / 5 > read,
    };
    if !is_full {
        return Ok(());
    }
    server.window.set(Some(read));
    Err(Failure::stated(&"context_length_exceeded".into()))
}

/// Notes the window that the model is loaded with, if it is loaded.
async fn learn_window(server: &Server) -> Option<()> {
    let loaded =
        server.open(server.endpoint.beside("api/ps"), None).await.ok()?.json().await.ok()?;
    let names = [server.model().to_owned(), format!("{}:latest", server.model())];
    let mut loaded = loaded["models"].as_array()?.iter();
    let model = loaded.find(|model| names.iter().any(|name| model["name"] == *name));
    server.window.set(model.and_then(|model| model["context_length"].as_u64()));
    Some(())
}

/// A chat-completions body in Ollama's own format.
fn trial(body: &Value) -> Value {
    let mut messages = body["messages"].clone();
    let calls = messages.as_array_mut().into_iter().flatten();
    for call in calls.filter_map(|message| message.get_mut("tool_calls")?.as_array_mut()).flatten()
    {
        let arguments = &mut call["function"]["arguments"];
        *arguments = serde_json::from_str(arguments.as_str().unwrap_or("{}")).unwrap_or_default();
    }
    json!({
        "model": body["model"],
        "messages": messages,
        "tools": body["tools"],
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {"num_predict": 1},
    })
}
