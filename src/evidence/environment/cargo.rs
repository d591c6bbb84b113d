//! A target folder that several checkouts share.
//!
//! Cargo names a crate's output after its path within the workspace, and trusts any that is newer
//! than the source. So it runs the tests that another checkout built, without compiling these.

use std::path::{Path, PathBuf};

use loopgen_ir::paths;

use super::checkout::CARGO;
use super::private;
use super::variables::{CargoFolders, Environment};
use crate::base::error::Result;
use crate::base::{fs, hash};

const TARGET: &str = "CARGO_TARGET_DIR";
const BUILD: &str = "CARGO_BUILD_BUILD_DIR";
const NAMING: [&str; 3] = [TARGET, "CARGO_BUILD_TARGET_DIR", BUILD];
const LIBRARIES: [&str; 6] = ["d", "dll", "dylib", "rlib", "rmeta", "so"];
const MAX_SEED_BYTES: u64 = 4 << 30;

pub(super) fn redirect(environment: &mut Environment, has_other_worktrees: bool) -> Result<()> {
    let Some(folders) = folders(environment)? else {
        return Ok(());
    };
    let before = environment.variables();
    let top = environment.checkout.top().to_owned();
    let is_named = NAMING.iter().any(|name| environment.get(name).is_some());
    let is_shared = |folder: &Path| {
        let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        !real.starts_with(&top) || (is_named && has_other_worktrees)
    };
    let build = folders
        .build_directory
        .as_ref()
        .unwrap_or(&folders.target_directory);
    if private::exists(&top) {
        // Inside the worktree, where an agent's sandbox lets it write.
        let own = environment
            .checkout
            .project
            .path()
            .join(paths::LOCAL)
            .join("target");
        for (name, folder) in [(TARGET, &folders.target_directory), (BUILD, build)] {
            if is_shared(folder) {
                environment.set(name, &own);
            }
        }
    } else if is_shared(build) {
        // The final programs stay where the user's scripts look for them.
        let name = if folders.build_directory.is_some() {
            BUILD
        } else {
            TARGET
        };
        let checkout = hash::sha256(top.as_os_str().as_encoded_bytes());
        let own = format!("loopgen-{}", &checkout[..8]);
        environment.set(
            name,
            if build.ends_with(&own) {
                build.clone()
            } else {
                build.join(own)
            },
        );
    }
    environment.cargo = (environment.variables() == before).then_some(folders);
    Ok(())
}

/// Gives a copy of a checkout a target folder of its own. A new one starts with the `original`'s
/// libraries, so that only the repository's crates are compiled again: their sources are newer.
pub(super) fn separate(original: &Environment, copy: &mut Environment, is_new: bool) -> Result<()> {
    let Some(folders) = folders(original)? else {
        return Ok(());
    };
    let top = copy.checkout.top().to_owned();
    let inside = folders
        .target_directory
        .strip_prefix(original.checkout.top())
        .ok();
    let own = inside
        .filter(|inside| inside.iter().count() == 1)
        .map_or_else(|| top.with_extension("target"), |inside| top.join(inside));
    copy.set(TARGET, &own);
    copy.set(BUILD, &own);
    if is_new {
        let built = folders.build_directory.unwrap_or(folders.target_directory);
        // Whatever is lacking, cargo builds.
        let _ = seed(&built, &own);
    }
    Ok(())
}

fn seed(built: &Path, own: &Path) -> std::io::Result<()> {
    let is_library = |file: &Path| {
        file.extension()
            .is_some_and(|ending| LIBRARIES.iter().any(|known| ending == *known))
    };
    let mut room = MAX_SEED_BYTES;
    // The fingerprints come last, so that none vouches for a file that was not copied.
    for part in [
        ".rustc_info.json",
        "debug/deps",
        "debug/build",
        "debug/.fingerprint",
    ] {
        for entry in ignore::WalkBuilder::new(built.join(part))
            .standard_filters(false)
            .build()
            .flatten()
        {
            let file = entry.path();
            let found = file.symlink_metadata()?;
            if !found.is_file() || (part == "debug/deps" && !is_library(file)) {
                continue;
            }
            room = room
                .checked_sub(found.len())
                .ok_or(std::io::ErrorKind::FileTooLarge)?;
            let new = own.join(file.strip_prefix(built).unwrap_or(file));
            new.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            fs::copy_at(file, &new, found.modified()?)?;
        }
    }
    Ok(())
}

/// Cargo's own answer, since variables and a chain of settings files all have a say.
fn folders(environment: &Environment) -> Result<Option<CargoFolders>> {
    if let Some(known) = &environment.cargo {
        return Ok(Some(known.clone()));
    }
    let project = environment.checkout.project.path();
    let nearest = environment
        .checkout
        .packages(&[CARGO])
        .into_iter()
        .min_by_key(|folder| (!folder.starts_with(project), folder.iter().count()));
    let Some((folder, cargo)) =
        nearest.and_then(|folder| Some((folder, environment.program("cargo")?)))
    else {
        return Ok(None);
    };
    if folder == environment.checkout.top() && !may_be_moved(environment, folder) {
        return Ok(Some(CargoFolders {
            target_directory: folder.join("target"),
            build_directory: None,
        }));
    }
    let finished = environment
        .job(&cargo)
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .dir(folder)
        .keep(usize::MAX)
        .run()?;
    // A manifest that does not load is for the checks to report.
    Ok(serde_json::from_slice(&finished.stdout).ok())
}

/// Whether anything could have the crate in `folder` built elsewhere than in its `target`. Cargo is
/// slow to ask.
fn may_be_moved(environment: &Environment, folder: &Path) -> bool {
    let home = environment.get("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let homes = folder.ancestors().map(|it| it.join(".cargo")).chain(home);
    let mut settings = homes.flat_map(|it| ["config", "config.toml"].map(|name| it.join(name)));
    let says = |file: &Path, words: &[&str]| {
        let text = fs::read_text(file, "").map(Option::unwrap_or_default);
        !text.is_ok_and(|text| !words.iter().any(|word| text.contains(word)))
    };
    NAMING.iter().any(|name| environment.get(name).is_some())
        || folder.join("target").is_symlink()
        || folder.ancestors().skip(1).any(|it| it.join(CARGO).exists())
        || says(&folder.join(CARGO), &["workspace = \"", "workspace = '"])
        || settings.any(|file| says(&file, &["-dir", "include"]))
}
