//! A run's entry in the ledger on its branch.

use loopgen_ir::paths;
use serde_json::json;
use uuid::Uuid;

use super::event::{RunEnding, RunOutcome};
use super::progress::{RunProgress, RunWatcher};
use super::state::Run;
use super::workspace::Workspace;
use super::{check, gist, rules};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::mask::Mask;
use crate::base::process::Cancellation;
use crate::base::{clock, git};
use crate::evidence::ledger::{Entry, FailureKind, Ledger, Mode};
use crate::evidence::verify::{self, Keep, Verdict};
use crate::project::records;

/// Puts the ledger back if it has lost an entry that the branch began with, or that this run made.
pub(super) fn restore(run: &Run, workspace: &Workspace<'_>, watch: RunWatcher<'_>) -> Result<()> {
    let Some(branch) = &run.setup.branch else {
        return Ok(());
    };
    let root = workspace.root();
    let mut commit = branch.start.clone();
    let git = workspace.git().in_folder(root.path());
    let [first, folder] = ledger_paths(root)?;
    if let Some(hash) = &run.ledger_entry {
        let commits = git.text(&[
            "log",
            "--format=%H",
            "--no-show-signature",
            &format!("-S{hash}"),
            &format!("{commit}..HEAD"),
            "--",
            &first,
            &folder,
        ])?;
        commit = commits.lines().next_back().map_or(commit, str::to_owned);
    }
    if Ledger::open(root)?.reset_to(&commit)? {
        watch(RunProgress::Warning(
            "entries of the ledger were removed or edited during the run, and are put back",
        ));
    }
    Ok(())
}

fn ledger_paths(root: &Root) -> Result<[String; 2]> {
    Ok([
        root.confine(paths::LEDGER)?,
        root.confine(paths::BRANCH_LEDGERS)?,
    ])
}

/// Commits an entry about the present tree, unless the run's last one says the same, and returns
/// its hash.
pub(super) fn enter(
    run: &Run,
    workspace: &Workspace<'_>,
    ending: Option<&RunEnding>,
) -> Result<String> {
    let mut verdict = Verdict::from(entry(run, workspace, ending)?);
    let spec = rules::loop_of(run);
    let is_ours = |entry: &Entry| {
        entry
            .extra
            .get("workflow")
            .is_some_and(|workflow| workflow["run"] == run.id())
    };
    match Ledger::open(workspace.root())?.find_recent(&verdict.entry.loop_id, is_ours)? {
        Some(last)
            if last.git.tree == verdict.entry.git.tree && last.passed == verdict.passed() =>
        {
            verdict.entry = last;
        }
        _ => verify::record(workspace.root(), &spec, &mut verdict, Keep::Entry)?,
    }
    commit(run, workspace).map(|()| verdict.entry.hash)
}

/// Puts what was recorded in an ended run's worktree on its branch.
pub(crate) fn commit_ledger(run: &Run) -> Result<()> {
    commit(run, &Workspace::open(&run.setup, &Cancellation::NEVER)?)
}

fn commit(run: &Run, workspace: &Workspace<'_>) -> Result<()> {
    records::ensure_git_files(workspace.root())?;
    if run.setup.branch.is_some() {
        // A pattern such as `*.jsonl` must not keep the evidence off the branch.
        let root = workspace.root();
        let ledger = ledger_paths(root)?.map(|path| root.path().join(path));
        git::stdout(
            "add",
            workspace
                .git()
                .without_hooks()?
                .job(["--literal-pathspecs", "add", "--force", "--sparse", "--"])
                .args(ledger.iter().filter(|path| path.exists()))
                .run()?,
        )?;
    }
    let message = format!(
        "Record {} run {} in the ledger\n",
        run.setup.workflow.name,
        run.id()
    );
    workspace.commit(&rules::loop_of(run), &message).map(drop)
}

/// What the check steps found on the present tree. How the run ended can turn a pass into a
/// failure, and not back.
fn entry(run: &Run, workspace: &Workspace<'_>, ending: Option<&RunEnding>) -> Result<Entry> {
    let tree = workspace.tree()?;
    let joined = run
        .entries_on(&tree)
        .into_iter()
        .cloned()
        .reduce(|mut first, mut next| {
            first.waiting = (first.waiting || next.waiting)
                && first.failures.is_empty()
                && next.failures.is_empty();
            first.passed &= next.passed;
            first.verification.held_to_base |= next.verification.held_to_base;
            first.verification.passed &= next.verification.passed;
            first
                .verification
                .commands
                .append(&mut next.verification.commands);
            (first.verification.left_out).append(&mut next.verification.left_out);
            first.verification.affected =
                first.verification.affected.or(next.verification.affected);
            first.failures.append(&mut next.failures);
            first.printed.append(&mut next.printed);
            if first.forbidden.ok {
                first.forbidden = next.forbidden;
            }
            first
        });
    let mut entry = match joined {
        Some(mut entry) => {
            entry.weakening = run.weakening_on(&tree);
            for label in run.not_run_on(&tree) {
                entry.fail(
                    FailureKind::Unverified,
                    format!("`{label}` did not run on this tree"),
                );
                entry.verification.passed = false;
            }
            entry
        }
        None => check::unverified(run, workspace)?.entry,
    };
    if let Some(ending) =
        ending.filter(|ending| matches!(ending.outcome, RunOutcome::Failed | RunOutcome::Cancelled))
    {
        let message = Mask::of(workspace.root()).apply(&ending.reason);
        entry.interrupted = ending.outcome == RunOutcome::Cancelled;
        let kind = if entry.interrupted {
            FailureKind::RunCancelled
        } else {
            FailureKind::RunFailed
        };
        entry.fail(kind, message);
    }
    let decisions = run.questions.iter().filter_map(|question| {
        let decision = question.decision.as_ref()?;
        Some(json!({
            "step": question.step,
            "choice": decision.choice,
            "by": decision.by,
            "tree": decision.tree,
        }))
    });
    let effort = gist::effort(run);
    let history = json!({
        "run": run.id(),
        "spend": run.spend,
        "firstTry": effort.first_try,
        "sendBacks": effort.send_backs,
        "decisions": decisions.collect::<Vec<_>>(),
    });
    entry.extra.insert("workflow".to_owned(), history);
    entry.entry_id = Uuid::new_v4().to_string();
    entry.timestamp = clock::now()?;
    entry.mode = Mode::Workflow;
    if let Some((engine, conversation)) = &run.conversation {
        entry.actor.agent = Some(engine.to_string());
        entry.actor.conversation = Some(conversation.id.clone());
    }
    entry.iterations = u32::try_from(
        run.outputs
            .iter()
            .filter(|output| output.entry.is_some())
            .count(),
    )
    .unwrap_or(u32::MAX);
    Ok(entry)
}
