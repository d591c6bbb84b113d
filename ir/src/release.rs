//! Which releases of loopgen a loop file is for.

use semver::{Version, VersionReq};
use serde::Deserialize;

use crate::Diagnostic;
use crate::problems::Problems;
use crate::yaml::{Document, Path};

/// The version of this loopgen.
pub const THIS: &str = env!("CARGO_PKG_VERSION");
const KEY: &str = "requiredVersion";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pin {
    required_version: String,
}

/// Refuses a file that requires another loopgen, whatever else in it this one cannot read.
pub fn check(document: &Document<'_>) -> Result<(), Diagnostic> {
    // Most files need no second parsing for this.
    if !document.text.contains(KEY) {
        return Ok(());
    }
    let pin = document.parse().ok().map(|pin: Pin| pin.required_version);
    let Some(wanted) = pin.filter(|wanted| admits(wanted, THIS) == Some(false)) else {
        return Ok(());
    };
    let message = format!("this project needs loopgen {wanted}, and this is {THIS}");
    let help = format!(
        "install that version; to move the whole project to this one, a person changes `{KEY}`"
    );
    Err(document.at(&Path::root().key(KEY), message).help(help))
}

/// Whether `version` is a later release than this one.
pub fn is_later(version: &str) -> bool {
    admits(&format!(">{THIS}"), version) == Some(true)
}

/// `None` if either is not what it should be. A bare number means itself, as it does to npm and pip.
fn admits(wanted: &str, version: &str) -> Option<bool> {
    let is_bare = wanted.starts_with(|c: char| c.is_ascii_digit());
    let wanted = VersionReq::parse(&format!("{}{wanted}", if is_bare { "=" } else { "" }));
    Some(wanted.ok()?.matches(&Version::parse(version).ok()?))
}

impl Problems<'_> {
    pub(crate) fn required_version(&mut self, wanted: Option<&str>) {
        if let Some(wanted) = wanted.filter(|wanted| admits(wanted, THIS).is_none()) {
            self.error(
                &Path::root().key(KEY),
                format!("`{}` names no version", wanted.escape_debug()),
                format!(r#"write "{THIS}" for that one alone, or ">={THIS}" to allow later ones"#),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_means_itself_and_a_range_what_it_says() {
        for (wanted, admitted) in [
            ("1.4.2", Some(true)),
            ("1.4.1", Some(false)),
            ("1.4", Some(true)),
            ("1.3", Some(false)),
            (">=1.3", Some(true)),
            (">=1.3, <1.4", Some(false)),
            ("^1.2.0", Some(true)),
            ("latest", None),
            ("", None),
        ] {
            assert_eq!(admits(wanted, "1.4.2"), admitted, "{wanted}");
        }
    }
}
