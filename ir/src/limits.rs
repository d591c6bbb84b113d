//! The bounds on what work may spend.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problems::Problems;
use crate::yaml::Path;

pub const MAX_ITERATIONS: u32 = 1000;
/// The most packages that a loop file may have.
pub const MAX_PACKAGES: usize = 1000;
/// The longest that a loop may take: a week.
pub const MAX_TIMEOUT_MINUTES: f64 = 10_080.0;

/// Limits on what a run spends. Waiting for a person is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// US dollars, as the engines report them or as estimated from their tokens.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub usd: Option<f64>,
    /// Minutes of work.
    #[schemars(range(max = MAX_TIMEOUT_MINUTES), extend("exclusiveMinimum" = 0))]
    pub minutes: Option<f64>,
    /// Messages sent to agents.
    #[schemars(range(min = 1, max = MAX_ITERATIONS))]
    pub turns: Option<u32>,
    /// Tokens read and written by models.
    #[schemars(range(min = 1))]
    pub tokens: Option<u64>,
}

impl Limits {
    pub(crate) fn validate(&self, path: &Path, problems: &mut Problems<'_>) {
        let mut require = |key: &str, in_range: Option<bool>, range: &str| {
            if in_range == Some(false) {
                problems.error(
                    &path.key(key),
                    format!("`{key}` is out of range"),
                    format!("use {range}"),
                );
            }
        };
        require(
            "usd",
            self.usd.map(|usd| usd > 0.0 && usd.is_finite()),
            "an amount above 0",
        );
        require(
            "minutes",
            self.minutes
                .map(|minutes| minutes > 0.0 && minutes <= MAX_TIMEOUT_MINUTES),
            &format!("more than 0 and at most {MAX_TIMEOUT_MINUTES} (a week)"),
        );
        require(
            "turns",
            self.turns
                .map(|turns| (1..=MAX_ITERATIONS).contains(&turns)),
            &format!("1 to {MAX_ITERATIONS}"),
        );
        require("tokens", self.tokens.map(|tokens| tokens > 0), "1 or more");
    }
}
