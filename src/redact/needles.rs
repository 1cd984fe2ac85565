//! Finds many short strings in one pass, ignoring case.
//!
//! An Aho-Corasick automaton takes too long to build for a command that must finish in a few
//! milliseconds, and cannot grow as secrets are learned. This is a hash table of each needle's
//! first three bytes, with a bit for the fourth that rules out almost every position at once.

use std::borrow::Cow;

const SLOT_BITS: u32 = 14;
const SLOTS: usize = 1 << SLOT_BITS;
const FOLD_CASE: u32 = 0x2020_2020;
pub const SHORTEST: usize = 3;

pub struct Needles<T> {
    fourth_bytes: Box<[u32; SLOTS]>,
    /// The newest entry of each slot, counted from one.
    heads: Vec<u32>,
    entries: Vec<Entry<T>>,
}

struct Entry<T> {
    needle: Cow<'static, [u8]>,
    /// Its last byte, without case, which settles most comparisons.
    last: u8,
    payload: T,
    next: u32,
}

impl<T> Default for Needles<T> {
    fn default() -> Self {
        Self { fourth_bytes: Box::new([0; SLOTS]), heads: vec![0; SLOTS], entries: Vec::new() }
    }
}

fn slot_and_bit(bytes: [u8; 4]) -> (usize, u32) {
    // The factor's low byte is zero, which shifts the fourth byte out of the product.
    let hash = (u32::from_le_bytes(bytes) | FOLD_CASE).wrapping_mul(0x3779_B100);
    ((hash >> (32 - SLOT_BITS)) as usize, 1 << (bytes[3] & 31))
}

impl<T> Needles<T> {
    /// The needle must have at least [`SHORTEST`] bytes.
    pub fn insert(&mut self, needle: impl Into<Cow<'static, [u8]>>, payload: T) {
        let needle = needle.into();
        let fourth = needle.get(SHORTEST).copied();
        let (slot, bit) = slot_and_bit([needle[0], needle[1], needle[2], fourth.unwrap_or(0)]);
        self.fourth_bytes[slot] |= if fourth.is_some() { bit } else { u32::MAX };
        let last = needle[needle.len() - 1] | FOLD_CASE as u8;
        self.entries.push(Entry { needle, last, payload, next: self.heads[slot] });
        self.heads[slot] = self.entries.len() as u32;
    }

    /// Reports where each needle starts, from left to right.
    pub fn find(&self, text: &str, mut report: impl FnMut(usize, &T)) {
        let text = text.as_bytes();
        let mut from = 0;
        while let Some(skipped) = self.first_candidate(&text[from..]) {
            self.confirm(text, from + skipped, &mut report);
            from += skipped + 1;
        }
        if let Some(&[a, b, c]) = text.last_chunk()
            && self.fourth_bytes[slot_and_bit([a, b, c, 0]).0] == u32::MAX
        {
            self.confirm(text, text.len() - SHORTEST, &mut report);
        }
    }

    /// Kept out of line so that the hot loop has the registers to itself.
    #[inline(never)]
    fn first_candidate(&self, text: &[u8]) -> Option<usize> {
        let is_candidate = |window: &[u8; 4]| {
            let (slot, bit) = slot_and_bit(*window);
            self.fourth_bytes[slot] & bit != 0
        };
        let mut at = 0;
        // Eight positions at a time, which the compiler unrolls.
        while let Some(block) = text[at..].first_chunk::<11>() {
            if let Some(offset) = block.array_windows().position(is_candidate) {
                return Some(at + offset);
            }
            at += 8;
        }
        text[at..].array_windows().position(is_candidate).map(|offset| at + offset)
    }

    fn confirm(&self, text: &[u8], at: usize, report: &mut impl FnMut(usize, &T)) {
        let rest = &text[at..];
        let mut index = self.heads[slot_and_bit([rest[0], rest[1], rest[2], 0]).0];
        while index != 0 {
            let Entry { needle, last, payload, next } = &self.entries[index as usize - 1];
            if rest.get(needle.len() - 1).is_some_and(|byte| byte | FOLD_CASE as u8 == *last)
                && rest[..needle.len()].eq_ignore_ascii_case(needle)
            {
                report(at, payload);
            }
            index = *next;
        }
    }
}
