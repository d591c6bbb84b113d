//! Whether the run that satisfies a loop was signed by CI.

use std::path::Path;

use super::Finding;
use super::review::Review;
use crate::attest::{Bundles, Certificate, Flaw, Verifier, bundle_path};
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::git::Git;
use crate::ledger::Entry;
use crate::verify::short;

pub(super) fn check(root: &Root, review: Option<&Review>, verifier: &Verifier, entry: &Entry) -> Result<Finding> {
    let run = format!("entry {} of {}", short(&entry.hash), entry.loop_id);
    let finding = match verify(root, review, verifier, entry)? {
        Ok(signer) => Finding::ok("attestation", format!("{run} was signed by {}", signer.identity)),
        Err(flaw) => Finding::failed("attestation", format!("{run} is not attested"), flaw.help).with([flaw.message]),
    };
    Ok(Finding { entry: Some(entry.hash.clone()), ..finding })
}

/// Like the entry itself, its bundle may be in the working copy or in the commit under review.
fn verify(
    root: &Root,
    review: Option<&Review>,
    verifier: &Verifier,
    entry: &Entry,
) -> Result<Result<Certificate, Flaw>> {
    let bundles = Bundles::of_project(root)?;
    if bundles.of(entry).is_empty()
        && let Some((commit, path)) = review.and_then(|review| review.commit.as_ref()).zip(bundle_path(entry))
    {
        let (git, name) = (Git::at(root.path()), format!("{commit}:./{path}"));
        if let Some(blob) = git.ask(&["rev-parse", "--verify", "--quiet", &name])? {
            return Ok(verifier.verify_bytes(entry, &git.bytes(&["cat-file", "-p", &blob])?));
        }
    }
    Ok(verifier.verify(entry, &bundles))
}

/// A change cannot edit the rules that judge it, and whoever edits the trusted root can sign as anyone.
pub(super) fn refuse_editable_root(review: &Review, verifier: &Verifier) -> Result<()> {
    let Some(file) = verifier.root_file() else { return Ok(()) };
    let real = |path: &Path| dunce::canonicalize(path).ok();
    // The file may be a link in the repository that leads out of it, or the other way round.
    let named = std::path::absolute(file).map_err(|error| Error::io("read", file, &error))?;
    let steps = named.ancestors().take_while(|step| step.file_name().is_some());
    if steps.filter_map(real).any(|step| step.starts_with(review.trees.git.folder())) {
        let message =
            format!("{} is in the repository, where the change under review could replace it", file.display());
        return Err(Error::new(message).help("take it from the target: `git show TARGET:FILE > /tmp/root.json`"));
    }
    Ok(())
}
