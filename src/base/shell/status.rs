//! What becomes of each command's exit status: `pytest || true` loses it, and so does
//! `pytest; rm tmp`.
//!
//! A script is read backwards, carrying what would follow from a success and from a failure at each
//! point. Whatever is unclear counts as heeding the status, so a loss is never made up.

use std::collections::HashSet;

use super::command::{Command, Link};
use super::pipes;
use super::token::{Clause, Compound};
use super::tree::{Chain, Node, Pipeline, Script};
use super::verdict::gives_verdict;

/// What becomes of a command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// The script exits 0 whatever it is.
    Lost,
    /// Later commands decide how the script ends, without a look at it.
    Overwritten,
    Heeded,
}

/// The options that keep a failure from being lost. One counts wherever it is mentioned.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Strictness {
    pub(crate) errexit: bool,
    pub(crate) pipefail: bool,
}

impl Strictness {
    /// With those that `text`, a script or the file that holds one, may turn on.
    pub(crate) fn with(self, text: &str) -> Self {
        let sets_errexit = |line: &str| {
            let is_shell =
                |word: &str| word == "set" || word.ends_with("sh") || word.contains("SHELLFLAGS");
            has_errexit(
                line.split([' ', '\t', '"', '\'', ';', ',', '['])
                    .skip_while(|word| !is_shell(word)),
            )
        };
        Self {
            errexit: self.errexit || text.contains("trap ") || text.lines().any(sets_errexit),
            pipefail: self.pipefail || text.contains("pipefail"),
        }
    }
}

pub(crate) fn has_errexit<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    words.any(|word| {
        word == "errexit" || word.starts_with('-') && !word.starts_with("--") && word.contains('e')
    })
}

/// The fate of each command that [`split`](super::split) finds in a script.
pub(crate) fn fates(text: &str, strictness: Strictness) -> Vec<Fate> {
    Reader::new(text, &Script::read(text), strictness.with(text)).read()
}

/// Like [`fates`], for a check as the verifier runs it: each of several lines counts, and pipes are
/// watched.
pub(crate) fn fates_in_check(text: &str) -> Vec<Fate> {
    let script = Script::read(text);
    let by_line = text.trim().contains('\n') && !text.contains("set +e");
    let mut reader = Reader::new(
        text,
        &script,
        Strictness {
            errexit: by_line,
            pipefail: false,
        }
        .with(text),
    );
    reader.by_line = by_line;
    reader.watched = pipes::writers_in(&script)
        .iter()
        .map(|writer| writer.span.end)
        .collect();
    reader.read()
}

/// What would become of an earlier failure if the command at hand succeeded, and if it failed.
#[derive(Clone, Copy)]
struct Next {
    ok: Fate,
    failed: Fate,
}

impl Next {
    const END: Self = Self {
        ok: Fate::Lost,
        failed: Fate::Heeded,
    };

    fn always(fate: Fate) -> Self {
        Self {
            ok: fate,
            failed: fate,
        }
    }

    fn either(self) -> Fate {
        self.ok.max(self.failed)
    }
}

#[derive(Clone, Copy)]
struct Shell {
    /// What follows an `exit`, which ends only a subshell if it stands in one.
    exit: Next,
    errexit: bool,
}

/// Each method notes the fates within its part, and returns what would become of a failure just
/// before that part.
struct Reader<'a> {
    text: &'a str,
    script: &'a Script,
    strictness: Strictness,
    by_line: bool,
    /// The places of the pipes whose writers are watched.
    watched: HashSet<usize>,
    fates: Vec<Fate>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, script: &'a Script, strictness: Strictness) -> Self {
        let may_set_options = |command: &Command| match command.texts()[..] {
            ["." | "source", file, ..] => !file.ends_with("activate") && !file.contains(".env"),
            _ => false,
        };
        let is_unknown = script.commands.iter().any(may_set_options);
        let strictness = if is_unknown {
            Strictness {
                errexit: true,
                pipefail: true,
            }
        } else {
            strictness
        };
        Self {
            text,
            script,
            strictness,
            by_line: false,
            watched: HashSet::new(),
            fates: vec![Fate::Heeded; script.commands.len()],
        }
    }

    fn read(mut self) -> Vec<Fate> {
        self.list(
            &self.script.chains,
            Next::END,
            Shell {
                exit: Next::END,
                errexit: self.strictness.errexit,
            },
        );
        self.fates
    }

    fn list(&mut self, chains: &[Chain], mut next: Next, shell: Shell) -> Fate {
        for chain in chains.iter().rev() {
            let fate = if chain.in_background {
                let later = Next::always(next.ok);
                self.chain(
                    chain,
                    later,
                    Shell {
                        exit: later,
                        ..shell
                    },
                )
            } else {
                self.chain(chain, next, shell)
            };
            next = Next::always(fate);
        }
        next.ok
    }

    fn chain(&mut self, chain: &Chain, mut next: Next, mut shell: Shell) -> Fate {
        let stopping = |next: Next, shell: Shell| Next {
            failed: next.failed.max(shell.exit.failed),
            ..next
        };
        if self.by_line && shell.errexit {
            next = stopping(next, shell);
        }
        let mut fate = next.ok;
        for pipeline in chain.pipelines.iter().rev() {
            // `set -e` spares all but the last of a chain, and what is negated.
            shell.errexit &= !pipeline.negated;
            let own = match next {
                Next { ok, failed } if pipeline.negated => Next {
                    ok: failed,
                    failed: ok,
                },
                _ if shell.errexit => stopping(next, shell),
                _ => next,
            };
            fate = self.pipeline(pipeline, own, shell);
            shell.errexit = false;
            match pipeline.after {
                Link::Or => next.failed = self.as_answer(fate, &pipeline.last),
                _ => next.ok = fate,
            }
        }
        fate
    }

    fn pipeline(&mut self, pipeline: &Pipeline, next: Next, shell: Shell) -> Fate {
        let exit = if pipeline.writers.is_empty() {
            shell.exit
        } else {
            next
        };
        let mut fate = self.node(&pipeline.last, next, Shell { exit, ..shell });
        let downstream = self.as_answer(fate, &pipeline.last);
        for (writer, span) in pipeline.writers.iter().rev() {
            let failed = match self.strictness.pipefail {
                _ if self.watched.contains(&span.end) => Fate::Heeded,
                true => next.failed,
                false => downstream,
            };
            let own = Next {
                ok: downstream,
                failed,
            };
            fate = fate.max(self.node(writer, own, Shell { exit: own, ..shell }));
        }
        fate
    }

    /// What runs because a command failed, or reads its output, heeds it if it can fail the script.
    fn as_answer(&self, fate: Fate, node: &Node) -> Fate {
        if fate > Fate::Lost && self.script.any(node, &gives_verdict) {
            Fate::Heeded
        } else {
            fate
        }
    }

    fn node(&mut self, node: &Node, next: Next, shell: Shell) -> Fate {
        match node {
            Node::Simple(index, substitutions) => {
                let earlier = self.simple(*index, next, shell);
                if self.fates[*index] == Fate::Lost {
                    self.list(
                        substitutions,
                        next,
                        Shell {
                            exit: next,
                            errexit: false,
                        },
                    );
                }
                earlier
            }
            Node::Function(_) => next.ok,
            Node::Compound(kind, parts) => {
                let shell = if *kind == Compound::Subshell {
                    Shell {
                        exit: next,
                        ..shell
                    }
                } else {
                    shell
                };
                // Where the next branch and the ones after it lead.
                let mut taken = next.ok;
                let mut others = next.ok;
                for (role, chains) in parts.iter().rev() {
                    match role {
                        Clause::Otherwise => others = self.list(chains, next, shell),
                        Clause::Body if *kind == Compound::If => {
                            taken = self.list(chains, next, shell);
                        }
                        Clause::Body => others = others.max(self.list(chains, next, shell)),
                        Clause::Condition => {
                            let is_idle = *kind == Compound::If && taken.max(others) == Fate::Lost;
                            let choice =
                                Next::always(if is_idle { Fate::Lost } else { Fate::Heeded });
                            others = self.list(
                                chains,
                                choice,
                                Shell {
                                    errexit: false,
                                    ..shell
                                },
                            );
                        }
                    }
                }
                others
            }
        }
    }

    fn simple(&mut self, index: usize, next: Next, shell: Shell) -> Fate {
        let command = &self.script.commands[index];
        let words = command.texts();
        let written = self.text.get(command.span.clone()).unwrap_or_default();
        let (own, earlier) = match words[..] {
            ["exit", "0"] => (next.either(), shell.exit.ok),
            ["exit", ..] | ["exec", _, ..] => (shell.exit.either(), shell.exit.either()),
            ["false"] => (next.either(), next.failed),
            // These may end the script by themselves, or keep a status for later.
            [program, ..] if self.script.functions.contains(program) => {
                (Fate::Heeded, Fate::Heeded)
            }
            []
            | [
                "." | "source" | "eval" | "return" | "break" | "continue",
                ..,
            ]
            | ["wait", _, ..] => (Fate::Heeded, Fate::Heeded),
            _ if !gives_verdict(command) => (next.either(), next.ok),
            _ if next.either() == Fate::Lost => (Fate::Lost, Fate::Lost),
            _ if ["$?", "${?}", "PIPESTATUS"]
                .iter()
                .any(|name| written.contains(name)) =>
            {
                (next.either(), Fate::Heeded)
            }
            _ => (next.either(), next.ok.max(Fate::Overwritten)),
        };
        self.fates[index] = own;
        earlier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOST: &[&str] = &[
        "work | tee /dev/null",
        "work 2>&1 | tail -n 5 && echo done",
        "work; rm -f nothing",
        "work || echo failed",
        "work || /bin/true",
        "work || { echo failed; exit 0; }",
        "work || (echo failed)",
        "work && echo ok || echo failed",
        "work\n# Tidy up.\necho \"$(echo done)\"",
        "work; echo $?",
        "work; exit 0",
        "ls $(work) || true",
        "work; ls || :",
        "(cd . && work) || true",
        "(work || exit 1); echo done",
        "set -e; work || true",
        "set -e; work && echo ok; echo done",
        "if work; then echo ok; else echo failed; fi",
        "for each in a b; do work || true; done",
        "work &",
        "work & wait",
    ];
    const OVERWRITTEN: &[&str] = &[
        "work; ls",
        "set -e; work || true; ls",
        "work | cat; ls",
        "work & ls",
    ];
    const HEEDED: &[&str] = &[
        "work",
        "work && echo ok",
        "work && echo ok | cat",
        "work && { echo a; echo b; }",
        "work && (echo a; echo b)",
        "work || { echo failed; exit 1; }",
        "work || { echo failed; false; }",
        "work || exit",
        "work || ls /absent",
        "work; status=$?; echo done; exit $status",
        "work; test $? = 0",
        "work; case $? in 0) ;; *) exit 1;; esac; echo done",
        "work || bad=1; echo done; test -z \"$bad\"",
        "set -e; work; echo done",
        "work | grep ok",
        "work & wait $!",
        "exec work; echo done",
        "if ! work; then exit 1; fi; echo done",
        "die() { exit 1; }; work || die; echo done",
        "echo a; work",
    ];

    #[cfg(unix)]
    fn succeeds(line: &str) -> bool {
        let mut shell = std::process::Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .output()
            .unwrap()
            .status
            .success()
    }

    fn fate(line: &str, fates: &[Fate]) -> Fate {
        fates[crate::base::shell::split(line)
            .iter()
            .position(|command| command.texts().contains(&"work"))
            .unwrap()]
    }

    #[test]
    fn a_failure_is_lost_only_where_the_shell_loses_it() {
        for (lines, expected) in [
            (LOST, Fate::Lost),
            (OVERWRITTEN, Fate::Overwritten),
            (HEEDED, Fate::Heeded),
        ] {
            for line in lines {
                assert_eq!(
                    fate(line, &fates(line, Strictness::default())),
                    expected,
                    "{line}"
                );
                #[cfg(unix)]
                assert_eq!(
                    succeeds(&line.replace("work", "false")),
                    expected != Fate::Heeded,
                    "{line}"
                );
            }
        }
    }

    #[test]
    fn pipefail_keeps_a_failure_only_as_far_as_the_end_of_its_pipe() {
        let fate = |line| {
            fate(
                line,
                &fates(
                    line,
                    Strictness {
                        pipefail: true,
                        errexit: false,
                    },
                ),
            )
        };
        assert_eq!(
            [fate("work | tee log"), fate("work | tee log; echo done")],
            [Fate::Heeded, Fate::Lost]
        );
    }

    #[test]
    fn a_check_keeps_more_than_a_plain_script() {
        let fate = |line| fate(line, &fates_in_check(line));
        assert_eq!(
            [fate("work\necho done"), fate("work && ls\necho done")],
            [Fate::Heeded; 2]
        );
        assert_eq!(
            [fate("ls\nwork || true"), fate("set +e\nwork\necho done")],
            [Fate::Lost; 2]
        );
        assert_eq!(fate("work | tee log"), Fate::Heeded);
    }
}
