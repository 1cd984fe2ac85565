//! Sheets as CSV, each under its name. Blank rows and blank sheets are left out.

use crate::attach::excerpt::is_full;

/// The width of a sheet in Excel and LibreOffice.
pub(super) const MAX_COLUMNS: usize = 16_384;

#[derive(Default)]
pub(super) struct Tables {
    text: String,
    /// Written with the sheet's first cell.
    heading: Option<String>,
    /// The place of the last cell written in this sheet.
    last: Option<(usize, usize)>,
    /// The last column of the first row, to which shorter rows are filled.
    width: Option<usize>,
}

impl Tables {
    pub fn start_sheet(&mut self, name: &str) {
        self.end_row();
        self.width = None;
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.heading = Some(format!("{gap}# Sheet: {name}\n"));
    }

    /// Cells come row by row, from left to right.
    pub fn cell(&mut self, row: usize, column: usize, value: &str) {
        if value.is_empty() || column >= MAX_COLUMNS || self.is_full() {
            return;
        }
        if self.last.is_some_and(|(last_row, _)| last_row != row) {
            self.end_row();
        }
        self.text.extend(self.heading.take());
        let commas = self.last.map_or(column, |(_, last)| column.saturating_sub(last).max(1));
        self.text += &",".repeat(commas);
        match value.contains([',', '"', '\n', '\r']) {
            true => self.text += &format!("\"{}\"", value.replace('"', "\"\"")),
            false => self.text += value,
        }
        self.last = Some((row, column));
    }

    fn end_row(&mut self) {
        if let Some((_, column)) = self.last.take() {
            self.text += &",".repeat(self.width.get_or_insert(column).saturating_sub(column));
            self.text.push('\n');
        }
    }

    pub fn is_full(&self) -> bool {
        is_full(&self.text)
    }

    pub fn finish(mut self) -> String {
        self.end_row();
        self.text
    }
}

/// A fraction to the 15 digits that spreadsheets show, so that 0.1 + 0.2 is 0.3.
pub(super) fn number(value: f64) -> String {
    match value.fract() == 0.0 {
        true => value.to_string(),
        false => format!("{value:.14e}").parse().unwrap_or(value).to_string(),
    }
}
