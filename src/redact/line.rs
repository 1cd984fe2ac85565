//! One line under examination, and the secrets marked in it.

use std::borrow::Cow;
use std::ops::Range;

use super::placeholder::Identity;
use super::text::range_in;

pub struct Secret {
    pub range: Range<usize>,
    pub kind: Cow<'static, str>,
    /// Set when the text is a part or an encoding of a secret rather than the secret itself.
    pub part_of: Option<Identity>,
}

pub struct CutShort {
    pub head: Secret,
    /// The rest of the secret, where it is known.
    pub rest: Option<String>,
}

pub struct Line<'a> {
    /// Without its line ending and escape sequences.
    pub text: &'a str,
    pub secrets: Vec<Secret>,
    /// Set when the line ends in the first part of something that may go on in the next.
    pub cut_short: Option<CutShort>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, secrets: Vec::new(), cut_short: None }
    }

    pub fn mark(&mut self, range: Range<usize>, kind: impl Into<Cow<'static, str>>) {
        self.add(Secret { range, kind: kind.into(), part_of: None });
    }

    /// Marks a slice of this line's text.
    pub fn mark_part(&mut self, part: &str, kind: &'static str) {
        self.mark(range_in(self.text, part), kind);
    }

    /// Whether the secret marked last covers `at`, so that there is nothing more to find there.
    pub fn is_covered(&self, at: usize) -> bool {
        self.secrets.last().is_some_and(|secret| secret.range.start < at && at < secret.range.end)
    }

    /// Takes `holes`, which are in order, out of the secrets, which must have been merged.
    pub fn spare(&mut self, holes: &[Range<usize>]) {
        for mut secret in std::mem::take(&mut self.secrets) {
            let first = holes.partition_point(|hole| hole.end <= secret.range.start);
            for hole in holes[first..].iter().take_while(|hole| hole.start < secret.range.end) {
                self.mark(secret.range.start..hole.start, secret.kind.clone());
                secret.range.start = hole.end;
            }
            self.add(secret);
        }
    }

    pub fn add(&mut self, secret: Secret) {
        if self.text.get(secret.range.clone()).is_some_and(|value| !value.is_empty()) {
            self.secrets.push(secret);
        }
    }

    /// Puts the secrets in order and joins those that overlap. Of two with the same range, the
    /// one marked first names the kind.
    pub fn merge(&mut self) {
        self.secrets.sort_by_key(|secret| (secret.range.start, usize::MAX - secret.range.end));
        self.secrets.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps && next.range.end > kept.range.end {
                kept.range.end = next.range.end;
                kept.part_of = None;
            }
            overlaps
        });
    }
}
