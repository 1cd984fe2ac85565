//! The start of a text, of bounded size.

use serde::{Deserialize, Serialize};

/// Far more than is ever sent, so that the caller can redact first and cut afterwards.
pub(super) const TEXT_LIMIT: usize = 1024 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Excerpt {
    pub text: String,
    pub more: bool,
}

/// Whether a reader may stop, as the rest would be cut off.
pub(super) fn is_full(text: &str) -> bool {
    text.len() > TEXT_LIMIT
}

impl Excerpt {
    /// Cuts at a line end, unless that would lose most of the text, as with minified JSON.
    pub fn of(mut text: String) -> Self {
        let more = is_full(&text);
        if more {
            text.truncate(text.floor_char_boundary(TEXT_LIMIT));
            if let Some(end) = text.rfind('\n').filter(|end| *end > TEXT_LIMIT / 2) {
                text.truncate(end + 1);
            }
            text.shrink_to_fit();
        }
        Self { text, more }
    }
}
