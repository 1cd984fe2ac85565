//! Subcommands.

mod classify;

use clap::{Parser, Subcommand};

use crate::risk::Classifier;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Rate a command's risk, without running it
    Classify(classify::Args),
}

pub fn run() -> anyhow::Result<()> {
    match Cli::parse().command {
        Command::Classify(args) => classify::run(args, &Classifier::new()),
    }
}
