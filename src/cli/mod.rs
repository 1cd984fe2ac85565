//! Subcommands.

mod local;
mod setup;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Choose who answers, and try it
    Setup(Box<setup::Args>),
    #[command(hide = true)]
    LocalServer(local::Args),
}

pub fn run() -> anyhow::Result<()> {
    match Cli::parse().command {
        Command::Setup(args) => setup::run(*args),
        Command::LocalServer(args) => local::run(args),
    }
}
