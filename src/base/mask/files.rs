//! The secrets in a project's files: `.env` and its kin, keys, and the settings of tools that hold
//! a token.
//!
//! Every dotenv library has a dialect of its own and stops at a line that it dislikes, while a mask
//! must know each value as any of them may read it. So lines are matched, not parsed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::{DirEntry, WalkBuilder};
use regex::Regex;

use super::patterns::{is_secret, url_passwords};
use crate::base::fs::{self, Root, TOOL_FOLDERS, TOOL_MARKERS, Text};
use crate::base::git::{self, Git};
use crate::base::process::Cancellation;
use crate::base::text::regex;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A value of a name that does not say "secret" needs this many characters to count as one.
const MIN_UNNAMED: usize = 8;
/// A longer run of letters is taken for no word.
const MAX_WORD: usize = 13;

/// Stand-ins and settings that would turn up all over ordinary output.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "bearer", "changeme", "database", "default", "development", "disabled", "enabled", "example", "localhost", "optional",
    "password", "postgres", "postgresql", "production", "required", "secret", "session", "staging", "testing", "undefined",
];

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r#"(?m)([\w.-]+)["']?[ \t]*(?:=|:[ \t]|["']:)[ \t]*"#,
        r#"(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|`([^`]*)`|([^\s{\[][^\r\n]*))"#,
    ))
});
static NETRC_PASSWORD: LazyLock<Regex> = LazyLock::new(|| regex(r"\bpassword[ \t]+([^ \t\r\n]+)"));
/// These name a thing or a choice.
static PLAIN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:^|_)(?:HOST(?:NAME)?|DOMAIN|PORT|ENV(?:IRONMENT)?|NAME|TITLE|USER(?:NAME)?|DB|DATABASE|SCHEMA|REGION|ZONE",
        r"|BUCKET|PROJECT|IMAGE|MODEL|LEVEL|MODE|DRIVER|BACKEND|MODULE|TYPE|VERSION|LANG|LOCALE|TZ|TIMEZONE|EMAIL|FROM",
        r"|FILE|PATH|DIR|ORIGINS?|HOSTS|OPTIONS|FLAGS|PREFIX)$",
    ))
});

/// These are about a secret, as `TOKEN_TTL` and `AUTH_URL` are, so only a random-looking value is
/// one.
static ABOUT_A_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"_(?:UR[IL]|HOST|DOMAIN|DRIVER|PROVIDER|TTL|EXPIR[A-Z_]+|LIFETIME|TIMEOUT|LENGTH|SECONDS|MS)$",
    )
});

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Names and values, any of which may be a secret.
    Values,
    /// A tool's settings, where only a secret's name marks one.
    Settings,
    /// A key or a password, and nothing else.
    Key,
}

/// Those of the project, of the folders above it in its repository, and of the same in the main
/// checkout. `more` is asked about each of the project's own files.
pub(super) fn secrets_in(root: &Root, mut more: impl FnMut(&Path) -> Vec<String>) -> Vec<String> {
    let top = git::tops(root.path()).next().unwrap_or(root.path());
    let inside = root.path().strip_prefix(top).unwrap_or(Path::new(""));
    let mut secrets = Vec::new();
    for top in std::iter::once(top.to_owned()).chain(main_checkout(top)) {
        for folder in inside.ancestors() {
            let start = top.join(folder);
            let is_project = start == root.path();
            let mut walk = WalkBuilder::new(start);
            walk.standard_filters(false)
                .max_depth((folder != inside).then_some(1))
                .filter_entry(is_projects_own);
            for entry in walk.build().flatten() {
                let path = entry.path();
                if is_project && entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                    secrets.extend(more(path));
                }
                let Some(kind) = kind(path.strip_prefix(&top).unwrap_or(path)) else {
                    continue;
                };
                secrets.extend(read(path).iter().flat_map(|text| in_text(text, kind)));
            }
        }
    }
    secrets
}

/// The secrets in a file that is known to be secret, whatever it is called.
pub(crate) fn values_in(file: &Path) -> Vec<String> {
    let text = read(file).unwrap_or_default();
    let mut values = in_text(&text, kind(file).unwrap_or(Kind::Values));
    if !SETTING.is_match(&text) {
        values.extend(in_text(&text, Kind::Key));
    }
    values
}

/// Whether a file holds a private key, or something that is named as a secret and is no mere word.
pub(crate) fn has_credential(file: &Path) -> bool {
    let kind = match kind(file) {
        Some(Kind::Key) => Kind::Key,
        // This is source code, in a folder that happens to be called `secrets`.
        None if file
            .extension()
            .is_some_and(|extension| extension != "json") =>
        {
            return false;
        }
        _ => Kind::Settings,
    };
    let values = in_text(&read(file).unwrap_or_default(), kind);
    let is_credential = |value: &String| {
        value.len() >= MIN_UNNAMED && !value.contains(' ') && !value.starts_with(['$', '<', '{'])
    };
    values.iter().any(is_credential)
}

/// The names that a file of settings gives values to. A line inside a value is none.
pub(crate) fn names_in(file: &Path) -> Vec<String> {
    let text = read(file).unwrap_or_default();
    let values = values_in(file);
    let is_name = |setting: &regex::Captures<'_>| {
        let start = setting.get_match().start();
        let before = text[..start].rsplit('\n').next().unwrap_or_default();
        let opens_line = matches!(before.trim_matches([' ', '\t', '"', '{']), "" | "export");
        opens_line
            && !values
                .iter()
                .any(|value| value.starts_with(&setting[1]) && value.ends_with('='))
    };
    if kind(file) == Some(Kind::Key) {
        return Vec::new();
    }
    let names = SETTING.captures_iter(&text).filter(is_name);
    names.map(|setting| setting[1].to_owned()).collect()
}

/// A linked worktree lacks the ignored files, but what runs in it can still reach them.
fn main_checkout(top: &Path) -> Option<PathBuf> {
    // What an interrupted run records needs masking too.
    let git = Git::under(&Cancellation::NEVER, top);
    let listing = top
        .join(".git")
        .is_file()
        .then(|| git.text(&["worktree", "list", "--porcelain"]))?
        .ok()?;
    let main = PathBuf::from(listing.lines().next()?.strip_prefix("worktree ")?);
    (main != top && git::is_top(&main)).then_some(main)
}

pub(crate) fn is_projects_own(entry: &DirEntry) -> bool {
    let path = entry.path();
    let name = entry.file_name().to_string_lossy();
    let is_others = || {
        name == ".git"
            || TOOL_FOLDERS.contains(&name.as_ref())
            || path.ends_with(loopgen_ir::paths::LOCAL)
            || path.ends_with(loopgen_ir::paths::BRANCH_LEDGERS)
            || TOOL_MARKERS.iter().any(|marker| path.join(marker).exists())
    };
    !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_others())
}

fn kind(path: &Path) -> Option<Kind> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_data = matches!(
        extension,
        "json" | "yml" | "yaml" | "toml" | "ini" | "properties"
    );
    let is_among_secrets = || {
        path.ancestors()
            .skip(1)
            .any(|up| up.ends_with("secrets") || up.ends_with(".secrets"))
    };
    match name.as_str() {
        _ if name
            .split('.')
            .any(|part| matches!(part, "example" | "sample" | "template" | "dist")) =>
        {
            None
        }
        ".envrc" | ".dev.vars" | ".flaskenv" | ".secrets" => Some(Kind::Values),
        ".npmrc" | ".pypirc" | ".netrc" | ".git-credentials" | "credentials.json" => {
            Some(Kind::Settings)
        }
        "id_rsa" | "id_ecdsa" | "id_ed25519" => Some(Kind::Key),
        _ if extension == "env"
            || [".env.", ".env-", ".env_"]
                .iter()
                .any(|start| name.starts_with(start)) =>
        {
            Some(Kind::Values)
        }
        _ if matches!(extension, "pem" | "key") => Some(Kind::Key),
        _ if matches!(extension, "tfvars" | "tfstate") => Some(Kind::Settings),
        _ if is_data && (stem.trim_start_matches('.') == "secrets" || is_among_secrets()) => {
            Some(Kind::Values)
        }
        _ => (matches!(extension, "" | "txt") && is_among_secrets()).then_some(Kind::Key),
    }
}

/// Not a named pipe, which a password manager may put in the place of `.env`.
fn read(path: &Path) -> Option<String> {
    path.metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?;
    let text = Text::decode_lossily(&fs::read(path, "").ok()??).content;
    Some(text.replace('\r', "\n"))
}

fn in_text(text: &str, kind: Kind) -> Vec<String> {
    let mut found: Vec<String> = url_passwords(text)
        .map(|password| password.as_str().to_owned())
        .collect();
    if kind == Kind::Key && (text.contains("PRIVATE KEY") || !text.trim().contains('\n')) {
        found.push(text.to_owned());
    } else if kind == Kind::Settings {
        found.extend(
            NETRC_PASSWORD
                .captures_iter(text)
                .map(|netrc| netrc[1].to_owned()),
        );
    }
    for setting in SETTING.captures_iter(text) {
        let name = constant_case(&setting[1]);
        let mut values: Vec<String> = setting
            .iter()
            .skip(2)
            .flatten()
            .map(|value| value.as_str().to_owned())
            .collect();
        if let Some(quoted) = setting.get(2).map(|quoted| quoted.as_str()) {
            values.push(
                quoted
                    .replace("\\n", "\n")
                    .replace("\\\"", "\"")
                    .replace("\\$", "$")
                    .replace("\\\\", "\\"),
            );
        } else if let Some(bare) = setting.get(5).map(|bare| bare.as_str()) {
            // For some a comment starts at any `#`, and for others only after a space.
            let value = bare.split(" #").next().unwrap_or(bare).trim();
            values = vec![
                value.to_owned(),
                value.split('#').next().unwrap_or(value).to_owned(),
            ];
        }
        let is_named = is_secret(&name) && !ABOUT_A_SECRET.is_match(&name);
        values.retain(|value| is_named || kind == Kind::Values && !is_harmless(&name, value));
        found.extend(values.into_iter().filter(|value| !value.starts_with("${")));
    }
    let lines = found.iter().flat_map(|value| value.lines()).map(str::trim);
    let is_common = |line: &str| {
        line.starts_with("-----") && line.len() < 64 || COMMON.contains(&&*line.to_lowercase())
    };
    lines
        .filter(|line| !is_common(line))
        .map(str::to_owned)
        .collect()
}

/// Whether a value is plainly no secret: a word, a number, an address or a path, with nothing
/// random in it.
fn is_harmless(name: &str, value: &str) -> bool {
    // The password of an address is masked by itself.
    let value = url_passwords(value).fold(value.to_owned(), |rest, password| {
        rest.replacen(password.as_str(), "", 1)
    });
    let is_plain = |piece: &str| {
        let is_word = piece.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        piece.len() < MIN_UNNAMED
            || piece.len() <= MAX_WORD
                && (is_word || piece.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let may_hold_login = value.contains('=') || value.contains(':') && value.contains('@');
    let is_place =
        value.contains("://") || value.starts_with(['/', '~']) || value.starts_with("./");
    let is_address = value.contains(['.', ':'])
        && !may_hold_login
        && !value.contains(|c: char| c.is_uppercase() || "!#$%^&*".contains(c));
    let is_one_piece = value.chars().all(char::is_alphanumeric);
    value.len() < MIN_UNNAMED
        || PLAIN_NAME.is_match(name) && !value.contains("://") && !may_hold_login
        || (is_one_piece || is_place || is_address)
            && value.split(|c: char| !c.is_alphanumeric()).all(is_plain)
}

/// `privateKey` and `private-key` as `PRIVATE_KEY`.
fn constant_case(name: &str) -> String {
    let mut constant = String::new();
    for (c, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        if c.is_uppercase() && before.is_lowercase() {
            constant.push('_');
        }
        constant.push(if c.is_alphanumeric() {
            c.to_ascii_uppercase()
        } else {
            '_'
        });
    }
    constant
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(file: &str, text: &str) -> Vec<String> {
        kind(Path::new(file)).map_or_else(Vec::new, |kind| in_text(text, kind))
    }

    #[test]
    fn a_secret_is_found_however_it_is_written() {
        for (file, text, secret) in [
            (".env", "DB_PASSWORD=swordfish", "swordfish"),
            (".env", "LOGIN=hunter2hunter2 # mine\r\n", "hunter2hunter2"),
            (
                ".env",
                "not a setting\nexport PHRASE = correct horse battery",
                "correct horse battery",
            ),
            (".env", "# OLD_TOKEN=abc123def", "abc123def"),
            (".env", "EMPTY=\nTOKEN=abc#123def", "abc#123def"),
            (".env.local", "TOKEN='$ecret \"one\"'", "$ecret \"one\""),
            ("prod.env", r#"TOKEN="say \"please\"""#, "say \"please\""),
            (".env", "KEY=\"first-line\nsecond-line\"", "second-line"),
            (".env", r#"KEY="first-line\nsecond-line""#, "second-line"),
            (
                ".env",
                "DATABASE_URL=postgres://app:swordfish@db/shop",
                "swordfish",
            ),
            (
                ".env",
                "ALERTS=https://chat.test/T0a1B2c3D4e5",
                "https://chat.test/T0a1B2c3D4e5",
            ),
            (
                ".env",
                "DATABASE=app:swordfish@tcp(db)/shop",
                "app:swordfish@tcp(db)/shop",
            ),
            (
                ".npmrc",
                "//registry.test/:_authToken=abc123def",
                "abc123def",
            ),
            (
                ".netrc",
                "machine a login b password swordfish",
                "swordfish",
            ),
            (
                "credentials.json",
                r#"{"web":{"id":"1","clientSecret":"swordfish"}}"#,
                "swordfish",
            ),
            (
                "config/secrets.yml",
                "production:\n  signing: a1b2c3d4e5\n",
                "a1b2c3d4e5",
            ),
            ("secrets/db", "swordfish\n", "swordfish"),
            (
                "tls.pem",
                "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADAN\n-----END PRIVATE KEY-----\n",
                "MIIEvQIBADAN",
            ),
        ] {
            assert!(
                secrets(file, text).iter().any(|found| found == secret),
                "{text}: {:?}",
                secrets(file, text)
            );
        }
    }

    #[test]
    fn an_ordinary_value_is_none() {
        let settings = "DEBUG=true\nPORT=3000\nNODE_ENV=development\nQUEUE=notifications\nAPP_NAME=My Little Shop\n\
            API=https://api.example.com/v1\nCACHE=127.0.0.1:6379\nAWS_REGION=eu-central-1\nUPLOADS=/var/lib/shop\n\
            LIMIT=10485760\nPOSTGRES_PASSWORD=postgres\nDATABASE_URL=postgres://app:password@localhost/shop_test\n\
            TOKEN=${FROM_ELSEWHERE}\nKEY_FILE=keys/deploy\nTOKEN_TTL=604800\nAUTH_URL=http://localhost:3000\n";
        for (file, text) in [
            (".env", settings),
            (".env.example", "TOKEN=abc123def"),
            (".npmrc", "node-linker=hoisted-2024"),
            ("secrets/vault.rs", "let token = read_token();"),
            (
                "ca.pem",
                "-----BEGIN CERTIFICATE-----\nMIIEvQIBADAN\n-----END CERTIFICATE-----\n",
            ),
        ] {
            assert_eq!(secrets(file, text), [""; 0], "{file}");
        }
    }
}
