//! The flags that the commands about goals and todos share.

use loopgen_ir::goal::MAX_TOKENS;

use crate::base::error::Result;
use crate::cli::project_args::ProjectArgs;
use crate::work::budget;
use crate::work::goal::{self, GoalHandle, Goals, Quota};

// Which goal a command is for.
#[derive(clap::Args)]
pub(super) struct GoalArgs {
    /// The goal's id [default: the one that is open]
    #[arg(long, global = true, value_name = "ID", display_order = 998)]
    pub(super) goal: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(clap::Args)]
pub(super) struct QuotaArgs {
    /// How often a todo may be claimed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Quota")]
    turns: Option<u32>,
    /// The tokens that agents may report
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_TOKENS), help_heading = "Quota")]
    tokens: Option<u64>,
    /// The US dollars that agents may report
    #[arg(long, value_name = "N", value_parser = budget::parse_amount, help_heading = "Quota")]
    usd: Option<f64>,
    /// The limits hold for any period of this length, such as 24h [default: for the whole goal]
    #[arg(long, value_name = "TIME", value_parser = period, help_heading = "Quota")]
    per: Option<u64>,
}

impl GoalArgs {
    pub(super) fn find(&self) -> Result<GoalHandle> {
        choose(&self.goals()?, self.goal.as_deref())
    }

    pub(super) fn goals(&self) -> Result<Goals> {
        Goals::open(&self.project.root()?)
    }
}

impl QuotaArgs {
    pub(super) fn quota(&self) -> Quota {
        Quota {
            turns: self.turns,
            tokens: self.tokens,
            usd: self.usd,
            per_seconds: self.per,
        }
    }
}

pub(super) fn choose(goals: &Goals, id: Option<&str>) -> Result<GoalHandle> {
    id.map_or_else(|| goals.current(), |id| goals.find(id))
}

pub(super) fn period(text: &str) -> Result<u64, String> {
    goal::parse_period(text).map_err(|error| match error.into_message_and_help() {
        (message, Some(help)) => format!("{message}; {help}"),
        (message, None) => message,
    })
}
