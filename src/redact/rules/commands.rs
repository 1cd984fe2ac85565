//! Programs that take a secret in a short flag, and commands that print one.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::look::Look;
use super::patterns::LazyRegex;
use super::{sections, words};

pub const FLAGS_TABLE: &str = include_str!("../../../rules/secrets/flags.txt");
pub const OUTPUTS_TABLE: &str = include_str!("../../../rules/secrets/outputs.txt");

#[derive(Clone, Copy)]
pub struct Program {
    /// Words of which one must come before the flag, if there are any.
    pub subcommands: &'static str,
    pub flags: &'static str,
}

pub fn programs() -> impl Iterator<Item = (&'static str, Program)> {
    sections(FLAGS_TABLE).flat_map(|section| {
        let program =
            Program { subcommands: section.field("after"), flags: section.field("flags") };
        section.title.split(' ').map(move |name| (name, program))
    })
}

/// How to read what some commands print.
pub struct Output {
    pub kind: &'static str,
    /// Each entry is a list of words that a command must all have.
    commands: Vec<&'static str>,
    /// Without one, a value alone on its line is the secret.
    pub regex: Option<LazyRegex>,
    pub needs: Look,
}

pub struct Outputs {
    rules: Vec<Output>,
    /// Words of commands that print what they are asked for.
    pub printing: HashSet<&'static str>,
    /// Words of commands that print names, digests or public material instead.
    pub describing: HashSet<&'static str>,
}

pub static OUTPUTS: LazyLock<Outputs> = LazyLock::new(|| {
    let rules = sections(OUTPUTS_TABLE).map(|section| Output {
        kind: section.title,
        commands: section.fields("when").flat_map(|list| list.split(", ")).collect(),
        regex: section.fields("match").next().map(LazyRegex::new),
        needs: Look::named(section.field("needs")),
    });
    Outputs {
        rules: rules.collect(),
        printing: words(OUTPUTS_TABLE, "printing").collect(),
        describing: words(OUTPUTS_TABLE, "describing").collect(),
    }
});

impl Outputs {
    pub fn rule_for(&self, words: &HashSet<&str>) -> Option<&Output> {
        let fits = |command: &&str| command.split(' ').all(|word| words.contains(word));
        self.rules.iter().find(|rule| rule.commands.iter().any(fits))
    }
}
