//! Text in; text without secrets out.

mod redacted;

pub use redacted::Redacted;
