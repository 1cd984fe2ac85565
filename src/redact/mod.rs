//! Text in; text without secrets out.

mod custom;
mod line;
mod placeholder;
mod redacted;

use std::sync::LazyLock;

pub use custom::{Custom, PatternError};
use line::Line;
pub use placeholder::{Finding, has_placeholder};
use placeholder::{Identity, Labels};
pub use redacted::Redacted;
use regex::Regex;

static COMMON: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
    [
        ("github-token", r"\b(gh[pousr]_\w{36,})"),
        ("api-key", r"\b(sk-[\w-]{20,})"),
        ("password", r"://[^/:@\s]*:([^\s@\[$]+)@"),
        ("token", r"Bearer ([\w.~+/=-]{8,})"),
        ("secret", r#"(?i)(?:password|secret|token|_key)"?(?:=|: )["']?([^\s"'\[$]{4,})"#),
    ]
    .map(|(kind, regex)| (kind, Regex::new(regex).expect("built-in rules compile")))
});

/// Removes secrets from the texts of one conversation.
pub struct Redactor {
    custom: custom::Compiled,
    known: Vec<(String, String)>,
    labels: Labels,
}

impl Redactor {
    pub fn new(custom: &Custom) -> Result<Self, PatternError> {
        Ok(Self {
            custom: custom::Compiled::new(custom)?,
            known: Vec::new(),
            labels: Labels::default(),
        })
    }

    pub fn set_custom(&mut self, custom: &Custom) -> Result<(), PatternError> {
        self.custom = custom::Compiled::new(custom)?;
        Ok(())
    }

    pub fn learn(&mut self, kind: &str, value: &str) {
        if value.len() >= 8 && self.known.iter().all(|(_, known)| known != value) {
            self.known.push((kind.to_owned(), value.to_owned()));
        }
    }

    pub fn learn_variable(&mut self, name: &str, value: &str) {
        if ["PASSWORD", "SECRET", "TOKEN", "_KEY"].iter().any(|word| name.ends_with(word)) {
            self.learn(&format!("${name}"), value);
        }
    }

    pub fn redact(&mut self, text: &str) -> Redacted {
        placeholder::find_all(text).for_each(|(_, finding)| self.labels.reserve(finding.number));
        let mut line = Line::new(text);
        for (kind, value) in &self.known {
            text.match_indices(value)
                .for_each(|(at, _)| line.mark(at..at + value.len(), kind.clone()));
        }
        for (kind, regex) in COMMON.iter() {
            regex
                .captures_iter(text)
                .filter_map(|groups| groups.get(1))
                .for_each(|value| line.mark(value.range(), *kind));
        }
        self.custom.find(&mut line);
        self.custom.apply_exceptions(&mut line);
        line.merge();
        let (mut out, mut done) = (String::new(), 0);
        for secret in line.secrets {
            out += &text[done..secret.range.start];
            done = secret.range.end;
            let identity = secret.part_of.unwrap_or(Identity::of(&text[secret.range]));
            out += self.labels.placeholder(identity, &secret.kind);
        }
        Redacted(out + &text[done..])
    }

    pub fn redact_output(&mut self, _command: &str, output: &str) -> Redacted {
        self.redact(output)
    }
}
