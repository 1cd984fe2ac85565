//! Ollama's silent truncation, and its missing models.

use serde_json::json;

use crate::{
    mock::{Answer, Mock},
    support::*,
};

fn loaded(window: u64) -> Answer {
    Answer::json(200, json!({"models": [{"name": "m:latest", "context_length": window}]}))
}

#[tokio::test]
async fn a_request_that_surely_fits_goes_straight_through() {
    let mock = Mock::new([loaded(4096), Answer::text("ok")]);
    let client = client("ollama", &mock.url);
    assert_eq!((&*ask(&client).await.unwrap().text, client.context_window()), ("ok", Some(4096)));
}

#[tokio::test]
async fn a_request_that_would_be_cut_is_an_overflow() {
    let refusal =
        Answer::json(400, json!({"error": "the input length exceeds the context length"}));
    let mock = Mock::new([Answer::json(200, json!({"models": []})), refusal, loaded(64)]);
    let client = client("ollama", &mock.url);
    let error = ask(&client).await.unwrap_err();
    assert!(error.is_context_overflow() && client.context_window() == Some(64));
    assert_has(error, "OLLAMA_CONTEXT_LENGTH");
    let trial = &mock.rest()[1];
    assert_eq!((&*trial.target, &trial.body["truncate"]), ("POST /api/chat", &json!(false)));
}

#[tokio::test]
async fn an_older_server_gives_itself_away_by_a_full_window() {
    let full = Answer::events(&[json!({"usage": {"prompt_tokens": 64}}), json!("[DONE]")]);
    let mock = Mock::new([loaded(64), Answer::json(200, json!({})), loaded(64), full]);
    assert!(ask(&client("ollama", &mock.url)).await.unwrap_err().is_context_overflow());
}

#[tokio::test]
async fn so_does_one_that_hides_its_window() {
    let full = Answer::events(&[json!({"usage": {"prompt_tokens": 512}}), json!("[DONE]")]);
    let mock = Mock::new([Answer::raw(404, ""), full]);
    let client = client("ollama", &mock.url);
    let error = send(&client, &[user("word ".repeat(1500).leak())]).await.unwrap_err();
    assert!(error.is_context_overflow() && client.context_window() == Some(512));
}

#[tokio::test]
async fn picks_the_first_chat_model_on_this_machine() {
    let data = json!([{"id": "big:120b-cloud"}, {"id": "nomic-embed-text"}, {"id": "m:latest"}]);
    let mock =
        Mock::new([Answer::json(200, json!({"data": data})), loaded(4096), Answer::text("ok")]);
    let flags = flags(&format!("--provider ollama --base-url {}", mock.url));
    ask(&client_with(resolve(&flags, "", &[]).unwrap())).await.unwrap();
    assert_eq!(mock.last().body["model"], "m:latest");
}

#[tokio::test]
async fn suggests_pulling_a_model() {
    let mock = Mock::new([
        Answer::raw(404, ""),
        Answer::error(404, "model 'm' not found"),
        Answer::json(200, json!({"data": null})),
    ]);
    assert_eq!(
        ask(&client("ollama", &mock.url)).await.unwrap_err().suggested_command(),
        Some("ollama pull m")
    );

    let unnamed = resolve(
        &flags("--provider ollama"),
        "",
        &[("OLLAMA_HOST", &mock.origin["http://".len()..])],
    )
    .unwrap();
    assert_eq!(unnamed.base_url.as_ref().unwrap().origin().ascii_serialization(), mock.origin);
    assert_has(
        ask(&client_with(unnamed)).await.unwrap_err().suggested_command().unwrap(),
        "ollama pull ",
    );
}
