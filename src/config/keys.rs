//! Finding and keeping API keys.
//!
//! The operating system's key store is reached through its own tool, so that the wrapper links no
//! extra library. It is asked only for a key that `whysh setup` put there, which an empty file
//! records; a host without a key store therefore never waits for one.

use std::{
    fmt, fs,
    io::{self, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use super::provider::{Env, Provider, ProviderError, ProviderSettings, find_program, variable};

/// On a desktop, time to type a password into the unlock dialogue.
const UNLOCK_WAIT: Duration = Duration::from_secs(30);
/// Elsewhere nobody can see such a dialogue.
const HEADLESS_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq)]
pub struct ApiKey {
    value: String,
    source: KeySource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeySource {
    Variable(String),
    KeyStore,
    File(PathBuf),
    Typed,
}

impl ApiKey {
    pub fn new(value: &str, source: KeySource) -> Result<Self, ProviderError> {
        let value = value.trim().to_owned();
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ProviderError::BadKey(source.to_string()));
        }
        Ok(Self { value, source })
    }

    pub fn expose(&self) -> &str {
        &self.value
    }

    pub fn source(&self) -> &KeySource {
        &self.source
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ApiKey(from {})", self.source)
    }
}

impl fmt::Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => f.write_str(name),
            Self::KeyStore => f.write_str("the key store"),
            Self::File(path) => path.display().fmt(f),
            Self::Typed => f.write_str("the prompt"),
        }
    }
}

/// Gives `None` when there is no key and the server may well need none.
pub fn find_key(settings: &ProviderSettings, env: Env) -> Result<Option<ApiKey>, ProviderError> {
    let provider = settings.provider;
    let from =
        |name: &str| Some(ApiKey::new(&variable(env, name)?, KeySource::Variable(name.into())));
    let usual = || provider.key_variables().iter().find_map(|name| from(name));
    let key = match (provider, &settings.api_key_env) {
        (Provider::Local, _) => return Ok(None),
        (_, Some(name)) => return from(name).unwrap_or_else(|| Err(unset(name))).map(Some),
        // A GitHub token is not for a server of the user's own.
        (Provider::Copilot, None) if settings.base_url.is_some() => return Ok(None),
        (Provider::Copilot, None) => return usual().transpose(),
        (_, None) => from("WHYSH_API_KEY").filter(|_| settings.shares_environment),
    };
    let key = key.or_else(|| match stored_key(settings, env) {
        Some(Err(locked)) => usual().or(Some(Err(locked))),
        stored => stored.or_else(usual),
    });
    match (key, provider.key_variables().first()) {
        (None, Some(variable)) if settings.has_default_url() => {
            Err(ProviderError::NoKey { provider, variable })
        }
        (key, _) => key.transpose(),
    }
}

/// People put the key itself where its variable's name belongs, and that must not be echoed.
fn unset(name: &str) -> ProviderError {
    let one_case = name == name.to_uppercase() || name == name.to_lowercase();
    let is_word =
        |word: &str| word.len() <= 20 && word.bytes().all(|it| it.is_ascii_alphanumeric());
    if name.split('_').all(is_word) && (one_case || name.len() <= 20) {
        ProviderError::KeyVariableUnset(name.to_owned())
    } else {
        ProviderError::NotAVariable
    }
}

fn stored_key(settings: &ProviderSettings, env: Env) -> Option<Result<ApiKey, ProviderError>> {
    let path = key_file(settings);
    let text = fs::read_to_string(&path).ok()?;
    if !text.is_empty() {
        return Some(ApiKey::new(&text, KeySource::File(path)));
    }
    let value = look_up(&account(settings), env).ok_or(ProviderError::KeyStoreLocked);
    Some(value.and_then(|value| ApiKey::new(&value, KeySource::KeyStore)))
}

/// Puts the key in the operating system's key store. Gives false if there is none that works.
pub fn save_in_key_store(settings: &ProviderSettings, key: &ApiKey, env: Env) -> io::Result<bool> {
    let account = account(settings);
    // The key goes on standard input, since anyone may read a process's arguments.
    if cfg!(target_os = "macos") {
        let hex: String = key.value.bytes().map(|byte| format!("{byte:02x}")).collect();
        run_tool(
            &["-i"],
            &format!("add-generic-password -U -s whysh -a {account} -X {hex}\n"),
            env,
        );
    } else {
        let label = format!("--label=whysh: {account}");
        run_tool(&["store", &label, "service", "whysh", "username", &account], &key.value, env);
    }
    let kept = look_up(&account, env).is_some_and(|value| value.trim() == key.value);
    if kept {
        write_key_file(&key_file(settings), "")?;
    }
    Ok(kept)
}

/// For hosts without a key store: a file that only its owner can read.
pub fn save_in_file(settings: &ProviderSettings, key: &ApiKey) -> io::Result<()> {
    write_key_file(&key_file(settings), &key.value)
}

pub fn key_file(settings: &ProviderSettings) -> PathBuf {
    settings.host.state_dir.join("keys").join(account(settings))
}

/// A key is kept for one provider at one address.
fn account(settings: &ProviderSettings) -> String {
    match settings.base_url.as_ref().filter(|_| !settings.has_default_url()) {
        Some(url) => {
            let (host, port) = (url.host_str(), url.port_or_known_default());
            format!(
                "{}@{}:{}",
                settings.provider,
                host.unwrap_or_default(),
                port.unwrap_or_default()
            )
        }
        None => settings.provider.to_string(),
    }
}

fn write_key_file(path: &Path, text: &str) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
    super::write_private(path, text)
}

fn look_up(account: &str, env: Env) -> Option<String> {
    if cfg!(target_os = "macos") {
        run_tool(&["find-generic-password", "-s", "whysh", "-a", account, "-w"], "", env)
    } else {
        run_tool(&["lookup", "service", "whysh", "username", account], "", env)
    }
}

/// What the key store's tool printed, if it succeeded in time.
fn run_tool(args: &[&str], input: &str, env: Env) -> Option<String> {
    let (tool, has_desktop) = if cfg!(target_os = "macos") {
        ("security", env("SSH_CONNECTION").is_none())
    } else {
        ("secret-tool", env("DISPLAY").or_else(|| env("WAYLAND_DISPLAY")).is_some())
    };
    let mut command = Command::new(find_program(tool, env)?);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let (mut stdin, mut stdout) = (child.stdin.take()?, child.stdout.take()?);
    // A tool that has already gone shows in its exit status.
    let _ = stdin.write_all(input.as_bytes());
    drop(stdin);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut text = String::new();
        stdout.read_to_string(&mut text).map(|_| sender.send(text))
    });
    let output = receiver.recv_timeout(if has_desktop { UNLOCK_WAIT } else { HEADLESS_WAIT }).ok();
    if output.is_none() {
        let _ = child.kill();
    }
    child.wait().ok().filter(|status| status.success()).and(output)
}
