//! `whysh local-server`, the hidden command that looks after the local model.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;

use crate::provider::local::supervisor::supervise;

/// Long enough to span the pauses in one piece of work.
const IDLE_SECONDS: u64 = 600;

#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
    program: PathBuf,
    model: PathBuf,
    window: u64,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let idle = std::env::var("WHYSH_LOCAL_IDLE").ok().and_then(|seconds| seconds.parse().ok());
    let idle = Duration::from_secs(idle.unwrap_or(IDLE_SECONDS));
    supervise(&args.dir, &args.program, &args.model, args.window, idle)
        .with_context(|| format!("cannot run {}", args.program.display()))
}
