//! Picks a command, or some lines of its output, to ask about.

use ratatui::text::Span;
use terminput::KeyCode;

use crate::agent::Live;
use crate::capture::Block;
use crate::ui::wrap::{Layout, Lines};
use crate::ui::{Input, theme};

pub const HINTS: &[(&str, &str)] = &[
    ("←→", "command"),
    ("↑↓", "line"),
    ("Space", "mark"),
    ("e", "Explain"),
    ("f", "Fix this error"),
    ("Esc", "back"),
];

pub struct Selection {
    blocks: Vec<Block>,
    block: usize,
    output: Vec<String>,
    /// `None` selects the whole command.
    cursor: Option<usize>,
    mark: Option<usize>,
}

impl Selection {
    pub fn new(live: &Live) -> Option<Self> {
        let is_real = |block: &&Block| !block.command.is_empty() || block.result.is_none();
        let blocks: Vec<_> = live.history.blocks().filter(is_real).cloned().collect();
        let last = blocks.len().checked_sub(1)?;
        let mut selection =
            Self { blocks, block: last, output: Vec::new(), cursor: None, mark: None };
        selection.show(last, live);
        Some(selection)
    }

    fn show(&mut self, block: usize, live: &Live) {
        (self.block, self.cursor, self.mark) = (block.min(self.blocks.len() - 1), None, None);
        self.output = live
            .history
            .output(&self.blocks[self.block], u64::MAX)
            .lines()
            .map(String::from)
            .collect();
    }

    fn range(&self) -> Option<(usize, usize)> {
        let (cursor, mark) = (self.cursor?, self.mark.or(self.cursor)?);
        Some((cursor.min(mark), cursor.max(mark)))
    }

    /// Gives the message to prepare, once the user has chosen. It names the lines rather than
    /// holding them, so that they are redacted with all that stands around them.
    pub fn key(&mut self, input: &Input, live: &Live) -> Option<String> {
        let mut step = |by: isize| {
            let last = self.output.len().checked_sub(1);
            self.cursor = last
                .map(|last| self.cursor.map_or(last, |at| at.saturating_add_signed(by).min(last)));
        };
        match (input, input.bare()) {
            (Input::Wheel(rows), _) => step(*rows),
            (_, Some(KeyCode::Up)) => step(-1),
            (_, Some(KeyCode::Down)) => step(1),
            (_, Some(KeyCode::PageUp)) => step(-10),
            (_, Some(KeyCode::PageDown)) => step(10),
            (_, Some(KeyCode::Left)) => self.show(self.block.saturating_sub(1), live),
            (_, Some(KeyCode::Right)) => self.show(self.block + 1, live),
            (Input::Char(' '), _) => self.mark = self.cursor.filter(|_| self.mark.is_none()),
            (Input::Char('e' | 'f'), _) | (_, Some(KeyCode::Enter)) => {
                let verb = if *input == Input::Char('f') { "Fix this error:" } else { "Explain" };
                let lines =
                    self.range().map(|(first, last)| format!(":{}-{}", first + 1, last + 1));
                return Some(format!(
                    "{verb} @command/{}{} ",
                    self.blocks[self.block].id,
                    lines.unwrap_or_default()
                ));
            }
            _ => {}
        }
        None
    }

    pub fn lines(&self, layout: Layout, height: usize) -> Lines {
        let block = &self.blocks[self.block];
        let state = block.result.map_or("running".into(), |(status, _)| format!("exit {status}"));
        let place = Span::styled(
            format!("{} of {} · {state} ", self.block + 1, self.blocks.len()),
            theme::QUIET,
        );
        let command = Span::styled(
            format!("$ {}", block.command),
            if self.cursor.is_none() { theme::MARKED } else { theme::STRONG },
        );
        let room = height.saturating_sub(1);
        let first = self
            .cursor
            .map_or(usize::MAX, |at| at.saturating_sub(room / 2))
            .min(self.output.len().saturating_sub(room));
        let line = |(index, text): (usize, &String)| {
            let is_selected =
                self.range().is_some_and(|(first, last)| (first..=last).contains(&index));
            let number = Span::styled(format!("{:>5} ", index + 1), theme::QUIET);
            layout.one_line([
                number,
                Span::styled(
                    format!("{text} "),
                    if is_selected { theme::MARKED } else { theme::PLAIN },
                ),
            ])
        };
        [layout.one_line([place, command])]
            .into_iter()
            .chain(self.output.iter().enumerate().skip(first).take(room).map(line))
            .collect()
    }
}
