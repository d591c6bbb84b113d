//! Which of a loop's checks a change calls for. When in doubt, all.
//!
//! A package's check runs if the change affects that package. The project's own check of the same
//! name runs too, unless the packages' are known to do its work. Nothing is run by both.

mod graph;
mod layout;
mod mentions;

use loopgen_ir::{Check, Loop};

use self::graph::Group;
pub(crate) use self::graph::Owners;
pub(super) use self::layout::Layout;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::process::beside;
use crate::evidence::ledger::{CommandResult, LeftOut, Omission};
use crate::evidence::trees::{Change, Snapshot, Trees};
use crate::scan::{self, Habit, Overlap, Whole, Workspace};

/// One member's features and versions are those of the whole workspace.
const SHARED_MANIFESTS: [&str; 2] = ["/Cargo.toml", "/go.mod"];

pub(super) struct Scope<'a> {
    root: &'a Root,
    pub(super) layout: Layout<'a>,
    /// `None` if all is to run as it is declared.
    changed: Option<Vec<&'a str>>,
    /// `None` for all.
    affected: Option<Group>,
    /// What is to run, in order.
    pub(super) checks: Vec<Check>,
    left_out: Vec<(&'a Check, Omission)>,
    /// Each command that turbo or nx is to narrow, as it runs and as it is declared.
    narrowed: Vec<(String, &'a str)>,
    /// Why more runs than a person may expect.
    pub(super) notes: Vec<String>,
}

/// What becomes of a check of the project's own.
enum Fate {
    Whole,
    /// It runs whole, though the affected packages have checks of its name.
    Doubted,
    Narrowed(String),
    Replaced,
}

impl<'a> Scope<'a> {
    /// `changes` are `None` if all is to run whatever they are.
    pub(super) fn of(
        trees: &'a Trees,
        spec: &'a Loop,
        tree: &Snapshot,
        changes: Option<&'a [Change]>,
    ) -> Result<Self> {
        let packages = &spec.packages;
        let mut scope = Self {
            root: &trees.root,
            layout: Layout::new(packages),
            changed: changes.map(|all| all.iter().map(|change| &*change.name).collect()),
            affected: None,
            checks: spec.checks.clone(),
            left_out: Vec::new(),
            narrowed: Vec::new(),
            notes: Vec::new(),
        };
        if packages.is_empty() {
            return Ok(scope);
        }
        let files: Vec<_> = tree.files.keys().map(|path| trees.name(path)).collect();
        let manifests = tree.manifests().map(|(path, _)| trees.name(path));
        let manifests = manifests.filter(|name| name.contains('/'));
        let workspace = Workspace::new(&trees.root, manifests.collect());
        let ((wholes, declared), mentioned) = beside(
            || {
                let declared = scope.layout.declared_needs(&workspace, &files);
                (wholes(&workspace, &spec.checks), declared)
            },
            || mentions::find(trees, tree, &files, packages),
        );
        scope.layout.fill(&files, &declared, mentioned?);
        if spec.checks.is_empty() {
            return Ok(scope);
        }
        scope.find_affected();
        scope.choose(&spec.checks, &wholes);
        if scope.checks.is_empty() {
            scope
                .notes
                .push("no check is for what has changed, so all are run".to_owned());
            scope.affected = None;
            scope.choose(&spec.checks, &wholes);
        }
        Ok(scope)
    }

    fn find_affected(&mut self) {
        let owner = |file: &'a str| match self.layout.owner(file) {
            _ if SHARED_MANIFESTS.iter().any(|name| file.ends_with(name)) => {
                Err(format!("{file} bears on every package, so all are checked"))
            }
            Some(package) => Ok(package),
            None => Err(format!("{file} belongs to no package, so all are checked")),
        };
        let files = self.changed.iter().flatten().copied();
        match files.map(owner).collect::<Result<Group, _>>() {
            Err(note) => self.notes.push(note),
            Ok(touched) if touched.is_empty() || !self.layout.gone.is_empty() => {}
            Ok(touched) => {
                let affected = self.layout.graph.affected(&touched);
                self.affected = Some(affected).filter(|it| it.len() < self.layout.packages.len());
            }
        }
    }

    fn choose(&mut self, declared: &'a [Check], wholes: &[Option<(Whole<'_>, Overlap)>]) {
        self.checks.clear();
        self.left_out.clear();
        for (checks, whole) in by_name(declared).zip(wholes) {
            match (checks, whole) {
                ([own, parts @ ..], Some((whole, overlap))) => {
                    let covers = self.choose_own(own, parts, whole, overlap);
                    self.choose_parts(parts, &covers);
                }
                (parts, _) => self.choose_parts(parts, &vec![false; parts.len()]),
            }
        }
    }

    /// `covers` says, for each of the packages' checks, whether the project's own runs it.
    fn choose_parts(&mut self, parts: &'a [Check], covers: &[bool]) {
        let builds = self.needed_builds(parts);
        let mut chosen = Vec::new();
        for (check, is_covered) in parts.iter().zip(covers) {
            let place = self.layout.place(check).unwrap_or_default();
            if !self.is_affected(place) && !builds.contains(&place) {
                self.left_out.push((check, Omission::Unaffected));
            } else if *is_covered {
                self.left_out.push((check, Omission::Covered));
            } else {
                chosen.push((self.layout.graph.inputs(place).len(), check));
            }
        }
        // A package has more inputs than any that it needs, whatever order the loop file knew.
        chosen.sort_by_key(|(inputs, _)| *inputs);
        self.checks
            .extend(chosen.into_iter().map(|(_, check)| check.clone()));
    }

    /// The packages that an affected one needs, and whose check among `parts` makes something.
    fn needed_builds(&self, parts: &[Check]) -> Group {
        let Some(affected) = &self.affected else {
            return Group::new();
        };
        let needed = &self.layout.graph.with_needs(affected) - affected;
        let is_needed = |check: &&Check| {
            self.layout
                .place(check)
                .is_some_and(|it| needed.contains(&it))
        };
        let checks: Vec<_> = parts.iter().filter(is_needed).cloned().collect();
        let is_test = |check: &Check| {
            check.name.as_deref() == Some("test") || scan::runs_tests(self.root, &check.command)
        };
        let all = checks.iter().zip(scan::habits(self.root, &checks));
        let builds = all.filter(|(check, habit)| *habit == Habit::Writes && !is_test(check));
        builds
            .filter_map(|(check, _)| self.layout.place(check))
            .collect()
    }

    /// Settles the project's `own` check. Returns, for each of the packages' `parts` of that name,
    /// whether it has thereby been seen to.
    fn choose_own(
        &mut self,
        own: &'a Check,
        parts: &[Check],
        whole: &Whole<'_>,
        overlap: &Overlap,
    ) -> Vec<bool> {
        let fate = self.fate(whole, overlap, parts);
        let mut covers = overlap.covers.clone();
        self.cover_moved(parts, &mut covers);
        match fate {
            Fate::Replaced => {
                self.left_out.push((own, Omission::LeftToPackages));
                return vec![false; parts.len()];
            }
            Fate::Narrowed(line) => {
                self.checks.push(Check::new(own.name.as_deref(), &line));
                self.narrowed.push((line, &own.command));
            }
            Fate::Whole => self.checks.push(own.clone()),
            Fate::Doubted => {
                self.checks.push(own.clone());
                self.notes.push(format!(
                    "the project's own `{}` ran whole, since it may check more than the packages' do; if it does not, remove it from `commands`",
                    own.name.as_deref().unwrap_or_default()
                ));
            }
        }
        covers
    }

    fn fate(&self, whole: &Whole<'_>, overlap: &Overlap, parts: &[Check]) -> Fate {
        let layout = &self.layout;
        let is_replaceable =
            overlap.is_fan_out && !whole.is_orchestrated() && layout.gone.is_empty();
        let Some(changed) = &self.changed else {
            return Fate::Whole;
        };
        let Some(affected) = &self.affected else {
            return if is_replaceable {
                Fate::Replaced
            } else {
                Fate::Whole
            };
        };
        let places: Vec<_> = parts.iter().filter_map(|it| layout.place(it)).collect();
        let having = |flags: &[bool]| -> Group {
            let all = places.iter().zip(flags);
            all.filter(|(_, flag)| **flag)
                .map(|(place, _)| *place)
                .collect()
        };
        let has_no_task = whole.is_turbo()
            && overlap.is_fan_out
            && affected.is_disjoint(&having(&overlap.covers));
        if is_replaceable || has_no_task {
            return Fate::Replaced;
        }
        let packages = affected.iter().map(|at| &layout.packages[*at]);
        let folders: Vec<_> = packages
            .filter(|it| !it.is_root())
            .map(|it| &*it.path)
            .collect();
        if let Some(line) = whole.narrowed(&folders, changed) {
            return Fate::Narrowed(line);
        }
        if !affected.iter().all(|at| places.contains(at)) {
            return Fate::Whole;
        }
        let reaches_further =
            layout.has_loose_code || !affected.is_disjoint(&layout.needed_unlisted);
        if affected.is_subset(&having(&overlap.stands_in)) && !reaches_further {
            Fate::Replaced
        } else {
            Fate::Doubted
        }
    }

    /// A package that was renamed or removed is seen to by a command that finds its like by itself.
    fn cover_moved(&self, parts: &[Check], covers: &mut [bool]) {
        let own_command = |check: &Check| {
            let package = &self.layout.packages[self.layout.place(check)?];
            package.commands.get(check.name.as_ref()?)
        };
        let covered = parts
            .iter()
            .zip(&*covers)
            .filter(|(_, is_covered)| **is_covered);
        let commands: Vec<_> = covered.map(|(check, _)| own_command(check)).collect();
        for (check, is_covered) in parts.iter().zip(covers) {
            *is_covered |= self.is_gone(check) && commands.contains(&own_command(check));
        }
    }

    fn is_affected(&self, package: usize) -> bool {
        self.affected
            .as_ref()
            .is_none_or(|it| it.contains(&package))
    }

    /// Whether the check's package has no file in the tree.
    pub(super) fn is_gone(&self, check: &Check) -> bool {
        self.layout
            .place(check)
            .is_some_and(|it| self.layout.gone.contains(&it))
    }

    /// The checks that run as a part of another.
    pub(super) fn covered(&self) -> impl Iterator<Item = &Check> {
        let covered = self
            .left_out
            .iter()
            .filter(|(_, why)| *why == Omission::Covered);
        covered.map(|(check, _)| *check)
    }

    pub(super) fn affected_names(&self) -> Option<Vec<String>> {
        let affected = self.affected.as_ref()?.iter();
        let packages = affected.filter_map(|at| self.layout.packages.get_index(*at));
        Some(packages.map(|(name, _)| name.clone()).collect())
    }

    /// `stopped` are those of its checks that the run did not get through.
    pub(super) fn left_out(&self, stopped: &[&Check]) -> Vec<LeftOut> {
        let stopped = stopped.iter().map(|check| (*check, Omission::Stopped));
        LeftOut::group(self.left_out.iter().cloned().chain(stopped))
    }

    /// Makes the result of a narrowed command that of the declared one.
    pub(super) fn restore(&self, check: &Check, result: &mut CommandResult) {
        if let Some((_, declared)) = self.narrowed.iter().find(|it| it.0 == check.command) {
            let ran = std::mem::replace(&mut result.command, (*declared).to_owned());
            result.narrowed = Some(ran);
        }
    }
}

/// The checks of each name: the project's own, if it has one, and then those of its packages.
fn by_name(checks: &[Check]) -> impl Iterator<Item = &[Check]> {
    checks.chunk_by(|one, next| next.package.is_some() && one.name == next.name)
}

/// For each name, what the project's own check does, and how much of that its packages' do.
fn wholes<'a>(
    workspace: &'a Workspace<'a>,
    checks: &'a [Check],
) -> Vec<Option<(Whole<'a>, Overlap)>> {
    let whole = |checks: &'a [Check]| {
        let (own, parts) = checks.split_first().filter(|it| it.0.package.is_none())?;
        let whole = Whole::of(workspace, &own.command);
        let lines: Vec<_> = parts.iter().map(|it| &*it.command).collect();
        let overlap = whole.overlap(&lines);
        Some((whole, overlap))
    };
    by_name(checks).map(whole).collect()
}
