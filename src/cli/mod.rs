//! Subcommands.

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
}

pub fn run() -> anyhow::Result<()> {
    match Cli::parse().command {
        Command::Redact(args) => redact::run(args, &crate::redact::Custom::default()),
    }
}
