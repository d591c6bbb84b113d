//! What a run installs, kept apart from the user's own tools: a folder beside the run's worktree.
//!
//! `pip install -e .` and `npm link` write outside the project, and would point the user's tools at
//! the worktree. Here they write to a layer above those tools, which still shows all that the user
//! has.

use std::path::{Path, PathBuf};

use super::checkout::{self, Checkout};
use super::python;
use super::variables::Environment;
use crate::base::error::Result;
use crate::base::fs;
use crate::base::text::quote;

/// Marks a folder that was made in full.
const READY: &str = "ready";
const PYTHON: &str = "python";

/// The package managers that link through a folder outside the project: their commands that do, and
/// the variable that moves that folder. The variables are set for that call alone, since nvm and
/// Yarn 2 refuse to start with them.
const LINKERS: [(&str, &str, &str); 3] = [
    ("npm", "*", "npm_config_prefix"),
    ("pnpm", "link | unlink", "PNPM_HOME"),
    ("yarn", "link | unlink", "YARN_LINK_FOLDER"),
];

/// Where the private tools of the working tree at `top` are kept, if that is a run's.
fn folder(top: &Path) -> Option<PathBuf> {
    top.parent()?
        .parent()?
        .ends_with("worktrees")
        .then(|| top.with_extension("environment"))
}

/// How many ports a run's worktree has.
pub(crate) const PORTS_EACH: u16 = 20;

/// Starts with the first of them.
pub(crate) fn ports_file(top: &Path) -> PathBuf {
    top.with_extension("ports")
}

fn first_port(top: &Path) -> Option<u16> {
    let text = std::fs::read_to_string(ports_file(top)).ok()?;
    text.split(' ').next()?.parse().ok()
}

/// The virtualenv among them.
pub(crate) fn python(top: &Path) -> Option<PathBuf> {
    Some(folder(top)?.join(PYTHON))
}

pub(crate) fn remove(top: &Path) -> Result<()> {
    folder(top).map_or(Ok(()), |folder| fs::remove_folder(&folder))
}

pub(crate) fn exists(top: &Path) -> bool {
    folder(top).is_some_and(|folder| folder.join(READY).exists())
}

/// Makes the folder for a run's worktree. `home` is where the user's own tools are set up.
pub(crate) fn create(worktree: &Checkout, home: Checkout, commands: &[&String]) -> Result<()> {
    let Some(folder) = folder(worktree.top()) else {
        return Ok(());
    };
    let user = Environment::inherited(home)?;
    let names_python = commands
        .iter()
        .any(|command| ["pip", "python"].iter().any(|word| command.contains(word)));
    if names_python || !worktree.packages(&checkout::PYTHON).is_empty() {
        python::run_script(
            &user,
            None,
            include_str!("overlay.py"),
            &[&folder.join(PYTHON)],
        )?;
    }
    if cfg!(unix) && !worktree.packages(&[checkout::NODE]).is_empty() {
        wrap_linkers(&user, &folder)?;
        copy_npm_links(&user, &folder)?;
    }
    fs::write_atomic(&folder.join(READY), b"")
}

/// Makes the folder for a copy of the `user`'s checkout, with a layer above `python` if that is
/// wanted: the given interpreter, or the one on PATH.
#[expect(clippy::option_option, reason = "no layer, or a layer above a default")]
pub(super) fn create_for_copy(
    user: &Environment,
    top: &Path,
    python: Option<Option<PathBuf>>,
) -> Result<()> {
    let Some(folder) = folder(top) else {
        return Ok(());
    };
    match python {
        Some(interpreter) => python::overlay(user, interpreter, &folder.join(PYTHON))?,
        None => fs::remove_folder(&folder.join(PYTHON))?,
    }
    if cfg!(unix) && !user.checkout.packages(&[checkout::NODE]).is_empty() {
        wrap_linkers(user, &folder)?;
    }
    fs::write_atomic(&folder.join(READY), b"")
}

/// The Python packages that the user's own checkout, `home`, imports from `worktree`.
pub(crate) fn imported_from(worktree: &Path, home: Checkout) -> Result<Vec<String>> {
    let foreign = python::foreign(&Environment::inherited(home)?)?.into_iter();
    Ok(foreign
        .filter(|package| package.found.starts_with(worktree))
        .map(|package| package.module)
        .collect())
}

pub(super) fn enter(environment: &mut Environment) {
    let Some(folder) =
        folder(environment.checkout.top()).filter(|folder| folder.join(READY).exists())
    else {
        return;
    };
    if let Some(first) = first_port(environment.checkout.top()) {
        let last = first.saturating_add(PORTS_EACH - 1);
        environment.set("LOOPGEN_PORT", first.to_string());
        environment.set("LOOPGEN_PORTS", format!("{first}-{last}"));
    }
    let programs = folder.join("bin");
    environment.prepend("PATH", &programs);
    environment.set("CARGO_INSTALL_ROOT", &folder);
    environment.set("GOBIN", &programs);
    environment.set("BUN_INSTALL_BIN", &programs);
    environment.set("BUN_INSTALL_GLOBAL_DIR", folder.join("bun"));

    let venv = folder.join(PYTHON);
    if environment
        .get("UV_PROJECT_ENVIRONMENT")
        .is_some_and(|path| Path::new(&path).is_absolute())
    {
        environment.set("UV_PROJECT_ENVIRONMENT", ".venv");
    }
    if !venv.exists() {
        return;
    }
    environment.prepend("PATH", &venv.join(python::PROGRAMS));
    // With none active, Poetry and its kin make one for the worktree, on the version of Python that
    // it asks for.
    if ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_SYSTEM_PYTHON"]
        .iter()
        .any(|name| environment.get(name).is_some())
    {
        environment.set("VIRTUAL_ENV", &venv);
    }
    // An agent's login shell may put the user's own pip first again.
    environment.set("PIP_REQUIRE_VIRTUALENV", "true");
    environment.set("PIP_USER", "false");
    environment.set("UV_SYSTEM_PYTHON", "false");
}

fn wrap_linkers(user: &Environment, folder: &Path) -> Result<()> {
    let is_modern_yarn = user.checkout.project.path().join(".yarnrc.yml").exists();
    for (name, commands, variable) in LINKERS {
        let Some(real) = user
            .program(name)
            .filter(|_| !(name == "yarn" && is_modern_yarn))
        else {
            continue;
        };
        let own = match name {
            "npm" => folder.to_owned(),
            "pnpm" => folder.join("bin"),
            _ => folder.join(name),
        };
        let script = format!(
            "#!/bin/sh\ncase $1 in {commands}) export {variable}={} PREFIX={};; esac\nexec {} \
             \"$@\"\n",
            quote(own),
            quote(folder),
            quote(real)
        );
        write_program(&folder.join("bin").join(name), &script)?;
    }
    Ok(())
}

/// Keeps npm's global settings, and the packages that the user has linked, in reach of the run.
fn copy_npm_links(user: &Environment, folder: &Path) -> Result<()> {
    let Some(npm) = user.program("npm") else {
        return Ok(());
    };
    let printed = user
        .job(&npm)
        .args(["config", "get", "prefix", "globalconfig"])
        .run()?
        .stdout;
    let printed = String::from_utf8_lossy(&printed);
    let setting = |key: &str| {
        printed
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .map(Path::new)
    };
    if let Some(settings) = setting("globalconfig=").filter(|file| file.exists()) {
        fs::link(settings, &folder.join("etc/npmrc"))?;
    }
    let Some(prefix) = setting("prefix=") else {
        return Ok(());
    };
    let global = prefix.join("lib/node_modules");
    let entries = |folder: &Path| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let is_scope = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
    };
    let scoped = entries(&global)
        .filter(is_scope)
        .flat_map(|scope| entries(&scope));
    for package in entries(&global)
        .chain(scoped)
        .filter(|path| path.is_symlink())
    {
        if let (Ok(source), Ok(name)) =
            (dunce::canonicalize(&package), package.strip_prefix(prefix))
        {
            fs::link(&source, &folder.join(name))?;
        }
    }
    Ok(())
}

fn write_program(path: &Path, script: &str) -> Result<()> {
    fs::write_atomic(path, script.as_bytes())?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(|error| crate::base::error::Error::io("write", path, &error))?;
    Ok(())
}
