//! `goal sync`: exchanges goals over one ref of the project's remote, with a file for each goal.
//!
//! Each side gains the events that it lacks, and loses none. So a sync can be cut short, repeated or
//! raced, and a ref that was deleted or wound back is made whole by the next. No goal is locked
//! while the network is used.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use serde::Serialize;

use super::copy::{self, Events};
use super::event::NoteKind;
use super::state::{Goal, Note};
use super::store::{GoalHandle, Goals};
use crate::base::error::{Error, Result};
use crate::base::git::{Git, GitPath};
use crate::base::process::FileLock;
use crate::base::text::count;
use crate::base::{fs, shell};
use crate::evidence::gate;
use crate::project::remote::{Branch, File, Files, GOALS_REF, Remote};
use crate::work::store::{Journaled, near_match};

const TIME_LIMIT: Duration = Duration::from_mins(5);
/// About 80,000 events.
const MAX_GOAL_BYTES: u64 = 32 << 20;
const MAX_GOALS: usize = 1000;

pub(crate) struct Synced {
    pub(crate) remote: String,
    pub(crate) goals: Vec<GoalSync>,
    /// Why any goals were left as they are, or could not be sent.
    pub(crate) problems: Vec<Error>,
}

/// What a sync did to one goal.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GoalSync {
    pub(crate) id: String,
    /// Its id here until now, which the remote has for another goal.
    pub(crate) renamed_from: Option<String>,
    /// Events.
    pub(crate) received: usize,
    pub(crate) sent: usize,
    /// What the merge has settled.
    pub(crate) clashes: Vec<Note>,
}

/// One sync, over as many rounds as its push loses races.
struct Exchange<'a> {
    goals: &'a Goals,
    remote: &'a Remote,
    remote_name: &'a str,
    /// Holds this project's goals in the ref, and ends in a slash.
    folder: String,
    /// `None` for all.
    wanted: Option<BTreeSet<String>>,
    done: BTreeMap<String, GoalSync>,
    problems: Vec<Error>,
}

/// Syncs the goal `only`, or else all that either side has, with `remote` or else the usual one.
pub(crate) fn sync(goals: &Goals, remote: Option<&str>, only: Option<&str>) -> Result<Synced> {
    gate::require_person("sync goals")?;
    only.map(|id| goals.handle(id)).transpose()?;
    let git = Git::find(goals.here.path())?.ok_or_else(|| {
        Error::new("goals are shared through git, and this project is in no repository")
            .help("move a goal with `loopgen goal export` and `goal import`")
    })?;
    let name = choose_remote(&git, remote)?;
    let (remote, _lock) = Remote::of_project(&git, &name, TIME_LIMIT)?;
    let mut exchange = Exchange {
        goals,
        remote: &remote,
        remote_name: &name,
        folder: folder(goals, &git),
        wanted: only.map(|id| [id.to_owned()].into()),
        done: BTreeMap::new(),
        problems: Vec::new(),
    };
    match remote.update(Branch::Goals, "Sync goals", |tip| exchange.round(tip)) {
        // What has arrived is kept, and must be told.
        Err(error @ Error::Message { .. }) if !exchange.done.is_empty() => {
            exchange.done.values_mut().for_each(|goal| goal.sent = 0);
            exchange.problems.push(error);
        }
        other => other?,
    }
    let Exchange { done, problems, .. } = exchange;
    Ok(Synced {
        remote: name,
        goals: done.into_values().collect(),
        problems,
    })
}

/// The remote that is `asked` for, else `origin`, else the only one. It must not depend on the
/// branch, or one clone's goals would be spread over several.
fn choose_remote(git: &Git, asked: Option<&str>) -> Result<String> {
    let names: Vec<String> = git.text(&["remote"])?.lines().map(str::to_owned).collect();
    let wanted = asked.unwrap_or("origin");
    match (asked, names.as_slice()) {
        _ if names.iter().any(|name| name == wanted) => Ok(wanted.to_owned()),
        (_, []) => Err(
            Error::new("this repository has no remote to share goals through").help(
                "add one with `git remote add origin URL`, or move a goal with \
                 `loopgen goal export`",
            ),
        ),
        (None, [only]) => Ok(only.clone()),
        _ => Err(
            Error::new(format!("there is no remote `{}`", wanted.escape_debug()))
                .help(format!("pass --remote with one of {}", names.join(", "))),
        ),
    }
}

/// Each project of a repository has a folder of its own.
fn folder(goals: &Goals, git: &Git) -> String {
    let inside = goals
        .here
        .path()
        .strip_prefix(git.folder())
        .map(GitPath::from_native);
    match inside.ok().filter(|path| !path.is_empty()) {
        None => "goals/".to_owned(),
        Some(path) => {
            let name: String = form_urlencoded::byte_serialize(path.lossy().as_bytes()).collect();
            format!("goals-{}/", name.replace('*', "%2A"))
        }
    }
}

impl Exchange<'_> {
    /// Takes in what the commit `tip` has, and returns the files that it should have instead.
    fn round(&mut self, tip: Option<&str>) -> Result<Files> {
        self.problems.clear();
        self.done.values_mut().for_each(|goal| goal.sent = 0);
        let listed = self.list(tip)?;
        let theirs: BTreeMap<&str, &File> = listed
            .iter()
            .filter_map(|file| Some((Goal::id_in(file.path.strip_prefix(&self.folder)?)?, file)))
            .collect();
        let ours = self.goals.slots()?.into_iter().map(|handle| handle.id);
        let known: BTreeSet<String> = ours
            .chain(theirs.keys().map(|id| (*id).to_owned()))
            .collect();
        if known.len() > MAX_GOALS && self.wanted.is_none() {
            return Err(
                Error::new(format!("there are more than {MAX_GOALS} goals to sync"))
                    .help("name one"),
            );
        }
        if let Some(id) = self.wanted.iter().flatten().find(|id| !known.contains(*id)) {
            return Err(Error::new(format!(
                "there is no goal `{id}`, here or on {}",
                self.remote_name
            ))
            .help(near_match(
                id,
                known.iter(),
                "`loopgen goal sync` alone syncs them all",
            )));
        }
        let mut ahead = self.wanted.clone().unwrap_or(known);
        let mut files = Files::new();
        while let Some(id) = ahead.pop_first() {
            match self.exchange(&id, &theirs, &mut ahead) {
                Ok(text) => files.extend(
                    text.map(|text| (format!("{}{id}{}", self.folder, Goal::SUFFIX), text)),
                ),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => self
                    .problems
                    .push(error.reword(|why| format!("goal {id} was not synced: {why}"))),
            }
        }
        Ok(files)
    }

    fn list(&self, tip: Option<&str>) -> Result<Vec<File>> {
        let objects = &self.remote.objects;
        if let Some(tip) = tip
            && objects.run(&["cat-file", "-t", tip])?.trim_ascii() != b"commit"
        {
            return Err(self.damaged(Error::new(format!(
                "{GOALS_REF} on {} is not a commit",
                self.remote_name
            ))));
        }
        objects.list(tip, &["--", &self.folder])
    }

    /// Syncs one goal, and returns its file if the remote's lacks events. A goal here that must
    /// take another id is added to those `ahead`.
    fn exchange(
        &mut self,
        id: &str,
        files: &BTreeMap<&str, &File>,
        ahead: &mut BTreeSet<String>,
    ) -> Result<Option<Vec<u8>>> {
        let theirs = self.read(id, files)?;
        let handle = self.goals.handle(id)?;
        let here = handle.events(&handle.journal().read()?)?;
        if here.lines.is_empty() && theirs.lines.is_empty() {
            return Ok(None);
        }
        if !here.is_copy_of(&theirs, id)? {
            let id = self.step_aside(&handle, &here, files)?;
            if let Some(wanted) = &mut self.wanted {
                wanted.insert(id.clone());
            }
            ahead.insert(id);
        } else if !here.lines.is_empty() {
            handle.charge_runs()?;
        }

        let (mut writer, before) = handle.create()?;
        let ours = handle.events(&writer)?;
        if !ours.is_copy_of(&theirs, id)? {
            return Err(
                Error::new("another goal was started under its id meanwhile").help("sync again"),
            );
        }
        let incoming = theirs.beyond(&ours);
        let outgoing = ours.beyond(&theirs);
        handle.mark_shared()?;
        let after = if incoming.is_empty() {
            None
        } else {
            handle.take_in(&mut writer, &ours, &incoming)?
        };
        drop(writer);
        let done = self.entry(id);
        done.received += incoming.len();
        done.clashes.extend(new_clashes(before, after));
        if outgoing.is_empty() {
            return Ok(None);
        }
        let text = copy::text(theirs.lines.iter().chain(outgoing.iter().copied()));
        if text.len() as u64 > MAX_GOAL_BYTES {
            return Err(too_large("its journal")
                .help("close it, and start a goal for the work that is left"));
        }
        done.sent = outgoing.len();
        Ok(Some(text.into_bytes()))
    }

    /// The remote's copy of the goal `id`, which may have no events.
    fn read(&self, id: &str, files: &BTreeMap<&str, &File>) -> Result<Events> {
        let Some(file) = files.get(id) else {
            return Ok(Events::default());
        };
        let name = format!("its copy on {}", self.remote_name);
        let bytes = match file.size {
            None => return Err(self.damaged(Error::new(format!("{name} is not a regular file")))),
            Some(size) if size > MAX_GOAL_BYTES => return Err(self.damaged(too_large(&name))),
            Some(_) => self.remote.objects.read(&[file])?.concat(),
        };
        Events::read(&bytes[..], &name).map_err(|error| self.damaged(error))
    }

    /// Gives the goal here an id that is free, or under which the remote has a copy of it.
    fn step_aside(
        &mut self,
        handle: &GoalHandle,
        events: &Events,
        files: &BTreeMap<&str, &File>,
    ) -> Result<String> {
        let old = &handle.id;
        let run_lock = FileLock::take(&handle.journal_path.with_extension("lock"), Duration::ZERO)?;
        let _run_lock = run_lock.ok_or_else(|| {
            Error::new(format!(
                "{} has another goal by that id, and `goal run` is at work on this one",
                self.remote_name
            ))
            .help("sync again when it has stopped")
        })?;
        let _names = self.goals.lock_names()?;
        let stem = old[..old.len().min(50)].trim_end_matches('-');
        let mut number = 1;
        let target = loop {
            number += 1;
            let target = self.goals.handle(&format!("{stem}-{number}"))?;
            let fits = |theirs: Events| events.is_copy_of(&theirs, old);
            if !target.journal_path.exists()
                && self.read(&target.id, files).and_then(fits).unwrap_or(false)
            {
                break target;
            }
        };
        // A command that has opened the journal and waits for it still writes to the right goal.
        let writer = handle.writer()?;
        fs::move_to(&handle.journal_path, &target.journal_path)?;
        drop(writer);
        let mut done = self.done.remove(old).unwrap_or_default();
        done.id.clone_from(&target.id);
        done.renamed_from.get_or_insert_with(|| old.clone());
        self.done.insert(target.id.clone(), done);
        Ok(target.id)
    }

    fn entry(&mut self, id: &str) -> &mut GoalSync {
        self.done.entry(id.to_owned()).or_insert_with(|| GoalSync {
            id: id.to_owned(),
            ..GoalSync::default()
        })
    }

    fn damaged(&self, error: Error) -> Error {
        error.help(format!(
            "upgrade loopgen if a newer one wrote it. Otherwise delete the ref with \
             `git push {} :{GOALS_REF}` and sync in every clone, which sends all the events again",
            shell::quote(self.remote_name)
        ))
    }
}

fn too_large(what: &str) -> Error {
    Error::new(format!(
        "{what} is larger than {} MiB",
        MAX_GOAL_BYTES >> 20
    ))
}

/// The clashes of the goal `after` that it did not have `before`. One that has only now arrived has
/// none that concern this copy.
fn new_clashes(before: Option<Goal>, after: Option<Goal>) -> Vec<Note> {
    let Some((before, mut after)) = before.zip(after) else {
        return Vec::new();
    };
    let key = |note: &Note| (note.at, note.todo.clone(), note.to_string());
    let is_clash = |note: &&Note| note.kind == NoteKind::Clash;
    let known: HashSet<_> = before.notes.iter().filter(is_clash).map(key).collect();
    after
        .notes
        .retain(|note| is_clash(&note) && !known.contains(&key(note)));
    after.notes
}

impl Synced {
    /// Where that leaves this copy, as one sentence.
    pub(crate) fn conclusion(&self) -> String {
        let remote = &self.remote;
        match (self.goals.is_empty(), self.problems.is_empty()) {
            (true, true) => format!("There are no goals, here or on {remote}."),
            (false, true) => format!("In step with {remote}."),
            (_, false) => format!("Not in step with {remote}."),
        }
    }
}

impl GoalSync {
    pub(crate) fn has_news(&self) -> bool {
        self.received + self.sent > 0 || self.renamed_from.is_some()
    }

    /// Its news, as one sentence.
    pub(crate) fn summary(&self) -> String {
        let events = |verb: &str, number: usize| {
            (number > 0).then(|| format!("{verb} {}", count(number, "event")))
        };
        let renamed = self
            .renamed_from
            .as_ref()
            .map(|old| format!("was `{old}` here, which is another goal's id on the remote"));
        let parts: Vec<String> = [
            renamed,
            events("received", self.received),
            events("sent", self.sent),
        ]
        .into_iter()
        .flatten()
        .collect();
        format!("Goal {}: {}.", self.id, parts.join("; "))
    }
}
