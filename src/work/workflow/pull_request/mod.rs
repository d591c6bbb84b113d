//! The pull-request step: push the branch and open a pull request through `gh`, once.

mod body;

use std::path::Path;
use std::time::Instant;

use loopgen_ir::workflow::PullRequest;
use serde::Deserialize;

use self::body::body;
use super::event::{RunBranch, RunEvent, Shipment};
use super::github::{Gh, PullRequestUrl};
use super::progress::{RunProgress, RunWatcher};
use super::remote::Remote;
use super::rules;
use super::state::Run;
use super::store::RunHandle;
use super::workspace::StepContext;
use crate::base::error::{Error, Result};
use crate::base::git::Git;
use crate::base::mask::Mask;
use crate::base::spend::Spend;
use crate::base::text::{listing, quote, title};
use crate::base::{fs, process, shell};

pub(super) fn open(
    work: &StepContext<'_>,
    state: PullRequest,
    watch: RunWatcher<'_>,
) -> Result<RunEvent> {
    let StepContext {
        handle,
        run,
        workspace,
        step,
        tree,
    } = *work;
    let started = Instant::now();
    let branch = run
        .setup
        .branch
        .as_ref()
        .ok_or_else(|| Error::new("a run in place has no branch to push"))?;
    let git = workspace.git();
    let remote = Remote::for_pushing(git, &handle.store.home, branch)?;
    refuse_forbidden_history(work, branch, remote.as_ref())?;
    // Only what is committed is pushed, and a forbidden file never is.
    let pushed_tree = workspace.trees.hash(&workspace.trees.commit("HEAD")?)?;
    let verified = run.verifies(&pushed_tree);
    if !verified {
        watch(RunProgress::Warning(
            "the final tree is not verified, and the pull request says so",
        ));
    }
    let body_file = handle.path("pull-request.md");
    let mask = Mask::of(workspace.root());
    fs::write_atomic(
        &body_file,
        mask.apply(&body(run, step, &pushed_tree)).as_bytes(),
    )?;

    let upstream = remote.as_ref().map(Remote::upstream).transpose()?.flatten();
    let fork_owner = upstream
        .as_ref()
        .and(remote.as_ref())
        .and_then(Remote::owner);
    let request = Submission {
        head: fork_owner.map_or_else(
            || branch.name.clone(),
            |owner| format!("{owner}:{}", branch.name),
        ),
        handle,
        run,
        branch,
        git,
        state,
        title: title(&mask.apply(&run.setup.task)),
        body: &body_file,
    };
    let push = format!(
        "git push -u {} {} --no-follow-tags",
        remote.as_ref().map_or("origin", |remote| &remote.name),
        branch.name
    );
    let leave = |why: &str| Err(format!("{why}\n  {push}\n  {}", request.by_hand()));
    let outcome = match remote {
        _ if shell::broken_ban(&push, &run.policy.banned_commands).is_some() => {
            leave("The policy bans pushing. If that changes, run:")
        }
        None => leave("There is no remote to push to. Add one, and run:"),
        Some(_) if process::find_program("gh").is_none() => leave(
            "There is no `gh` to open a pull request with. Install it from cli.github.com, and \
             run:",
        ),
        Some(remote) => Ok(request.send(&remote, upstream.as_ref())?),
    };
    Ok(RunEvent::Shipped {
        shipment: Shipment {
            url: outcome.clone().ok(),
            advice: outcome.err(),
            verified,
        },
        tree: tree.to_owned(),
        spend: Spend::default().taking(started.elapsed()),
    })
}

fn refuse_forbidden_history(
    work: &StepContext<'_>,
    branch: &RunBranch,
    remote: Option<&Remote>,
) -> Result<()> {
    let StepContext { run, workspace, .. } = *work;
    let refuse_forbidden = |known: &str, commits: &str, help: String| -> Result<()> {
        let forbidden = workspace.forbidden_in_history(&rules::loop_of(run), known)?;
        if forbidden.is_empty() {
            return Ok(());
        }
        let paths = listing(
            &forbidden
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>(),
        );
        Err(Error::new(format!(
            "the branch was not pushed, because {commits} touch forbidden paths: {paths}"
        ))
        .help(help))
    };
    let rewrite = format!(
        "rewrite them without those paths, in {}",
        branch.worktree.display()
    );
    refuse_forbidden(&run.setup.base, "its commits", rewrite.clone())?;
    if let Some(Remote { name: remote, .. }) = remote {
        // A push also sends the commits below the base that were never pushed.
        let help = format!(
            "{rewrite}; or, if they belong on {remote}, push them yourself or `git fetch {remote}`"
        );
        refuse_forbidden(
            &format!("--remotes={remote}"),
            &format!("earlier commits that {remote} lacks"),
            help,
        )?;
    }
    Ok(())
}

struct Submission<'a> {
    handle: &'a RunHandle,
    run: &'a Run,
    branch: &'a RunBranch,
    /// The branch as `gh` is to name it: with its owner, if it is in a fork.
    head: String,
    git: &'a Git,
    state: PullRequest,
    title: String,
    body: &'a Path,
}

impl Submission<'_> {
    /// Pushes, and returns the pull request's address.
    fn send(&self, remote: &Remote, upstream: Option<&Remote>) -> Result<String> {
        self.require_submodules_pushed()?;
        let note = |done| {
            let remote = remote.name.clone();
            self.handle
                .lock()?
                .append(RunEvent::Pushing { remote, done })
        };
        note(false)?;
        remote.push(&self.branch.name)?;
        note(true)?;

        if let Some(url) = self.existing()? {
            // `gh pr edit` asks for a field that GitHub has dropped, in every version before 2.82.
            let address = PullRequestUrl::parse(&url)?;
            let body = format!("body=@{}", self.body.display());
            self.gh(&address.call("pulls", "", &["--method", "PATCH", "--field", &body]))?;
            return Ok(url);
        }
        let mut arguments = self.creation();
        // Where the target was never pushed, the repository's default branch is the best that is
        // left.
        if let Some(target) = &self.branch.target
            && upstream.unwrap_or(remote).has(target)?
        {
            arguments.extend(["--base".to_owned(), target.clone()]);
        }
        let said = self.gh(&arguments)?;
        Ok(said
            .split_whitespace()
            .rfind(|word| word.contains("://"))
            .unwrap_or(said.trim())
            .to_owned())
    }

    /// Nobody could check out a branch that names a submodule's commit which only this machine has.
    fn require_submodules_pushed(&self) -> Result<()> {
        for (path, submodule) in self.git.submodules()? {
            let at_start = self.git.ask(&[
                "rev-parse",
                "--quiet",
                "--verify",
                &format!("{}:{}", self.branch.start, path.lossy()),
            ])?;
            let is_unpushed = !submodule
                .text(&["rev-list", "--max-count=1", "HEAD", "--not", "--remotes"])?
                .is_empty();
            if is_unpushed && submodule.head()? != at_start {
                let push = format!(
                    "git -C {} push origin HEAD:refs/heads/{}",
                    quote(submodule.folder()),
                    self.branch.name
                );
                let message = format!(
                    "the branch was not pushed, because its commits in the submodule {path} are \
                     on no remote"
                );
                return Err(
                    Error::new(message).help(format!("publish them first, as with `{push}`"))
                );
            }
        }
        Ok(())
    }

    /// The pull request that an earlier attempt opened, whether or not it lived to record that.
    fn existing(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Listed {
            url: String,
        }

        if let Some(url) = self
            .run
            .shipment
            .as_ref()
            .and_then(|shipment| shipment.url.clone())
        {
            return Ok(Some(url));
        }
        if !self.run.visit().is_some_and(|visit| visit.broke_off) {
            return Ok(None);
        }
        let listed = self.gh(&[
            "pr",
            "list",
            "--head",
            &self.branch.name,
            "--state",
            "all",
            "--json",
            "url",
        ])?;
        let listed: Vec<Listed> = serde_json::from_str(&listed).map_err(|_| {
            Error::new("`gh pr list` did not say whether the pull request exists")
                .help("upgrade gh")
        })?;
        Ok(listed.into_iter().next().map(|found| found.url))
    }

    fn creation(&self) -> Vec<String> {
        let body = self.body.to_string_lossy();
        let draft = (self.state == PullRequest::Draft).then_some("--draft");
        let flags = [
            "--head",
            &self.head,
            "--title",
            &self.title,
            "--body-file",
            &body,
        ];
        ["pr", "create"]
            .into_iter()
            .chain(draft)
            .chain(flags)
            .map(str::to_owned)
            .collect()
    }

    fn by_hand(&self) -> String {
        format!(
            "gh {}",
            self.creation()
                .iter()
                .map(quote)
                .collect::<Vec<_>>()
                .join(" ")
        )
    }

    fn gh(&self, arguments: &[impl AsRef<str>]) -> Result<String> {
        let help = format!(
            "the branch is pushed, and the text is in {}; see `gh auth status`",
            self.body.display()
        );
        Gh(self.git)
            .run(arguments)
            .map_err(|error| error.help(help))
    }
}
