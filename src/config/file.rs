//! Reads the settings file and the user's rule files, and says where a mistake is.

use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{Hotkey, ProviderTable, Settings, file_path};
use crate::risk::Classifier;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(String);

/// An offset in the file, and what is wrong there.
type Mistake = (usize, String);

/// What the wrapper needs. A mistake in any other key does not cost the user these.
#[derive(Default)]
pub struct Startup {
    pub shell: Option<String>,
    pub hotkey: Hotkey,
}

impl Startup {
    pub fn load() -> Self {
        let text = read(&file_path()).unwrap_or_default();
        let (table, _) = DeTable::parse_recoverable(&text);
        let text = |key| Some(table.get_ref().get(key)?.get_ref().as_str()?.to_owned());
        let hotkey = text("hotkey").and_then(|name| name.try_into().ok());
        Self { shell: text("shell"), hotkey: hotkey.unwrap_or_default() }
    }
}

fn read(path: &Path) -> Result<String, SettingsError> {
    let shown = path.display();
    match path
        .metadata()
        .and_then(|file| file.is_file().then(|| std::fs::read_to_string(path)).transpose())
    {
        Ok(text) => Ok(text.unwrap_or_default().trim_start_matches('\u{feff}').to_owned()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(SettingsError(format!("{shown} is not UTF-8; save it again in that encoding.")))
        }
        Err(error) => Err(SettingsError(format!("Cannot read {shown}: {error}."))),
    }
}

impl Settings {
    pub fn load() -> Result<Self, SettingsError> {
        let path = file_path();
        let text = read(&path)?;
        // The line itself is never quoted, since someone may have put a key on it.
        Self::parse(&text).map_err(|(offset, what)| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            SettingsError(format!(
                "{}, line {line}: {}.",
                path.display(),
                what.trim_end_matches('.')
            ))
        })
    }

    fn parse(text: &str) -> Result<Self, Mistake> {
        let mistake = |at: usize, error: toml::de::Error| {
            (error.span().map_or(at, |span| span.start.max(at)), error.message().to_owned())
        };
        let table = DeTable::parse(text).map_err(|error| mistake(0, error))?;
        check_keys(table.get_ref(), &[Self::KEYS, ProviderTable::KEYS].concat())?;
        let profiles = table.get_ref().get("profiles").and_then(|all| all.get_ref().as_table());
        for profile in profiles.into_iter().flat_map(|all| all.values()) {
            if let DeValue::Table(profile) = profile.get_ref() {
                check_keys(profile, &ProviderTable::KEYS[..ProviderTable::KEYS.len() - 2])?;
            }
        }
        // The provider keys are flattened, which loses their places, so each is also tried alone.
        for (key, value) in table.get_ref() {
            let alone =
                toml::Spanned::new(0..0, [(key.clone(), value.clone())].into_iter().collect());
            ProviderTable::deserialize(Deserializer::from(alone))
                .map_err(|e| mistake(key.span().start, e))?;
        }
        let providers = ProviderTable::deserialize(Deserializer::from(table.clone()));
        let settings =
            Self::deserialize(Deserializer::from(table)).map_err(|error| mistake(0, error))?;
        Ok(Self { providers: providers.map_err(|error| mistake(0, error))?, ..settings })
    }
}

fn check_keys(table: &DeTable, known: &[&str]) -> Result<(), Mistake> {
    let Some(key) = table.keys().find(|key| !known.contains(&key.get_ref().as_ref())) else {
        return Ok(());
    };
    let name = key.get_ref().to_lowercase().replace('-', "_");
    let likeness = |known: &&&str| (strsim::jaro_winkler(known, &name) * 1000.0) as u32;
    let advice = match known.iter().max_by_key(likeness) {
        _ if ["api_key", "apikey", "key", "token"].contains(&name.as_str()) => {
            "keys never go in this file; run `whysh setup`, or name a variable with `api_key_env`"
                .into()
        }
        Some(likely) if likeness(&likely) > 750 => format!("the likely key is `{likely}`"),
        _ => format!("the keys are {}", known.join(", ")),
    };
    Err((key.span().start, format!("there is no setting `{}`; {advice}", key.get_ref())))
}

/// The built-in risk rules, and the user's from `rules/*.rules` beside the settings file.
pub fn load_classifier() -> Result<Classifier, SettingsError> {
    let entries = file_path().with_file_name("rules").read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rules")));
    paths.sort();
    let mut classifier = Classifier::new();
    for path in paths {
        let added = classifier.add_rules(&path.to_string_lossy(), &read(&path)?);
        added.map_err(|error| SettingsError(error.to_string()))?;
    }
    Ok(classifier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_line_and_the_likely_key() {
        let cases = [
            ("mode = 'plan'\nmodle = 'x'", 2, "the likely key is `model`"),
            ("\nBase-URL = 'x'", 2, "the likely key is `base_url`"),
            ("api_key = 'abc'", 1, "keys never go in this file"),
            ("[profiles.work]\nprovder = 'x'", 2, "`provider`"),
            ("model = 'a'\n\nprovider = 'opnai'", 3, "opnai"),
            ("[policy]\nforbit = []", 2, "forbid"),
            ("mode = 'plan'\nhotkey = 'ctrl-m'", 2, "already means something"),
            ("model = 'a'\nmode = plan", 2, "quot"),
        ];
        for (text, line, advice) in cases {
            let (offset, what) = Settings::parse(text).unwrap_err();
            assert_eq!(text[..offset].matches('\n').count() + 1, line, "{text}: {what}");
            assert!(what.contains(advice), "{text}: {what}");
        }
    }

    #[test]
    fn policy_patterns_skip_flags_but_keep_order() {
        let policy = Settings::parse("[policy]\r\nhigh = ['kubectl delete *']\r\n").unwrap().policy;
        let matches = |line| policy.high[0].matches(&shell_words::split(line).unwrap());
        assert!(matches("kubectl -n shop delete pod web") && matches("kubectl delete"));
        assert!(!matches("echo kubectl delete") && !matches("kubectl get pods"));
    }
}
