//! OpenAI's Responses.

use serde_json::{Value, json};
use whysh::provider::{Reply, Usage};

use crate::{
    mock::{Answer, Mock},
    support::*,
};

fn call(arguments: &str) -> Value {
    json!({"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "f", "arguments": arguments})
}

fn done(item: &Value) -> Value {
    json!({"type": "response.output_item.done", "item": item})
}

fn completed() -> Value {
    let usage = json!({"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 2});
    json!({"type": "response.completed", "response": {"usage": usage, "error": null}})
}

fn items() -> [Value; 3] {
    [
        json!({"type": "reasoning", "id": "rs_1", "summary": [{"text": "hm"}], "encrypted_content": "sealed"}),
        json!({"type": "message", "role": "assistant", "phase": "commentary", "content": [{"text": "hi"}]}),
        call("{}"),
    ]
}

fn assert_whole(reply: &Reply) {
    assert_eq!((&*reply.reasoning, &*reply.text, &*reply.calls[0].id), ("hm", "hi", "call_1"));
}

#[tokio::test]
async fn replays_whole_items_and_stores_nothing() {
    let mut events = vec![
        json!({"type": "response.output_item.added", "item": {"type": "reasoning", "id": "rs_1"}}),
        json!({"type": "response.reasoning_summary_text.delta", "delta": "hm"}),
        json!({"type": "response.output_text.delta", "delta": "hi"}),
    ];
    events.extend(items().iter().map(done).chain([completed()]));
    let mock = Mock::new([
        Answer::events(&events),
        Answer::events(&[completed()]),
        Answer::events(&[completed()]).then_stall(),
    ]);
    let openai = client("openai -r low", &mock.url);
    let reply = ask(&openai).await.unwrap();
    assert_whole(&reply);
    assert_eq!(reply.usage, Some(Usage { input_tokens: 9, cached_tokens: 4, output_tokens: 2 }));
    let body = mock.next().body;
    assert_eq!((&body["store"], &body["tools"][0]["strict"]), (&json!(false), &json!(false)));
    assert_eq!(body["reasoning"], json!({"effort": "low", "summary": "auto"}));

    let history = after("why", &reply, "out");
    send(&openai, &history).await.unwrap();
    let input = mock.next().body["input"].take();
    assert_eq!(input.as_array().unwrap()[1..4], items());
    assert_eq!(
        input[4],
        json!({"type": "function_call_output", "call_id": "call_1", "output": "out"})
    );

    send(&client("openai -m other", &mock.url), &history).await.unwrap();
    let input = mock.next().body["input"].take();
    assert_eq!(
        (&input[1]["content"][0]["text"], &input[2]["call_id"]),
        (&json!("hi"), &json!("call_1"))
    );
    assert!(!input.to_string().contains("sealed"));
}

#[tokio::test]
async fn reads_an_answer_that_is_not_streamed() {
    let mock = Mock::new([Answer::json(200, json!({"status": "completed", "output": items()}))]);
    assert_whole(&ask(&client("openai -s=false", &mock.url)).await.unwrap());
}

#[tokio::test]
async fn gives_no_call_that_may_be_cut_short() {
    let incomplete = json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}});
    for events in
        [[done(&call("{}")), incomplete], [done(&call("{\"command\":\"rm -r /tm")), completed()]]
    {
        let reply =
            ask(&client("openai", &Mock::new([Answer::events(&events)]).url)).await.unwrap();
        assert!(reply.truncated && reply.calls.is_empty());
    }
}

#[tokio::test]
async fn every_form_of_error_event_is_a_failure() {
    for event in [
        json!({"type": "response.failed", "response": {"error": {"message": "boom"}}}),
        json!({"type": "error", "code": "x", "message": "boom"}),
        json!({"type": "error", "error": {"message": "boom"}}),
    ] {
        let mock = Mock::new([Answer::events(&[done(&call("{}")), event])]);
        assert_has(ask(&client("openai", &mock.url)).await.unwrap_err(), "boom");
    }
}

#[tokio::test]
async fn goes_without_a_summary_that_the_account_may_not_have() {
    let refusal =
        Answer::error(400, "Your organization must be verified to generate reasoning summaries.");
    let mock = Mock::new([refusal, Answer::events(&[completed()])]);
    ask(&client("openai -r low", &mock.url)).await.unwrap();
    assert_eq!(mock.last().body["reasoning"], json!({"effort": "low"}));
}
