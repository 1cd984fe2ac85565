//! Writing, numbering and recognising placeholders such as `[REDACTED:github-token#1]`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const OPENING: &str = "[REDACTED:";
const MAX_KIND: usize = 64;
const MAX_DIGITS: usize = 9;
const MAX_LENGTH: usize = OPENING.len() + MAX_KIND + MAX_DIGITS + "#]".len();
/// A secret keeps its placeholder until at least this many others have been seen since.
const GENERATION: usize = 8192;

/// One secret that was removed. Equal findings stand for the same secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Finding<'a> {
    pub kind: &'a str,
    pub number: u32,
}

/// Stands for a secret's value without holding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u64);

impl Identity {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The placeholders handed out so far.
#[derive(Default)]
pub struct Labels {
    recent: HashMap<Identity, String>,
    older: HashMap<Identity, String>,
    last_number: u32,
}

impl Labels {
    pub fn placeholder(&mut self, secret: Identity, kind: &str) -> &str {
        if self.recent.len() >= GENERATION {
            self.older = mem::take(&mut self.recent);
        }
        self.recent.entry(secret).or_insert_with(|| {
            self.older.remove(&secret).unwrap_or_else(|| {
                self.last_number = self.last_number % (10u32.pow(MAX_DIGITS as u32) - 1) + 1;
                let tidy = |c| if is_kind_char(c) { c } else { '-' };
                let kind: String = kind.chars().take(MAX_KIND).map(tidy).collect();
                let kind = if kind.is_empty() { "secret" } else { &kind };
                format!("{OPENING}{kind}#{}]", self.last_number)
            })
        })
    }

    /// Keeps new numbers clear of one that is already in use.
    pub fn reserve(&mut self, number: u32) {
        self.last_number = self.last_number.max(number);
    }
}

fn is_kind_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '$' | '.')
}

/// The placeholder that `text` starts with, and its length.
fn parse(text: &str) -> Option<(usize, Finding<'_>)> {
    let rest = text.strip_prefix(OPENING)?;
    let (kind, rest) = rest.split_at(rest.find(|c| !is_kind_char(c))?);
    let rest = rest.strip_prefix('#')?;
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let rest = rest.strip_prefix(']')?;
    let fits = (1..=MAX_KIND).contains(&kind.len()) && digits.len() <= MAX_DIGITS;
    fits.then_some((text.len() - rest.len(), Finding { kind, number: digits.parse().ok()? }))
}

pub fn find_all(text: &str) -> impl Iterator<Item = (Range<usize>, Finding<'_>)> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(OPENING));
    FINDER
        .find_iter(text.as_bytes())
        .filter_map(|at| parse(&text[at..]).map(|(length, finding)| (at..at + length, finding)))
}

/// Where the placeholder that a cut at `at` would split begins.
pub fn start_of_enclosing(text: &str, at: usize) -> Option<usize> {
    let from = text.floor_char_boundary(at.saturating_sub(MAX_LENGTH));
    let start = from + text[from..at].rfind('[')?;
    parse(&text[start..]).filter(|(length, _)| start + length > at).map(|_| start)
}

/// Whether `text` holds a placeholder, even one that was quoted, escaped or URL-encoded, or that
/// lost its brackets, its number or its capitals. A search for the bare word does not count.
pub fn has_placeholder(text: &str) -> bool {
    const SPELLINGS: [(&str, [&str; 4]); 3] = [
        ("[", ["%5b", "\\u005b", "\\x5b", "&#91;"]),
        (":", ["%3a", "\\u003a", "\\x3a", "&#58;"]),
        ("#", ["%23", "\\u0023", "\\x23", "&#35;"]),
    ];
    let mut plain = text.to_ascii_lowercase();
    for (sign, spellings) in SPELLINGS {
        plain = spellings.iter().fold(plain, |text, spelling| text.replace(spelling, sign));
    }
    plain = plain.replace("%24", "$");
    plain.retain(|c| !matches!(c, '\\' | '\'' | '"' | '`' | ' '));
    plain.match_indices("redacted:").any(|(at, word)| {
        let rest = &plain[at + word.len()..];
        let after_kind = rest.trim_start_matches(is_kind_char);
        let numbered = after_kind
            .strip_prefix('#')
            .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()));
        after_kind.len() < rest.len() && (numbered || plain[..at].ends_with(['[', '<']))
    })
}
