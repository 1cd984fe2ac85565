//! Starts a shell with integration, follows its state, and types at its live prompt.

mod description;
mod exchange;
mod invocation;
mod launch;
mod reports;
mod session;
mod typing;

pub use description::{Description, Elsewhere, Files};
pub use exchange::{Action, Exchange, Outcome, PRIVATE_KEY, Refusal, Status, runnable_form};
pub use launch::{Launch, Nesting};
pub use reports::{ReportReader, Reports};
pub use session::{Door, Session, SessionInfo};
pub use typing::{command_keys, named_keys};

/// Integration for a shell that whysh did not start, such as one on another host.
pub fn remote_script(dialect: crate::risk::Dialect) -> &'static str {
    match dialect {
        crate::risk::Dialect::Fish => include_str!("../../shell-integration/remote.fish"),
        _ => include_str!("../../shell-integration/remote.sh"),
    }
}
