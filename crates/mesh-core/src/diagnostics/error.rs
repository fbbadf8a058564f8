//! The one error type of meshtool's libraries.

use std::fmt;

use crate::{Limits, Remedy, Setting};

/// Why a file could not be read or written, or an operation could not be done.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    /// What programs tell errors apart by.
    pub kind: ErrorKind,
    /// The cause, for people.
    pub message: String,
    /// Where in the input: a line, a byte, a JSON path or an object's name.
    pub place: Option<String>,
    /// What would avoid the error. Any one of them is enough.
    pub remedies: Vec<Remedy>,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident = $code:literal,)*) => {
        /// The kinds of [`Error`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $variant,)*
        }

        impl ErrorKind {
            /// The stable name that scripts see.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$variant => $code,)*
                }
            }
        }
    };
}

kinds! {
    /// The system refused a read or a write.
    Io = "io",
    /// The file is in no format that meshtool reads.
    UnknownFormat = "unknown-format",
    /// The file uses a version or a feature that meshtool does not read.
    Unsupported = "unsupported",
    /// The file is damaged or breaks its format's rules.
    Invalid = "invalid-input",
    /// A file that the input needs is missing, or lies where references may not reach.
    Reference = "bad-reference",
    /// The data is past a limit.
    TooLarge = "too-large",
    /// The output format cannot hold the result.
    CannotHold = "cannot-hold",
    /// A name or a pattern matches nothing.
    NoMatch = "no-match",
    /// There is nothing to work on, or nothing to write.
    NoGeometry = "no-geometry",
    /// The request makes no sense for this input.
    Refused = "refused",
    /// Several files could be the counterpart of an input.
    Ambiguous = "ambiguous",
    /// There is a warning, and warnings are not allowed.
    Strict = "strict",
    /// A rule of the checker that must hold is broken.
    Denied = "denied",
    /// Replacing the input would lose some of its data.
    Lossy = "lossy",
    /// An output would replace an input, or a file that an input refers to.
    ReplacesInput = "replaces-input",
    /// Two outputs have the same path.
    OutputCollision = "output-collision",
    /// A symbolic link leads out of the output folder.
    OutsideOutput = "outside-output",
    /// A bug in meshtool.
    Internal = "internal",
}

impl Error {
    /// An error with no place and no remedy.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), place: None, remedies: Vec::new() }
    }

    /// An error of the kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of the kind [`ErrorKind::Refused`].
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// An error of the kind [`ErrorKind::CannotHold`].
    pub fn cannot_hold(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::CannotHold, message)
    }

    /// An error of the kind [`ErrorKind::TooLarge`].
    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    /// The error for a scene, or a selection, that has nothing to work on.
    pub fn no_geometry() -> Self {
        Self::new(ErrorKind::NoGeometry, "there is no geometry")
    }

    /// The error for a hierarchy that is deeper than [`Limits::depth`].
    pub fn too_deep(limits: &Limits) -> Self {
        Self::too_large(format!("its nodes nest past the limit of {} levels", limits.depth))
            .with_remedy(Remedy::Raise(Setting::MaxDepth))
    }

    /// Names the place, unless a more exact one is known.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Adds a way to avoid the error.
    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// Puts what was being done before the message, as in "merging 'hat.obj': the file is empty".
    pub fn context(mut self, activity: impl fmt::Display) -> Self {
        self.message = format!("{activity}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(formatter, "{place}: ")?;
        }
        formatter.write_str(&Remedy::appended_to(&self.message, &self.remedies, Remedy::to_string))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

/// Adds [`Error::context`] to any result whose error converts to an [`Error`].
pub trait ErrorContext<T> {
    /// `activity` is called only if there is an error.
    fn with_context<S: fmt::Display>(self, activity: impl FnOnce() -> S) -> Result<T, Error>;
}

impl<T, E: Into<Error>> ErrorContext<T> for Result<T, E> {
    fn with_context<S: fmt::Display>(self, activity: impl FnOnce() -> S) -> Result<T, Error> {
        self.map_err(|error| error.into().context(activity()))
    }
}
