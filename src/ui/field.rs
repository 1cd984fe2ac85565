//! A text field with the usual editing keys, which either view can draw.

use ratatui::text::Span;
use ratatui_textarea::{CursorMove, DataCursor, Key, TextArea};
use terminput::{KeyCode, KeyModifiers};

use super::wrap::{Layout, Lines};
use super::{Input, theme};

#[derive(Default)]
pub struct Field(TextArea<'static>);

impl Field {
    pub fn new(text: &str) -> Self {
        let mut area = TextArea::new(text.split('\n').map(String::from).collect());
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self(area)
    }

    pub fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_on_first_line(&self) -> bool {
        self.0.cursor().0 == 0
    }

    pub fn is_on_last_line(&self) -> bool {
        self.0.cursor().0 + 1 == self.0.lines().len()
    }

    /// Whether `input` ends the text. Alt-Enter, or Enter after a backslash, starts a new line.
    pub fn is_ended_by(&self, input: &Input) -> bool {
        let DataCursor(row, column) = self.0.cursor();
        let follows_backslash =
            column > 0 && self.0.lines()[row].chars().nth(column - 1) == Some('\\');
        input.bare() == Some(KeyCode::Enter) && !follows_backslash
    }

    pub fn edit(&mut self, input: &Input) {
        let (key, modifiers) = match *input {
            Input::Paste(ref text) => {
                self.0.insert_str(text);
                return;
            }
            Input::Ctrl('u') => {
                self.0.delete_line_by_head();
                return;
            }
            Input::Char(c) => (Key::Char(c), KeyModifiers::NONE),
            Input::Ctrl(c @ ('a' | 'b' | 'd' | 'e' | 'f' | 'k' | 'w')) => {
                (Key::Char(c), KeyModifiers::CTRL)
            }
            Input::Key(KeyCode::Enter, _) => return self.0.insert_newline(),
            Input::Key(code, modifiers) => match code {
                KeyCode::Char(c) => (Key::Char(c), modifiers),
                KeyCode::Backspace => (Key::Backspace, modifiers),
                KeyCode::Delete => (Key::Delete, modifiers),
                KeyCode::Left => (Key::Left, modifiers),
                KeyCode::Right => (Key::Right, modifiers),
                KeyCode::Up => (Key::Up, modifiers),
                KeyCode::Down => (Key::Down, modifiers),
                KeyCode::Home => (Key::Home, modifiers),
                KeyCode::End => (Key::End, modifiers),
                _ => return,
            },
            _ => return,
        };
        let (ctrl, alt) =
            (modifiers.contains(KeyModifiers::CTRL), modifiers.contains(KeyModifiers::ALT));
        self.0.input(ratatui_textarea::Input { key, ctrl, alt, shift: false });
    }

    /// At most `height` lines around the cursor, which is drawn if the field has the focus.
    pub fn lines(&self, layout: Layout, height: usize, focused: bool) -> Lines {
        let (layout, DataCursor(row, column)) = (Layout { soft: false, ..layout }, self.0.cursor());
        let (mut lines, mut cursor_line) = (Lines::new(), 0);
        for (index, line) in
            self.0.lines().iter().enumerate().skip(row.saturating_sub(height)).take(2 * height + 1)
        {
            if index != row {
                lines.extend(layout.code([Span::raw(line)]));
                continue;
            }
            let (before, rest) =
                line.split_at(line.char_indices().nth(column).map_or(line.len(), |(at, _)| at));
            let (under, after) = rest.split_at(rest.ceil_char_boundary(1));
            let cursor = Span::styled(
                if under.is_empty() { " " } else { under },
                if focused { theme::MARKED } else { theme::PLAIN },
            );
            cursor_line = lines.len() + layout.code([Span::raw(before), cursor.clone()]).len();
            lines.extend(layout.code([Span::raw(before), cursor, Span::raw(after)]));
        }
        lines.into_iter().skip(cursor_line.saturating_sub(height)).take(height).collect()
    }
}
