//! The conversation as the user sees it.

use crate::agent::{Entry, Gauge, Step, StepState};

#[derive(Default)]
pub struct Transcript {
    entries: Vec<Entry>,
    /// For each entry, a number that changes whenever it does.
    revisions: Vec<u64>,
    changes: u64,
    /// The last entry is an answer that is still arriving.
    pub is_streaming: bool,
    pub activity: String,
    /// The labels of what will go with the next question.
    pub attached: Vec<String>,
    pub gauge: Option<Gauge>,
    pub form: Option<super::FormKeys>,
}

impl Transcript {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn revision(&self, index: usize) -> u64 {
        self.revisions[index]
    }

    pub fn push(&mut self, entry: Entry) {
        self.changes += 1;
        self.entries.push(entry);
        self.revisions.push(self.changes);
        self.is_streaming = false;
    }

    pub fn replace(&mut self, entries: Vec<Entry>) {
        (self.entries, self.revisions, self.is_streaming) = (Vec::new(), Vec::new(), false);
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    fn change(&mut self, index: usize) -> &mut Entry {
        self.changes += 1;
        self.revisions[index] = self.changes;
        &mut self.entries[index]
    }

    pub fn stream(&mut self, more_text: &str, more_reasoning: &str) {
        if !self.is_streaming {
            self.push(Entry::Answer { text: String::new(), reasoning: String::new() });
            self.is_streaming = true;
        }
        self.activity = if more_text.is_empty() { "Reasoning" } else { "Answering" }.into();
        if let Entry::Answer { text, reasoning } = self.change(self.entries.len() - 1) {
            text.push_str(more_text);
            reasoning.push_str(more_reasoning);
        }
    }

    pub fn last_step(&self) -> Option<(usize, &Step)> {
        self.entries.iter().enumerate().rev().find_map(|(index, entry)| match entry {
            Entry::Step(step) => Some((index, &**step)),
            _ => None,
        })
    }

    pub fn set_step(&mut self, index: usize, state: StepState) {
        if index < self.entries.len()
            && let Entry::Step(step) = self.change(index)
        {
            if let StepState::Running { approval } = &state {
                step.approval = Some(approval.clone());
            }
            step.state = state;
        }
    }

    pub fn answers(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().rev().filter_map(|entry| match entry {
            Entry::Answer { text, .. } if !text.trim().is_empty() => Some(text.trim()),
            _ => None,
        })
    }
}
