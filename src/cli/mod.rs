//! Subcommands.

use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
struct Cli {}

pub fn run() -> anyhow::Result<()> {
    Cli::parse();
    Ok(())
}
