//! Copies text to the clipboard of the machine that the user sits at.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Whether the user sits at this machine's desktop.
pub fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_remote = is_set("SSH_CONNECTION") || is_set("SSH_TTY");
    (cfg!(target_os = "macos") || is_set("DISPLAY")) && !is_remote
}

/// On X11 the text stays available only while this lives.
#[derive(Default)]
pub struct Clipboard(Option<arboard::Clipboard>);

impl Clipboard {
    /// Gives the OSC 52 sequence that asks the terminal to do it, where there is no desktop to use.
    pub fn copy(&mut self, text: &str) -> Option<Vec<u8>> {
        if has_desktop() {
            self.0 = self.0.take().or_else(|| arboard::Clipboard::new().ok());
        }
        let is_copied = self.0.as_mut().is_some_and(|clipboard| clipboard.set_text(text).is_ok());
        (!is_copied).then(|| format!("\x1b]52;c;{}\x07", STANDARD.encode(text)).into_bytes())
    }
}
