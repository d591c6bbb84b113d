//! loopgen's own commands in an agent's shell: those that are a person's, and those that need no asking.

use super::reach::Reach;
use super::step::Step;
use crate::base::shell::Redirect;

const HARMLESS: [&str; 6] = ["begin", "hand-back", "inbox", "prompt", "run", "secrets"];
const HARMLESS_PAIRS: [[&str; 2]; 9] = [
    ["goal", "review"],
    ["goal", "should-run"],
    ["goal", "status"],
    ["todo", "add"],
    ["todo", "claim"],
    ["todo", "done"],
    ["todo", "list"],
    ["todo", "note"],
    ["todo", "release"],
];
/// Any other flag may name other rules, start a model or sign something.
#[rustfmt::skip]
const HARMLESS_FLAGS: &[&str] = &[
    "--after", "--agent", "--base", "--check", "--checker", "--decision", "--dry-run", "--evidence",
    "--gate", "--goal", "--id", "--json", "--lease", "--loop", "--no-report", "--note", "--tokens",
    "--usd", "--verbose", "-v",
];

/// `is_bound`: a loop has been begun. `is_loosened`: the conversation has weakened the loop file.
pub(super) fn refusal(reach: &Reach, is_bound: bool, is_loosened: bool) -> Option<String> {
    reach.loopgen_calls().iter().find_map(|words| {
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let flag = ["--end", "--trust-working-copy"]
            .into_iter()
            .find(|flag| is_bound && has(flag));
        let applies = |verb| ["apply", "import"].contains(&verb) || has("--update");
        let why = match verb(words) {
            _ if has("--help") || has("-h") => return None,
            Some("decide") => {
                "only a person may decide a gate. Tell them that `loopgen inbox` shows it."
            }
            Some("workflow") if has("say") || has("reopen") || has("comment") => {
                "only a person may speak to a run."
            }
            Some("clean") => "it removes loopgen's hooks, which only a person may do.",
            Some(verb) if is_loosened && applies(verb) => {
                "the loop file now denies less than this conversation found, so only a person may \
                 apply it."
            }
            _ => &format!(
                "only a person may pass `{}` while a loop is active. Make its checks pass, or say \
                 why you cannot with `loopgen hand-back`.",
                flag?
            ),
        };
        Some(why.to_owned())
    })
}

/// Whether the line calls loopgen with this command.
pub(super) fn calls(reach: &Reach, wanted: &str) -> bool {
    reach
        .loopgen_calls()
        .iter()
        .any(|words| verb(words) == Some(wanted))
}

/// Whether the line does nothing but run harmless commands of loopgen, and cut their output short.
pub(super) fn is_harmless(reach: &Reach) -> bool {
    let is_plain = |step: &Step| {
        let command = &step.command;
        let is_discarded =
            |redirect: &Redirect| matches!(redirect, Redirect::Write(to) if to.text == "/dev/null");
        command.assignments.is_empty()
            && step.skipped == 1
            && command.redirects.iter().all(is_discarded)
            && !command.words.iter().any(|word| word.dynamic)
    };
    let is_ours = |step: &Step| {
        let program = &step.command.words[0].text;
        let arguments = step.arguments();
        let is_this = program == "loopgen"
            || std::env::current_exe().is_ok_and(|this| this.as_os_str() == program.as_str());
        let is_flag = |word: &&&str| word.starts_with('-') && !word.contains(' ');
        let mut flags = arguments
            .iter()
            .filter(is_flag)
            .filter_map(|flag| flag.split('=').next());
        // A folder would bring another project's commands.
        let mut operands = arguments
            .iter()
            .skip(1)
            .filter(|word| !word.starts_with('-'));
        let names_folder = ["begin", "run"].contains(arguments.first().unwrap_or(&""))
            && operands.any(|word| {
                step.folder
                    .join(word)
                    .join(loopgen_ir::paths::HOME)
                    .exists()
            });
        is_this
            && !names_folder
            && flags.all(|flag| HARMLESS_FLAGS.contains(&flag))
            && (arguments
                .first()
                .is_some_and(|verb| HARMLESS.contains(verb))
                || HARMLESS_PAIRS
                    .iter()
                    .any(|pair| arguments.starts_with(pair)))
    };
    let shortens = |step: &Step| {
        let is_count = |word: &&str| {
            word.trim_start_matches(['-', 'n'])
                .chars()
                .all(|c| c.is_ascii_digit())
        };
        ["head", "tail"].contains(&step.command.words[0].text.as_str())
            && step.arguments().iter().all(is_count)
    };
    reach
        .steps
        .iter()
        .all(|step| is_plain(step) && (is_ours(step) || shortens(step)))
        && reach.steps.first().is_some_and(is_ours)
}

fn verb(words: &[String]) -> Option<&str> {
    words
        .iter()
        .map(String::as_str)
        .find(|word| !word.starts_with('-'))
}
