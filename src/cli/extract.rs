//! `whysh extract`, hidden: the text of an attachment before redaction.

use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;

use anyhow::Context;

use crate::attach;

#[derive(clap::Args)]
pub struct Args {
    /// The file to read; standard input if left out
    file: Option<PathBuf>,
    /// Be the capped process that parses a document for its parent
    #[arg(long, conflicts_with = "file")]
    child: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.child {
        return Ok(attach::serve()?);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let attachment = match args.file {
        Some(path) => runtime.block_on(attach::read_file(&path))?,
        None => {
            let mut bytes = Vec::new();
            let mut input = io::stdin().take(attach::SIZE_LIMIT + 1);
            input.read_to_end(&mut bytes).context("cannot read standard input")?;
            runtime.block_on(attach::read_bytes("Standard input", bytes))?
        }
    };
    if attachment.more {
        eprintln!("Only the start is shown, of {} bytes in all.", attachment.bytes);
    }
    print(&attachment.text)
}

/// A reader that has gone, as after `| head`, is no failure.
pub(super) fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
