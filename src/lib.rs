//! whysh wraps a shell, remembers what each command printed, and puts a model to work on that.

pub mod cli;
pub mod config;
pub mod provider;
pub mod redact;
pub mod risk;
