//! The model's tools. A mistake in a call is told to the model, so that it can try again.

use serde::Deserialize;
use serde_json::json;

use super::context::MAIN_BYTES;
use super::excerpt::{assemble, lines};
use super::{Agent, Event};
use crate::approval::{Origin, Proposal};
use crate::provider::{Tool, ToolCall};
use crate::redact::Redacted;
use crate::risk::Tier;

/// What the turn does after a call.
pub enum Next {
    Reply,
    /// Go through the other calls of this reply, but do not ask the model again.
    FinishCalls,
    Stop,
}

pub fn definitions() -> Vec<Tool> {
    let tool = |name: &str, description: &str, properties, required: &[&str]| Tool {
        name: name.into(),
        description: description.into(),
        parameters: json!({ "type": "object", "properties": properties, "required": required }),
    };
    vec![
        tool(
            "run_command",
            "Run one command in the user's shell, once they approve it. Gives its output and exit status.",
            crate::mcp::run_command_properties(),
            &["command", "reason", "risk"],
        ),
        tool(
            "read_output",
            "Read more of an earlier command's output, from a line on, or only the lines that hold a text.",
            json!({
                "id": { "type": "integer", "description": "The command's number" },
                "from_line": { "type": "integer" },
                "search": { "type": "string" },
            }),
            &["id"],
        ),
    ]
}

#[derive(Deserialize)]
struct RunCommand {
    command: String,
    reason: Option<String>,
    risk: Option<String>,
}

#[derive(Deserialize)]
struct ReadOutput {
    id: u64,
    from_line: Option<usize>,
    search: Option<String>,
}

/// Models spell tiers in many ways. A word that is not understood is not taken for harmless.
pub fn claimed_tier(word: Option<&str>) -> Tier {
    match word.map(|word| word.trim().to_lowercase()) {
        None => Tier::ReadOnly,
        Some(word) if word.starts_with("read") => Tier::ReadOnly,
        Some(word) if ["high", "critical", "danger"].iter().any(|sign| word.contains(sign)) => {
            Tier::High
        }
        Some(_) => Tier::Low,
    }
}

impl Agent {
    pub(super) async fn call_tool(&mut self, call: &ToolCall) -> anyhow::Result<(Redacted, Next)> {
        if let Some(result) = self.call_server(call).await {
            return Ok(result);
        }
        let is_offered = self.offered_tools().iter().any(|tool| tool.name == call.name);
        let mistake = match call.name.as_str() {
            "run_command" if is_offered => {
                match serde_json::from_str::<RunCommand>(&call.arguments) {
                    Ok(run) if run.command.trim().is_empty() => "The command is empty.".to_owned(),
                    Ok(RunCommand { command, reason, risk }) => {
                        let (reason, claimed) =
                            (reason.unwrap_or_default(), claimed_tier(risk.as_deref()));
                        return self
                            .step(Proposal { command, reason, claimed, origin: Origin::Model })
                            .await;
                    }
                    Err(error) => format!("The arguments are not valid: {error}."),
                }
            }
            "read_output" if is_offered => match serde_json::from_str(&call.arguments) {
                Ok(read) => return Ok((self.read_output(read), Next::Reply)),
                Err(error) => format!("The arguments are not valid: {error}."),
            },
            name => format!("There is no tool {name:?} now."),
        };
        Ok((self.redactor.redact(&mistake), Next::Reply))
    }

    fn read_output(&mut self, read: ReadOutput) -> Redacted {
        self.emit(Event::Activity(format!("Reading the output of command {}", read.id)));
        let Some(block) = self.blocks().into_iter().find(|block| block.id == read.id) else {
            return Redacted::literal("There is no such command.");
        };
        let output = self.output_of(&block, u64::MAX);
        page(&output, read.from_line, read.search.as_deref())
    }
}

/// As many lines as fit in one result, from `from_line` on, that hold `search`.
pub fn page(text: &Redacted, from_line: Option<usize>, search: Option<&str>) -> Redacted {
    const LINE_BYTES: usize = 2000;
    let (lines, search) = (lines(text.as_str()), search.unwrap_or_default().to_lowercase());
    let mut spent = 0;
    let pick = |(index, line): (usize, &std::ops::Range<usize>)| {
        let is_wanted = spent < MAIN_BYTES
            && index + 1 >= from_line.unwrap_or(1)
            && text.as_str()[line.clone()].to_lowercase().contains(&search);
        spent += usize::from(is_wanted)
            * (line.len().min(LINE_BYTES) + if search.is_empty() { 1 } else { 32 });
        is_wanted
    };
    let picked: Vec<_> = lines.iter().enumerate().map(pick).collect();
    assemble(text, &lines, &picked, LINE_BYTES)
}
