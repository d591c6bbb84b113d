//! Five people send pull requests to a forge that has no merge driver and requires the gate.
//!
//! `LOOPGEN_PULL_REQUESTS` and `LOOPGEN_SEED` choose another run of it.

use std::collections::BTreeMap;

use super::ledger::project;
use crate::support::sandbox::{Ran, Sandbox};

const PEOPLE: [&str; 5] = ["ana", "ben", "cy", "dee", "eli"];
/// How many pull requests are open at once.
const OPEN: usize = 4;

struct Team {
    sandbox: Sandbox,
    state: u64,
    /// The commits of main that can be reverted, and the last branch that each person had merged.
    merged: Vec<String>,
    last_branch: BTreeMap<&'static str, String>,
    /// Commits that each add one file, with the ledger's entries about it.
    pickable: Vec<String>,
    seen: BTreeMap<&'static str, usize>,
}

struct PullRequest {
    author: &'static str,
    branch: String,
    /// What the gate must say, if something was planted.
    refusal: Option<&'static str>,
}

impl Team {
    fn new(seed: u64) -> Self {
        let sandbox = project();
        sandbox
            .run(&["apply", "--yes", "--adapters", "agents-md"])
            .exits(0);
        sandbox.run(&["run", "fix", "--base", "HEAD"]).exits(0);
        sandbox.commit("Adopt loopgen");
        sandbox.git(&["clone", "-q", "--bare", ".", "../origin"]);
        for clone in PEOPLE.iter().chain(&["forge"]) {
            sandbox.git(&[
                "clone",
                "-q",
                "../origin",
                &format!("../{clone}"),
                "-c",
                &format!("user.name={clone}"),
            ]);
            sandbox.write(format!("../{clone}/.git/info/attributes"), "* !merge\n");
        }
        sandbox.install_loopgen();
        Self {
            sandbox,
            state: seed,
            merged: Vec::new(),
            last_branch: BTreeMap::new(),
            pickable: Vec::new(),
            seen: BTreeMap::new(),
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.state = (self.state.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        usize::try_from(self.state >> 33).unwrap() % limit
    }

    /// The rarest so far is likelier, so that a short run has some of each.
    fn choose(&mut self, options: &[&'static str]) -> &'static str {
        let unseen = options.iter().find(|it| !self.seen.contains_key(*it));
        let index = self.below(options.len());
        let choice = *unseen.unwrap_or(&options[index]);
        *self.seen.entry(choice).or_default() += 1;
        choice
    }

    fn shell(&self, clone: &str, script: &str) -> Ran {
        let mut command = self.sandbox.command("sh");
        let script = format!("cd ../{clone}\n{script}");
        self.sandbox.finish(command.args(["-exc", &script]))
    }

    #[track_caller]
    fn does(&self, clone: &str, script: &str) -> String {
        self.shell(clone, script).exits(0).stdout.trim().to_owned()
    }

    fn open(&mut self, number: usize) -> PullRequest {
        let author = PEOPLE[self.below(PEOPLE.len())];
        let branch = format!("work-{number}");
        let save = "git add -A; git commit -q --allow-empty -m Work";
        let finish = format!("loopgen run fix; {save}");
        self.does(author, "git fetch -q; git switch -q -C main origin/main");
        let mut ways = vec!["plain", "fails first", "starts on main"];
        ways.extend((!self.merged.is_empty()).then_some("revert"));
        ways.extend((!self.pickable.is_empty()).then_some("cherry-pick"));
        ways.extend(self.last_branch.contains_key(author).then_some("stacked"));
        let start = format!("git switch -qc {branch}");
        let script = match self.choose(&ways) {
            "fails first" => format!(
                "{start}; echo no > app.txt; loopgen run fix || true; git checkout app.txt; echo first {branch} > {branch}-a; {finish}"
            ),
            "starts on main" => format!("loopgen run fix; {start}"),
            "revert" => {
                let index = self.below(self.merged.len());
                format!(
                    "{start}; git revert -m 1 --no-edit {}",
                    self.merged.remove(index)
                )
            }
            "cherry-pick" => format!(
                "{start}; git cherry-pick --keep-redundant-commits {}",
                self.pickable.pop().unwrap()
            ),
            "stacked" => format!("{start} {}", self.last_branch[author]),
            _ => start,
        };
        self.does(
            author,
            &format!("{script}; echo {branch} > {branch}; {finish}"),
        );
        let mut ends = vec![
            "as it is",
            "as it is",
            "merges main",
            "rebases",
            "forbidden",
            "stale",
        ];
        let victim = self.does(author, "git ls-tree --name-only $(git merge-base HEAD origin/main) .loopgen/audit/ | head -n 1");
        ends.extend((!victim.is_empty()).then_some("drops"));
        let (script, refusal) = match self.choose(&ends) {
            "merges main" => (format!("git merge --no-edit origin/main; {finish}"), None),
            "rebases" => (format!("git rebase origin/main; {finish}"), None),
            "forbidden" => (
                format!("echo A=1 > .env; {save}; loopgen run fix --base HEAD; {save}"),
                Some("forbidden paths changed"),
            ),
            "stale" => (
                format!("echo c >> {branch}; {save}"),
                Some("the tree has changed since"),
            ),
            "drops" => (format!("sed -i 1d {victim}; {save}"), Some("missing")),
            _ => (String::from("true"), None),
        };
        let tip = self.does(
            author,
            &format!("({script}) >&2; git push -q origin {branch}; git rev-parse HEAD"),
        );
        if refusal.is_none() && script == "true" {
            self.pickable.push(tip);
        }
        PullRequest {
            author,
            branch,
            refusal,
        }
    }

    fn close(&mut self, number: usize, request: PullRequest) {
        let branch = format!("origin/{}", request.branch);
        self.does("forge", &format!("git fetch -q; git switch -q --detach origin/main; git merge --no-ff -m 'Merge pull request #{number}' {branch}"));
        let gate = self.shell("forge", "loopgen audit check --commit HEAD --base origin/main --require fix --require-no-violations");
        if let Some(refusal) = request.refusal {
            gate.exits(1).on_stdout(refusal);
            return;
        }
        gate.exits(0);
        if self
            .does("forge", "git diff --name-only origin/main")
            .is_empty()
        {
            // All of it has arrived with somebody's cherry-pick.
            return;
        }
        let style = self.choose(&["merge", "squash", "rebase"]);
        let script = match style {
            "squash" => {
                format!("git reset -q --soft origin/main; git commit -qm 'Work (#{number})'")
            }
            "rebase" => format!("git switch -q --detach {branch}; git rebase origin/main"),
            _ => "true".to_owned(),
        };
        let tip = self.does(
            "forge",
            &format!("({script}) >&2; git push -q origin HEAD:main; git rev-parse HEAD"),
        );
        self.merged.extend((style != "rebase").then_some(tip));
        self.last_branch.insert(request.author, request.branch);
    }
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

#[test]
fn honest_work_merges_without_conflict_or_repair_and_nothing_planted_does() {
    let mut team = Team::new(setting("LOOPGEN_SEED", 7));
    let mut open = Vec::new();
    for number in 0..usize::try_from(setting("LOOPGEN_PULL_REQUESTS", 20)).unwrap() {
        open.push((number, team.open(number)));
        if open.len() == OPEN {
            let (number, request) = open.remove(team.below(OPEN));
            team.close(number, request);
        }
    }
    for (number, request) in open {
        team.close(number, request);
    }
    assert_eq!(team.seen.len(), 15, "{:?}", team.seen);

    team.does("forge", "git fetch -q; git switch -q --detach origin/main");
    team.shell("forge", "loopgen audit repair")
        .exits(0)
        .on_stdout("nothing to repair");
}
