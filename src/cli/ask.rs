//! `whysh ask`: one answer on standard output.

use std::io::{self, IsTerminal, Write};

use super::plain::{Format, Plain};
use crate::config::ProviderFlags;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: ProviderFlags,
    /// Print the request instead of sending it
    #[arg(long)]
    dry_run: bool,
    /// Print the answer and any proposed commands as one JSON object
    #[arg(long)]
    json: bool,
    #[arg(required = true)]
    question: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let format = match args.json {
        true => Format::Json,
        false if io::stdout().is_terminal() => Format::Rendered,
        false => Format::Text,
    };
    let (mut plain, question) = (Plain::new(args.flags, format)?, args.question.join(" "));
    if args.dry_run {
        let request = plain.agent.preview(&question).await?;
        return Ok(writeln!(io::stdout(), "{}", crate::text::visible(&format!("{request:#}")))?);
    }
    plain.agent.require_model().await?;
    plain.turn(&question).await
}
