//! A list to choose from.

use ratatui::text::Span;
use terminput::KeyCode;
use unicode_width::UnicodeWidthStr;

use super::Intent;
use crate::ui::wrap::{Layout, Lines};
use crate::ui::{Input, theme};

const LABEL_WIDTH: usize = 34;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Do(Intent),
    /// Put this in the input, unsent.
    Prepare(String),
    Fold(usize),
}

pub struct Item {
    pub label: String,
    pub detail: String,
    pub action: Action,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, action: Action) -> Self {
        Self { label: label.into(), detail: detail.into(), action }
    }
}

pub struct Picker {
    pub items: Vec<Item>,
    pub selected: Option<usize>,
    pub hints: &'static [(&'static str, &'static str)],
}

impl Picker {
    pub fn new(items: Vec<Item>, hints: &'static [(&'static str, &'static str)]) -> Self {
        Self { selected: (!items.is_empty()).then_some(0), items, hints }
    }

    pub fn current(&self) -> Option<&Item> {
        self.items.get(self.selected?)
    }

    /// Says whether the input moved the selection.
    pub fn navigate(&mut self, input: &Input) -> bool {
        let step = match (input, input.bare()) {
            _ if self.items.is_empty() => return false,
            (Input::Wheel(rows), _) => rows.signum(),
            (_, Some(KeyCode::Down)) => 1,
            (_, Some(KeyCode::Up)) if self.selected.is_some() => -1,
            _ => return false,
        };
        let count = self.items.len() as isize;
        self.selected =
            Some(self.selected.map_or(0, |at| (at as isize + step).rem_euclid(count) as usize));
        true
    }

    pub fn lines(&self, layout: Layout, height: usize) -> Lines {
        let first = (self.selected.unwrap_or(0) + 1).saturating_sub(height);
        let column =
            self.items.iter().map(|item| item.label.width()).max().unwrap_or(0).min(LABEL_WIDTH);
        let line = |(index, item): (usize, &Item)| {
            let (mark, style) = match self.selected == Some(index) {
                true => ("› ", theme::ACCENT.patch(theme::STRONG)),
                false => ("  ", theme::PLAIN),
            };
            let gap = " ".repeat(column.saturating_sub(item.label.width()) + 2);
            layout.one_line([
                Span::styled(format!("{mark}{}", item.label), style),
                Span::styled(gap + &item.detail, theme::QUIET),
            ])
        };
        self.items.iter().enumerate().skip(first).take(height).map(line).collect()
    }
}
