//! whysh wraps a shell, remembers what each command printed, and puts a model to work on that.

pub mod attach;
pub mod cli;
pub mod config;
pub mod health;
mod line;
pub mod provider;
pub mod redact;
