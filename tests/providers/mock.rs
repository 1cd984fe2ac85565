//! An HTTP server that gives its answers in order and records what it was asked.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Answer {
    status: u16,
    headers: String,
    body: Vec<u8>,
    stalls: bool,
}

impl Answer {
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: String::new(), body: body.into(), stalls: false }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::raw(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    /// A string is sent as it is, such as `[DONE]`.
    pub fn events(events: &[Value]) -> Self {
        let data = |event: &Value| event.as_str().map_or_else(|| event.to_string(), str::to_owned);
        let body: String =
            events.iter().map(|event| format!(": alive\n\ndata: {}\n\n", data(event))).collect();
        Self::raw(200, body).header("content-type", "text/event-stream")
    }

    /// A whole chat-completions stream.
    pub fn chat(deltas: &[Value], finish_reason: &str) -> Self {
        let mut events: Vec<_> =
            deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]})).collect();
        events.extend([json!({"choices": [{"finish_reason": finish_reason}]}), json!("[DONE]")]);
        Self::events(&events)
    }

    pub fn text(text: &str) -> Self {
        Self::chat(&[json!({"content": text})], "stop")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Keeps the connection open until the client leaves, which is recorded as `closed`.
    pub fn then_stall(self) -> Self {
        Self { stalls: true, ..self }
    }
}

#[derive(Debug, Default)]
pub struct Seen {
    /// Such as `POST /v1/responses`.
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Mock {
    pub origin: String,
    pub url: String,
    seen: Receiver<Seen>,
}

impl Mock {
    /// Once the answers run out, requests get a 418.
    pub fn new(answers: impl Into<Vec<Answer>>) -> Self {
        let mut answers = answers.into().into_iter();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (sender, seen) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read(&stream) else { continue };
                let _ = sender.send(request);
                let answer =
                    answers.next().unwrap_or_else(|| Answer::error(418, "not in the script"));
                let head = format!(
                    "HTTP/1.1 {} X\r\nconnection: close\r\n{}\r\n",
                    answer.status, answer.headers
                );
                let _ = stream.write_all(&[head.as_bytes(), &answer.body].concat());
                if answer.stalls {
                    let _ = stream.read(&mut [0]);
                    let _ = sender.send(Seen { target: "closed".into(), ..Seen::default() });
                }
            }
        });
        Self { url: format!("{origin}/v1"), origin, seen }
    }

    pub fn next(&self) -> Seen {
        self.seen.recv_timeout(Duration::from_secs(30)).expect("another request")
    }

    /// The requests that have come and not been taken.
    pub fn rest(&self) -> Vec<Seen> {
        self.seen.try_iter().collect()
    }

    pub fn last(&self) -> Seen {
        self.rest().pop().expect("a request")
    }
}

fn read(stream: &TcpStream) -> io::Result<Seen> {
    let mut reader = BufReader::new(stream);
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let target = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?.replace(" HTTP/1.1", "");
    let pair = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: HashMap<_, _> = lines.filter_map(pair).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Seen { target, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}
