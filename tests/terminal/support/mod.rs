//! Scratch homes, terminals and scripted answers.

mod home;
mod sshd;
mod term;
mod tmux;

use std::time::{Duration, Instant};

pub use home::{Home, PROMPT, Shell, WHYSH, tool};
use serde_json::{Value, json};
pub use sshd::Sshd;
pub use term::Term;
pub use tmux::Tmux;

pub use crate::mock::{Answer, Mock, Seen};

pub const DEADLINE: Duration = Duration::from_secs(40);

pub fn calls(calls: &[(&str, Value)]) -> Answer {
    let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"index": index, "id": whysh::store::fresh_id(), "function": function})
    };
    Answer::chat(
        &[json!({"tool_calls": calls.iter().enumerate().map(call).collect::<Vec<_>>()})],
        "tool_calls",
    )
}

pub fn propose_all(commands: &[&str]) -> Answer {
    let call = |command: &&str| {
        ("run_command", json!({"command": command, "reason": "To see.", "risk": "read-only"}))
    };
    calls(&commands.iter().map(call).collect::<Vec<_>>())
}

pub fn propose(command: &str) -> Answer {
    propose_all(&[command])
}

impl Seen {
    pub fn messages(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().expect("a chat request");
        messages.iter().map(|message| message["content"].as_str().unwrap_or_default()).collect()
    }

    pub fn latest(&self) -> &str {
        self.messages().pop().unwrap()
    }

    pub fn all(&self) -> String {
        self.messages().join("\n")
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} in:\n{text}");
}

/// For what gives no event, such as a file appearing or tmux's screen changing.
#[track_caller]
pub fn eventually(mut check: impl FnMut() -> Result<(), String>) {
    let start = Instant::now();
    while let Err(why) = check() {
        assert!(start.elapsed() < DEADLINE, "{why}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn children_of(pid: i32) -> Vec<i32> {
    let list = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    list.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

pub fn is_alive(pid: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A made-up value in the shape of a GitHub token.
pub fn token(seed: u8) -> String {
    let letters = b"aB3dE5gH7jK9mN1pQ2sT4vW6yZ8";
    let letter = |at: usize| {
        char::from(letters[(at * at + at * 7 + usize::from(seed) * (at + 1)) % letters.len()])
    };
    format!("ghp_{}", (0..36).map(letter).collect::<String>())
}
