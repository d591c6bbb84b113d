//! What agents are told in every conversation: in `AGENTS.md`, or else in a file of their own.

use minijinja::context;
use minijinja::value::Serde;

use crate::agent::{AGENTS_MD, Agent, Own, RuleFiles};
use crate::{Content, Context, Limit, Output, RenderError, packages, rules};

/// The adapter that asks for `AGENTS.md`.
pub(crate) const ID: &str = "agents-md";

/// The summary is sent with every request, so loopgen's own part of it stays below this many bytes
/// where it can, markers included.
const SUMMARY_BYTES: usize = 3800;

impl Context<'_> {
    /// Whether `AGENTS.md` has the summary.
    pub(crate) fn has_agents_md(&self) -> bool {
        let is_needed = self.agents.iter().any(|agent| agent.own == Own::Nothing);
        // Git would overwrite an ignored AGENTS.md, notes and all, once the repository gained one.
        let is_wanted = self.project().has_adapter(ID) && !self.project().personal;
        (is_needed || is_wanted) && !self.is_taken(AGENTS_MD)
    }

    /// Whether an agent that was chosen without `agents-md` must get the summary in some other way.
    pub(crate) fn needs_own_summary(&self) -> bool {
        let project = self.project();
        !self.has_agents_md() && (project.personal || !project.rules.is_empty())
    }

    /// The commands, the limits, an index of loops and the conventions.
    pub(crate) fn summary(&self) -> Result<String, RenderError> {
        Ok(self.bare_summary()? + &rules::conventions(self)?)
    }

    /// The same without the conventions.
    pub(crate) fn bare_summary(&self) -> Result<String, RenderError> {
        let seen = |this| self.loop_variables(this).get_attr("this");
        let loops: Result<Vec<_>, _> = self.loops().into_iter().map(seen).collect();
        let lists = context! {
            loops => loops?,
            denied => self.denied.clone(),
            packages => Serde(packages::alike(self.project())),
        };
        let mut text = String::new();
        for (triggers, are_listed) in [(true, true), (false, true), (true, false), (false, false)] {
            text = self.render(
                "summary.md",
                context! { triggers, are_listed, ..lists.clone() },
            )?;
            if text.len() <= SUMMARY_BYTES {
                break;
            }
        }
        Ok(text)
    }

    /// Makes the instruction file at `path` import `AGENTS.md` with `line`.
    pub(crate) fn import(&mut self, path: &str, line: &str) {
        let import = Content::Import {
            target: AGENTS_MD.into(),
            line: line.into(),
        };
        self.add(Output::new(path, import));
    }
}

/// Adds the blocks of `AGENTS.md`, in the project's folder and below.
pub(crate) fn agents_md(context: &mut Context<'_>) -> Result<(), RenderError> {
    if context.has_agents_md() {
        let block = Content::Block(context.summary()?);
        context.add(Output::new(AGENTS_MD, block).within(Limit::Codex));
        rules::nested(context, AGENTS_MD)?;
    }
    Ok(())
}

pub(crate) fn own(context: &mut Context<'_>, agent: &Agent) -> Result<(), RenderError> {
    let has_agents_md = context.has_agents_md();
    match (agent.own, agent.rules) {
        (Own::Nothing, _) if !has_agents_md => context.warn(format!(
            "{} reads instructions only from {AGENTS_MD}, which the repository tracks, so it gets \
             no commands or rules",
            agent.name
        )),
        (Own::Nothing, _) if !context.project().has_adapter(ID) => {
            let first = context
                .agents
                .iter()
                .find(|other| other.own == Own::Nothing);
            if first.is_some_and(|first| first.id == agent.id) {
                agents_md(context)?;
            }
        }
        _ if has_agents_md => {}
        (Own::Block(path), _) if !context.project().personal => {
            context.add(Output::new(path, Content::Block(context.summary()?)));
        }
        (Own::Block(_) | Own::Rule, Some(files)) => always_on(context, files)?,
        _ => {}
    }
    Ok(())
}

/// Adds the summary as a rule that always holds.
pub(crate) fn always_on(context: &mut Context<'_>, files: RuleFiles) -> Result<(), RenderError> {
    context.add(files.output(context, "loopgen", &[], &context.summary()?)?);
    Ok(())
}
