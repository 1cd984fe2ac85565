//! What the agent tells and asks the views.

use std::time::Duration;

use tokio::sync::oneshot::Sender;

use crate::approval::{Approved, Card, Decision};
use crate::mcp::{Answers, Form};
use crate::shell::Outcome;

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
    /// Answered when the command has ended, with the id of its block.
    Run(Approved, Sender<(Outcome, Option<u64>)>),
    Insert(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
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
