//! Collects reasons and sums them up as a verdict.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;

use crate::risk::verdict::Level;
use crate::risk::{Impact, Reason, SimpleCommand, Verdict};
use crate::text::is_hidden;

/// Quoted text longer than this is cut, so that a reason stays a line or two.
const MAX_CHARACTERS: usize = 240;

#[derive(Default)]
pub struct Findings {
    reasons: Vec<(Level, Reason)>,
    pub privileged: bool,
    pub remote: bool,
    pub aliases: Vec<(String, String)>,
    pub commands: Vec<SimpleCommand>,
    pub impacts: Vec<Impact>,
}

fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len().min(MAX_CHARACTERS));
    for (count, c) in text.chars().enumerate() {
        if count == MAX_CHARACTERS {
            shown.push('…');
            break;
        } else if c.is_control() || is_hidden(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

fn without_repeats<T: Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 1 {
        let mut seen = HashSet::new();
        let mut first = items.iter().map(|item| seen.insert(item)).collect::<Vec<_>>().into_iter();
        items.retain(|_| first.next() == Some(true));
    }
    items
}

impl Findings {
    pub fn note(&mut self, level: Level, rule: &str, text: &str, span: &Range<usize>) {
        let (rule, text) = (printable(rule), printable(text));
        self.reasons.push((level, Reason { tier: level.tier(), rule, text, span: span.clone() }));
    }

    pub fn count(&self) -> usize {
        self.reasons.len()
    }

    /// The highest level among the reasons after the first `count`.
    pub fn level_since(&self, count: usize) -> Level {
        self.reasons[count..].iter().map(|(level, _)| *level).max().unwrap_or(Level::Read)
    }

    pub fn into_verdict(mut self, whole: Range<usize>) -> Verdict {
        if self.reasons.is_empty() {
            self.note(Level::Read, "no command", "Runs no program.", &whole);
        }
        let level = self.level_since(0);
        self.reasons.sort_by_key(|(level, _)| Reverse(*level));
        Verdict {
            tier: level.tier(),
            reasons: without_repeats(self.reasons.into_iter().map(|(_, reason)| reason).collect()),
            routine: level <= Level::Low,
            privileged: self.privileged,
            remote: self.remote,
            aliases: without_repeats(self.aliases),
            commands: without_repeats(self.commands),
            impacts: without_repeats(self.impacts),
        }
    }
}
