//! The stop of a conversation that began no loop: if it changed something, the default loop judges that.

use std::path::Path;

use super::call::Call;
use super::decision::Decision;
use super::turns::adopt_worktrees;
use crate::agents::active::{Stop, WAY_OUT};
use crate::agents::conversation::{Conversation, Judged, Work};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::process::{self, SignalGuard};
use crate::base::text::{count, listing, one_line};
use crate::evidence::ledger::{Entry, Failure, FailureKind, Ledger, Mode};
use crate::evidence::trees::Trees;
use crate::evidence::verify::{self, AsFound, Base, Keep, Rules, Terms, Verdict};

/// A checkout with work in it to judge.
struct Case {
    index: usize,
    root: Root,
    rules: Rules,
    work: Work,
    /// Empty, or ` in FOLDER` if that is not where the conversation began.
    place: String,
    has_edited_rules: bool,
}

/// `is_bound`: a loop that was begun answers for this stop.
pub(super) fn decide(root: &Root, call: &Call, agent: &str, is_bound: bool) -> Result<Decision> {
    let id = call.conversation();
    let Some(seen) = Conversation::peek(root, &id).filter(|seen| {
        seen.hands_back.is_some() || seen.places.iter().any(|place| place.turn.is_some())
    }) else {
        return Ok(Decision::Allow);
    };
    let _turn = Conversation::stop_lock(root, &id)?;
    let mut conversation = Conversation::open(root, &id, agent)?;
    adopt_worktrees(&mut conversation, root);
    let (mut cases, mut lines) = gather(&mut conversation);
    let reason = hand_back(&conversation, root, &cases)?;
    if is_bound || reason.is_some() {
        for case in &mut cases {
            (case.work.is_due, case.work.last) = (false, None);
            case.work.is_settled = reason.is_none();
            conversation.save_work(case.index, &case.work)?;
        }
        let line = reason
            .filter(|_| !is_bound)
            .map(|reason| format!("NOT verified: the work was handed back: {reason}"));
        return finish(&mut conversation, line.into_iter().collect(), false);
    }

    let mut stop = Stop {
        agent: agent.to_owned(),
        identity: call.identity(),
        tree: Some(cases.iter().map(|case| case.work.tree.digest()).collect()),
        entry: None,
        reason: String::new(),
        repeated: false,
    };
    let attempt = conversation.state.stops.len() + 1;
    if let Some(last) = conversation
        .state
        .stops
        .last_mut()
        .filter(|last| last.is_repeated_by(&stop, attempt > seen.stops.len() + 1))
    {
        last.repeated = true;
        let reason = last.reason.clone();
        return conversation.save().map(|()| Decision::Block(reason));
    }
    let objects = conversation.objects();
    conversation.forget_commands();
    conversation.save()?;
    drop(conversation);

    let _signals = SignalGuard::new();
    let verdicts: Vec<_> = cases
        .iter()
        .map(|case| case.verify_unless_known(&objects))
        .collect();
    if process::interrupted() {
        return Err(Error::Interrupted);
    }
    let mut conversation = Conversation::open(root, &id, agent)?;
    let mut is_news = !lines.is_empty();
    let mut judged = Vec::new();
    for (case, verdict) in cases.into_iter().zip(verdicts) {
        match verdict {
            Ok(verdict) => judged.push((case, verdict)),
            Err(error) => {
                is_news = true;
                lines.push(format!(
                    "NOT verified{}: {}",
                    case.place,
                    one_line(&error.cause())
                ));
            }
        }
    }
    let is_to_mend = |(case, verdict): &&(Case, Judged)| {
        let limit = call.most_attempts(
            case.rules.spec.stop_criteria.max_iterations,
            &conversation.state.stops,
            stop.tree.as_ref(),
        );
        case.work.is_fresh && fault(&verdict.entry).is_some() && attempt < limit
    };
    let sent_back = judged
        .iter()
        .find(is_to_mend)
        .map(|(case, verdict)| case.send_back(verdict, attempt));
    for (mut case, mut verdict) in judged {
        if sent_back.is_none() {
            is_news |= !verdict.entry.passed && verdict.entry.hash.is_empty();
            verdict.entry = case.record(verdict.entry, attempt, agent, &id)?;
            lines.push(case.line(&verdict.entry));
        }
        case.work.is_settled = fault(&verdict.entry).is_none() && !verdict.entry.waiting;
        (case.work.is_due, case.work.last) = (sent_back.is_some(), Some(verdict));
        conversation.save_work(case.index, &case.work)?;
    }
    let Some(reason) = sent_back else {
        return finish(&mut conversation, lines, !is_news);
    };
    stop.reason.clone_from(&reason);
    conversation.state.stops.push(stop);
    conversation.save().map(|()| Decision::Block(reason))
}

/// The checkouts whose work calls for a verdict, and a line for each that cannot be read.
fn gather(conversation: &mut Conversation) -> (Vec<Case>, Vec<String>) {
    let mut cases = Vec::new();
    let mut lines = Vec::new();
    for index in 0..conversation.state.places.len() {
        let place = &conversation.state.places[index];
        let (Some(turn), Ok(root)) = (&place.turn, Root::open(&place.folder)) else {
            continue;
        };
        let work = turn.trouble.clone().map_or_else(
            || conversation.catch_up(index, false),
            |why| Err(Error::new(why)),
        );
        let place = if index == 0 {
            String::new()
        } else {
            format!(" in {}", root.path().display())
        };
        match work {
            Err(error) => lines.push(format!("NOT verified{place}: {}", one_line(&error.cause()))),
            Ok(work) => {
                if let Some(left) = work
                    .branches_left(&root)
                    .ok()
                    .filter(|it| !it.is_empty() && work.rules.is_some())
                {
                    lines.push(format!(
                        "NOT verified{place}: commits on {}, which is not checked out.",
                        listing(&left)
                    ));
                }
                if let (None, Some(why), true) = (&work.rules, &work.unloaded, work.is_fresh) {
                    lines.push(format!("NOT verified{place}: {}", one_line(why)));
                }
                let still_fails = work.last.as_ref().is_some_and(|last| {
                    fault(&last.entry).is_some() && last.digest == work.tree.digest()
                });
                let rules = work.rules.clone().filter(|_| work.is_due || still_fails);
                let has_edited_rules = conversation.state.places[index].has_edited_rules;
                cases.extend(rules.map(|rules| Case {
                    index,
                    root,
                    rules,
                    work,
                    place,
                    has_edited_rules,
                }));
            }
        }
    }
    (cases, lines)
}

/// Why the work was handed back in this turn, if it was.
fn hand_back(conversation: &Conversation, root: &Root, cases: &[Case]) -> Result<Option<String>> {
    let state = &conversation.state;
    let unheard = cases.first().filter(|_| !state.is_heard);
    let Some(since) = state.hands_back.or(unheard.map(|case| case.work.since)) else {
        return Ok(None);
    };
    let others = conversation
        .state
        .places
        .iter()
        .filter_map(|place| Root::open(&place.folder).ok());
    let mut reasons = std::iter::once(root.clone())
        .chain(others)
        .map(|root| Ledger::open(&root)?.hand_back_since(since));
    reasons.find_map(Result::transpose).transpose()
}

/// `is_quiet`: the person need not hear it from the agent, where a hook cannot speak to them.
fn finish(conversation: &mut Conversation, lines: Vec<String>, is_quiet: bool) -> Result<Decision> {
    conversation.close_turns();
    let text = lines
        .iter()
        .map(|line| format!("loopgen: {line}"))
        .collect::<Vec<_>>()
        .join("\n");
    conversation.state.line = lines.into_iter().next().or(conversation.state.line.take());
    conversation.save()?;
    Ok(match text {
        text if text.is_empty() => Decision::Allow,
        text if is_quiet => Decision::Notice(text),
        text => Decision::NotDone(text),
    })
}

/// The first failure that is the conversation's to mend. It found the others there.
fn fault(entry: &Entry) -> Option<&Failure> {
    use FailureKind::{
        CheckFailed, ForbiddenPath, NoFailingTest, SecretCopied, TimedOut, Weakened,
    };
    let is_its_own = |failure: &&Failure| {
        matches!(
            failure.kind,
            CheckFailed | ForbiddenPath | NoFailingTest | SecretCopied | TimedOut | Weakened
        )
    };
    entry.failures.iter().find(is_its_own)
}

impl Case {
    fn verify_unless_known(&self, objects: &Path) -> Result<Judged> {
        let digest = self.work.tree.digest();
        if let Some(last) = self.work.last.as_ref().filter(|last| last.digest == digest) {
            return Ok(last.clone());
        }
        let trees = Trees::open(&self.root)?;
        if let Some(entry) = self.own_run(&trees)? {
            return Ok(Judged {
                digest,
                entry,
                feedback: String::new(),
            });
        }
        let mut rules = self.rules.clone();
        rules.spec.allows_existing_failures = !self.work.has_moved_its_base;
        let before = self
            .work
            .own
            .iter()
            .map(|(path, found)| (path.clone(), found.on_disk.clone()));
        let terms = Terms {
            base: Base::named(
                "as found",
                (self.work.plain_base.clone()).or(self.work.tree.head.clone()),
            ),
            rules,
            earlier: self.work.fingerprint.clone(),
            rulings: None,
            as_found: Some(AsFound {
                before: before.collect(),
                objects: objects.to_owned(),
            }),
            shortcuts: verify::Shortcuts::ForAgent,
        };
        let run = || verify::verify(&trees, &terms, Keep::Nothing, |_| {}, &mut |_| {});
        let mut verdict = run()?;
        // Somebody else may have saved a file meanwhile, or a check has formatted one.
        if verdict
            .entry
            .failures
            .iter()
            .any(|failure| failure.kind == FailureKind::TreeChanged)
        {
            verdict = run()?;
        }
        Ok(Judged {
            digest,
            feedback: verdict.feedback(),
            entry: verdict.entry,
        })
    }

    /// The agent's own `loopgen run`, if it passed this very tree against the same files.
    fn own_run(&self, trees: &Trees) -> Result<Option<Entry>> {
        let Work {
            plain_base,
            since,
            own,
            fingerprint,
            ..
        } = &self.work;
        let is_alike = |entry: &Entry| {
            entry.passed
                && entry.mode == Mode::Referee
                && entry.timestamp >= *since
                && plain_base.is_some()
                && entry.git.sha_before == *plain_base
                && own.values().all(crate::base::git::Versions::is_clean)
                && entry
                    .rules
                    .as_ref()
                    .is_some_and(|rules| rules.hash == self.rules.hash)
        };
        let Some(entry) = Ledger::open(&self.root)?
            .find_recent(&self.rules.spec.id, |_| true)?
            .filter(is_alike)
        else {
            return Ok(None);
        };
        let now = verify::Fingerprint::take(trees, &self.rules.spec)?;
        let is_current = entry.git.tree == Some(verify::working_hash(trees, &self.rules)?)
            && fingerprint
                .as_ref()
                .is_some_and(|then| now.since(then).is_empty());
        Ok(is_current.then_some(entry))
    }

    /// Records the verdict that ends a turn, unless it is on the record or there were no checks.
    fn record(
        &self,
        mut entry: Entry,
        attempt: usize,
        agent: &str,
        conversation: &str,
    ) -> Result<Entry> {
        if !entry.hash.is_empty() || (self.rules.spec.draft && fault(&entry).is_none()) {
            return Ok(entry);
        }
        entry.iterations = u32::try_from(attempt).unwrap_or(u32::MAX);
        entry.actor.agent = Some(agent.to_owned());
        entry.actor.conversation = Some(conversation.to_owned());
        let is_tidy = entry.git.clean
            && Git::open(self.root.path())?
                .bytes(&["status", "--porcelain"])?
                .is_empty();
        if is_tidy && !entry.needs_only_approval() {
            Ledger::open(&self.root)?.append_locally(&mut entry)?;
            return Ok(entry);
        }
        let mut verdict = Verdict::from(entry);
        verify::record(&self.root, &self.rules.spec, &mut verdict, Keep::Entry)?;
        Ok(verdict.entry)
    }

    fn send_back(&self, verdict: &Judged, attempt: usize) -> String {
        format!(
            "loopgen: your change does not pass{} (attempt {attempt} of {}).\n{}\n\nFix the cause without weakening a check, and finish \
             again. What failed before your change is not yours to fix. {WAY_OUT}",
            self.place,
            self.rules.spec.stop_criteria.max_iterations,
            verdict.feedback.trim_end()
        )
    }

    fn line(&self, entry: &Entry) -> String {
        let place = &self.place;
        let findings = count(entry.unapproved().count(), "finding");
        let first = entry
            .unapproved()
            .next()
            .map(|found| one_line(&found.describe()));
        let text = match fault(entry).or(entry.failures.first()) {
            None if entry.passed => format!(
                "PASS{place}: {}{}",
                entry.what_passed(),
                entry.reservations()
            ),
            None => format!(
                "WAITING{place}: the checks pass, and `loopgen inbox` has {findings} for you: {}",
                first.unwrap_or_default()
            ),
            Some(failure) if failure.kind == FailureKind::Draft => format!(
                "NOT verified{place}: the loop `{}` has no checks to run",
                entry.loop_id
            ),
            Some(failure) if first.is_some() => format!(
                "NOT verified{place}: {}; and {findings}",
                one_line(&failure.message)
            ),
            Some(failure) => format!("NOT verified{place}: {}", one_line(&failure.message)),
        };
        let rules = if self.has_edited_rules {
            " The loop file was edited, which counts from the next conversation."
        } else {
            ""
        };
        format!("{text}.{rules}")
    }
}
