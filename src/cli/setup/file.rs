//! Writing the chosen provider into the settings file, leaving the rest as the user wrote it.

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result, anyhow};
use toml_edit::{DocumentMut, Item, RawString, Table, Value};

use crate::config::{self, ProviderSettings, ProviderTable};

/// The other keys describe one provider, and must not be left for the next.
const GENERAL_KEYS: &[&str] = &["streaming", "timeout", "profiles"];

pub struct SettingsFile {
    pub path: PathBuf,
    document: DocumentMut,
    has_crlf: bool,
}

impl SettingsFile {
    pub fn open() -> Result<Self> {
        let path = config::file_path();
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        let has_crlf = text.contains("\r\n");
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        // The parser's own message quotes the line, which could hold a misplaced key.
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = text.bytes().take(error.span().unwrap_or_default().start);
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            anyhow!("{}, line {line}: {}; correct it first.", path.display(), error.message())
        })?;
        Ok(Self { path, document, has_crlf })
    }

    pub fn save(mut self, settings: &ProviderSettings, profile: Option<&str>) -> Result<()> {
        let table = match profile {
            Some(name) => subtable(subtable(&mut self.document, "profiles")?, name)?,
            None => self.document.as_table_mut(),
        };
        record(table, settings);
        self.write().with_context(|| format!("Cannot write {}", self.path.display()))
    }

    /// Replaces the file in one step, through any link from a dotfiles repository.
    fn write(&self) -> io::Result<()> {
        let path = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let text = self.document.to_string();
        let draft = path.with_extension(format!("{}.new", std::process::id()));
        fs::write(&draft, if self.has_crlf { text.replace('\n', "\r\n") } else { text })?;
        if let Ok(old) = fs::metadata(&path) {
            fs::set_permissions(&draft, old.permissions())?;
        }
        fs::rename(draft, path)
    }
}

fn subtable<'a>(parent: &'a mut Table, name: &str) -> Result<&'a mut Table> {
    let item = parent.entry(name).or_insert_with(toml_edit::table);
    let mut table = std::mem::take(item)
        .into_table()
        .map_err(|_| anyhow!("`{name}` in the settings is not a table."))?;
    table.set_implicit(true);
    *item = Item::Table(table);
    item.as_table_mut().context("a table was just put there")
}

fn record(table: &mut Table, settings: &ProviderSettings) {
    let provider = settings.provider;
    let url =
        settings.base_url.as_ref().filter(|_| !settings.has_default_url()).map(ToString::to_string);
    let old = |key| table.get(key).and_then(Item::as_str);
    let is_same_server = old("provider").is_some_and(|name| name.parse() == Ok(provider))
        && old("base_url") == url.as_deref();
    let chosen = [
        ("provider", Some(provider.to_string())),
        // A default that is left unwritten moves on with whysh.
        ("model", Some(settings.model.clone()).filter(|model| model != provider.default_model())),
        ("base_url", url),
        ("api_key_env", settings.api_key_env.clone()),
        ("wire_api", settings.wire_api.map(String::from)),
        ("azure_api_version", settings.azure_api_version.clone()),
        ("reasoning_effort", settings.reasoning_effort.clone()),
    ];
    // `profile` goes in either case, since it would override what was just chosen.
    let mut stale = match is_same_server {
        true => vec!["profile", "model", "api_key_env"],
        false => ProviderTable::KEYS.to_vec(),
    };
    stale.retain(|key| !GENERAL_KEYS.contains(key));
    for (key, text) in chosen {
        let Some(text) = text else { continue };
        stale.retain(|&it| it != key);
        let mut value = Value::from(text);
        if let Some(old) = table.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        table[key] = Item::Value(value);
    }
    comment_out(table, &stale);
}

/// Turns settings into comments above `provider`, with the comments that they had.
fn comment_out(table: &mut Table, keys: &[&str]) {
    let prefix = |key: &toml_edit::Key| {
        key.leaf_decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned()
    };
    let mut comments = String::new();
    for (key, value) in keys.iter().filter_map(|key| table.remove_entry(key)) {
        let line = format!("{} = {}", key.get(), value.to_string().trim());
        comments += &format!("{}# {}\n", prefix(&key), line.replace('\n', "\n# "));
    }
    let above = table.key("provider").map(prefix).unwrap_or_default();
    if let Some(mut key) = table.key_mut("provider") {
        key.leaf_decor_mut().set_prefix(above + &comments);
    }
}
