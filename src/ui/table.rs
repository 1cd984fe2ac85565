//! Lays out a Markdown table, wrapping the widest columns until it fits.

use pulldown_cmark::Alignment;
use ratatui::text::{Line, Span};

use super::theme;
use super::wrap::{Layout, Lines};

const GAP: &str = " │ ";
const GAP_WIDTH: usize = 3;
const NARROWEST: usize = 4;

pub type Cell = Vec<Span<'static>>;

pub fn table(rows: &[Vec<Cell>], alignments: &[Alignment], layout: Layout) -> Lines {
    let natural = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells
            .map(|cell| cell.iter().map(Span::width).sum::<usize>())
            .max()
            .unwrap_or(0)
            .min(layout.width)
    };
    let mut widths: Vec<_> = (0..alignments.len()).map(natural).collect();
    while widths.iter().map(|width| width + GAP_WIDTH).sum::<usize>() > layout.width + GAP_WIDTH
        && let Some(widest) = widths.iter_mut().max().filter(|width| **width > NARROWEST)
    {
        *widest -= 1;
    }
    let mut lines = Lines::new();
    for (index, row) in rows.iter().enumerate() {
        let fit =
            |(cell, &width): (&Cell, _)| Layout { width, ..layout }.prose(cell.iter().cloned());
        let cells: Vec<_> = row.iter().zip(&widths).map(fit).collect();
        for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = Line::default();
            for (column, cell) in cells.iter().enumerate() {
                let part = cell.get(depth).cloned().unwrap_or_default();
                let spare = widths[column].saturating_sub(part.width());
                let before = match alignments[column] {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                line.extend((column > 0).then_some(Span::styled(GAP, theme::QUIET)));
                line.push_span(" ".repeat(before));
                line.extend(part.spans);
                line.extend(
                    (column + 1 < cells.len()).then(|| Span::raw(" ".repeat(spare - before))),
                );
            }
            lines.push(line);
        }
        if index == 0 {
            let rule: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
            lines.push(Span::styled(rule.join("─┼─"), theme::QUIET).into());
        }
    }
    lines.into_iter().flat_map(|line| layout.code(line.spans)).collect()
}
