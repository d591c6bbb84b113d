//! Whether a script exits 0 although one of its commands fails, as `pytest | tee log` and `pytest; rm tmp` do.

use super::{Command, Link, program_name, split};

/// Programs that end well whatever came before them, and judge nothing.
const NO_VERDICT: &[&str] = &[
    ":", "cat", "cd", "cut", "echo", "head", "kill", "popd", "printf", "rimraf", "rm", "sed", "sleep", "sort", "tail",
    "tee", "tr", "true", "uniq", "wc",
];
/// A longer tail of such programs is not followed, which keeps a script's analysis linear.
const MAX_FOLLOWED: usize = 20;

/// The options that keep a failure from being lost. One counts wherever it is mentioned, so a loss is never made up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strictness {
    pub(crate) errexit: bool,
    pub(crate) pipefail: bool,
}

impl Strictness {
    /// With those that `text`, a script or the file that holds one, may turn on.
    pub(crate) fn with(self, text: &str) -> Self {
        let sets_errexit = |line: &str| {
            let is_shell = |word: &str| word == "set" || word.ends_with("sh") || word.contains("SHELLFLAGS");
            has_errexit(line.split([' ', '\t', '"', '\'', ';', ',', '[']).skip_while(|word| !is_shell(word)))
        };
        Self {
            errexit: self.errexit || text.contains("trap ") || text.lines().any(sets_errexit),
            pipefail: self.pipefail || text.contains("pipefail"),
        }
    }
}

pub(crate) fn has_errexit<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    words.any(|word| word == "errexit" || word.starts_with('-') && !word.starts_with("--") && word.contains('e'))
}

/// Whether `text`, which splits into `commands`, surely exits 0 once the one at `index` has failed.
pub(crate) fn is_failure_lost(text: &str, commands: &[Command], index: usize, strictness: Strictness) -> bool {
    let Some((failing, later)) = commands.get(index..).and_then(<[_]>::split_first) else { return false };
    if failing.conditional || failing.substituted {
        return false;
    }
    let (mut last, mut has_failed, mut runs) = (failing, true, true);
    for (followed, next) in later.iter().filter(|next| !next.substituted).enumerate() {
        let between = text.get(last.span.end..next.span.start).unwrap_or("(");
        let opens_block = between.contains(['(', '{', '!']) || between.split_whitespace().any(|word| word == "do");
        let stops = has_failed && strictness.errexit && last.then == Link::Sequence;
        if stops || opens_block || next.conditional || followed == MAX_FOLLOWED {
            return false;
        }
        runs = match last.then {
            Link::And => !has_failed,
            Link::Or => has_failed,
            Link::Pipe => runs,
            Link::Sequence | Link::Background => true,
        };
        if runs && words(next) == ["exit", "0"] {
            return true;
        } else if runs && !gives_no_verdict(next) {
            return false;
        }
        has_failed &= !runs || last.then == Link::Pipe && strictness.pipefail;
        last = next;
    }
    !has_failed || last.then == Link::Background
}

/// The first command of `line` that is more than a chore, if the line exits 0 whichever of those fails.
pub(crate) fn toothless(line: &str) -> Option<&str> {
    let (commands, strictness) = (split(line), Strictness::default().with(line));
    let is_work = |command: &Command| !gives_no_verdict(command) && words(command) != ["exit", "0"];
    let mut work = commands.iter().enumerate().filter(|(_, command)| is_work(command)).peekable();
    let first = work.peek()?.1;
    work.all(|(index, _)| is_failure_lost(line, &commands, index, strictness)).then(|| line.get(first.span.clone()))?
}

fn gives_no_verdict(command: &Command) -> bool {
    let words = words(command);
    // A bare `wait` forgets how the jobs ended.
    words == ["wait"] || words.first().is_some_and(|program| NO_VERDICT.contains(&program_name(program)))
}

fn words(command: &Command) -> Vec<&str> {
    command.words.iter().map(|word| word.text.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOST: &[&str] = &[
        "false | tee /dev/null",
        "false 2>&1 | tail -n 5 && echo done",
        "false; rm -f nothing",
        "false || echo failed",
        "false && echo ok || echo failed",
        "false\n# Tidy up.\necho \"$(echo done)\"",
        "false; exit 0",
        "(cd . && false) || true",
        "false &",
        "false & wait",
    ];
    const KEPT: &[&str] = &[
        "false",
        "false && echo ok",
        "false && echo ok | cat",
        "false && { echo a; echo b; }",
        "false && (echo a; echo b)",
        "false || { echo failed; exit 1; }",
        "false || exit",
        "false; status=$?; echo done; exit $status",
        "set -e; false; echo done",
        "false | grep ok",
        "false & wait $!",
        "if ! false; then exit 1; fi; echo done",
        "echo a; false",
    ];

    #[cfg(unix)]
    fn succeeds(line: &str) -> bool {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", line]).env_clear().env("PATH", "/usr/bin:/bin").output().unwrap().status.success()
    }

    #[test]
    fn a_failure_is_lost_only_where_the_shell_loses_it() {
        for (lines, is_lost) in [(LOST, true), (KEPT, false)] {
            for line in lines {
                assert_eq!(toothless(line).is_some(), is_lost, "{line}");
                #[cfg(unix)]
                assert_eq!(succeeds(line), is_lost, "{line}");
            }
        }
    }

    #[test]
    fn pipefail_keeps_a_failure_only_as_far_as_the_end_of_its_pipe() {
        assert_eq!(toothless("set -o pipefail; make test | tee log"), None);
        let strictness = Strictness { pipefail: true, errexit: false };
        let is_lost = |line| is_failure_lost(line, &split(line), 0, strictness);
        assert_eq!([is_lost("make | tee log"), is_lost("make | tee log; echo done")], [false, true]);
    }
}
