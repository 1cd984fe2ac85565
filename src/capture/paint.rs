//! The bytes that make a real terminal show what an emulated one holds.

use std::fmt::Write;

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Color;

use super::{Emulator, History};

const STYLES: [(Flags, &str); 11] = [
    (Flags::BOLD, "1"),
    (Flags::DIM, "2"),
    (Flags::ITALIC, "3"),
    (Flags::UNDERLINE, "4"),
    (Flags::DOUBLE_UNDERLINE, "4:2"),
    (Flags::UNDERCURL, "4:3"),
    (Flags::DOTTED_UNDERLINE, "4:4"),
    (Flags::DASHED_UNDERLINE, "4:5"),
    (Flags::INVERSE, "7"),
    (Flags::HIDDEN, "8"),
    (Flags::STRIKEOUT, "9"),
];

pub fn symbol(cell: &Cell) -> String {
    let first = if cell.c == '\t' { ' ' } else { cell.c };
    [first].iter().chain(cell.zerowidth().unwrap_or_default()).collect()
}

pub fn pen(cell: &Cell) -> String {
    let mut pen = "\x1b[0".to_owned();
    pen.extend(
        STYLES
            .iter()
            .filter(|(flag, _)| cell.flags.contains(*flag))
            .flat_map(|(_, code)| [";", code]),
    );
    for (base, colour) in [(30, Some(cell.fg)), (40, Some(cell.bg)), (50, cell.underline_color())] {
        let _ = match colour {
            Some(Color::Named(name)) if (name as usize) < 8 => {
                write!(pen, ";{}", base + name as usize)
            }
            Some(Color::Named(name)) if (name as usize) < 16 => {
                write!(pen, ";{}", base + 52 + name as usize)
            }
            Some(Color::Indexed(index)) => write!(pen, ";{};5;{index}", base + 8),
            Some(Color::Spec(rgb)) => write!(pen, ";{};2;{};{};{}", base + 8, rgb.r, rgb.g, rgb.b),
            _ => Ok(()),
        };
    }
    pen + "m"
}

/// Rows that wrapped are written so that they wrap again, unless that could scroll a region.
pub fn screen(emulator: &Emulator, may_wrap: bool, out: &mut String) {
    let (grid, columns) = (emulator.term.grid(), emulator.term.columns());
    let (mut current, mut link, mut wrapped) = (String::new(), None, false);
    out.push_str("\x1b[0m");
    // Erasing row by row keeps terminals from saving the overlay in their scrollback.
    out.extend((1..=grid.screen_lines()).map(|row| format!("\x1b[{row};1H\x1b[2K")));
    out.push_str(if may_wrap { "\x1b[?7h" } else { "" });
    for row in 0..grid.screen_lines() {
        let cells = &grid[Line(row as i32)][..Column(columns)];
        if !wrapped {
            let _ = write!(out, "\x1b[{};1H", row + 1);
        }
        let written = cells
            .iter()
            .rposition(|cell| *cell != Cell::default())
            .map_or(usize::from(wrapped), |at| at + 1);
        wrapped = may_wrap && cells[columns - 1].flags.contains(Flags::WRAPLINE);
        for cell in
            cells[..written].iter().filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER))
        {
            let wanted = pen(cell);
            if wanted != current {
                out.push_str(&wanted);
                current = wanted;
            }
            if cell.hyperlink() != link {
                link = cell.hyperlink();
                let _ =
                    write!(out, "\x1b]8;;{}\x1b\\", link.as_ref().map_or("", |link| link.uri()));
            }
            out.push_str(&symbol(cell));
        }
    }
    out.push_str(if link.is_some() { "\x1b]8;;\x1b\\" } else { "" });
}

impl History {
    /// Paints again, on the present row, the last line that a program printed, such as its prompt.
    /// Its own bytes would not do: they may also clear the screen or query the terminal.
    pub fn repaint_last_line(&self) -> Vec<u8> {
        let mut emulator = Emulator::new(self.size(), 0);
        emulator.feed(&self.last_line());
        let grid = emulator.term.grid();
        let cells = &grid[grid.cursor.point.line][..];
        let written =
            cells.iter().rposition(|cell| *cell != Cell::default()).map_or(0, |at| at + 1);
        let cells =
            cells[..written].iter().filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER));
        let row: String = cells.map(|cell| pen(cell) + &symbol(cell)).collect();
        format!("{row}\x1b[{}G{}", grid.cursor.point.column + 1, pen(&grid.cursor.template))
            .into_bytes()
    }
}
