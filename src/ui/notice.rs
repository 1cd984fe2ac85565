//! One line that tells the user something while the shell has the terminal.

use ratatui::text::Span;

use super::wrap::Layout;
use crate::capture::{Emulator, History};

const PROMPT_BYTES: u64 = 64 * 1024;

/// What to write. The line goes in above the prompt or the cursor's row, which moves down with the
/// cursor, so that a line editor finds all as it left it. A full-screen program loses its top row.
pub fn notice(text: &str, history: &History, prompt_at: Option<u64>) -> String {
    let size = history.size();
    let line = Layout { width: size.columns.into(), soft: false }.one_line([Span::raw(text)]);
    let line = format!("\x1b[0m\x1b[2K\x1b[7m{line}\x1b[0m");
    if history.modes().alternate_since.is_some() {
        return format!("\x1b7\x1b[H{line}\x1b8");
    }
    let mut prompt = Emulator::new(size, 0);
    prompt.feed(
        &history.tail(prompt_at.map_or(0, |at| history.end().saturating_sub(at).min(PROMPT_BYTES))),
    );
    let up = match prompt.term.grid().cursor.point.line.0 {
        0 => String::new(),
        rows => format!("\x1b[{rows}A"),
    };
    // Going down and up again scrolls, if the cursor is on the last row.
    format!("\x1bD\x1b[A\x1b7{up}\x1b[0m\x1b[L\r{line}\x1b8\x1b[B")
}
