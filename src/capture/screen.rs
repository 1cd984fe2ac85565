//! The screen as it is now, worked out from raw history when someone asks.

use super::{Emulator, History, Size};

/// Replay starts this far ahead of what must be right: many screenfuls of scrolling output.
const LEAD_BYTES: u64 = 128 * 1024;
/// Of kitty, iTerm2 and sixel images.
const IMAGE_OPENINGS: [&[u8]; 5] =
    [b"\x1b_G", b"\x1b]1337;File", b"\x1bPq", b"\x1bP0;", b"\x1bP9;"];

pub struct Screen {
    pub emulator: Emulator,
    /// The part of the stream that the emulator has been fed.
    fed: std::ops::Range<u64>,
    /// An offset soon after the last image, which no cell records.
    image_before: u64,
}

impl Default for Screen {
    fn default() -> Self {
        Self { emulator: Emulator::new(Size::new(0, 0), 0), fed: 0..0, image_before: 0 }
    }
}

impl Screen {
    /// A full-screen program is replayed from where it took the screen. One that outlives the
    /// history stays exact as long as this is called before unseen output is dropped.
    pub fn catch_up(&mut self, history: &History) {
        let alternate_since = history.modes().alternate_since;
        let needed = alternate_since.unwrap_or(history.end());
        let start = needed.saturating_sub(LEAD_BYTES).max(history.ring.start());
        if self.fed.end < start {
            // Skip to a byte that cannot be in the middle of a sequence.
            let lead = history.ring.read(start..start + 4096);
            let start = start + memchr::memchr2(b'\n', 0x1b, &lead).unwrap_or(0) as u64;
            *self = Self { fed: start..start, ..Self::default() };
            if alternate_since.is_some_and(|since| since < start) {
                self.emulator.feed(b"\x1b[?1049h");
            }
        }
        for (size, part) in history.sized(self.fed.end..history.end()) {
            self.emulator.resize(size);
            let bytes = history.ring.read(part.clone());
            if IMAGE_OPENINGS.iter().any(|opening| memchr::memmem::find(&bytes, opening).is_some())
            {
                self.image_before = part.end;
            }
            self.emulator.feed(&bytes);
        }
        self.fed.end = history.end();
    }

    /// Whether every cell of a full-screen program is known.
    pub fn is_exact(&self, history: &History) -> bool {
        history
            .modes()
            .alternate_since
            .is_none_or(|since| self.fed.start <= since && self.image_before <= since)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SIZE: Size = Size { rows: 6, columns: 20 };
    const CAPACITY: usize = 2048;
    const DRAWING: &str = "(\x1b\\[[1-6];1?[1-9]H|\x1b\\[[0-2]?[JKLMP@]|\x1b\\[3[1-7]m|\x1b\\[m\
        |\x1b\\[2;5r|\x1b\\[r|\x1b7|\x1b8|\r\n|[a-z構 ]{1,12}){1,12}";

    fn assert_same(screen: &Screen, everything: &Emulator) {
        let cells = |emulator: &Emulator| -> Vec<_> {
            emulator.term.grid().display_iter().map(|cell| cell.cell.clone()).collect()
        };
        assert_eq!(screen.emulator.text(), everything.text());
        assert_eq!(cells(&screen.emulator), cells(everything));
        assert_eq!(screen.emulator.term.grid().cursor.point, everything.term.grid().cursor.point);
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]
        #[test]
        fn matches_an_emulator_fed_everything(
            lines in proptest::collection::vec("(\x1b\\[3[1-7]m[a-z]{1,9}\x1b\\[m|[a-z構 ]{1,30})\r\n", 0..300),
            drawing in proptest::collection::vec(DRAWING, 0..200),
        ) {
            let mut history = History::new(CAPACITY, SIZE);
            let (mut screen, mut everything) = (Screen::default(), Emulator::new(SIZE, 0));
            let mut print = |history: &mut History, text: &str| {
                history.push(text.as_bytes());
                everything.feed(text.as_bytes());
            };
            print(&mut history, &lines.concat());
            if !drawing.is_empty() {
                print(&mut history, "\x1b[?1049h");
            }
            let mut caught_up = history.end();
            for text in &drawing {
                print(&mut history, text);
                if history.end() - caught_up > CAPACITY as u64 / 2 {
                    screen.catch_up(&history);
                    caught_up = history.end();
                }
            }
            screen.catch_up(&history);
            prop_assert!(screen.is_exact(&history));
            assert_same(&screen, &everything);
        }
    }

    #[test]
    fn knows_when_a_program_has_outrun_it() {
        let (mut history, mut screen) = (History::new(CAPACITY, SIZE), Screen::default());
        history.push(b"\x1b[?1049h");
        history.push("\x1b[Hframe".repeat(CAPACITY).as_bytes());
        screen.catch_up(&history);
        assert!(screen.emulator.on_alternate_screen() && !screen.is_exact(&history));
    }
}
