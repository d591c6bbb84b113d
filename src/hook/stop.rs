//! When the agent wants to finish: verify its active loops, and send it back until one passes or is out of attempts.

use std::time::Duration;

use loopgen_ir::paths;

use super::Decision;
use super::active::{Active, Event, Loops, Stop};
use super::call::Call;
use crate::clock;
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::ledger::Entry;
use crate::process::{self, Hold, Shield};
use crate::verify::{self, Trees, Verdict};

pub(super) fn judge(root: &Root, call: &Call, agent: &str) -> Result<Decision> {
    let loops = Loops::of(root)?;
    let mut notices = Vec::new();
    let held = match loops.all_of(call.conversation()) {
        Ok(held) => held,
        // Nobody can tell any more who was held, so whoever stops first is asked, once.
        Err(error) => {
            loops.reset()?;
            let advice = "If you began a loop, run `loopgen run <loop>` and report its result.";
            return Ok(Decision::Block(format!("loopgen lost track of the active loops: {}. {advice}", error.cause())));
        }
    };
    for active in held.iter().filter(|one| one.enforced) {
        match judge_loop(root, &loops, active, call, agent)? {
            Decision::Allow => {}
            Decision::Notice(notice) => notices.push(notice),
            block @ Decision::Block(_) => return Ok(block),
        }
    }
    Ok(if notices.is_empty() { Decision::Allow } else { Decision::Notice(notices.join("\n")) })
}

fn judge_loop(root: &Root, loops: &Loops<'_>, seen: &Active, call: &Call, agent: &str) -> Result<Decision> {
    let path = loops.stop_lock(seen)?;
    let _hold = Hold::take(&path, Duration::MAX)?;
    let Some(active) = loops.read()?.active.into_iter().find(|one| one.id == seen.id) else {
        // The same stop, reported twice, has just ended the loop.
        let _ = std::fs::remove_file(&path);
        return Ok(Decision::Allow);
    };
    let (name, limit) = (active.loop_id(), active.rules.spec.stop_criteria.max_iterations as usize);
    let finish = |notice: String| {
        loops.end(&mut loops.lock()?, |one| one.id == active.id)?;
        Ok(Decision::Notice(format!("loopgen: {notice}")))
    };
    if clock::now()? >= active.expires() {
        return finish(format!(
            "the loop {name} ran out of time, so this work is unverified. Check it with `loopgen run {name}`."
        ));
    }

    let trees = Trees::open(root);
    let tree = trees.as_ref().ok().and_then(|trees| verify::working_hash(trees, &active.rules).ok());
    let identity = call.identity();
    // Some agents run two copies of a hook for one stop. Only one repeat is excused, so the loop stays bounded.
    if let Some(last) = active.stops.last().filter(|last| !last.repeated && last.tree == tree) {
        let was_waiting = active.stops.len() > seen.stops.len();
        if was_waiting || last.agent != agent || (identity.is_some() && last.identity == identity) {
            loops.lock()?.add(Event::Repeated { id: active.id.clone() })?;
            return Ok(Decision::Block(last.reason.clone()));
        }
    }

    let attempt = active.stops.len() + 1;
    let _shield = Shield::raise();
    // What cannot be checked has failed, and uses up an attempt like any other failure.
    let (entry, problem) = match trees.and_then(|trees| verdict(&trees, &active, attempt)) {
        _ if process::interrupted() => return Err(Error::Interrupted),
        Ok(verdict) if verdict.passed() => {
            return finish(format!("PASS {name} (entry {}).", verify::short(&verdict.entry.hash)));
        }
        Ok(verdict) => (Some(verdict.entry.hash.clone()), verdict.feedback()),
        Err(error) => (None, format!("- the checks could not be run: {error}\n")),
    };
    if attempt >= limit || active.rules.spec.draft {
        let why = problem.lines().next().unwrap_or_default().trim_start_matches("- ");
        return finish(format!(
            "FAIL {name}, after attempt {attempt} of {limit}: {why}. The work is not done; a person must decide."
        ));
    }
    let reason = format!(
        "loopgen: the loop {name} has not passed (attempt {attempt} of {limit}).\n{}\n\n\
         Fix the cause without weakening a check, then run `loopgen run {name}`. If you cannot, say what a person must decide.",
        problem.trim_end()
    );
    let stop = Stop { agent: agent.to_owned(), identity, tree, entry, reason: reason.clone(), repeated: false };
    loops.lock()?.add(Event::SentBack { id: active.id.clone(), stop })?;
    Ok(Decision::Block(reason))
}

/// The verdict on the working tree: that of the agent's own `loopgen run`, or a new one.
fn verdict(trees: &Trees, active: &Active, attempt: usize) -> Result<Verdict> {
    let (root, spec) = (&trees.root, &active.rules.spec);
    let has_same_rules = active.has_same_rules(root);
    // A failure is reused only once: its cause may lie outside the tree, in a dependency or in the agent's sandbox.
    let is_unused = |entry: &Entry| !active.stops.iter().any(|stop| stop.entry.as_ref() == Some(&entry.hash));
    if let Some(entry) = active.current_run(trees)?.filter(|entry| has_same_rules && is_unused(entry)) {
        return Ok(Verdict { outputs: Vec::new(), notes: Vec::new(), entry });
    }

    let mut verdict = verify::judge(trees, &active.rules, &active.base, Some(&active.fingerprint), &mut |_| {})?;
    if !has_same_rules {
        verdict
            .fail("rules-changed", format!("the loop in {} has changed since it began: restore it", paths::LOOP_FILE));
    }
    verdict.entry.iterations = u32::try_from(attempt).unwrap_or(u32::MAX);
    verify::record(root, spec, &mut verdict)?;
    // The ledger has the result; a report that cannot be written changes nothing about it.
    let _ = verify::write_report(root, spec, &verdict, "");
    Ok(verdict)
}
