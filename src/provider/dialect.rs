//! Parts of a request that some servers refuse, and how to tell that one has.

use serde_json::Value;

use super::failure::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    Tools,
    Effort,
    AdaptiveThinking,
    ReasoningSummary,
    EncryptedReasoning,
    Replay,
    StreamUsage,
    CacheHints,
    LongOutput,
    UserAfterTool,
}

/// A feature; a field that shows it was used; and phrases of which a refusal holds one.
const SIGNS: &[(Feature, &str, &[&str])] = &[
    (
        Feature::Tools,
        "/tools",
        &[
            "does not support tools",
            "not support tool",
            "not support function",
            "support tool use",
            "tools is not supported",
            "tools are not supported",
            "tools not supported",
            "tool use is not supported",
            "tool calling is not supported",
            "tool calling` is not supported",
            "function calling is not",
            "tools param requires",
            "tool choice requires",
            "unsupported param: tools",
            "unsupported parameter: 'tools'",
            "argument supplied: tools",
        ],
    ),
    (Feature::Effort, "/reasoning_effort", &["does not support thinking"]),
    (
        Feature::Replay,
        "",
        &[
            "bound to a different conversation",
            "invalid `signature`",
            "invalid_encrypted_content",
            "thought signature is not valid",
            "reasoning_content is unsupported",
            "reasoning_content' is unsupported",
        ],
    ),
    (
        Feature::AdaptiveThinking,
        "/output_config",
        &["adaptive", "output_config", "support the effort"],
    ),
    (
        Feature::ReasoningSummary,
        "/reasoning/summary",
        &["reasoning.summary", "reasoning summaries"],
    ),
    (
        Feature::EncryptedReasoning,
        "/include",
        &["encrypted content is not supported", "\"include\""],
    ),
    (Feature::StreamUsage, "/stream_options", &["stream_options"]),
    (Feature::CacheHints, "/cache_control", &["cache_control"]),
    (Feature::CacheHints, "/prompt_cache_key", &["prompt_cache_key"]),
    (Feature::LongOutput, "/max_tokens", &["max_tokens"]),
    (
        Feature::UserAfterTool,
        "/messages",
        &["role 'user' after role 'tool'", "roles must alternate"],
    ),
];

/// What one server has turned out not to accept.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dialect {
    refused: u16,
}

impl Dialect {
    pub fn has(self, feature: Feature) -> bool {
        self.refused & (1 << feature as u16) == 0
    }

    pub fn with(self, feature: Feature) -> Self {
        Self { refused: self.refused & !(1 << feature as u16) }
    }

    pub fn without(self, feature: Feature) -> Self {
        Self { refused: self.refused | (1 << feature as u16) }
    }

    /// The feature of this request that the server objects to, if it is one we can do without.
    pub fn objection(self, body: &Value, refusal: &Refusal) -> Option<Feature> {
        if refusal.is_overflow() || refusal.status == 429 || refusal.mentions(&["v1/responses"]) {
            return None;
        }
        let sign = SIGNS.iter().find(|(feature, field, phrases)| {
            self.has(*feature) && body.pointer(field).is_some() && refusal.mentions(phrases)
        });
        sign.map(|(feature, ..)| *feature)
    }
}
