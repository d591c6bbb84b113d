//! From the text of a loop file to the resolved IR.

use indexmap::IndexSet;

use crate::release;
use crate::spec::{self, CHANGE_LOOP, LoopFile, NO_LOOP, Version};
use crate::text::{one_line, text, texts};
use crate::yaml::Document;
use crate::{
    Check, Diagnostic, Diagnostics, ExistingFailures, Footprint, ForbiddenPaths, Loop, Model,
    Models, OnWeakening, Permissions, Policy, Project, StopCriteria, packages, rules, validate,
};

/// The adapters of a file that names none.
pub const DEFAULT_ADAPTERS: &[&str] = &["agents-md", "codex", "claude"];

/// A loop file that parsed and is valid.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// As written.
    pub spec: LoopFile,
    /// What it means.
    pub project: Project,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<Diagnostic>,
}

/// Parses, validates and resolves a loop file.
///
/// `adapters` are the ids that the file may name. `None` accepts any, for callers that compile
/// nothing.
pub fn load(document: &Document<'_>, adapters: Option<&[&str]>) -> Result<Loaded, Diagnostics> {
    // Whatever it has that this loopgen does not know, the version that it asks for may.
    let or_version = |found| {
        release::check(document)
            .err()
            .map_or(found, Diagnostics::from)
    };
    let spec: LoopFile = document
        .parse_versioned(1)
        .map_err(|found| or_version(found.into()))?;
    let warnings = validate::loop_file(document, &spec, adapters).map_err(or_version)?;
    Ok(Loaded {
        project: resolve(&spec),
        spec,
        warnings,
    })
}

fn resolve(file: &LoopFile) -> Project {
    let built_in = StopCriteria {
        max_iterations: 3,
        timeout_minutes: 45.0,
        require_human_input_on: Vec::new(),
    };
    let mut project = Project {
        name: file
            .project
            .as_deref()
            .map(one_line)
            .filter(|name| !name.is_empty()),
        commands: file
            .commands
            .iter()
            .map(|(name, command)| (name.clone(), command.trim().to_owned()))
            .collect(),
        packages: packages::resolve(&file.packages),
        parallel: file.parallel.unwrap_or(false),
        test_reports: texts(&file.test_reports),
        adapters: adapters(file),
        minimal: file.footprint == Some(Footprint::Minimal),
        personal: file.personal.unwrap_or(false),
        rules: file.rules.iter().map(rules::resolve).collect(),
        mcp_servers: file.mcp_servers.clone(),
        models: models(file),
        stop_criteria: stop_criteria(&built_in, &file.defaults.stop_criteria),
        permissions: permissions(&built_in_permissions(file), &file.defaults.permissions),
        enforce: file.enforce.unwrap_or(true),
        codex_profile: file.codex_profile.unwrap_or(false),
        policy: Policy::default(),
        loops: Vec::new(),
        default_loop: None,
    };
    project.loops = file
        .loops
        .iter()
        .map(|spec| resolve_loop(&project, spec))
        .collect();
    project.default_loop = match file.default_loop.as_deref().unwrap_or(CHANGE_LOOP) {
        NO_LOOP => None,
        id => Some(
            project
                .find_loop(id)
                .cloned()
                .unwrap_or_else(|| change_loop(&project)),
        ),
    };
    project.tighten(&file.policy);
    project
}

/// It runs the checks that judge code, and builds only where there are none.
fn change_loop(project: &Project) -> Loop {
    let named = |names: &[&str]| -> Vec<Check> {
        names.iter().flat_map(|name| project.checks(name)).collect()
    };
    // A file of the TypeScript loopgen has its commands only in its loops.
    let repair = project.find_loop("test-repair").filter(|one| !one.draft);
    let choices = [
        named(&["lint", "typecheck", "test"]),
        named(&["build"]),
        repair.map(|one| one.checks.clone()).unwrap_or_default(),
    ];
    let checks = choices.into_iter().find(|checks| !checks.is_empty());
    let goal = "Make the change that was asked for, and leave the checks passing.";
    Loop {
        maker_checker: false,
        ..project.unlisted_loop(CHANGE_LOOP, goal, checks.unwrap_or_default())
    }
}

/// A file of the TypeScript loopgen lists adapters and forbidden paths in each loop, and has no
/// top-level list.
fn adapters(file: &LoopFile) -> Vec<String> {
    let mut named: Vec<&str> = Vec::new();
    if let Some(adapters) = &file.adapters {
        named.extend(adapters.iter().map(String::as_str));
    } else {
        if file.loops.is_empty() || file.loops.iter().any(|spec| spec.adapters.is_none()) {
            named.extend(DEFAULT_ADAPTERS);
        }
        named.extend(
            file.loops
                .iter()
                .flat_map(|spec| spec.adapters.iter().flatten())
                .map(String::as_str),
        );
    }
    named
        .into_iter()
        .map(str::to_owned)
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect()
}

fn built_in_permissions(file: &LoopFile) -> Permissions {
    let mut permissions = Permissions {
        replaces_usual_secrets: file.defaults.permissions.secret_paths.is_some(),
        ..Permissions::default()
    };
    let lists: Option<Vec<&Vec<String>>> = file
        .loops
        .iter()
        .map(|spec| spec.permissions.forbidden_paths.as_ref())
        .collect();
    if let (Version::TypeScript, Some([first, rest @ ..])) = (file.version, lists.as_deref()) {
        // That format has no `defaults`, so a list that every loop repeats is the project's.
        if rest.iter().all(|list| list == first) {
            permissions.forbidden_paths.add(first);
        }
    } else if file.defaults.permissions.forbidden_paths.is_none() {
        permissions.forbidden_paths = ForbiddenPaths::usual();
    }
    permissions
}

impl Project {
    /// A loop that the file does not list, under the rules that hold for all of them.
    pub fn unlisted_loop(&self, id: &str, goal: &str, checks: Vec<Check>) -> Loop {
        let spec = spec::Loop {
            id: id.to_owned(),
            goal: goal.to_owned(),
            ..spec::Loop::default()
        };
        Loop {
            draft: checks.is_empty(),
            checks,
            ..resolve_loop(self, &spec)
        }
    }
}

fn resolve_loop(project: &Project, spec: &spec::Loop) -> Loop {
    let verification = &spec.verification;
    let named = verification
        .checks
        .iter()
        .flat_map(|name| project.checks(name));
    let literal = verification
        .commands
        .iter()
        .map(|command| Check::new(None, command.trim()));
    let checks: Vec<Check> = named.chain(literal).collect();
    let wanted = |adapter: &&String| {
        spec.adapters
            .as_ref()
            .is_none_or(|own| own.contains(adapter))
    };
    Loop {
        id: spec.id.clone(),
        title: text(spec.title.as_deref())
            .map_or_else(|| title_from_id(&spec.id), |title| one_line(&title)),
        category: text(spec.category.as_deref()),
        audience: texts(&spec.audience),
        difficulty: text(spec.difficulty.as_deref()),
        goal: spec.goal.trim().to_owned(),
        expected_outcome: text(spec.expected_outcome.as_deref()),
        trigger: spec.trigger.clone(),
        context_sources: texts(&spec.context_sources),
        actions: texts(&spec.actions),
        draft: checks.is_empty() || verification.requires_human_command_definition == Some(true),
        checks,
        acceptance_criteria: text(verification.acceptance_criteria.as_deref()),
        maker_checker: verification.maker_checker.unwrap_or(true),
        on_weakening: verification.on_weakening.unwrap_or(OnWeakening::Review),
        allows_existing_failures: verification.existing_failures == Some(ExistingFailures::Allow),
        require_failing_test: verification.require_failing_test.unwrap_or(false),
        test_reports: project.test_reports.clone(),
        packages: project.packages.clone(),
        parallel: project.parallel,
        stop_criteria: stop_criteria(&project.stop_criteria, &spec.stop_criteria),
        state_file: spec.state_path(),
        permissions: permissions(&project.permissions, &spec.permissions),
        adapters: project.adapters.iter().filter(wanted).cloned().collect(),
    }
}

fn stop_criteria(base: &StopCriteria, own: &spec::StopCriteria) -> StopCriteria {
    StopCriteria {
        max_iterations: own.max_iterations.unwrap_or(base.max_iterations),
        timeout_minutes: own.timeout_minutes.unwrap_or(base.timeout_minutes),
        require_human_input_on: texts(
            own.require_human_input_on
                .as_ref()
                .unwrap_or(&base.require_human_input_on),
        ),
    }
}

fn permissions(base: &Permissions, own: &spec::Permissions) -> Permissions {
    let mut permissions = Permissions {
        allowed_commands: texts(
            own.allowed_commands
                .as_ref()
                .unwrap_or(&base.allowed_commands),
        ),
        allow_network: own.allow_network.unwrap_or(base.allow_network),
        allow_pr_creation: own.allow_pr_creation.unwrap_or(base.allow_pr_creation),
        ..base.clone()
    };
    permissions
        .forbidden_paths
        .add(own.forbidden_paths.as_deref().unwrap_or_default());
    permissions
        .secret_paths
        .add(own.secret_paths.as_deref().unwrap_or_default());
    permissions.ban(&texts(&own.banned_commands));
    permissions
}

impl Default for Models {
    fn default() -> Self {
        models(&LoopFile::default())
    }
}

fn models(file: &LoopFile) -> Models {
    let spec = &file.models;
    Models {
        ollama: model(&spec.ollama, "http://localhost:11434"),
        openai_compatible: model(&spec.openai_compatible, "http://localhost:1234/v1"),
        acp_agents: file.acp_agents.clone(),
        prices: file.prices.clone(),
    }
}

fn model(spec: &spec::Model, default_url: &str) -> Model {
    Model {
        model: text(spec.model.as_deref()),
        base_url: spec
            .base_url
            .as_deref()
            .unwrap_or(default_url)
            .trim_end_matches('/')
            .to_owned(),
        api_key_env: spec.api_key_env.clone(),
        // Ollama's own default is too small for a loop's prompt and a failing test.
        context_size: spec.context_size.unwrap_or(8192),
    }
}

fn title_from_id(id: &str) -> String {
    let mut title = id.replace('-', " ");
    if let Some(first) = title.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    title
}
