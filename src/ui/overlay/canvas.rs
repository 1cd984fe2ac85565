//! Frames of the overlay: the covered screen behind the panel, and only what changed as bytes.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi;
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};

use super::Panel;
use crate::capture::Emulator;
use crate::capture::paint::symbol;
use crate::ui::Scene;

const MODIFIERS: [(Flags, Modifier); 7] = [
    (Flags::BOLD, Modifier::BOLD),
    (Flags::DIM, Modifier::DIM),
    (Flags::ITALIC, Modifier::ITALIC),
    (Flags::ALL_UNDERLINES, Modifier::UNDERLINED),
    (Flags::INVERSE, Modifier::REVERSED),
    (Flags::HIDDEN, Modifier::HIDDEN),
    (Flags::STRIKEOUT, Modifier::CROSSED_OUT),
];
const LARGEST: u16 = 1000;

#[derive(Default)]
pub struct Canvas {
    shown: Buffer,
}

impl Canvas {
    pub fn draw(&mut self, panel: &mut Panel, scene: &Scene, behind: &Emulator) -> Vec<u8> {
        let area = Rect::new(0, 0, scene.size.columns.min(LARGEST), scene.size.rows.min(LARGEST));
        let mut frame = Buffer::empty(area);
        let top = panel.draw(scene, &mut frame);
        copy_screen(behind, top, &mut frame);
        let mut bytes = Vec::new();
        if self.shown.area != area {
            bytes.extend(
                (1..=area.height).flat_map(|row| format!("\x1b[{row};1H\x1b[2K").into_bytes()),
            );
            self.shown = Buffer::empty(area);
        }
        let changes = self.shown.diff(&frame);
        if !changes.is_empty() {
            let _ = CrosstermBackend::new(&mut bytes).draw(changes.into_iter());
        }
        self.shown = frame;
        if bytes.is_empty() {
            bytes
        } else {
            [b"\x1b[?2026h", bytes.as_slice(), b"\x1b[?2026l"].concat()
        }
    }

    /// The last frame's text.
    #[cfg(test)]
    pub fn text(&self) -> String {
        let rows = self.shown.content.chunks(self.shown.area.width.into());
        let row = |cells: &[ratatui::buffer::Cell]| {
            cells.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned()
        };
        rows.map(row).collect::<Vec<_>>().join("\n")
    }
}

/// A scrolling screen moves up so that its last lines stay in view; a full-screen program stays put.
fn copy_screen(behind: &Emulator, rows: u16, frame: &mut Buffer) {
    let grid = behind.term.grid();
    let first = if behind.on_alternate_screen() {
        0
    } else {
        (grid.cursor.point.line.0 + 1 - i32::from(rows)).max(0)
    };
    for (y, row) in (0..rows).zip(first..grid.screen_lines() as i32) {
        for x in 0..frame.area.width.min(grid.columns() as u16) {
            let cell = &grid[Line(row)][Column(x.into())];
            let modifiers = MODIFIERS.iter().filter(|(flag, _)| cell.flags.intersects(*flag));
            let style = Style::new().fg(colour(cell.fg)).bg(colour(cell.bg));
            frame[(x, y)]
                .set_symbol(&symbol(cell))
                .set_style(modifiers.fold(style, |style, (_, on)| style.add_modifier(*on)));
        }
    }
}

fn colour(colour: ansi::Color) -> Color {
    match colour {
        ansi::Color::Named(name) if (name as usize) < 16 => Color::Indexed(name as u8),
        ansi::Color::Named(_) => Color::Reset,
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}
