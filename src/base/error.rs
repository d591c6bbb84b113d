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
        kind: ErrorKind,
        /// The input that is to be corrected, by the name that a form gives it.
        field: Option<String>,
    },
    /// Problems at known places in a user's file.
    Invalid(Diagnostics),
    /// Ctrl-C, or a request to terminate.
    Interrupted,
}

/// What a caller may want to know of a cause, so that it never has to read the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The system, or a sandbox, refused access to a file.
    Denied,
    Other,
}

impl Error {
    /// `message` names the cause, in lower case and without a full stop.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::Message {
            message: message.into(),
            help: None,
            kind: ErrorKind::Other,
            field: None,
        }
    }

    /// A failure to `verb` the file at `path`, such as "cannot read x: permission denied".
    pub(crate) fn io(verb: &str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        let described = error.to_string();
        let cause = described
            .split(" (os error")
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let message = format!("cannot {verb} {}: {cause}", path.as_ref().display());
        let (kind, help) = match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => (
                ErrorKind::Denied,
                Some(
                    "check its permissions and those of its folder; in a sandbox, allow access to \
                     it",
                ),
            ),
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                (ErrorKind::Other, Some("free some space and try again"))
            }
            io::ErrorKind::NotFound => (ErrorKind::Other, Some("check the path")),
            io::ErrorKind::NotADirectory
            | io::ErrorKind::IsADirectory
            | io::ErrorKind::AlreadyExists => (
                ErrorKind::Other,
                Some("move what is in the way and try again"),
            ),
            _ => (ErrorKind::Other, None),
        };
        Self::Message {
            message,
            help: help.map(str::to_owned),
            kind,
            field: None,
        }
    }

    /// Says what to do next.
    pub(crate) fn help(mut self, next: impl Into<String>) -> Self {
        if let Self::Message { help, .. } = &mut self {
            *help = Some(next.into());
        }
        self
    }

    /// Names the input that is to be corrected, so that a form can say it there.
    pub(crate) fn at(mut self, name: impl Into<String>) -> Self {
        if let Self::Message { field, .. } = &mut self {
            *field = Some(name.into());
        }
        self
    }

    /// Changes a message, and keeps all else.
    pub(crate) fn reword(mut self, change: impl FnOnce(String) -> String) -> Self {
        if let Self::Message { message, .. } = &mut self {
            *message = change(std::mem::take(message));
        }
        self
    }

    pub(crate) fn field(&self) -> Option<&str> {
        match self {
            Self::Message { field, .. } => field.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Message { kind, .. } => *kind,
            _ => ErrorKind::Other,
        }
    }

    /// The help that it ends with, apart from all that comes before.
    pub(crate) fn into_message_and_help(self) -> (String, Option<String>) {
        match self {
            Self::Message { message, help, .. } => (message, help),
            Self::Invalid(diagnostics) => {
                let mut all = diagnostics.into_vec();
                let help = all.last_mut().and_then(|last| last.help.take());
                (
                    all.iter()
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join("\n\n"),
                    help,
                )
            }
            Self::Interrupted => (self.to_string(), None),
        }
    }

    /// The cause alone, on one line, for a warning or a record.
    pub(crate) fn cause(&self) -> String {
        self.to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message {
                message,
                help: Some(help),
                ..
            } => write!(f, "{message}\nhelp: {help}"),
            Self::Message {
                message,
                help: None,
                ..
            } => f.write_str(message),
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
