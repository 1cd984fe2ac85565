//! The Model Context Protocol, in both directions.
//!
//! As a client, whysh offers the tools of the user's servers to its model; a call needs an
//! `Approved`. As a server, it passes an outside assistant's requests to a wrapped shell, which
//! alone decides on them.

mod catalog;
mod connection;
mod form;
mod launch;
mod outgoing;
mod process;
mod request;
pub mod server;
mod servers;

use std::path::PathBuf;
use std::time::Duration;

pub use catalog::{Catalog, RemoteTool};
pub use connection::{Call, Connection, Signal};
pub use form::{Answers, Form, Kind, Question};
pub use outgoing::Outgoing;
pub use request::{Caller, Request, Wish, run_command_properties};
pub use servers::{Servers, probe};

use crate::text;

/// What went wrong with a server; each message follows its name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("needs the variable {0}, which is not set")]
    MissingVariable(String),
    #[error("cannot be started: {0}")]
    Unusable(String),
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("has ended; its log is {}", .0.display())]
    Ended(PathBuf),
    #[error("prints text that is not MCP on its standard output")]
    Rubbish,
    #[error("gave no answer in {}", text::duration(*.0))]
    Silent(Duration),
    #[error("answered with an error: {0}")]
    Refused(String),
    #[error("was not called, since the approval is for something else")]
    Unapproved,
}

/// A peer's words, with neither the room nor the line breaks to imitate whysh's own.
pub fn one_line(text: &str, characters: usize) -> String {
    text.split_whitespace()
        .flat_map(|word| [" ", word])
        .skip(1)
        .flat_map(str::chars)
        .take(characters)
        .collect()
}
