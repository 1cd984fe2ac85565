//! `whysh setup`: choose a provider, try it, write it down, and offer to start with every terminal.

mod file;
mod prompt;
pub(super) mod rc;
mod start;

use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};

use crate::{
    config::{
        self, ApiKey, Provider, ProviderError, ProviderFlags, ProviderSettings, ProviderTable,
        keys::{self, KeySource},
        provider::find_program,
    },
    provider::{
        self, Client, Event, Message, Request,
        local::{self, download},
    },
    redact::Redacted,
};
use file::SettingsFile;
use prompt::{ask, ask_secret, confirm};
pub(super) use start::is_login_shell;

/// A longer list of models is no help at a prompt.
const MAX_LISTED: usize = 20;

#[derive(Default, clap::Args)]
pub struct Args {
    /// A flag answers its question; `--profile` names the profile to write.
    #[command(flatten)]
    pub flags: ProviderFlags,
    /// Only start whysh with every terminal, and leave the provider as it is
    #[arg(long, value_name = "WAY", conflicts_with = "ProviderFlags")]
    start: Option<start::Way>,
    /// Take whysh's line out of the start-up files
    #[arg(long, conflicts_with_all = ["start", "ProviderFlags"])]
    undo: bool,
    /// The shell to start whysh from [default: the `shell` setting, then $SHELL]
    #[arg(long)]
    shell: Option<OsString>,
}

pub fn run(args: Args) -> Result<()> {
    let shell = args.shell.as_deref();
    match args.start {
        Some(way) => start::start(way, shell),
        None if args.undo => start::undo(shell),
        None => {
            let is_for_profile = args.flags.profile.is_some();
            super::block_on(set_up(args.flags))?;
            if is_for_profile { Ok(()) } else { start::offer(shell) }
        }
    }
}

pub(super) fn env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

async fn set_up(mut flags: ProviderFlags) -> Result<()> {
    // A broken file is best found before the questions.
    SettingsFile::open()?;
    let profile = flags.profile.take();
    let is_model_given = flags.model.is_some();
    if flags.provider.is_none() {
        flags.provider = Some(choose_provider()?);
    }
    let mut settings = complete(flags)?;
    let key = choose_key(&settings)?;
    match settings.provider {
        Provider::Local => settings.model = choose_local_model(&settings, is_model_given).await?,
        Provider::Azure => {}
        _ if is_model_given => {}
        _ => settings.model = choose_model(&Client::new(settings.clone(), key.clone())?).await?,
    }

    if let Err(error) = try_out(&Client::new(settings.clone(), key.clone())?).await {
        println!("{error}");
        if let Some(command) = error.suggested_command() {
            println!("This should put it right:\n  {command}");
        }
        // A missing program or model is no fault of the settings.
        let keep = confirm("Save these settings anyway?", error.suggested_command().is_some())?;
        ensure!(keep, "The settings are unchanged.");
    }
    if let Some(key) = key.filter(|key| *key.source() == KeySource::Typed) {
        keep_key(&settings, &key)?;
    }
    let file = SettingsFile::open()?;
    let path = file.path.clone();
    file.save(&settings, profile.as_deref())?;
    println!("Saved in {}.", path.display());
    if let Some(name) = profile {
        println!("Use it with `whysh --profile {name}`.");
    } else if env("WHYSH_PROVIDER").is_some_and(|name| name.parse() != Ok(settings.provider)) {
        println!("WHYSH_PROVIDER is set and overrides this; unset it.");
    }
    Ok(())
}

fn choose_provider() -> Result<Provider> {
    println!("Who should answer your questions?");
    for (number, provider) in (1..).zip(Provider::ALL) {
        let found = found(provider).map(|what| format!(" (found {what})")).unwrap_or_default();
        println!("  {number}  {provider:17}  {}{found}", summary(provider));
    }
    let default =
        Provider::ALL.into_iter().find(|&it| found(it).is_some()).unwrap_or(Provider::Local);
    loop {
        let answer = ask("Provider", default.name())?;
        match numbered(&Provider::ALL, &answer).copied().map_or_else(|| answer.parse(), Ok) {
            Ok(provider) => return Ok(provider),
            Err(_) => println!("Give a number or a name from the list."),
        }
    }
}

fn numbered<'a, T>(items: &'a [T], answer: &str) -> Option<&'a T> {
    items.get(answer.parse::<usize>().ok()?.checked_sub(1)?)
}

fn summary(provider: Provider) -> &'static str {
    match provider {
        Provider::Local => "a model on this machine; no account",
        Provider::Ollama => "your Ollama models",
        Provider::Copilot => "your GitHub Copilot plan",
        Provider::Azure => "your Azure deployment",
        Provider::Compatible => "any server with OpenAI's API",
        _ => "with an API key",
    }
}

/// A sign that the user has this provider already. No port is probed.
fn found(provider: Provider) -> Option<&'static str> {
    let program = match provider {
        Provider::Ollama => Some("ollama"),
        Provider::Copilot => Some("copilot"),
        Provider::Local => Some("llama-server"),
        _ => None,
    };
    let variable = provider.key_variables().iter().copied().find(|name| env(name).is_some());
    variable.or(program.filter(|name| find_program(name, &env).is_some()))
}

/// Asks for whatever the provider cannot do without.
fn complete(mut flags: ProviderFlags) -> Result<ProviderSettings> {
    let without_profile = |name: &str| env(name).filter(|_| name != "WHYSH_PROFILE");
    loop {
        match ProviderSettings::resolve(&flags, &ProviderTable::default(), &without_profile) {
            Ok(settings) => return settings.context("No provider was chosen."),
            Err(ProviderError::NoUrl(Provider::Azure)) => {
                flags.base_url = Some(ask("Endpoint, such as https://NAME.openai.azure.com", "")?);
            }
            Err(ProviderError::NoUrl(_) | ProviderError::BadUrl) => {
                flags.base_url = Some(ask("Base URL, such as http://127.0.0.1:8080/v1", "")?);
            }
            Err(ProviderError::NoDeployment) => flags.model = Some(ask("Deployment", "")?),
            Err(error) => return Err(error.into()),
        }
    }
}

fn choose_key(settings: &ProviderSettings) -> Result<Option<ApiKey>> {
    let found = config::find_key(settings, &env);
    let takes_key =
        !matches!(settings.provider, Provider::Local | Provider::Copilot | Provider::Ollama);
    if settings.api_key_env.is_some() || !takes_key {
        return Ok(found?);
    }
    if let Ok(Some(key)) = found {
        if confirm(&format!("Use the key from {}?", key.source()), true)? {
            return Ok(Some(key));
        } else if key.source().to_string() == "WHYSH_API_KEY" {
            println!("Unset WHYSH_API_KEY afterwards, since it overrides a stored key.");
        }
    }
    let is_optional = settings.provider == Provider::Compatible;
    loop {
        let typed = ask_secret(if is_optional {
            "API key (hidden; Enter for none)"
        } else {
            "API key (hidden)"
        })?;
        match ApiKey::new(&typed, KeySource::Typed) {
            Ok(key) => return Ok(Some(key)),
            Err(_) if typed.is_empty() && is_optional => return Ok(None),
            Err(_) => println!("That is not a key; paste it again."),
        }
    }
}

async fn choose_model(client: &Client) -> Result<String> {
    // If the listing fails, the trial will say why.
    let models = client.models().await.unwrap_or_default();
    let listed = if models.len() <= MAX_LISTED { models.as_slice() } else { &[] };
    for (number, model) in (1..).zip(listed) {
        println!("  {number}  {}", model.id);
    }
    let default = match (client.model(), models.first()) {
        ("", Some(first)) => &first.id,
        (usual, _) => usual,
    };
    let answer = ask("Model", default)?;
    Ok(numbered(listed, &answer).map_or(answer, |model| model.id.clone()))
}

async fn choose_local_model(settings: &ProviderSettings, is_given: bool) -> Result<String> {
    let mut model = settings.model.clone();
    if model == Provider::Local.default_model() {
        let hub = env("HF_ENDPOINT").unwrap_or_else(|| download::HUB.to_owned());
        let file = local::model_file(settings);
        if file.is_file() {
            return Ok(model);
        }
        println!(
            "The default model is {}.\nIt would be kept as {}.",
            download::DESCRIPTION,
            file.display()
        );
        if confirm(&format!("Download it from {hub}?"), true)? {
            download::fetch(settings, &hub, &mut prompt::progress_bar()).await?;
            return Ok(model);
        }
        model = ask("Path of a GGUF file of your own", "")?;
    } else if is_given && local::model_file(settings).is_file() && !model.contains('/') {
        return Ok(model);
    }
    // The settings are read from any directory, so they need the whole path.
    let mut chosen = settings.clone();
    chosen.model = if model.contains('/') { model } else { format!("./{model}") };
    match local::model_file(&chosen) {
        file if file.is_file() => Ok(file.display().to_string()),
        file => bail!("There is no file {}; the settings are unchanged.", file.display()),
    }
}

async fn try_out(client: &Client) -> Result<(), provider::Error> {
    println!("Trying {}...", client.settings().provider);
    let mut show_notice = |event| {
        if let Event::Notice(notice) = event {
            println!("{notice}...");
        }
    };
    trial(client, &mut show_notice).await?;
    println!("It works.");
    Ok(())
}

/// The smallest real request, which holds nothing of the user's.
pub(super) async fn trial(
    client: &Client,
    on_event: &mut dyn FnMut(Event),
) -> Result<(), provider::Error> {
    let messages = [Message::User(Redacted::literal("Reply with the one word OK."))];
    let request =
        Request { system: &Redacted::literal("Be brief."), messages: &messages, tools: &[] };
    client.send(&request, on_event).await.map(drop)
}

fn keep_key(settings: &ProviderSettings, key: &ApiKey) -> Result<()> {
    if keys::save_in_key_store(settings, key, &env).context("Cannot record the key")? {
        println!("The key is in the system's key store.");
        return Ok(());
    }
    let path = keys::key_file(settings);
    println!("No key store is within reach on this host.");
    if confirm(&format!("Keep the key in {}, which only you can read?", path.display()), true)? {
        keys::save_in_file(settings, key)
            .with_context(|| format!("Cannot write {}", path.display()))?;
    } else {
        let variable = settings.provider.key_variables().first().unwrap_or(&"WHYSH_API_KEY");
        println!("Export the key as {variable} before you ask.");
    }
    Ok(())
}
