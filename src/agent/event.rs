//! What the agent tells and asks the views.

use std::time::Duration;

use tokio::sync::oneshot::Sender;

use crate::approval::{Approved, Card, Decision};
use crate::capture::History;
use crate::mcp::{Answers, Form};
use crate::shell::{Outcome, Refusal};

pub enum Event {
    Entry(Entry),
    /// More of the answer that is streaming, or the start of a new one.
    Text(String),
    Reasoning(String),
    /// What the turn is waiting for.
    Activity(String),
    /// Why it is taking longer, such as a retry.
    Notice(String),
    /// News of the latest step.
    Step(StepState),
    /// Another conversation takes the place of this one.
    Replace(Vec<Entry>),
    Gauge(Gauge),
    /// No model is set up; the hotkey should offer that.
    OfferSetup,
    Decide(Box<Card>, Sender<Decision>),
    /// A server's questions; `None` declines them.
    Form(Form, Sender<Option<Answers>>),
    /// Bring the description of the shell up to date, if it is at a prompt.
    Describe(Sender<()>),
    Run(Start, Sender<Ended>),
    /// Make the output from this offset on private.
    Hide(u64, Sender<()>),
    /// The labels of what will go with the next question.
    Attached(Vec<String>),
    /// Answered with what the user types next.
    Ask(Sender<String>),
    Insert(String),
}

pub enum Start {
    Command(Approved),
    Keys(Approved),
    Wait(Duration),
}

#[derive(Clone, Copy)]
pub struct Ended {
    pub outcome: Outcome,
    pub block: Option<u64>,
}

impl Ended {
    pub const SILENT: Self = Self { outcome: Outcome::Refused(Refusal::Silent), block: None };

    /// The exit status and the time taken, if the shell has reported them.
    pub fn result(self, history: &History) -> Option<(i32, Duration)> {
        history
            .result_of(self.block)
            .filter(|_| matches!(self.outcome, Outcome::Ran { .. } | Outcome::Running))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// The label of something that went with the question.
    Attachment(String),
    Question(String),
    Answer {
        text: String,
        reasoning: String,
    },
    Step(Box<Step>),
    Note(Tone, String),
    /// How many secrets have been hidden so far in the turn.
    Lock(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Quiet,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub card: Card,
    /// Who said yes and why, once someone has.
    pub approval: Option<String>,
    pub state: StepState,
}

impl Step {
    pub fn new(card: Card) -> Self {
        Self { card, approval: None, state: StepState::Waiting }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepState {
    Waiting,
    Running {
        approval: String,
    },
    Done {
        status: Option<i32>,
        took: Option<Duration>,
        output: String,
    },
    /// It did not run, in a word or two: dismissed, inserted, forbidden.
    Closed(String),
    /// A new card takes its place.
    Replaced,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauge {
    pub model: String,
    pub context_tokens: u64,
    pub context_window: Option<u64>,
    pub used_tokens: u64,
    pub quota: Option<String>,
}

/// One possible argument of a slash command.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub value: String,
    pub detail: String,
}
