//! `whysh redact`: a streaming filter.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use crate::redact::{Custom, Redactor};

#[derive(clap::Args)]
pub struct Args {
    /// The file to read; standard input if left out or `-`
    file: Option<PathBuf>,
}

pub fn run(args: Args, custom: &Custom) -> anyhow::Result<()> {
    let mut redactor = Redactor::new(custom)?;
    let input: Box<dyn Read> = match args.file.filter(|path| path.as_os_str() != "-") {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    for line in BufReader::new(input).lines() {
        writeln!(io::stdout(), "{}", redactor.redact(&line?))?;
    }
    Ok(())
}
