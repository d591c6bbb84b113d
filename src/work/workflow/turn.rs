//! An agent step: one turn of an engine.

use std::time::Instant;

use indexmap::IndexSet;
use loopgen_ir::Permissions;
use loopgen_ir::workflow::{Access, Agent, outcome};

use super::event::{AgentAnswer, Delay, Halt, RunEvent};
use super::progress::{RunProgress, RunWatcher};
use super::state::{Run, StepVisit};
use super::steer::RunMailbox;
use super::store::RunHandle;
use super::transcript::TranscriptLine;
use super::workspace::StepContext;
use super::{admission, message, rules, trespass};
use crate::agents::engine::{
    self, Conversation, Question, Steering, Supervision, TurnEnding, TurnEvent, TurnReply,
    TurnRequest,
};
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;
use crate::base::spend::Spend;
use crate::base::{clock, shell};
use crate::evidence::gate;
use crate::project::Secrets;
use crate::work::budget::Limit;

/// `agent` has the engine and the model that take the turn.
pub(super) fn take(
    work: &StepContext<'_>,
    agent: &Agent,
    watch: RunWatcher<'_>,
) -> Result<RunEvent> {
    let StepContext {
        handle,
        run,
        workspace,
        step,
        tree,
    } = *work;
    let (Some(visit), Some(engine)) = (run.visit(), agent.engine) else {
        return Err(Error::new(format!("step `{step}` has no engine"))
            .help("cancel the run and start it again"));
    };
    let spec = rules::loop_of(run);
    let diff = if agent.access == Access::Read {
        workspace.diff(&spec)?
    } else {
        String::new()
    };
    let message = message::compose(run, visit, agent, tree, &diff);
    let permissions = spec.permissions;
    let allowed = allowed_commands(run, &permissions);
    let environment = workspace.environment()?;
    let number = run.setup.part.as_ref().and_then(|part| part.number);
    let variables = [
        Vec::from_iter(
            number.map(|number| ("LOOPGEN_ATTEMPT".to_owned(), number.to_string().into())),
        ),
        environment.variables(),
        vec![(gate::RUN_VARIABLE.to_owned(), run.id().into())],
    ]
    .concat();
    let mailbox = RunMailbox::new(handle);
    let request = TurnRequest {
        folder: workspace.root().path(),
        message: &message,
        model: agent.model.as_deref(),
        thinking: agent.thinking,
        access: agent.access,
        resume: run
            .conversation
            .as_ref()
            .filter(|_| visit.conversing)
            .map(|(_, conversation)| conversation),
        allowed_commands: &allowed,
        banned_commands: &permissions.banned_commands,
        usd_left: Some(run.budget().usd - run.spend.known_usd),
        time_left: run.time_left(),
        cancellation: &workspace.git().cancellation,
        env: &variables,
        supervision: Supervision {
            permissions: Some(&permissions),
            context_sources: &spec.context_sources,
            verdicts: &agent.verdicts,
            one_change: run.settings.one_change_a_turn && agent.access != Access::Read,
        },
        steering: steering(run, visit, agent, &mailbox),
    };

    let attempt = run.attempts.len();
    handle.transcribe(attempt, &TranscriptLine::Sent(message.clone()))?;
    let started = Instant::now();
    let mask = Mask::of(workspace.root());
    let mut lost = None;
    let engine = engine::open(engine, &run.setup.rules.models)?;
    let mut broken = None;
    let mut heed = |event| {
        if let Some(ban) =
            ban_broken_by(&event, &permissions.banned_commands).filter(|_| !engine.enforces_bans())
        {
            broken = Some(ban);
            request.cancellation.end_processes();
        }
        let event = masked(event, &mask);
        watch(RunProgress::Agent(&event));
        lost = lost.take().or(note(handle, attempt, event).err());
    };
    let mut turn = || engine.turn(&request, &mut heed);
    let reply = match workspace.ignored().filter(|_| !engine.guards_reads()) {
        Some(ignored) => {
            let secrets = Secrets::new(workspace.root(), &permissions);
            ignored.without_secrets(|file| secrets.pattern(file).is_some(), turn)?
        }
        None => turn()?,
    };
    if let Some(error) = lost {
        watch(RunProgress::Warning(&format!(
            "the transcript is not whole: {}",
            error.cause()
        )));
    }

    let spend = Spend {
        estimated: reply.usage.estimated,
        ..Spend::turn(reply.usage.usd, reply.usage.tokens()).taking(started.elapsed())
    };
    let violation = broken.map(|ban| format!("step `{step}` ran `{ban}`, which is banned"));
    Ok(result_of(
        work, agent, &request, reply, spend, violation, &mask,
    ))
}

fn steering<'a>(
    run: &Run,
    visit: &'a StepVisit,
    agent: &Agent,
    mailbox: &'a RunMailbox<'_>,
) -> Steering<'a> {
    let takes_questions = run.settings.can_ask && !run.setup.unattended;
    // What goes beyond the workspace is full access, and a read step fails if it changes anything.
    let takes_requests =
        takes_questions && agent.access != Access::Read && run.policy.allows_access(Access::Full);
    Steering {
        mailbox: Some(mailbox),
        takes_questions,
        takes_requests,
        granted: if takes_requests { &visit.granted } else { &[] },
    }
}

/// Puts what the agent was seen to do in the transcript, and a delivery in the journal too.
fn note(handle: &RunHandle, attempt: usize, event: TurnEvent) -> Result<()> {
    if let TurnEvent::Delivered { id, .. } = &event
        && let Ok(number) = id.parse()
    {
        handle.lock()?.append(RunEvent::Delivered { number })?;
    }
    handle.transcribe(attempt, &TranscriptLine::Heard(event))
}

/// The project's commands, and those that its rules add.
fn allowed_commands(run: &Run, permissions: &Permissions) -> Vec<String> {
    let loop_checks = run
        .setup
        .loop_rules
        .iter()
        .flat_map(|rules| &rules.spec.checks);
    let named = run.setup.rules.named_checks();
    let all: IndexSet<&String> = (named.iter().chain(loop_checks))
        .map(|check| &check.command)
        .chain(&permissions.allowed_commands)
        .collect();
    all.into_iter().cloned().collect()
}

/// The turn is paid for, so every way out carries its cost.
fn result_of(
    work: &StepContext<'_>,
    agent: &Agent,
    request: &TurnRequest<'_>,
    reply: TurnReply,
    spend: Spend,
    violation: Option<String>,
    mask: &Mask,
) -> RunEvent {
    let workspace = work.workspace.uncancellable();
    let after = match violation {
        Some(violation) => Ok((Some(violation), String::new())),
        None => trespass::find(work.run, &workspace, work.step, work.tree)
            .and_then(|found| Ok((found, workspace.tree()?))),
    };
    let cut_short = |limit| RunEvent::CutShort {
        limit,
        spend,
        conversation: reply.conversation.clone(),
    };
    let failed = |error| {
        let halt = Halt::from(admission::in_step(work.step, error));
        Halt {
            message: mask.apply(&halt.message),
            ..halt
        }
    };
    let delay = |error: &Error, resets: Option<_>| {
        let now = clock::now().ok().filter(|_| work.run.settings.can_wait)?;
        let state = resets.map_or("overloaded", |_| "at its usage limit");
        Some(Delay {
            until: work.run.next_try(agent, resets, now)?,
            reason: format!("{} is {state}", agent.engine?.title()),
            message: mask.apply(&error.cause()),
        })
    };
    let halt = match (after, reply.ending) {
        (_, TurnEnding::BrokeBan(error)) => {
            Halt::violation(mask.apply(&admission::in_step(work.step, error).cause()))
        }
        (Ok((Some(violation), _)), _) => Halt::violation(violation),
        (Err(error), _) | (_, TurnEnding::Failed(error)) => failed(error),
        (_, TurnEnding::Limited { error, resets }) => match delay(&error, Some(resets)) {
            Some(delay) => return postponed(delay, spend, reply.conversation),
            None => failed(error),
        },
        (_, TurnEnding::Overloaded(error)) => match delay(&error, None) {
            Some(delay) => return postponed(delay, spend, reply.conversation),
            None => failed(error),
        },
        (_, TurnEnding::Asked(questions)) => {
            return RunEvent::Enquired {
                questions: (questions.into_iter())
                    .map(|question| masked_question(question, mask))
                    .collect(),
                spend,
                conversation: reply.conversation,
            };
        }
        (_, TurnEnding::Interrupted) => Error::Interrupted.into(),
        (_, TurnEnding::OutOfMoney) => return cut_short(Limit::Usd),
        (_, TurnEnding::OutOfTime) => return cut_short(Limit::Minutes),
        (Ok((None, tree)), TurnEnding::Answered) => {
            let Supervision {
                one_change,
                verdicts,
                ..
            } = request.supervision;
            let finish = (reply.finished && one_change).then(|| outcome::FINISH.to_owned());
            let answer = AgentAnswer {
                text: mask.apply(&reply.message),
                verdict: message::verdict(&reply.message, verdicts).or(finish),
                hand_back: message::hand_back(&reply.message).map(|reason| mask.apply(reason)),
                tree,
                spend,
                conversation: reply.conversation,
            };
            return RunEvent::Answered { answer };
        }
    };
    RunEvent::Halted {
        halt,
        spend,
        conversation: reply.conversation,
    }
}

/// It is no turn of the budget's, and an engine that only knocked has taken none of its time.
fn postponed(delay: Delay, spend: Spend, conversation: Option<Conversation>) -> RunEvent {
    let has_worked = spend.tokens > 0 || spend.known_usd > 0.0;
    RunEvent::Postponed {
        delay,
        spend: if has_worked {
            Spend { turns: 0, ..spend }
        } else {
            Spend::default()
        },
        conversation,
    }
}

/// The permission itself is never shown, and must stay exactly what was asked for.
fn masked_question(mut question: Question, mask: &Mask) -> Question {
    let options = question.options.iter_mut();
    let texts = options.flat_map(|option| [&mut option.label, &mut option.description]);
    for text in texts.chain([&mut question.text]) {
        *text = mask.apply(text);
    }
    question
}

/// An agent that prints its environment must not leave keys in the transcript.
fn masked(mut event: TurnEvent, mask: &Mask) -> TurnEvent {
    use TurnEvent::{Blocked, Delivered, Message, Notice, ToolCall, ToolResult, Unusable};
    if let Message { text }
    | Notice { text }
    | Delivered { text, .. }
    | ToolCall { input: text, .. }
    | ToolResult { output: text, .. }
    | Blocked { input: text, .. }
    | Unusable { why: text } = &mut event
    {
        *text = mask.apply(text);
    }
    event
}

fn ban_broken_by<'a>(event: &TurnEvent, bans: &'a [String]) -> Option<&'a str> {
    match event {
        TurnEvent::ToolCall { tool, input } if ["shell", "bash"].contains(&tool.as_str()) => {
            shell::broken_ban(input, bans)
        }
        _ => None,
    }
}
