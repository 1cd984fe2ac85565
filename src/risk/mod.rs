//! Rates a shell command: text, its shell and known facts in; a verdict with reasons out.
//!
//! `syntax` reads the text, `walk` visits every command in it, `rules` says what each program does, and
//! `languages` looks into the SQL, sed and awk that programs carry. Nothing here does I/O.
//! Whatever is not understood is never Read-only.

mod argument;
mod languages;
mod rules;
mod syntax;
mod verdict;
mod walk;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use rules::RuleError;
pub use verdict::{Impact, Reason, SimpleCommand, Tier, Verdict};

/// The shell that will run the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Bash,
    Zsh,
    Fish,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::Fish => "fish",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown shell {0:?}: expected bash, zsh or fish")]
pub struct UnknownDialect(String);

impl FromStr for Dialect {
    type Err = UnknownDialect;

    /// Takes a shell's name or path.
    fn from_str(shell: &str) -> Result<Self, Self::Err> {
        [Self::Bash, Self::Zsh, Self::Fish]
            .into_iter()
            .find(|dialect| dialect.name().eq_ignore_ascii_case(argument::base_name(shell)))
            .ok_or_else(|| UnknownDialect(shell.to_owned()))
    }
}

/// What is known about the shell and the machine. By default, nothing.
pub trait Facts {
    fn alias(&self, _word: &str) -> Option<&str> {
        None
    }

    /// A zsh alias that expands anywhere on the line.
    fn global_alias(&self, _word: &str) -> Option<&str> {
        None
    }

    fn is_function(&self, _word: &str) -> bool {
        false
    }

    /// Whether `!` will be replaced from the history, as it is at a prompt.
    fn expands_history(&self) -> bool {
        true
    }

    /// Whether `path` exists; `None` if unknown. It may be relative or start with `~/`.
    /// A path that ends in `/` asks for a directory.
    fn exists(&self, _path: &str) -> Option<bool> {
        None
    }
}

/// The built-in rules, and any that the user added.
#[derive(Default)]
pub struct Classifier {
    user_rules: rules::UserRules,
}

impl Classifier {
    /// Costs nothing: a program's rules are parsed when it is first seen.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule file, which can describe new programs and raise built-in verdicts, but not lower them.
    pub fn add_rules(&mut self, file_name: &str, text: &str) -> Result<(), RuleError> {
        self.user_rules.add(file_name, text)
    }

    pub fn classify(&self, command: &str, dialect: Dialect, facts: &dyn Facts) -> Verdict {
        walk::classify(command, dialect, facts, &self.user_rules)
    }
}
