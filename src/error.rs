//! The one error type: loopgen could not do what was asked, why, and what to do next.

use std::path::Path;
use std::{fmt, io};

use loopgen_ir::{Diagnostic, Diagnostics};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) enum Error {
    Message {
        message: String,
        help: Option<String>,
    },
    /// Problems at known places in a user's file.
    Invalid(Diagnostics),
    /// Ctrl-C, or a request to terminate.
    Interrupted,
}

impl Error {
    /// `message` names the cause, in lower case and without a full stop.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::Message { message: message.into(), help: None }
    }

    /// A failure to `verb` the file at `path`, such as "cannot read x: permission denied".
    pub(crate) fn io(verb: &str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        let described = error.to_string();
        let cause = described.split(" (os error").next().unwrap_or_default().to_lowercase();
        let failure = Self::new(format!("cannot {verb} {}: {cause}", path.as_ref().display()));
        match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                failure.help("check its permissions and those of its folder; in a sandbox, allow access to it")
            }
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => failure.help("free some space and try again"),
            io::ErrorKind::NotFound => failure.help("check the path"),
            io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory | io::ErrorKind::AlreadyExists => {
                failure.help("move what is in the way and try again")
            }
            _ => failure,
        }
    }

    /// Says what to do next.
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        match self {
            Self::Message { message, .. } => Self::Message { message, help: Some(help.into()) },
            other => other,
        }
    }

    /// The cause alone, on one line, for a warning or a record.
    pub(crate) fn cause(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message { message, help: Some(help) } => write!(f, "{message}\nhelp: {help}"),
            Self::Message { message, help: None } => f.write_str(message),
            Self::Invalid(diagnostics) => diagnostics.fmt(f),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Invalid(diagnostics)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic.into())
    }
}
