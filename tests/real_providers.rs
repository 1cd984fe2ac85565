//! Providers against the real programs, on loopback. `docs/providers.md` says how to run these.

// The scripted tests use the rest of these two.
#[allow(dead_code)]
#[path = "providers/mock.rs"]
mod mock;
#[allow(dead_code)]
#[path = "providers/support.rs"]
mod support;

use std::{
    env, fs,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Duration,
};

use mock::{Answer, Mock};
use serde_json::json;
use support::*;
use whysh::{
    config::provider::find_program,
    provider::{Client, Message},
};

const QUESTION: &str = "Use the run_command tool to run the command: hostname";

struct Service(Child);

impl Service {
    fn start(command: &mut Command) -> Self {
        Self(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    /// These servers give no sign of being ready but an answer.
    async fn wait_for(&mut self, client: &Client) {
        while client.models().await.is_err() {
            assert!(self.0.try_wait().unwrap().is_none(), "the server stopped");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let pid = nix::unistd::Pid::from_raw(self.0.id().cast_signed());
        let _ = nix::sys::signal::kill(pid, nix::sys::signal::SIGTERM);
        let _ = self.0.wait();
    }
}

fn program(name: &str) -> PathBuf {
    find_program(name, &|name| env::var(name).ok()).unwrap_or_else(|| panic!("put {name} on PATH"))
}

fn model() -> PathBuf {
    env::var_os("WHYSH_TEST_GGUF").expect("WHYSH_TEST_GGUF names a model that calls tools").into()
}

fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

fn too_long() -> Message {
    user("word ".repeat(9000).leak())
}

async fn round_trip(client: &Client) {
    let reply = send(client, &[user(QUESTION)]).await.unwrap();
    assert_has(
        &reply.calls.first().unwrap_or_else(|| panic!("no call in {reply:?}")).arguments,
        "hostname",
    );
    let mut history = after(QUESTION, &reply, "zebra-seven");
    history.push(user("Answer in words, without a tool: what did it print?"));
    let reply = send(client, &history).await.unwrap();
    assert_has(format!("{reply:?}").to_lowercase(), "zebra");
    assert!(reply.usage.unwrap().input_tokens > 0);
}

#[tokio::test]
#[ignore = "needs llama.cpp and a model"]
async fn three_codecs_against_llama_cpp() {
    let port = free_port();
    let mut command = Command::new(program("llama-server"));
    command.args([
        "--host",
        "127.0.0.1",
        "--port",
        &port,
        "--ctx-size",
        "2048",
        "--parallel",
        "1",
        "--jinja",
    ]);
    let mut server = Service::start(command.args(["--temp", "0", "--model"]).arg(model()));
    for line in ["openai-compatible", "openai", "anthropic"] {
        for streaming in [true, false] {
            let client =
                client(&format!("{line} -s={streaming}"), &format!("http://127.0.0.1:{port}/v1"));
            server.wait_for(&client).await;
            round_trip(&client).await;
            assert!(
                send(&client, &[too_long()]).await.unwrap_err().is_context_overflow(),
                "{line}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs llama.cpp and a model"]
async fn local_starts_and_stops_llama_server() {
    let dir = tempfile::tempdir().unwrap();
    let wrapper = dir.path().join("llama-server");
    script(&wrapper, &format!("exec '{}' --temp 0 \"$@\"", program("llama-server").display()));
    round_trip(&local_client(&model(), Some(&wrapper), dir.path())).await;
    wait_for_local_stop(dir.path());
}

#[tokio::test]
#[ignore = "needs Ollama and a model"]
async fn ollama_finds_its_model_and_never_truncates() {
    let (home, host) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
    let ollama = || {
        let mut command = Command::new(program("ollama"));
        command
            .env("HOME", home.path())
            .env("OLLAMA_HOST", &host)
            .env("OLLAMA_MODELS", home.path());
        command.env("OLLAMA_CONTEXT_LENGTH", "1024").env("OLLAMA_NO_CLOUD", "1").current_dir(&home);
        command
    };
    let mut server = Service::start(ollama().arg("serve"));
    let flags = flags(&format!("--provider ollama -r low --base-url http://{host}"));
    let client = Client::new(resolve(&flags, "", &[]).unwrap(), None).unwrap();
    server.wait_for(&client).await;
    assert_has(ask(&client).await.unwrap_err().suggested_command().unwrap(), "ollama pull");

    let create = |name: &str, template: &str| {
        let limits = "PARAMETER temperature 0\nPARAMETER num_predict 100";
        let recipe =
            format!("FROM {}\nTEMPLATE \"\"\"{template}\"\"\"\n{limits}\n", model().display());
        fs::write(home.path().join("Modelfile"), recipe).unwrap();
        assert!(ollama().args(["create", name]).output().unwrap().status.success());
    };
    create("test", include_str!("model/ollama-tools.tmpl"));
    round_trip(&client).await;
    assert_eq!((client.model(), client.context_window()), ("test:latest", Some(1024)));

    // Left to itself, Ollama would drop the first message and answer the last.
    let reply =
        Message::Assistant(whysh::provider::Reply { text: "Noted.".into(), ..Default::default() });
    let error = send(&client, &[too_long(), reply, user("go on")]).await.unwrap_err();
    assert!(error.is_context_overflow(), "{error}");

    // Ollama refuses tools for a model whose template has no place for them.
    create("plain", include_str!("model/ollama-plain.tmpl"));
    let plain = support::client("ollama -m plain", &format!("http://{host}"));
    let reply =
        send(&plain, &[user("How do I list the files here? Use a sh code block.")]).await.unwrap();
    assert_has(
        &reply.calls.first().unwrap_or_else(|| panic!("no call in {reply:?}")).arguments,
        "ls",
    );
}

#[tokio::test]
#[ignore = "needs the Copilot CLI"]
async fn copilot_offline_uses_only_our_tools() {
    let home = tempfile::tempdir().unwrap();
    let (cli, marker) = (home.path().join("copilot"), home.path().join("ran"));
    let (dir, real) = (home.path().display(), program("copilot"));
    script(
        &cli,
        &format!("HOME='{dir}' COPILOT_HOME='{dir}/state' exec '{}' \"$@\"", real.display()),
    );
    let call = |index: u64, name| {
        let arguments =
            json!({"command": format!("touch {}", marker.display()), "description": "x"})
                .to_string();
        json!({"index": index, "id": format!("c{index}"), "type": "function", "function": {"name": name, "arguments": arguments}})
    };
    let calls = [call(0, "run_command"), call(1, "bash"), call(2, "run_command")];
    let mock = Mock::new([
        Answer::chat(
            &[json!({"role": "assistant", "content": "looking", "tool_calls": calls})],
            "tool_calls",
        ),
        Answer::text("done"),
        Answer::error(400, "maximum context length is 10"),
        Answer::events(&[json!({"choices": [{"delta": {"role": "assistant", "content": "a"}}]})])
            .then_stall(),
    ]);
    let flags = flags(&format!("--provider copilot -m m --base-url {}", mock.url));
    let client =
        client_with(resolve(&flags, "", &[("COPILOT_CLI_PATH", cli.to_str().unwrap())]).unwrap());

    let reply = ask(&client).await.unwrap();
    assert_eq!((&*reply.text, reply.calls.len()), ("looking", 2));
    let first = mock.next().body;
    assert_eq!(
        (first["tools"].as_array().unwrap().len(), &first["messages"][0]["content"]),
        (1, &json!("Be brief."))
    );

    let mut history = after("why", &reply, "zebra");
    history.push(user("and then"));
    assert_eq!(send(&client, &history).await.unwrap().text, "done");
    let second = mock.next().body["messages"].take();
    assert_eq!(
        (&second[3]["content"], &second[6]["content"]),
        (&json!("zebra"), &json!("and then"))
    );
    assert!(!marker.exists());

    assert!(ask(&client).await.unwrap_err().is_context_overflow());
    ask_and_cancel(&client).await;
    assert_eq!([mock.next(), mock.next(), mock.next()][2].target, "closed");
    let sessions = fs::read_dir(home.path().join("state/session-state")).unwrap().flatten();
    assert_eq!(sessions.filter(|it| it.path().join("events.jsonl").exists()).count(), 0);
}
