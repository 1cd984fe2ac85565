//! The part of the conversation that is in view. Only that part is ever laid out, so a frame costs
//! the same in a conversation of any length.

use std::collections::{HashMap, HashSet};

use ratatui::text::{Line, Span};

use crate::agent::{Entry, StepState};
use crate::text;
use crate::ui::wrap::{Layout, Lines, indent};
use crate::ui::{Scene, entry, markdown, step, theme};

const CACHED_ENTRIES: usize = 256;
const LIVE_OUTPUT_BYTES: u64 = 16 * 1024;

/// An entry, and a line of it.
type Place = (usize, usize);

#[derive(Default)]
pub struct Scroll {
    /// The last line in view; `None` follows the end.
    bottom: Option<Place>,
    /// Entries that are folded the other way from the rest of their kind.
    toggled: HashSet<usize>,
    /// Whether everything is folded; by default reasoning is and steps are not.
    all_folded: Option<bool>,
    cache: HashMap<(u64, bool), Lines>,
    width: usize,
    /// The entry on each row of the last frame.
    rows: Vec<usize>,
}

impl Scroll {
    pub fn follow(&mut self) {
        self.bottom = None;
    }

    pub fn is_following(&self) -> bool {
        self.bottom.is_none()
    }

    pub fn page(&self) -> isize {
        self.rows.len().saturating_sub(1).max(1) as isize
    }

    pub fn toggle(&mut self, entry: usize) {
        if !self.toggled.remove(&entry) {
            self.toggled.insert(entry);
        }
    }

    pub fn toggle_row(&mut self, row: usize) {
        self.rows.get(row).copied().into_iter().for_each(|entry| self.toggle(entry));
    }

    pub fn toggle_all(&mut self) {
        self.all_folded = Some(self.all_folded != Some(true));
        self.toggled.clear();
    }

    pub fn reveal(&mut self, entry: usize) {
        self.bottom = Some((entry, usize::MAX));
    }

    fn lines(&mut self, index: usize, scene: &Scene) -> &Lines {
        let entry = &scene.transcript.entries()[index];
        let is_folded = self.all_folded.unwrap_or(matches!(entry, Entry::Answer { .. }))
            != self.toggled.contains(&index);
        let key = (scene.transcript.revision(index), is_folded);
        let is_live = matches!(entry, Entry::Step(step) if matches!(step.state, StepState::Waiting | StepState::Running { .. }));
        if is_live {
            self.cache.remove(&key);
        } else if self.cache.len() > CACHED_ENTRIES {
            self.cache.clear();
        }
        let layout = Layout { width: self.width, soft: false };
        self.cache.entry(key).or_insert_with(|| render(entry, is_folded, layout, scene))
    }

    /// Every line from `place` back to the first, latest first, until `visit` says to stop.
    fn walk_back(
        &mut self,
        place: Option<Place>,
        scene: &Scene,
        mut visit: impl FnMut(Place, &Line<'static>) -> bool,
    ) {
        let (last, line) = place.unwrap_or((usize::MAX, 0));
        for index in (0..scene.transcript.entries().len().min(last.saturating_add(1))).rev() {
            let count = if index == last { line.saturating_add(1) } else { usize::MAX };
            let mut lines = self.lines(index, scene).iter().enumerate().take(count).rev();
            if !lines.all(|(number, line)| visit((index, number), line)) {
                return;
            }
        }
    }

    pub fn visible(&mut self, scene: &Scene, width: usize, height: usize) -> Lines {
        if std::mem::replace(&mut self.width, width) != width {
            self.cache.clear();
        }
        let mut found = Vec::new();
        self.walk_back(self.bottom, scene, |(entry, _), line| {
            found.extend((found.len() < height).then(|| (entry, line.clone())));
            found.len() < height
        });
        if found.len() < height && self.bottom.is_some() {
            self.forward(height - found.len(), scene);
            return self.visible(scene, width, height);
        }
        let lines;
        (self.rows, lines) = found.into_iter().rev().unzip();
        lines
    }

    pub fn by(&mut self, rows: isize, scene: &Scene) {
        if rows > 0 {
            return self.forward(rows.unsigned_abs(), scene);
        }
        let (mut left, mut bottom) = (rows.unsigned_abs() + 1, self.bottom);
        self.walk_back(self.bottom, scene, |place, _| {
            (bottom, left) = (Some(place), left - 1);
            left > 0
        });
        self.bottom = bottom;
    }

    fn forward(&mut self, rows: usize, scene: &Scene) {
        let Some((first, line)) = self.bottom.take() else { return };
        let mut wanted = rows;
        for index in first..scene.transcript.entries().len() {
            let count = self.lines(index, scene).len();
            wanted += if index == first { line.min(count.saturating_sub(1)) } else { 0 };
            let is_end = index + 1 == scene.transcript.entries().len() && wanted + 1 == count;
            if wanted < count && !is_end {
                return self.bottom = Some((index, wanted));
            }
            wanted = wanted.saturating_sub(count);
        }
    }

    /// Puts the nearest earlier line that holds `query` at the foot of the view.
    pub fn find(&mut self, query: &str, skip_current: bool, scene: &Scene) -> bool {
        let (query, mut found, mut skip) = (query.to_lowercase(), None, skip_current);
        self.walk_back(self.bottom.filter(|_| skip_current), scene, |place, line| {
            found = (!std::mem::take(&mut skip)
                && line.to_string().to_lowercase().contains(&query))
            .then_some(place);
            found.is_none()
        });
        self.bottom = found.or(self.bottom);
        found.is_some()
    }
}

fn render(entry: &Entry, is_folded: bool, layout: Layout, scene: &Scene) -> Lines {
    match entry {
        Entry::Question(text) => [vec![Line::default()], entry::question(text, layout)].concat(),
        Entry::Note(tone, text) => entry::note(*tone, text, layout),
        Entry::Attachment(label) => entry::attachment(label, layout),
        Entry::Lock(count) => entry::lock(*count, layout),
        Entry::Answer { text, reasoning } => {
            let mut lines = Lines::new();
            if !reasoning.is_empty() {
                let words = text::count(reasoning.split_whitespace().count(), "word");
                lines = layout.text(
                    &format!("{} Reasoning · {words}", if is_folded { '▸' } else { '▾' }),
                    theme::QUIET,
                );
                let margin = Span::raw("  ");
                lines.extend(
                    (!is_folded)
                        .then(|| {
                            indent(
                                layout.narrower(2).text(reasoning.trim(), theme::QUIET),
                                &margin,
                                &margin,
                            )
                        })
                        .into_iter()
                        .flatten(),
                );
            }
            [lines, markdown::render(text, layout).lines].concat()
        }
        Entry::Step(step) => {
            let history = &scene.live.history;
            let output = match &step.state {
                StepState::Replaced => return Lines::new(),
                StepState::Waiting => None,
                _ if is_folded => return vec![step::folded(step, layout)],
                _ if step.card.action.is_some() => None,
                StepState::Running { .. } => {
                    history.last_block().map(|block| history.output(block, LIVE_OUTPUT_BYTES))
                }
                StepState::Done { output, .. } => Some(output.clone()),
                StepState::Closed(_) => None,
            };
            step::render(step, output.as_deref(), layout, scene).lines
        }
    }
}
