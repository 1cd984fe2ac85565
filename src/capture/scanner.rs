//! Takes this shell's private marks out of its output.
//!
//! Every other byte passes unchanged and in order, however the input is split. Only a few bytes
//! that may begin a mark are held back, and a mark that never ends cannot grow memory.

use memchr::memmem::Finder;

use super::Mark;

/// The longest mark that is kept whole, which bounds a command line and a question.
const MARK_BYTES: usize = 256 * 1024;
const BEL: u8 = 0x07;
const ESC: u8 = 0x1b;
const STRING_TERMINATOR: &[u8] = b"\x1b\\";

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Bytes(&'a [u8]),
    Mark(Mark),
}

pub struct Scanner {
    opening: Finder<'static>,
    /// How much of the opening the input so far ends with.
    matched: usize,
    /// How much of that has already been passed on by `flush`.
    flushed: usize,
    body: Option<Vec<u8>>,
}

impl Scanner {
    pub fn new(nonce: &str) -> Self {
        let opening = Finder::new(&format!("\x1b]133;whysh={nonce};")).into_owned();
        Self { opening, matched: 0, flushed: 0, body: None }
    }

    pub fn holds_bytes(&self) -> bool {
        self.matched > self.flushed
    }

    /// Gives up the held bytes when nothing follows them. A mark that they begin is still found.
    pub fn flush(&mut self) -> &[u8] {
        let held = self.flushed..self.matched;
        self.flushed = self.matched;
        &self.opening.needle()[held]
    }

    pub fn scan(&mut self, mut input: &[u8], mut emit: impl FnMut(Piece<'_>)) {
        let mut emit = |piece: Piece<'_>| {
            if piece != Piece::Bytes(&[]) {
                emit(piece);
            }
        };
        while !input.is_empty() {
            input = if self.body.is_some() {
                self.read_body(input, &mut emit)
            } else if self.matched > 0 {
                self.read_opening(input, &mut emit)
            } else {
                let start = self.find_opening(input);
                emit(Piece::Bytes(&input[..start]));
                self.read_opening(&input[start..], &mut emit)
            };
        }
    }

    /// Where a whole opening starts, or else one that the end of the input cuts short.
    fn find_opening(&self, input: &[u8]) -> usize {
        let opening = self.opening.needle();
        let cut_short = || {
            let tail = input.len().saturating_sub(opening.len());
            let start = tail + memchr::memrchr(ESC, &input[tail..])?;
            opening.starts_with(&input[start..]).then_some(start)
        };
        self.opening.find(input).or_else(cut_short).unwrap_or(input.len())
    }

    fn read_opening<'a>(&mut self, input: &'a [u8], emit: &mut impl FnMut(Piece<'_>)) -> &'a [u8] {
        let wanted = &self.opening.needle()[self.matched..];
        let same = wanted.iter().zip(input).take_while(|(a, b)| a == b).count();
        self.matched += same;
        if same == wanted.len() {
            if self.flushed > 0 {
                emit(Piece::Bytes(STRING_TERMINATOR));
            }
            self.body = Some(Vec::new());
        } else if same < input.len() {
            emit(Piece::Bytes(self.flush()));
        } else {
            return &[];
        }
        (self.matched, self.flushed) = (0, 0);
        &input[same..]
    }

    /// The scripts escape ESC and newline, so either one means that Ctrl-C cut the mark short.
    fn read_body<'a>(&mut self, input: &'a [u8], emit: &mut impl FnMut(Piece<'_>)) -> &'a [u8] {
        let mut body = self.body.take().unwrap_or_default();
        let end = memchr::memchr3(BEL, ESC, b'\n', input).unwrap_or(input.len());
        body.extend_from_slice(&input[..end.min(MARK_BYTES - body.len())]);
        match input.get(end) {
            None => self.body = Some(body),
            Some(&BEL) => {
                if body.len() == MARK_BYTES {
                    // Half a word could be half a secret.
                    body.truncate(memchr::memrchr(b' ', &body).unwrap_or(1));
                }
                if let Some(mark) = Mark::parse(&body) {
                    emit(Piece::Mark(mark));
                }
                return &input[end + 1..];
            }
            Some(_) => {}
        }
        &input[end..]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn scan<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> (Vec<u8>, Vec<(usize, Mark)>) {
        let mut scanner = Scanner::new("n0nce");
        let (mut bytes, mut marks) = (Vec::new(), Vec::new());
        for chunk in chunks {
            scanner.scan(chunk, |piece| match piece {
                Piece::Bytes(passed) => bytes.extend_from_slice(passed),
                Piece::Mark(mark) => marks.push((bytes.len(), mark)),
            });
        }
        bytes.extend_from_slice(scanner.flush());
        (bytes, marks)
    }

    #[test]
    fn takes_out_only_marks_with_the_nonce() {
        let forged = "\x1b]133;whysh=guess;Q;hi\x07\x1b]133;D;1\x07";
        let input = format!("a\x1b]133;whysh=n0nce;L;x%0Ay;%25\x07{forged}");
        let (bytes, marks) = scan([input.as_bytes()]);
        assert_eq!(bytes, format!("a{forged}").as_bytes());
        assert_eq!(marks, [(1, Mark::Line("x\ny;%".into()))]);
    }

    #[test]
    fn a_mark_cut_short_swallows_nothing_after_its_line() {
        let (bytes, marks) = scan([&b"\x1b]133;whysh=n0nce;L;ec\nnext"[..]]);
        assert_eq!((bytes.as_slice(), marks.len()), (&b"\nnext"[..], 0));
    }

    #[test]
    fn a_mark_is_found_after_its_start_was_flushed() {
        let mut scanner = Scanner::new("n0nce");
        scanner.scan(b"\x1b]13", |piece| panic!("passed {piece:?}"));
        assert_eq!(scanner.flush(), b"\x1b]13");
        let mut pieces = Vec::new();
        scanner.scan(b"3;whysh=n0nce;C\x07", |piece| pieces.push(format!("{piece:?}")));
        assert_eq!(pieces, ["Bytes([27, 92])", "Mark(Start(\"\"))"]);
    }

    #[test]
    fn an_endless_mark_is_bounded() {
        let mut scanner = Scanner::new("n0nce");
        scanner.scan(b"\x1b]133;whysh=n0nce;L;", |_| {});
        for _ in 0..100 {
            scanner.scan(&[b'x'; 65536], |piece| panic!("passed {piece:?}"));
        }
        assert_eq!(scanner.body.map(|body| body.len()), Some(MARK_BYTES));
    }

    fn fragments() -> impl Strategy<Value = Vec<u8>> {
        let known = ["\x1b]133;whysh=n0nce;", "\x1b]133;why", "\x1b", "\x07", "\n", "C", "L;a%0A"];
        let known = proptest::sample::select(known.to_vec()).prop_map(|text| text.into());
        let fragment = prop_oneof![3 => known, 1 => proptest::collection::vec(any::<u8>(), 0..6)];
        proptest::collection::vec(fragment, 0..14).prop_map(|parts: Vec<Vec<u8>>| parts.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]
        #[test]
        fn any_split_gives_the_same_result(input in fragments()) {
            let whole = scan([input.as_slice()]);
            prop_assert_eq!(&scan(input.chunks(1)), &whole);
            for at in 0..input.len() {
                prop_assert_eq!(&scan([&input[..at], &input[at..]]), &whole);
            }
            prop_assert_eq!(Finder::new("\x1b]133;whysh=n0nce;").find(&input).is_none(), whole.0 == input);
        }
    }
}
