//! What a name such as `DB_PASSWORD` or `apiKey` says about the value beside it.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::look::{Look, is_extension, split_words};
use super::{Section, sections, words};
use crate::redact::text::{is_digits, range_in};

const TABLE: &str = include_str!("../../../rules/secrets/keys.txt");
pub const LONGEST_NAME: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Often names something else: `key`, `auth`.
    Possible,
    /// Sometimes names something else: `token`, `secret`.
    Likely,
    /// `password`, `api_key`.
    Sure,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub strength: Strength,
    pub kind: &'static str,
    /// Whether the name ends with the telling word, as `db_password` does and `token_cache` not.
    pub is_exact: bool,
}

struct Words {
    telling: HashMap<&'static str, Key>,
    endings: Vec<&'static str>,
    neutral: HashSet<&'static str>,
    harmless: HashSet<&'static str>,
    harmless_after: HashSet<&'static str>,
    identifying: HashSet<&'static str>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| Words {
    telling: telling_words().collect(),
    endings: words(TABLE, "endings").collect(),
    neutral: words(TABLE, "neutral").collect(),
    harmless: words(TABLE, "harmless").collect(),
    harmless_after: words(TABLE, "harmless after").collect(),
    identifying: words(TABLE, "identifying").collect(),
});

pub fn telling_words() -> impl Iterator<Item = (&'static str, Key)> {
    let key_of = |section: Section| {
        let (strength, kind) = match section.title.split_once(' ')? {
            ("sure", kind) => (Strength::Sure, kind),
            ("likely", kind) => (Strength::Likely, kind),
            ("possible", kind) => (Strength::Possible, kind),
            _ => return None,
        };
        Some(section.words().map(move |word| (word, Key { strength, kind, is_exact: true })))
    };
    sections(TABLE).filter_map(key_of).flatten()
}

pub fn needles() -> impl Iterator<Item = &'static str> {
    words(TABLE, "needles")
}

pub fn alerts() -> impl Iterator<Item = &'static str> {
    words(TABLE, "alerts")
}

/// Whether a label says that its value is an identifier, a digest or public.
pub fn names_something_else(label: &str) -> bool {
    let words: Vec<_> = split_words(label).map(str::to_ascii_lowercase).collect();
    let is_harmless = |word: &String| {
        WORDS.harmless_after.contains(word.as_str()) || WORDS.identifying.contains(word.as_str())
    };
    let is_excused = || {
        words.iter().any(|word| telling(word, word).is_some())
            && Key::of(label).is_none_or(|key| key.strength == Strength::Possible)
    };
    words.iter().rev().take(2).any(is_harmless) || is_excused()
}

impl Key {
    pub fn of(name: &str) -> Option<Self> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        let lower = name.to_ascii_lowercase();
        let words: Vec<&str> = split_words(name)
            .filter(|word| !is_digits(word))
            .map(|word| &lower[range_in(name, word)])
            .collect();
        if WORDS.harmless.contains(words.concat().as_str()) {
            return None;
        }
        let mut is_exact = true;
        for (index, &word) in words.iter().enumerate().rev() {
            let previous = index.checked_sub(1).map_or("", |index| words[index]);
            let pair = [previous, word].concat();
            if let Some(key) = telling(&pair, word) {
                let is_excused = [word, &pair].iter().any(|word| WORDS.harmless.contains(word));
                let is_chance = name.len() >= 20 && Look::of_characters(name) == Look::Random;
                let key = if is_exact { key } else { Key { is_exact, ..key.weakened() } };
                return (!is_excused && !is_chance).then_some(key);
            }
            let is_file = is_extension(word) && name.contains('.');
            if is_file || WORDS.harmless_after.contains(word) {
                return None;
            }
            is_exact &= word.len() == 1 || WORDS.neutral.contains(word);
        }
        None
    }

    pub fn weakened(self) -> Self {
        let is_sure = self.strength == Strength::Sure;
        Self { strength: if is_sure { Strength::Likely } else { Strength::Possible }, ..self }
    }

    /// The least that a value must look like when it is plainly assigned to this key.
    pub fn needs(self) -> Look {
        match self.strength {
            Strength::Sure => Look::Plain,
            Strength::Likely => Look::Mixed,
            Strength::Possible => Look::Random,
        }
    }
}

/// Tries two words as one, then the last alone, then its ending, as in `PGPASSWORD`.
fn telling(pair: &str, word: &str) -> Option<Key> {
    let get = |word: &str| WORDS.telling.get(word).copied();
    get(pair).or_else(|| get(word)).or_else(|| {
        let ending = WORDS.endings.iter().filter(|ending| word.ends_with(**ending));
        get(ending.max_by_key(|ending| ending.len())?)
    })
}
