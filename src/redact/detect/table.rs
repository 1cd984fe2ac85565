//! Columns under a telling heading: database clients' tables, CSV, aligned listings, `INSERT`.

use super::value::{self, Named, Tie};
use crate::redact::line::Line;
use crate::redact::rules::keys::{Key, Strength};
use crate::redact::text::{head, is_name_byte, quoted};

const SEPARATORS: [&str; 6] = ["|", "│", "\t", ",", ";", "  "];
const LONGEST_HEADER: usize = 1024;

#[derive(Default)]
pub struct Table {
    separator: &'static str,
    /// The key that each column's heading makes; empty outside a table.
    columns: Vec<Option<Key>>,
}

fn cells<'a>(row: &'a str, separator: &'static str) -> impl Iterator<Item = &'a str> {
    let cells = row.split(separator).map(str::trim);
    cells
        .filter(move |cell| separator != "  " || !cell.is_empty())
        .map(|cell| quoted(cell).unwrap_or(cell))
}

fn is_heading(cell: &str) -> bool {
    cell.len() <= 40
        && cell.matches(' ').count() <= 3
        && !cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.bytes().all(|byte| is_name_byte(byte) || b" ()#".contains(&byte))
}

impl Table {
    pub fn find_header(&mut self, line: &mut Line) {
        let text = line.text.trim_start_matches('\u{feff}');
        if let Some((names, values)) = insert_statement(text) {
            let mut table =
                Self { separator: ",", columns: cells(names, ",").map(heading).collect() };
            let rows = values.split("),").map(|row| row.trim_matches([' ', '(', ')', ';']));
            rows.for_each(|row| _ = table.judge_row(row, Tie::Data, line));
            table.columns.clear();
        } else if text.len() <= LONGEST_HEADER
            && !text.contains([':', '=', '/'])
            && let Some(separator) = SEPARATORS.into_iter().find(|sign| text.trim().contains(sign))
            && cells(text, separator).all(is_heading)
            && !(separator == "," && text.contains(", "))
            && !text.ends_with([',', ';'])
        {
            let columns: Vec<_> = cells(text, separator).map(heading).collect();
            if columns.iter().any(Option::is_some) {
                *self = Self { separator, columns };
            }
        }
    }

    /// Returns whether the line belongs to a table.
    pub fn continue_in(&mut self, line: &mut Line) -> bool {
        if self.columns.is_empty() {
            return false;
        }
        let is_rule = !line.text.is_empty() && !line.text.contains(char::is_alphanumeric);
        let tie = if self.separator == "  " || self.separator == "\t" {
            Tie::Loose
        } else {
            Tie::Setting
        };
        let belongs = is_rule || self.judge_row(line.text, tie, line);
        if !belongs {
            self.columns.clear();
        }
        belongs
    }

    fn judge_row(&self, row: &str, tie: Tie, line: &mut Line) -> bool {
        let fits = cells(row, self.separator).count() == self.columns.len();
        for (cell, key) in cells(row, self.separator).zip(&self.columns).filter(|_| fits) {
            // In the first column, the heading may have been one key of several, listed downwards.
            let is_first = row.trim_start_matches([' ', '|', '│', '"']).as_ptr() == cell.as_ptr();
            if let Some(key) = *key
                && !cell.contains(' ')
            {
                value::judge(
                    Named { key, name: "" },
                    if is_first { Tie::Loose } else { tie },
                    cell,
                    line,
                );
            }
        }
        fits
    }
}

fn heading(cell: &str) -> Option<Key> {
    Key::of(cell)
        .filter(|key| key.is_exact && (key.strength > Strength::Possible || cell.len() > 3))
}

/// The column names and the rows of `INSERT INTO t (a, b) VALUES (1, 2)`.
fn insert_statement(text: &str) -> Option<(&str, &str)> {
    let start = head(text, LONGEST_HEADER);
    let close = memchr::memchr_iter(b')', start.as_bytes())
        .find(|&at| head(start[at + 1..].trim_start(), 6).eq_ignore_ascii_case("values"))?;
    let (_, names) = text[..close].rsplit_once('(')?;
    Some((names, text[close..].split_once('(')?.1))
}
