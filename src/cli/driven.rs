//! `loopgen run --mode driven`: have an engine do a loop's work, then record the verifier's result.

use loopgen_ir::workflow::EngineId;
use loopgen_ir::{MAX_ITERATIONS, Models, Project};
use serde_json::json;

use super::answer::Answer;
use super::changes;
use super::console::{Console, count};
use super::selection::ModelArgs;
use super::workflow::show_progress;
use crate::base::error::{Error, Result};
use crate::evidence::ledger::Entry;
use crate::evidence::trees::Trees;
use crate::evidence::verify::{self, Terms, Verdict};
use crate::work::workflow::RunProgress;
use crate::work::workflow::driven::{self, DrivenOrder, Story};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Mode {
    /// Judge the work that is in the tree
    Referee,
    /// Have an engine do the work first
    Driven,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Driven mode")]
#[group(skip)]
pub(super) struct Args {
    /// Who does the work
    #[arg(long, value_enum, default_value_t = Mode::Referee)]
    mode: Mode,
    /// ollama, openai-compatible, claude, codex or pi [default: the one server that has a model
    /// named]
    #[arg(long, visible_alias = "adapter")]
    engine: Option<EngineId>,
    /// The model that the engine should use
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// How often the engine may try [default: the loop's `maxIterations`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_ITERATIONS)))]
    max_iterations: Option<u32>,
    /// Work in a checkout that has uncommitted changes
    #[arg(long)]
    allow_dirty: bool,
    #[command(flatten)]
    models: ModelArgs,
}

impl Args {
    /// Whether driven mode was asked for. One of its flags without it is refused, or a run would
    /// seem to have tried.
    pub(super) fn is_asked(&self) -> Result<bool> {
        self.models.settings()?;
        let flags = [
            ("--engine", self.engine.is_some()),
            ("--model", self.model.is_some()),
            ("--max-iterations", self.max_iterations.is_some()),
        ];
        match flags
            .iter()
            .find(|(_, is_given)| *is_given && self.mode == Mode::Referee)
        {
            Some((flag, _)) => {
                Err(Error::new(format!("{flag} is for driven mode")).help("add `--mode driven`"))
            }
            None => Ok(self.mode == Mode::Driven),
        }
    }

    pub(super) fn order<'a>(
        &'a self,
        trees: &'a Trees,
        terms: &'a Terms,
        mut project: Project,
    ) -> Result<DrivenOrder<'a>> {
        for (server, key, value) in self.models.settings()? {
            let settings = if server == EngineId::Ollama.as_str() {
                &mut project.models.ollama
            } else {
                &mut project.models.openai_compatible
            };
            match key {
                "model" => settings.model = Some(value),
                "baseUrl" => value
                    .trim_end_matches('/')
                    .clone_into(&mut settings.base_url),
                _ => settings.api_key_env = Some(value),
            }
        }
        let engine = self
            .engine
            .map_or_else(|| only_server(&project.models), Ok)?;
        Ok(DrivenOrder {
            trees,
            terms,
            project,
            engine,
            model: self.model.as_deref(),
            max_iterations: self.max_iterations,
            allow_dirty: self.allow_dirty,
        })
    }
}

/// An agent CLI costs money, so none is ever the default.
fn only_server(models: &Models) -> Result<EngineId> {
    let has_model = |id: &&EngineId| models.of(**id).is_some_and(|server| server.model.is_some());
    if let [only] = EngineId::ALL
        .iter()
        .filter(has_model)
        .collect::<Vec<_>>()
        .as_slice()
    {
        return Ok(**only);
    }
    let all: Vec<&str> = EngineId::ALL.iter().map(|id| id.as_str()).collect();
    Err(Error::new("driven mode needs an engine")
        .help(format!("pass --engine with one of: {}", all.join(", "))))
}

pub(super) fn drive(
    order: &DrivenOrder<'_>,
    verbose: bool,
    console: &Console,
) -> Result<(Verdict, Story)> {
    driven::drive(order, &mut |progress| show(&progress, verbose, console))
}

/// Prints the first proposal as a patch. The answer is no if there is none.
pub(super) fn dry_run(
    mut order: DrivenOrder<'_>,
    verbose: bool,
    console: &Console,
) -> Result<Answer> {
    order.allow_dirty = true;
    let proposal = driven::dry_run(&order, &mut |progress| show(&progress, verbose, console))?;
    if console.is_json() {
        let files: Vec<_> = proposal
            .changes
            .iter()
            .map(|change| changes::change_json(change, true))
            .collect();
        console.json(&json!({
            "loopId": order.terms.rules.spec.id,
            "recorded": false,
            "message": proposal.message,
            "files": files,
        }));
    } else {
        console.note(format_args!("\n{}\n", proposal.message.trim()));
        proposal
            .changes
            .iter()
            .for_each(|change| changes::print_diff(console, change));
        let files = count(proposal.changes.len(), "file");
        console.note(format_args!(
            "This was a dry run: the proposal changes {files}, and nothing was written."
        ));
    }
    Ok((!proposal.changes.is_empty()).into())
}

/// The lines that follow the verdict.
pub(super) fn closing(entry: &Entry, story: &Story) -> String {
    let iterations = count(entry.iterations as usize, "iteration");
    let record = entry.driven.as_ref();
    let word = record.map_or("", |record| record.stop_reason.as_str());
    let blocked: usize = record
        .iter()
        .flat_map(|record| &record.attempts)
        .map(|attempt| attempt.blocked.len())
        .sum();
    let mut text = format!(
        "Stopped after {iterations} ({word}): {}.\n",
        story.stopped_because
    );
    if blocked > 0 {
        text += &format!("The guards blocked {}.\n", count(blocked, "action"));
    }
    if let Some(undo) = record.and_then(|record| record.undo.as_ref()) {
        text += &format!(
            "The edits are in the working tree. To undo them, run this in the project:\n  {undo}\n"
        );
    }
    text
}

fn show(progress: &RunProgress<'_>, verbose: bool, console: &Console) {
    match progress {
        RunProgress::Check(verify::CheckEvent::Output(text)) if verbose => {
            text.lines()
                .for_each(|line| console.note(format_args!("    {line}")));
        }
        _ => show_progress(console, progress),
    }
}
