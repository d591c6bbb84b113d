//! Codex, through its app server.

mod requests;
mod thread;

use loopgen_ir::workflow::{Access, Thinking};
use serde_json::{Value, json};

use self::thread::{Thread, call, greeting};
use super::TurnRequest;
use super::dialogue::Protocol;
use super::guard::{Guard, codex_digest};
use super::headless::{AgentCli, flag, words};
use super::json::{items, text};
use super::levels::{Levels, Probe};
use crate::base::error::Result;
use crate::base::process::Job;

pub(super) struct Codex;

impl AgentCli for Codex {
    fn levels(&self) -> &'static [Thinking] {
        &[
            Thinking::Low,
            Thinking::Medium,
            Thinking::High,
            Thinking::ExtraHigh,
            Thinking::Max,
        ]
    }

    fn probe(&self, _: Option<&str>, _: Thinking) -> Probe {
        let settings = call("config/read", &json!({}));
        let models = call("model/list", &json!({ "includeHidden": true }));
        Probe {
            arguments: words("app-server"),
            questions: greeting().into_iter().chain([settings, models]).collect(),
            awaited: ("/id", &["config/read", "model/list"]),
            read: levels,
        }
    }

    fn unsandboxed(&self, access: Access) -> Option<&'static str> {
        (access == Access::Full).then_some("Codex has full access: it can do whatever you can")
    }

    fn prepare(&self, job: Job, _: &TurnRequest<'_>, guard: &Guard) -> Result<Job> {
        Ok(job
            .args(["app-server"])
            .args(flag("-c", hook_setting(guard))))
    }

    fn takeover(&self) -> &'static str {
        "resume"
    }

    fn protocol(&self) -> Box<dyn Protocol> {
        Box::<Thread>::default()
    }
}

/// It knows those of OpenAI's models.
fn levels(answers: &[Value], asked: Option<&str>) -> Option<Levels> {
    let name = asked.or(answers.first()?["result"]["config"]["model"].as_str());
    let is_it = |model: &&Value| name.map_or(model["isDefault"] == true, |it| model["model"] == it);
    let model = items(&answers.get(1)?["result"]["data"]).find(is_it)?;
    let efforts = items(&model["supportedReasoningEfforts"]);
    Some(Levels {
        model: text(&model["model"]),
        offered: efforts.map(|one| text(&one["reasoningEffort"])).collect(),
        is_substitute: false,
    })
}

/// The guard, with an approval that holds for it alone and for this call alone.
fn hook_setting(guard: &Guard) -> Option<String> {
    let mut hook = guard.hook("codex");
    let mut source = "/<session-flags>/config.toml";
    if cfg!(windows) {
        // Codex runs it in PowerShell or in `cmd`, and both take this.
        let program = &guard.program;
        hook["command"] = format!(r#"cmd /c "{program}" hook pre-tool --agent codex"#).into();
        source = r"C:\<session-flags>\config.toml";
    }
    let approval = json!({ "trusted_hash": codex_digest("pre_tool_use", None, &hook)? });
    let hooks = json!({
        "PreToolUse": [{ "hooks": [hook] }],
        "state": { format!("{source}:pre_tool_use:0:0"): approval },
    });
    Some(format!("hooks={}", toml::Value::try_from(hooks).ok()?))
}
