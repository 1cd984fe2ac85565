//! What a provider needs of this machine, as the live shell sees it.

use std::{env, fmt, os::unix::fs::PermissionsExt, path::PathBuf};

use super::{Env, Provider, variable};
use crate::config;

/// Package managers, those with the freshest builds first, and how each installs llama.cpp.
const INSTALLERS: &[(&str, &str)] = &[
    ("brew", "brew install llama.cpp"),
    ("port", "sudo port install llama.cpp"),
    ("nix", "nix profile install nixpkgs#llama-cpp"),
    ("conda", "conda install -c conda-forge llama.cpp"),
    ("micromamba", "micromamba install -c conda-forge llama.cpp"),
    ("dnf", "sudo dnf install llama-cpp"),
    ("apt", "sudo apt install llama.cpp"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    /// The Copilot CLI or `llama-server`, if the provider needs one and it is installed.
    pub program: Option<PathBuf>,
    /// How to install llama.cpp here, if it is needed and missing.
    pub install_command: Option<&'static str>,
    /// Another whysh to look after the local model, in place of the running one.
    pub supervisor: Option<PathBuf>,
    pub proxies: Proxies,
    pub state_dir: PathBuf,
    pub cache_dir: PathBuf,
    /// For sockets, which need a short path on a local file system.
    pub runtime_dir: PathBuf,
}

impl Host {
    pub(super) fn new(provider: Provider, env: Env) -> Self {
        let program = match provider {
            Provider::Copilot => variable(env, "COPILOT_CLI_PATH")
                .map(PathBuf::from)
                .or_else(|| find_program("copilot", env)),
            Provider::Local => find_program("llama-server", env),
            _ => None,
        };
        let proxies = Proxies::new(env);
        let lacks_llama = provider == Provider::Local && program.is_none();
        let installer =
            INSTALLERS.iter().find(|it| lacks_llama && find_program(it.0, env).is_some());
        let runtime_dir = match variable(env, "XDG_RUNTIME_DIR").map(PathBuf::from) {
            Some(dir) if dir.is_absolute() && dir.is_dir() => dir.join("whysh-local"),
            _ => env::temp_dir().join(format!("whysh-local-{}", nix::unistd::geteuid())),
        };
        Self {
            program,
            install_command: installer.map(|it| it.1),
            supervisor: None,
            proxies,
            state_dir: config::state_dir(),
            cache_dir: config::cache_dir(),
            runtime_dir,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Proxies {
    pub http: Option<String>,
    pub https: Option<String>,
    pub except: Option<String>,
}

impl Proxies {
    pub fn new(env: Env) -> Self {
        let either_case =
            |name: &str| variable(env, name).or_else(|| variable(env, &name.to_uppercase()));
        Self {
            http: either_case("http_proxy").or_else(|| either_case("all_proxy")),
            https: either_case("https_proxy").or_else(|| either_case("all_proxy")),
            except: either_case("no_proxy"),
        }
    }
}

/// A proxy's address may hold a password.
impl fmt::Debug for Proxies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxies").finish_non_exhaustive()
    }
}

/// Searches `PATH`, less its relative entries: nothing is taken from the working directory.
pub fn find_program(name: &str, env: Env) -> Option<PathBuf> {
    env::split_paths(&env("PATH")?).filter(|dir| dir.is_absolute()).map(|dir| dir.join(name)).find(
        |path| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0),
    )
}
