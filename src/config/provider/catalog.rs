//! The providers that whysh knows, and their defaults.

use std::{fmt, str::FromStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(try_from = "String", into = "&str")]
pub enum Provider {
    Copilot,
    #[value(name = "openai")]
    OpenAi,
    Anthropic,
    Gemini,
    #[value(name = "azure-openai")]
    Azure,
    #[value(name = "openrouter")]
    OpenRouter,
    Ollama,
    #[value(name = "openai-compatible")]
    Compatible,
    Local,
}

impl Provider {
    pub const ALL: [Self; 9] = [
        Self::Local,
        Self::Ollama,
        Self::Copilot,
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::OpenRouter,
        Self::Azure,
        Self::Compatible,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Copilot => "copilot",
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Azure => "azure-openai",
            Self::OpenRouter => "openrouter",
            Self::Ollama => "ollama",
            Self::Compatible => "openai-compatible",
            Self::Local => "local",
        }
    }

    pub fn default_url(self) -> Option<&'static str> {
        match self {
            Self::OpenAi => Some("https://api.openai.com/v1"),
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta/openai"),
            Self::OpenRouter => Some("https://openrouter.ai/api/v1"),
            Self::Ollama => Some("http://localhost:11434/v1"),
            Self::Copilot | Self::Azure | Self::Compatible | Self::Local => None,
        }
    }

    /// Empty where only the server or the user can say.
    pub fn default_model(self) -> &'static str {
        match self {
            Self::Copilot => "auto",
            Self::OpenAi => "gpt-6.1-terra",
            Self::Anthropic => "claude-sonnet-5-6",
            Self::Gemini => "gemini-flash-latest",
            Self::OpenRouter => "openrouter/auto",
            Self::Local => "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
            Self::Azure | Self::Ollama | Self::Compatible => "",
        }
    }

    /// The variables in which this provider's users keep their key, in order of preference.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Copilot => &["WHYSH_COPILOT_TOKEN", "COPILOT_TOKEN"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::Azure => &["AZURE_OPENAI_API_KEY"],
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            Self::Ollama | Self::Compatible | Self::Local => &[],
        }
    }

    /// The variable in which this provider's own tools look for the server.
    pub(super) fn url_variable(self) -> Option<&'static str> {
        match self {
            Self::Copilot => Some("COPILOT_PROVIDER_BASE_URL"),
            Self::Ollama => Some("OLLAMA_HOST"),
            Self::Azure => Some("AZURE_OPENAI_ENDPOINT"),
            _ => None,
        }
    }

    pub fn needs_url(self) -> bool {
        matches!(self, Self::Azure | Self::Compatible)
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("there is no provider {name:?}; choose one of {names}")
        })
    }
}

impl TryFrom<String> for Provider {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Provider> for &str {
    fn from(provider: Provider) -> Self {
        provider.name()
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
