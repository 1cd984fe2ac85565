//! Redacts bytes as they arrive, in bounded memory.
//!
//! The output depends only on the bytes, never on how they were split into reads. A line comes out
//! when it is complete, except that rows of bare base64 wait for the line that tells what they are.

use std::mem;

use super::Redactor;
use super::detect::{Context, pem};
use super::line::Line;
use super::placeholder::Identity;
use super::plain::{self, Plain};

/// A longer line is examined in windows of this size.
pub const WINDOW: usize = 64 * 1024;
/// How much of a window is examined again with the next, so that no secret falls between them.
const OVERLAP: usize = 8 * 1024;
/// A secret that starts this soon after a cut may have its key before it, so the cut moves on.
const KEY_REACH: usize = 512;

pub struct Stream<'a> {
    redactor: &'a mut Redactor,
    context: Context,
    unfinished: Vec<u8>,
    held: Vec<Vec<u8>>,
    rows: pem::BareRows,
}

impl<'a> Stream<'a> {
    pub(super) fn new(redactor: &'a mut Redactor, context: Context) -> Self {
        let rows = pem::BareRows::default();
        Self { redactor, context, unfinished: Vec::new(), held: Vec::new(), rows }
    }

    /// Appends to `out` all that is ready.
    pub fn push(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) {
        while !bytes.is_empty() {
            let room = &bytes[..bytes.len().min(WINDOW - self.unfinished.len())];
            let newline = memchr::memchr(b'\n', room);
            let piece;
            (piece, bytes) = bytes.split_at(newline.map_or(room.len(), |at| at + 1));
            if newline.is_some() && self.unfinished.is_empty() {
                self.take_line(piece, out);
                continue;
            }
            let mut line = mem::take(&mut self.unfinished);
            line.extend_from_slice(piece);
            if newline.is_some() {
                self.take_line(&line, out);
                line.clear();
            } else if line.len() == WINDOW {
                self.release("", out);
                let done = self.write(&line, Plain::new(&line), WINDOW - OVERLAP, out);
                line.drain(..done);
            }
            self.unfinished = line;
        }
    }

    /// Appends to `out` all that was held back.
    pub fn finish(mut self, out: &mut Vec<u8>) {
        let line = mem::take(&mut self.unfinished);
        self.take_line(&line, out);
        self.release("", out);
    }

    fn take_line(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        let plain = Plain::new(raw);
        if self.context.wants_bare_rows() && self.rows.accepts(&plain.text) {
            self.held.push(raw.to_vec());
        } else {
            self.release(&plain.text, out);
            self.write(raw, plain, raw.len(), out);
        }
    }

    fn release(&mut self, next_line: &str, out: &mut Vec<u8>) {
        if !self.held.is_empty() {
            self.context.expect_rows(mem::take(&mut self.rows), next_line);
            for raw in mem::take(&mut self.held) {
                self.write(&raw, Plain::new(&raw), raw.len(), out);
            }
        }
    }

    /// Writes `raw` at least as far as `cut`, and returns how far that was.
    fn write(&mut self, raw: &[u8], mut plain: Plain, cut: usize, out: &mut Vec<u8>) -> usize {
        let placeholders = plain.hide_placeholders(|number| self.redactor.labels.reserve(number));
        let mut line = Line::new(&plain.text);
        self.redactor.examine(&mut self.context, &mut line, &placeholders);
        let (mut done, mut end) = (0, cut);
        for secret in &line.secrets {
            let range = plain.raw_range(&secret.range);
            if range.start >= cut + KEY_REACH {
                break;
            }
            let identity =
                secret.part_of.unwrap_or_else(|| Identity::of(&line.text[secret.range.clone()]));
            out.extend_from_slice(&raw[done..range.start]);
            out.extend_from_slice(self.redactor.placeholder(identity, &secret.kind).as_bytes());
            plain::copy_sequences(&raw[range.clone()], out);
            (done, end) = (range.end, end.max(range.end));
        }
        let whole = placeholders.iter().map(|range| plain.raw_range(range));
        end =
            whole.filter(|range| range.contains(&end)).map(|range| range.end).next().unwrap_or(end);
        out.extend_from_slice(&raw[done..end]);
        end
    }
}
