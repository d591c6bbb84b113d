//! What a secret's name looks like, and where an address has one.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::regex;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|AUTHORIZATION|APIKEY|CONNECTION_?STRING|_PWD$|(?:^|_)(?:KEYS?|PASS|PW|SALT|AUTH|PAT|DSN|JWT)(?:_|$)",
    )
});
/// These say where a secret is, or how it is handled.
static HARMLESS_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"_(?:FILE|PATH|DIR|SOCK|ENV|TYPE|STORE)$|^GIT_CONFIG_KEY_"));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| regex(r"://[^\s/:@]*:([^\s/@]+)@"));

pub(super) fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    SECRET_NAME.is_match(&name) && !HARMLESS_NAME.is_match(&name)
}

pub(super) fn url_passwords(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    (text.contains('@') && text.contains("://"))
        .then(|| URL_PASSWORD.captures_iter(text))
        .into_iter()
        .flatten()
        .filter_map(|found| found.get(1))
}
