//! Anthropic's Messages.

use serde_json::{Value, json};
use whysh::provider::{Reply, Usage};

use crate::{
    mock::{Answer, Mock},
    support::*,
};

fn block(index: u64, start: Value, deltas: &[Value]) -> Vec<Value> {
    let deltas = deltas
        .iter()
        .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
    let start = json!({"type": "content_block_start", "index": index, "content_block": start});
    [start, json!({"type": "ping"})].into_iter().chain(deltas).collect()
}

fn stream(blocks: &[Vec<Value>], stop_reason: &str) -> Answer {
    let usage = json!({"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 1});
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}})];
    events.extend(blocks.concat());
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 7}}));
    events.push(json!({"type": "message_stop"}));
    Answer::events(&events)
}

fn thinking_turn(stop_reason: &str) -> Answer {
    let blocks = [
        block(
            0,
            json!({"type": "thinking", "thinking": ""}),
            &[json!({"thinking": "hm"}), json!({"signature": "sig"})],
        ),
        block(1, json!({"type": "redacted_thinking", "data": "x"}), &[]),
        block(2, json!({"type": "thinking", "thinking": ""}), &[]),
        block(3, json!({"type": "text", "text": ""}), &[json!({"text": "hi"})]),
        block(
            4,
            json!({"type": "tool_use", "id": "t1", "name": "f"}),
            &[json!({"partial_json": "{\"x\""}), json!({"partial_json": ":1}"})],
        ),
    ];
    stream(&blocks, stop_reason)
}

fn content() -> Value {
    json!([
        {"type": "thinking", "thinking": "hm", "signature": "sig"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "hi"},
        {"type": "tool_use", "id": "t1", "name": "f", "input": {"x": 1}},
    ])
}

fn assert_whole(reply: &Reply) {
    assert_eq!(
        (&*reply.reasoning, &*reply.text, &*reply.calls[0].arguments),
        ("hm", "hi", "{\"x\":1}")
    );
}

#[tokio::test]
async fn replays_signed_thinking_until_it_is_refused() {
    let unbound = Answer::error(400, "The block is bound to a different conversation.");
    let mock = Mock::new([thinking_turn("tool_use"), unbound, stream(&[], "end_turn")]);
    let client = client("anthropic", &mock.url);
    let reply = ask(&client).await.unwrap();
    assert_whole(&reply);
    assert_eq!(
        reply.usage,
        Some(Usage { input_tokens: 321, cached_tokens: 300, output_tokens: 7 })
    );
    let first = mock.next();
    assert_eq!(first.headers["anthropic-version"], "2023-06-01");
    assert_eq!(
        (&first.body["system"], &first.body["cache_control"]["type"]),
        (&json!("Be brief."), &json!("ephemeral"))
    );

    let mut history = after("why", &reply, "out");
    history.insert(2, user("and this"));
    send(&client, &history).await.unwrap();
    let messages = mock.next().body["messages"].take();
    assert_eq!(messages[1]["content"], content());
    let results_first = json!([{"type": "tool_result", "tool_use_id": "t1", "content": "out"}, {"type": "text", "text": "and this"}]);
    assert_eq!(messages[2], json!({"role": "user", "content": results_first}));
    assert_eq!(
        mock.next().body["messages"][1]["content"],
        json!(content().as_array().unwrap()[2..])
    );
}

#[tokio::test]
async fn reads_an_answer_that_is_not_streamed() {
    let mock = Mock::new([Answer::json(
        200,
        json!({"type": "message", "content": content(), "stop_reason": "tool_use"}),
    )]);
    assert_whole(&ask(&client("anthropic -s=false", &mock.url)).await.unwrap());
}

#[tokio::test]
async fn heeds_the_stop_reason() {
    let mock =
        Mock::new(["max_tokens", "refusal", "model_context_window_exceeded"].map(thinking_turn));
    let client = client("anthropic", &mock.url);
    let cut = ask(&client).await.unwrap();
    assert!(cut.truncated && cut.calls.is_empty() && cut.replay.is_none());
    assert_has(ask(&client).await.unwrap_err(), "declined");
    assert!(ask(&client).await.unwrap_err().is_context_overflow());
}

#[tokio::test]
async fn falls_back_to_what_an_older_model_takes() {
    let mock = Mock::new([
        Answer::error(400, "adaptive thinking is not supported on this model"),
        Answer::error(400, "max_tokens: 32000 > 8192, which is the maximum allowed"),
        stream(&[], "end_turn"),
    ]);
    ask(&client("anthropic -r high", &mock.url)).await.unwrap();
    let (first, last) = (mock.next().body, mock.last().body);
    assert_eq!(first["thinking"], json!({"type": "adaptive", "display": "summarized"}));
    assert_eq!(first["output_config"]["effort"], "high");
    assert_eq!(
        (&last["thinking"], &last["max_tokens"]),
        (&json!({"type": "enabled", "budget_tokens": 2048}), &json!(4096))
    );
}

#[tokio::test]
async fn retries_an_overload_inside_the_stream() {
    let overloaded =
        Answer::events(&[json!({"type": "error", "error": {"type": "overloaded_error"}})]);
    let mock = Mock::new([overloaded, thinking_turn("tool_use")]);
    assert_whole(&ask(&client("anthropic", &mock.url)).await.unwrap());
}

#[tokio::test]
async fn lists_every_page_of_models() {
    let page = |id, has_more| {
        Answer::json(
            200,
            json!({"data": [{"id": id, "max_input_tokens": 5}], "has_more": has_more, "last_id": id}),
        )
    };
    let mock = Mock::new([page("a", true), page("m", false)]);
    let client = client("anthropic", &mock.url);
    assert_eq!(client.models().await.unwrap().len(), 2);
    assert_eq!(
        (&*mock.last().target, client.context_window()),
        ("GET /v1/models?limit=1000&after_id=a", Some(5))
    );
}
