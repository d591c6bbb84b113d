//! A template: a loop that fits any project, until a scan supplies the commands and the files.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::TEXT_PATTERN;
use crate::problems::Problems;
use crate::spec::{Loop, Permissions, StopCriteria, Trigger, Verification};
use crate::text::or_empty;
use crate::yaml::{Document, Path};
use crate::{Category, CommandKind, ContextKind, Diagnostics, Role};

/// A loop that fits any project. Its id is the file's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "loopgen template")]
pub struct Template {
    /// A heading for people.
    pub title: String,
    /// The kind of work.
    pub category: Category,
    /// Who it is for.
    pub roles: Vec<Role>,
    /// Whether a first `loopgen apply` chooses it, if the project has the commands that it needs.
    #[serde(default)]
    pub recommended: bool,
    /// What the agent is to achieve.
    #[schemars(pattern(TEXT_PATTERN))]
    pub goal: String,
    /// What exists when the loop is done.
    pub expected_outcome: Option<String>,
    /// When the loop applies.
    #[serde(default, deserialize_with = "or_empty")]
    pub trigger: Trigger,
    /// Kinds of file to read first. The scan turns them into the project's own paths.
    #[serde(default, deserialize_with = "or_empty")]
    pub context_files: Vec<ContextKind>,
    /// Other things to read first, in words.
    #[serde(default, deserialize_with = "or_empty")]
    pub context_sources: Vec<String>,
    /// The steps to take, in order.
    #[serde(default, deserialize_with = "or_empty")]
    pub actions: Vec<String>,
    /// The loop is written as a draft unless the project has at least one of these commands, since
    /// passing tests would prove nothing about a lint clean-up.
    #[serde(default, deserialize_with = "or_empty")]
    pub needs: Vec<CommandKind>,
    /// How the result is proved. Checks that the project does not declare are left out.
    #[serde(default, deserialize_with = "or_empty")]
    pub verification: Verification,
    /// When the agent must stop.
    #[serde(default, deserialize_with = "or_empty")]
    pub stop_criteria: StopCriteria,
    /// What the agent may and may not do.
    #[serde(default, deserialize_with = "or_empty")]
    pub permissions: Permissions,
}

impl Template {
    /// Parses and validates a template.
    pub fn load(document: &Document<'_>) -> Result<Self, Diagnostics> {
        let template: Self = document.parse()?;
        let mut problems = Problems::new(document);
        let root = Path::root();
        problems.goal(&root, &template.goal);
        problems.commands(
            &root.key("verification").key("commands"),
            &template.verification.commands,
        );
        problems.stop_criteria(&root, &template.stop_criteria);
        problems.permissions(&root, &template.permissions);
        problems.finish().map(|_| template)
    }

    /// Whether a project with commands of these names can prove this loop's work.
    pub fn fits(&self, commands: &IndexSet<&str>) -> bool {
        let has_checks = self
            .verification
            .checks
            .iter()
            .any(|name| commands.contains(name.as_str()));
        let has_needs = self.needs.is_empty()
            || self
                .needs
                .iter()
                .any(|kind| commands.contains(kind.as_str()));
        has_needs && (has_checks || !self.verification.commands.is_empty())
    }

    /// Writes the template out as a loop for one project.
    pub fn instantiate(
        &self,
        id: &str,
        commands: &IndexSet<&str>,
        context: &BTreeMap<ContextKind, Vec<String>>,
    ) -> Loop {
        let mut verification = self.verification.clone();
        verification
            .checks
            .retain(|name| commands.contains(name.as_str()));
        if !self.fits(commands) {
            // Passing tests would say nothing about a lint clean-up, so without its own check the
            // loop is a draft.
            verification.checks.clear();
            verification.commands.clear();
        }
        let files = self
            .context_files
            .iter()
            .filter_map(|kind| context.get(kind))
            .flatten();
        let sources: IndexSet<&String> = files.chain(&self.context_sources).collect();
        Loop {
            id: id.to_owned(),
            title: Some(self.title.clone()),
            category: Some(self.category.to_string()),
            audience: self.roles.iter().map(ToString::to_string).collect(),
            goal: self.goal.clone(),
            expected_outcome: self.expected_outcome.clone(),
            trigger: self.trigger.clone(),
            context_sources: sources.into_iter().cloned().collect(),
            actions: self.actions.clone(),
            verification,
            stop_criteria: self.stop_criteria.clone(),
            permissions: self.permissions.clone(),
            ..Loop::default()
        }
    }
}
