//! Turbo and nx, which know what a change affects and what each task needs first.

use super::script::Whole;
use crate::base::shell;
use crate::scan::family::Family;
use crate::scan::{ecosystems, paths};

const PROGRAMS: &str = "node_modules/.bin/";
/// More files than this might not fit on a command line.
const MAX_NAMED: usize = 100;

impl Whole<'_> {
    pub(crate) fn is_turbo(&self) -> bool {
        self.says(|word| word == "turbo")
    }

    pub(crate) fn is_orchestrated(&self) -> bool {
        self.is_turbo() || self.says(|word| word == "nx")
    }

    /// The command as turbo or nx runs it for what `files` and the packages in `folders` affect.
    pub(crate) fn narrowed(&self, folders: &[&str], files: &[&str]) -> Option<String> {
        let scripts: Vec<_> = self.own_scripts().collect();
        let text = match scripts.as_slice() {
            [] => self.command,
            [only] if shell::split(self.command).len() == 1 && !self.command.contains(" -") => only,
            _ => return None,
        };
        let [call] = shell::split(text).try_into().ok()?;
        let words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
        let at = words
            .iter()
            .position(|word| ["turbo", "nx"].contains(word))?;
        let has_manifest = |folder: &&str| self.manifest(folder).is_some();
        let members: Vec<_> = folders.iter().copied().filter(has_manifest).collect();
        let is_plain = call.redirects.is_empty()
            && (scripts.is_empty() || call.assignments.is_empty())
            && !self.is_selective()
            && !self.sets_variables()
            && !text.contains("--filter");
        if !is_plain || members.is_empty() || members.len() + files.len() > MAX_NAMED {
            return None;
        }
        let is_installed = self.repo.exists(&format!("{PROGRAMS}{}", words[0]));
        let launcher = match at {
            0 if !scripts.is_empty() && is_installed => PROGRAMS.to_owned(),
            0 if !scripts.is_empty() => {
                ecosystems::launcher(self.repo, "", Family::Node, words[0])?
            }
            _ => String::new(),
        };
        let start = &text[call.span.start..call.words[at].span.end];
        let after = |word: &shell::Word| &text[word.span.end..call.span.end];
        let rest = match words[at..] {
            ["nx", "run-many", ..] if !words.contains(&"--all") => {
                let manifests = members.iter().filter_map(|folder| self.manifest(folder));
                let all: Vec<_> = manifests
                    .chain(files.iter().map(ToString::to_string))
                    .collect();
                if all.iter().any(|file| file.contains(',')) {
                    return None;
                }
                let option = shell::quote(&format!("--files={}", all.join(","))).to_string();
                format!(" affected{} {option}", after(&call.words[at + 1]))
            }
            ["turbo", _, ..] => after(&call.words[at]).to_owned() + &self.turbo_filters(&members),
            _ => return None,
        };
        let is_in_ci = !scripts.is_empty() && self.command.starts_with("CI=true ");
        let variables = if is_in_ci { "CI=true " } else { "" };
        Some(format!("{variables}{launcher}{start}{rest}"))
    }

    fn turbo_filters(&self, members: &[&str]) -> String {
        let has_root_tasks = ["turbo.json", "turbo.jsonc"]
            .iter()
            .filter_map(|file| self.repo.text(file))
            .any(|text| text.contains("//#"));
        let with_dependents = members.iter().map(|folder| format!("...{{./{folder}}}"));
        let filters = with_dependents.chain(has_root_tasks.then(|| "//".to_owned()));
        let options =
            filters.map(|filter| format!(" {}", shell::quote(&format!("--filter={filter}"))));
        options.collect::<Vec<_>>().concat()
    }

    fn manifest(&self, folder: &str) -> Option<String> {
        let files = ["project.json", "package.json"].map(|name| paths::join(folder, name));
        files.into_iter().find(|file| self.repo.exists(file))
    }
}
