//! The flags that say whether to sign a run, and those that say whose signatures to accept.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use serde::Serialize;

use super::console::Console;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::evidence::attest::{self, Certificate, Expected, Instance, Signer, Verifier};
use crate::evidence::ledger::Entry;

const HEADING: &str = "Attestation";
const NOT_PUBLIC: &str = "this repository is not known to be public, and the public log would \
                          show its name for good. `--attest` signs all the same, and \
                          `--no-attest` drops this line";

#[derive(clap::Args)]
pub(super) struct SignArgs {
    /// Sign the run, or fail. The public log then shows the repository's name for good [default: a
    /// CI job with an OIDC identity signs if the repository is public or the instance is private,
    /// and warns if that fails]
    #[arg(long, conflicts_with_all = ["no_attest", "dry_run"], help_heading = HEADING)]
    attest: bool,
    /// Do not sign
    #[arg(long, help_heading = HEADING)]
    no_attest: bool,
    /// A private instance's certificate authority [env: `LOOPGEN_FULCIO_URL`]
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    fulcio_url: Option<String>,
    /// A private instance's transparency log [env: `LOOPGEN_REKOR_URL`]
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    rekor_url: Option<String>,
    /// The instance's keys, which a new bundle is checked with [env: `LOOPGEN_TRUSTED_ROOT`]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    trusted_root: Option<PathBuf>,
}

/// A signature that is to be made once the run is on record.
pub(super) struct Signing {
    signer: Result<Signer>,
    required: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Attestation {
    Signed {
        bundle: String,
        signer: Certificate,
        notice: String,
    },
    Skipped {
        skipped: &'static str,
    },
    Failed {
        error: String,
        help: Option<String>,
    },
}

impl SignArgs {
    /// `None` if the run is not to be signed. With `--attest`, what cannot work fails now and not
    /// after the checks.
    pub(super) fn prepare(&self) -> Result<Option<Signing>> {
        if self.no_attest || !(self.attest || attest::has_identity()) {
            return Ok(None);
        }
        let instance = Instance {
            fulcio: self.fulcio_url.clone(),
            rekor: self.rekor_url.clone(),
            trusted_root: self.trusted_root.clone(),
        };
        match Signer::new(instance) {
            Err(error) if self.attest => Err(error),
            signer => Ok(Some(Signing {
                signer,
                required: self.attest,
            })),
        }
    }
}

impl Signing {
    /// A failure is an error only if a signature was required.
    pub(super) fn sign(self, root: &Root, entry: &Entry, console: &Console) -> Result<Attestation> {
        let signed = self.signer.and_then(|signer| {
            let token = signer.token()?;
            if !self.required && signer.would_disclose(&token) {
                console.note(format_args!("Not signing: {NOT_PUBLIC}."));
                return Ok(Attestation::Skipped {
                    skipped: NOT_PUBLIC,
                });
            }
            let notice = format!(
                "The log at {} will show the names of this repository, workflow and branch to all \
                 who can read it, even if the repository is private. `--no-attest` turns signing \
                 off.",
                signer.log()
            );
            console.note(format_args!("Signing the run. {notice}"));
            let (bundle, signer) = signer.sign(root, entry, &token)?;
            console.note(format_args!(
                "Signed as {}\nBundle: {bundle}",
                signer.identity
            ));
            Ok(Attestation::Signed {
                bundle,
                signer,
                notice,
            })
        });
        let Err(error @ Error::Message { .. }) = signed else {
            return signed;
        };
        let (cause, help) = error.clone().into_message_and_help();
        let failure = error.reword(|cause| {
            format!("the run was not signed, and stands as local evidence: {cause}")
        });
        if self.required {
            return Err(failure);
        }
        console.warn(failure);
        Ok(Attestation::Failed { error: cause, help })
    }
}

// Empty values are refused, so that an unset variable in a pipeline cannot widen what is accepted.
#[derive(clap::Args)]
pub(super) struct TrustArgs {
    /// The repository whose CI must have signed, as OWNER/NAME or a URL; may be repeated [default:
    /// this CI job's]
    #[arg(long, value_name = "REPO", value_parser = NonEmpty::new(), help_heading = HEADING)]
    repo: Vec<String>,
    /// The exact workflow that must have signed, as a URL with its ref [default: any of the
    /// repository's]
    #[arg(long, value_name = "URL", value_parser = NonEmpty::new(), help_heading = HEADING)]
    certificate_identity: Option<String>,
    /// Who must have vouched for the signer [default: GitHub's or GitLab's issuer, by the
    /// repository]
    #[arg(long, value_name = "URL", value_parser = NonEmpty::new(), help_heading = HEADING)]
    certificate_oidc_issuer: Option<String>,
    /// Trust this Sigstore instance instead of the public one [env: `LOOPGEN_TRUSTED_ROOT`]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    trusted_root: Option<PathBuf>,
}

impl TrustArgs {
    /// A verifier if one is `required`. Any of these flags requires one too, so that none is ever
    /// ignored.
    pub(super) fn verifier(&self, required: bool) -> Result<Option<Verifier>> {
        let texts = [&self.certificate_identity, &self.certificate_oidc_issuer];
        if !required
            && self.repo.is_empty()
            && self.trusted_root.is_none()
            && texts.iter().all(|text| text.is_none())
        {
            return Ok(None);
        }
        let [identity, issuer] = texts.map(Option::as_deref);
        Verifier::new(
            Expected::resolve(&self.repo, identity, issuer)?,
            self.trusted_root.as_deref(),
        )
        .map(Some)
    }

    /// For reports, which can do without: a verifier if the flags ask for one or the CI job is
    /// enough to make one.
    pub(super) fn verifier_if_possible(&self) -> Result<Option<Verifier>> {
        self.verifier(Verifier::BUILT_IN && Expected::resolve(&[], None, None).is_ok())
    }
}
