//! Who ran a loop, and where. All of it is what the machine said about itself: a claim, not a
//! proof.

use serde::{Deserialize, Serialize};

use crate::base::git::{self, Git};
use crate::base::process::variable;

/// Agents set these in the shell that they give their model.
const AGENT_VARIABLES: [(&str, &str); 10] = [
    ("CLAUDECODE", "claude"),
    ("CLAUDE_CODE_SESSION_ID", "claude"),
    ("CODEX_SANDBOX", "codex"),
    ("CODEX_SESSION_ID", "codex"),
    ("CODEX_THREAD_ID", "codex"),
    ("COPILOT_CLI", "copilot"),
    ("CURSOR_AGENT", "cursor"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
    ("AI_AGENT", "an agent"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Actor {
    pub(crate) user: String,
    pub(crate) host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<String>,
    /// The agent's own id for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<String>,
}

impl Actor {
    pub(crate) fn current(git: &Git) -> Self {
        Self::named(git::actor(git))
    }

    /// That user, on this machine and in this shell.
    pub(crate) fn named(user: String) -> Self {
        Self {
            user,
            host: gethostname::gethostname().to_string_lossy().into_owned(),
            agent: agent_of_this_shell().map(|(_, agent)| agent.to_owned()),
            conversation: named_conversations().into_iter().next(),
        }
    }

    /// The person, and the agent that worked for them.
    pub(crate) fn describe(&self) -> String {
        let with = self.agent.iter().map(|agent| format!(" with {agent}"));
        self.user.clone() + &with.collect::<String>()
    }
}

/// The variable that says that an agent started this process, and that agent.
pub(crate) fn agent_of_this_shell() -> Option<(&'static str, &'static str)> {
    let mut all = AGENT_VARIABLES.into_iter();
    all.find(|(name, _)| variable(name).is_some())
}

/// The ids that agents have given this shell, which their hooks also get.
pub(crate) fn named_conversations() -> Vec<String> {
    let names = [
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_SESSION_ID",
        "CODEX_THREAD_ID",
    ];
    names.into_iter().filter_map(variable).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// Always written as `local`, since an entry is sealed before it can be signed. Older versions
    /// wrote others.
    pub(crate) tier: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ci: Option<Ci>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subject: Option<Subject>,
}

const LOCAL: &str = "local";

impl Default for Provenance {
    fn default() -> Self {
        Self {
            tier: LOCAL.into(),
            ci: None,
            subject: None,
        }
    }
}

impl Provenance {
    pub(crate) fn is_local(&self) -> bool {
        self.tier == LOCAL
    }
}

/// The CI job that a run was part of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Ci {
    pub(crate) provider: String,
    pub(crate) repo: Option<String>,
    #[serde(rename = "ref")]
    pub(crate) reference: Option<String>,
    pub(crate) commit_sha: Option<String>,
    pub(crate) workflow: Option<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) actor: Option<String>,
}

impl Ci {
    pub(crate) fn detect() -> Option<Self> {
        const GITHUB: [&str; 6] = [
            "GITHUB_REPOSITORY",
            "GITHUB_REF",
            "GITHUB_SHA",
            "GITHUB_WORKFLOW",
            "GITHUB_RUN_ID",
            "GITHUB_ACTOR",
        ];
        const GITLAB: [&str; 6] = [
            "CI_PROJECT_PATH",
            "CI_COMMIT_REF_NAME",
            "CI_COMMIT_SHA",
            "CI_JOB_NAME",
            "CI_JOB_ID",
            "GITLAB_USER_LOGIN",
        ];
        let providers = [
            ("GITHUB_ACTIONS", "github-actions", GITHUB),
            ("GITLAB_CI", "gitlab-ci", GITLAB),
        ];
        let (_, provider, names) = providers
            .into_iter()
            .find(|(flag, ..)| variable(flag).as_deref() == Some("true"))?;
        let [repo, reference, commit_sha, workflow, run_id, actor] = names.map(variable);
        Some(Self {
            provider: provider.into(),
            repo,
            reference,
            commit_sha,
            workflow,
            run_id,
            actor,
        })
    }
}

/// What an entry is about, in digests only, so that it can be shown where the entry cannot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Subject {
    pub(crate) commit_sha: Option<String>,
    pub(crate) tree_clean: bool,
    pub(crate) loop_spec_hash: Option<String>,
    /// The hash of each command with its exit code.
    pub(crate) verification_digest: String,
}
