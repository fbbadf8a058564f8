/// Why shapes could not be cooked, written or read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are told of with their variant")]
pub enum Error {
    /// Choosing or placing the geometry failed.
    #[error(transparent)]
    Scene(#[from] mesh_ops::Error),
    /// Authored shapes were asked for, and no node is named as one.
    #[error("no node is named as a collision proxy, like UCX_Chair_00 or Chair-colonly")]
    NoProxies,
    /// The mesh has faults, and [`Repair::Refuse`](crate::Repair::Refuse) was asked for.
    #[error("'{shape}' needs repairs, which --no-repair forbids: {needs}")]
    NeedsRepair { shape: String, needs: String },
    /// The format, the engine or the index width has no room for a shape.
    #[error("{0}")]
    CannotHold(String),
    /// No valid hull was found for the shape with this name.
    #[error("no valid hull of '{0}' was found within the limits")]
    NoHull(String),
    /// A PhysX stream cannot be read from this byte on.
    #[error("the stream is damaged at byte {offset}: {cause}")]
    Damaged { offset: usize, cause: &'static str },
    /// The shape or the stream is of a kind that the format or the reader lacks.
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    /// The stable name that scripts see.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Scene(error) => error.code(),
            Self::NoProxies => "no-match",
            Self::NeedsRepair { .. } | Self::NoHull(_) => "refused",
            Self::CannotHold(_) => "cannot-hold",
            Self::Damaged { .. } => "invalid-input",
            Self::Unsupported(_) => "unsupported",
        }
    }
}

impl From<Error> for mesh_core::Error {
    fn from(error: Error) -> Self {
        use mesh_core::ErrorKind::*;
        let kinds = [NoMatch, NoGeometry, TooLarge, CannotHold, Invalid];
        Self::new(kinds.into_iter().find(|kind| kind.code() == error.code()).unwrap_or(Refused), error.to_string())
    }
}
