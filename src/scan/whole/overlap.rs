//! What a command of the whole project has in common with those of its packages. What cannot be
//! told counts as nothing.

use loopgen_ir::CommandKind;

use super::script::Whole;
use crate::scan::family::Family;
use crate::scan::paths;
use crate::scan::trace::{self, ToolCall, Trace};

/// Arguments that only say "everywhere".
const EVERYWHERE: [&str; 3] = ["--all", "--workspace", "./..."];

pub(crate) struct Overlap {
    /// For each package's command, whether the whole one runs it too.
    pub(crate) covers: Vec<bool>,
    /// For each, whether it does all that the whole one would do in its package.
    pub(crate) stands_in: Vec<bool>,
    /// Whether the whole one does nothing but run them, just as they are.
    pub(crate) is_fan_out: bool,
}

impl Whole<'_> {
    /// `lines` run from the project's folder.
    pub(crate) fn overlap(&self, lines: &[&str]) -> Overlap {
        let parts: Vec<_> = lines
            .iter()
            .map(|line| trace::trace(self.repo, "", line))
            .collect();
        let is_selective = self.is_selective();
        let is_inside = |part: &Trace| !is_selective && is_within(part, &self.trace);
        let covers = |part| is_inside(part) || !is_selective && self.builds_with(part);
        let inside: Vec<_> = parts.iter().filter(|part| is_inside(part)).collect();
        let is_plain = !self.sets_variables();
        Overlap {
            covers: parts.iter().map(covers).collect(),
            stands_in: parts
                .iter()
                .map(|part| is_plain && self.is_done_by(part))
                .collect(),
            is_fan_out: is_plain && !self.has_options() && self.is_made_of(&inside),
        }
    }

    fn is_made_of(&self, parts: &[&Trace]) -> bool {
        let whole = &self.trace;
        let mut of_packages = whole.definitions.iter().filter(|it| it.file.contains('/'));
        !parts.is_empty()
            && (whole.steps.iter()).all(|step| parts.iter().any(|part| has_step(part, step)))
            && whole.unknown.len() <= parts.iter().map(|part| part.unknown.len()).sum()
            && (!whole.asserts || parts.iter().any(|part| part.asserts))
            && of_packages.all(|it| parts.iter().any(|part| part.definitions.contains(it)))
    }

    /// Whether it only calls tools from the top, each of which `part` calls with the same options or
    /// has no files for.
    fn is_done_by(&self, part: &Trace) -> bool {
        let is_option =
            |arg: &&String| !EVERYWHERE.contains(&arg.as_str()) && !self.repo.exists(arg);
        let is_mirrored = |call: &ToolCall| {
            part.steps.iter().any(|step| {
                step.tool.run == call.tool.run
                    && call
                        .args
                        .iter()
                        .filter(is_option)
                        .all(|arg| step.args.contains(arg))
            })
        };
        // JavaScript's linters and formatters find files in every package.
        let is_foreign = |call: &ToolCall| {
            let family = call.tool.family;
            family.is_some_and(|it| it != Family::Node || call.kinds == [CommandKind::Test])
                && !part.steps.is_empty()
                && part.steps.iter().all(|step| step.tool.family != family)
        };
        let whole = &self.trace;
        !whole.steps.is_empty()
            && whole.unknown.is_empty()
            && !whole.asserts
            && (whole.steps.iter())
                .all(|call| call.dir.is_empty() && (is_mirrored(call) || is_foreign(call)))
    }

    /// Whether all that `part` does is done by a call of the same tool on the build that it is in.
    fn builds_with(&self, part: &Trace) -> bool {
        let is_done = |step: &ToolCall| {
            let mut calls = self.trace.steps.iter();
            calls.any(|call| {
                call.dir.is_empty() && call.tool.run == step.tool.run && self.is_member(call, step)
            })
        };
        !part.steps.is_empty() && part.unknown.is_empty() && part.steps.iter().all(is_done)
    }

    fn is_member(&self, whole: &ToolCall, part: &ToolCall) -> bool {
        let text = |file| self.repo.text(file).unwrap_or_default();
        match whole.tool.program() {
            "cargo" => self.is_cargo_member(whole, part),
            "mvn" => text("pom.xml").contains(&format!("<module>{}</module>", part.dir)),
            "gradle" => ["settings.gradle", "settings.gradle.kts"]
                .map(text)
                .iter()
                .any(|settings| {
                    let mut names = settings.split(['"', '\'']);
                    names.any(|name| name.trim_start_matches(':').replace(':', "/") == part.dir)
                }),
            _ => false,
        }
    }

    fn is_cargo_member(&self, whole: &ToolCall, part: &ToolCall) -> bool {
        let top = self.repo.doc_in("", "Cargo.toml");
        let workspace = &top["workspace"];
        let is_for_all = whole.args().iter().any(|arg| EVERYWHERE.contains(arg))
            || !(top["package"].exists() || workspace["default-members"].exists());
        let has_its_own =
            !part.dir.is_empty() && self.repo.doc_in(&part.dir, "Cargo.toml")["workspace"].exists();
        let is_excluded = (workspace["exclude"].texts()).any(|it| paths::is_within(&part.dir, it));
        workspace.exists()
            && is_for_all
            && !(has_its_own || is_excluded)
            && part.args.iter().all(|arg| whole.args.contains(arg))
    }
}

/// Whether `whole` does all that `part` is known to do. A program that is not known is told only by
/// the script that it is in.
fn is_within(part: &Trace, whole: &Trace) -> bool {
    let is_known =
        !part.definitions.is_empty() || !part.steps.is_empty() && part.unknown.is_empty();
    is_known
        && part.steps.iter().all(|step| has_step(whole, step))
        && part.asserts <= whole.asserts
        && part.unknown.iter().all(|it| whole.unknown.contains(it))
        && (part.definitions.iter()).all(|it| whole.definitions.contains(it))
}

fn has_step(trace: &Trace, step: &ToolCall) -> bool {
    let mut calls = trace.steps.iter();
    calls.any(|call| {
        call.tool.run == step.tool.run && call.dir == step.dir && call.args == step.args
    })
}
