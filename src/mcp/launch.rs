//! A server's settings with the shell's variables filled in, and the way to reach it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use tokio::process::Command;

use super::Error;
use super::process::MESSAGE_BYTES;
use crate::config::provider::{Proxies, find_program};
use crate::config::{McpServer, Transport};
use crate::provider::http_client;
use crate::redact::{Custom, Redactor};
use crate::shell::Description;

/// What a program needs to run and to reach the network. Any other variable may be a credential
/// that is not meant for this server.
const INHERITED: &[&str] = &[
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
];

pub enum Route {
    Program { path: PathBuf, args: Vec<String>, env: HashMap<String, String> },
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue>, proxies: Proxies },
}

pub struct Launch {
    pub name: String,
    pub route: Route,
    pub timeout: Duration,
    custom: Custom,
    /// The variables that the server is given, by name; `None` for one that goes in a header.
    given: Vec<(Option<String>, String)>,
}

/// Fills in each `${VARIABLE}`, and adds it to `used`.
fn expand(
    text: &str,
    shell: &Description,
    used: &mut Vec<(String, String)>,
) -> Result<String, Error> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let value = shell.variable(name).filter(|value| !value.is_empty());
        let value = value.ok_or_else(|| Error::MissingVariable(name.into()))?;
        filled.extend([before, &value]);
        used.push((name.into(), value));
        rest = after;
    }
    Ok(filled + rest)
}

fn home() -> PathBuf {
    std::env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into())
}

impl Launch {
    pub fn new(
        name: &str,
        server: &McpServer,
        shell: &Description,
        custom: &Custom,
    ) -> Result<Self, Error> {
        let (mut used, mut given) = (Vec::new(), Vec::new());
        let route = match &server.transport {
            Transport::Stdio { command, args, env: own } => {
                let mut expand = |text: &String| expand(text, shell, &mut used);
                let command = expand(command)?;
                let args = args.iter().map(&mut expand).collect::<Result<_, _>>()?;
                let mut env = shell.exports.clone();
                env.retain(|name, _| INHERITED.contains(&name.to_uppercase().as_str()));
                for (name, value) in own {
                    env.insert(name.clone(), expand(value)?);
                    given.push((Some(name.clone()), env[name].clone()));
                }
                let path = match command.contains('/') {
                    true => Some(home().join(command.strip_prefix("~/").unwrap_or(&command))),
                    false => find_program(&command, &|name| env.get(name).cloned()),
                };
                let missing = || Error::Unusable(format!("there is no program `{command}`"));
                Route::Program {
                    path: path.filter(|path| path.exists()).ok_or_else(missing)?,
                    args,
                    env,
                }
            }
            Transport::Http { url, headers: written } => {
                let url = Url::parse(&expand(url, shell, &mut used)?).ok();
                let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
                let url =
                    url.ok_or(Error::Unusable("`url` is not an http or https address".into()))?;
                let (mut headers, mut credentials) = (HashMap::new(), Vec::new());
                for (name, value) in written {
                    let value =
                        HeaderValue::from_str(expand(value, shell, &mut credentials)?.trim());
                    let (Ok(name), Ok(mut value)) = (name.parse::<HeaderName>(), value) else {
                        return Err(Error::Unusable(format!("the header {name:?} is not valid")));
                    };
                    value.set_sensitive(true);
                    headers.insert(name, value);
                }
                given.extend(credentials.into_iter().map(|(_, value)| (None, value)));
                Route::Http { url, headers, proxies: Proxies::new(&|name| shell.variable(name)) }
            }
        };
        given.extend(used.into_iter().map(|(name, value)| (Some(name), value)));
        Ok(Self {
            name: name.into(),
            route,
            timeout: server.timeout,
            custom: custom.clone(),
            given,
        })
    }

    /// A server may repeat what it was given, in a result, an error or its log.
    pub fn teach(&self, redactor: &mut Redactor) {
        for (name, value) in &self.given {
            match name {
                Some(name) => redactor.learn_variable(name, value),
                None => redactor.learn("mcp-header", value),
            }
        }
    }

    pub fn redactor(&self) -> Result<Redactor, Error> {
        let mut redactor =
            Redactor::new(&self.custom).map_err(|error| Error::Unusable(error.to_string()))?;
        self.teach(&mut redactor);
        Ok(redactor)
    }
}

/// Runs in the home directory, so that a project's files never decide which program that is.
pub fn command(path: &Path, args: &[String], env: &HashMap<String, String>) -> Command {
    let mut command = Command::new(path);
    command.args(args).env_clear().envs(env).current_dir(home());
    command
}

pub fn http(
    url: &Url,
    headers: &HashMap<HeaderName, HeaderValue>,
    proxies: &Proxies,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Error> {
    let client = http_client(url, proxies);
    let client = client
        .ok_or(Error::Unusable("check the proxy variables and the system's certificates".into()))?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers.clone())
        .max_sse_event_size(MESSAGE_BYTES)
        .max_json_response_size(MESSAGE_BYTES);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}
