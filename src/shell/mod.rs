//! Starts a shell with integration, follows its state, and types at its live prompt.

mod description;
mod exchange;
mod invocation;
mod launch;
mod reports;
mod session;

pub use description::{Description, Files};
pub use exchange::{Action, Exchange, Outcome, PRIVATE_KEY, Refusal, Status, runnable_form};
pub use launch::{Launch, Nesting};
pub use reports::{ReportReader, Reports};
pub use session::{Door, Session, SessionInfo};
