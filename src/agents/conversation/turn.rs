//! Opening a turn, noting its calls, and working out what it has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use loopgen_ir::{Permissions, paths};

use super::blame::{DELAY, Witnesses};
use super::state::{Place, Saved, Turn, Work};
use super::store::{self, Conversation};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::{self, Git, GitPath, Uncommitted, Versions};
use crate::base::process::beside;
use crate::evidence::ledger::RulesSource;
use crate::evidence::trees::Trees;
use crate::evidence::verify::{Fingerprint, Rules};
use crate::project::{self, Secrets, records};

const MAX_COMMANDS: usize = 100;
const MAX_JUST_MADE: usize = 10;
const MAX_SAVED: usize = 50;
/// Only a turn that overlaps has a use for a claim.
const CLAIMS_HOLD: SignedDuration = SignedDuration::from_hours(6);
/// How many of a turn's changes are claimed without having been named.
const MAX_CLAIMED: usize = 500;

impl Conversation {
    /// The index of the place for `root`, which is added if it is new.
    pub(crate) fn place(&mut self, root: &Root) -> usize {
        let places = &mut self.state.places;
        places
            .iter()
            .position(|place| place.folder == root.path())
            .unwrap_or_else(|| {
                places.push(Place {
                    folder: root.path().to_owned(),
                    ..Place::default()
                });
                places.len() - 1
            })
    }

    /// Looks at the working tree. If that fails, the stop says why.
    pub(crate) fn open_turn(&mut self, root: &Root) {
        let index = self.place(root);
        let opened = Timestamp::now();
        let trouble = self
            .look_afresh(index, root)
            .err()
            .map(|error| error.cause());
        let place = &mut self.state.places[index];
        place.claims.retain(|_, at| *at + CLAIMS_HOLD > opened);
        place.turn = Some(Turn {
            opened,
            trouble,
            ..Turn::default()
        });
    }

    /// Notes a call that names `written`, and may write anything if it `is_command`.
    pub(crate) fn note_call(&mut self, root: &Root, written: &[PathBuf], is_command: bool) {
        let index = self.place(root);
        if self.state.places[index]
            .turn
            .as_ref()
            .is_none_or(|turn| turn.last_call.is_none())
        {
            self.open_turn(root);
        }
        let now = Timestamp::now();
        let place = &mut self.state.places[index];
        let top = git::tops(root.path())
            .next()
            .and_then(|top| Root::open(top).ok());
        let inside = written
            .iter()
            .filter_map(|path| top.as_ref()?.locate(path).ok()?);
        place.claims.extend(
            inside
                .filter(|path| !path.is_empty())
                .map(|path| (path.as_str().into(), now)),
        );
        if let Some(turn) = &mut place.turn {
            turn.last_call = Some(now);
            if is_command {
                // The first stays, so that all that follows it has a command to go to.
                turn.commands.truncate(MAX_COMMANDS - 1);
                turn.commands.push(now);
            }
        }
    }

    /// The places where a call of this turn could have written.
    pub(crate) fn acting_places(&self) -> Vec<usize> {
        let acts = |place: &Place| {
            place
                .turn
                .as_ref()
                .is_some_and(|turn| turn.last_call.is_some())
        };
        self.state
            .places
            .iter()
            .enumerate()
            .filter(|(_, place)| acts(place))
            .map(|(index, _)| index)
            .collect()
    }

    /// A turn that has only looked needs no closing.
    pub(crate) fn hear(&mut self) {
        self.state.is_heard = true;
        for place in &mut self.state.places {
            place
                .turn
                .take_if(|turn| turn.last_call.is_none() && self.state.stops.is_empty());
        }
    }

    /// Brings what the conversation has done in a place up to date, and saves it.
    pub(crate) fn catch_up(&mut self, index: usize, was_broken_off: bool) -> Result<Work> {
        let place = &self.state.places[index];
        let lost = || Error::new("the note of how the conversation found this checkout is gone");
        let (mut work, turn) = self.work(index).zip(place.turn.as_ref()).ok_or_else(lost)?;
        let root = Root::open(&place.folder)?;
        let git = top_of(&root)?;
        let looked = Timestamp::now();
        let (tree, fingerprint) = look(
            &root,
            &self.objects(),
            place.permissions.as_ref(),
            work.rules.as_ref(),
        )?;
        let mut changed = work.tree.changed_by(&git, &tree)?;
        let made = work.made.len();
        let mut arrived = work.arrivals(&git, &tree, !changed.is_empty())?;
        // Both sides may have passed, and fail together.
        let has_merged = !arrived.is_empty() && work.made.len() > made;
        work.forget_unstashed(&git, &tree)?;

        let others = self.others_since(turn.opened - DELAY);
        let witnesses = Witnesses {
            ours: place,
            turn,
            others: others
                .iter()
                .flat_map(|other| &other.places)
                .filter(|other| other.folder == place.folder)
                .collect(),
            is_heard: self.state.is_heard,
            was_broken_off,
        };
        changed.retain(|path, _| {
            let is_ours = witnesses.is_ours(path, &git.on_disk(path));
            if !is_ours {
                work.own.remove(path);
            }
            is_ours
        });
        let may_have_written =
            !was_broken_off && (!self.state.is_heard || !turn.commands.is_empty());
        let is_forbidden = fingerprint
            .as_ref()
            .zip(work.fingerprint.as_ref())
            .is_some_and(|(now, then)| !now.since(then).is_empty());
        if !may_have_written && !work.is_fresh {
            work.fingerprint = fingerprint;
        }

        for (path, found) in &changed {
            let before = arrived
                .remove(path)
                .map(Versions::clean)
                .or_else(|| work.own.remove(path));
            work.own
                .insert(path.clone(), before.unwrap_or_else(|| found.clone()));
        }
        let committed = committed(&git, &tree, &work.tree, &changed)?;
        for path in changed.keys() {
            let now = tree
                .files
                .get(path)
                .cloned()
                .unwrap_or_else(|| Versions::clean(committed.get(path).cloned().flatten()));
            if work
                .own
                .get(path)
                .is_some_and(|before| before.has_same_content(&now))
            {
                work.own.remove(path);
            } else {
                work.note_change();
            }
        }
        if is_forbidden && may_have_written {
            work.note_change();
            work.last.iter_mut().for_each(|last| last.digest.clear());
        } else if has_merged {
            work.has_moved_its_base = true;
            work.note_change();
        } else if work.own.is_empty() && !(work.has_moved_its_base && work.is_fresh) {
            (work.is_due, work.last) = (false, None);
        }
        work.tree = tree;

        let place = &mut self.state.places[index];
        place.has_edited_rules = work.own.contains_key(&loop_file(&root, &git));
        place.claims.extend(
            changed
                .into_keys()
                .take(MAX_CLAIMED)
                .map(|path| (path, looked)),
        );
        self.save_work(index, &work).map(|()| work)
    }

    /// What changes from here to the next command is not the conversation's.
    pub(crate) fn forget_commands(&mut self) {
        let turns = self
            .state
            .places
            .iter_mut()
            .filter_map(|place| place.turn.as_mut());
        turns.for_each(|turn| turn.commands.clear());
    }

    pub(crate) fn close_turns(&mut self) {
        self.state
            .places
            .iter_mut()
            .for_each(|place| place.turn = None);
        self.state.stops.clear();
        self.state.hands_back = None;
    }

    /// Notes a worktree that a command has made, and may have worked in already.
    pub(crate) fn adopt(&mut self, root: &Root, made_at: Timestamp) -> Result<()> {
        self.open_turn(root);
        let index = self.place(root);
        let reflog = top_of(root)?.text(&["rev-list", "--walk-reflogs", "HEAD", "--"])?;
        let (Some(mut work), Some(first)) = (self.work(index), reflog.lines().last()) else {
            return Ok(());
        };
        work.tree = Uncommitted {
            head: Some(first.to_owned()),
            ..Uncommitted::default()
        };
        (work.plain_base, work.steps) = (None, 1);
        let turn = Turn {
            opened: made_at,
            last_call: Some(made_at),
            commands: vec![made_at],
            trouble: None,
        };
        self.state.places[index].turn = Some(turn);
        self.save_work(index, &work)
    }

    /// Keeps a working tree for `loopgen restore`.
    pub(super) fn save_tree(&mut self, root: &Root, tree: &Uncommitted) -> Result<()> {
        let saved = &mut self.state.saved;
        let number = saved.last().map_or(1, |last| last.number + 1);
        if saved.len() >= MAX_SAVED {
            let _ = std::fs::remove_file(tree_file(&self.folder, saved.remove(1).number));
        }
        saved.push(Saved {
            number,
            at: clock::now()?,
            folder: root.path().to_owned(),
        });
        store::write(&tree_file(&self.folder, number), tree)
    }

    fn look_afresh(&mut self, index: usize, root: &Root) -> Result<()> {
        let git = top_of(root)?;
        let earlier = self.work(index);
        let is_first = earlier.is_none();
        let mut work = earlier.unwrap_or_default();
        let place = &mut self.state.places[index];
        // While the loop file does not load, the rules of the last turn hold.
        let fits = project::release::check(root);
        if fits.is_err() && !place.has_edited_rules {
            work.rules = None;
        }
        let loaded = fits.and_then(|()| project::load_for(root));
        work.unloaded = loaded.as_ref().err().map(Error::cause);
        if !place.has_edited_rules
            && let Ok(loaded) = loaded
        {
            let project = loaded.project;
            let name = project.name.unwrap_or_else(|| root.name());
            work.rules = project
                .default_loop
                .map(|spec| Rules::new(&name, spec, RulesSource::Base))
                .transpose()?;
            place.permissions = Some(project.permissions);
        }
        work.steps = git.steps();
        let (tree, fingerprint) = look(
            root,
            &self.folder.join("objects"),
            place.permissions.as_ref(),
            work.rules.as_ref(),
        )?;
        let by_others = if is_first {
            BTreeMap::new()
        } else {
            work.tree.changed_by(&git, &tree)?
        };
        // What has passed and been committed is a rule for the work that follows.
        let is_settled = work.is_settled;
        // A person's edit of the loop file holds at once.
        work.own
            .retain(|path, _| *path != loop_file(root, &git) || !by_others.contains_key(path));
        work.own.retain(|path, found| {
            let now = tree.files.get(path);
            if is_settled {
                return now.is_some() && !by_others.contains_key(path);
            }
            // Saving a file does not make what is wrong in it the person's. Undoing it does.
            let is_undone = now.map_or(
                by_others
                    .get(path)
                    .is_some_and(|last| last.committed == found.on_disk),
                |now| now.has_same_content(found),
            );
            !is_undone
        });
        work.forget_unstashed(&git, &tree)?;
        work.just_made.clear();
        work.has_moved_its_base = false;
        let is_plain = |(path, found): (&GitPath, &Versions)| {
            tree.files
                .get(path)
                .is_some_and(|now| now.committed == found.on_disk)
        };
        work.plain_base = tree.head.clone().filter(|_| work.own.iter().all(is_plain));
        let has_its_rules_back =
            place.has_edited_rules && !work.own.contains_key(&loop_file(root, &git));
        place.has_edited_rules &= !has_its_rules_back;
        if is_first || !by_others.is_empty() {
            self.save_tree(root, &tree)?;
        }
        (work.tree, work.fingerprint) = (tree, fingerprint);
        (work.since, work.is_fresh) = (clock::now()?, false);
        self.save_work(index, &work)?;
        if has_its_rules_back {
            self.look_afresh(index, root)
        } else {
            Ok(())
        }
    }
}

impl Work {
    fn note_change(&mut self) {
        (self.is_due, self.is_fresh, self.is_settled) = (true, true, false);
    }

    /// The branches that hold commits of this turn, which the checkout no longer has.
    pub(crate) fn branches_left(&self, root: &Root) -> Result<Vec<String>> {
        let git = Git::at(root.path());
        let mut branches = std::collections::BTreeSet::new();
        for commit in &self.just_made {
            if !git.is_ancestor(commit, "HEAD")? {
                let holders = [
                    "for-each-ref",
                    "--format=%(refname:short)",
                    "--contains",
                    commit,
                    "refs/heads",
                ];
                branches.extend(git.text(&holders)?.lines().map(str::to_owned));
            }
        }
        Ok(branches.into_iter().collect())
    }

    /// What has been committed, or is not there, can no longer be lost.
    fn forget_unstashed(&mut self, git: &Git, now: &Uncommitted) -> Result<()> {
        self.unstashed.retain(|path| now.files.contains_key(path));
        if !self.unstashed.is_empty() {
            let committed = git.differences(self.tree.head.as_deref(), now.head.as_deref())?;
            self.unstashed.retain(|path| !committed.contains_key(path));
        }
        Ok(())
    }

    /// What other branches have brought since the last look.
    fn arrivals(
        &mut self,
        git: &Git,
        now: &Uncommitted,
        has_changed: bool,
    ) -> Result<BTreeMap<GitPath, Option<git::Object>>> {
        let (Some(earlier), Some(head)) = (&self.tree.head, &now.head) else {
            return Ok(BTreeMap::new());
        };
        let steps = git.steps();
        let taken = steps.saturating_sub(std::mem::replace(&mut self.steps, steps));
        if taken > 0 {
            let made = git.commits_made(taken)?;
            self.just_made
                .extend(made.iter().take(MAX_JUST_MADE).cloned());
            self.made.extend(made);
        } else if earlier != head || !has_changed {
            // With no word of how HEAD moved, all of it is the conversation's.
            return Ok(BTreeMap::new());
        }
        git.arrivals(earlier, head, &self.made)
    }
}

/// What `now`'s commit has at each of the paths that have `changed` since `then`.
fn committed(
    git: &Git,
    now: &Uncommitted,
    then: &Uncommitted,
    changed: &BTreeMap<GitPath, Versions>,
) -> Result<BTreeMap<GitPath, Option<git::Object>>> {
    let mut between = git.differences(then.head.as_deref(), now.head.as_deref())?;
    let version = |(path, found): (&GitPath, &Versions)| {
        (
            path.clone(),
            between
                .remove(path)
                .map_or(found.committed.clone(), |[_, new]| new),
        )
    };
    Ok(changed.iter().map(version).collect())
}

/// The working tree, and the forbidden files that git may not see. Both take a walk of the disk, so
/// they go side by side.
pub(super) fn look(
    root: &Root,
    objects: &Path,
    permissions: Option<&Permissions>,
    rules: Option<&Rules>,
) -> Result<(Uncommitted, Option<Fingerprint>)> {
    let git = top_of(root)?;
    let is_record = |path: &GitPath| {
        let path = path.lossy();
        path.rfind(&format!("{}/", paths::HOME))
            .is_some_and(|start| records::is_outside_tree(&path[start..]))
    };
    let tree = || {
        let secrets = Secrets::new(root, permissions.unwrap_or(&Permissions::default()));
        Uncommitted::take(&git, objects, &is_record, &|file| {
            secrets.pattern(file).is_some()
        })
    };
    let fingerprint =
        |rules: &Rules| Fingerprint::take(&Trees::with_git(root, git.clone())?, &rules.spec);
    let (fingerprint, tree) = beside(|| rules.map(fingerprint), tree);
    Ok((tree?, fingerprint.transpose()?))
}

pub(super) fn top_of(root: &Root) -> Result<Git> {
    git::tops(root.path())
        .next()
        .map_or_else(|| Git::open(root.path()), |top| Ok(Git::at(top)))
}

pub(super) fn tree_file(conversation: &Path, number: usize) -> PathBuf {
    conversation.join(format!("tree-{number}.json"))
}

fn loop_file(root: &Root, git: &Git) -> GitPath {
    let real = root.resolve(paths::LOOP_FILE).unwrap_or_default();
    GitPath::from_native(real.strip_prefix(git.folder()).unwrap_or(&real))
}
