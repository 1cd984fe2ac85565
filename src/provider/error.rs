//! What went wrong, in a sentence that says what to do next.

use crate::config::ApiKey;
use crate::text::one_line;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{sentence}")]
pub struct Error {
    sentence: String,
    overflow: bool,
    command: Option<String>,
}

impl Error {
    pub(super) fn new(sentence: impl Into<String>) -> Self {
        Self { sentence: sentence.into(), overflow: false, command: None }
    }

    pub(super) fn overflow(next_step: &str) -> Self {
        let sentence =
            format!("The request is too long for the model's context window; {next_step}.");
        Self { overflow: true, ..Self::new(sentence) }
    }

    pub(super) fn suggesting(self, command: Option<impl Into<String>>) -> Self {
        Self { command: command.map(Into::into), ..self }
    }

    pub fn is_context_overflow(&self) -> bool {
        self.overflow
    }

    /// A command that would put the matter right, for the user to approve.
    pub fn suggested_command(&self) -> Option<&str> {
        self.command.as_deref()
    }
}

/// Makes outside text fit to show: one short line, without the key or control characters.
pub(super) fn quote(text: &str, key: Option<&ApiKey>) -> String {
    let text = key.map_or_else(|| text.to_owned(), |key| text.replace(key.expose(), "[key]"));
    one_line(&text).trim_end_matches('.').to_owned()
}
