//! One line under examination, and the secrets marked in it.

use std::borrow::Cow;
use std::ops::Range;

use super::placeholder::Identity;

pub struct Secret {
    pub range: Range<usize>,
    pub kind: Cow<'static, str>,
    /// Set when the text is a part or an encoding of a secret rather than the secret itself.
    pub part_of: Option<Identity>,
}

pub struct Line<'a> {
    /// Without its line ending and escape sequences.
    pub text: &'a str,
    pub secrets: Vec<Secret>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, secrets: Vec::new() }
    }

    pub fn mark(&mut self, range: Range<usize>, kind: impl Into<Cow<'static, str>>) {
        self.add(Secret { range, kind: kind.into(), part_of: None });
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
