//! Why one attempt failed, whether to try again, and how to say so.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Error, error::quote};
use crate::config::{ApiKey, Provider, ProviderSettings};

/// There is no common code for an overflow, so these are matched in the lowercased error.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context",
    "exceed context limit",
    "prompt is too long",
    "request_too_large",
    "model_context_window_exceeded",
    "exceeds the maximum number of tokens",
    "input token count",
    "maximum prompt length is",
    "reduce the length of the messages",
    "greater than the context length",
    "exceed_context_size_error",
    "exceeds the available context",
];
/// These come as 429s, but waiting will not help.
const SPENT: &[&str] = &["insufficient_quota", "enforced_spend_limit_reached", "perday"];
/// Errors inside a stream have no status; these stand for one.
const STATUS_BY_NAME: &[(&str, u16)] =
    &[("rate_limit", 429), ("overloaded", 529), ("server_error", 500), ("api_error", 500)];

#[derive(Debug)]
pub(super) enum Failure {
    Refused(Refusal),
    Unreachable {
        cause: String,
        passing: bool,
    },
    /// The answer ended before its terminal event.
    Cut,
    Silent,
    /// The answer is not in the provider's format.
    Garbled,
    Oversized,
    Filtered,
}

/// An error that the server stated.
#[derive(Debug, Default)]
pub(super) struct Refusal {
    pub status: u16,
    pub message: String,
    /// The whole error, lowercased, for matching.
    pub text: String,
    /// The context window, where the error gives it.
    pub window: Option<u64>,
    pub delay: Option<Duration>,
    should_retry: Option<bool>,
}

impl Refusal {
    pub fn from_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let body = serde_json::from_slice(body).unwrap_or_else(|_| {
            let text = String::from_utf8_lossy(body);
            Value::from(if text.trim_start().starts_with('<') { "" } else { &text })
        });
        let stated = Self::from_json(&body);
        let header = |name| headers.get(name)?.to_str().ok();
        let in_millis = header("retry-after-ms").and_then(seconds).map(|delay| delay / 1000);
        let delay = in_millis.or_else(|| {
            let text = header("retry-after")?;
            let date =
                || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
            seconds(text).or_else(date)
        });
        Self {
            status,
            delay: delay.or(stated.delay),
            should_retry: header("x-should-retry").and_then(|it| it.parse().ok()),
            ..stated
        }
    }

    pub fn from_json(body: &Value) -> Self {
        // Gemini wraps its errors in an array.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let text = error.to_string().to_lowercase();
        let by_name = STATUS_BY_NAME.iter().find(|(name, _)| text.contains(name)).map(|it| it.1);
        let status = error["code"].as_u64().and_then(|code| code.try_into().ok());
        let message =
            [&error["message"], error, &error["detail"]].into_iter().find_map(Value::as_str);
        let mut details = error["details"].as_array().into_iter().flatten();
        Self {
            status: status.or(by_name).unwrap_or(400),
            message: message.unwrap_or_default().to_owned(),
            window: error["n_ctx"].as_u64(),
            delay: details.find_map(|it| seconds(it["retryDelay"].as_str()?.strip_suffix('s')?)),
            should_retry: None,
            text,
        }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    pub fn is_overflow(&self) -> bool {
        self.status == 413 || (self.status != 429 && self.mentions(OVERFLOW))
    }

    fn is_passing(&self) -> bool {
        let by_status = matches!(self.status, 408 | 409 | 429 | 500..);
        self.should_retry.unwrap_or(by_status && !self.mentions(SPENT) && !self.is_overflow())
    }

    fn explain(&self, settings: &ProviderSettings, model: &str, key: Option<&ApiKey>) -> Error {
        let (provider, status) = (settings.provider, self.status);
        if self.is_overflow() {
            return Error::overflow(match provider {
                Provider::Ollama => {
                    "send less, or restart Ollama with a larger OLLAMA_CONTEXT_LENGTH"
                }
                _ => "send less, or choose a model with a larger one",
            });
        }
        let said = match quote(&self.message, key) {
            message if message.is_empty() => format!("HTTP {status}"),
            message => format!("HTTP {status}: {message}"),
        };
        // The server's words are left out here, since they tend to quote part of the key.
        if status == 401 || self.mentions(&["api_key_invalid"]) {
            return Error::new(match key.map(ApiKey::source) {
                Some(source) => format!(
                    "{provider} rejected the API key from {source} (HTTP {status}); replace it or run `whysh setup`."
                ),
                None => format!(
                    "{provider} wants an API key (HTTP {status}); export WHYSH_API_KEY or run `whysh setup`."
                ),
            });
        }
        if status == 404 && provider == Provider::Ollama && self.mentions(&["model"]) {
            let is_name = model.chars().all(|c| c.is_ascii_alphanumeric() || "._:/-".contains(c));
            return Error::new(format!("Ollama does not have the model {model:?}; pull it first."))
                .suggesting(is_name.then(|| format!("ollama pull {model}")));
        }
        let wait = self.delay.map_or("later".to_owned(), |delay| format!("in {}", span(delay)));
        let (what, next_step) = match status {
            _ if status == 402 || self.mentions(SPENT) => {
                ("has no credit or quota left for you", "check your plan or switch provider".into())
            }
            _ if self.mentions(&["content_filter"]) => {
                ("filtered the request", "rephrase it".into())
            }
            _ if self.mentions(&["v1/responses"]) => {
                ("refused the request", "use --wire-api responses".into())
            }
            300..400 => (
                "sent a redirect, which whysh never follows",
                "set the base URL to the final address".into(),
            ),
            403 => ("denied the request", "check what your key may use".into()),
            404 => ("has no such model or address", "check the model and the base URL".into()),
            429 => ("is rate limiting you", format!("try again {wait}")),
            408 | 409 | 500.. => ("failed", format!("try again {wait}")),
            _ => ("refused the request", "check the model and its settings".into()),
        };
        Error::new(format!("{provider} {what} ({said}); {next_step}."))
    }
}

impl Failure {
    pub fn stated(error: &Value) -> Self {
        Self::Refused(Refusal::from_json(error))
    }

    /// A few words on a failure that may pass, or `None` for one that will not.
    pub fn passing_cause(&self) -> Option<&'static str> {
        match self {
            Self::Refused(refusal) if refusal.is_passing() => Some(match refusal.status {
                429 => "Rate limited",
                503 | 529 => "The provider is busy",
                _ => "The provider failed",
            }),
            Self::Unreachable { passing: true, .. } | Self::Cut => Some("The connection failed"),
            _ => None,
        }
    }

    pub fn explain(&self, settings: &ProviderSettings, model: &str, key: Option<&ApiKey>) -> Error {
        let provider = settings.provider;
        Error::new(match self {
            Self::Refused(refusal) => return refusal.explain(settings, model, key),
            Self::Unreachable { cause, .. } => {
                let next_step = match provider {
                    _ if cause.contains("certificate") => {
                        "add its authority to the system's certificates or SSL_CERT_FILE"
                    }
                    Provider::Ollama => "start it with `ollama serve`",
                    Provider::Local => "ask again to restart it",
                    _ => "check the address, the network and any proxy",
                };
                let origin =
                    settings.base_url.as_ref().map(|url| url.origin().ascii_serialization());
                let place = origin.map(|origin| format!(" at {origin}")).unwrap_or_default();
                format!("Cannot connect to {provider}{place} ({}); {next_step}.", quote(cause, key))
            }
            Self::Cut => format!("The answer from {provider} was cut off; ask again."),
            Self::Silent => format!(
                "{provider} timed out after {} without an answer; ask again or raise --timeout.",
                span(settings.timeout)
            ),
            Self::Garbled => {
                format!("The answer is not in {provider}'s format; check the base URL.")
            }
            Self::Oversized => {
                format!("The answer from {provider} is too large to be real; check the base URL.")
            }
            Self::Filtered => format!(
                "{provider} declined to answer or filtered its answer; rephrase the question."
            ),
        })
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// A time as people say it, rounded up.
pub(super) fn span(time: Duration) -> String {
    match time.as_millis().div_ceil(1000) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", seconds.div_ceil(60)),
    }
}
