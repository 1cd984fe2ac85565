//! Flags, environment and file, checked once into settings.

pub mod keys;
pub mod provider;

use std::path::PathBuf;

pub use keys::{ApiKey, find_key};
pub use provider::{Provider, ProviderError, ProviderFlags, ProviderSettings, ProviderTable};

pub fn file_path() -> PathBuf {
    own_dir("XDG_CONFIG_HOME", ".config").join("config.toml")
}

pub fn state_dir() -> PathBuf {
    own_dir("XDG_STATE_HOME", ".local/state")
}

pub fn cache_dir() -> PathBuf {
    own_dir("XDG_CACHE_HOME", ".cache")
}

fn own_dir(variable: &str, default: &str) -> PathBuf {
    let base = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    base.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(default)).join("whysh")
}
