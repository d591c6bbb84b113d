//! The rules of a loop file that its types cannot express. All that are broken are reported
//! together.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::forbidden::check_pattern;
use crate::limits::{MAX_ITERATIONS, MAX_PACKAGES, MAX_TIMEOUT_MINUTES};
use crate::names::{check_command_name, check_package_name, check_package_path};
use crate::packages::plain_path;
use crate::problems::Problems;
use crate::spec::{
    CHANGE_LOOP, Loop, LoopFile, MAX_CONTEXT_SIZE, MIN_CONTEXT_SIZE, Model, NO_LOOP, Package,
    Permissions, StopCriteria,
};
use crate::yaml::{Document, Path};
use crate::{
    Diagnostic, Diagnostics, check_base_url, check_id, check_key_variable, check_relative_path,
    paths, suggest,
};

/// Returns the warnings, or every error.
pub(crate) fn loop_file(
    document: &Document<'_>,
    file: &LoopFile,
    adapters: Option<&[&str]>,
) -> Result<Vec<Diagnostic>, Diagnostics> {
    let mut problems = Problems::new(document);
    let root = Path::root();
    problems.required_version(file.required_version.as_deref());
    problems.named_commands(&root, &file.commands);
    problems.packages(&file.packages);
    problems.rules(&file.rules);
    problems.servers(&file.mcp_servers);
    problems.adapters(&root, file.adapters.as_deref(), adapters);
    problems.model(&root.key("models").key("ollama"), &file.models.ollama);
    problems.model(
        &root.key("models").key("openai-compatible"),
        &file.models.openai_compatible,
    );
    problems.acp_agents(&file.acp_agents);
    problems.prices(&file.prices);
    problems.stop_criteria(&root.key("defaults"), &file.defaults.stop_criteria);
    problems.permissions(&root.key("defaults"), &file.defaults.permissions);
    file.policy.validate(&root.key("policy"), &mut problems);

    let mut seen: HashMap<&str, Path> = HashMap::new();
    for (index, spec) in file.loops.iter().enumerate() {
        let path = root.key("loops").index(index);
        if let Some(first) = seen.insert(&spec.id, path.key("id")) {
            let line = document
                .position(&first)
                .map_or(0, |position| position.line);
            problems.error(
                &path.key("id"),
                format!("two loops have the id `{}`", spec.id),
                format!("the other is on line {line}; rename or remove one"),
            );
        }
        problems.one_loop(&path, spec, file);
        problems.adapters(&path, spec.adapters.as_deref(), adapters);
        if let Some((own, all)) = spec.adapters.as_ref().zip(file.adapters.as_ref())
            && !own.is_empty()
            && !own.iter().any(|id| all.contains(id))
        {
            problems.warning(
                &path.key("adapters"),
                format!("no agent gets the loop `{}`", spec.id),
                "a loop only narrows the top-level `adapters`, so add these there too",
            );
        }
    }
    problems.default_loop(file);
    problems.finish()
}

impl Problems<'_> {
    fn named_commands(&mut self, owner: &Path, commands: &IndexMap<String, String>) {
        for (name, command) in commands {
            let path = owner.key("commands").key(name);
            if let Err(rule) = check_command_name(name) {
                self.error_at_key(&path, format!("`{name}` cannot name a command"), rule);
            }
            self.command(&path, command);
        }
    }

    fn packages(&mut self, packages: &IndexMap<String, Package>) {
        let list = Path::root().key("packages");
        if packages.len() > MAX_PACKAGES {
            let message = format!("there are more than {MAX_PACKAGES} packages");
            let help = "make one package of a folder that holds many";
            return self.error_at_key(&list, message, help);
        }
        let mut folders = HashMap::new();
        for (name, package) in packages {
            let path = list.key(name);
            if let Err(rule) = check_package_name(name) {
                let message = format!("`{}` cannot name a package", name.escape_debug());
                self.error_at_key(&path, message, rule);
            }
            let folder = plain_path(&package.path);
            if let Err(rule) = check_package_path(folder) {
                let message = format!(
                    "`{}` cannot be a package's folder",
                    package.path.escape_debug()
                );
                self.error(&path.key("path"), message, rule);
            } else if let Some(other) = folders.insert(folder, name) {
                let message = format!("`{other}` and `{name}` have the same folder");
                self.error(&path.key("path"), message, "make them one package");
            }
            self.named_commands(&path, &package.commands);
            for (index, need) in package.needs.iter().enumerate() {
                if !packages.contains_key(need) {
                    let message = format!("there is no package `{}`", need.escape_debug());
                    let help = suggest(need, packages.keys());
                    self.error(&path.key("needs").index(index), message, help);
                }
            }
        }
    }

    fn default_loop(&mut self, file: &LoopFile) {
        let ids = file.loops.iter().map(|spec| spec.id.as_str());
        let known: Vec<&str> = ids.chain([CHANGE_LOOP, NO_LOOP]).collect();
        if let Some(id) = file
            .default_loop
            .as_deref()
            .filter(|id| !known.contains(id))
        {
            self.error(
                &Path::root().key("defaultLoop"),
                format!("there is no loop `{}`", id.escape_debug()),
                suggest(id, known),
            );
        }
    }

    fn one_loop(&mut self, path: &Path, spec: &Loop, file: &LoopFile) {
        if let Err(rule) = check_id(&spec.id) {
            self.error(
                &path.key("id"),
                format!("`{}` cannot be a loop's id", spec.id.escape_debug()),
                rule,
            );
        }
        self.goal(path, &spec.goal);
        let verification = path.key("verification");
        let declared = file.command_names();
        for (index, name) in spec.verification.checks.iter().enumerate() {
            if !declared.contains(name.as_str()) {
                let help = if declared.is_empty() {
                    "declare it under the top-level `commands`".to_owned()
                } else {
                    suggest(name, &declared)
                };
                let message = format!("the check `{name}` is not declared in `commands`");
                self.error(&verification.key("checks").index(index), message, help);
            }
        }
        self.commands(&verification.key("commands"), &spec.verification.commands);
        self.stop_criteria(path, &spec.stop_criteria);
        self.permissions(path, &spec.permissions);
        if let Some(written) = &spec.state_file
            && let Err(rule) = check_state_file(&spec.state_path())
        {
            self.error(
                &path.key("stateFile"),
                format!("`{}` cannot be a state file", written.escape_debug()),
                rule,
            );
        }
    }

    fn adapters(&mut self, owner: &Path, named: Option<&[String]>, known: Option<&[&str]>) {
        let Some(known) = known else { return };
        for (index, id) in named.into_iter().flatten().enumerate() {
            if !known.contains(&id.as_str()) {
                self.error(
                    &owner.key("adapters").index(index),
                    format!("unknown adapter `{id}`"),
                    suggest(id, known),
                );
            }
        }
    }

    fn model(&mut self, path: &Path, model: &Model) {
        if model
            .model
            .as_ref()
            .is_some_and(|name| name.trim().is_empty())
        {
            self.error(
                &path.key("model"),
                "the model's name is empty",
                "name a model, or remove the key",
            );
        }
        if model
            .context_size
            .is_some_and(|size| !(MIN_CONTEXT_SIZE..=MAX_CONTEXT_SIZE).contains(&size))
        {
            self.error(
                &path.key("contextSize"),
                "`contextSize` is out of range",
                format!("give a number of tokens from {MIN_CONTEXT_SIZE} to {MAX_CONTEXT_SIZE}"),
            );
        }
        let mut refuse_unseen = |key: &str, message: &str, rule: String| {
            self.errors.push(
                self.document
                    .at(&path.key(key), message)
                    .help(rule)
                    .without_excerpt(),
            );
        };
        if let Some(Err(rule)) = model.base_url.as_deref().map(check_base_url) {
            refuse_unseen("baseUrl", "`baseUrl` is not a plain server address", rule);
        }
        if let Some(Err(rule)) = model.api_key_env.as_deref().map(check_key_variable) {
            refuse_unseen(
                "apiKeyEnv",
                "`apiKeyEnv` looks like a key, not the name of a variable",
                rule,
            );
        }
    }

    pub(crate) fn stop_criteria(&mut self, owner: &Path, criteria: &StopCriteria) {
        let path = owner.key("stopCriteria");
        if criteria
            .max_iterations
            .is_some_and(|count| !(1..=MAX_ITERATIONS).contains(&count))
        {
            self.error(
                &path.key("maxIterations"),
                "`maxIterations` is out of range",
                format!("every loop is bounded: use 1 to {MAX_ITERATIONS}"),
            );
        }
        if criteria
            .timeout_minutes
            .is_some_and(|minutes| !(minutes > 0.0 && minutes <= MAX_TIMEOUT_MINUTES))
        {
            let help = format!(
                "every loop is bounded: use more than 0 and at most {MAX_TIMEOUT_MINUTES} (a week)"
            );
            self.error(
                &path.key("timeoutMinutes"),
                "`timeoutMinutes` is out of range",
                help,
            );
        }
    }

    pub(crate) fn permissions(&mut self, owner: &Path, permissions: &Permissions) {
        let path = owner.key("permissions");
        self.patterns(
            &path.key("forbiddenPaths"),
            permissions.forbidden_paths.as_deref(),
        );
        self.patterns(
            &path.key("secretPaths"),
            permissions.secret_paths.as_deref(),
        );
        self.bans(&path.key("bannedCommands"), &permissions.banned_commands);
        self.commands(
            &path.key("allowedCommands"),
            permissions.allowed_commands.as_deref().unwrap_or_default(),
        );
    }

    fn patterns(&mut self, list: &Path, patterns: Option<&[String]>) {
        let mut forbids_something = false;
        for (index, pattern) in patterns.into_iter().flatten().enumerate() {
            let path = list.index(index);
            if let Err(rule) = check_pattern(pattern) {
                self.error(
                    &path,
                    format!("`{}` would never match a path", pattern.escape_debug()),
                    rule,
                );
            } else if !pattern.starts_with('!') {
                forbids_something = true;
            } else if !forbids_something {
                self.warning(
                    &path,
                    format!("the exception `{pattern}` has no effect"),
                    "put it after the pattern that it narrows, in the same list",
                );
            }
        }
    }
}

/// Runs append to the state file and leave it out of the tree that they certify, so it must not be
/// code or a rule.
fn check_state_file(path: &str) -> Result<(), String> {
    check_relative_path(path)?;
    let extension = path
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    if !matches!(extension.as_deref(), Some("md" | "txt" | "log")) {
        return Err(format!(
            "notes go in a .md, .txt or .log file, such as `{}`",
            paths::default_state_file("notes")
        ));
    }
    Ok(())
}
