//! Secrets that a hard line break splits.

use std::borrow::Cow;

use crate::redact::line::{CutShort, Line, Secret};
use crate::redact::placeholder::Identity;
use crate::redact::rules::look::Look;
use crate::redact::text::{
    has_lowercase, is_base64_byte, is_hex, is_name_byte, leading, range_in, tail, trailing,
};

/// Nothing wraps text at fewer columns.
const NARROWEST: usize = 30;
/// From this width on, even a short scrap after a secret is taken for its end.
const USUAL_WIDTH: usize = 72;
/// A shorter head is mostly the vendor's prefix.
const TELLING_HEAD: usize = 12;

#[derive(Default)]
pub struct Wrap(Option<Open>);

/// A secret that reached the end of the previous line.
struct Open {
    identity: Identity,
    kind: Cow<'static, str>,
    rest: Option<String>,
    is_incomplete: bool,
    is_hex: bool,
    width: usize,
}

fn is_token_byte(byte: u8) -> bool {
    is_base64_byte(byte) || is_name_byte(byte) || byte == b'%'
}

impl Wrap {
    pub fn join(&mut self, line: &mut Line) {
        let text = line.text;
        if let Some(open) = self.0.take()
            && let Some(part) = open.continuation(text.trim_start())
        {
            let secret =
                |range| Secret { range, kind: open.kind.clone(), part_of: Some(open.identity) };
            line.add(secret(range_in(text, part)));
            if let Some(rest) = open.rest.as_ref().filter(|rest| rest.len() > part.len()) {
                let rest = Some(rest[part.len()..].to_owned());
                line.cut_short = Some(CutShort { head: secret(range_in(text, part)), rest });
            } else if open.rest.is_some() || text.len() < open.width.min(USUAL_WIDTH) {
                return;
            }
        }
        let last = line.secrets.iter().find(|secret| secret.range.end == text.len());
        if let Some(CutShort { head, rest }) = line.cut_short.take() {
            let open = Open { rest, is_incomplete: true, ..Open::new(last.unwrap_or(&head), text) };
            self.0 = Some(open);
            let start = &text[head.range.clone()];
            let is_generated = |length| {
                start.len() >= length && Look::of_characters(tail(start, length)) > Look::Plain
            };
            if is_generated(TELLING_HEAD) || is_generated(3 * TELLING_HEAD) {
                line.add(head);
            }
        } else if text.len() >= NARROWEST {
            self.0 = last.map(|secret| Open::new(secret, text));
        }
    }
}

impl Open {
    fn new(secret: &Secret, text: &str) -> Self {
        let value = &text[secret.range.clone()];
        Self {
            identity: secret.part_of.unwrap_or_else(|| Identity::of(value)),
            kind: secret.kind.clone(),
            rest: None,
            is_incomplete: false,
            is_hex: is_hex(trailing(value, |byte| byte.is_ascii_alphanumeric())),
            width: text.len(),
        }
    }

    fn continuation<'a>(&self, text: &'a str) -> Option<&'a str> {
        if let Some(rest) = &self.rest {
            let is_middle = text.len() >= TELLING_HEAD && rest.starts_with(text);
            return text.get(..rest.len().min(text.len())).filter(|part| is_middle || part == rest);
        }
        let (run, after) = leading(text, is_token_byte);
        let is_assignment = run.trim_end_matches('=').contains('=')
            || run.ends_with('=') && run.contains('_') && !has_lowercase(run)
            || after.starts_with([':', '(', '@'])
            || run.ends_with('=') && after.starts_with(['"', '\'']) && after.len() > 2;
        let is_digest = run.len() >= TELLING_HEAD && is_hex(run) && !self.is_hex;
        let is_scrap = (self.is_incomplete || self.width >= USUAL_WIDTH && after.len() <= 2)
            && !run.contains(['.', '/'])
            && !run.starts_with('-')
            && !after.starts_with(" =");
        let needs = if is_scrap { Look::Mixed } else { Look::Random };
        let fits = self.is_incomplete || run.len() <= self.width;
        let look = if run.len() > 2 * TELLING_HEAD && !run.contains('.') {
            Look::of_characters
        } else {
            Look::of
        };
        (fits && !is_assignment && !is_digest && look(run) >= needs).then_some(run)
    }
}
