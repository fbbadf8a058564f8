use std::fmt;

/// Why a file could not be read or written.
#[derive(Clone, Debug)]
pub struct Error {
    /// What scripts tell errors apart by.
    pub kind: ErrorKind,
    /// The cause and, where there is one, the way out.
    pub message: String,
    /// A line, a byte or a JSON path.
    pub place: Option<String>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system refused a read or a write.
    Io,
    /// The file is in no format that is read here.
    UnknownFormat,
    /// The file uses a version or a feature that is not read here.
    Unsupported,
    /// The file is damaged or breaks its format's rules.
    Invalid,
    /// A file that it needs is missing, or lies where references may not reach.
    Reference,
    /// The data is past a limit.
    TooLarge,
    /// The output format cannot hold the scene.
    CannotHold,
}

impl ErrorKind {
    /// The stable name that scripts see.
    pub fn code(self) -> &'static str {
        match self {
            Self::Io => "io",
            Self::UnknownFormat => "unknown-format",
            Self::Unsupported => "unsupported",
            Self::Invalid => "invalid-input",
            Self::Reference => "bad-reference",
            Self::TooLarge => "too-large",
            Self::CannotHold => "cannot-hold",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), place: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn too_deep(limits: &mesh_core::Limits) -> Self {
        let message = format!("its nodes nest past the limit of {} levels; --max-depth raises it", limits.depth);
        Self::new(ErrorKind::TooLarge, message)
    }

    /// Names the place, unless a closer one is known.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(formatter, "{place}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}
