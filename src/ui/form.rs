//! A server's questions: a form in the overlay, and one prompt after another inline.

use std::time::Instant;

use ratatui::text::{Line, Span};
use terminput::KeyCode;
use tokio::sync::oneshot::Sender;

use super::card_keys::key_hints;
use super::field::Field;
use super::wrap::{Layout, Lines, indent};
use super::{Input, Transcript, theme};
use crate::agent::{Entry, Tone};
use crate::approval::Focus;
use crate::mcp::{Answers, Form, Kind, Question};

const FIELD_LINES: usize = 3;
const OPTION_LINES: usize = 4;

pub struct FormKeys {
    form: Form,
    fields: Vec<Field>,
    current: usize,
    /// The field still holds its default, which typing replaces.
    is_untouched: Vec<bool>,
    mistake: Option<String>,
    focus: Focus,
    reply: Sender<Option<Answers>>,
}

enum Filled {
    Partly,
    /// An inline prompt has been answered, so.
    Line(String),
    Accepted(Answers),
    Declined,
}

impl Transcript {
    /// Gives a key to the form, and says whether that took it. Like a card, a form takes no keys
    /// that were typed ahead.
    pub fn form_key(&mut self, input: &Input, is_inline: bool) -> bool {
        let Some(form) = &mut self.form else { return false };
        if !form.focus.is_focused() && input.bare() != Some(KeyCode::Esc) {
            if input.bare() == Some(KeyCode::Tab) {
                form.focus.take()
            } else {
                form.focus.lose()
            }
            return form.focus.is_focused();
        }
        let (text, answers) = match form.key(input, is_inline) {
            Filled::Partly => return true,
            Filled::Line(text) => (text, None),
            Filled::Accepted(answers) => (form.summary(is_inline), Some(Some(answers))),
            Filled::Declined => ("Declined.".into(), Some(None)),
        };
        if let Some((answers, form)) =
            answers.and_then(|answers| Some((answers, self.form.take()?)))
        {
            let _ = form.reply.send(answers);
        }
        self.push(Entry::Note(Tone::Plain, text));
        true
    }

    /// Lets the form take the focus when that is due, and drops one that nobody waits for.
    pub fn review_form(&mut self, now: Instant) {
        self.form.take_if(|form| form.reply.is_closed());
        self.form.iter_mut().for_each(|form| _ = form.focus.tick(now));
    }
}

impl FormKeys {
    pub fn new(form: Form, focus: Focus, reply: Sender<Option<Answers>>) -> Self {
        let fields: Vec<_> =
            form.questions.iter().map(|question| Field::new(&question.default_text())).collect();
        Self {
            is_untouched: vec![true; fields.len()],
            form,
            fields,
            current: 0,
            mistake: None,
            focus,
            reply,
        }
    }

    fn key(&mut self, input: &Input, is_inline: bool) -> Filled {
        let (count, at) = (self.fields.len(), self.current);
        self.mistake = None;
        match input {
            Input::Key(KeyCode::Esc, _) => return Filled::Declined,
            Input::Key(KeyCode::Enter, _) if is_inline && at + 1 < count => {
                return self.next_prompt();
            }
            Input::Key(KeyCode::Enter, _) => return self.accept(),
            _ if count == 0 => {}
            Input::Key(KeyCode::Tab | KeyCode::Up | KeyCode::Down, _) if is_inline => {}
            Input::Key(KeyCode::Tab | KeyCode::Down, _) if input.bare().is_some() => {
                self.current = (at + 1) % count
            }
            Input::Key(KeyCode::Tab | KeyCode::Up, _) => self.current = (at + count - 1) % count,
            Input::Key(code @ (KeyCode::Left | KeyCode::Right), _)
                if self.form.questions[at].kind == Kind::One =>
            {
                self.cycle(*code == KeyCode::Right)
            }
            _ => {
                let is_text = matches!(input, Input::Char(_) | Input::Paste(_));
                if std::mem::take(&mut self.is_untouched[at]) && is_text {
                    self.fields[at] = Field::default();
                }
                self.fields[at].edit(input);
            }
        }
        Filled::Partly
    }

    fn cycle(&mut self, forward: bool) {
        let (options, field) =
            (&self.form.questions[self.current].options, &mut self.fields[self.current]);
        let step = if forward { 1 } else { options.len() - 1 };
        let now = options.iter().position(|(title, _)| *title == field.text());
        *field = Field::new(&options[now.map_or(0, |now| (now + step) % options.len())].0);
        self.is_untouched[self.current] = true;
    }

    fn answer_line(&self, index: usize) -> Result<String, String> {
        let question = &self.form.questions[index];
        let value = question.parse(&self.fields[index].text())?;
        Ok(format!(
            "  {}: {}",
            question.label,
            value.map(|value| question.show(&value)).unwrap_or_default()
        ))
    }

    fn next_prompt(&mut self) -> Filled {
        let line = self.answer_line(self.current).map_err(|why| self.mistake = Some(why));
        self.current += usize::from(line.is_ok());
        line.map_or(Filled::Partly, Filled::Line)
    }

    fn accept(&mut self) -> Filled {
        let mut answers = Answers::new();
        for (index, (question, field)) in self.form.questions.iter().zip(&self.fields).enumerate() {
            match question.parse(&field.text()) {
                Ok(value) => answers.extend(value.map(|value| (question.key.clone(), value))),
                Err(why) => {
                    (self.current, self.mistake) = (index, Some(why));
                    return Filled::Partly;
                }
            }
        }
        Filled::Accepted(answers)
    }

    /// The answers that are not yet in the transcript.
    fn summary(&self, is_inline: bool) -> String {
        let unshown = if is_inline { self.current } else { 0 }..self.fields.len();
        unshown
            .filter_map(|index| self.answer_line(index).ok())
            .chain(["Accepted.".into()])
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The question that is being answered, and the keys.
    pub fn prompt(&self, layout: Layout) -> Lines {
        let mut lines = self.current_lines(layout);
        let enter = if self.current + 1 < self.fields.len() { "next" } else { "accept" };
        lines.extend(layout.prose(key_hints(&self.hints(&[("Enter", enter)]))));
        lines
    }

    /// The whole form, or as much around the current field as fits in `height` lines.
    pub fn lines(&self, layout: Layout, height: usize) -> Lines {
        let current = self.current_lines(layout);
        let mut lines = layout.text(&self.form.message, theme::STRONG);
        lines.truncate(height.saturating_sub(current.len() + 1).min(height / 2));
        let others = height.saturating_sub(lines.len() + current.len());
        let first = self
            .current
            .saturating_sub(others / 2)
            .min(self.fields.len().saturating_sub(others + 1));
        let row = |index: usize| {
            layout.one_line([
                Span::raw(format!("  {}", label(&self.form.questions[index]))),
                Span::raw(self.fields[index].text()),
            ])
        };
        lines.extend((first..self.current).map(row));
        lines.extend(current);
        lines.extend(
            (self.current + 1..self.fields.len()).map(row).take(height.saturating_sub(lines.len())),
        );
        lines
    }

    /// The keys in the overlay.
    pub fn footer(&self, layout: Layout) -> Line<'static> {
        let mut spans = key_hints(&self.hints(&[("Tab", "next field"), ("Enter", "accept")]));
        if self.fields.len() > 1 {
            spans.push(Span::styled(
                format!("   {} of {}", self.current + 1, self.fields.len()),
                theme::QUIET,
            ));
        }
        layout.one_line(spans)
    }

    /// The keys are named once they work.
    fn hints(&self, own: &[(&'static str, &'static str)]) -> Vec<(&'static str, &'static str)> {
        let chooses =
            self.form.questions.get(self.current).filter(|question| question.kind == Kind::One);
        match self.focus.is_focused() {
            true => own
                .iter()
                .copied()
                .chain(chooses.map(|_| ("←→", "choose")))
                .chain([("Esc", "decline")])
                .collect(),
            false if self.focus.waits_for_tab() => vec![("Tab", "to answer this form")],
            false => Vec::new(),
        }
    }

    fn current_lines(&self, layout: Layout) -> Lines {
        let Some(question) = self.form.questions.get(self.current) else { return Lines::new() };
        let label = Layout { width: layout.width / 2 + 8, ..layout }
            .one_line([Span::raw(format!("› {}", label(question)))]);
        let field = self.fields[self.current].lines(
            layout.narrower(label.width()),
            FIELD_LINES,
            self.focus.is_focused(),
        );
        let mut lines = indent(
            field,
            &Span::styled(label.to_string(), theme::STRONG),
            &Span::raw(" ".repeat(label.width())),
        );
        let options: Vec<_> = question
            .options
            .iter()
            .zip(1..)
            .map(|((title, _), number)| format!("{number} {title}"))
            .collect();
        let lead =
            if question.kind == Kind::Several { "Any of, with commas between: " } else { "" };
        let notes = [
            (question.help.clone(), theme::QUIET),
            (lead.to_owned() + &options.join(" · "), theme::QUIET),
            (self.mistake.clone().unwrap_or_default(), theme::BAD),
        ];
        for (text, style) in notes.iter().filter(|(text, _)| !text.is_empty()) {
            let margin = Span::raw("    ");
            lines.extend(
                indent(layout.narrower(4).text(text, *style), &margin, &margin)
                    .into_iter()
                    .take(OPTION_LINES),
            );
        }
        lines
    }
}

fn label(question: &Question) -> String {
    format!("{}{}: ", question.label, if question.is_required { " (required)" } else { "" })
}
