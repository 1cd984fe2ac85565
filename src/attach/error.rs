//! Why a file cannot be attached, in a sentence that says what to do next.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

use crate::text::one_line;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{name} {cause}.")]
pub struct Error {
    name: String,
    cause: Cause,
}

impl Error {
    pub(super) fn new(name: &str, cause: Cause) -> Self {
        Self { name: one_line(name), cause }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub(super) enum Cause {
    #[error("does not exist; check the path")]
    Missing,
    #[error("cannot be read: permission denied; attach a copy that you can read")]
    Forbidden,
    #[error("cannot be read: {0}; check the file and try again")]
    Unreadable(String),
    #[error("is a directory; attach a file in it")]
    Directory,
    #[error("is a named pipe; save its output to a file, or pipe it into `whysh ask`")]
    Fifo,
    #[error("is a device or a socket; attach a regular file")]
    Device,
    #[error("is over the limit of {} MB; attach a part of it", super::SIZE_LIMIT >> 20)]
    TooLarge,
    #[error("is a binary file; attach text, a PDF, a Word document or a spreadsheet")]
    Binary,
    #[error("is a binary image; attach its text instead")]
    Image,
    #[error("is a binary archive; unpack it and attach a file from it")]
    Archive,
    #[error("is in a document format that whysh cannot read; save it as PDF, docx or xlsx")]
    Unsupported,
    #[error("is encrypted; attach a copy saved without a password")]
    Encrypted,
    #[error("is scanned, with pictures but no text; run OCR on it first, as with `ocrmypdf`")]
    Scanned,
    #[error("has fonts that do not map to text; run OCR on it, as with `ocrmypdf --force-ocr`")]
    Unmapped,
    #[error("holds no text; check that it is the right file")]
    Blank,
    #[error("is corrupt or cut short; save or download it again")]
    Corrupt,
    #[error("takes too long to read; attach a part of it, or export it as text")]
    TooSlow,
    #[error("needs too much memory to read; attach a part of it, or export it as text")]
    TooComplex,
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::Missing,
            ErrorKind::PermissionDenied => Self::Forbidden,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// For `map_err`: a parser's own words would not help the user.
pub(super) fn corrupt<E>(_: E) -> Cause {
    Cause::Corrupt
}
