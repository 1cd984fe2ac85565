//! Running text: a line for each paragraph or table row, with tabs between the cells.

use crate::attach::excerpt::is_full;

#[derive(Default)]
pub(super) struct Prose {
    pub text: String,
    open_cells: usize,
    /// Whether a paragraph has ended in this cell, so that more text needs a space first.
    wants_space: bool,
}

impl Prose {
    pub fn push(&mut self, text: &str) {
        if std::mem::take(&mut self.wants_space) {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }

    pub fn end_line(&mut self) {
        if self.open_cells > 0 {
            self.wants_space = true;
        } else if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn open_cell(&mut self) {
        self.open_cells += 1;
    }

    pub fn close_cell(&mut self) {
        self.open_cells = self.open_cells.saturating_sub(1);
        self.wants_space = false;
        self.text.push('\t');
    }

    pub fn end_row(&mut self) {
        self.text.truncate(self.text.trim_end_matches('\t').len());
        self.end_line();
    }

    pub fn is_full(&self) -> bool {
        is_full(&self.text)
    }
}
