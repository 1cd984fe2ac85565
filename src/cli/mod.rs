//! Subcommands.

mod diagnose;
mod extract;
mod redact;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Copy a file or standard input to standard output, without its secrets
    Redact(redact::Args),
    /// Check the health of this host and of the current Kubernetes context
    Diagnose(diagnose::Args),
    #[command(hide = true)]
    Extract(extract::Args),
}

pub fn run() -> anyhow::Result<()> {
    match Cli::parse().command {
        Command::Redact(args) => redact::run(args, &crate::redact::Custom::default()),
        Command::Diagnose(args) => diagnose::run(args),
        Command::Extract(args) => extract::run(args),
    }
}
