//! How good one candidate is for one kind. docs/reference/scanning.md explains these numbers.

use loopgen_ir::CommandKind::{self, Build, Format, Install, Lint, Test, Typecheck};

use super::candidates::{Candidate, FoundIn};
use super::ecosystems::Strength;
use super::names::{self, Fit};
use super::trace::{Defect, Drawback, ToolCall};

/// Below this, no command is better than the best one.
const ENOUGH: i32 = 40;

pub(super) struct Score {
    pub(super) points: i32,
    pub(super) reason: String,
}

/// `None` if the candidate has nothing to do with `kind`; an error says why it cannot serve.
pub(super) fn score(
    candidate: &Candidate,
    kind: CommandKind,
    all: &[Candidate],
) -> Option<Result<Score, String>> {
    let fit = fit(candidate, kind);
    let runs_such_a_tool = candidate.trace.steps.iter().any(|step| {
        step.kinds.contains(&kind) || step.kinds.is_empty() && step.tool.does.contains(&kind)
    });
    let is_relevant = match &candidate.origin {
        FoundIn::Convention { kind: own, .. } => *own == kind,
        FoundIn::Hooks => {
            runs_such_a_tool
                && kind
                    == if candidate.name.is_empty() {
                        Lint
                    } else {
                        Typecheck
                    }
        }
        _ => kind != Install && (runs_such_a_tool || fit >= Fit::Close),
    };
    is_relevant.then(|| weigh(candidate, kind, fit, all))
}

/// Whether it is the project's own task for `kind`, under the kind's own name.
pub(super) fn is_entry_point(candidate: &Candidate, kind: CommandKind) -> bool {
    matches!(candidate.origin, FoundIn::Task(_) | FoundIn::TaskOnce(_))
        && fit(candidate, kind) == Fit::Exact
}

fn fit(candidate: &Candidate, kind: CommandKind) -> Fit {
    let trace = &candidate.trace;
    let only_does =
        |kind| trace.steps_for(kind).next().is_some() && others(candidate, kind).is_empty();
    match (candidate.name.as_str(), kind) {
        // Make's customary names, which mean other things elsewhere.
        ("all", Build) if only_does(Build) => Fit::Close,
        ("check", Test)
            if others(candidate, Test).is_empty()
                && trace.unknown.iter().any(|it| names::hints_at(it, Test)) =>
        {
            Fit::Close
        }
        ("check" | "static", Lint | Typecheck) | ("py", Test) if only_does(kind) => Fit::Partial,
        (name, _) => names::fit(name, kind),
    }
}

fn weigh(
    candidate: &Candidate,
    kind: CommandKind,
    fit: Fit,
    all: &[Candidate],
) -> Result<Score, String> {
    let trace = &candidate.trace;
    if let Some(why) = candidate
        .veto
        .clone()
        .or_else(|| trace.defects.first().map(ToString::to_string))
    {
        return Err(why);
    } else if let Some(discard) = trace.discard.as_ref().filter(|_| kind != Install) {
        return Err(discard.defect.clone());
    } else if let Some(sign) = candidate.needs_stack.as_ref().filter(|_| kind == Test) {
        return Err(format!("needs a running stack: {sign}"));
    }
    let mut score = match &candidate.origin {
        FoundIn::Convention {
            strength, reason, ..
        } => Score {
            points: match strength {
                Strength::Likely => 46,
                Strength::Standard => 60,
                Strength::Locked => 64,
            },
            reason: reason.clone(),
        },
        FoundIn::Hooks => Score {
            points: if main_step(candidate, kind).is_some() {
                52
            } else {
                30
            },
            reason: "runs pre-commit's hooks, which fail if they change a file".to_owned(),
        },
        FoundIn::Task(noun) => named(candidate, kind, fit, noun)?,
        FoundIn::TaskOnce(noun) => {
            named(candidate, kind, fit, noun)?.less(16, "would watch if called bare")
        }
        FoundIn::Script => {
            named(candidate, kind, fit, "script")?.at_most(if kind == Build { 44 } else { 52 })
        }
        FoundIn::Ci { is_variant } => {
            let calls_task = trace
                .definitions
                .first()
                .is_some_and(|called| called.name != called.file);
            let score = match (candidate.name.is_empty(), calls_task) {
                (true, _) => direct(candidate, kind, 72, "CI runs")?,
                (false, true) => named(candidate, kind, fit, "CI step")?.at_most(66),
                (false, false) => named(candidate, kind, fit, "CI script")?.at_most(58),
            };
            Score {
                points: score.points - if *is_variant { 6 } else { 0 },
                ..score
            }
        }
        FoundIn::Guide if candidate.name.is_empty() => {
            direct(candidate, kind, 50, "the guide for contributors runs")?
        }
        FoundIn::Guide => named(candidate, kind, fit, "guide's command")?.at_most(50),
        FoundIn::Part(whole) => direct(
            candidate,
            kind,
            if kind == Test { 53 } else { 55 },
            &format!("`{whole}` runs"),
        )?,
        FoundIn::Widened(whole) => Score {
            reason: format!("for every package, what `{whole}` runs for those that changed"),
            ..named(candidate, kind, fit, "task")?.at_most(56)
        },
        FoundIn::Derived(whole) => Score {
            reason: format!("the checking form of what `{whole}` runs"),
            ..direct(candidate, kind, 53, "")?
        },
    };
    if let Some((points, step)) = agreement(candidate, kind, all) {
        score.points += points;
        score.reason += &format!("; CI runs it too ({}:{})", step.file, step.line);
    }
    // Scripts upload or install with sudo on a branch that only CI takes.
    let cost = |drawback: &Drawback| {
        if matches!(
            drawback,
            Drawback::OnOneBranch(Defect::Sudo | Defect::Publishes(_))
        ) {
            10
        } else {
            46
        }
    };
    if let Some(drawback) = trace.drawbacks.iter().max_by_key(|drawback| cost(drawback)) {
        score = score.less(cost(drawback), &drawback.to_string());
    }
    if score.points < ENOUGH {
        Err(format!("too little speaks for it: {}", score.reason))
    } else {
        Ok(score)
    }
}

/// A task or script, judged by its name and by what it runs.
fn named(candidate: &Candidate, kind: CommandKind, fit: Fit, noun: &str) -> Result<Score, String> {
    let trace = &candidate.trace;
    let name = &candidate.name;
    let others = others(candidate, kind);
    let is_pure =
        trace.unknown.is_empty() && trace.steps.iter().all(|step| step.kinds.contains(&kind));
    // Projects have many tasks that test or build a part, so there the name has to vouch for the
    // whole.
    let points = match (fit, kind) {
        (Fit::Exact, _) => 100,
        (Fit::Close, _) => 86,
        (Fit::Partial, Build) => 46,
        (Fit::Partial, Test) => 54,
        (Fit::Partial, _) => 59,
        (Fit::Silent, Build) => 34,
        (Fit::Silent, Test) => 48,
        (Fit::Silent, _) => 57,
        (Fit::Other(Lint | Format), Lint | Format | Typecheck) if is_pure => 56,
        (Fit::Other(Test), Lint | Format | Typecheck)
            if is_pure && matches!(candidate.origin, FoundIn::Task(_)) =>
        {
            56
        }
        (Fit::Other(other), _) => return Err(format!("its name says {other}")),
        (Fit::Aside(word), _) => return Err(format!("`{word}` in its name marks a side job")),
    };
    let bundled = i32::try_from(others.len()).unwrap_or(0) * if fit == Fit::Exact { 1 } else { 14 };
    let runs = |step: &ToolCall, less: i32| {
        Ok(Score {
            points: points - bundled - less,
            reason: format!("the {noun} `{name}` runs `{}`", step.tool.run),
        })
    };
    let could_do = |step: &&ToolCall| step.tool.does.contains(&kind) && !step.kinds.is_empty();
    if let Some(step) = main_step(candidate, kind) {
        runs(step, 0)
    } else if let Some(step) = trace.steps_for(kind).next() {
        runs(step, if fit == Fit::Exact { 16 } else { 35 })
    } else if let Some(step) = trace
        .steps
        .iter()
        .find(could_do)
        .filter(|_| fit >= Fit::Close && (kind == Typecheck || fit == Fit::Exact))
    {
        runs(step, 6)
    } else if let Some(defect) = trace
        .cannot_fail
        .as_ref()
        .filter(|_| trace.unknown.is_empty())
    {
        Err(defect.to_string())
    } else if kind == Format && !names::says_check(name) {
        Err("nothing shows that it only checks".to_owned())
    } else if fit >= Fit::Close && !trace.unknown.is_empty() {
        let less = if fit == Fit::Exact { 6 } else { 22 };
        Ok(Score {
            points: points - bundled - less,
            reason: format!("the {noun} is named `{name}`"),
        })
    } else if let Some(step) = trace
        .steps_for(Format)
        .chain(trace.steps_for(Typecheck))
        .next()
        .filter(|_| kind == Lint && fit == Fit::Exact)
    {
        runs(step, 36)
    } else if trace.asserts
        && trace.steps.is_empty()
        && fit == Fit::Exact
        && matches!(kind, Test | Lint)
    {
        Ok(Score {
            points: points - 35,
            reason: format!("the {noun} is named `{name}`"),
        })
    } else if trace.steps.is_empty() && trace.unknown.is_empty() {
        Err("runs nothing that could be a check".to_owned())
    } else {
        Err(format!("runs no {kind} tool"))
    }
}

/// A tool that is called directly, judged by its arguments.
fn direct(
    candidate: &Candidate,
    kind: CommandKind,
    points: i32,
    source: &str,
) -> Result<Score, String> {
    let trace = &candidate.trace;
    let Some(step) = trace.steps_for(kind).next() else {
        return Err(trace
            .cannot_fail
            .as_ref()
            .map_or_else(|| format!("runs no {kind} tool"), ToString::to_string));
    };
    if step.tool.needs_setup {
        return Err("needs an earlier step to configure the build".to_owned());
    }
    let mut score = Score {
        points,
        reason: format!("{source} `{}`", step.tool.run),
    };
    if step.tool.minor {
        score = score.less(35, "it covers only a side of the project");
    }
    // The ecosystem's own tool is likelier to be installed than a second build system.
    if step.tool.family.is_none() && matches!(kind, Test | Build) {
        score.points -= 14;
    }
    if step.tool.does.first() != Some(&kind) && step.tool.does.len() > 1 {
        score.points -= 3;
    }
    let mut lead = candidate
        .command
        .split(' ')
        .take_while(|word| !word.ends_with(step.tool.program()));
    if lead.any(|word| word.contains('=') || matches!(word, "coverage" | "nyc" | "c8" | "xvfb-run"))
    {
        score = score.less(8, "in a setting made for CI");
    }
    Ok(match step.tool.unusual(&step.args(), kind) {
        Some(argument) => score.less(
            if kind == Build { 30 } else { 16 },
            &format!("`{argument}` may narrow it"),
        ),
        None => score,
    })
}

/// The CI line that runs the same task, or for a convention the same tool, and what that is worth.
fn agreement<'a>(
    candidate: &Candidate,
    kind: CommandKind,
    all: &'a [Candidate],
) -> Option<(i32, &'a Candidate)> {
    let mut lines = all
        .iter()
        .filter(|line| matches!(line.origin, FoundIn::Ci { .. }) && !line.is_aside);
    match candidate.origin {
        FoundIn::Task(_) | FoundIn::TaskOnce(_) | FoundIn::Script | FoundIn::Hooks => {
            let own = candidate.trace.definitions.first()?;
            lines
                .find(|line| line.trace.definitions.contains(own))
                .map(|line| (12, line))
        }
        FoundIn::Convention { .. } => {
            let own = candidate.trace.steps_for(kind).next()?;
            lines
                .find(|line| {
                    line.trace
                        .steps
                        .iter()
                        .any(|step| step.tool.is_like(own.tool))
                })
                .map(|line| (7, line))
        }
        _ => None,
    }
}

fn main_step(candidate: &Candidate, kind: CommandKind) -> Option<&ToolCall> {
    candidate
        .trace
        .steps_for(kind)
        .find(|step| !step.tool.minor)
}

/// The other kinds that it bundles. Any check may build first, and lint takes in the other static
/// checks.
fn others(candidate: &Candidate, kind: CommandKind) -> Vec<CommandKind> {
    let is_expected = |other| {
        other == kind
            || other == Build
            || kind == Lint && other != Test
            || kind == Build && other == Typecheck
    };
    let is_separate = |other| {
        candidate
            .trace
            .steps_for(other)
            .any(|step| !step.kinds.contains(&kind) && !step.tool.minor)
    };
    CommandKind::ALL
        .iter()
        .copied()
        .filter(|other| !is_expected(*other) && is_separate(*other))
        .collect()
}

impl Score {
    fn less(self, points: i32, why: &str) -> Self {
        Self {
            points: self.points - points,
            reason: format!("{}, but {why}", self.reason),
        }
    }

    fn at_most(self, points: i32) -> Self {
        Self {
            points: self.points.min(points),
            ..self
        }
    }
}
