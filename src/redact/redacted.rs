//! Text that is safe to send or store.

use std::fmt;
use std::ops::Range;

use super::placeholder::{self, Finding};

/// Text that has been through redaction, or that whysh wrote itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(transparent)]
pub struct Redacted(pub(super) String);

impl Redacted {
    /// Words that are compiled into whysh cannot hold a user's secret.
    pub fn literal(text: &'static str) -> Self {
        Self(text.to_owned())
    }

    pub fn number(number: i64) -> Self {
        Self(number.to_string())
    }

    /// Puts `parts`, in order, in place of each `{}` of `template`.
    pub fn fill(template: &'static str, parts: &[&Redacted]) -> Self {
        let parts = parts.iter().map(|part| part.as_str()).chain([""]);
        Self(template.split("{}").zip(parts).flat_map(|(words, part)| [words, part]).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, other: &Redacted) {
        self.0.push_str(&other.0);
    }

    pub fn push_literal(&mut self, text: &'static str) {
        self.0.push_str(text);
    }

    /// A range of bytes. An end that is out of bounds, or inside a character or a placeholder,
    /// moves back to where that begins, so neighbouring slices still add up to the whole.
    pub fn slice(&self, range: Range<usize>) -> Redacted {
        let settle = |at: usize| {
            let at = self.0.floor_char_boundary(at);
            placeholder::start_of_enclosing(&self.0, at).unwrap_or(at)
        };
        let end = settle(range.end);
        Self(self.0[settle(range.start).min(end)..end].to_owned())
    }

    /// One item for each placeholder in the text, repeats included.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        placeholder::find_all(&self.0).map(|(_, finding)| finding)
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
