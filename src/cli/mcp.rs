//! `whysh mcp`: an MCP server on standard input and output.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// How long a call may wait for the user and for its command
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    if io::stdin().is_terminal() {
        let advice = "whysh: an assistant such as an editor starts this; add `whysh mcp` to its MCP servers. Ctrl-D ends it.";
        writeln!(io::stderr(), "{advice}")?;
    }
    crate::mcp::server::serve(Duration::from_secs(args.timeout.into())).await
}
