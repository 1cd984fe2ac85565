//! Secrets whose values are known, and the encodings in which they may turn up again.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::line::{CutShort, Line, Secret};
use super::needles::Needles;
use super::placeholder::Identity;
use super::text::{head, is_base64_byte, leading, trailing};

/// How many values are kept of those that were told, and how many of those that were found.
const CAPACITY: usize = 1024;
/// A shorter value would turn up by chance.
const SHORTEST: usize = 6;
/// A longer value is recognised by its start.
const LONGEST: usize = 2048;
/// A shorter value counts only as a word of its own.
const DISTINCT: usize = 10;
/// This much of a value gives it away even if the rest is cut off.
const TELLING_START: usize = 32;
const NEEDLE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From the settings or a variable. Secrets found in text never push these out.
    Told,
    Found,
}

struct Value {
    identity: Identity,
    kind: Cow<'static, str>,
    origin: Origin,
    /// The text itself, then its base64 forms.
    forms: Vec<String>,
}

#[derive(Default)]
pub struct Known {
    values: Vec<Value>,
    positions: HashMap<Identity, usize>,
    /// Each leads to a value and one of its forms.
    needles: Needles<(usize, usize)>,
}

impl Known {
    pub fn add(&mut self, text: &str, kind: Cow<'static, str>, origin: Origin) {
        let identity = Identity::of(text);
        if let Some(&position) = self.positions.get(&identity) {
            let value = &mut self.values[position];
            if origin == Origin::Told && value.origin == Origin::Found {
                (value.origin, value.kind) = (origin, kind);
            }
        } else if text.len() >= SHORTEST {
            if self.values.len() >= 2 * CAPACITY {
                self.forget_oldest();
            }
            self.index(Value { identity, kind, origin, forms: forms(head(text, LONGEST)) });
        }
    }

    fn index(&mut self, value: Value) {
        let position = self.values.len();
        for needle in escaped_starts(&value.forms[0]) {
            self.needles.insert(needle, (position, 0));
        }
        for (number, form) in value.forms.iter().enumerate().skip(1) {
            self.needles.insert(form.as_bytes()[..NEEDLE].to_vec(), (position, number));
        }
        self.positions.insert(value.identity, position);
        self.values.push(value);
    }

    fn forget_oldest(&mut self) {
        let old = std::mem::take(self);
        let (told, found): (Vec<_>, _) =
            old.values.into_iter().partition(|value| value.origin == Origin::Told);
        for (values, kept) in [(told, CAPACITY), (found, CAPACITY / 2)] {
            let dropped = values.len().saturating_sub(kept);
            values.into_iter().skip(dropped).for_each(|value| self.index(value));
        }
    }

    /// The kind under which this very value is known.
    pub fn kind_of(&self, identity: Identity) -> Option<&str> {
        self.positions.get(&identity).map(|&position| &*self.values[position].kind)
    }

    /// The secrets that the line already has must be in order.
    pub fn find(&self, line: &mut Line) {
        if !self.values.is_empty() {
            let marked = line.secrets.len();
            self.needles.find(line.text, |at, &(value, form)| {
                // Thousands of tokens may share a start; one that is already marked needs no comparing.
                let next = line.secrets[..marked]
                    .partition_point(|secret| secret.range.end < at + TELLING_START);
                let is_marked = next < marked && line.secrets[next].range.start <= at;
                if !is_marked && !line.is_covered(at) && line.text.is_char_boundary(at) {
                    self.values[value].confirm(form, at, line);
                }
            });
        }
    }
}

impl Value {
    fn confirm(&self, form: usize, at: usize, line: &mut Line) {
        let (wanted, text) = (&self.forms[form], line.text);
        let (matched, length) = common_start(wanted, &text[at..]);
        let (before, after) = (&text[..at], &text[at + length..]);
        let secret =
            |range| Secret { range, kind: self.kind.clone(), part_of: Some(self.identity) };
        let is_word = |c: char| c.is_ascii_alphanumeric();
        let is_truncated =
            matched >= DISTINCT && (after.starts_with("...") || after.starts_with('…'));
        if matched == wanted.len() && form > 0 {
            // The characters at either edge hold some bits of the secret too.
            let start = at - trailing(before, |byte| is_base64_byte(byte) && byte != b'=').len();
            line.add(secret(start..at + length + leading(after, is_base64_byte).0.len()));
        } else if matched == wanted.len() && matched + char::MAX_LEN_UTF8 > LONGEST {
            let more = leading(after, |byte| is_base64_byte(byte) || b"-_.".contains(&byte)).0;
            line.add(secret(at..at + length + more.len()));
        } else if matched == wanted.len() {
            let in_word =
                before.ends_with(is_word) && !before.ends_with("-p") || after.starts_with(is_word);
            if matched >= DISTINCT || !in_word {
                line.add(secret(at..at + length));
            }
        } else if after.is_empty() && matched >= NEEDLE {
            let rest = Some(wanted[matched..].to_owned());
            line.cut_short.get_or_insert(CutShort { head: secret(at..text.len()), rest });
        } else if is_truncated || form == 0 && matched >= TELLING_START {
            // It may be another secret with the same start, so it gets a placeholder of its own.
            line.mark(at..at + length, self.kind.clone());
        }
    }
}

/// Base64 depends on where in a group of three bytes the text starts, so there are three of each.
fn forms(text: &str) -> Vec<String> {
    let mut forms = vec![text.to_owned()];
    for (skip, engine) in (0..3).flat_map(|skip| [(skip, STANDARD_NO_PAD), (skip, URL_SAFE_NO_PAD)])
    {
        let bytes = &text.as_bytes()[skip..];
        let mut encoded = engine.encode(bytes);
        encoded.truncate(bytes.len() * 4 / 3);
        if encoded.len() >= 8 && !forms.contains(&encoded) {
            forms.push(encoded);
        }
    }
    forms
}

/// The first bytes of `text` as it is, URL-encoded and escaped, whichever characters an encoder picks.
fn escaped_starts(text: &str) -> Vec<Vec<u8>> {
    let mut starts = vec![String::new()];
    for c in text.chars().take(NEEDLE) {
        let mut spellings = vec![c.to_string()];
        if !c.is_ascii_alphanumeric() {
            spellings.extend(escapes(c));
        }
        let (full, short): (Vec<_>, Vec<_>) = starts.into_iter().partition(|s| s.len() >= NEEDLE);
        let longer =
            short.iter().flat_map(|start| spellings.iter().map(move |end| start.clone() + end));
        starts = longer.chain(full).collect();
    }
    let mut starts: Vec<_> =
        starts.iter().map(|s| s.as_bytes()[..NEEDLE].to_ascii_lowercase()).collect();
    starts.sort_unstable();
    starts.dedup();
    starts
}

/// The ways in which URLs, JSON, shells and XML write a character.
fn escapes(c: char) -> Vec<String> {
    let (mut percent, mut unicode) = (String::new(), String::new());
    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(percent, "%{byte:02x}");
    }
    for unit in c.encode_utf16(&mut [0; 2]) {
        let _ = write!(unicode, "\\u{unit:04x}");
    }
    let special = match c {
        ' ' => "+",
        '\t' => "\\t",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '"' => "&quot;",
        '\'' => "'\\''",
        _ => return vec![percent, unicode, format!("\\{c}")],
    };
    vec![percent, unicode, format!("\\{c}"), special.to_owned()]
}

/// How many bytes of `wanted` are at the start of `text`, escaped or not, and how many they take there.
fn common_start(wanted: &str, text: &str) -> (usize, usize) {
    let mut length = 0;
    for (matched, c) in wanted.char_indices() {
        let rest = &text[length..];
        let may_be_escaped = !c.is_ascii_alphanumeric()
            && rest.starts_with(['%', '\\', '&', '+', '\''])
            && !rest.starts_with(head(&wanted[matched..], 3));
        let is_here = |escape: &String| head(rest, escape.len()).eq_ignore_ascii_case(escape);
        match may_be_escaped.then(|| escapes(c).into_iter().find(is_here)).flatten() {
            Some(escape) => length += escape.len(),
            None if rest.starts_with(c) => length += c.len_utf8(),
            None => return (matched, length),
        }
    }
    (wanted.len(), length)
}
