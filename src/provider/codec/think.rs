//! Reasoning that a server leaves at the start of the text, between `<think>` tags.

use super::Draft;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub(super) struct Splitter {
    place: Place,
    /// Text that may yet turn out to be a tag.
    held: String,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Thinking,
    AfterThinking,
    Answer,
}

impl Splitter {
    pub fn feed(&mut self, text: &str, draft: &mut Draft) {
        self.held.push_str(text);
        if self.place == Place::Start {
            let start = self.held.trim_start();
            match start.strip_prefix(OPEN) {
                Some(rest) => (self.held, self.place) = (rest.to_owned(), Place::Thinking),
                None if OPEN.starts_with(start) && self.held.len() < 64 => return,
                None => self.place = Place::Answer,
            }
        }
        if self.place == Place::Thinking {
            let Some((thought, rest)) = self.held.split_once(CLOSE) else {
                let tag = self.held.rfind('<').filter(|&at| CLOSE.starts_with(&self.held[at..]));
                let held = self.held.split_off(tag.unwrap_or(self.held.len()));
                return draft.reasoning(&std::mem::replace(&mut self.held, held));
            };
            draft.reasoning(thought);
            (self.held, self.place) = (rest.to_owned(), Place::AfterThinking);
        }
        if self.place == Place::AfterThinking {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.place = Place::Answer;
            }
        }
        draft.text(&std::mem::take(&mut self.held));
    }

    pub fn finish(self, draft: &mut Draft) {
        match self.place {
            Place::Thinking => draft.reasoning(&self.held),
            _ => draft.text(&self.held),
        }
    }
}
